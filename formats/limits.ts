const MiB = 2 ** 20;

/** Input past one of these is refused. docs/limits.md lists them for users. */
export const LIMITS = {
  items: 10_000_000,
  idCharacters: 4096,
  /** One line, or one row of a table. */
  lineCharacters: 32 * MiB,
  columns: 1_000_000,
  /** A table that is held whole in memory. */
  tableCells: 50_000_000,
  /** One vector, fingerprint or sequence. */
  itemBytes: 1024 * MiB,
  npyHeaderBytes: 65_536,
  imagePixels: 2 ** 28,
  folderDepth: 64,
  /** A gzipped file may unpack to `gzipFreeBytes` plus `gzipRatio` times what has been read of it. */
  gzipFreeBytes: 128 * MiB,
  /** The same for files of lines, which cost more to parse and have no genome's long runs of N. */
  gzipFreeLineBytes: 4 * MiB,
  gzipRatio: 200,
} as const;

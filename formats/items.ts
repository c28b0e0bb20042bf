import type { Dtype } from "../common/cells.js";
import type { NumberArray } from "./arrays/array.js";
import type { Reading } from "./reading.js";
import type { TableStream } from "./tables/stream.js";
import type { TextFile } from "./text.js";

/** How the bytes of one item are to be read. Numbers are little-endian. */
export type Layout =
  /**
   * `shape` is that of an array with several axes. `image` says in words what kind and size of image the numbers are
   * the pixels of, if they are.
   */
  | { kind: "vector"; dtype: Dtype; dimensions: number; shape?: number[]; image?: string }
  /** Vectors of unequal length. Each step of one has the shape `step`, which is empty for a single number. */
  | { kind: "series"; dtype: Dtype; step: number[] }
  /** See sparse-items.ts. */
  | { kind: "sparse"; dimensions: number }
  /** UTF-8. */
  | { kind: "text" }
  /** `ceil(bits / 8)` bytes. */
  | { kind: "bits"; bits: number }
  /** ASCII letters. */
  | { kind: "sequence" };

/** The shape of an item less its first axis; empty unless it is an array of several axes. */
export function stepOf(layout: Layout): number[] {
  return (layout.kind === "vector" ? layout.shape?.slice(1) : layout.kind === "series" ? layout.step : undefined) ?? [];
}

/** Consecutive items: item `i` is `data[offsets[i] .. offsets[i + 1])`, and `offsets[0]` is 0. */
export interface PackedItems {
  data: Uint8Array;
  offsets: Uint32Array;
}

/** Columns of text by name, each with one entry per item; "" where there is none. */
export type Metadata = Record<string, string[]>;

interface SetBase {
  /** The path or dataset name that the set was read from, for messages. */
  source: string;
  /** Unique, in input order. */
  ids: string[];
  metadata: Metadata;
  /** What the user should hear besides the reading, such as the files skipped. */
  notes: string[];
  reading?: Reading;
}

export interface FileSet extends SetBase {
  kind: "files";
  /** Absolute, one per id. */
  paths: string[];
}

/** Where a file holds its items, with all that they leave out, so that some of them can be copied to a file of its kind. */
export type Origin =
  | { kind: "fps" | "fasta"; text: TextFile }
  | { kind: "array"; array: NumberArray }
  /** `lines` has the one that each item's row begins on. `raw` is what `table.batches` was given. */
  | { kind: "rows"; table: TableStream; lines: number[]; raw?: number[] }
  | { kind: "columns"; table: TableStream; columns: number[] };

export interface RecordSet extends SetBase {
  kind: "records";
  layout: Layout;
  origin?: Origin;
  /**
   * Every item in order, a few megabytes at a time. May be called again, and may throw an input error. Reader and caller
   * may both keep a batch, so neither changes it.
   */
  batches(): AsyncIterable<PackedItems>;
}

export type ItemSet = FileSet | RecordSet;

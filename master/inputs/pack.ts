import { extname } from "node:path";
import { checkUnchanged, type ItemFile } from "../../formats/item-files.js";
import type { CapturedFile } from "../../functions/definition.js";
import type { BlockFile, Segment } from "../../protocol/block.js";
import { type Block, makeBlock } from "../jobs/blocks.js";
import { type LoadedSet, payloadBytes } from "./loaded-set.js";

export interface Packing {
  /** The workers are on this host: there is nothing to spread, and they can read large files where they lie. */
  local: boolean;
  /** The function takes a whole tile in one call. A tile never spans blocks, so they must be large. */
  batched: boolean;
  /** Every block but the last has this many items. */
  blockItems?: number;
}

const MIB = 1 << 20;
const MOST_ITEMS = { records: 16384, files: 1024 };
/** The most items in a block of a list, and the pairs that two blocks should have between them. */
const LISTED = { items: 1 << 18, pairs: 8192 };
const IN_PLACE_BYTES = 16 * MIB;

/** Whether workers on this host are sent the paths of some of the set's files, in place of their bytes. */
export function hasLargeFiles({ records, files = [] }: LoadedSet): boolean {
  return !records && files.some(({ size }) => size >= IN_PLACE_BYTES);
}

/** Packs these items of the set, in this order. */
export async function packBlocks(
  set: LoadedSet,
  items: Uint32Array,
  { local, batched, blockItems }: Packing,
): Promise<Block[]> {
  // Many blocks keep every link of the spanning tree busy; large ones make for large tiles.
  const bytes = batched ? 256 * MIB : local ? 8 * MIB : Math.min(8 * MIB, Math.max(MIB / 2, payloadBytes(set) / 64));
  const cut = (sizeOf: (item: number) => number, most: number): Iterable<Uint32Array> =>
    blockItems
      ? Array.from({ length: Math.ceil(items.length / blockItems) }, (_, at) =>
          items.subarray(at * blockItems, (at + 1) * blockItems),
        )
      : groups(items, sizeOf, bytes, most);
  const { records, files = [] } = set;
  const blocks: Block[] = [];
  if (records) {
    const { layout, spool } = records;
    for (const group of cut((item) => spool.sizeOf(item), MOST_ITEMS.records)) {
      const trailer = { kind: "records" as const, layout, sizes: Array.from(spool.sizesOf(group)) };
      const gather = (): Uint8Array[] => spool.segmentsOf(group) as Uint8Array[];
      blocks.push(await makeBlock(spool.isInMemory ? gather : spool.segmentsOf(group), trailer));
    }
    return blocks;
  }
  const inPlace = (file: ItemFile): boolean => local && file.size >= IN_PLACE_BYTES;
  for (const group of cut((item) => (inPlace(files[item]) ? 0 : files[item].size), MOST_ITEMS.files)) {
    blocks.push(await packFiles(Array.from(group, (item) => ({ ...files[item], inPlace: inPlace(files[item]) }))));
  }
  await checkUnchanged(files);
  return blocks;
}

/**
 * How many of these items should make a block where pairs are listed. A tile has only the pairs of two blocks, so the
 * fewer pairs there are to each item, the larger the blocks must be for tiles to be worth their messages.
 */
export function listBlockItems(
  set: LoadedSet,
  items: Uint32Array,
  { pairs, batched }: { pairs: number; batched: boolean },
): number {
  const sizes = set.records?.spool.sizesOf(items) ?? Float64Array.from(items, (item) => set.files?.[item].size ?? 0);
  const sums = new Float64Array(items.length + 1);
  for (let at = 0; at < items.length; at++) sums[at + 1] = sums[at] + sizes[at];
  const largestOf = (count: number): number => {
    let largest = 0;
    for (let at = 0; at < items.length; at += count)
      largest = Math.max(largest, sums[Math.min(items.length, at + count)] - sums[at]);
    return largest;
  };
  const most = set.records ? LISTED.items : 4 * MOST_ITEMS.files;
  let count = 1;
  for (; count < Math.min(most, items.length); count *= 2) {
    const isSparse = (items.length / count) ** 2 * LISTED.pairs > pairs;
    if (largestOf(2 * count) > (batched ? 256 : isSparse ? 64 : 8) * MIB) break;
    if (!isSparse && !batched && count >= MOST_ITEMS.files) break;
  }
  return count;
}

export function packFiles(
  files: (Omit<ItemFile, "modified"> & { modified?: number; inPlace: boolean })[],
): Promise<Block> {
  const names = safeNames(files.map(({ name }) => name));
  const listed = files.map(({ path, size, modified, inPlace }, index): BlockFile => {
    return { name: names[index], size, inPlace: inPlace ? { path, modified } : undefined };
  });
  const data = files
    .filter(({ inPlace }) => !inPlace)
    .map(({ path, size }) => ({ file: path, offset: 0, length: size }));
  return makeBlock(data, { kind: "files", files: listed });
}

export function packCode(captured: CapturedFile[], contents: Segment[]): Promise<Block | undefined> {
  const files = captured.map(({ name, executable }, index) => ({ name, executable, size: contents[index].length }));
  return files.length === 0 ? Promise.resolve(undefined) : makeBlock(contents, { kind: "files", files });
}

/** `contents` holds the files' bytes by SHA-256. */
export function packCaptured(captured: CapturedFile[], contents: Map<string, Uint8Array>): Promise<Block | undefined> {
  return packCode(
    captured,
    captured.map(({ sha256 }) => contents.get(sha256) ?? new Uint8Array()),
  );
}

export function* groups(
  items: Uint32Array,
  sizeOf: (item: number) => number,
  mostBytes: number,
  mostItems: number,
): Generator<Uint32Array> {
  for (let start = 0, count = 0; start < items.length; start += count) {
    let bytes = sizeOf(items[start]);
    for (count = 1; start + count < items.length && count < mostItems; count++) {
      bytes += sizeOf(items[start + count]);
      if (bytes > mostBytes) break;
    }
    // Tiles have sides that are powers of two, and fit such a block without slivers.
    if (start + count < items.length && count > 64) count = 2 ** Math.floor(Math.log2(count));
    yield items.subarray(start, start + count);
  }
}

/** Relative paths that stay inside a folder and do not clash, as close to the wanted ones as they can be. */
function safeNames(wanted: string[]): string[] {
  const [taken, folders] = [new Set<string>(), new Set<string>()];
  return wanted.map((name, index) => {
    let parts = name.split("/").filter((part) => !["", ".", ".."].includes(part));
    const prefixes = (): string[] => parts.map((_, end) => parts.slice(0, end + 1).join("/"));
    const unfit =
      parts.length === 0 ||
      Buffer.byteLength(name) > 1024 ||
      parts.some((part) => Buffer.byteLength(part) > 255 || part.includes("\0"));
    if (unfit)
      parts = [
        `item-${index}${extname(name)
          .replace(/[^\w.]/g, "")
          .slice(0, 32)}`,
      ];
    for (let n = index; folders.has(parts.join("/")) || prefixes().some((prefix) => taken.has(prefix)); n++) {
      parts = [`item-${n}`, ...parts.slice(-1)];
    }
    for (const prefix of prefixes().slice(0, -1)) folders.add(prefix);
    taken.add(parts.join("/"));
    return parts.join("/");
  });
}

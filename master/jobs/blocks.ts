import { createHash, type Hash } from "node:crypto";
import { encodeTrailer, readSegments, type Segment, type Trailer } from "../../protocol/block.js";
import type { BlockRef } from "../../protocol/messages.js";
import type { BlockStarts } from "../core/ledger/backlog.js";

const HASH_STEP = 4 << 20;

/** What the master must know of a block to plan the work. */
export interface Block extends Omit<BlockRef, "hash"> {
  count: number;
  /** The first call may take long, so it is left until pilots are starting. */
  pack(): PackedBlock;
}

/** A block that the master can serve. Its bytes stay where they lie until they are asked for. */
export interface PackedBlock extends BlockRef {
  segments: Segment[];
}

/** Data on a disk is hashed now. Data in memory can be given as a function, to be gathered and hashed by `pack`. */
export async function makeBlock(data: Segment[] | (() => Uint8Array[]), trailer: Trailer): Promise<Block> {
  const end = encodeTrailer(trailer);
  const sizes =
    trailer.kind === "records" ? trailer.sizes : trailer.files.map(({ size, inPlace }) => (inPlace ? 0 : size));
  const outline = { kind: trailer.kind, bytes: sizes.reduce((sum, size) => sum + size, end.length) };
  const hash = createHash("sha256");
  if (Array.isArray(data)) for (const segment of data) await feed(hash, segment);
  let packed: PackedBlock | undefined;
  const pack = (): PackedBlock => {
    const [hashed, rest] = Array.isArray(data) ? [data, [end]] : [[], [...data(), end]];
    for (const part of rest) hash.update(part);
    return { ...outline, hash: hash.digest("hex"), segments: [...hashed, ...rest] };
  };
  return { ...outline, count: sizes.length, pack: () => (packed ??= pack()) };
}

async function feed(hash: Hash, segment: Segment): Promise<void> {
  if (segment instanceof Uint8Array) hash.update(segment);
  else for (let at = 0; at < segment.length; at += HASH_STEP) hash.update(await readSegments([segment], at, HASH_STEP));
}

export function blockStarts(blocks: Block[]): BlockStarts {
  const starts = [0];
  for (const { count } of blocks) starts.push(starts[starts.length - 1] + count);
  return starts;
}

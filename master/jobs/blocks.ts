import { createHash } from "node:crypto";
import { encodeTrailer, readSegments, type Segment, type Trailer } from "../../protocol/block.js";
import type { BlockRef } from "../../protocol/messages.js";
import type { BlockStarts } from "../core/ledger/backlog.js";

const HASH_STEP = 4 << 20;

/** A block that the master can serve. Its bytes stay where they lie until they are asked for. */
export interface Block extends BlockRef {
  count: number;
  segments: Segment[];
}

export async function makeBlock(data: Segment[], trailer: Trailer): Promise<Block> {
  const segments = [...data, encodeTrailer(trailer)];
  const hash = createHash("sha256");
  for (const segment of segments) {
    if (segment instanceof Uint8Array) hash.update(segment);
    else
      for (let at = 0; at < segment.length; at += HASH_STEP) hash.update(await readSegments([segment], at, HASH_STEP));
  }
  const bytes = segments.reduce((sum, { length }) => sum + length, 0);
  return { ...outlineOf(bytes, trailer), hash: hash.digest("hex"), segments };
}

/** A block of records that are in memory. They are gathered and hashed at first use, so that pilots can start meanwhile. */
export function deferredBlock(gather: () => Uint8Array[], trailer: Trailer & { kind: "records" }): Block {
  const end = encodeTrailer(trailer);
  const bytes = trailer.sizes.reduce((sum, size) => sum + size, end.length);
  let [segments, hash]: [Uint8Array[]?, string?] = [];
  const gathered = (): Uint8Array[] => (segments ??= [...gather(), end]);
  return {
    ...outlineOf(bytes, trailer),
    get segments() {
      return gathered();
    },
    get hash() {
      return (hash ??= gathered()
        .reduce((sum, segment) => sum.update(segment), createHash("sha256"))
        .digest("hex"));
    },
  };
}

function outlineOf(bytes: number, trailer: Trailer): Pick<Block, "bytes" | "kind" | "count"> {
  return { bytes, kind: trailer.kind, count: trailer.kind === "records" ? trailer.sizes.length : trailer.files.length };
}

export function blockStarts(blocks: Block[]): BlockStarts {
  const starts = [0];
  for (const { count } of blocks) starts.push(starts[starts.length - 1] + count);
  return starts;
}

import { type FileHandle, open } from "node:fs/promises";
import * as z from "zod";
import { encode } from "./channel.js";
import { CHUNK_BYTES, type ChunkMessage, type ReadMessage } from "./messages.js";

const dtype = z.enum(["float32", "float64"]);
const layout = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("vector"), dtype, dimensions: z.int(), shape: z.array(z.int()).optional() }),
  z.object({ kind: z.literal("series"), dtype, step: z.array(z.int()) }),
  z.object({ kind: z.literal("sparse"), dimensions: z.int() }),
  z.object({ kind: z.literal("text") }),
  z.object({ kind: z.literal("bits"), bits: z.int() }),
  z.object({ kind: z.literal("sequence") }),
]);

const file = z.object({
  name: z.string().refine((name) => name.split("/").every((part) => !["", ".", ".."].includes(part))),
  size: z.int(),
  executable: z.boolean().optional(),
  /** The file's bytes are not in the block: the worker reads it where it lies, and watches it for changes. */
  inPlace: z.object({ path: z.string(), modified: z.number().optional() }).optional(),
});
export type BlockFile = z.infer<typeof file>;

/** Checked in one loop, since a block may have a quarter of a million. */
const sizes = z.custom<number[]>((list) => Array.isArray(list) && list.every((size) => Number.isSafeInteger(size)));

/** A block is its items' bytes, then this as JSON, then the length of that JSON in 4 bytes. */
const trailer = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("records"), layout, sizes }),
  z.object({ kind: z.literal("files"), files: z.array(file) }),
]);
export type Trailer = z.infer<typeof trailer>;

/** A block's bytes, wherever they lie. */
export type Segment = Uint8Array | { file: string | FileHandle; offset: number; length: number };

export function encodeTrailer(contents: Trailer): Uint8Array {
  const json = Buffer.from(JSON.stringify(contents));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(json.length);
  return Buffer.concat([json, length]);
}

export async function readTrailer(
  segments: Segment[],
  blockBytes: number,
): Promise<{ trailer: Trailer; bytes: Buffer }> {
  const length = (await readSegments(segments, blockBytes - 4, 4)).readUInt32LE() + 4;
  const bytes = await readSegments(segments, blockBytes - length, length);
  return { trailer: trailer.parse(JSON.parse(bytes.subarray(0, -4).toString())), bytes };
}

/** Up to `length` bytes from `offset`. Where a file has shrunk they are zeros, and the block's hash tells. */
export async function readSegments(segments: Segment[], offset: number, length: number): Promise<Buffer> {
  return Buffer.concat(await readParts(segments, offset, length));
}

async function readParts(segments: Segment[], offset: number, length: number): Promise<Uint8Array[]> {
  const parts: Uint8Array[] = [];
  let start = 0;
  for (const segment of segments) {
    const [from, to] = [Math.max(0, offset - start), Math.min(segment.length, offset + length - start)];
    start += segment.length;
    if (from >= to) continue;
    parts.push(
      segment instanceof Uint8Array
        ? segment.subarray(from, to)
        : await readPart(segment.file, segment.offset + from, to - from),
    );
  }
  return parts;
}

async function readPart(source: string | FileHandle, offset: number, length: number): Promise<Buffer> {
  const handle = typeof source === "string" ? await open(source, "r") : source;
  try {
    return (await handle.read(Buffer.alloc(length), 0, length, offset)).buffer;
  } finally {
    if (handle !== source) await handle.close();
  }
}

/** A holder's answer to `read`, master and worker alike. */
export async function answerRead(
  { block, offset }: ReadMessage,
  segments: Segment[] | undefined,
): Promise<Uint8Array[]> {
  const parts = segments && (await readParts(segments, offset, CHUNK_BYTES).catch(() => undefined));
  const reply: ChunkMessage = { type: "chunk", block, offset, missing: !parts };
  return encode(reply, parts && parts.length !== 1 ? [Buffer.concat(parts)] : parts);
}

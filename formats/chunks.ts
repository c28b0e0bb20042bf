import { type FileHandle, type FileReadResult, open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { inputError } from "../common/errors.js";
import { LIMITS } from "./limits.js";
import { readError } from "./problems.js";

const CHUNK_BYTES = 2 ** 20;
const LEAST_CHUNK_BYTES = 2 ** 14;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** A file's bytes, unpacked if it is gzipped. Each chunk is the caller's to keep or change. */
export async function* readChunks(path: string, gzipFreeBytes = LIMITS.gzipFreeBytes): AsyncGenerator<Buffer> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0);
    yield* isGzip(buffer) ? gunzip(rawChunks(file), path, gzipFreeBytes) : rawChunks(file);
  } catch (error) {
    throw readError(path, error);
  } finally {
    await file?.close();
  }
}

/** The first `length` bytes of `readChunks`, or all there are. */
export async function readHead(path: string, length: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of readChunks(path)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= length) break;
  }
  return Buffer.concat(chunks, Math.min(size, length));
}

async function* rawChunks(file: FileHandle): AsyncGenerator<Buffer> {
  // A whole chunk for each small file would have V8 collect its entire heap every few dozen files.
  const length = Math.min(CHUNK_BYTES, Math.max(LEAST_CHUNK_BYTES, (await file.stat()).size));
  const readAt = (position: number): Promise<FileReadResult<Buffer>> =>
    file.read(Buffer.allocUnsafe(length), 0, length, position);
  let next: ReturnType<typeof readAt> | undefined;
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await (next ?? readAt(position));
    if (bytesRead === 0) return;
    // A caller that has come back for a second chunk gets each further one read while it works. A failure there matters
    // only if it comes back again.
    if (position > 0) next = readAt(position + bytesRead);
    next?.catch(() => undefined);
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

async function* gunzip(packed: AsyncIterable<Buffer>, path: string, freeBytes: number): AsyncGenerator<Buffer> {
  const unpacker = createGunzip({ chunkSize: CHUNK_BYTES / 8 });
  // A failure anywhere in the pipeline destroys the unpacker, and so reaches the loop below.
  pipeline(Readable.from(packed, { objectMode: false }), unpacker, () => {});
  let size = 0;
  for await (const chunk of unpacker as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > freeBytes + LIMITS.gzipRatio * unpacker.bytesWritten) {
      throw inputError(
        `${path} unpacks to more than ${LIMITS.gzipRatio} times its size, which is the limit`,
        "If it is real data, unpack it with gunzip first.",
      );
    }
    yield chunk;
  }
}

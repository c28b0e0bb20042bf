import { stat } from "node:fs/promises";
import { inputError } from "../../common/errors.js";
import type { PackedItems } from "../items.js";
import { readError } from "../problems.js";

/** A set this small is parsed once and kept; a larger one is parsed again each time it is asked for. */
const KEPT_BYTES = 128 * 2 ** 20;

export type Batches = () => AsyncIterable<PackedItems>;

/** Parses a file once through, to check it, and returns the way to have its items again. */
export async function checkThrough(
  path: string,
  parse: (isFirstPass: boolean) => AsyncIterable<PackedItems>,
): Promise<Batches> {
  const again = await guardAgainstChange(path, () => parse(false));
  const kept: PackedItems[] = [];
  let size = 0;
  for await (const batch of parse(true)) {
    size += batch.data.length;
    if (size <= KEPT_BYTES) kept.push(batch);
    else kept.length = 0;
  }
  if (size > KEPT_BYTES) return again;
  return async function* () {
    yield* kept;
  };
}

/** `batches`, refusing to pair the ids read now with the items of a later version of the file. */
export async function guardAgainstChange(path: string, batches: Batches): Promise<Batches> {
  const check = await watchFile(path);
  return async function* () {
    for await (const batch of batches()) {
      await check();
      yield batch;
    }
    await check();
  };
}

/** Returns a check that throws once the file is no longer as it is now. */
export async function watchFile(path: string): Promise<() => Promise<void>> {
  const original = await versionOf(path);
  return async () => {
    if ((await versionOf(path)) === original) return;
    throw inputError(`${path} changed while it was being read`, "Run the command again when the file is finished.");
  };
}

async function versionOf(path: string): Promise<string> {
  try {
    const { size, mtimeMs, ino } = await stat(path);
    return `${size} ${mtimeMs} ${ino}`;
  } catch (error) {
    throw readError(path, error);
  }
}

/** `count` items of one size. */
export function packEqual(items: ArrayBufferView, count: number): PackedItems {
  const size = items.byteLength / count;
  const offsets = new Uint32Array(count + 1).map((_, index) => index * size);
  return { data: new Uint8Array(items.buffer, items.byteOffset, items.byteLength), offsets };
}

export function packUnequal(items: Uint8Array[]): PackedItems {
  const offsets = new Uint32Array(items.length + 1);
  for (let index = 0; index < items.length; index++) offsets[index + 1] = offsets[index] + items[index].length;
  const data = new Uint8Array(offsets[items.length]);
  for (let index = 0; index < items.length; index++) data.set(items[index], offsets[index]);
  return { data, offsets };
}

/** Rows of zeros and ones, packed as by `numpy.packbits`: the first is the top bit of the first byte. */
export function packBits(values: ArrayLike<number>, count: number): PackedItems {
  const bits = values.length / count;
  const size = Math.ceil(bits / 8);
  const data = new Uint8Array(count * size);
  for (let row = 0; row < count; row++) {
    for (let bit = 0; bit < bits; bit++) data[row * size + (bit >> 3)] |= values[row * bits + bit] << (7 - (bit & 7));
  }
  return packEqual(data, count);
}

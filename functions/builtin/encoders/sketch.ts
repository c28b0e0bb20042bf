import { type Kernel, kernelsOf } from "../addon.js";
import { leastHashes, leastOf } from "../definitions/sketch.js";

export interface SketchOptions {
  kernel: Kernel;
  k: number;
  s: number;
}

const LOT_BYTES = 2 ** 24;
const SEPARATOR = Buffer.from("\n");

/** In the layout that definitions/mash.ts describes. */
export function sketchOf(letters: Uint8Array, { kernel, k, s }: SketchOptions): BigUint64Array {
  const kernels = kernelsOf(kernel);
  if (!kernels) return laidOut(leastHashes(letters, k, s), s);
  const sketch = new BigUint64Array(s + 1);
  kernels.sketch({ letters, k, sketch });
  return sketch;
}

/** One sketch of many records, made a lot at a time. No k-mer spans two records. */
export async function sketchOfAll(
  records: AsyncIterable<{ letters: Uint8Array }>,
  options: SketchOptions,
): Promise<BigUint64Array> {
  let sketch: BigUint64Array | undefined;
  let lot: Uint8Array[] = [];
  let size = 0;
  const withLot = (): BigUint64Array => {
    const next = sketchOf(lot.length === 2 ? lot[0] : Buffer.concat(lot), options);
    if (!sketch) return next;
    const hashes = [sketch, next].flatMap((each) => [...each.subarray(1, 1 + Number(each[0]))]);
    return laidOut(leastOf(hashes, options.s), options.s);
  };
  for await (const { letters } of records) {
    if (size >= LOT_BYTES) [sketch, lot, size] = [withLot(), [], 0];
    lot.push(letters, SEPARATOR);
    size += letters.length + 1;
  }
  return withLot();
}

function laidOut(hashes: BigUint64Array, s: number): BigUint64Array {
  const sketch = new BigUint64Array(s + 1);
  sketch[0] = BigInt(hashes.length);
  sketch.set(hashes, 1);
  return sketch;
}

import { type FileHandle, open } from "node:fs/promises";
import { inputError } from "../../common/errors.js";
import { formatBytes } from "../../common/units.js";
import { isGzip } from "../chunks.js";
import type { Layout, PackedItems, ReadOptions, RecordSet } from "../items.js";
import { LIMITS } from "../limits.js";
import { type NpyHeader, parseNpyHeader } from "../npy-header.js";
import { limitError, readError } from "../problems.js";
import { guardAgainstChange, packBits, packEqual } from "./batches.js";
import { checkItemCount } from "./id-list.js";
import { decodeElements, type Numbers } from "./npy-elements.js";

const BATCH_BYTES = 4 * 2 ** 20;
/** A batch in Fortran order takes one read for each column, so it is made larger. */
const FORTRAN_BATCH_BYTES = 32 * 2 ** 20;

interface NpyFile extends NpyHeader {
  path: string;
  rows: number;
  /** Elements in a row: all axes but the first, flattened. */
  width: number;
}

export async function readNpySet(path: string, options: ReadOptions): Promise<RecordSet> {
  const npy = await inspect(path);
  const { rows, width, shape } = npy;
  const layout: Layout = options.bits
    ? { kind: "bits", bits: npy.element === "u1" ? width * 8 : width }
    : { kind: "vector", dtype: options.dtype, dimensions: width };
  const notes: string[] = [];
  if (shape.length === 1) notes.push("The array has one axis, so each number is an item.");
  if (shape.length > 2) notes.push(`Each item of shape ${shape.slice(1).join(" x ")} is flattened.`);
  const batches = await guardAgainstChange(path, () => readBatches(npy, layout));
  const ids = Array.from({ length: rows }, (_, row) => String(row));
  return { kind: "records", source: path, ids, metadata: {}, notes, layout, batches };
}

async function inspect(path: string): Promise<NpyFile> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const head = Buffer.alloc(Math.min(size, LIMITS.npyHeaderBytes + 12));
    await readFully(file, path, head, 0);
    if (isGzip(head)) throw inputError(`${path} is a gzipped .npy file`, "Unpack it with gunzip.");
    const header = parseNpyHeader(path, head);
    const [rows, ...rest] = header.shape;
    if (header.shape.length === 0) throw inputError(`${path} holds one number, not an array`);
    if (header.shape.includes(0))
      throw inputError(`${path} holds no numbers: its shape is (${header.shape.join(", ")})`);
    const width = rest.reduce((product, length) => product * length, 1);
    const [claimed, present] = [rows * width * header.elementBytes, size - header.dataOffset];
    if (claimed > present) {
      throw inputError(
        `${path} is truncated: its shape (${header.shape.join(", ")}) takes ${formatBytes(claimed)}, ` +
          `and ${formatBytes(claimed - present)} of that is missing`,
        "Copy or save it again.",
      );
    }
    if (claimed < present) {
      throw inputError(`${path} has ${formatBytes(present - claimed)} after its array`, "Save one array to a file.");
    }
    checkItemCount(path, rows);
    if (width * 8 > LIMITS.itemBytes) throw limitError(path, "the length of a row", LIMITS.itemBytes / 8);
    return { ...header, path, rows, width };
  } finally {
    await file.close();
  }
}

async function* readBatches(npy: NpyFile, layout: Layout): AsyncGenerator<PackedItems> {
  const { path, rows, width, elementBytes, dataOffset } = npy;
  const step = Math.ceil((npy.fortran ? FORTRAN_BATCH_BYTES : BATCH_BYTES) / (width * Math.max(elementBytes, 4)));
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    for (let first = 0; first < rows; first += step) {
      const count = Math.min(step, rows - first);
      const bytes = Buffer.allocUnsafeSlow(count * width * elementBytes);
      // In Fortran order the batch's part of each column lies apart, unless the batch is the whole array.
      const runs = npy.fortran && count < rows ? width : 1;
      const runBytes = bytes.length / runs;
      for (let run = 0; run < runs; run++) {
        const element = npy.fortran ? run * rows + first : first * width;
        const part = bytes.subarray(run * runBytes, (run + 1) * runBytes);
        await readFully(file, path, part, dataOffset + element * elementBytes);
      }
      const numbers = decodeElements(bytes.buffer, npy);
      yield convert(npy, npy.fortran ? toRowMajor(numbers, count, npy.shape.slice(1)) : numbers, first, layout);
    }
  } catch (error) {
    throw readError(path, error);
  } finally {
    await file?.close();
  }
}

async function readFully(file: FileHandle, path: string, target: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < target.length; ) {
    const { bytesRead } = await file.read(target, done, target.length - done, position + done);
    if (bytesRead === 0) throw inputError(`${path} changed while it was being read`);
    done += bytesRead;
  }
}

function toRowMajor(numbers: Numbers, rows: number, itemShape: number[]): Numbers {
  const width = numbers.length / rows;
  const result = numbers.slice();
  for (let column = 0; column < width; column++) {
    let place = 0;
    let rest = column;
    for (const length of itemShape) {
      place = place * length + (rest % length);
      rest = Math.floor(rest / length);
    }
    for (let row = 0; row < rows; row++) result[row * width + place] = numbers[column * rows + row];
  }
  return result;
}

function convert({ path, element, width }: NpyFile, numbers: Numbers, firstRow: number, layout: Layout): PackedItems {
  const count = numbers.length / width;
  const refuse = (index: number, problem: string, advice: string): Error =>
    inputError(`${path} row ${firstRow + Math.floor(index / width)}: ${numbers[index]} ${problem}`, advice);
  if (layout.kind !== "vector") {
    if (element === "u1") return packEqual(numbers, count);
    const odd = numbers.findIndex((value) => value !== 0 && value !== 1);
    if (odd < 0) return packBits(numbers, count);
    throw refuse(odd, "is not a bit", "This function takes zeros and ones, or packed bits as uint8.");
  }
  if (layout.dtype === "float64") {
    return packEqual(numbers instanceof Float64Array ? numbers : new Float64Array(numbers), count);
  }
  const values = numbers instanceof Float32Array ? numbers : new Float32Array(numbers);
  if (element === "f8" && (values.includes(Infinity) || values.includes(-Infinity))) {
    const lost = values.findIndex((value, index) => !Number.isFinite(value) && Number.isFinite(numbers[index]));
    if (lost >= 0) throw refuse(lost, "is too large for float32", "Add --dtype float64.");
  }
  return packEqual(values, count);
}

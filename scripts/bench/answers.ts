import { open } from "node:fs/promises";
import { parseNpyHeader } from "../../formats/npy-header.js";
import type { Matrix } from "../../index.js";
import { sequence } from "../../store/matrix/stored-order.js";

export interface Tolerance {
  relative?: number;
  absolute?: number;
}

export interface Kept {
  column: number;
  value: number;
}

/** Throws at the first pair of values that differ, and if there are none to compare. */
export function checkAgreement(
  what: string,
  ours: ArrayLike<number>,
  theirs: ArrayLike<number>,
  { relative = 0, absolute = 0 }: Tolerance = {},
): void {
  if (ours.length === 0 || ours.length !== theirs.length)
    throw new Error(`${what}: pairgrid gives ${ours.length} values, and the peer ${theirs.length}`);
  for (let n = 0; n < ours.length; n++) {
    if (!(Math.abs(ours[n] - theirs[n]) <= absolute + relative * Math.abs(theirs[n])))
      throw new Error(`${what}: value ${n} is ${ours[n]} by pairgrid, and ${theirs[n]} by the peer`);
  }
}

/** The first, the middle and the last row that has a column after its own. */
export function sampleRows(count: number): number[] {
  return [0, Math.floor(count / 2), count - 2];
}

export function wholeRows(matrix: Matrix, rows: Iterable<number>): Promise<ArrayLike<number> & Iterable<number>> {
  return matrix.read(Uint32Array.from(rows), sequence(matrix.columns.ids.length));
}

/** What a filtered matrix keeps in each of these rows, in the order in which it lists them. */
export async function keptIn(matrix: Matrix, wanted: Iterable<number>): Promise<Kept[][]> {
  const lists = new Map(Array.from(wanted, (row): [number, Kept[]] => [row, []]));
  for await (const { rows, columns, values } of matrix.pairs()) {
    for (let n = 0; n < rows.length; n++) lists.get(rows[n])?.push({ column: columns[n], value: values[n] });
  }
  return [...lists.values()];
}

/** Elements of a peer's `.npy` in C order, by default all. */
export async function readNpy(path: string, first = 0, count?: number): Promise<number[]> {
  const file = await open(path);
  try {
    const { element, elementBytes, shape, dataOffset } = parseNpyHeader(path, (await file.read()).buffer);
    const Type = element === "f8" ? Float64Array : element === "f4" ? Float32Array : Int32Array;
    const values = new Type(count ?? shape.reduce((product, size) => product * size) - first);
    const { bytesRead } = await file.read(values, 0, values.byteLength, dataOffset + first * elementBytes);
    if (bytesRead < values.byteLength) throw new Error(`${path} is cut short`);
    return Array.from(values);
  } finally {
    await file.close();
  }
}

/** The Hamming distances from one packed item to every item, bit by bit. */
export function hammingRow(items: Uint8Array, itemBytes: number, row: number): Uint32Array {
  const ones = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll("0", "").length);
  return new Uint32Array(items.length / itemBytes).map((_, column) => {
    let sum = 0;
    for (let n = 0; n < itemBytes; n++) sum += ones[items[row * itemBytes + n] ^ items[column * itemBytes + n]];
    return sum;
  });
}

/** A row's `k` nearest other items, ties to the earlier column. */
export function nearest(distances: Uint32Array, row: number, k: number): Kept[] {
  return Array.from(distances, (value, column) => ({ column, value }))
    .filter(({ column }) => column !== row)
    .sort((a, b) => a.value - b.value)
    .slice(0, k);
}

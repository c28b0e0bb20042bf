import { setTimeout as sleep } from "node:timers/promises";
import { openMatrix } from "../../index.js";
import { sequence } from "../../store/matrix/stored-order.js";

/** A whole matrix in memory, with a way to its cells by id. */
export async function wholeMatrix(workspace, name) {
  const matrix = await openMatrix(workspace, name);
  const [rows, columns] = [matrix.rows.ids, matrix.columns.ids];
  const values = await matrix.read(sequence(rows.length), sequence(columns.length));
  return {
    rows,
    columns,
    values,
    at: (row, column) => values[rows.indexOf(row) * columns.length + columns.indexOf(column)],
  };
}

/** What a matrix lists, as `[row, column, value]` by shown places. */
export async function listedPairs(workspace, name, filter) {
  const pairs = [];
  for await (const { rows, columns, values } of (await openMatrix(workspace, name)).pairs(filter)) {
    for (const [n, row] of rows.entries()) pairs.push([row, columns[n], values[n]]);
  }
  return pairs;
}

/** A version 1 `.npy` file of one typed array. */
export function npyOf(values, shape) {
  const descr = { Float32Array: "<f4", Float64Array: "<f8", Uint8Array: "|u1" }[values.constructor.name];
  const header = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(", ")}), }`.padEnd(117);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"), new Uint8Array(values.buffer)]);
}

/** Waits for `look` to give something, and returns it. It looks less often as it goes on, until the test's time is up. */
export async function until(look, pauseMs = 25) {
  for (let looks = 0; ; looks++) {
    const found = await look();
    if (found) return found;
    await sleep(pauseMs + Math.min(5 * looks, 200));
  }
}

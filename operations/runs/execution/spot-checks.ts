import { randomInt } from "node:crypto";
import { failure } from "../../../common/errors.js";
import { quote } from "../../../formats/problems.js";
import type { Farm } from "../../../master/farm.js";
import type { StoredMatrix } from "../../../store/matrix/stored-matrix.js";
import type { Tile } from "../../../store/matrix/tile.js";

/** How many stored cells are recomputed before any is trusted. */
export const SPOT_CHECKS = 4;
/** Libraries may add in another order on another processor. */
const TOLERANCE = 1e-6;
const SAMPLED_TILES = 200;

/** By stored places. */
export interface KnownCell {
  row: number;
  column: number;
  value: number;
}

/** A few of a matrix's own values, off the diagonal where there is a choice. */
export async function sampleStored(matrix: StoredMatrix): Promise<KnownCell[]> {
  const cells: (KnownCell & { rank: number })[] = [];
  let seen = 0;
  for await (const { rows, columns, values } of matrix.tiles()) {
    for (const index of new Set(Array.from({ length: SPOT_CHECKS }, () => randomInt(values.length)))) {
      const row = matrix.rows.order.stored[rows[Math.floor(index / columns.length)]];
      const column = matrix.columns.order.stored[columns[index % columns.length]];
      if (!Number.isNaN(values[index]))
        cells.push({ row, column, value: values[index], rank: Math.random() + Number(row === column) });
    }
    if (++seen === SAMPLED_TILES) break;
  }
  return cells.sort((a, b) => a.rank - b.rank).slice(0, SPOT_CHECKS);
}

/** Catches what no hash can see, such as a changed environment. */
export async function checkUnchangedValues(
  farm: Farm<Tile>,
  matrix: StoredMatrix,
  cells: KnownCell[],
  from: string,
  advice: string,
): Promise<void> {
  await Promise.all(
    cells.map(async ({ row, column, value }) => {
      const now = await call(farm, row, column);
      if (typeof now === "string" || agree(now, value)) return;
      throw failure(
        `the function now gives ${show(now)} for ${pairName(matrix, row, column)}, but ${from} holds ${value}`,
        advice,
      );
    }),
  );
}

/** The pairs depend only on the matrix's size, so a run that was stopped by one is stopped by it again. */
export async function checkSymmetry(farm: Farm<Tile>, matrix: StoredMatrix): Promise<void> {
  const size = matrix.rows.ids.length;
  const pairs = scatter(Math.min(16, Math.max(3, Math.ceil(size / 4)), (size * (size - 1)) / 2), size, size - 1);
  await Promise.all(
    pairs.map(async ([row, step]) => {
      const column = (row + 1 + step) % size;
      const [forward, backward] = await Promise.all([call(farm, row, column), call(farm, column, row)]);
      if (typeof forward === "string" || typeof backward === "string" || agree(forward, backward)) return;
      throw failure(
        `the function is not symmetric: it gives ${show(forward)} for ${pairName(matrix, row, column)}, but ${show(backward)} the other way round`,
        "Run it without --symmetric, under another name.",
      );
    }),
  );
}

/** The message of the first failure if nearly all of some calls from all over the matrix fail. */
export async function failsEverywhere(farm: Farm<Tile>, matrix: StoredMatrix): Promise<string | undefined> {
  const cells = scatter(20, matrix.rows.ids.length, matrix.columns.ids.length);
  const answers = await Promise.all(cells.map(([row, column]) => call(farm, row, column)));
  const messages = answers.filter((answer) => typeof answer === "string");
  return messages.length >= 0.9 * cells.length ? messages[0] : undefined;
}

/** Places that cover a grid evenly: a two-dimensional golden-ratio sequence. */
export function scatter(count: number, rows: number, columns: number): [row: number, column: number][] {
  return Array.from({ length: count }, (_, n) => [
    Math.floor(((n * 0.754877666) % 1) * rows),
    Math.floor(((0.5 + n * 0.569840291) % 1) * columns),
  ]);
}

/** The value, NaN for none, or the failure's message. */
async function call(farm: Farm<Tile>, row: number, column: number): Promise<number | string> {
  const { values, failures } = await farm.probe({ row, column, rows: 1, columns: 1 });
  return failures[0]?.message ?? values[0];
}

function agree(a: number, b: number): boolean {
  if (Object.is(a, b)) return true;
  return Number.isFinite(a - b) && Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), Math.abs(b));
}

function show(value: number): string {
  return Number.isNaN(value) ? "no value" : String(value);
}

function pairName({ rows, columns }: StoredMatrix, row: number, column: number): string {
  return `${quote(rows.ids[rows.order.shown[row]])} against ${quote(columns.ids[columns.order.shown[column]])}`;
}

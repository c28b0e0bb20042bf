import type { Score } from "../common/cells.js";
import { inputError } from "../common/errors.js";
import type { Axis, Matrix } from "../store/matrix/matrix.js";
import type { StoredMatrix } from "../store/matrix/stored-matrix.js";
import { isScoreDefault } from "../store/run-folder/default-score.js";
import { Epoch } from "../store/run-folder/epochs.js";
import { requireRun } from "../store/run-folder/find-run.js";
import type { RunFolder } from "../store/run-folder/run-folder.js";
import type { Workspace } from "../workspace/workspace.js";
import { checkFilteredByIt, nameWithValue } from "./values.js";

/**
 * What is known of the way that a matrix's scores run. A user's function is a distance unless its run said otherwise,
 * and its self-comparisons can bear that out, contradict it, or be absent. The run's word is about one value of a cell: another is
 * `unstated` unless its self-comparisons show that it runs the same way.
 */
export type Direction = "known" | "contradicted" | "assumed" | "unstated";

/** A few runs of neighbouring items, so that few tiles are read. */
const SAMPLE = { runs: 4, length: 16 };
/** Differences below this share of the scores are rounding. */
const ROUNDING = 1e-5;

export function directionsOf(workspace: Workspace, matrices: StoredMatrix[]): Promise<Direction[]> {
  return Promise.all(
    matrices.map(async (matrix) => {
      if (matrix.value !== matrix.filterValue)
        return (await shownScore(matrix)) === matrix.score ? "known" : "unstated";
      const folder = await requireRun(workspace, matrix.name);
      if (!isScoreDefault(folder.manifest)) return "known";
      const shown = (await shownScore(matrix)) ?? (await probedScore(folder));
      return shown === undefined ? "assumed" : shown === "distance" ? "known" : "contradicted";
    }),
  );
}

async function probedScore({ path }: RunFolder): Promise<Score | undefined> {
  return (await Epoch.all(path)).some((epoch) => epoch.has("similarity")) ? "similarity" : undefined;
}

/** The matrix in the direction that the user gives, or else in its own, unless its cells contradict that. */
export async function directed(workspace: Workspace, matrix: StoredMatrix, score?: Score): Promise<StoredMatrix> {
  checkFilteredByIt(matrix);
  if (score !== undefined) return matrix.withScore(score);
  checkUncontradicted([matrix], await directionsOf(workspace, [matrix]));
  return matrix;
}

export function checkUncontradicted(matrices: StoredMatrix[], directions: Direction[]): void {
  const unstated = matrices.filter((_, at) => directions[at] === "unstated");
  if (unstated.length > 0) {
    const [{ valueNames, filterValue, score }] = unstated;
    throw inputError(
      `it is not known which way "${nameWithValue(unstated[0])}" runs: the run's ${score} is its ${valueNames[filterValue]}`,
      scoreAdvice(matrices, unstated),
    );
  }
  const doubts = matrices.filter((_, at) => directions[at] === "contradicted");
  if (doubts.length === 0) return;
  throw directionError(matrices, doubts, "its items score higher against themselves than against others");
}

/** Refuses to take the `doubts` among `matrices` as distances. */
export function directionError(matrices: Matrix[], doubts: Matrix[], evidence: string): Error {
  return inputError(
    `"${nameWithValue(doubts[0])}" is stored as a distance, but ${evidence}`,
    `${scoreAdvice(matrices, doubts)} Given to "run", --score settles it for good.`,
  );
}

function scoreAdvice(matrices: Matrix[], doubts: Matrix[]): string {
  const flag = (score: Score): string =>
    `--score ${matrices.map((matrix) => (doubts.includes(matrix) ? score : matrix.score)).join(",")}`;
  return `Add ${flag("similarity")} if larger means more alike, or ${flag("distance")} if smaller does.`;
}

/**
 * The direction that a sample of self-comparisons shows. F(a, a) + F(b, b) is set against F(a, b) + F(b, a), which also
 * tells an unscaled similarity such as a dot product, where a long item can beat a short one's own score.
 */
export async function shownScore(matrix: Matrix): Promise<Score | undefined> {
  if (matrix.filter?.kind === "top-k") return undefined;
  const twins = sampleOf(identicalPairs(matrix));
  if (twins.length === 0) return undefined;
  const rows = Uint32Array.from(twins, ([row]) => row);
  const others = twins.length < SAMPLE.length && !matrix.self ? sampleOf([...matrix.columns.ids.keys()]) : [];
  const own = twins.map(([, column]) => column);
  const columns = Uint32Array.from([...own, ...others.filter((column) => !own.includes(column))]);
  const values = await matrix.read(rows, columns);
  const at = (row: number, column: number): number => values[row * columns.length + column];
  let [higher, lower] = [0, 0];
  for (const [i, row] of rows.entries()) {
    for (const [j, column] of columns.entries()) {
      if (contentOf(matrix.rows, row) === contentOf(matrix.columns, column)) continue;
      const cells = j < rows.length ? [at(i, i), at(j, j), at(i, j), at(j, i)] : [at(i, i), 0, at(i, j), 0];
      const margin = cells[0] + cells[1] - cells[2] - cells[3];
      if (Math.abs(margin) <= ROUNDING * Math.max(...cells.filter(Number.isFinite).map(Math.abs))) continue;
      if (margin > 0) higher++;
      if (margin < 0) lower++;
    }
  }
  return higher > 3 * lower ? "similarity" : lower > 3 * higher ? "distance" : undefined;
}

function contentOf({ hashes }: Axis, place: number): string {
  return Buffer.from(hashes.buffer, hashes.byteOffset + 32 * place, 12).toString("latin1");
}

function identicalPairs({ self, rows, columns }: Matrix): [row: number, column: number][] {
  if (self) return sampleOf([...rows.ids.keys()]).map((place) => [place, place]);
  const places = new Map(columns.ids.map((_, column) => [contentOf(columns, column), column]));
  return rows.ids.flatMap((_, row): [number, number][] => {
    const column = places.get(contentOf(rows, row));
    return column === undefined ? [] : [[row, column]];
  });
}

export function sampleOf<Item>(items: Item[]): Item[] {
  const { runs, length } = SAMPLE;
  if (items.length <= runs * length) return items;
  const starts = Array.from({ length: runs }, (_, run) => Math.floor((run * items.length) / runs));
  return starts.flatMap((start) => items.slice(start, start + length));
}

import { type Dtype, type Score, type Values, valuesOf } from "../../common/cells.js";
import { failure } from "../../common/errors.js";
import { hasNaN } from "../../functions/builtin/addon.js";
import { isUserCode } from "../../functions/definition.js";
import { MOST_KEPT, type SparseOutcome } from "../../functions/evaluator.js";
import { filterTile } from "../../functions/filter-tile.js";
import { viewOf } from "../../protocol/channel.js";
import { failureList, type ResultMessage } from "../../protocol/messages.js";
import { type Area, holds, pairsDone, type Rectangle, type Shape } from "../../store/matrix/geometry.js";
import type { Filter } from "../../store/matrix/matrix.js";
import { type DenseTile, planesOf, roundTo, type SparseTile, type Tile } from "../../store/matrix/tile.js";
import { tileFilterOf } from "../../store/run-folder/manifest.js";
import type { Job } from "../core/job.js";
import type { TileBounds } from "../core/ledger/tile-bounds.js";

/** What decides the form of a matrix's tiles. */
export interface TileRules {
  shape: Shape;
  dtype: Dtype;
  score: Score;
  self: boolean;
  values?: string[];
  filter?: Filter;
  /** The value that the filter goes by. */
  lead?: number;
}

export interface Ranking {
  /** The values that cells must match to enter these rows' lists. */
  cutoffs: (first: number, count: number) => Values;
  /** The shown place of each stored column. A tie goes to the item that is shown first. */
  shown: Uint32Array;
}

export interface ComparisonOptions
  extends TileRules,
    Pick<Job<Tile>, "rows" | "routes" | "code" | "sizing" | "arithmetic" | "dependencies"> {
  columns: Job<Tile>["rows"];
  spec: { kind: string };
  wrap?: string;
  mostCalls?: number;
  /** Of a top-k. */
  ranking?: Ranking;
  bounds?: TileBounds;
}

/** A dense tile is held whole in memory, by the worker and by every reader; a built-in's filtered tile never is. */
const MAX_SIDE = { dense: 1024, filtered: 16384, listed: 65536 };

/** Of a matrix or a run to come. */
export function rulesOf(
  form: Omit<TileRules, "lead"> & { filterValue?: number; wanted?: { kind: string } },
): TileRules {
  const { shape, dtype, score, self, values, wanted } = form;
  return { shape: wanted?.kind === "list" ? "full" : shape, dtype, score, self, values, ...tileFilterOf(form) };
}

export function comparisonJob(options: ComparisonOptions): Job<Tile> {
  const { shape, dtype, score, spec, wrap, rows, columns, routes, code, sizing, arithmetic, filter } = options;
  const { ranking, bounds } = options;
  const builtin = !isUserCode(options);
  const hasLongLists = filter?.kind === "top-k" && (filter.k + 1) * 2 * MAX_SIDE.filtered > MOST_KEPT;
  const filteredSide = hasLongLists ? Math.sqrt(MOST_KEPT) : MAX_SIDE.filtered;
  return {
    work: {
      task: "compare",
      spec,
      dtype,
      score,
      values: options.values?.length,
      code: code?.pack().hash,
      wrap,
      mostCalls: options.mostCalls,
    },
    dependencies: options.dependencies,
    shape,
    rows,
    columns,
    routes,
    code,
    sizing,
    arithmetic,
    pruning: bounds && { bounds, ruledOut: (area) => nothingKept(area, dtype) },
    maxSide: routes ? MAX_SIDE.listed : builtin && filter ? filteredSide : MAX_SIDE.dense,
    terms(rectangle, probe) {
      if (probe) return { upper: false, dropDiagonal: false, frames: [] };
      return { frames: builtin && ranking ? rankingFrames(rectangle, shape, ranking) : [], ...filterTerms(options) };
    },
    parse(area, message, frames, probe) {
      const rules = probe ? { ...options, shape: "full" as const, filter: undefined } : options;
      const result = parseTile(rules, area, message, frames);
      return { result, allFailed: result.failures.length >= pairsDone(area, rules.shape) };
    },
    condemned(area, message) {
      if (builtin) throw failure("workers keep dying on the same tile", "Give the pool more memory, then resume.");
      const values = new (valuesOf(dtype))(1).fill(Number.NaN);
      const failures = [{ row: area.row, column: area.column, message }];
      return {
        encoding: "dense",
        area,
        values,
        others: Array.from({ length: planesOf(options) - 1 }, () => values),
        failures,
        reused: false,
      };
    },
  };
}

/** The tile as the matrix stores it. */
export function applyFilter(tile: Tile, rules: TileRules): Tile {
  const { filter, ...terms } = filterTerms(rules);
  if (!filter || tile.encoding === "sparse") return tile;
  const frame = { ...tile.area, ...terms, paired: rules.shape === "paired" };
  const outcome = filterTile({ ...tile, done: tile.area.done }, frame, filter, rules.score);
  return sparseTile(tile, outcome, rules.shape);
}

function filterTerms({ shape, dtype, self, filter, lead }: TileRules): {
  lead?: number;
  upper: boolean;
  dropDiagonal: boolean;
  filter?: Filter;
} {
  return {
    upper: shape !== "full",
    lead,
    dropDiagonal: filter?.kind === "top-k" ? self : filter !== undefined && shape === "symmetric",
    // One cell more than a list holds shows the writer whether the cut falls in a tie.
    filter:
      filter?.kind === "top-k"
        ? { ...filter, k: filter.k + 1 }
        : filter && { ...filter, threshold: roundTo(dtype, filter.threshold) },
  };
}

function rankingFrames(
  { row, rows, column, columns }: Rectangle,
  shape: Shape,
  { cutoffs, shown }: Ranking,
): ArrayBufferView[] {
  const forRows = [cutoffs(row, rows), shown.slice(column, column + columns)];
  return shape === "full" ? forRows : [...forRows, cutoffs(column, columns), shown.slice(row, row + rows)];
}

function nothingKept(area: Area, dtype: Dtype): SparseTile {
  const [rows, columns, values] = [new Uint32Array(), new Uint32Array(), new (valuesOf(dtype))(0)];
  return { encoding: "sparse", area, failures: [], reused: false, rows, columns, values, valueless: 0 };
}

function sparseTile(
  { area, failures, reused }: Pick<Tile, "area" | "failures" | "reused">,
  outcome: SparseOutcome,
  shape: Shape,
): SparseTile {
  const { rows, columns, values, others, empty } = outcome;
  const valueless = empty.diagonal + empty.other * (shape === "symmetric" ? 2 : 1);
  return { encoding: "sparse", area, failures, reused, rows, columns, values, others, valueless };
}

function parseTile(rules: TileRules, area: Area, message: ResultMessage, frames: Buffer[]): Tile {
  const { shape, dtype, filter } = rules;
  const inside = (row: number, column: number): boolean =>
    holds(area, row, column) && (shape === "full" || column >= row);
  const listed = frames[0].length > 0 ? failureList.parse(JSON.parse(frames[0].toString())) : [];
  const failures = listed.map((cell) => ({ ...cell, row: area.row + cell.row, column: area.column + cell.column }));
  check(failures.every(({ row, column }) => inside(row, column)));
  const [values, ...further] = frames.slice(filter ? 3 : 1).map((frame) => viewOf<Values>(valuesOf(dtype), frame));
  check(
    further.length === (filter && shape === "paired" ? 0 : planesOf(rules) - 1) &&
      further.every(({ length }) => length === values.length),
  );
  const others = further.length > 0 ? further : undefined;
  if (!filter) {
    check(message.encoding === "dense" && values.length === area.done);
    const filled = failures.length === 0 && shape !== "paired" && !hasNaN(values);
    return { encoding: "dense", area, values, others, filled, failures, reused: false } satisfies DenseTile;
  }
  const [rows, columns] = [viewOf(Uint32Array, frames[1]), viewOf(Uint32Array, frames[2])];
  check(message.empty && rows.length === values.length && columns.length === values.length);
  for (let n = 0; n < rows.length; n++) {
    check(
      !Number.isNaN(values[n]) && (inside(rows[n], columns[n]) || (shape === "paired" && inside(columns[n], rows[n]))),
    );
  }
  return sparseTile(
    { area, failures, reused: false },
    { encoding: "sparse", rows, columns, values, others, empty: message.empty },
    shape,
  );
}

function check(condition: unknown): asserts condition {
  if (!condition) throw new RangeError("not a result for this tile");
}

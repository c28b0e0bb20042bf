import type { Values } from "../common/cells.js";
import type { Dependency } from "../common/dependency.js";
import type { Layout, PackedItems } from "../formats/items.js";

/** A block as a worker holds it. It never changes, so whatever is derived from it can be cached by `hash`. */
export type Block =
  /** `items.data` starts at byte 0 of a SharedArrayBuffer, as does `items.offsets`, so threads share them uncopied. */
  | { kind: "records"; hash: string; layout: Layout; items: PackedItems }
  /** Absolute local paths, each with its original extension. */
  | { kind: "files"; hash: string; paths: string[] };

/** Items `start .. start + count` of a block, or the `count` that `picks` names. */
export interface Span {
  block: Block;
  start: number;
  count: number;
  /** Places in the block, each once. */
  picks?: Uint32Array;
  /** Where the first of them stands on the matrix's axis. */
  first: number;
}

/** Where a span's `index`th item stands in its block. */
export function placeIn({ start, picks }: Span, index: number): number {
  return picks ? picks[index] : start + index;
}

/** Pair `n` is item `rows[n]` of a task's rows against item `columns[n]` of its columns. Those of one row are together. */
export interface TilePairs {
  rows: Uint32Array;
  columns: Uint32Array;
}

/** Comparisons are in the function's direction, on values already rounded to the matrix's dtype. NaN never passes. */
export type TileFilter =
  /** Inclusive. `threshold` is already rounded to the dtype. */
  | { kind: "threshold"; threshold: number }
  /**
   * Keep at least each row's `k` best, ties to the column of lesser rank; in an `upper` tile also each column's `k` best,
   * ties to the row of lesser rank. Ranks are by default the places; with ranks, an item that is both a row and a column needs only its `k` best in all. Keeping more is allowed. A cell strictly worse than its
   * row's bound is of no use to that row, and likewise for columns; a bound is NaN while there is none.
   */
  | {
      kind: "top-k";
      k: number;
      rowBounds?: Values;
      columnBounds?: Values;
      rowRanks?: Uint32Array;
      columnRanks?: Uint32Array;
    };

export interface TileTask {
  rows: Span;
  columns: Span;
  /**
   * Only these are wanted. The tile is then one column with a cell for each pair, and its failures and long calls are
   * placed so. It has no filter and is not `upper`.
   */
  pairs?: TilePairs;
  /** Only cells whose place on the column axis is not before their place on the row axis are wanted. */
  upper: boolean;
  /** Built-ins only. */
  filter?: TileFilter;
  /** The filter drops the cells whose places on both axes are equal. */
  dropDiagonal?: boolean;
  /** Users' functions only: start no call after this long, except the first. */
  budgetSeconds?: number;
  /** Users' functions only: told now and then of the call that has been running for long, or that there is none. */
  onLongCall?: (call: LongCall | undefined) => void;
}

/** A call, by the cells of the matrix that it may be for. */
export interface LongCall {
  row: number;
  column: number;
  rows: number;
  columns: number;
  seconds: number;
  /** The seconds that it may rightly take on top of a usual call's, since it prepares an item or warms a process up. */
  grace: number;
}

/** Rows and columns count from the tile's corner. */
export interface CellFailure {
  row: number;
  column: number;
  message: string;
}

export interface DenseOutcome {
  encoding: "dense";
  /** Row-major, the whole rectangle; NaN for an empty or failed cell. Unwanted cells hold anything. */
  values: Values;
  /** A plane like `values` for each further value of a call. That of a `paired` function is F(column, row). */
  others?: Values[];
  /** The cells before this row-major index are finished. Short of the whole when the budget ran out or on a stop. */
  done: number;
  failures: CellFailure[];
}

/** The most cells that one tile may keep. */
export const MOST_KEPT = 1 << 24;

/** The cells that passed the filter, each once, in any order, counted from the tile's corner. */
export interface SparseOutcome {
  encoding: "sparse";
  rows: Uint32Array;
  columns: Uint32Array;
  values: Values;
  /** The further values of the same cells. */
  others?: Values[];
  /** How many wanted cells were NaN, on the matrix's diagonal and off it. */
  empty: { diagonal: number; other: number };
  /** If it is of only the tile's first rows: how many cells they have. */
  done?: number;
}

export type TileOutcome = DenseOutcome | SparseOutcome;

export interface EvaluatorContext {
  /** At most this many `evaluate` calls are in flight at once. */
  cores: number;
  /** How many threads each process of a user's function may use; by default 1. */
  threads?: number;
  /** For each GPU, the variables that show a process that one alone. */
  gpus?: Record<string, string>[];
  /** A private folder, removed by the worker. */
  scratch: string;
  /** The folder that holds `scratch`, the code and the items. Nothing in it is a dependency. */
  workerFolder?: string;
  /** For all of the function's processes together. */
  memoryBytes?: number;
  /** What earlier runs depended on, to be looked up here. */
  earlier?: Dependency[];
  /** Holds the function's captured files, under their captured names. */
  codeFolder: string;
  /** The pool's prefix for the function's command. */
  wrap?: string;
  /** Takes whatever the function prints. */
  log(text: string): void;
}

/** Computes tiles on a worker. */
export interface Evaluator {
  /** `avx512`, `avx2`, `portable` or `typescript` for a built-in; else the kind of the user's function. */
  readonly kernel: string;
  /** Set where the result's bytes depend on whether multiply and add are fused. */
  readonly arithmetic?: "fused" | "plain";
  /** Grows, and holds all that the outcomes so far depend on. */
  readonly dependencies?: Dependency[];
  /** On `stop`, calls in flight are abandoned, and what is finished is returned at once. */
  evaluate(task: TileTask, stop: AbortSignal): Promise<TileOutcome>;
  /** The worker has dropped this block. */
  release(blockHash: string): void;
  close(): Promise<void>;
}

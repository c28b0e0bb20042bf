import type { Dtype, Score, Values } from "../../../common/cells.js";
import type { Bound } from "../../../functions/builtin/bound.js";
import { around, intersect, type Rectangle, type Shape } from "../../../store/matrix/geometry.js";
import { roundTo } from "../../../store/matrix/tile.js";
import { type BoxNode, boxTree, leavesAround, meets, nodesIn, setLimits, sumOver } from "./box-tree.js";

/** A top-k first compares each run of this many rows with the columns that are nearest to it. */
export const LIKELY_SIDE = 4096;

export interface BoundsOptions {
  bound: Bound;
  /** The rows, then the columns unless they are the same: the keys of a set, and its item at each stored place. */
  sides: { keys: Float64Array; items: Uint32Array }[];
  shape: Shape;
  dtype: Dtype;
  score: Score;
  threshold?: number;
  /** Of a top-k: the values that cells must match to enter these rows' lists, or NaN. */
  cutoffs?: (first: number, count: number) => Values;
}

/**
 * Tells which cells of a filtered matrix cannot pass, from boxes round the items' keys. A cost is a value, negated for a
 * similarity, so that less is closer. A cell that ties with a limit may pass, and is never ruled out.
 */
export class TileBounds {
  readonly #rows: BoxNode;
  readonly #columns: BoxNode;
  readonly #sign: number;

  constructor(private readonly options: BoundsOptions) {
    const { bound, sides, score, dtype, threshold } = options;
    this.#sign = score === "distance" ? 1 : -1;
    const limit = threshold === undefined ? Number.POSITIVE_INFINITY : this.#sign * roundTo(dtype, threshold);
    const [rows, columns = rows] = sides.map(({ keys, items }) => boxTree(keys, bound.size, items, limit));
    [this.#rows, this.#columns] = [rows, columns];
    this.#readCutoffs(0, rows.end);
  }

  /** Takes in the cutoffs of a top-k, once a tile's cells have been offered to its lists. */
  tighten({ row, rows, column, columns }: Rectangle): void {
    this.#readCutoffs(row, row + rows);
    if (this.options.shape !== "full" && column !== row) this.#readCutoffs(column, column + columns);
  }

  /**
   * How many of a rectangle's columns, from its first on, hold no cell that can pass. For a forecast, `guess` stands in
   * for the limit of items that have none yet.
   */
  uselessColumns({ row, rows, column, columns }: Rectangle, guess = Number.POSITIVE_INFINITY): number {
    const isMirrored = this.options.shape !== "full";
    let end = column + columns;
    const visit = (down: BoxNode, across: BoxNode): void => {
      if (end <= column || !meets(down, row, row + rows) || !meets(across, column, end)) return;
      const limit = isMirrored ? Math.max(down.limit, across.limit) : down.limit;
      if (this.#leastCost(down, across) > (limit === Number.POSITIVE_INFINITY ? guess : limit)) return;
      if (across.halves && (!down.halves || across.end - across.first >= down.end - down.first)) {
        for (const half of across.halves) visit(down, half);
      } else if (down.halves) {
        for (const half of down.halves) visit(half, across);
      } else end = Math.max(column, across.first);
    };
    visit(this.#rows, this.#columns);
    return end - column;
  }

  /** A rectangle's parts: those that are likely to hold their rows' best cells, and the rest. */
  split(rectangle: Rectangle): [likely: Rectangle[], rest: Rectangle[]] {
    if (!this.options.cutoffs) return [[], [rectangle]];
    const [likely, rest]: Rectangle[][] = [[], []];
    for (const down of nodesIn(this.#rows, rectangle.row, rectangle.row + rectangle.rows, LIKELY_SIDE)) {
      const across = this.#nearest(down, rectangle);
      const part = intersect(rectangle, rectangleOf(down, across));
      if (part) likely.push(part);
    }
    // Halving keeps the rest in few, large rectangles.
    const cutOut = (whole: Rectangle, holes: Rectangle[]): void => {
      if (holes.length === 0) return void rest.push(whole);
      if (holes.length === 1) return void rest.push(...around(whole, holes[0]));
      const half = 2 ** (31 - Math.clz32(holes.length - 1));
      const top = { ...whole, rows: holes[half].row - whole.row };
      for (const [index, band] of [top, ...around(whole, top)].entries()) {
        const own = index === 0 ? holes.slice(0, half) : holes.slice(half);
        const left = Math.min(...own.map(({ column }) => column));
        const right = Math.max(...own.map(({ column, columns }) => column + columns));
        const inner = { ...band, column: left, columns: right - left };
        rest.push(...around(band, inner));
        cutOut(inner, own);
      }
    };
    cutOut(rectangle, likely);
    return [likely, rest];
  }

  /** How long a pair of this rectangle takes, as a multiple of the matrix's mean. */
  weightOf({ row, rows, column, columns }: Rectangle): number {
    if (!this.options.bound.weighs) return 1;
    const share = (tree: BoxNode, first: number, count: number): number =>
      (1 + sumOver(tree, first, first + count) / count) / (1 + tree.sum / tree.end);
    return share(this.#rows, row, rows) * share(this.#columns, column, columns);
  }

  /** The median of the limits that are known so far. */
  get usualLimit(): number | undefined {
    const runs = nodesIn(this.#rows, 0, this.#rows.end, LIKELY_SIDE);
    const limits = Float64Array.from(runs, ({ limit }) => limit).filter(Number.isFinite);
    return limits.sort().at(limits.length >> 1);
  }

  #leastCost(down: BoxNode, across: BoxNode): number {
    return this.#sign * roundTo(this.options.dtype, this.options.bound.closest(down.box, across.box));
  }

  /** Items are nearest to themselves. In another set, it is the run whose box has its corners nearest. */
  #nearest(down: BoxNode, { column, columns }: Rectangle): BoxNode {
    if (this.#rows === this.#columns) return down;
    const apart = ({ box }: BoxNode): number => box.reduce((sum, key, at) => sum + Math.abs(key - down.box[at]), 0);
    return nodesIn(this.#columns, column, column + columns, LIKELY_SIDE).reduce((best, node) =>
      apart(node) < apart(best) ? node : best,
    );
  }

  #readCutoffs(first: number, end: number): void {
    const { cutoffs } = this.options;
    if (!cutoffs) return;
    const { start, stop } = leavesAround(this.#rows, first, end);
    const values = cutoffs(start, stop - start);
    setLimits(this.#rows, first, end, (leaf) => worstCost(values, leaf.first - start, leaf.end - start, this.#sign));
  }
}

/** A NaN stands for a list that takes any cell. */
function worstCost(values: Values, from: number, to: number, sign: number): number {
  let worst = Number.NEGATIVE_INFINITY;
  for (let at = from; at < to; at++) {
    const cost = sign * values[at];
    if (Number.isNaN(cost)) return Number.POSITIVE_INFINITY;
    if (cost > worst) worst = cost;
  }
  return worst;
}

function rectangleOf(down: BoxNode, across: BoxNode): Rectangle {
  return { row: down.first, rows: down.end - down.first, column: across.first, columns: across.end - across.first };
}

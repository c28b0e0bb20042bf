import { bytesOf, type Dtype, type Score, type Values, valuesOf } from "../../common/cells.js";
import { type EncodedRecord, encodeRecord, type RecordHeader } from "../partitions/record-format.js";
import { roundTo } from "./tile.js";

const BAND_ENTRIES = 1 << 19;
/** Added to the stored length of a full list whose last cell is known to tie with none that was dropped. */
export const CLEAN_CUT = 2 ** 31;

export interface TopKOptions {
  rows: number;
  k: number;
  dtype: Dtype;
  score: Score;
  /** A cell that does not pass this enters no list. */
  threshold?: number;
  /** How many values a cell has. The lists go by the first. */
  planes?: number;
}

/** Each row's `k` best cells so far. Columns are shown places, since ties go to the item that is shown first. */
export class TopKLists {
  readonly #k: number;
  /** Makes smaller better. */
  readonly #sign: number;
  /** Per row, a heap with its worst entry first. */
  readonly #values: Values;
  readonly #others: Values[];
  readonly #columns: Uint32Array;
  readonly #counts: Uint32Array;
  /** Per row, the worst value of a full list, or else the threshold or NaN. They are read far sooner than the heaps. */
  readonly #cutoffs: Values;
  /** Per row, the cost of the best cell that is known to be dropped, or NaN. */
  readonly #dropped: Float64Array;

  constructor({ rows, k, dtype, score, threshold = Number.NaN, planes = 1 }: TopKOptions) {
    this.#others = Array.from({ length: planes - 1 }, () => new (valuesOf(dtype))(rows * k));
    this.#k = k;
    this.#sign = score === "distance" ? 1 : -1;
    this.#values = new (valuesOf(dtype))(rows * k);
    this.#columns = new Uint32Array(rows * k);
    this.#counts = new Uint32Array(rows);
    this.#cutoffs = new (valuesOf(dtype))(rows).fill(roundTo(dtype, threshold));
    this.#dropped = new Float64Array(rows).fill(Number.NaN);
  }

  /** Each cell may be offered once, and no value is NaN. `others` has a plane for each further value. */
  offer(rows: Uint32Array, columns: Uint32Array, values: Values, others: Values[] = []): void {
    const k = this.#k;
    const sign = this.#sign;
    const [kept, keptColumns, keptOthers] = [this.#values, this.#columns, this.#others];
    const [counts, cutoffs] = [this.#counts, this.#cutoffs];
    for (let n = 0; n < values.length; n++) {
      const row = rows[n];
      const value = values[n];
      const cost = sign * value;
      if (cost > sign * cutoffs[row]) continue;
      const base = row * k;
      const column = columns[n];
      let at = counts[row];
      if (at < k) {
        counts[row]++;
        for (; at > 0; at = (at - 1) >> 1) {
          const parent = base + ((at - 1) >> 1);
          if (isWorse(sign * kept[parent], keptColumns[parent], cost, column)) break;
          move(kept, keptColumns, keptOthers, parent, base + at);
        }
      } else {
        this.drop(row, kept[base]);
        if (!isWorse(sign * kept[base], keptColumns[base], cost, column)) continue;
        at = 0;
        for (let child = 1; child < k; at = child, child = 2 * child + 1) {
          const left = base + child;
          if (
            child + 1 < k &&
            isWorse(sign * kept[left + 1], keptColumns[left + 1], sign * kept[left], keptColumns[left])
          )
            child++;
          if (!isWorse(sign * kept[base + child], keptColumns[base + child], cost, column)) break;
          move(kept, keptColumns, keptOthers, base + child, base + at);
        }
      }
      kept[base + at] = value;
      keptColumns[base + at] = column;
      for (let plane = 0; plane < others.length; plane++) keptOthers[plane][base + at] = others[plane][n];
      if (counts[row] === k) cutoffs[row] = kept[base];
    }
  }

  /** The row has a cell of this value that is in no list. */
  drop(row: number, value: number): void {
    if (!(this.#dropped[row] <= this.#sign * value)) this.#dropped[row] = this.#sign * value;
  }

  /** For each of these rows, the value that a cell must match to enter its list; the threshold or NaN while it has room. */
  bounds(first: number, count: number): Values {
    return this.#cutoffs.slice(first, first + count);
  }

  /** A copy of the lists as they stand, a band of rows to a record. */
  encode(matrixId: string): EncodedRecord[] {
    const records = [];
    const height = Math.ceil(BAND_ENTRIES / this.#k);
    for (let row = 0; row < this.#counts.length; row += height) {
      const rows = Math.min(height, this.#counts.length - row);
      const area = { row, column: 0, rows, columns: this.#k, done: 0 };
      const counts = this.#counts.slice(row, row + rows).map((count, at) => {
        const isClean =
          count === this.#k && !(this.#dropped[row + at] <= this.#sign * this.#values[(row + at) * count]);
        return isClean ? count + CLEAN_CUT : count;
      });
      const payload = this.#band(row, rows, counts).map((part) => part.slice());
      records.push(encodeRecord(matrixId, { kind: "top-k", area, reused: false, empty: 0, failed: 0 }, payload));
    }
    return records;
  }

  load({ area }: RecordHeader, payload: Uint8Array): void {
    let at = 0;
    for (const part of this.#band(area.row, area.rows)) {
      part.set(payload.subarray(at, at + part.length));
      at += part.length;
    }
    for (let row = area.row; row < area.row + area.rows; row++) {
      if (this.#counts[row] === this.#k) this.drop(row, this.#values[row * this.#k]);
      this.#counts[row] %= CLEAN_CUT;
      if (this.#counts[row] === this.#k) this.#cutoffs[row] = this.#values[row * this.#k];
    }
  }

  #band(row: number, rows: number, counts = this.#counts.subarray(row, row + rows)): Uint8Array[] {
    const [from, to] = [row * this.#k, (row + rows) * this.#k];
    return [
      this.#values.subarray(from, to),
      this.#columns.subarray(from, to),
      counts,
      ...this.#others.map((plane) => plane.subarray(from, to)),
    ].map(bytesOf);
  }
}

function isWorse(cost: number, column: number, otherCost: number, otherColumn: number): boolean {
  return cost === otherCost ? column > otherColumn : cost > otherCost;
}

function move(values: Values, columns: Uint32Array, others: Values[], from: number, to: number): void {
  values[to] = values[from];
  columns[to] = columns[from];
  for (let plane = 0; plane < others.length; plane++) others[plane][to] = others[plane][from];
}

import type { Values } from "../../store/matrix/matrix.js";
import { costSign, type Design, NO_TWIN, type Tile, UNLABELLED } from "./comparisons.js";

export const GENUINE = 0;
export const IMPOSTOR = 1;
export type Kind = typeof GENUINE | typeof IMPOSTOR;

/** The genuine cells, or the impostor cells, of part of one row. It is valid until the visitor returns. */
export interface Strip {
  readonly kind: Kind;
  row: number;
  count: number;
  readonly columns: Uint32Array;
  /** Scores turned so that lower is more alike. Never NaN or -0. */
  readonly costs: Values;
  /** The bits of `costs`. */
  readonly words: Int32Array;
}

export type Visitor = (strip: Strip) => void;

/** A computation that yields a visitor each time it needs to see every strip once more. */
export type Passes<Result> = Generator<Visitor, Result, void>;

/** Small enough that a strip stays in the first-level cache while each visitor reads it. */
const STRIP_CELLS = 2048;

/** Cuts tiles into strips, leaving out self pairs, unlabelled items and cells without a value. */
export class Splitter {
  readonly #design: Design;
  readonly #genuine: Strip;
  readonly #impostor: Strip;
  readonly #labels = new Int32Array(STRIP_CELLS);
  /** Where each column last lay in `#labels`. */
  readonly #places: Int32Array;

  constructor(design: Design) {
    this.#design = design;
    this.#genuine = emptyStrip(GENUINE, design);
    this.#impostor = emptyStrip(IMPOSTOR, design);
    this.#places = new Int32Array(design.columnLabels.length);
  }

  split(tile: Tile, visit: Visitor): void {
    const { rowLabels, columnLabels, twins } = this.#design;
    const labels = this.#labels;
    for (let first = 0; first < tile.columns.length; first += STRIP_CELLS) {
      const columns = tile.columns.subarray(first, first + STRIP_CELLS);
      for (let at = 0; at < columns.length; at++) {
        labels[at] = columnLabels[columns[at]];
        this.#places[columns[at]] = at;
      }
      for (let at = 0; at < tile.rows.length; at++) {
        const row = tile.rows[at];
        if (rowLabels[row] === UNLABELLED) continue;
        const twin = twins[row];
        const hidden = twin !== NO_TWIN && columns[this.#places[twin]] === twin;
        if (hidden) labels[this.#places[twin]] = UNLABELLED;
        this.#fill(row, columns, tile.values, at * tile.columns.length + first);
        if (hidden) labels[this.#places[twin]] = columnLabels[twin];
        if (this.#genuine.count > 0) visit(this.#genuine);
        if (this.#impostor.count > 0) visit(this.#impostor);
      }
    }
  }

  #fill(row: number, columns: Uint32Array, values: Values, offset: number): void {
    const labels = this.#labels;
    const own = this.#design.rowLabels[row];
    const sign = costSign(this.#design.score);
    const { costs: genuineCosts, columns: genuineColumns } = this.#genuine;
    const { costs: impostorCosts, columns: impostorColumns } = this.#impostor;
    let genuine = 0;
    let impostor = 0;
    for (let at = 0, end = columns.length; at < end; at++) {
      // Adding 0 turns -0 into 0, so that equal costs have equal bits.
      const cost = sign * values[offset + at] + 0;
      const label = labels[at];
      if (label < 0 || Number.isNaN(cost)) continue;
      if (label === own) {
        genuineCosts[genuine] = cost;
        genuineColumns[genuine++] = columns[at];
      } else {
        impostorCosts[impostor] = cost;
        impostorColumns[impostor++] = columns[at];
      }
    }
    this.#genuine.row = this.#impostor.row = row;
    this.#genuine.count = genuine;
    this.#impostor.count = impostor;
  }
}

function emptyStrip(kind: Kind, { dtype }: Design): Strip {
  const costs = dtype === "float32" ? new Float32Array(STRIP_CELLS) : new Float64Array(STRIP_CELLS);
  return { kind, row: 0, count: 0, columns: new Uint32Array(STRIP_CELLS), costs, words: new Int32Array(costs.buffer) };
}

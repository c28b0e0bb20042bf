import type { RecordEntry } from "../../catalog/runs/tiles.js";
import { type Dtype, type PairBatch, type Score, type Values, valuesOf } from "../../common/cells.js";
import { gather } from "../../common/counting-sort.js";
import { inputError } from "../../common/errors.js";
import { preferHugePages } from "../../common/pages.js";
import type { Partitions } from "../partitions/partitions.js";
import { readPool } from "../partitions/tile-codec.js";
import { holds, rowRange, transpose } from "./geometry.js";
import { lookUpCells } from "./look-up.js";
import {
  type Axis,
  type Cell,
  type CellCounts,
  type Filter,
  type Matrix,
  type MatrixTile,
  placeOfValue,
} from "./matrix.js";
import { denseRows, type RowBatch, type WhichCells } from "./matrix-rows.js";
import { listPairs } from "./pair-listing.js";
import { findPartners, type Partners } from "./partners.js";
import { readTiles } from "./read-tiles.js";
import { scatteredRows } from "./scattered-rows.js";
import { inColumnOrder, StoredLists } from "./stored-lists.js";
import type { StoredOrder } from "./stored-order.js";
import { Tally } from "./tally.js";
import { type FailedCell, leadWith, type Tile } from "./tile.js";
import { TopKLists } from "./top-k-lists.js";
import type { Wanted } from "./wanted.js";
import { Selection, Window } from "./window.js";

/** A tile's mirror goes to a page for each of its columns, unless the pages are huge. */
const LARGE_WINDOW_BYTES = 32 << 20;

export interface OrderedAxis extends Axis {
  order: StoredOrder;
  /** Of each item's reading by a built-in. Absent if all are 1. */
  revisions?: number[];
}

export interface MatrixDescription extends Pick<Matrix, "self" | "symmetric" | "score" | "filter" | "valueNames"> {
  rows: OrderedAxis;
  columns: OrderedAxis;
  wanted: Wanted;
  /** Places among `valueNames`: of the value that is read, and of the one that the filter goes by. */
  value: number;
  filterValue: number;
}

/** A tile as a matrix reads it: `values` is the plane that it was asked for, and `planes` are all, as they are named. */
export type LoadedTile = Tile & { planes: Values[] };

/** Some cells, with a plane for each of the matrix's values, and a 1 in `settled` for each that is a value or empty. */
export interface LookedUp {
  planes: Values[];
  settled: Uint8Array;
}

/** Some cells of a row or column, by their shown places along it, in no set order. NaN where there is no value. */
export interface Line {
  places: Uint32Array;
  values: Values;
}

export class StoredMatrix implements Matrix {
  readonly id: string;
  readonly name: string;
  readonly rows: OrderedAxis;
  readonly columns: OrderedAxis;
  readonly dtype: Dtype;
  readonly score: Score;
  readonly self: boolean;
  readonly symmetric: boolean;
  readonly filter?: Filter;
  readonly valueNames: string[];
  readonly value: number;
  readonly filterValue: number;
  readonly wanted: Wanted;
  readonly cells: CellCounts;
  /** The records that cover cells. */
  readonly entries: RecordEntry[];
  #lists?: Promise<StoredLists>;

  constructor(
    private readonly description: MatrixDescription,
    readonly partitions: Partitions,
    private readonly index: RecordEntry[],
  ) {
    const { format } = partitions;
    this.id = format.id;
    this.name = format.name;
    this.dtype = format.dtype;
    this.symmetric = description.symmetric;
    this.rows = description.rows;
    this.columns = description.columns;
    this.self = description.self;
    this.score = description.score;
    this.filter = description.filter;
    this.valueNames = description.valueNames;
    this.value = description.value;
    this.filterValue = description.filterValue;
    this.wanted = description.wanted;
    this.entries = index.filter(({ kind }) => kind === "dense" || kind === "sparse");
    this.cells = new Tally(format, this.entries).cells;
  }

  /** The matrix read in the other direction, for a function that was run without saying that it is a similarity. */
  withScore(score = this.score): StoredMatrix {
    if (score === this.score) return this;
    if (!this.filter) return this.#view({ score });
    throw inputError(
      `"${this.name}" kept only its best cells as a ${this.score}`,
      `Run it again with --score ${score}.`,
    );
  }

  withValue(name: string | number = this.value): StoredMatrix {
    const value = typeof name === "number" ? name : placeOfValue(this.name, this.valueNames, name);
    return value === this.value ? this : this.#view({ value });
  }

  partners(): Partners | undefined {
    if (this.cells.skipped === 0) return undefined;
    return findPartners(this.wanted, this.rows.order, this.columns.order, this.symmetric);
  }

  async tile(entry: RecordEntry): Promise<LoadedTile> {
    return this.#withPlanes(await this.partitions.tile(entry));
  }

  /** The tiles of these records, read a little ahead. */
  async *load(entries: RecordEntry[]): AsyncIterable<LoadedTile> {
    for await (const tile of readTiles(this.partitions, entries)) yield this.#withPlanes(tile);
  }

  /** Lets a later read use the memory of a tile that is done with. */
  release(tile: LoadedTile): void {
    readPool.recycle(tile.values);
  }

  /** The lists of a top-k matrix, by stored row, for a writer to go on with. */
  async lists({ k, threshold }: Filter & { k: number }): Promise<TopKLists> {
    const { rows, columns } = this.partitions.format;
    const { dtype, score } = this;
    const lists = new TopKLists({
      rows,
      k: Math.min(k, columns),
      dtype,
      score,
      threshold,
      planes: this.valueNames.length,
    });
    for (const band of this.index) if (band.kind === "top-k") lists.load(band, await this.partitions.payload(band));
    return lists;
  }

  async *tiles(isNeeded: (row: number) => boolean = () => true): AsyncGenerator<MatrixTile> {
    if (this.filter) return yield* this.rowTiles();
    const meets = (first: number, count: number): boolean =>
      this.rows.order.shown.subarray(first, first + count).some(isNeeded);
    const hasMirrors = this.partitions.format.shape !== "full" || this.symmetric;
    const needed = this.entries.filter(
      ({ area }) => meets(area.row, area.rows) || (hasMirrors && meets(area.column, area.columns)),
    );
    for await (const { area, values, others } of this.load(needed)) {
      const rows = this.rows.order.shown.subarray(area.row, area.row + area.rows);
      const columns = this.columns.order.shown.subarray(area.column, area.column + area.columns);
      yield { rows, columns, values, mirrored: this.symmetric };
      if (!others || this.partitions.format.shape !== "paired") continue;
      const turned = others[0].slice().fill(Number.NaN);
      for (let i = 0; i < area.rows; i++) {
        const { from, to } = rowRange(area, "paired", i);
        for (let j = from; j < to; j++)
          if (rows[i] !== columns[j]) turned[j * area.rows + i] = others[0][i * area.columns + j];
      }
      yield { rows: columns, columns: rows, values: turned, mirrored: false };
    }
  }

  /** The stored cells, in shown order. */
  async *rowBatches(which: WhichCells, signal?: AbortSignal): AsyncGenerator<RowBatch> {
    if (this.filter?.kind === "top-k") {
      for (const rows of (await this.#storedLists()).rows(this.rows.order.stored))
        yield which === "unordered" ? rows : rows.map(inColumnOrder);
    } else yield* this.scatteredRows(signal, which === "upper") ?? denseRows(this);
  }

  /** Of a top-k, for each shown row: the value at which a dropped cell may tie with its last kept one, or NaN. */
  async cutTies(): Promise<Float64Array | undefined> {
    if (this.filter?.kind !== "top-k") return undefined;
    return gather((await this.#storedLists()).cutTies(this.rows.ids.length, this.filterValue), this.rows.order.stored);
  }

  /** The rows of a matrix of groups or under a threshold, whose records may each have cells of any row. */
  scatteredRows(signal?: AbortSignal, upper = false): AsyncIterable<RowBatch> | undefined {
    const isScattered = this.filter ? this.filter.kind === "threshold" : this.cells.skipped > 0;
    return isScattered ? scatteredRows(this, { upper, signal }) : undefined;
  }

  async read(rows: Uint32Array, columns: Uint32Array, spare?: Values): Promise<Values> {
    const window = this.#windowOn(rows, columns, spare);
    await this.fill(window);
    return window.values;
  }

  /** Like `read`, for every value, and with which cells are settled. */
  async readSettled(rows: Uint32Array, columns: Uint32Array): Promise<LookedUp> {
    const planes = [];
    for (const value of this.valueNames.keys()) planes.push(await this.withValue(value).read(rows, columns));
    const settled = this.#windowOn(rows, columns);
    const hasHoles = this.cells.pending + this.cells.skipped > 0;
    settled.values.fill(hasHoles ? 0 : 1);
    for (const entry of this.entries.filter(({ area }) => settled.needs(area))) {
      const { area } = entry;
      if (hasHoles)
        settled.take({
          encoding: "dense",
          area,
          values: new Float32Array(area.done).fill(1),
          failures: [],
          reused: false,
        });
      for (const { row, column } of entry.failed > 0 ? (await this.partitions.tile(entry)).failures : []) {
        settled.put(row, column, 0);
        if (this.partitions.format.shape !== "full") settled.put(column, row, 0);
      }
    }
    return { planes, settled: new Uint8Array(settled.values) };
  }

  /** The wanted cells of one row or column. Of a list, those that the filter leaves out are among them. */
  async line(axis: "row" | "column", shown: number): Promise<Line> {
    const [own, other] = axis === "row" ? [this.rows, this.columns] : [this.columns, this.rows];
    const place = own.order.stored[shown];
    const groups = this.wanted.rectangles().map((group) => (axis === "row" ? group : transpose(group)));
    const { column = 0, columns = 0 } = groups.find(({ row, rows }) => place >= row && place < row + rows) ?? {};
    const [one, places] = [Uint32Array.of(shown), other.order.shown.subarray(column, column + columns)];
    return { places, values: await (axis === "row" ? this.read(one, places) : this.read(places, one)) };
  }

  /** Cell `n` is that of `rows[n]` and `columns[n]`, by shown places. */
  lookUp(rows: Uint32Array, columns: Uint32Array): Promise<LookedUp> {
    return lookUpCells(this, rows, columns);
  }

  pairs(filter?: Filter, signal?: AbortSignal): AsyncIterable<PairBatch> {
    return listPairs(this, filter ?? this.filter, signal);
  }

  async cell(shownRow: number, shownColumn: number): Promise<Cell> {
    const places = [this.rows.order.stored[shownRow], this.columns.order.stored[shownColumn]];
    if (!this.wanted.has(places[0], places[1])) return { state: "skipped" };
    const [value] = await this.read(Uint32Array.of(shownRow), Uint32Array.of(shownColumn));
    if (!Number.isNaN(value)) return { state: "value", value };
    const [row, column] = this.partitions.format.shape === "full" ? places : places.sort((a, b) => a - b);
    const entry = this.entries.find(({ area }) => holds(area, row, column));
    if (!entry) return { state: "pending" };
    const failure = (await this.partitions.tile(entry)).failures.find(
      (cell) => cell.row === row && cell.column === column,
    );
    if (failure) return { state: "failed", message: failure.message };
    const lead = this.withValue(this.filterValue);
    const isKept = !this.filter || (lead !== this && (await lead.cell(shownRow, shownColumn)).state === "value");
    return { state: isKept ? "empty" : "filtered" };
  }

  /** Every failed cell of the full matrix, by shown places. */
  async *failures(): AsyncGenerator<FailedCell[]> {
    for await (const { failures } of this.load(this.entries.filter(({ failed }) => failed > 0))) {
      const cells = failures.map((failure) => {
        const [row, column] = this.wanted.placeOf(failure.row, failure.column);
        return { row: this.rows.order.shown[row], column: this.columns.order.shown[column], message: failure.message };
      });
      yield cells;
      if (!this.symmetric && this.partitions.format.shape === "full") continue;
      yield cells
        .filter(({ row, column }) => row !== column)
        .map(({ row, column, message }) => ({ row: column, column: row, message }));
    }
  }

  close(): Promise<void> {
    this.#lists = undefined;
    return Promise.resolve();
  }

  protected async fill(window: Window): Promise<void> {
    if (this.filter?.kind !== "top-k") {
      for await (const tile of this.load(this.entries.filter(({ area }) => window.needs(area)))) {
        window.take(tile);
        this.release(tile);
      }
      return;
    }
    // One row needs only its own band of the lists.
    const isOwn = ({ area }: RecordEntry): boolean => window.rows.meets(area.row, area.rows);
    const lists =
      window.rows.places.length === 1 && !this.#lists
        ? StoredLists.read(this.partitions, this.index.filter(isOwn), this.valueNames.length)
        : this.#storedLists();
    for (const rows of (await lists).rows(window.rows.places)) {
      for (const { row, from, to, columns, planes } of rows) {
        for (let at = from; at < to; at++)
          window.put(window.rows.places[row], this.columns.order.stored[columns[at]], planes[this.value][at]);
      }
    }
  }

  /** A tile for each row's cells that pass the filter. */
  protected async *rowTiles(): AsyncGenerator<MatrixTile> {
    const mirrored = this.symmetric && this.filter?.kind !== "top-k";
    if (!this.filter) {
      for await (const rows of this.rowBatches(mirrored ? "upper" : "all")) {
        for (const { row, from, to, columns, planes } of rows) {
          yield {
            rows: Uint32Array.of(row),
            columns: columns.subarray(from, to),
            values: planes[this.value].subarray(from, to),
            mirrored,
          };
        }
      }
      return;
    }
    for await (const { rows, columns, values } of this.pairs()) {
      for (let from = 0, to = 1; from < rows.length; to++) {
        if (rows[to] === rows[from]) continue;
        yield {
          rows: rows.subarray(from, from + 1),
          columns: columns.subarray(from, to),
          values: values.subarray(from, to),
          mirrored,
        };
        from = to;
      }
    }
  }

  #withPlanes(tile: Tile): LoadedTile {
    const planes = leadWith(
      [tile.values, ...(tile.others ?? [])].slice(0, this.valueNames.length),
      this.partitions.format.lead,
    );
    return Object.assign(tile, { planes, values: planes[this.value] });
  }

  #storedLists(): Promise<StoredLists> {
    this.#lists ??= StoredLists.read(this.partitions, this.index, this.valueNames.length);
    return this.#lists;
  }

  #windowOn(shownRows: Uint32Array, shownColumns: Uint32Array, spare?: Values): Window {
    const rows = new Selection(gather(this.rows.order.stored, shownRows));
    const columns = new Selection(gather(this.columns.order.stored, shownColumns));
    const cells = shownRows.length * shownColumns.length;
    const values = spare?.subarray(0, cells) ?? new (valuesOf(this.dtype))(cells);
    if (!spare && values.byteLength >= LARGE_WINDOW_BYTES) preferHugePages(values);
    return new Window(rows, columns, values.fill(Number.NaN), this.partitions.format.shape);
  }

  #view(change: Partial<MatrixDescription>): StoredMatrix {
    const Kind = this.constructor as typeof StoredMatrix;
    const view = new Kind({ ...this.description, ...change }, this.partitions, this.index);
    view.#lists = this.#lists;
    return view;
  }
}

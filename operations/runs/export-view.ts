import type { Pace } from "../../analysis/pace.js";
import type { ViewOptions } from "../../analysis/view/options.js";
import { type MatrixView, openView } from "../../analysis/view/view.js";
import type { PairBatch } from "../../common/cells.js";
import { gather } from "../../common/counting-sort.js";
import { type ExportFormat, holdsDistances } from "../../formats/export/export-format.js";
import type { Band } from "../../formats/matrix-source.js";
import { bandHeight, spreadOut } from "../../store/matrix/bands.js";
import type { Filter } from "../../store/matrix/matrix.js";
import type { RowBatch } from "../../store/matrix/matrix-rows.js";
import { batchRows } from "../../store/matrix/pair-listing.js";
import type { StoredMatrix } from "../../store/matrix/stored-matrix.js";
import { roundTo } from "../../store/matrix/tile.js";
import type { Workspace } from "../../workspace/workspace.js";
import { checkingLists, exactFilter, type ViewFilter } from "./export-filter.js";
import {
  type Chooser,
  changeRows,
  closest,
  everyRow,
  filling,
  inOrder,
  keeping,
  mirrorLists,
  passing,
  type Rows,
} from "./export-rows.js";

const TASK = "exporting";
const BAND_BYTES = 16 << 20;

export interface ExportRequest extends ViewOptions {
  format: ExportFormat;
  /** The export's own. */
  filter?: Filter;
  pace: Pace;
}

/** Whether these options change a cell, or take one away. */
export function isConverting({ where, asDistance, symmetrise, fill }: ViewOptions): boolean {
  return [where, asDistance, symmetrise, fill].some((option) => option !== undefined);
}

export function openExportView(
  workspace: Workspace,
  stored: StoredMatrix,
  request: ExportRequest,
): Promise<MatrixView> {
  const { format, filter, pace } = request;
  // Whoever reads these formats takes their word for the direction.
  const direction = filter !== undefined || holdsDistances(format) || ["bee", "condensed"].includes(format);
  // The stored lists of a symmetric top-k are mirrored only after the export's filter has cut them.
  if (stored.symmetric && filter)
    return openView(workspace, stored, { ...request, symmetrise: undefined }, { pace, direction });
  const symmetry = stored.self && (holdsDistances(format) || (format === "condensed" && stored.symmetric));
  return openView(workspace, stored, request, { pace, direction, symmetry, cutoff: filter?.threshold });
}

/** A view's cells, filled and then filtered, in each form that a writer takes. */
export class ExportCells {
  /** The headings of the values that `pairs` has. */
  readonly valueNames: string[];
  readonly #matrix: StoredMatrix;
  readonly #filter?: ViewFilter;
  /** `pairs` has every value of a cell. */
  readonly #keepsAll: boolean;
  /** The view's `score` is about these values, which that of a run is not about its other ones. */
  readonly #isDirected: boolean;
  /** Every item is at 0 from itself. */
  readonly #isHollow: boolean;

  constructor(
    private readonly view: MatrixView,
    private readonly request: ExportRequest,
  ) {
    const { matrix } = view;
    const { filter, asDistance, symmetrise, fill, score, format } = request;
    this.#matrix = matrix;
    this.#filter = filter && exactFilter(view, filter, request);
    this.#keepsAll = !isConverting({ asDistance, symmetrise, fill });
    this.#isDirected =
      [filter, asDistance, score].some((each) => each !== undefined) ||
      holdsDistances(format) ||
      matrix.value === matrix.filterValue;
    this.#isHollow = matrix.self && view.score === "distance" && this.#isDirected;
    const chosen = asDistance === undefined ? matrix.valueNames[matrix.value] : "value";
    this.valueNames = this.#keepsAll ? matrix.valueNames : [chosen];
  }

  /** With a fill, it also stands for the cells that the filter leaves out. */
  bands(): AsyncGenerator<Band> {
    const [matrix, { fill }] = [this.#matrix, this.view];
    let rows = this.#grid();
    if (this.#filter && fill !== undefined)
      rows = changeRows(everyRow(matrix, rows), filling(matrix, fill, this.#isHollow));
    return spreadOut(matrix, rows, bandHeight(matrix, BAND_BYTES), 0);
  }

  /**
   * A top-k has each row's cells best first, after a 0 for the item itself if they are distances. scikit-learn takes the
   * first of a row for the item, and would else drop its nearest neighbour without a word.
   */
  entries(): AsyncGenerator<PairBatch> {
    const [matrix, filter, { sign, fill }] = [this.#matrix, this.#filter, this.view];
    const isTopK = filter ? filter.k !== undefined : matrix.filter?.kind === "top-k" && fill === undefined;
    const all = { sign, limit: Infinity };
    let rows = this.#grid();
    if (isTopK && this.#isDirected)
      rows = changeRows(everyRow(matrix, rows), keeping(matrix, closest(matrix, 0, all, Infinity), 1, this.#isHollow));
    else if (!filter) rows = changeRows(rows, keeping(matrix, passing(matrix, 0, all, "all")));
    return batchRows(matrix, rows, 1);
  }

  /** As in a list of stored cells, a top-k has each row's best first, and a symmetric threshold has each pair once. */
  pairs(): AsyncGenerator<PairBatch> {
    const [matrix, filter, { sign, fill, symmetric }] = [this.#matrix, this.#filter, this.view];
    if (!filter && fill === undefined && this.request.symmetrise === undefined) return this.#storedPairs();
    const { length } = this.valueNames;
    const value = length > 1 ? matrix.value : 0;
    const isOnce = symmetric && (filter !== undefined || (matrix.filter !== undefined && fill === undefined));
    const chooser = this.#chooser(value, filter ?? { sign, limit: Infinity }, isOnce ? "upper" : "all");
    const rows = this.#filled(length > 1 ? this.#withAllValues() : this.view.rows(TASK), value);
    return batchRows(matrix, changeRows(rows, keeping(matrix, chooser, length)), length);
  }

  /** The rows of the exported matrix, in order of column. */
  #grid(): Rows {
    const [matrix, filter, { symmetrise, format }] = [this.#matrix, this.#filter, this.request];
    const rows = this.#filled(this.view.rows(TASK), 0);
    if (!filter) return rows;
    const chooser = this.#chooser(0, filter, this.view.symmetric ? "off" : "all");
    if (filter.k === undefined) return changeRows(rows, keeping(matrix, chooser));
    const lists = changeRows(rows, keeping(matrix, inOrder(chooser)));
    const isMirrored = symmetrise !== undefined || holdsDistances(format) || format === "condensed";
    return isMirrored ? mirrorLists(matrix, lists, filter.k) : lists;
  }

  #chooser(value: number, filter: ViewFilter, part: "all" | "off" | "upper"): Chooser {
    const matrix = this.#matrix;
    return filter.k === undefined ? passing(matrix, value, filter, part) : closest(matrix, value, filter, filter.k);
  }

  /** Only the cells that the filter could keep are filled, so a sparse matrix does not become rows × columns of work. */
  #filled(given: Rows, value: number): Rows {
    const [matrix, filter, { fill, where }] = [this.#matrix, this.#filter, this.request];
    const rows = filter && where !== undefined ? changeRows(given, checkingLists(this.view, value, filter)) : given;
    if (fill === undefined) return rows;
    const passes = !filter || filter.sign * roundTo(matrix.dtype, fill) <= filter.limit;
    const most = passes ? (filter?.k ?? Infinity) + 1 : 0;
    return changeRows(everyRow(matrix, rows), filling(matrix, fill, this.#isHollow, most));
  }

  /** The stored rows, with NaN for the chosen value of a cell that fails `--where`. */
  async *#withAllValues(): AsyncGenerator<RowBatch> {
    const { matrix, conversion, pace } = this.view;
    let last = 0;
    for await (const rows of changeRows(matrix.rowBatches("all", pace.signal), ({ row, from, to, columns, planes }) => {
      last = row;
      const all = planes.map((plane) => plane.subarray(from, to));
      const masked = all.with(matrix.value, conversion.apply(all));
      return { row, from: 0, to: to - from, columns: columns.subarray(from, to), planes: masked };
    })) {
      yield rows;
      await pace.step(TASK, last / matrix.rows.ids.length);
    }
  }

  /** The lines of an export with no options, in their order, less those that fail `--where`. */
  async *#storedPairs(): AsyncGenerator<PairBatch> {
    const { matrix, conversion, pace } = this.view;
    for await (const { rows, columns, values, planes = [values] } of matrix.pairs(undefined, pace.signal)) {
      const shown = this.#keepsAll ? planes : [conversion.apply(planes)];
      const meets = this.#keepsAll ? conversion.meets(planes) : undefined;
      const found = new Uint32Array(rows.length);
      let count = 0;
      for (let at = 0; at < found.length; at++)
        if (meets ? meets[at] : !Number.isNaN(shown[0][at])) found[count++] = at;
      const some = found.subarray(0, count);
      const kept = shown.map((plane) => gather(plane, some));
      yield { rows: gather(rows, some), columns: gather(columns, some), values: kept[0], planes: kept };
      await pace.step(TASK, rows[0] / matrix.rows.ids.length);
    }
  }
}

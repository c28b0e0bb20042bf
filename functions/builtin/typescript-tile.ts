import type { SparseOutcome, TileFilter, TileOutcome } from "../evaluator.js";
import { type SparseFunction, sparseComparator } from "./definitions/sparse.js";
import { BUILTINS } from "./registry.js";
import { countOf, itemsOf, newValues, type TileJob } from "./tile-job.js";

interface Cell {
  row: number;
  column: number;
  /** The value, negated for a similarity, so that less is better. */
  cost: number;
}

/** Computes a tile pair by pair, from the definition. */
export function typescriptTile(job: TileJob): TileOutcome {
  if (job.filter) return filtered(job, job.filter);
  const width = countOf(job.columns);
  const values = newValues(job.spec, countOf(job.rows) * width);
  forEachCell(job, (row, column, value) => {
    values[row * width + column] = value;
  });
  return { encoding: "dense", values, done: values.length, failures: [] };
}

function forEachCell(job: TileJob, visit: (row: number, column: number, value: number) => void): void {
  const { spec, layout } = job;
  const builtin = BUILTINS[spec.name];
  const comparator =
    layout.kind === "sparse"
      ? (builtin.onSparse?.(spec, layout) ?? sparseComparator(spec.name as SparseFunction, layout.dimensions))
      : builtin.comparator(spec, layout);
  const compare = comparator(itemsOf(job.rows), itemsOf(job.columns));
  for (let row = 0; row < countOf(job.rows); row++) {
    const start = job.upper ? Math.max(0, job.rows.first + row - job.columns.first) : 0;
    for (let column = start; column < countOf(job.columns); column++) {
      if (job.stop[0] !== 0) return;
      visit(row, column, compare(row, column));
    }
  }
}

function filtered(job: TileJob, filter: TileFilter): SparseOutcome {
  const sign = BUILTINS[job.spec.name].score === "distance" ? 1 : -1;
  const empty = { diagonal: 0, other: 0 };
  const passed: Cell[] = [];
  const bestOfRows = Array.from({ length: countOf(job.rows) }, (): Cell[] => []);
  const bestOfColumns = Array.from({ length: countOf(job.columns) }, (): Cell[] => []);
  forEachCell(job, (row, column, value) => {
    const diagonal = job.rows.first + row === job.columns.first + column;
    const cell = { row, column, cost: sign * (job.spec.dtype === "float32" ? Math.fround(value) : value) };
    if (Number.isNaN(value)) empty[diagonal ? "diagonal" : "other"]++;
    else if (diagonal && job.dropDiagonal) return;
    else if (filter.kind === "threshold") {
      if (cell.cost <= sign * filter.threshold && passed.length <= (job.mostKept ?? Infinity)) passed.push(cell);
    } else {
      const { k, rowBounds, columnBounds, rowRanks, columnRanks } = filter;
      if (!(rowBounds && cell.cost > sign * rowBounds[row]))
        rank(bestOfRows[row], cell, k, (each) => columnRanks?.[each.column] ?? each.column);
      if (job.upper && !(columnBounds && cell.cost > sign * columnBounds[column]))
        rank(bestOfColumns[column], cell, k, (each) => rowRanks?.[each.row] ?? each.row);
    }
  });
  const cells = filter.kind === "threshold" ? passed : [...new Set([...bestOfRows, ...bestOfColumns].flat())];
  const values = newValues(job.spec, cells.length).map((_, i) => sign * cells[i].cost);
  const rows = Uint32Array.from(cells, (cell) => cell.row);
  const columns = Uint32Array.from(cells, (cell) => cell.column);
  return { encoding: "sparse", rows, columns, values, empty };
}

function rank(best: Cell[], cell: Cell, k: number, rankOf: (cell: Cell) => number): void {
  const isAhead = (other: Cell): boolean =>
    other.cost === cell.cost ? rankOf(other) < rankOf(cell) : other.cost < cell.cost;
  const place = best.findLastIndex(isAhead) + 1;
  if (place >= k) return;
  best.splice(place, 0, cell);
  if (best.length > k) best.pop();
}

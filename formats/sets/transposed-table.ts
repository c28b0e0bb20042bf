import { inputError } from "../../common/errors.js";
import { checkHeldNumbers } from "../arrays/sparse-matrix.js";
import type { PackedItems, RecordSet } from "../items.js";
import { listSome, quote } from "../problems.js";
import type { ReadOptions } from "../reading.js";
import type { TableStream } from "../table.js";
import type { Row } from "../tables/rows.js";
import type { ColumnRoles } from "./column-roles.js";
import { IdList, numbered } from "./id-list.js";
import { matchFeatures } from "./match-features.js";
import { RowNames } from "./table-items.js";
import { TableNumbers } from "./table-numbers.js";
import { TotalsWatch } from "./totals-watch.js";
import { VectorPacker } from "./vector-packer.js";

const BATCH_NUMBERS = 2 ** 20;

/** A table whose numeric columns are the items, and whose rows are the features. It is held whole in memory. */
export async function readTransposed(table: TableStream, roles: ColumnRoles, options: ReadOptions): Promise<RecordSet> {
  const { path, columns, headerLine } = table;
  const { features: items } = roles;
  if (roles.isList)
    throw inputError(`--transpose does not apply to the lists in ${quote(columns[items[0]])} of ${path}`);
  const list = new IdList(path, "With --transpose the headings are the ids. Rename one of the two.");
  if (headerLine !== undefined) for (const index of items) list.add(columns[index], headerLine);
  const candidates = [...roles.candidates, ...(items.includes(0) ? [] : [0])];
  const names = new RowNames(table, { ...roles, id: -1, candidates: roles.id < 0 ? candidates : [roles.id] }, items);
  const numbers = new TableNumbers(table, options);
  const totals = new TotalsWatch(path);
  const held: Float64Array[] = [];
  /** Where each series ends, if padding follows it. */
  const ends: ({ length: number; row: Row } | undefined)[] = [];
  for await (const rows of table.batches(table.separator === undefined ? items : undefined)) {
    checkHeldNumbers(path, (held.length + rows.length) * items.length);
    const values = new Float64Array(rows.length * items.length);
    for (const [at, row] of rows.entries()) {
      const line = values.subarray(at * items.length, (at + 1) * items.length);
      for (const [item, index] of items.entries()) {
        const end = ends[item];
        if ((options.series ?? options.own) && held.length > 0 && numbers.isPadding(row, index))
          ends[item] ??= { length: held.length, row };
        else if (end) throw numbers.refusal(end.row, index);
        else line[item] = numbers.at(row, index);
      }
      held.push(line);
      names.add(row);
      totals.add(row, line);
    }
  }
  totals.refuseIfLast();
  const { ids: rowNames, hasIds, reading: ofTable } = names.finish();
  const order = hasIds && ends.length === 0 ? matchFeatures(path, rowNames, options.like) : undefined;
  const lines = order?.map((at) => held[at]) ?? held;
  const packer = new VectorPacker(path, options, !hasIds);
  const step = Math.ceil(BATCH_NUMBERS / lines.length);
  async function* packed(): AsyncGenerator<PackedItems> {
    for (let first = 0; first < items.length; first += step) {
      const lengths = items.slice(first, first + step).map((_, at) => ends[first + at]?.length ?? lines.length);
      const values = new Float64Array(lengths.length * lines.length);
      let at = 0;
      for (const [item, length] of lengths.entries())
        for (let row = 0; row < length; row++) values[at++] = lines[row][first + item];
      yield packer.pack(values, lengths, lines.length);
    }
  }
  // The layout is known only once every item has been packed.
  for await (const _ of packed());
  const { layout, batches, reading } = packer.finish(packed);
  const features = hasIds ? (order?.map((at) => rowNames[at]) ?? rowNames) : undefined;
  const ids = headerLine === undefined ? "column numbers from 0" : "the headings";
  const taken = new Set(items);
  const left = columns.filter((name, index) => name !== "" && !taken.has(index));
  return {
    kind: "records",
    source: path,
    ids: headerLine === undefined ? numbered(path, items.length) : list.finish(),
    metadata: {},
    notes: left.length > 0 ? [`Columns that are no items: ${listSome(left, 200)}.`] : [],
    reading: { ...ofTable, ...reading, transpose: true, ids, features, named: hasIds },
    layout,
    origin: { kind: "columns", table, columns: items },
    batches,
  };
}

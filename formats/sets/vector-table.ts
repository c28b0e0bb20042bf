import { inputError } from "../../common/errors.js";
import type { PackedItems, RecordSet } from "../items.js";
import { isMissing, looksNumeric } from "../numbers.js";
import type { ReadOptions } from "../reading.js";
import type { TableStream } from "../table.js";
import type { Row } from "../tables/rows.js";
import { assignRoles, type ColumnRoles } from "./column-roles.js";
import { readListColumn } from "./list-column.js";
import { matchFeatures } from "./match-features.js";
import { readTableItems } from "./table-items.js";
import { TableNumbers } from "./table-numbers.js";
import { TotalsWatch } from "./totals-watch.js";
import { readTransposed } from "./transposed-table.js";
import { VectorPacker } from "./vector-packer.js";

/** A table of numbers: a vector in each row, or in each column. */
export async function readVectorTable(table: TableStream, options: ReadOptions): Promise<RecordSet> {
  if (table.sample.length === 0) throw inputError(`${table.path} has a header but no rows`);
  const roles = assignRoles(table, options);
  if (options.transpose) return readTransposed(table, roles, options);
  return roles.isList ? readListColumn(table, roles, options) : readRows(table, roles, options);
}

async function readRows(table: TableStream, roles: ColumnRoles, options: ReadOptions): Promise<RecordSet> {
  const { path, columns } = table;
  const named = table.headerLine !== undefined && !options.format1;
  const namesOf = (indexes: number[]): string[] => indexes.map((index) => columns[index]);
  const order = named ? matchFeatures(path, namesOf(roles.features), options.like) : undefined;
  const features = order?.map((at) => roles.features[at]) ?? roles.features;
  const numbers = new TableNumbers(table, options);
  const packer = new VectorPacker(path, options, roles.isFamily);
  const totals = new TotalsWatch(path);
  const unsure = roles.unsure.map((index) => ({ index, balance: 0, firstWord: undefined as Row | undefined }));
  const mayBeShort = options.series ?? (options.own && roles.isFamily);

  function pack(rows: Row[], isFirstPass: boolean): PackedItems {
    const values = new Float64Array(rows.length * features.length);
    const lengths: number[] = [];
    let at = 0;
    for (const row of rows) {
      let length = features.length;
      while (mayBeShort && length > 1 && numbers.isPadding(row, features[length - 1])) length--;
      for (let step = 0; step < length; step++) values[at++] = numbers.at(row, features[step]);
      lengths.push(length);
      if (!isFirstPass) continue;
      totals.add(row, values, at - length, at);
      for (const column of unsure) {
        const isNumber = looksNumeric(row.cells[column.index]);
        if (!isNumber) column.firstWord ??= row;
        if (!isMissing(row.cells[column.index])) column.balance += isNumber ? 1 : -1;
      }
    }
    return packer.pack(values, lengths, features.length);
  }

  const rows = await readTableItems(table, { where: roles, taken: features, raw: table.separator === undefined }, pack);
  totals.refuseIfLast();
  const numeric = unsure.find(({ balance }) => balance > 0);
  if (numeric?.firstWord) throw numbers.refusal(numeric.firstWord, numeric.index);
  const items = packer.finish(rows.batches);
  const reading = { ...rows.reading, ...items.reading, features: namesOf(features), named };
  return { kind: "records", source: path, ...rows, ...items, reading };
}

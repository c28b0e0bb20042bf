import { inputError } from "../../common/errors.js";
import type { ReadOptions } from "../items.js";
import { isMissing, looksNumeric } from "../numbers.js";
import { listSome, quote } from "../problems.js";
import { findColumn, foldName, requireColumn, type TableStream } from "../table.js";

const METADATA_NAMES = new Set(["id", "name", "label", "class", "subject"]);
/** Numbers that a spreadsheet dressed up, and its error values: a column of these is not text. */
const DRESSED_NUMBER = /^(?:[$€£]\s?-?[\d.,]+|-?[\d.,]+\s?[%$€£]|\([\d.,]+\)|[+-]?inf(?:inity)?|#[A-Z/0]+[!?])$/i;

/** Places among a table's columns. */
export interface ColumnRoles {
  /** -1 when rows go by their numbers. */
  id: number;
  features: number[];
  metadata: number[];
  /** Taken for metadata only because their first rows are not numbers. */
  text: number[];
}

export function assignRoles(table: TableStream, options: ReadOptions): ColumnRoles {
  const { path, columns, sample } = table;
  const label = options.label === undefined ? -1 : requireColumn(path, columns, options.label);
  // pandas and R write their row names under an empty heading.
  const rowNames = /^(|Unnamed: 0)$/.test(columns[0]) && sample.some(({ cells }) => cells[0] !== "") ? 0 : -1;
  const named = options.id === undefined ? findColumn(columns, "id") : requireColumn(path, columns, options.id);
  const id = named >= 0 ? named : rowNames;
  const all = columns.map((_, index) => index);
  const isReserved = (index: number): boolean =>
    index === id || index === label || index === rowNames || METADATA_NAMES.has(foldName(columns[index]));
  const chosen = options.columns?.length ? options.columns.flatMap((each) => expand(table, each)) : undefined;
  const features = chosen ?? all.filter((index) => !isReserved(index) && isNumeric(table, index, options));
  if (features.length === 0) {
    throw inputError(
      `${path} has no column of numbers and no "file" column`,
      `Its columns are ${listSome(columns)}. Name the features with --columns.`,
    );
  }
  const taken = new Set(features);
  if (taken.size < features.length) {
    const twice = features.find((index) => !taken.delete(index)) ?? 0;
    throw inputError(`--columns names ${quote(columns[twice])} twice`);
  }
  const metadata = all.filter((index) => !taken.has(index) && index !== id);
  return { id, features, metadata, text: chosen ? [] : metadata.filter((index) => !isReserved(index)) };
}

/** A column's name, or `first..last`. */
function expand({ path, columns }: TableStream, name: string): number[] {
  const ends = name.split("..");
  if (ends.length !== 2 || findColumn(columns, name) >= 0) return [requireColumn(path, columns, name)];
  const [first, last] = ends.map((end) => requireColumn(path, columns, end));
  if (last < first) throw inputError(`--columns ${name}: ${quote(ends[1])} comes before ${quote(ends[0])} in ${path}`);
  return Array.from({ length: last - first + 1 }, (_, step) => first + step);
}

/** Half numbers is enough, so that a stray word is reported and does not cost the column. */
function isNumeric({ sample }: TableStream, index: number, { bits }: ReadOptions): boolean {
  let balance = 0;
  let filled = 0;
  for (const { cells } of sample) {
    const cell = cells[index];
    if (isMissing(cell)) continue;
    filled++;
    balance += looksNumeric(cell) || DRESSED_NUMBER.test(cell) || (bits && /^(true|false)$/i.test(cell)) ? 1 : -1;
  }
  return filled > 0 && balance >= 0;
}

import { inputError } from "../../common/errors.js";
import { formatCount } from "../../common/units.js";
import { countsFrom, looksNumeric } from "../../formats/numbers.js";
import { lineError, listSome, quote } from "../../formats/problems.js";
import { findColumn, foldName, requireColumn } from "../../formats/table.js";
import type { Axis } from "../../store/matrix/matrix.js";
import { isNameHeading, isNaming, type Naming, namingsOf, plainName, stemNamingsOf } from "../item-names.js";
import type { LabelOptions } from "../options.js";
import type { LabelTable } from "./label-table.js";

/** A side table's rows in the order of the items. */
export interface Join {
  /** Undefined for an item that the table does not list. */
  rows: (string[] | undefined)[];
  /** Absent if the table was taken row by row. */
  key?: Key;
}

/** The table's column that names the items, and the names that it holds. */
interface Key {
  place: number;
  naming: Naming;
}

const BY_ROW = "add --by-row if its rows are the items in order";

export function joinTable(axis: Axis, table: LabelTable, { id, byRow }: LabelOptions): Join {
  if (byRow && id !== undefined) throw inputError("--id and --by-row cannot be combined", "Give one of them.");
  const chosen = id === undefined ? undefined : requireColumn(table.path, table.columns, id);
  const key = byRow
    ? undefined
    : (keyOfNames(namingsOf(axis), table, chosen) ??
      keyOfRowNumbers(axis, table, chosen) ??
      keyOfNames(stemNamingsOf(axis), table, chosen));
  if (key) return { rows: rowsByName(table, key), key };
  if (!byRow) checkNameless(axis, table, chosen);
  if (table.rows.length !== axis.ids.length) {
    const flag =
      table.headerLine === undefined ? "--header if its first row is a header" : "--no-header if it has none";
    throw inputError(
      `${table.path} has ${formatCount(table.rows.length, "row")} for ${formatCount(axis.ids.length, "item")}, and no column holds their ids`,
      `Give a row for each item in order, or a column of ids such as ${listSome(axis.ids.slice(0, 2))}. Add ${flag}.`,
    );
  }
  if (!byRow) checkOrder(axis, table);
  return { rows: table.rows };
}

function textsOf({ rows }: LabelTable, place: number): string[] {
  return rows.map((row) => plainName(row[place]));
}

function keyOfNames(ways: Naming[], table: LabelTable, chosen?: number): Key | undefined {
  if (table.columns.length === 1 && chosen === undefined) return undefined;
  const namings = ways.map((naming) => ({ naming, names: new Set(naming.names) }));
  const keys = (chosen === undefined ? [...table.columns.keys()] : [chosen]).flatMap((place) => {
    const texts = [...new Set(textsOf(table, place))];
    const heading = table.columns[place];
    return namings.flatMap(({ naming, names }, preference) => {
      const shared = texts.filter((text) => names.has(text));
      const isNamesake = foldName(naming.column ?? "id") === foldName(heading);
      // Numbers meet by chance, so they count for less, and for nothing between columns of different names.
      const isText = !shared.every(looksNumeric);
      if (shared.length === 0 || (!isText && !isNamesake && naming.column !== undefined && chosen === undefined))
        return [];
      const isLikely = isNameHeading(heading) || (table.headerLine === undefined && place === 0);
      const merits = [Number(isText || isNamesake), Number(isText || isLikely), shared.length, -preference];
      return [{ place, naming, merits: [...merits, Number(isNamesake), Number(isLikely)] }];
    });
  });
  const compare = (a: number[], b: number[]): number => b.map((merit, at) => merit - a[at]).find(Boolean) ?? 0;
  const [best, next] = keys.sort((a, b) => compare(a.merits, b.merits));
  if (
    next &&
    compare(best.merits, next.merits) === 0 &&
    table.rows.some((row) => row[best.place] !== row[next.place])
  ) {
    throw inputError(
      `the columns ${quote(table.columns[best.place])} and ${quote(table.columns[next.place])} of ${table.path} could both name the items`,
      "Name one with --id.",
    );
  }
  return best && { place: best.place, naming: best.naming };
}

/** Items that go by their rows' numbers are joined to a column that holds such numbers, and is meant to. */
function keyOfRowNumbers({ ids }: Axis, table: LabelTable, chosen?: number): Key | undefined {
  if (!countsFrom(0, ids) || (table.columns.length === 1 && chosen === undefined)) return undefined;
  const { columns, rows, headerLine, path } = table;
  const isMeant = (place: number): boolean =>
    /^(id|row|index|idx|unnamed: 0|)$/.test(foldName(columns[place])) || headerLine === undefined;
  for (const place of chosen === undefined ? columns.keys() : [chosen]) {
    const texts = textsOf(table, place);
    if (!texts.every((text) => /^(0|[1-9]\d*|)$/.test(text)) || texts.every((text) => text === "")) continue;
    const isSure = chosen !== undefined || foldName(columns[place]) === "id";
    if (!isSure && (new Set(texts).size < texts.length || (rows.length === ids.length && !isMeant(place)))) continue;
    const within = texts.filter((text) => text !== "" && Number(text) < ids.length).length;
    if (texts.every((text) => Number(text) < ids.length) || (within > 0 && texts.includes("0")))
      return { place, naming: { names: ids } };
    if (within === 0 || (rows.length === ids.length && countsFrom(1, texts) && chosen === undefined)) continue;
    if (chosen !== undefined) return { place, naming: { names: ids } };
    throw inputError(
      `the items go by their rows' numbers, 0 to ${ids.length - 1}, and the column ${quote(columns[place])} of ${path} counts otherwise`,
      `Add --id ${quote(columns[place])} if it holds those numbers, or ${BY_ROW}.`,
    );
  }
  return undefined;
}

/** Order stands in for names only where one side has none. */
function checkNameless(axis: Axis, table: LabelTable, chosen?: number): void {
  const [naming] = namingsOf(axis);
  const isNamed = table.columns.some((heading, place) => isNaming(heading, textsOf(table, place)));
  const isList = table.columns.length === 1 || (table.separator === " " && table.headerLine === undefined && !isNamed);
  const hasIds = !countsFrom(0, axis.ids);
  if (chosen === undefined && (!naming || isList || (!isNamed && !hasIds))) return;
  const where = chosen === undefined ? `no column of ${table.path} holds the` : `--id: the column holds none of the`;
  throw inputError(
    `${where} ids of the items, such as ${listSome((naming?.names ?? axis.ids).slice(0, 2))}`,
    `Give the table such a column, or ${BY_ROW}.`,
  );
}

/** A column that both sides have, with the same values in another order, shows that the rows are in another order. */
function checkOrder({ metadata }: Axis, table: LabelTable): void {
  if (table.columns.length === 1 || table.headerLine === undefined) return;
  for (const [heading, own] of Object.entries(metadata)) {
    const place = findColumn(table.columns, heading);
    const texts = place < 0 ? own : table.rows.map((row) => row[place]);
    if (texts.every((text, at) => text === own[at]) || texts.toSorted().join("\n") !== own.toSorted().join("\n"))
      continue;
    throw inputError(
      `${table.path} has the items' column ${quote(heading)} in another order, and no column that names each item`,
      `Give both a column of ids, or ${BY_ROW}.`,
    );
  }
}

function rowsByName(table: LabelTable, { place: key, naming }: Key): Join["rows"] {
  const places = new Map<string, number>();
  for (const [place, row] of table.rows.entries()) {
    const earlier = places.get(plainName(row[key]));
    if (earlier !== undefined && row[key] !== "" && table.rows[earlier].join("\n") !== row.join("\n")) {
      const problem = `${quote(row[key])} is also on line ${table.lines[earlier]}`;
      throw lineError(table.path, table.lines[place], problem, "Keep one, or name the column of ids with --id.");
    }
    places.set(plainName(row[key]), place);
  }
  return naming.names.map((name) => table.rows[places.get(name) ?? -1]);
}

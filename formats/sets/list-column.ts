import type { PackedItems, RecordSet } from "../items.js";
import { parseNumber, specialOf, truthOf } from "../numbers.js";
import { lineError, lineName, quote } from "../problems.js";
import { mayBeSeries, type ReadOptions } from "../reading.js";
import type { TableStream } from "../table.js";
import type { Row } from "../tables/rows.js";
import { cellOf, isList } from "../tables/typed-rows.js";
import type { ColumnRoles } from "./column-roles.js";
import { readTableItems } from "./table-items.js";
import { TableNumbers } from "./table-numbers.js";
import { TotalsWatch } from "./totals-watch.js";
import { VectorPacker } from "./vector-packer.js";

const MOST_AXES = 8;

/** A table with a whole vector in one cell of each row: a list, or a list printed as text. */
export async function readListColumn(table: TableStream, roles: ColumnRoles, options: ReadOptions): Promise<RecordSet> {
  const { path } = table;
  const [index] = roles.features;
  const column = table.columns[index];
  const numbers = new TableNumbers(table, options);
  const packer = new VectorPacker(table.path, options, true);
  let first: { shape: number[]; line: number } | undefined;

  function readCell(row: Row, into: number[]): number {
    const refuse = (problem: string, advice?: string): Error =>
      lineError(path, row.line, `the list in column ${quote(column)} ${problem}`, advice);
    const [given, cell] = [row.values?.[index], row.cells[index]];
    if (!isList(given) && cell === "") throw numbers.refusal(row, index);
    if (cell.includes("...")) {
      throw refuse(
        'is cut short with "..."',
        "NumPy prints long arrays so. Save it again as Parquet, or after tolist().",
      );
    }
    const list = isList(given) ? given : parseList(/^[-+.\d]/.test(cell) ? `[${cell}]` : cell);
    if (!list) throw numbers.refusal(row, index);
    const shape = shapeOf(list);
    const start = into.length;
    const visit = (part: unknown, axis: number): void => {
      if (axis === shape.length) {
        const value = numberOf(part);
        if (value === undefined || !numbers.accepts(value)) throw numbers.refusal(row, index, cellOf(part) || "null");
        into.push(value);
      } else if (isList(part) && part.length === shape[axis])
        for (let at = 0; at < part.length; at++) visit(part[at], axis + 1);
      else throw refuse("holds lists of unequal length");
    };
    if (list instanceof Float32Array || list instanceof Float64Array) {
      for (let at = 0; at < list.length; at++) {
        if (numbers.accepts(list[at])) into.push(list[at]);
        else visit(list[at], 1);
      }
    } else visit(list, 0);
    if (into.length === start) throw refuse("is empty", "Fill it or remove the row.");
    first ??= { shape, line: row.line };
    const like = first.shape;
    if (
      shape.length !== like.length ||
      shape.some((length, axis) => length !== like[axis] && (axis > 0 || !mayBeSeries(options)))
    ) {
      const other = `the one on ${lineName(path, first.line)} has ${like.join(" x ")}`;
      throw refuse(`has ${shape.join(" x ")} numbers, but ${other}`, "This function compares vectors of equal length.");
    }
    return into.length - start;
  }

  const totals = new TotalsWatch(path);
  function pack(rows: Row[], isFirstPass: boolean): PackedItems {
    const values: number[] = [];
    const lengths = rows.map((row) => {
      const length = readCell(row, values);
      if (isFirstPass) totals.add(row, values, values.length - length);
      return length;
    });
    return packer.pack(new Float64Array(values), lengths);
  }

  const rows = await readTableItems(table, { where: roles, taken: [index], raw: table.separator === undefined }, pack);
  totals.refuseIfLast();
  const items = packer.finish(rows.batches, first?.shape.slice(1));
  return { kind: "records", source: path, ...rows, ...items, reading: { ...rows.reading, ...items.reading, column } };
}

/** Nested lists of words, from text such as `[0.1, 0.2]`, `[[1 2] [3 4]]` or `array([1., 2.], dtype=float32)`. */
function parseList(text: string): unknown[] | undefined {
  if (/^\[[^"]*,/.test(text)) {
    try {
      return JSON.parse(text) as unknown[];
    } catch {
      // Python prints nan, and NumPy "1.", which JSON does not allow.
    }
  }
  const bare = text
    .replace(/^(?:array|tensor)\((.*\])[^\]]*\)$/s, "$1")
    .replace(/np\.\w+\(([^()]*)\)/g, "$1")
    .replace(/^c\(/, "(");
  const open: unknown[][] = [[]];
  for (const token of bare.match(/[[({\])}]|[^\s,;[({\])}]+/g) ?? []) {
    if ("[({".includes(token)) {
      if (open.push([]) > MOST_AXES + 1) return undefined;
    } else {
      const part = "])}".includes(token) ? open.pop() : token;
      if (open.length === 0) return undefined;
      open[open.length - 1].push(part);
    }
  }
  const [[list, ...rest]] = open;
  // With semicolons between the numbers, a comma could be a decimal mark.
  const isMixed = bare.includes(";") && bare.includes(",");
  return open.length === 1 && rest.length === 0 && Array.isArray(list) && !isMixed ? list : undefined;
}

function shapeOf(list: ArrayLike<unknown>): number[] {
  const shape = [];
  for (let part: unknown = list; isList(part) && shape.length < MOST_AXES; part = part[0]) shape.push(part.length);
  return shape;
}

function numberOf(part: unknown): number | undefined {
  if (typeof part === "number") return part;
  if (typeof part === "bigint" || typeof part === "boolean") return Number(part);
  if (part === null || part === undefined) return Number.NaN;
  return typeof part === "string" ? (parseNumber(part, false) ?? truthOf(part) ?? specialOf(part)) : undefined;
}

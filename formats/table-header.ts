import { isMissing, looksNumeric, parseNumber } from "./numbers.js";
import { lineError } from "./problems.js";
import type { Row } from "./table-rows.js";
import { usualWidth } from "./table-separator.js";

const HEADING = /(?:^|[\s_.#])(?:id|name|file|label|class|subject|sample|gene|code)$/i;
const KEY_HEADING = /^(?:id|file)$/i;

export interface Header {
  columns: string[];
  /** Undefined when the table has none. */
  headerLine: number | undefined;
  /** Rows that begin on this line or later are data. */
  dataLine: number;
}

/** Finds the header among a table's first rows, none of them empty, passing over titles and notes. */
export function findHeader(path: string, rows: Row[]): Header {
  const width = usualWidth(rows);
  const start = findStart(rows, width);
  const first = rows[start];
  const below = rows.slice(start + 1);
  if (isData(path, first, below)) {
    // Numbers just above are a first item that is too short, which must be reported and not lost.
    const isShortItem = (row: Row): boolean =>
      !row.cells[0].startsWith("#") && looksNumeric(row.cells[reachOf(row) - 1]);
    let top = start;
    while (top > 0 && rows[top - 1].line + 1 === rows[top].line && isShortItem(rows[top - 1])) top--;
    const { cells, line } = rows[top];
    const endsInSeparator = rows.every((row) => reachOf(row) < cells.length);
    const columns = Array.from({ length: cells.length - (endsInSeparator ? 1 : 0) }, (_, index) => String(index + 1));
    return { columns, headerLine: undefined, dataLine: line };
  }
  const columns = [...first.cells];
  if (columns[0] === "#" && columns.length === width + 1) columns.shift();
  columns[0] = columns[0].replace(/^#\s*(?=\S)/, "");
  // R's write.table gives the column of row names no heading.
  const lacksFirst =
    below.length > 0 &&
    !columns.some((name) => KEY_HEADING.test(name)) &&
    below.every((row, index) => reachOf(row) === columns.length + 1 && isRowName(row.cells[0], index));
  if (lacksFirst) columns.unshift("");
  return { columns, headerLine: first.line, dataLine: first.line + 1 };
}

function isRowName(cell: string, index: number): boolean {
  return !looksNumeric(cell) || cell === String(index + 1);
}

/** The number of cells up to the last that holds something. */
function reachOf({ cells }: Row): number {
  return cells.findLastIndex((cell) => cell !== "") + 1;
}

function isWords(row: Row): boolean {
  return !row.cells.some(looksNumeric);
}

function findStart(rows: Row[], width: number): number {
  const reaches = rows.filter(({ cells }) => cells.length === width).map(reachOf);
  const later = reaches.slice(Math.floor(reaches.length / 2)).sort((a, b) => a - b);
  const usualReach = Math.max(later[Math.floor(later.length / 2)], reaches.some((reach) => reach > 1) ? 2 : 1);
  const isFull = (row: Row): boolean => reachOf(row) >= usualReach;
  // NumPy writes its header as a comment, with a name for each column.
  const isComment = (index: number): boolean => {
    const [{ cells }, next] = [rows[index], rows[index + 1] as Row | undefined];
    if (!next || !(width === 1 ? /^#/ : /^#(\s|#|$)/).test(cells[0])) return false;
    return isWords(next) || reachOf(rows[index]) - (cells[0] === "#" ? 1 : 0) !== width;
  };
  const full = rows.findIndex((row, index) => isFull(row) && !isComment(index));
  const start = Math.max(full, 0);

  // Notes such as "Date,2024-05-01" are as wide as a narrow table.
  const keyed = rows.findIndex((row) => isFull(row) && isWords(row) && row.cells.some((c) => KEY_HEADING.test(c)));
  if (keyed > start && !rows[start].cells.some((cell) => HEADING.test(cell))) return keyed;

  // A header that is short of some names must not pass for a title, or the first row of data would be lost.
  const above = rows[start - 1] as Row | undefined;
  if (!above || above.line + 1 !== rows[start].line || reachOf(above) < 2 || !isWords(above)) return start;
  if (above.cells[0].startsWith("#")) return start;
  const isNamed = (row: Row): boolean => row.cells.some((cell) => HEADING.test(cell));
  return !isNamed(rows[start]) && (isNamed(above) || !isWords(rows[start])) ? start - 1 : start;
}

/** Whether the first full row is already data. Headings can be numbers too: years, wavelengths, pandas's 0, 1, 2. */
function isData(path: string, first: Row, below: Row[]): boolean {
  const { cells } = first;
  const numbers = cells.filter(looksNumeric);
  if (numbers.length === 0 || cells.some((cell) => HEADING.test(cell))) return false;
  const countsFrom = (start: number, texts: string[]): boolean => texts.every((text, at) => text === `${start + at}`);
  const areYears = rises(first) && numbers.every((cell) => /^\d{3,}$/.test(cell));
  const areHeadings = areYears || countsFrom(0, numbers) || countsFrom(1, numbers);
  if (cells[0] === "") {
    const leading = below.map((row) => row.cells[0]);
    if (leading.every((cell) => cell === "") && below.length > 0) return numbers.length * 2 >= cells.length;
    return !(areHeadings || countsFrom(0, leading) || countsFrom(1, leading) || !leading.some(looksNumeric));
  }
  // One word among numbers is more likely a stray in the first item, which must be reported and not lost.
  const headsNumbers = (cell: string, index: number): boolean =>
    !looksNumeric(cell) && !isMissing(cell) && below.some((row) => looksNumeric(row.cells[index] ?? ""));
  const words = cells.filter(headsNumbers).length;
  if (words > numbers.length || (words > 0 && areHeadings)) return false;
  if (below.length === 0) return true;
  const hasFractions = below.some((row) => row.cells.some((cell) => /[.,]/.test(cell) && looksNumeric(cell)));
  if (numbers.length >= 3 && countsFrom(0, numbers) && hasFractions) return false;
  if (numbers.length >= 6 && rises(first) && !below.some(rises)) {
    throw lineError(
      path,
      first.line,
      "this row of rising numbers could be the header or the first item",
      'If it is the header, name a column "id" or put a letter before the numbers. If not, add a header above it.',
    );
  }
  return true;
}

function rises({ cells }: Row): boolean {
  const values = cells.flatMap((cell) => parseNumber(cell, false) ?? parseNumber(cell, true) ?? []);
  return values.every((value, index) => index === 0 || value > values[index - 1]);
}

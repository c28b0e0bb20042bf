import { CsvError, type Options, parse } from "csv-parse/sync";
import { LIMITS } from "./limits.js";
import { limitError, lineError } from "./problems.js";
import type { LineBatch } from "./text.js";

/** A space stands for any run of spaces. */
export type Separator = "\t" | ";" | "," | "|" | " ";

export interface Row {
  /** The line that the row begins on. */
  line: number;
  cells: string[];
}

/** Splits lines into rows of trimmed cells. Empty rows are kept. */
export class RowSplitter {
  /** The lines of a row whose quoted cell is still open. */
  private open: { line: number; text: string } | undefined;
  private readonly options: Options;

  constructor(
    private readonly path: string,
    private readonly separator: Separator,
  ) {
    this.options = { delimiter: separator, record_delimiter: "\n", relax_quotes: true, ltrim: separator !== " " };
  }

  split({ firstLine, lines }: LineBatch): Row[] {
    const rows: Row[] = [];
    lines.forEach((text, index) => {
      const row = this.take(text, firstLine + index);
      if (!row) return;
      if (row.cells.length > LIMITS.columns) {
        throw limitError(`${this.path} line ${row.line}`, "the number of columns", LIMITS.columns);
      }
      rows.push(row);
    });
    return rows;
  }

  end(): void {
    if (this.open) throw this.unclosed(this.open.line);
  }

  private take(text: string, line: number): Row | undefined {
    if (!this.open && !text.includes('"')) return { line, cells: this.splitPlain(text) };
    const row = this.open ? { line: this.open.line, text: `${this.open.text}\n${text}` } : { line, text };
    if (row.text.length > LIMITS.lineCharacters) throw this.unclosed(row.line);
    // Only a line with an odd number of quotes can close a cell; trying after every line would be quadratic.
    const cells = this.open && text.split('"').length % 2 === 1 ? undefined : this.splitQuoted(row.text, row.line);
    this.open = cells ? undefined : row;
    return cells && { line: row.line, cells };
  }

  private splitPlain(text: string): string[] {
    if (this.separator === " ") return text.trim().split(/\s+/, LIMITS.columns + 1);
    const cells = text.split(this.separator, LIMITS.columns + 1);
    return /[^\S\t]/.test(text) || (this.separator !== "\t" && text.includes("\t"))
      ? cells.map((cell) => cell.trim())
      : cells;
  }

  /** Undefined while a quote is open. */
  private splitQuoted(text: string, line: number): string[] | undefined {
    // The parser is slow, and most rows quote only their first few cells.
    const cut = text.indexOf(this.separator, text.lastIndexOf('"'));
    try {
      const [quoted = []] = parse(cut < 0 ? text : text.slice(0, cut), this.options) as string[][];
      const cells = quoted.map((cell) => cell.trim()).concat(cut < 0 ? [] : this.splitPlain(text.slice(cut + 1)));
      return this.separator === " " ? cells.filter((cell) => cell !== "") : cells;
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      if (error.code === "CSV_QUOTE_NOT_CLOSED") return undefined;
      throw lineError(this.path, line, "the row's quotes do not pair up");
    }
  }

  private unclosed(line: number): Error {
    return lineError(this.path, line, "a quote is opened and never closed", 'Write a quote inside a cell as "".');
  }
}

export function isEmptyRow({ cells }: Row): boolean {
  return cells.every((cell) => cell === "");
}

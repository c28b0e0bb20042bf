import { CsvError, parse } from "csv-parse/sync";
import { LIMITS } from "./limits.js";
import { lineError } from "./problems.js";
import type { LineBatch } from "./text.js";

const MOST_TRIES = 100;

/** A space stands for any run of spaces. */
export type Separator = "\t" | ";" | "," | "|" | " ";

export interface Row {
  /** The line that the row begins on. */
  line: number;
  cells: string[];
}

/** Splits lines into rows of trimmed cells. Empty rows are kept. */
export class RowSplitter {
  /** The lines of a row whose quoted cell is still open, and how often they have been parsed. */
  private open: { line: number; text: string; tries: number } | undefined;

  constructor(
    private readonly path: string,
    private readonly separator: Separator,
  ) {}

  split({ firstLine, lines }: LineBatch): Row[] {
    return lines.map((text, index) => this.take(text, firstLine + index)).filter((row) => row !== undefined);
  }

  end(): void {
    if (this.open) throw this.unclosed(this.open.line);
  }

  /** The row that this line ends, if it ends one. */
  take(text: string, line: number): Row | undefined {
    if (!this.open) {
      const cells = text.includes('"') ? this.splitQuoted(text, line) : this.splitPlain(text);
      if (!cells) this.open = { line, text, tries: 0 };
      return cells && { line, cells };
    }
    const row = this.open;
    row.text += `\n${text}`;
    if (row.text.length > LIMITS.lineCharacters || row.tries > MOST_TRIES) throw this.unclosed(row.line);
    // Only a line with an odd number of quotes can close a cell; trying after every line would be quadratic.
    if (text.split('"').length % 2 === 1) return undefined;
    row.tries++;
    const cells = this.parse(row.text, row.line);
    if (cells) this.open = undefined;
    return cells && { line: row.line, cells };
  }

  private splitPlain(text: string): string[] {
    if (this.separator === " ") return text.trim().split(/\s+/, LIMITS.columns + 1);
    const cells = text.split(this.separator, LIMITS.columns + 1);
    return /[^\S\t]/.test(text) || (this.separator !== "\t" && text.includes("\t"))
      ? cells.map((cell) => cell.trim())
      : cells;
  }

  /** The parser is many times slower than splitting, so it gets only the rows whose quotes matter. */
  private splitQuoted(text: string, line: number): string[] | undefined {
    const cells = this.splitPlain(text);
    for (let index = 0; index < cells.length; index++) {
      if (!cells[index].includes('"')) continue;
      if (!/^"[^"]*"$/.test(cells[index])) return this.parse(text, line);
      cells[index] = cells[index].slice(1, -1).trim();
    }
    return cells;
  }

  /** Undefined while a quote is open. */
  private parse(text: string, line: number): string[] | undefined {
    const isSpaced = this.separator === " ";
    try {
      const [cells = []] = parse(text, {
        delimiter: this.separator,
        record_delimiter: "\n",
        ltrim: !isSpaced,
        rtrim: !isSpaced && this.open !== undefined,
        // A stray quote is harmless within a line, but across lines it would swallow the rows between.
        relax_quotes: !this.open,
      }) as string[][];
      return cells.map((cell) => cell.trim()).filter((cell) => !isSpaced || cell !== "");
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      if (error.code === "CSV_QUOTE_NOT_CLOSED") return undefined;
      throw this.unclosed(line);
    }
  }

  private unclosed(line: number): Error {
    return lineError(this.path, line, "a quote is opened and never closed", 'Write a quote inside a cell as "".');
  }
}

export function isEmptyRow({ cells }: Row): boolean {
  return cells.every((cell) => cell === "");
}

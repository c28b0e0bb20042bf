const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const WITH_COMMA = /^[+-]?\d*,\d+(?:e[+-]?\d+)?$/i;
/** Reads as a fraction under one convention and as thousands under the other. */
const EITHER = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED_FOR_POINT = /^[+-]?[1-9]\d{0,2}(?:[,'’ \u00a0\u202f]\d{3})+(?:\.\d+)?$/;
const GROUPED_FOR_COMMA = /^[+-]?[1-9]\d{0,2}(?:[.'’ \u00a0\u202f]\d{3})+(?:,\d+)?$/;
const MISSING = /^(?:|na|n\/a|#n\/a|<na>|nan|null|none|[-?.])$/i;

/**
 * The finite number that a cell holds, or undefined. Thousands may be grouped, but `1,234` is no number in a table
 * of decimal points, nor `1.234` in a table of decimal commas: either could be off by a factor of 1,000.
 */
export function parseNumber(text: string, decimalComma: boolean): number | undefined {
  const plain = !decimalComma && PLAIN.test(text) ? text : respell(text.trim().replaceAll("−", "-"), decimalComma);
  const value = Number(plain);
  return Number.isFinite(value) ? value : undefined;
}

function respell(text: string, decimalComma: boolean): string | undefined {
  if (decimalComma && WITH_COMMA.test(text)) return text.replace(",", ".");
  if (EITHER.test(text) && text.includes(decimalComma ? "." : ",")) return undefined;
  if (PLAIN.test(text)) return text;
  if (decimalComma) return GROUPED_FOR_COMMA.test(text) ? text.replace(/[^\d,-]/g, "").replace(",", ".") : undefined;
  return GROUPED_FOR_POINT.test(text) ? text.replace(/[^\d.-]/g, "") : undefined;
}

/** A number under one convention or the other. */
export function looksNumeric(text: string): boolean {
  return (parseNumber(text, false) ?? parseNumber(text, true)) !== undefined;
}

/** Empty, or one of the usual words for "no value". */
export function isMissing(text: string): boolean {
  return MISSING.test(text);
}

/** Whether these cells write one and a half as `1,5`. */
export function usesDecimalComma(rows: string[][], separator: string): boolean {
  let commas = 0;
  let points = 0;
  let anyPoint = false;
  for (const cells of rows) {
    for (const cell of cells) {
      if (!cell.includes(".") && !cell.includes(",")) continue;
      if (EITHER.test(cell)) anyPoint ||= cell.includes(".");
      else if (parseNumber(cell, false) !== undefined) points++;
      else if (parseNumber(cell, true) !== undefined) commas++;
    }
  }
  // Spreadsheets separate with semicolons just where the comma is taken by the decimals.
  return commas + points > 0 ? commas > points : separator === ";" && !anyPoint;
}

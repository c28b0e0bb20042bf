import { inputError } from "../../common/errors.js";
import { formatFloat } from "../../formats/export/float-text.js";
import { listSome, quote } from "../../formats/problems.js";
import { type Cell, placeOfId } from "../../store/matrix/matrix.js";
import { openMatrix } from "../../store/open-matrix.js";
import type { Workspace } from "../../workspace/workspace.js";

export type CellResult = Cell & {
  name: string;
  row: string;
  column: string;
  /** A value, in the fewest digits that read back to it; else the state. */
  text: string;
  /** Where a cell has several: each by its name, or null for none. */
  values?: Record<string, number | null>;
};

/** One cell, by the ids of its row and its column. Where no id is a number, a number is a place, counted from 0. */
export async function cell(
  workspace: Workspace,
  name: string,
  row: string,
  column: string,
  options: { value?: string } = {},
): Promise<CellResult> {
  const whole = await openMatrix(workspace, name);
  const place = (ids: string[], id: string, what: string): number => {
    const found = placeOfId(ids, id);
    if (found >= 0) return found;
    throw inputError(`${name} has no ${what} ${quote(id)}`, `Its ${what}s are ${listSome(ids, 3)}.`);
  };
  try {
    const matrix = options.value === undefined ? whole : whole.withValue(options.value);
    const [down, across] = [place(matrix.rows.ids, row, "row"), place(matrix.columns.ids, column, "column")];
    const found = await matrix.cell(down, across);
    const text =
      found.state === "value"
        ? formatFloat(found.value, matrix.dtype)
        : found.state === "failed"
          ? `failed: ${found.message}`
          : found.state;
    const result = { name, row: matrix.rows.ids[down], column: matrix.columns.ids[across], ...found, text };
    if (matrix.valueNames.length === 1 || found.state !== "value") return result;
    const cells = await Promise.all(matrix.valueNames.map((each) => matrix.withValue(each).cell(down, across)));
    const values = cells.map((each, at) => [matrix.valueNames[at], each.state === "value" ? each.value : null]);
    return { ...result, values: Object.fromEntries(values) };
  } finally {
    await whole.close();
  }
}

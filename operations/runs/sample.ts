import type { Layout } from "../../formats/items.js";
import { type AxisItems, closeSets } from "../../master/inputs/loaded-set.js";
import { sampleCells } from "../../master/reuse/sample-cells.js";
import { readSegments } from "../../protocol/block.js";
import { useMatrices } from "../../store/open-matrix.js";
import { requireRun } from "../../store/run-folder/find-run.js";
import type { Workspace } from "../../workspace/workspace.js";
import { findAgain } from "./find-again.js";

/** As workers get it. */
export type SampledItem = { path: string } | { layout: Layout; bytes: Buffer };

/** By shown places. NaN is an empty cell. */
export interface SampledCell {
  row: number;
  column: number;
  value: number;
  items: SampledItem[];
}

/** A few stored cells in which another version of the function would be likely to show. `withItems` reads the inputs again. */
export async function someCells(workspace: Workspace, name: string, withItems = true): Promise<SampledCell[]> {
  const folder = await requireRun(workspace, name);
  const { run: recipe } = folder.manifest;
  if (!recipe) return [];
  const cells = (await useMatrices(workspace, [name], ([matrix]) => sampleCells(matrix)))
    .filter(({ filtered }) => !filtered)
    .map(({ row, column, value }): SampledCell => ({ row, column, value, items: [] }));
  if (!withItems) return cells;
  const stored = { folder, recipe, axes: await folder.axes() };
  const sides: AxisItems[] = [];
  try {
    for (const side of recipe.inputs.keys()) sides.push(await findAgain(workspace, stored, side, {}));
    const [rows, columns = rows] = sides;
    for (const { row, column, items } of cells) items.push(await itemAt(rows, row), await itemAt(columns, column));
    return cells;
  } finally {
    await closeSets(sides.map(({ set }) => set));
  }
}

async function itemAt({ set: { records, files = [] }, items }: AxisItems, place: number): Promise<SampledItem> {
  if (!records) return { path: files[items[place]].path };
  const segments = records.spool.segmentsOf(items.subarray(place, place + 1));
  return { layout: records.layout, bytes: await readSegments(segments, 0, records.spool.sizeOf(items[place])) };
}

import { listDatasets } from "../../catalog/datasets.js";
import { inputError } from "../../common/errors.js";
import { formatFloat } from "../../formats/export/float-text.js";
import { isUserCode } from "../../functions/definition.js";
import type { Cell } from "../../store/matrix/matrix.js";
import { openStored } from "../../store/open-matrix.js";
import { allRuns, requireLatestRun, requireRun } from "../../store/run-folder/find-run.js";
import type { Manifest, RunRecipe } from "../../store/run-folder/manifest.js";
import { isRestricted } from "../../store/run-folder/own-run.js";
import type { RunFolder } from "../../store/run-folder/run-folder.js";
import type { RunStatus } from "../../store/run-folder/status.js";
import type { Workspace } from "../../workspace/workspace.js";
import { currentStatus } from "../runs/status.js";
import { describeItems, type Item } from "./items.js";

export { idLines } from "../../formats/export/labels.js";
export { placeOfId } from "../../store/matrix/matrix.js";

const PICTURE_SIZE = 384;

export interface MatrixDetails
  extends RunStatus,
    Pick<Manifest, "id" | "score" | "dtype" | "self" | "filter" | "restricted"> {
  symmetric: boolean;
  /** The names of a cell's values, if the run gave any. The first is the one that `score` and the filter go by. */
  values?: string[];
  /** Absent if every pair was asked for. */
  wanted?: "groups" | "list";
  /** Its function is a user's code, which a resume runs. */
  ownCode: boolean;
  /** The paths or datasets that A and B were read from. */
  inputs: string[];
  /** What the run was asked for. */
  options?: RunRecipe["options"];
}

export interface Pair {
  cell: Cell;
  /** A value, in the fewest digits that read back to it; else the state. */
  text: string;
  /** Where a cell has several values: the name and the text of each. */
  values?: [name: string, text: string][];
  row: Item;
  column: Item;
}

/** A run's status with what its manifest says. No tile and no axis is read. */
export async function describeMatrix(workspace: Workspace, { name }: { name: string }): Promise<MatrixDetails> {
  const folder = await requireRun(workspace, name);
  const details = await detailsOf(folder, await isRestricted(workspace, folder));
  const resumed = (await requireLatestRun(workspace, name)).manifest.run;
  return { ...details, ownCode: details.ownCode || (resumed !== undefined && isUserCode(resumed.function)) };
}

/** The same of every matrix, oldest first. */
export async function listMatrices(workspace: Workspace): Promise<MatrixDetails[]> {
  const folders = await allRuns(workspace);
  const datasets = folders.length > 0 ? await listDatasets(await workspace.catalog()) : [];
  const restricted = new Set(datasets.flatMap((dataset) => (dataset.restricted ? dataset.name : [])));
  return Promise.all(folders.map((folder) => detailsOf(folder, restricted.has(folder.listedName))));
}

async function detailsOf(folder: RunFolder, restrictedSince: boolean): Promise<MatrixDetails> {
  const { id, score, dtype, self, shape, filter, restricted, values, filterValue = 0, wanted, run } = folder.manifest;
  const spec = run?.function.spec;
  return {
    ...(await currentStatus(folder)),
    name: folder.listedName,
    id,
    score,
    dtype,
    self,
    symmetric: shape === "symmetric",
    filter,
    restricted: restricted || restrictedSince,
    values: values && [...new Set([values[filterValue], ...values])],
    wanted: wanted?.kind,
    ownCode: run !== undefined && isUserCode(run.function),
    inputs: run?.inputs.map(({ source }) => source) ?? [],
    options: run && { ...run.options, timeoutSeconds: spec?.kind === "builtin" ? undefined : spec?.timeoutSeconds },
  };
}

/** The ids of each side, and the columns that both sides have. Ids that are paths give the column `folder`. */
export async function matrixAxes(
  workspace: Workspace,
  { name }: { name: string },
): Promise<{ rows: string[]; columns: string[]; metadata: string[] }> {
  const [rows, columns] = await (await requireRun(workspace, name)).axes();
  const shared = Object.keys(rows.metadata).filter((column) => Object.hasOwn(columns.metadata, column));
  const hasFolders = [rows, columns].every(({ ids }) => ids.some((id) => id.includes("/")));
  return { rows: rows.ids, columns: columns.ids, metadata: hasFolders ? [...new Set([...shared, "folder"])] : shared };
}

/** One cell, by the places of its row and column, with a look at its two items. */
export async function describePair(
  workspace: Workspace,
  { name, row, column, value }: { name: string; row: number; column: number; value?: string },
): Promise<Pair> {
  const folder = await requireRun(workspace, name);
  const { rows, columns, dtype } = folder.manifest;
  const within = (place: number, count: number): boolean => Number.isInteger(place) && place >= 0 && place < count;
  if (!within(row, rows) || !within(column, columns)) {
    throw inputError(`${name} has no cell ${row}, ${column}`, `It has ${rows} rows and ${columns} columns, from 0.`);
  }
  const matrix = await openStored(workspace, folder);
  const { valueNames } = matrix;
  const [cell, ...cells] = await Promise.all(
    [value ?? valueNames[0], ...valueNames].map(async (each) => matrix.withValue(each).cell(row, column)),
  ).finally(() => matrix.close());
  const textOf = (each: Cell): string => (each.state === "value" ? formatFloat(each.value, dtype) : each.state);
  const hasSeveral = cells.length > 1 && cells.some(({ state }) => state === "value");
  const values: Pair["values"] = hasSeveral ? valueNames.map((each, at) => [each, textOf(cells[at])]) : undefined;
  const [[rowItem], [columnItem]] = await Promise.all([
    describeItems(workspace, folder, 0, [row], PICTURE_SIZE),
    describeItems(workspace, folder, 1, [column], PICTURE_SIZE),
  ]);
  return { cell, text: textOf(cell), values, row: rowItem, column: columnItem };
}

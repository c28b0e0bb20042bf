import * as z from "zod";
import { checkOptions as checkBySchema } from "../../analysis/options.js";
import { Pace, type Pacing } from "../../analysis/pace.js";
import { type ViewOptions, viewOptions } from "../../analysis/view/options.js";
import { gather } from "../../common/counting-sort.js";
import { inputError, PairgridError } from "../../common/errors.js";
import { formatCount } from "../../common/units.js";
import { checkExport } from "../../formats/export/check-export.js";
import {
  type ExportFormat,
  holdsDistances,
  isSparse,
  listsPairs,
  resolveFormat,
} from "../../formats/export/export-format.js";
import { phylipLabel } from "../../formats/export/labels.js";
import { writeMatrix } from "../../formats/export/write-matrix.js";
import type { Band, MatrixSource } from "../../formats/matrix-source.js";
import { quote } from "../../formats/problems.js";
import type { TileRules } from "../../master/jobs/comparison-job.js";
import { checkOptions, type FilterOptions, filterOf } from "../../master/options.js";
import { readBands } from "../../store/matrix/bands.js";
import { BestCells, costsOf } from "../../store/matrix/best-cells.js";
import { passes } from "../../store/matrix/filter.js";
import type { CellCounts, Filter, Matrix } from "../../store/matrix/matrix.js";
import { checkFilter } from "../../store/matrix/pair-listing.js";
import type { StoredMatrix } from "../../store/matrix/stored-matrix.js";
import { sequence } from "../../store/matrix/stored-order.js";
import { openStored } from "../../store/open-matrix.js";
import { requireRun } from "../../store/run-folder/find-run.js";
import { isRestricted } from "../../store/run-folder/own-run.js";
import type { RunFolder } from "../../store/run-folder/run-folder.js";
import type { Workspace } from "../../workspace/workspace.js";
import { distanceBands } from "./export-distances.js";
import { ExportCells, type ExportRequest, isConverting, openExportView } from "./export-view.js";

export interface ExportOptions extends FilterOptions, ViewOptions, Pacing {
  out: string;
  /** By default, as the extension of `out` says. */
  format?: string;
  /** Export a matrix that has pending cells, as if they had no value. */
  partial?: boolean;
  onNote?: (text: string) => void;
}

export interface MatrixExport {
  name: string;
  format: ExportFormat;
  files: string[];
  cells: CellCounts;
}

/** Writes a matrix to a file, streamed. A failure leaves no half file. */
export async function exportMatrix(workspace: Workspace, name: string, options: ExportOptions): Promise<MatrixExport> {
  checkOptions(options);
  checkBySchema(z.object(viewOptions), options);
  return exportStored(workspace, await requireRun(workspace, name), options);
}

export async function exportStored(
  workspace: Workspace,
  folder: RunFolder,
  options: ExportOptions,
  /** Of a matrix that is still being computed. */
  growingBands?: (matrix: StoredMatrix) => AsyncGenerator<Band>,
): Promise<MatrixExport> {
  const { out, signal } = options;
  const filter = filterOf(options);
  const stored = (await openStored(workspace, folder)).withValue(options.value);
  const hasGaps = stored.filter !== undefined || stored.cells.skipped > 0 || options.where !== undefined;
  const format = resolveFormat(out, options.format, filter !== undefined || (hasGaps && options.fill === undefined));
  const request = { ...options, format, filter, pace: new Pace(options) };
  const view = await openExportView(workspace, stored, request);
  const { matrix } = view;
  const { name, cells, rows, columns, dtype, self } = matrix;
  const isAsStored = !isConverting(options) && !isSparse(format) && (matrix.symmetric || !view.symmetric);
  if (!isConverting(options)) checkFilter(matrix, filter);
  const converted = new ExportCells(view, isAsStored ? { ...request, filter: undefined } : request);
  if (cells.pending > 0 && !options.partial) {
    throw inputError(
      `${name} has ${formatCount(cells.pending, "pending cell")}`,
      `Finish it with "pairgrid resume ${name}", or export what there is with --partial.`,
    );
  }
  const bands = (): AsyncIterable<Band> => {
    if (!isAsStored) return converted.bands();
    return growingBands?.(matrix) ?? (filter ? filteredBands(matrix, filter, signal) : readBands(matrix, 1, signal));
  };
  const source: MatrixSource = {
    name,
    rowIds: rows.ids,
    columnIds: columns.ids,
    dtype,
    score: view.score,
    self,
    symmetric: matrix.symmetric || view.symmetric,
    filtered: isFiltered(matrix, request),
    valueNames: converted.valueNames,
    bands: () => (holdsDistances(format) ? distanceBands(bands(), matrix, format) : bands()),
    pairs: () => (isAsStored ? matrix.pairs(filter, signal) : converted.pairs()),
    entries: () => converted.entries(),
  };
  const restricted = await isRestricted(workspace, folder);
  const files = await writeMatrix(source, out, format, { signal, restricted }).catch((error: unknown) => {
    const advice = `Give "pairgrid export ${name} --out ${out}".`;
    throw signal?.aborted ? new PairgridError("interrupted", `the export of ${name} was interrupted`, advice) : error;
  });
  for (const note of notesOn(source, format)) options.onNote?.(note);
  return { name, format, files, cells };
}

/** Whether the file is known ahead to lack some cells. In a full matrix, a fill stands for them all. */
function isFiltered({ filter: own, cells }: Matrix, { format, filter, where, fill }: ExportRequest): boolean {
  const hasGaps = own !== undefined || cells.skipped > 0;
  if (!listsPairs(format) && !isSparse(format)) return fill === undefined && (hasGaps || filter !== undefined);
  return filter !== undefined || (fill === undefined && (hasGaps || where !== undefined));
}

function notesOn({ rowIds }: MatrixSource, format: ExportFormat): string[] {
  const changed = format === "phylip" ? rowIds.filter((id) => phylipLabel(id) !== id) : [];
  if (changed.length === 0) return [];
  const example = `${quote(changed[0])} is ${quote(phylipLabel(changed[0]))}`;
  return [
    `To suit tree builders, "_" stands for spaces and punctuation in ${formatCount(changed.length, "name")}: ${example}.`,
  ];
}

/** Refuses, before any work, an export that could not be written at the end. */
export async function checkOut(
  { out, format }: { out?: string; format?: string },
  { self, shape, filter, score, dtype, wanted }: TileRules & { wanted?: object },
  [rows, columns = rows]: { ids: string[] }[],
): Promise<void> {
  if (out === undefined && format !== undefined) throw inputError("--format needs --out", "Name the file to write.");
  if (out === undefined) return;
  const form = {
    self,
    score,
    dtype,
    symmetric: shape === "symmetric",
    filtered: filter !== undefined || wanted !== undefined,
  };
  await checkExport(out, resolveFormat(out, format, form.filtered), {
    rowIds: rows.ids,
    columnIds: columns.ids,
    ...form,
  });
}

/** The bands with NaN for every cell that the filter leaves out. */
async function* filteredBands(matrix: Matrix, filter: Filter, signal?: AbortSignal): AsyncGenerator<Band> {
  const width = matrix.columns.ids.length;
  const keep = passes(matrix, filter);
  const best = filter.kind === "top-k" && new BestCells(Math.min(filter.k, width), costsOf(matrix, filter));
  const columns = sequence(width);
  for await (const band of readBands(matrix, 1, signal)) {
    for (let i = 0, row = band.firstRow; i < band.rowCount; i++, row++) {
      const cells = band.values.subarray(i * width, (i + 1) * width);
      if (best ? matrix.self : matrix.symmetric) cells[row] = Number.NaN;
      if (best) {
        const kept = best.found.subarray(0, best.find({ row, from: 0, to: width, columns, planes: [cells] }, 0, -1));
        const values = gather(cells, kept);
        cells.fill(Number.NaN);
        for (const [at, column] of kept.entries()) cells[column] = values[at];
      } else for (let column = 0; column < width; column++) if (!keep(cells[column])) cells[column] = Number.NaN;
    }
    yield band;
  }
}

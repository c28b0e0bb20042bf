import { access, constants, readdir, realpath, stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, inputError } from "../../common/errors.js";
import { formatBytes } from "../../common/units.js";
import { idFilesOf, VALUE_BYTES } from "./binary-matrix.js";
import { checkFit, type MatrixShape } from "./check-fit.js";
import { type ExportFormat, hasIdFiles } from "./export-format.js";
import { isZarrArray } from "./zarr.js";

/** Refuses, as bad input, an export that could not be written. Changes nothing. */
export async function checkExport(out: string, format: ExportFormat, shape: MatrixShape): Promise<void> {
  checkFit(format, shape);
  const folder = await checkTarget(out, format === "zarr");
  if (hasIdFiles(format, shape.filtered))
    for (const path of Object.values(idFilesOf(out))) await checkTarget(path, false);
  const disk = await statfs(folder).catch(() => undefined);
  const needed = leastBytes(format, shape);
  // Some network and FUSE file systems report no size at all.
  if (disk && disk.blocks > 0 && needed > disk.bavail * disk.bsize) {
    throw inputError(
      `${out} needs at least ${formatBytes(needed)}, but its disk has ${formatBytes(disk.bavail * disk.bsize)} free`,
      "Write it to another disk, or list fewer pairs with --top-k or --threshold.",
    );
  }
}

/** Returns the folder that the target will be written in. */
export async function checkTarget(path: string, isFolder = false, flag = "--out"): Promise<string> {
  const refuse = (why: string, advice = `Choose another ${flag}.`): Error =>
    inputError(`${path} cannot be written: ${why}`, advice);
  if (path === "" || (path.endsWith("/") && !isFolder)) throw refuse("it is not the name of a file");
  const target = await realpath(path).catch((error: unknown) => {
    if (codeOf(error) === "ENAMETOOLONG") throw refuse("its name is too long");
    return path;
  });
  const folder = dirname(target);
  const [existing, parent] = await Promise.all([path, folder].map((each) => stat(each).catch(() => undefined)));
  const isDenied = (each: string): Promise<boolean> =>
    access(each, constants.W_OK).then(
      () => false,
      () => true,
    );
  if (existing && !isFolder && !existing.isFile()) {
    throw refuse(existing.isDirectory() ? "it is a folder" : "it is a pipe or a device", "Give the name of a file.");
  }
  if (!parent?.isDirectory())
    throw refuse(`there is no folder ${folder}`, `Make the folder, or choose another ${flag}.`);
  if (await isDenied(folder)) throw refuse(`you may not write in ${folder}`);
  if (existing && (await isDenied(target))) throw refuse("it is read-only");
  if (existing && isFolder) {
    const names = await readdir(target).catch(() => undefined);
    if (!names || (names.length > 0 && !isZarrArray(names))) throw refuse("it exists, and is not just a Zarr array");
  }
  return folder;
}

/** A lower bound, so that no export that would fit is refused. How many pairs pass a filter is not known ahead. */
function leastBytes(format: ExportFormat, { rowIds, columnIds, dtype, filtered, symmetric }: MatrixShape): number {
  const cells = rowIds.length * columnIds.length;
  const half = (cells - rowIds.length) / 2;
  const pairs = filtered ? 0 : symmetric ? half : cells;
  const meanLength = (ids: string[]): number => ids.reduce((sum, id) => sum + id.length, 0) / Math.max(ids.length, 1);
  switch (format) {
    case "npy":
    case "zarr":
      return cells * VALUE_BYTES[dtype];
    case "condensed":
      return half * VALUE_BYTES[dtype];
    case "bee":
      return cells * VALUE_BYTES.float32;
    case "parquet":
      return pairs * VALUE_BYTES[dtype];
    case "npz":
      return pairs * (4 + VALUE_BYTES[dtype]);
    case "mtx":
      return pairs * 6;
    case "pairs":
      return pairs && pairs * (meanLength(rowIds) + meanLength(columnIds) + 4);
    default:
      return cells * 2;
  }
}

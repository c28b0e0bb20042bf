import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { gather } from "../../common/counting-sort.js";
import { VALUE_BYTES } from "../../formats/export/binary-matrix.js";
import { resolveFormat } from "../../formats/export/export-format.js";
import { isUserCode } from "../../functions/definition.js";
import type { ResumeOptions } from "../../master/options.js";
import type { Run } from "../../master/run.js";
import { readBands } from "../../store/matrix/bands.js";
import type { StoredMatrix } from "../../store/matrix/stored-matrix.js";
import { assemble } from "../../store/open-matrix.js";
import { CommittedRows } from "../../store/writer/committed-rows.js";
import type { Workspace } from "../../workspace/workspace.js";
import { exportStored } from "./export-matrix.js";

/** These are written from bands alone, from the first row to the last. */
const FORMATS = ["npy", "condensed", "bee"];
/**
 * A user's function that runs for longer, like a run on a cluster, gains little by it, and may go on from a host that
 * cannot tell that a draft is orphaned.
 */
const QUICK_MILLISECONDS = 60_000;

/**
 * Writes a run's `--out` while it computes, each band of rows once its cells are committed. Resolves with the files, or
 * with nothing if it has left none: an export after the run then succeeds, or says what is wrong.
 */
export async function exportAlongside(
  workspace: Workspace,
  run: Run,
  { out, format, value, retryFailed, onNote }: ResumeOptions,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  const { folder, axes, matrix: before } = run.stored;
  const { filter, wanted, rows, columns, dtype } = folder.manifest;
  if (out === undefined || !run.isLocal || filter || wanted || retryFailed) return undefined;
  const committed = new CommittedRows(before.partitions.format, run.writer, before.entries);
  const ended = new AbortController();
  run.once("ended", () => ended.abort());
  const isOwn = isUserCode(run.inputs.comparison);
  const patience = isOwn ? setTimeout(() => ended.abort(), QUICK_MILLISECONDS) : undefined;
  const noMoreCells = AbortSignal.any([signal, ended.signal]);
  const bands = (matrix: StoredMatrix): ReturnType<typeof readBands> => {
    const read: StoredMatrix["read"] = async (shownRows, shownColumns, spare) => {
      await committed.whole(gather(before.rows.order.stored, shownRows), noMoreCells);
      const now = assemble(folder, axes, before.partitions, committed.entries);
      return now.withValue(matrix.value).read(shownRows, shownColumns, spare);
    };
    return readBands(Object.assign(matrix, { read }));
  };
  try {
    const { bavail, bsize } = await statfs(dirname(out));
    // The draft may not take the room that the store needs.
    const hasRoom = bavail * bsize > 2 * rows * columns * VALUE_BYTES[dtype];
    const chosen = resolveFormat(out, format, false);
    // BEE and SciPy go by which way the scores run, and only the cells show that of a user's function.
    if (!hasRoom || !FORMATS.includes(chosen) || (isOwn && chosen !== "npy")) return undefined;
    return (await exportStored(workspace, folder, { out, format, value, signal, onNote, partial: true }, bands)).files;
  } catch {
    return undefined;
  } finally {
    clearTimeout(patience);
  }
}

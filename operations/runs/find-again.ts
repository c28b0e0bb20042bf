import { isDeepStrictEqual } from "node:util";
import { inputError, PairgridError } from "../../common/errors.js";
import { moreLikeIt, quote } from "../../formats/problems.js";
import { type AxisItems, closeSets, type LoadedSet, loadSet } from "../../master/inputs/loaded-set.js";
import { locateFiles, readingsToTry } from "../../master/inputs/locate.js";
import { optionsToReadAgain } from "../../master/inputs/read-again.js";
import { keyAt, placesByHash, placesIn } from "../../master/inputs/same-items.js";
import type { ResumeOptions } from "../../master/options.js";
import type { Recovered } from "../../master/takeover.js";
import { sequence } from "../../store/matrix/stored-order.js";
import type { AxisRecord } from "../../store/run-folder/manifest.js";
import { followProject } from "../../store/run-folder/own-run.js";
import type { Workspace } from "../../workspace/workspace.js";
import { openInput } from "./open-input.js";

const ADVICE =
  "If the inputs have moved, say where with --data FOLDER. To use changed ones, start a new run: it reuses the cells that still hold.";

/** Reads a run's input again, and refuses by name whatever is not as it was. */
export async function findAgain(
  workspace: Workspace,
  { folder, recipe, axes }: Pick<Recovered, "folder" | "recipe" | "axes">,
  side: number,
  { data, signal = new AbortController().signal }: ResumeOptions,
): Promise<AxisItems> {
  const [input, axis, comparison] = [recipe.inputs[side], axes[side], recipe.function];
  const follow = (path: string): string => followProject(workspace, folder.manifest, path);
  const options = optionsToReadAgain(input, comparison);
  if (input.kind === "files" && axis.files) {
    const paths = await locateFiles({ ...axis.files, hashes: axis.hashes }, { data, follow, signal }, ADVICE);
    const reading = { format: "files", format1: options.format1 };
    const set = {
      kind: "files" as const,
      source: input.source,
      ids: axis.ids,
      metadata: {},
      notes: [],
      reading,
      paths,
    };
    return match(await loadSet({ set, read: input.read, oldPaths: axis.files.paths }, comparison, signal), axis, paths);
  }
  let firstError: unknown;
  for (const { source, header } of await readingsToTry(input, options, { data, follow })) {
    try {
      const opened = await openInput(workspace, { ...input, source }, { ...options, header }, { data, signal });
      return await match(await loadSet(opened, comparison, signal), axis);
    } catch (error) {
      if (!(error instanceof PairgridError) || error.kind !== "input") throw error;
      firstError ??= inputError(error.message, ADVICE);
    }
  }
  throw firstError;
}

async function match(set: LoadedSet, axis: AxisRecord, paths?: string[]): Promise<AxisItems> {
  if (set.hashes.equals(axis.hashes) && isDeepStrictEqual(set.revisions, axis.revisions))
    return { set, items: sequence(axis.ids.length) };
  const found = placesIn(axis, set, set.files !== undefined && !set.records);
  const first = found.indexOf(-1);
  if (first < 0) return { set, items: Uint32Array.from(found) };
  await closeSets([set]);
  const what = paths?.[first] ?? `item ${quote(axis.ids[first])} of ${set.record.source}`;
  if (placesByHash(set.hashes).has(keyAt(axis.hashes, first)) && set.records) {
    throw inputError(
      `${what} is read differently by this version of pairgrid than by the one that began the run`,
      "One matrix cannot mix the two readings. Start a new run under another name: it reuses the cells that still hold.",
    );
  }
  throw inputError(
    `${what} has changed since the run began${moreLikeIt(found.filter((place) => place < 0).length - 1)}`,
    ADVICE,
  );
}

import { existsSync } from "node:fs";
import { inputError } from "../../common/errors.js";
import type { ItemSet } from "../../formats/items.js";
import { alignBits, checkSameKind } from "../../formats/match-sets.js";
import { readSet } from "../../formats/read-set.js";
import { type ReadFlags, type Reading, type ReadOptions, readFlagsOf } from "../../formats/reading.js";
import { withIds } from "../../formats/sets/given-ids.js";
import { BUILTINS } from "../../functions/builtin/registry.js";
import { type Comparison, isUserCode } from "../../functions/definition.js";
import type { OpenedInput } from "../../master/inputs/loaded-set.js";
import type { ResumeOptions, RunOptions } from "../../master/options.js";
import { isSetOrCollection } from "../../repository/find.js";
import { openSet } from "../../repository/open-set.js";
import { openRepresentatives } from "../../repository/representatives/open.js";
import type { InputRecord } from "../../store/run-folder/manifest.js";
import type { Workspace } from "../../workspace/workspace.js";

/** The flags that would change the items, so that ignoring one would be wrong: what each needs, and how its use shows. */
const USES: [keyof ReadFlags, string, (reading: Reading) => unknown][] = [
  ["columns", "a table of numbers", ({ features, column, transpose }) => features ?? column ?? transpose],
  ["transpose", "a table or an array", ({ transpose }) => transpose],
  ["text", "a table or a file of lines", ({ column }) => column],
  ["sheet", "an Excel workbook", ({ format }) => format === "Excel"],
];

/** Opens A, and then B so that its items mean what A's do. */
export async function openInputs(
  workspace: Workspace,
  options: RunOptions,
  comparison: Comparison,
): Promise<OpenedInput[]> {
  const sources = options.b === undefined ? [options.a] : [options.a, options.b];
  const idFiles = [options.ids ?? []].flat();
  if (idFiles.length > sources.length) throw inputError("--ids is given more often than there are inputs");
  const { spec } = comparison;
  const own = isUserCode(comparison);
  const series = spec.kind === "builtin" ? BUILTINS[spec.name].takes === "series" : options.series;
  const read = readFlagsOf({ ...options, series: own ? series : series || undefined });
  // Series have any length, so in two dtypes, two zeros and one would have the same bytes and hash.
  const dtype = own ? comparison.dtype : series ? "float64" : options.dtype;
  const common = { ...read, dtype, bits: comparison.bits, own };
  const inputs: OpenedInput[] = [];
  for (const [side, source] of sources.entries()) {
    const { named, features } = inputs[0]?.set.reading ?? {};
    const like = named && !series ? features : undefined;
    const opened =
      typeof source === "string"
        ? await openInput(workspace, { source, read }, { ...common, like }, { signal: options.signal })
        : { set: source, read };
    if (idFiles[side] !== undefined) opened.set = await withIds(opened.set, idFiles[side], read);
    inputs.push(opened);
  }
  const sets = inputs.map(({ set }) => set);
  if (sources.every((source) => typeof source === "string")) refuseUnused(read, sets);
  checkSameKind(sets[0], sets[sets.length - 1]);
  if (spec.kind !== "builtin" || !comparison.bits) return inputs;
  return alignBits(sets, BUILTINS[spec.name].isOrdered === true, read).map((set, side) => ({ ...inputs[side], set }));
}

function refuseUnused(read: ReadFlags, sets: ItemSet[]): void {
  for (const [flag, needs, isUsed] of USES) {
    const isGiven = flag === "columns" ? read.columns?.length : read[flag];
    if (!isGiven || sets.some(({ reading }) => reading && isUsed(reading))) continue;
    throw inputError(
      `--${flag} does not apply to ${sets.map(({ source }) => source).join(" or ")}`,
      `It is for ${needs}.`,
    );
  }
}

/** A path that exists goes before a dataset of that name, unless `kind` says that it is a dataset. */
export async function openInput(
  workspace: Workspace,
  { source, read, kind }: Pick<InputRecord, "source" | "read"> & { kind?: InputRecord["kind"] },
  options: ReadOptions,
  search: Pick<ResumeOptions, "data" | "signal">,
): Promise<OpenedInput> {
  const named = kind === "dataset" || (!existsSync(source) && !/[/:]/.test(source) && workspace.exists);
  const picked = named ? await openRepresentatives(workspace, source, options, search) : undefined;
  if (picked) return { ...picked, read };
  const stored = named ? await openSet(workspace, source, options) : undefined;
  if (stored) return { set: stored.set, dataset: stored.dataset, extensions: stored.extensions, read };
  const set = await readSet(source, options);
  if (!source.includes("/") && (await isSetOrCollection(workspace, source))) {
    set.notes.push(
      `Reading ./${source}, and not the stored set or collection of that name: for that, run from another folder.`,
    );
  }
  return { set, read };
}

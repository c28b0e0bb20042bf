import { inputError } from "../../common/errors.js";
import { formatCount } from "../../common/units.js";
import { describeReading } from "../../formats/describe-reading.js";
import type { ItemSet } from "../../formats/items.js";
import { defineBuiltin, listBuiltins } from "../../functions/builtin/define.js";
import { checkComparable, chooseParams } from "../../functions/builtin/encode.js";
import { BUILTINS } from "../../functions/builtin/registry.js";
import type { Comparison, FunctionRequest } from "../../functions/definition.js";
import { defineUserFunction, isUserFunction } from "../../functions/user/define.js";
import { closeSets, type LoadedSet, loadSet } from "../../master/inputs/loaded-set.js";
import type { Prepared } from "../../master/inputs/prepared.js";
import { filterOf, type RunOptions } from "../../master/options.js";
import { layOutGroups } from "../../store/matrix/lay-out.js";
import { placeOfValue } from "../../store/matrix/matrix.js";
import { sequence } from "../../store/matrix/stored-order.js";
import { planesOf } from "../../store/matrix/tile.js";
import { type MatrixForm, wantedPairs } from "../../store/matrix/wanted.js";
import { tileFilterOf } from "../../store/run-folder/manifest.js";
import type { Workspace } from "../../workspace/workspace.js";
import { openInputs } from "./open-input.js";
import { findWanted } from "./wanted-pairs.js";

const MOST_ITEMS = 16_000_000;
/** The master holds every row's list in memory. */
const MOST_LISTED = 200_000_000;

export async function prepare(workspace: Workspace, options: RunOptions): Promise<Prepared> {
  const { b, onNote, signal = new AbortController().signal } = options;
  const filter = filterOf(options);
  const { comparison: named, code } = await defineComparison(options);
  const chosenValue =
    options.value === undefined ? 0 : placeOfValue(named.label, named.values ?? ["value"], options.value);
  const inputs = await openInputs(workspace, options, named);
  for (const { set } of inputs) {
    if (set.ids.length > MOST_ITEMS) {
      throw inputError(
        `${set.source} has more than ${formatCount(MOST_ITEMS, "item")}`,
        "Split it, and compare the parts.",
      );
    }
  }
  const given = options.params ?? {};
  const chosen =
    named.spec.kind === "builtin"
      ? await chooseParams(
          named.spec,
          Object.keys(given),
          inputs.map(({ set }) => set),
          signal,
        )
      : {};
  const comparison = defineBuiltin({ ...options, params: { ...given, ...chosen } }) ?? named;
  const sets: LoadedSet[] = [];
  try {
    for (const opened of inputs) {
      const loaded = await loadSet(opened, comparison, signal);
      sets.push(loaded);
      for (const note of notesOn(opened.set, loaded, comparison)) onNote?.(note);
    }
    for (const [key, value] of Object.entries(chosen)) onNote?.(`The items call for --param ${key}=${value}.`);
    const [first, second = first] = sets;
    if (comparison.spec.kind === "builtin" && first.records && second.records) {
      checkComparable(comparison.spec, first.records.layout, second.records.layout);
    }
    const [rows, columns] = [first.ids.length, second.ids.length];
    const { dtype, score, paired, symmetric, values } = comparison;
    const self = b === undefined;
    const form = {
      rows,
      columns,
      self,
      shape: self && paired ? "paired" : self && symmetric ? "symmetric" : "full",
    } as const;
    const { wanted, pairsFrom, shape } = await findWanted(workspace, options, sets, form);
    const { filter: stored } = tileFilterOf({ filter, wanted });
    const listed = stored?.kind === "top-k" ? rows * Math.min(stored.k, columns) : 0;
    if (listed * (values?.length ?? 1) > MOST_LISTED) {
      throw inputError(
        `--top-k would keep more than ${formatCount(MOST_LISTED, "cell")}`,
        "Choose a smaller K, or a --threshold.",
      );
    }
    const pairs = countWanted({ ...form, shape }, wanted);
    const cellBytes = (dtype === "float32" ? 4 : 8) * planesOf({ shape, values });
    const resultBytes = stored ? listed * (cellBytes + 4) : pairs * cellBytes;
    const restricted = sets.some(({ dataset }) => dataset?.restricted) || pairsFrom?.restricted === true;
    const rules = { ...form, shape, dtype, score, values, filter, filterValue: chosenValue || undefined };
    return { ...rules, comparison, code, sets, wanted, pairsFrom, pairs, resultBytes, restricted };
  } catch (error) {
    await closeSets(sets);
    throw error;
  }
}

function countWanted(form: MatrixForm & { self: boolean }, wanted: Prepared["wanted"]): number {
  if (wanted?.kind !== "groups") return wanted?.rows.length ?? wantedPairs(form);
  return layOutGroups(form, wanted, [sequence(form.rows), sequence(form.columns)]).summary.pairs;
}

function notesOn(set: ItemSet, { revisions }: LoadedSet, { spec }: Comparison): string[] {
  const notes = [
    `read ${formatCount(set.ids.length, "item")} from ${set.source}`,
    ...describeReading(set),
    ...set.notes,
  ];
  if (!revisions || spec.kind !== "builtin" || BUILTINS[spec.name].takes !== "sequences") return notes;
  const count = revisions.filter((revision) => revision > 1).length;
  return [...notes, `Gaps are left out, and RNA is read as DNA, in ${formatCount(count, "sequence")}.`];
}

async function defineComparison(
  request: FunctionRequest,
): Promise<{ comparison: Comparison; code: Map<string, Uint8Array> }> {
  const builtin = defineBuiltin(request);
  if (builtin) return { comparison: builtin, code: new Map() };
  if (!isUserFunction(request.using) && !/[./]/.test(request.using)) {
    const names = listBuiltins().map(({ name }) => name);
    throw inputError(
      `there is no function "${request.using}"`,
      `The built-ins are ${names.join(", ")}. Your own is ./f.mjs, f.py:compare, 'exec:./program' or 'stream:./program'. A library's is as scipy.spatial.distance:canberra.`,
    );
  }
  const { definition, contents } = await defineUserFunction(request);
  return { comparison: definition, code: contents };
}

import { type Acting, change } from "../catalog/collections/acting.js";
import type { RecordState } from "../catalog/collections/collections.js";
import { countStatesAmong, setRecordStates } from "../catalog/collections/records.js";
import { conditionOf, pickRecords, type Selection } from "../catalog/collections/selection.js";
import type { QueryLimits } from "../catalog/collections/user-sql.js";
import { inputError } from "../common/errors.js";
import type { Workspace } from "../workspace/workspace.js";
import { type ExpectingValues, refuseUnseenProblems, requireValues } from "./expectations.js";
import { requireCollection } from "./find.js";

export interface ValidateOptions extends Acting, ExpectingValues, Selection, QueryLimits {
  collection: string;
  /** Marks the records as having this problem, in place of validating them. */
  problem?: string;
  /** Also validates records that are marked as problems. Naming records by number implies it, for one's own marks and those in `expected`. */
  clearProblems?: boolean;
}

export interface ValidateResult {
  state: "validated" | "problem";
  changed: number;
  /** Records that matched, and stay marked as problems. */
  problemsLeft: number;
}

/** With no selection, it acts on the records that are still unvalidated. */
export async function validateRecords(workspace: Workspace, options: ValidateOptions): Promise<ValidateResult> {
  const { collection, catalog } = await requireCollection(workspace, options.collection, options.batch);
  const { problem = null, actor, asMember } = options;
  if (problem?.trim() === "" || problem?.includes("\0"))
    throw inputError("--problem needs a few words on what is wrong");
  const from: RecordState[] = ["unvalidated"];
  if (problem === null && (options.clearProblems || options.records)) from.push("problem");
  if (problem !== null && conditionOf(options) !== undefined) from.push("validated", "problem", "enrolled");
  return change(catalog, { actor, asMember }, async (transaction) => {
    const records = await pickRecords(transaction, collection, options);
    await requireValues(transaction, collection, records, options);
    if (options.records && !options.clearProblems)
      await refuseUnseenProblems(transaction, collection, records, options);
    const changed = await setRecordStates(transaction, collection, records, from, problem);
    if (problem !== null) return { state: "problem", changed, problemsLeft: 0 };
    const problemsLeft = await countStatesAmong(transaction, collection, records, "problem");
    return { state: "validated", changed, problemsLeft };
  });
}

import { deleteAnswer } from "../catalog/answers.js";
import type { Queryable } from "../catalog/catalog.js";
import { type Acting, change } from "../catalog/collections/acting.js";
import { trimBatch } from "../catalog/collections/batches.js";
import { type Collection, dropCollection } from "../catalog/collections/collections.js";
import { deleteRecords } from "../catalog/collections/records.js";
import { conditionOf, findSource, pickRecords, type Selection } from "../catalog/collections/selection.js";
import { type Dependent, deleteSet, readDependents } from "../catalog/collections/sets.js";
import type { QueryLimits } from "../catalog/collections/user-sql.js";
import { type Dataset, findDataset } from "../catalog/datasets.js";
import { inputError } from "../common/errors.js";
import { formatCount } from "../common/units.js";
import { listSome, quote } from "../formats/problems.js";
import { removeMatrix } from "../master/remove-matrix.js";
import { withStorage } from "../store/replication/storage.js";
import { sweep } from "../store/replication/sweep.js";
import { findOwnRun } from "../store/run-folder/find-run.js";
import type { Workspace } from "../workspace/workspace.js";
import { type ExpectingCounts, type ExpectingDataset, requireCounts, requireSameDataset } from "./expectations.js";
import { requireBatch } from "./find.js";
import { refuseReferred } from "./references.js";
import { forgetTransform } from "./transform/status.js";

export interface DeleteOptions extends Acting, ExpectingCounts, ExpectingDataset, Selection, QueryLimits {
  /** A collection or a dataset. With a selection, only those records of the collection go. */
  name: string;
  /** Without it, nothing is deleted, and the result says what would be. */
  yes?: boolean;
}

export interface DeleteResult {
  name: string;
  what: "records" | "collection" | Dataset["kind"];
  records: number;
  deleted: boolean;
  /** What was left on the disk, because another workspace owns it. */
  notes: string[];
}

/** Refuses to delete what a dataset depends on. The files go once nothing else holds them. */
export async function deleteData(workspace: Workspace, options: DeleteOptions): Promise<DeleteResult> {
  const { name, actor, yes: deleted = false } = options;
  const unknown = inputError(`there is no collection, set or matrix named ${quote(name)}`);
  if (!workspace.exists) throw unknown;
  const catalog = await workspace.catalog();
  const collection = (await findSource(catalog, name))?.collection;
  if (collection) await requireBatch(catalog, collection, options.batch);
  const result = await change(catalog, { actor, alone: true, needsCurator: "deleting" }, async (transaction) => {
    if (collection) return deleteFrom(transaction, collection, options);
    const dataset = await findDataset(transaction, name);
    if (!dataset) throw unknown;
    // A replacement takes its name among the run folders first, and the catalog follows.
    const folder = dataset.kind === "matrix" ? await findOwnRun(workspace, name) : undefined;
    requireSameDataset(folder?.manifest ?? dataset, options);
    if (conditionOf(options) !== undefined) throw inputError(`${name} is no collection, and can only be deleted whole`);
    refuseIfNeeded(name, await readDependents(transaction, { datasetId: dataset.id }));
    if (deleted && dataset.kind === "set") await deleteSet(transaction, dataset.id);
    else if (deleted && dataset.kind !== "matrix") await deleteAnswer(transaction, dataset.id);
    return { what: dataset.kind, records: 0 };
  });
  if (!deleted) return { name, ...result, deleted, notes: [] };
  if (result.what === "set") await forgetTransform(workspace, name);
  const notes =
    result.what === "matrix"
      ? await removeMatrix(workspace, name)
      : await withStorage(workspace, { purpose: "read" }, (storage) =>
          sweep(storage).then(() => storage.describeBorrowed()),
        );
  return { name, ...result, deleted, notes };
}

async function deleteFrom(
  transaction: Queryable,
  collection: Collection,
  options: DeleteOptions,
): Promise<Pick<DeleteResult, "what" | "records">> {
  requireSameDataset({ name: collection.name }, options);
  const whole = conditionOf(options) === undefined;
  const records = await pickRecords(transaction, collection, options);
  await requireCounts(transaction, collection, records, options);
  if (!whole) await refuseReferred(transaction, collection, records);
  const dependents = await readDependents(transaction, { records });
  // The user never asked for a snapshot, so one that nothing was made from does not stand in the way.
  const spent = dependents.filter(({ origin, leaf }) => origin === "snapshot" && leaf);
  refuseIfNeeded(
    whole ? collection.name : `${formatCount(records.length, "record")} of ${collection.name}`,
    dependents.filter((dependent) => !spent.includes(dependent)),
  );
  if (options.yes) {
    for (const { id } of spent) await deleteSet(transaction, id);
    for (const batch of await deleteRecords(transaction, collection, records))
      await trimBatch(transaction, collection, batch);
    if (whole) await dropCollection(transaction, collection);
  }
  return { what: whole ? "collection" : "records", records: records.length };
}

function refuseIfNeeded(what: string, dependents: Dependent[]): void {
  const names = dependents.filter(({ origin }) => origin !== "snapshot").map(({ name }) => name);
  if (dependents.length === 0) return;
  throw inputError(
    `cannot delete ${what}: needed by ${listSome(names, 20)}`,
    "Delete those first, last to first, or mark the records as problems. Nothing was deleted.",
  );
}

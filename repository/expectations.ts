import { type Queryable, queryValue } from "../catalog/catalog.js";
import { type RecordChange, readChanges } from "../catalog/collections/changes.js";
import type { Collection, RecordState } from "../catalog/collections/collections.js";
import { countStatesAmong, lockRecords, type Row } from "../catalog/collections/records.js";
import type { Dataset } from "../catalog/datasets.js";
import { inputError, PairgridError } from "../common/errors.js";
import { textOf } from "../common/text.js";
import { formatCount, formatNumber } from "../common/units.js";
import { quote } from "../formats/problems.js";

/** The change was asked for on a state that no longer holds. */
export class Stale extends PairgridError {
  constructor(message: string, advice = "Look at it again, and repeat the change if it still holds.") {
    super("input", message, `Nothing was changed. ${advice}`);
  }
}

export interface ExpectingValues {
  /** Columns as they were seen. The change is refused unless each record still has these values. */
  expected?: Row;
}

export interface ExpectingCounts {
  /** How many of the selected records were seen in each state. The change is refused unless that still holds. */
  expected?: Partial<Record<RecordState, number>>;
}

export interface ExpectingDataset {
  /** The id of the dataset that was seen under the name. The change is refused if the name has passed to another. */
  expectedId?: string;
}

export async function requireValues(
  transaction: Queryable,
  collection: Collection,
  picked: number[],
  { expected, records: named = [] }: ExpectingValues & { records?: number[] },
): Promise<void> {
  if (!expected) return;
  const found = await lockRecords(transaction, collection, picked);
  const present = new Set(found.map(({ record }) => record));
  const gone = named.find((record) => !present.has(record));
  if (gone !== undefined) throw new Stale(`${collection.name} has no record ${gone} any more`);
  for (const row of found) {
    const unknown = Object.keys(expected).find((column) => !Object.hasOwn(row, column));
    if (unknown !== undefined) throw inputError(`${collection.name} has no column ${quote(unknown)}`);
    const changed = Object.keys(expected).filter((column) => textOf(row[column]) !== textOf(expected[column]));
    if (changed.length === 0) continue;
    const history = await readChanges(transaction, collection.name, { records: [row.record], limit: 100 });
    const authors = changed.flatMap((column) => history.find(({ after }) => after && column in after) ?? []);
    const news = changed.map((column) => `${column} is now ${textOf(row[column]) || "blank"}`);
    throw new Stale(`${textOf(row.id)} has been changed${by(authors)}: ${news.join(", ")}`);
  }
}

/** A verdict that does not name the state it was made on may not clear or reword a problem that someone else noted. */
export async function refuseUnseenProblems(
  transaction: Queryable,
  collection: Collection,
  picked: number[],
  { expected = {}, problem }: ExpectingValues & { problem?: string },
): Promise<void> {
  if ("state" in expected || "problem" in expected) return;
  const actor = await queryValue<string>(transaction, "SELECT current_actor()");
  for (const row of await lockRecords(transaction, collection, picked)) {
    if (row.state !== "problem" || row.problem === problem || row.validated_by === actor) continue;
    throw new Stale(
      `${textOf(row.id)} has been marked as a problem by ${textOf(row.validated_by)}: ${textOf(row.problem)}`,
      'To overrule that, say that you have seen it: "expected": {"state": "problem"}.',
    );
  }
}

/** `holder` has the name now. A collection has no id. */
export function requireSameDataset(
  holder: Pick<Dataset, "name"> & { id?: string },
  { expectedId }: ExpectingDataset,
): void {
  if (expectedId !== undefined && holder.id !== expectedId)
    throw new Stale(`${holder.name} has been replaced by another of that name`);
}

/** In a transaction that is alone. */
export async function requireCounts(
  transaction: Queryable,
  collection: Collection,
  records: number[],
  { expected = {} }: ExpectingCounts,
): Promise<void> {
  for (const [state, seen] of Object.entries(expected) as [RecordState, number][]) {
    const count = await countStatesAmong(transaction, collection, records, state);
    if (count === seen) continue;
    const last = await readChanges(transaction, collection.name, { records, limit: 1 });
    const now = `${formatCount(count, `${state} record`)} now, not ${formatNumber(seen)}`;
    throw new Stale(`the records have been changed${by(last)}: ${now}`);
  }
}

function by(changes: RecordChange[]): string {
  return changes.length > 0 ? ` by ${[...new Set(changes.map(({ actor }) => actor))].join(" and ")}` : "";
}

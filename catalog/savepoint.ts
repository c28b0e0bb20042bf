import type { Queryable } from "./catalog.js";

/** Returns what undoes all that the transaction does from here on. */
export async function savepoint(transaction: Queryable): Promise<() => Promise<unknown>> {
  await transaction.query("SAVEPOINT undoable");
  return () => transaction.query("ROLLBACK TO undoable");
}

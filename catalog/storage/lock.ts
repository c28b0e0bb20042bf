import type { Catalog, Queryable } from "../catalog.js";

type Work<Result> = (transaction: Queryable) => Promise<Result>;

/** A transaction that comes to depend on objects, records or sets. Any number run at once. */
export function adding<Result>(catalog: Catalog, work: Work<Result>): Promise<Result> {
  return locked(catalog, "pg_advisory_xact_lock_shared", work);
}

/** A transaction that removes what nothing depends on. No dependency can appear while it runs. */
export function removing<Result>(catalog: Catalog, work: Work<Result>): Promise<Result> {
  return locked(catalog, "pg_advisory_xact_lock", work);
}

function locked<Result>(catalog: Catalog, lock: string, work: Work<Result>): Promise<Result> {
  return catalog.transaction(async (transaction) => {
    await transaction.query(`SELECT ${lock}(hashtext('pairgrid repository'))`);
    return work(transaction);
  });
}

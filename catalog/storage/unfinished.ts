import type { Queryable } from "../catalog.js";

/**
 * For a catalog that has just been restored. A write or an import that its backup caught under way may have finished
 * since, so clearing it away as abandoned could delete the only copies. Forgotten, its files are orphans, and are kept.
 */
export async function forgetUnfinishedWrites(transaction: Queryable): Promise<void> {
  await transaction.query(
    `DELETE FROM replica_writes WHERE state = 'creating';
     WITH unfinished AS (DELETE FROM batches WHERE state = 'creating' RETURNING id)
     DELETE FROM object_references WHERE owner_kind = 'batch' AND owner_id IN (SELECT id::text FROM unfinished);
     WITH unowned AS (
       DELETE FROM objects o WHERE NOT EXISTS (SELECT FROM object_references r WHERE r.sha256 = o.sha256) RETURNING sha256)
     DELETE FROM replicas WHERE sha256 IN (SELECT sha256 FROM unowned)`,
  );
}

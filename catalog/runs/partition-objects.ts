import type { Queryable } from "../catalog.js";

/** The SHA-256 of each of a run's partitions that is kept as an object, by the partition's name. */
export async function listPartitionObjects(catalog: Queryable, runId: string): Promise<Map<string, string>> {
  const rows = await catalog.query<{ partition: string; sha256: string }>(
    "SELECT partition, sha256 FROM partition_objects WHERE run_id = $1",
    [runId],
  );
  return new Map(rows.map(({ partition, sha256 }) => [partition, sha256]));
}

export async function insertPartitionObject(
  catalog: Queryable,
  runId: string,
  partition: string,
  sha256: string,
): Promise<void> {
  await catalog.query(
    "INSERT INTO partition_objects VALUES ($1, $2, $3) ON CONFLICT (run_id, partition) DO UPDATE SET sha256 = excluded.sha256",
    [runId, partition, sha256],
  );
}

export async function deletePartitionObject(catalog: Queryable, runId: string, partition: string): Promise<void> {
  await catalog.query("DELETE FROM partition_objects WHERE run_id = $1 AND partition = $2", [runId, partition]);
}

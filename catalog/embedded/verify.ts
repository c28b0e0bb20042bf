import type { Queryable } from "../catalog.js";

/** Throws unless every page of every table is there with its checksum right. Indexes are made anew. */
export async function verifyData(postgres: Queryable): Promise<void> {
  const tables = await postgres.query<{ name: string; short: boolean }>(
    `SELECT oid::regclass::text AS name, pg_relation_size(oid) < relpages * 8192::bigint AS short
     FROM pg_class WHERE relkind IN ('r', 't') AND relpersistence = 'p'`,
  );
  for (const { name, short } of tables) {
    if (short) throw new Error(`the table ${name} is cut short`);
    // No index holds xmin, so the table itself is read.
    await postgres.query(`SELECT count(xmin) FROM ${name}`);
  }
  await postgres.query("REINDEX SYSTEM");
  await postgres.query("REINDEX DATABASE");
}

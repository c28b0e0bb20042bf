import type { Queryable } from "../catalog.js";

const TABLES = "relkind IN ('r', 't') AND relpersistence = 'p'";

/** Throws unless every page of every table is there with its checksum right. Indexes are made anew. */
export async function verifyData(postgres: Queryable): Promise<void> {
  const short = await postgres.query<{ name: string }>(
    `SELECT relname AS name FROM pg_class WHERE ${TABLES} AND pg_relation_size(oid) < relpages * 8192::bigint`,
  );
  if (short.length > 0) throw new Error(`the table ${short[0].name} is cut short`);
  // Before any table is read, since planning a query opens its indexes.
  await postgres.query("REINDEX SYSTEM");
  await postgres.query("REINDEX DATABASE");
  const tables = await postgres.query<{ name: string }>(
    `SELECT oid::regclass::text AS name FROM pg_class WHERE ${TABLES}`,
  );
  // No index holds xmin, so the table itself is read.
  for (const { name } of tables) await postgres.query(`SELECT count(xmin) FROM ${name}`);
}

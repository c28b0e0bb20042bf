import { type Catalog, hasRows, type Queryable } from "../catalog.js";
import { columnsOf } from "../storage/columns-of.js";

/** A record of a partition, as the index lists it. */
export interface RecordEntry {
  partition: string;
  offset: number;
  /** With the header. */
  length: number;
  /** `top-k` holds the lists of a band of rows; `end` closes a top-k checkpoint, and counts its records in `done`. */
  kind: "dense" | "sparse" | "top-k" | "end";
  area: { row: number; column: number; rows: number; columns: number; done: number };
  reused: boolean;
  /** Cells of the full matrix. */
  empty: number;
  failed: number;
}

export interface TileChange {
  added: RecordEntry[];
  removed: RecordEntry[] | "all";
}

/** Idempotent. Changes nothing and returns false if a later epoch has taken the run over, or the run is deleted. */
export function commitTiles(
  catalog: Catalog,
  runId: string,
  epoch: number,
  { added, removed }: TileChange,
): Promise<boolean> {
  return catalog.transaction(
    async (transaction) => {
      // `<=`, since an embedded catalog that restarts from a backup may have forgotten this epoch.
      const current = "SELECT FROM runs WHERE id = $1 AND epoch <= $2 FOR SHARE";
      if (!(await hasRows(transaction, current, [runId, epoch]))) return false;
      if (removed === "all") await transaction.query("DELETE FROM tiles WHERE run_id = $1", [runId]);
      else if (removed.length > 0) await deleteTiles(transaction, runId, removed);
      if (added.length > 0) await insertTiles(transaction, runId, added);
      return true;
    },
    { idempotent: true },
  );
}

export async function listTiles(catalog: Queryable, runId: string): Promise<RecordEntry[]> {
  const rows = await catalog.query<Omit<RecordEntry, "area"> & RecordEntry["area"]>(
    `SELECT partition, byte_offset AS offset, byte_length AS length, kind, first_row AS row, first_column AS column,
            row_count AS rows, column_count AS columns, done, empty, failed, reused
     FROM tiles WHERE run_id = $1 ORDER BY partition, byte_offset`,
    [runId],
  );
  return rows.map(({ row, column, rows, columns, done, ...entry }) => ({
    area: { row, column, rows, columns, done },
    ...entry,
  }));
}

async function insertTiles(catalog: Queryable, runId: string, entries: RecordEntry[]): Promise<void> {
  const areas = entries.map(({ area }) => area);
  // The driver would quote and escape each number.
  const unquoted = (numbers: unknown[]): string => `{${numbers.join()}}`;
  await catalog.query(
    `INSERT INTO tiles (run_id, partition, kind, byte_offset, byte_length, empty, failed, reused,
                        first_row, first_column, row_count, column_count, done)
     SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::boolean[],
       $9::bigint[], $10::bigint[], $11::bigint[], $12::bigint[], $13::bigint[])
     ON CONFLICT DO NOTHING`,
    [
      runId,
      ...columnsOf(entries, "partition", "kind"),
      ...columnsOf(entries, "offset", "length", "empty", "failed", "reused").map(unquoted),
      ...columnsOf(areas, "row", "column", "rows", "columns", "done").map(unquoted),
    ],
  );
}

async function deleteTiles(catalog: Queryable, runId: string, entries: RecordEntry[]): Promise<void> {
  await catalog.query(
    "DELETE FROM tiles WHERE run_id = $1 AND (partition, byte_offset) IN (SELECT * FROM unnest($2::text[], $3::bigint[]))",
    [runId, ...columnsOf(entries, "partition", "offset")],
  );
}

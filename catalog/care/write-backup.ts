import { escapeIdentifier } from "pg";
import type { Queryable } from "../catalog.js";
import { appliedMigrations } from "../migrate.js";
import { FORMAT, type Header, type Table, VERSION, writeBackupFile } from "./backup-file.js";
import { changeStamp, describeSequences, describeTables, pinTextFormats, qualified } from "./describe-schema.js";

const PAGE_BYTES = 2 ** 22;
const MAX_BLOCKS = 64;

export interface BackupSummary {
  tables: number;
  rows: number;
}

/** Writes the whole catalog as of one moment. It must be the first thing that its transaction does. */
export async function writeBackup(transaction: Queryable, file: string): Promise<BackupSummary & { stamp: string }> {
  await transaction.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  await pinTextFormats(transaction);
  await transaction.query("SET LOCAL enable_seqscan = off; SET LOCAL jit = off");
  const header: Header = {
    format: FORMAT,
    version: VERSION,
    createdAt: new Date().toISOString(),
    migrations: await appliedMigrations(transaction),
    tables: await describeTables(transaction),
    sequences: await describeSequences(transaction),
  };
  // A table that is rewritten meanwhile would look empty to this snapshot.
  await transaction.query(
    `LOCK ${["schema_migrations", ...header.tables.map(qualified)].join(", ")} IN ACCESS SHARE MODE`,
  );
  const summary = { tables: header.tables.length, rows: 0, stamp: await changeStamp(transaction) };
  async function* text(): AsyncGenerator<string> {
    yield `${JSON.stringify(header)}\n`;
    for (const table of header.tables) {
      let rows = 0;
      for await (const page of readRows(transaction, table)) {
        rows += page.rows;
        yield page.lines;
      }
      yield `${JSON.stringify({ rows })}\n`;
      summary.rows += rows;
    }
  }
  await writeBackupFile(file, text());
  return summary;
}

interface Page {
  rows: number;
  lines: string;
}

/** By ranges of the table's blocks, each as one text, which costs a third of what a cursor's rows do. */
async function* readRows(transaction: Queryable, table: Table): AsyncGenerator<Page> {
  const values = table.columns
    .filter(({ generated }) => !generated)
    .map(({ name }) => `${escapeIdentifier(name)}::text`);
  const [{ blocks }] = await transaction.query<{ blocks: number }>(
    "SELECT pg_relation_size($1::regclass) / current_setting('block_size')::integer AS blocks",
    [qualified(table)],
  );
  for (let start = 0, step = 1; start < blocks; ) {
    const [page] = await transaction.query<Page>(
      `SELECT count(*) AS rows, coalesce(string_agg(to_json(ARRAY[${values.join(", ")}]::text[])::text || E'\\n', ''), '') AS lines
       FROM ONLY ${qualified(table)} WHERE ctid >= '(${start},0)' AND ctid < '(${start + step},0)'`,
    );
    start += step;
    if (page.rows === 0) continue;
    yield page;
    // A block can point to values far larger than itself.
    step = Math.min(MAX_BLOCKS, step * 2, Math.ceil((step * PAGE_BYTES) / page.lines.length));
  }
}

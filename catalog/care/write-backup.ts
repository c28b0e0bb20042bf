import { escapeIdentifier } from "pg";
import type { Queryable } from "../catalog.js";
import { appliedMigrations } from "../migrate.js";
import { FORMAT, type Header, type Table, VERSION, writeBackupFile } from "./backup-file.js";
import { changeStamp, describeSequences, describeTables, pinTextFormats, qualified } from "./describe-schema.js";

const PAGE_BYTES = 2 ** 22;
const MAX_PAGE_ROWS = 5000;

export interface BackupSummary {
  tables: number;
  rows: number;
}

/** Writes the whole catalog as of one moment. It must be the first thing that its transaction does. */
export async function writeBackup(transaction: Queryable, file: string): Promise<BackupSummary & { stamp: string }> {
  await transaction.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  await pinTextFormats(transaction);
  const header: Header = {
    format: FORMAT,
    version: VERSION,
    createdAt: new Date().toISOString(),
    migrations: await appliedMigrations(transaction),
    tables: await describeTables(transaction),
    sequences: await describeSequences(transaction),
  };
  const summary = { tables: header.tables.length, rows: 0, stamp: await changeStamp(transaction) };
  async function* text(): AsyncGenerator<string> {
    yield `${JSON.stringify(header)}\n`;
    for (const table of header.tables) {
      let rows = 0;
      for await (const page of readRows(transaction, table)) {
        rows += page.length;
        yield `${page.join("\n")}\n`;
      }
      yield `${JSON.stringify({ rows })}\n`;
      summary.rows += rows;
    }
  }
  await writeBackupFile(file, text());
  return summary;
}

async function* readRows(transaction: Queryable, table: Table): AsyncGenerator<string[]> {
  const values = table.columns
    .filter((column) => !column.generated)
    .map(({ name }) => `${escapeIdentifier(name)}::text`);
  await transaction.query(
    `DECLARE backup NO SCROLL CURSOR FOR
     SELECT to_json(ARRAY[${values.join(", ")}]::text[])::text AS line FROM ONLY ${qualified(table)}`,
  );
  for (let wanted = 20; ; ) {
    const page = (await transaction.query<{ line: string }>(`FETCH ${wanted} FROM backup`)).map((row) => row.line);
    if (page.length > 0) yield page;
    if (page.length < wanted) break;
    const bytes = page.reduce((sum, line) => sum + line.length, 0);
    wanted = Math.min(MAX_PAGE_ROWS, Math.ceil((wanted * PAGE_BYTES) / bytes));
  }
  await transaction.query("CLOSE backup");
}

// The thread in which PGlite runs.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { parentPort } from "node:worker_threads";
import { MemoryFS, PGlite } from "@electric-sql/pglite";
import { messageOf } from "../../common/errors.js";
import { userName } from "../../common/processes.js";
import { writeAtomically } from "../../common/write-atomically.js";
import type { Queryable } from "../catalog.js";
import { applyMigration, knownMigrations } from "../migrate.js";
import { DurableFS } from "./durable-fs.js";
import type { Reply, Request } from "./engine-thread.js";
import { verifyData } from "./verify.js";

const SETTINGS = [
  // Only the log's fatal lines are of use, and the write-ahead log counts against users' quotas.
  "log_min_messages=fatal",
  "max_wal_size=64MB",
  "min_wal_size=2MB",
  // PGlite writes to all of this memory at every start. The system's page cache holds what does not fit.
  "shared_buffers=16MB",
  // PGlite's fdatasync does nothing.
  "wal_sync_method=fsync",
  // Postgres cannot see the real limit on descriptors, which is 256 on some login nodes.
  "max_files_per_process=128",
];

/** `-F` would turn fsync off. */
const START = [
  ...PGlite.defaultStartParams.filter((word) => word !== "-F"),
  ...SETTINGS.flatMap((setting) => ["-c", setting]),
];

let postgres: PGlite;

const session: Queryable = {
  async query<Row extends object>(sql: string, parameters?: unknown[]): Promise<Row[]> {
    const result = parameters ? await postgres.query(sql, parameters) : (await postgres.exec(sql)).at(-1);
    return (result?.rows ?? []) as Row[];
  },
};

parentPort?.on("message", (request: Request) => {
  serve(request).then(
    (bytes) => send({ bytes: bytes ?? undefined }),
    (error: unknown) => send({ error: messageOf(error) }),
  );
});

function send(reply: Reply): void {
  parentPort?.postMessage(reply);
}

async function serve(request: Request): Promise<Uint8Array | void> {
  switch (request.do) {
    case "execute":
      return execute(request.bytes);
    case "open":
      return open(request.data);
    case "verify":
      return verifyData(session);
    case "stamp":
      return stamp();
    case "vacuum":
      return vacuum();
    case "back-up":
      return backUp(request.file);
    case "restore":
      return restore(request.file);
    case "close":
      return postgres.close();
    case "make-template":
      return makeTemplate(request.file, request.bare);
  }
}

async function execute(bytes: Uint8Array): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  // The chunks are views of Postgres's memory, which it reuses.
  await postgres.execProtocolRawStream(bytes, { syncToFs: false, onRawData: (chunk) => chunks.push(chunk.slice()) });
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

async function open(dataDir: string): Promise<void> {
  postgres = await PGlite.create({
    dataDir,
    fs: new DurableFS(dataDir, (error) => send({ refusal: messageOf(error) })),
    startParams: START,
    onStderr(log) {
      send({ log });
      // PGlite would carry on, or spin, in a Postgres that has given up.
      if (/\] (FATAL|PANIC): /.test(log)) process.exit(1);
      return false;
    },
  });
  await becomeUser();
}

/** So that `current_user` names the person, as it does on a server. */
async function becomeUser(): Promise<void> {
  const name = userName();
  const { rows } = await postgres.query<{ role: string; known: boolean }>(
    "SELECT quote_ident($1) AS role, EXISTS (SELECT FROM pg_roles WHERE rolname = $1::name) AS known",
    [name],
  );
  const [{ role, known }] = rows;
  if (!known) await postgres.exec(`CREATE ROLE ${role} SUPERUSER`);
  await postgres.exec(`SET SESSION AUTHORIZATION ${role}`);
}

async function stamp(): Promise<Uint8Array> {
  const { changeStamp } = await import("../care/describe-schema.js");
  return new TextEncoder().encode(`${postgres.dataDir} ${await changeStamp(session)}`);
}

async function vacuum(): Promise<Uint8Array> {
  const { describeTables, qualified } = await import("../care/describe-schema.js");
  // Tables never shrink, so that one that has is known to be damaged.
  await postgres.exec("VACUUM (TRUNCATE false)");
  // A bare ANALYZE spends most of its time on Postgres's own tables.
  await postgres.exec(`ANALYZE ${(await describeTables(session)).map(qualified).join(", ")}`);
  return stamp();
}

async function backUp(file: string): Promise<void> {
  const { writeBackup } = await import("../care/write-backup.js");
  await inTransaction(() => writeBackup(session, file));
}

async function restore(file: string): Promise<void> {
  const { restoreBackup } = await import("../care/restore-backup.js");
  await inTransaction(() => restoreBackup(session, "embedded", file));
}

async function inTransaction(work: () => Promise<unknown>): Promise<void> {
  await postgres.exec("BEGIN");
  try {
    await work();
    await postgres.exec("COMMIT");
  } catch (error) {
    await postgres.exec("ROLLBACK");
    throw error;
  }
}

async function makeTemplate(file: string, bare: string): Promise<void> {
  if (!existsSync(bare)) {
    postgres = await PGlite.create({
      fs: new PackedFS(bare),
      initDbStartParams: ["--wal-segsize=1"],
      startParams: START,
    });
    // Two thirds of the files belong to databases that are never used.
    await postgres.exec("UPDATE pg_database SET datistemplate = false");
    await postgres.exec("DROP DATABASE template0");
    await postgres.exec("DROP DATABASE template1");
    await postgres.close();
  }
  const loadDataDir = new Blob([await readFile(bare)], { type: "application/gzip" });
  postgres = await PGlite.create({ fs: new PackedFS(file), loadDataDir, startParams: START });
  for (const name of knownMigrations()) await inTransaction(() => applyMigration(session, name));
  await postgres.close();
}

/**
 * A data folder in memory, which is written as a tarball once Postgres has shut down. One that was packed while open
 * would be recovered as from a crash, and synced file by file, in each new workspace.
 */
class PackedFS extends MemoryFS {
  constructor(private readonly file: string) {
    super();
  }

  override async closeFs(): Promise<void> {
    const tarball = await this.dumpTar("template", "gzip");
    await writeAtomically(this.file, new Uint8Array(await tarball.arrayBuffer()));
    await super.closeFs();
  }
}

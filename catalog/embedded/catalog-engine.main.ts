// The thread in which PGlite runs.
import { readFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { parentPort } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { messageOf } from "../../common/errors.js";
import type { Reply, Request } from "./engine-thread.js";

// Only the log's fatal lines are of use, and the write-ahead log counts against users' quotas.
const SETTINGS = ["log_min_messages=fatal", "max_wal_size=64MB", "min_wal_size=2MB"];

const START = [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])];

let postgres: PGlite;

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
      return open(request.data, request.seed);
    case "verify":
      return verify();
    case "close":
      return postgres.close();
    case "make-template":
      return makeTemplate(request.file);
  }
}

async function execute(bytes: Uint8Array): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  // The chunks are views of Postgres's memory, which it reuses.
  await postgres.execProtocolRawStream(bytes, { syncToFs: false, onRawData: (chunk) => chunks.push(chunk.slice()) });
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

async function open(dataDir: string, seed?: string): Promise<void> {
  postgres = await PGlite.create({
    dataDir,
    loadDataDir: seed === undefined ? undefined : new Blob([await readFile(seed)], { type: "application/gzip" }),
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

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return `uid${process.getuid?.()}`;
  }
}

/** Reads every page of every table and index, which checks its checksum. */
async function verify(): Promise<void> {
  const { rows } = await postgres.query<{ name: string }>(
    "SELECT oid::regclass::text AS name FROM pg_class WHERE relkind IN ('r', 't') AND relpersistence = 'p'",
  );
  for (const { name } of rows) await postgres.exec(`SELECT count(*) FROM ${name}`);
}

async function makeTemplate(file: string): Promise<void> {
  const empty = await PGlite.create({ initDbStartParams: ["--wal-segsize=1"], startParams: START });
  // Two thirds of the files belong to databases that are never used.
  await empty.exec("UPDATE pg_database SET datistemplate = false");
  await empty.exec("DROP DATABASE template0");
  await empty.exec("DROP DATABASE template1");
  const tarball = await empty.dumpDataDir("gzip");
  await empty.close();
  const { default: writeFileAtomic } = await import("write-file-atomic");
  await writeFileAtomic(file, Buffer.from(await tarball.arrayBuffer()));
}

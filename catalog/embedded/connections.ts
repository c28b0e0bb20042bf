import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "pg";
import { makeDurableFolder } from "../../common/durable.js";
import { codeOf, failure, isDiskFull, messageOf, PairgridError } from "../../common/errors.js";
import { adviceOnLimit, lackOfSpace, softLimit } from "../../common/limits.js";
import { packagePath } from "../../common/paths.js";
import { type Connections, createPool } from "../pool.js";
import { catalogFolder, SOCKET_PORT, warningFile, workspaceId } from "./layout.js";
import { type Owner, readLock, SILENT_SECONDS } from "./lock.js";
import { movedTo } from "./moved.js";
import { CANNOT_OPEN } from "./wire.js";

/** Long enough for a process that has stalled to be taken over. */
const PATIENCE_SECONDS = SILENT_SECONDS + 30;
const MAX_STARTS = 5;
const HOPELESS = [CANNOT_OPEN, "EACCES", "EROFS", "ENOTDIR", "EMFILE"];

/** Another host that shares the workspace's folder has its embedded catalog open. */
export class HeldElsewhereError extends PairgridError {
  constructor(
    readonly host: string,
    home: string,
  ) {
    super(
      "failed",
      `the workspace ${home} is in use on ${host}`,
      `Give this command on ${host}, or try again a minute after the last command there has ended. ` +
        `If that host is down, the workspace is free after ${SILENT_SECONDS / 60} minutes.`,
    );
  }
}

/** Connections to the workspace's catalog process, which is started whenever there is none. */
export function embeddedConnections(home: string, warn: (text: string) => void): Connections {
  const folder = catalogFolder(home);
  let current: Promise<Pool> | undefined;
  let made = false;
  let closed = false;
  /** Since the last connection. */
  let starts = 0;

  async function findOwner(): Promise<Owner> {
    for (; ; starts++) {
      const lock = readLock(folder);
      if (lock.state === "here") return lock.owner;
      if (lock.state === "elsewhere") throw new HeldElsewhereError(lock.owner.host, home);
      if (starts >= MAX_STARTS) throw cannotOpen(home, "its process keeps ending, as one does that is out of memory");
      await startProcess(home);
    }
  }

  async function open(): Promise<Pool> {
    if (made && !existsSync(home)) throw failure(`the workspace ${home} has been removed`);
    await makeDurableFolder(folder, 0o700);
    made = true;
    const { socketFolder } = await findOwner();
    const address = { host: socketFolder, port: SOCKET_PORT, database: workspaceId(folder), user: "pairgrid" };
    // Idle connections stay open: they are what keeps the process from exiting.
    const pool = await createPool({ ...address, ssl: false, max: 4, idleTimeoutMillis: 0 }, PATIENCE_SECONDS);
    return pool.on("connect", () => {
      starts = 0;
      passOnWarning(folder, warn);
    });
  }

  return {
    async acquire() {
      const deadline = Date.now() + PATIENCE_SECONDS * 1000;
      for (;;) {
        if (closed) throw new Error("the catalog is closed");
        if (movedTo(folder)) throw failure("the catalog has just moved to a server", "Give the command again.");
        const opening = (current ??= open());
        try {
          return await (await opening).connect();
        } catch (error) {
          if (current === opening) current = undefined;
          if (error instanceof PairgridError) {
            starts = 0;
            throw error;
          }
          const hopeless = HOPELESS.includes(codeOf(error) ?? "") || isDiskFull(error);
          if (hopeless || Date.now() > deadline) throw cannotOpen(home, messageOf(error));
          await sleep(50);
        }
      }
    },
    async close() {
      closed = true;
      await (await current?.catch(() => undefined))?.end();
    },
  };
}

/** Returns once the process listens, or has found that another got there first. */
async function startProcess(home: string): Promise<void> {
  const lack = lackOfSpace("the embedded catalog");
  if (lack) throw failure(lack);
  const { execa } = await import("execa");
  // V8 reserves 10 GB round WebAssembly's memory, unless it may check the bounds itself.
  const flags = Number.isFinite(softLimit("address space")) ? ["--disable-wasm-trap-handler"] : [];
  const child = execa(process.execPath, [...flags, packagePath("dist", "catalog.main.js"), catalogFolder(home)], {
    cwd: "/",
    detached: true,
    cleanup: false,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
    buffer: false,
    reject: false,
    // A debugger or loader meant for the command must not follow into a process that outlives it.
    // Each of the C library's arenas takes 64 MB of address space.
    // Given extra certificates, Node would parse them and all its own before it starts.
    env: { NODE_OPTIONS: "", MALLOC_ARENA_MAX: "2", NODE_EXTRA_CA_CERTS: undefined },
  });
  const report = child.stdio[3];
  let problem = "";
  report.on("data", (text: Buffer) => {
    problem += text.toString();
  });
  await once(report, "end");
  report.destroy();
  child.unref();
  if (problem) throw cannotOpen(home, problem);
}

function cannotOpen(home: string, cause: string): Error {
  const advice = /\bE(ACCES|PERM|ROFS|NOTDIR)\b|permission denied/i.test(cause)
    ? "The folder must be yours to write. PAIRGRID_HOME chooses another."
    : adviceOnLimit(cause);
  return failure(`cannot open the catalog in ${home}: ${cause}`, advice);
}

function passOnWarning(folder: string, warn: (text: string) => void): void {
  let text: string;
  try {
    text = readFileSync(warningFile(folder), "utf8");
    rmSync(warningFile(folder));
  } catch {
    // There is none, or another client took it.
    return;
  }
  for (const line of text.trimEnd().split("\n")) warn(line);
}

import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "pg";
import { codeOf, failure, messageOf, PairgridError } from "../../common/errors.js";
import { packagePath } from "../../common/paths.js";
import { withDiskCode } from "../full-disk.js";
import { type Connections, createPool } from "../pool.js";
import { catalogFolder, SOCKET_PORT, warningFile, workspaceId } from "./layout.js";
import { type Owner, readLock, SILENT_SECONDS } from "./lock.js";
import { movedTo } from "./moved.js";
import { CANNOT_OPEN } from "./wire.js";

/** Long enough for a process that has stalled to be taken over. */
const PATIENCE_SECONDS = SILENT_SECONDS + 30;
const MAX_STARTS = 5;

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

  async function open(): Promise<Pool> {
    if (made && !existsSync(home)) throw failure(`the workspace ${home} has been removed`);
    mkdirSync(folder, { recursive: true });
    made = true;
    const { socketFolder } = await findOwner(home);
    const address = { host: socketFolder, port: SOCKET_PORT, database: workspaceId(folder), user: "pairgrid" };
    // Idle connections stay open: they are what keeps the process from exiting.
    const pool = await createPool({ ...address, ssl: false, max: 4, idleTimeoutMillis: 0 }, PATIENCE_SECONDS);
    return pool.on("connect", () => passOnWarning(folder, warn));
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
          if (error instanceof PairgridError) throw error;
          const hopeless = [CANNOT_OPEN, "EACCES", "EROFS", "ENOTDIR", "ENOSPC", "EDQUOT"].includes(
            codeOf(error) ?? "",
          );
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

async function findOwner(home: string): Promise<Owner> {
  for (let starts = 0; starts < MAX_STARTS; starts++) {
    const lock = readLock(catalogFolder(home));
    if (lock.state === "here") return lock.owner;
    if (lock.state === "elsewhere") throw new HeldElsewhereError(lock.owner.host, home);
    await startProcess(home);
  }
  throw cannotOpen(home, "its process keeps ending");
}

/** Returns once the process listens, or has found that another got there first. */
async function startProcess(home: string): Promise<void> {
  const { execa } = await import("execa");
  const child = execa(process.execPath, [packagePath("dist", "catalog.main.js"), catalogFolder(home)], {
    cwd: "/",
    detached: true,
    cleanup: false,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
    buffer: false,
    reject: false,
    // A debugger or loader meant for the command must not follow into a process that outlives it.
    env: { NODE_OPTIONS: "" },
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
  const advice = "The folder must be yours to write, with room on its disk. PAIRGRID_HOME chooses another.";
  return withDiskCode(failure(`cannot open the catalog in ${home}: ${cause}`, advice));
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

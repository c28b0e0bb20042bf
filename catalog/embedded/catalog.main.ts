// The background process that owns a workspace's embedded catalog. Its argument is the catalog's folder. It closes
// descriptor 3 once it listens or has lost the race for the lock, after writing there why it could do neither.
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, rmdirSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../common/errors.js";
import { DataFolder } from "./data-folder.js";
import { Engine } from "./engine.js";
import { Gateway } from "./gateway.js";
import { SOCKET_NAME } from "./layout.js";
import { Lock } from "./lock.js";
import { movedFile } from "./moved.js";
import { Upkeep } from "./upkeep.js";

const REPORT = 3;
const TICK_MS = 1000;
const LINGER_SECONDS = Number(process.env.PAIRGRID_CATALOG_LINGER || 60);

process.umask(0o077);
try {
  await start(process.argv[2]);
  closeSync(REPORT);
} catch (error) {
  writeSync(REPORT, messageOf(error));
  process.exit(1);
}

async function start(folder: string): Promise<void> {
  // Not TMPDIR, which on a cluster is often shared, gone with the job, or too long for a socket's path.
  const socketFolder = mkdtempSync("/tmp/pairgrid-");
  process.on("exit", () => removeSocket(socketFolder));
  const lock = Lock.take(folder, socketFolder);
  if (!lock) return;
  const { state, owner: previous } = lock.found;
  if (state === "dead" && previous) removeSocket(previous.socketFolder);

  const confirmOwnership = (): void => {
    if (!lock.isHeld()) process.exit(0);
  };
  const beat = (): void => {
    if (!lock.beat()) process.exit(0);
  };
  const data = new DataFolder(folder, confirmOwnership);
  if (state === "abandoned") data.seize();
  // The delay lets the client that started this process connect and hear why it failed.
  const giveUp = (): void => void setTimeout(() => engine.hasFailed && process.exit(1), 1000);
  const engine: Engine = new Engine(data, state === "abandoned", giveUp);
  const isRetired = (): boolean => existsSync(movedFile(folder));
  const gateway = new Gateway({ engine, workspace: lock.owner.workspace, confirmOwnership: beat, isRetired });
  const upkeep = new Upkeep(folder, engine);
  engine.ready().catch(() => undefined);
  const socket = join(socketFolder, SOCKET_NAME);
  await once(gateway.server.listen(socket), "listening");

  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    await gateway.close();
    await upkeep.run();
    await engine.close();
    clearInterval(ticker);
    lock.release();
    process.exit(0);
  };
  const requestStop = (): void => {
    stopping ??= stop();
  };
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, requestStop);

  const startedAt = gateway.lastActive;
  const ticker = setInterval(() => {
    confirmOwnership();
    beat();
    gateway.tick();
    if (upkeep.claimIfDue()) void gateway.turns(() => upkeep.run());
    const awaitsFirstClient = gateway.lastActive === startedAt && Date.now() - startedAt < 30_000;
    const idle = gateway.clients.size === 0 && Date.now() - gateway.lastActive > LINGER_SECONDS * 1000;
    // Without its socket, which a cleaner of /tmp may remove, the process is of no use to new clients.
    if ((idle && !awaitsFirstClient) || !existsSync(socket) || isRetired()) requestStop();
  }, TICK_MS);
}

function removeSocket(socketFolder: string): void {
  try {
    rmSync(join(socketFolder, SOCKET_NAME), { force: true });
    rmdirSync(socketFolder);
  } catch {
    // It is gone already, or is another user's.
  }
}

import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { catalogFolder } from "../../catalog/embedded/layout.js";
import { lockFile, readLock } from "../../catalog/embedded/lock.js";
import type { RunStatus } from "../../index.js";
import type { Dice } from "./dice.js";
import { type Trial, until } from "./trial.js";

/** Strikes a run that is at work. False if there was nothing to strike. */
export type Fault = (trial: Trial, now: RunStatus, dice: Dice) => Promise<boolean>;

export function signal(pid: number | undefined, name: NodeJS.Signals): boolean {
  try {
    return pid !== undefined && process.kill(pid, name);
  } catch {
    // It has ended already.
    return false;
  }
}

async function stopMaster(trial: Trial, name: NodeJS.Signals, ending: RegExp): Promise<boolean> {
  trial.excuse(ending);
  if (!signal(trial.masterPid, name)) return false;
  return until("the master to stop", async () => !trial.hasMaster);
}

/** No packet passes between the master and its workers, and neither side is told. */
async function partition(trial: Trial, seconds: number): Promise<boolean> {
  const link = (state: string): Promise<{ failed: boolean }> =>
    execa("nsenter", ["--net", `--target=${trial.masterPid}`, "ip", "link", "set", "lo", state], { reject: false });
  if ((await link("down")).failed) return false;
  await sleep(seconds * 1000);
  await link("up");
  return true;
}

/** Counts only if the run met the full disk. */
const fillDisk: Fault = async (trial) => {
  const ballast = join(trial.site.disk.path, "ballast");
  trial.excuse(/^130: .*is full/s);
  // Files that the run frees are taken too, and so are the last blocks, which a large write leaves.
  for (const end = Date.now() + 15_000; trial.hasMaster && Date.now() < end; await sleep(250))
    for (const size of ["1M", "4k"])
      await execa("dd", ["if=/dev/zero", `of=${ballast}`, `bs=${size}`, "oflag=append", "conv=notrunc"], {
        reject: false,
      });
  rmSync(ballast);
  return trial.wasStopped;
};

/** Under a live master, so that the export must notice; a top-k's next checkpoint may mend it first. */
const damagePartition: Fault = async (trial, _, dice) => {
  const folder = join(trial.site.workspace.store, "matrices");
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = names.filter((name) => name.endsWith(".tiles")).map((name) => join(folder, name));
  if (files.length === 0) return false;
  const file = dice.pick(files.sort());
  const damage = dice.pick([
    flipByte,
    (path: string, at: number) => truncateSync(path, at),
    (path: string) => rmSync(path),
  ]);
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (!size) return false;
  trial.excuse(/^3: .*resume/s);
  damage(file, dice.below(size));
  return dice.below(2) === 0 || stopMaster(trial, "SIGKILL", /^SIGKILL/);
};

function flipByte(path: string, at: number): void {
  const file = openSync(path, "r+");
  writeSync(file, Buffer.of(readFileSync(file)[at] ^ 0xff), 0, 1, at);
  closeSync(file);
}

/** Every process ends at once, and the disk keeps only what had reached the device. */
const cutPower: Fault = async (trial, _, dice) => {
  const { site } = trial;
  const signalAll = (name: NodeJS.Signals): number[] => site.pids.filter((pid) => signal(pid, name));
  trial.excuse(/^SIGKILL/);
  if (!signalAll("SIGSTOP").includes(trial.masterPid)) {
    signalAll("SIGCONT");
    return false;
  }
  await site.disk.cutOff();
  await until("the host to go down", async () => signalAll("SIGKILL").length === 0 && site.disk.unmount());
  await site.disk.mount();
  // After a quick start, the catalog's last owner cannot be told from one on another host of the same name.
  if (dice.below(2) === 0) disownCatalog(catalogFolder(site.workspace.home));
  return until("the master to stop", async () => !trial.hasMaster);
};

function disownCatalog(folder: string): void {
  const { owner, generation } = readLock(folder);
  if (!owner) return;
  writeFileSync(lockFile(folder, generation), JSON.stringify({ ...owner, boot: "earlier" }));
  rmSync(owner.socketFolder, { recursive: true, force: true });
}

export const FAULTS = {
  "worker killed": async (_, { workers }, dice) => signal(dice.pick(workers).pid, "SIGKILL"),
  "worker evicted": async (_, { workers }, dice) => signal(dice.pick(workers).pid, "SIGTERM"),
  "master killed": (trial) => stopMaster(trial, "SIGKILL", /^SIGKILL/),
  "master interrupted": (trial) => stopMaster(trial, "SIGINT", /^130/),
  "catalog killed": async ({ site }) => signal(site.catalogPid, "SIGKILL"),
  "catalog restarted": async ({ site }) => signal(site.catalogPid, "SIGTERM"),
  "short partition": (trial, _, dice) => partition(trial, 1 + dice.below(3)),
  // Longer than the master waits for a heartbeat.
  "long partition": (trial) => partition(trial, 22),
  "disk filled": fillDisk,
  "partition file damaged": damagePartition,
  "power cut": cutPower,
} satisfies Record<string, Fault>;

export type FaultKind = keyof typeof FAULTS;

import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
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
  const ballast = join(trial.site.disk, "ballast");
  trial.excuse(/^130: .*is full/s);
  // Files that the run frees are taken too.
  for (const end = Date.now() + 15_000; trial.hasMaster && Date.now() < end; await sleep(250))
    await execa("dd", ["if=/dev/zero", `of=${ballast}`, "bs=1M", "oflag=append", "conv=notrunc"], { reject: false });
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
} satisfies Record<string, Fault>;

export type FaultKind = keyof typeof FAULTS;

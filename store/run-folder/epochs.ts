import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Dependency } from "../../common/dependency.js";
import { sync } from "../../common/durable.js";
import { codeOf, inputError } from "../../common/errors.js";
import { identify, type ProcessId } from "../../common/processes.js";
import { writeAtomically } from "../../common/write-atomically.js";
import type { RunFolder } from "./run-folder.js";
import type { RunStatus } from "./status.js";

const DEPENDENCIES = "dependencies.json";
const SYNCED_STATUS = "status.synced.json";

/**
 * `cancel` asks the master to stop; `tidy` says that the epoch has left no job behind; `stale` says that the function
 * was found to be no longer the one that the cells came from; `similarity` says that a function that is taken for a
 * distance scored items higher against themselves than against others.
 */
type Flag = "cancel" | "tidy" | "stale" | "similarity";

/** How a master was asked to run, so that `resume` can do the same. */
export interface EpochSettings {
  /** As `--pool` takes it. */
  pool: string;
  workers?: number;
  cores?: number;
  out?: { path: string; format?: string; value?: string };
  onFinish?: { command: string; cwd: string };
}

export interface EpochRecord extends EpochSettings, ProcessId {
  /** Recorded before any job is submitted, so that the next master can cancel what this one leaves. */
  tag: string;
  /** Likewise each pool that it has opened, in order. Format 1 has `pool` alone. */
  opened?: string[];
}

/** Two pools may be one scheduler, so the jobs of each pool that an epoch opens have a tag of their own. */
export function poolTag(tag: string, place: number): string {
  return place === 0 ? tag : `${tag}-${place}`;
}

/** One master's turn at a run. It writes only under its own number, so one that wakes from a stall harms nothing. */
export class Epoch {
  #refreshing?: Promise<void>;

  constructor(
    private readonly runPath: string,
    readonly number: number,
  ) {}

  /** Oldest first. */
  static async all(runPath: string): Promise<Epoch[]> {
    const numbers = (await readdir(runPath)).flatMap((name) => /^epoch-(\d+)$/.exec(name)?.[1] ?? []).map(Number);
    return numbers.sort((a, b) => a - b).map((number) => new Epoch(runPath, number));
  }

  /** Refuses if another master has just taken that number. */
  static async begin(
    { path: runPath, key, manifest }: RunFolder,
    number: number,
    settings: EpochSettings & Pick<EpochRecord, "opened">,
  ): Promise<Epoch> {
    const epoch = new Epoch(runPath, number);
    try {
      await mkdir(epoch.path());
    } catch (error) {
      throw codeOf(error) === "EEXIST" ? alreadyRunning({ name: manifest.name, master: null }) : error;
    }
    const record: EpochRecord = { ...settings, tag: epoch.tag(key), ...identify() };
    await writeAtomically(epoch.path("master.json"), JSON.stringify(record));
    // Were the number lost in a power cut, the next master would take it again, and meet this one's partitions.
    await sync(runPath);
    return epoch;
  }

  path(...parts: string[]): string {
    return join(this.runPath, `epoch-${this.number}`, ...parts);
  }

  /** Marks the epoch's jobs. */
  tag(runKey: string): string {
    return `pairgrid-${runKey}-${this.number}`;
  }

  get superseded(): boolean {
    return existsSync(new Epoch(this.runPath, this.number + 1).path());
  }

  record(): Promise<EpochRecord | undefined> {
    return this.#read("master.json");
  }

  /** For a master whose pools have changed. */
  async amend(change: Partial<Pick<EpochRecord, "pool" | "opened">>): Promise<void> {
    const record = JSON.parse(await readFile(this.path("master.json"), "utf8")) as EpochRecord;
    await writeAtomically(this.path("master.json"), JSON.stringify({ ...record, ...change }));
  }

  async status(): Promise<RunStatus | undefined> {
    return (await this.#read<RunStatus>("status.json")) ?? this.#read(SYNCED_STATUS);
  }

  /** A power cut can leave the refreshed status empty. This copy then keeps the attempt's account. */
  async syncStatus(status: RunStatus): Promise<void> {
    await writeAtomically(this.path(SYNCED_STATUS), JSON.stringify(status)).catch(() => undefined);
  }

  /** For the status of a master at work, which need not be durable. Skipped while the last is being written. */
  refreshStatus(status: RunStatus): Promise<void> {
    this.#refreshing ??= writeFile(this.path("status.new"), JSON.stringify(status))
      .then(() => rename(this.path("status.new"), this.path("status.json")))
      // A master that cannot write its status is seen to be dead, so a full disk need not stop the run from here.
      .catch(() => undefined)
      .finally(() => {
        this.#refreshing = undefined;
      });
    return this.#refreshing;
  }

  /** For the status that a master ends with. */
  async writeStatus(status: RunStatus): Promise<void> {
    await this.#refreshing;
    await writeAtomically(this.path("status.json"), JSON.stringify(status));
  }

  /** Undefined if the epoch has stored no cell of a user's function. */
  dependencies(): Promise<Dependency[] | undefined> {
    return this.#read(DEPENDENCIES);
  }

  writeDependencies(record: Dependency[]): Promise<void> {
    return writeAtomically(this.path(DEPENDENCIES), JSON.stringify(record));
  }

  async mark(flag: Flag): Promise<void> {
    await writeFile(this.path(flag), "");
  }

  has(flag: Flag): boolean {
    return existsSync(this.path(flag));
  }

  /** A crash can leave either file missing or cut short. */
  #read<Value>(name: string): Promise<Value | undefined> {
    return readFile(this.path(name), "utf8")
      .then((text): Value => JSON.parse(text))
      .catch(() => undefined);
  }
}

export function alreadyRunning({ name, master }: Pick<RunStatus, "name" | "master">): Error {
  const where = master ? ` on ${master.host} (pid ${master.pid})` : "";
  return inputError(
    `${name} is already running${where}`,
    `Watch it with "pairgrid status ${name}", or stop it with "pairgrid cancel ${name}".`,
  );
}

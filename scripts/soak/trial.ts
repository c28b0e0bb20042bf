import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { logs, type RunStatus, status } from "../../index.js";
import { runPath } from "../../store/run-folder/find-run.js";
import type { Command, Site } from "./site.js";
import { WORKERS, type Workload } from "./workloads.js";

const HANG_SECONDS = 180;

/** Waits for an answer, and takes too long a wait for a hang. */
export async function until<Value>(what: string, look: () => Promise<Value | false | undefined>): Promise<Value> {
  for (const end = Date.now() + HANG_SECONDS * 1000; Date.now() < end; await sleep(100)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`waited ${HANG_SECONDS} s for ${what}`);
}

/** One run, through all of its masters. A master may only end in a way that a fault has excused. */
export class Trial {
  resumes = 0;
  /** What its masters logged. It is read when the run ends. */
  log = "";
  #master!: Command;
  #outcome?: Awaited<Command>;
  #excuses: RegExp[] = [];
  readonly #out: string;

  private constructor(
    readonly site: Site,
    readonly name: string,
    private readonly pools: string[],
    extension: string,
  ) {
    this.#out = `${site.disk.path}.result.${extension}`;
  }

  static async start(site: Site, { name, args, pools, extension }: Workload): Promise<Trial> {
    const trial = new Trial(site, name, pools, extension);
    await writeFile(site.brake, "");
    trial.#launch("run", ...args, "--name", name, "--fresh", "--workers", String(WORKERS), "--cores", "1");
    return trial;
  }

  get masterPid(): number {
    return Number(this.#master.pid);
  }

  get hasMaster(): boolean {
    return this.#outcome === undefined;
  }

  get wasStopped(): boolean {
    return !this.hasMaster && this.#outcome?.exitCode !== 0;
  }

  /** Lets the present master end like this: the pattern is held to `SIGNAL-OR-EXIT-CODE: STDERR`. */
  excuse(ending: RegExp): void {
    this.#excuses.push(ending);
  }

  /** The status once each pool has a busy worker and the run has moved on since the call, or nothing if the run is complete. */
  async working(): Promise<RunStatus | undefined> {
    let first: RunStatus | undefined;
    const found = await until(`${this.name} to make progress`, async () => {
      if (this.#isComplete()) return "complete";
      if (!existsSync(runPath(this.site.workspace, this.name))) return undefined;
      const now = await status(this.site.workspace, this.name);
      if (now.master?.pid !== this.masterPid) return undefined;
      first ??= now;
      const busy = now.workers.filter(({ state }) => state === "busy").map(({ pool }) => pool);
      return now.progress > first.progress && this.pools.every((pool) => busy.includes(pool)) && now;
    });
    return found === "complete" ? undefined : found;
  }

  /** Lets the run end, deletes it, and returns the bytes of its export. */
  async finish(): Promise<Buffer> {
    await rm(this.site.brake);
    await until(`${this.name} to end`, async () => this.#isComplete());
    const { cells } = await status(this.site.workspace, this.name);
    if (cells.value + cells.empty + cells.skipped !== cells.total)
      throw new Error(`${this.name} ended with ${JSON.stringify(cells)}`);
    this.log = await logs(this.site.workspace, this.name);
    const bytes = await readFile(this.#out);
    await rm(this.#out);
    const { exitCode, stderr } = await this.site.pairgrid("delete", this.name, "--yes");
    if (exitCode !== 0) throw new Error(`${this.name} cannot be deleted: ${String(stderr)}`);
    return bytes;
  }

  /** Resumes the run if its master has ended early. */
  #isComplete(): boolean {
    if (!this.#outcome) return false;
    const { exitCode, signal, stderr } = this.#outcome;
    if (exitCode === 0) return true;
    const ending = `${signal ?? exitCode}: ${String(stderr)}`;
    if (!this.#excuses.some((excuse) => excuse.test(ending)))
      throw new Error(`the master of ${this.name} ended with ${ending}`);
    this.resumes++;
    this.#launch("resume", this.name);
    return false;
  }

  #launch(...args: string[]): void {
    this.#outcome = undefined;
    this.#excuses = [];
    this.#master = this.site.pairgrid(...args, "--out", this.#out);
    void this.#master.then((outcome) => {
      this.#outcome = outcome;
    });
  }
}

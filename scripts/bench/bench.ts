import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "../../common/paths.js";
import { openWorkspace, type Workspace } from "../../index.js";
import type { Row } from "./case.js";
import type { Machine } from "./machine.js";
import { type Timed, type TimeOptions, timeProgram } from "./time-program.js";

export interface BenchOptions {
  /** Where each case gets a folder. */
  root: string;
  /** Multiplies the size of the work. The targets are set for 1. */
  scale: number;
  machine: Machine;
  /** As the case has it. */
  memoryBytes?: number;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  report(this: void, row: Row): void;
}

/** What a case works with: a folder and a workspace of its own, which are removed after it. */
export class Bench {
  readonly scale: number;
  readonly machine: Machine;
  readonly signal: AbortSignal;
  readonly report: (row: Row) => void;
  readonly #readyBytes: number;
  #workspace?: Promise<Workspace>;

  private constructor(
    readonly folder: string,
    options: BenchOptions,
  ) {
    this.scale = options.scale;
    this.machine = options.machine;
    this.signal = options.signal;
    this.report = options.report;
    this.#readyBytes = (options.memoryBytes ?? 0) * Math.min(1, options.scale);
  }

  static async open(options: BenchOptions): Promise<Bench> {
    return new Bench(await mkdtemp(join(options.root, "pairgrid-bench-")), options);
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  /** A count at this scale. */
  scaled(count: number, least = 1): number {
    return Math.max(least, Math.round(count * this.scale));
  }

  /** The case's workspace, with its embedded catalog running until the case ends. */
  workspace(): Promise<Workspace> {
    this.#workspace ??= openWorkspace({ home: this.path(".pairgrid"), databaseUrl: "" }).then(async (workspace) => {
      await workspace.catalog();
      return workspace;
    });
    return this.#workspace;
  }

  /** Times a program in the case's folder. Throws if it fails. */
  time(program: string, args: string[], options: TimeOptions = {}): Promise<Timed> {
    const env = { PAIRGRID_HOME: this.path(".pairgrid"), PAIRGRID_DATABASE_URL: "", XDG_CONFIG_HOME: this.folder };
    return timeProgram(program, args, {
      cwd: this.folder,
      signal: this.signal,
      readyBytes: this.#readyBytes,
      ...options,
      env: { ...env, ...options.env },
    });
  }

  /** Times the built command with `--json`, in the open workspace. `Json` is what it prints. */
  async pairgrid<Json>(args: string[], options?: TimeOptions): Promise<Timed & { json: Json }> {
    await this.workspace();
    const command = [packagePath("dist", "pairgrid.main.js"), ...args, "--json"];
    const timed = await this.time(process.execPath, command, options);
    return { ...timed, json: JSON.parse(timed.stdout) };
  }

  async close(): Promise<void> {
    await (await this.#workspace?.catch(() => undefined))?.close();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

import { resolve } from "node:path";
import * as z from "zod";
import { inputError } from "../common/errors.js";
import { MOST_WORKER_CORES, MOST_WORKERS } from "../common/limits.js";
import type { ItemSet } from "../formats/items.js";
import { type ReadFlags, readFlagsSchema } from "../formats/reading.js";
import type { FunctionRequest } from "../functions/definition.js";
import type { Pool } from "../scheduler-adapters/pool.js";
import type { Filter } from "../store/matrix/matrix.js";
import type { EpochSettings } from "../store/run-folder/epochs.js";
import type { RunStatus } from "../store/run-folder/status.js";

/** How a caller follows and stops long work. */
export interface Watch {
  /** Stops it cleanly, and resumably. */
  signal?: AbortSignal;
  /** What the user should hear. */
  onNote?: (text: string) => void;
  onProgress?: (status: RunStatus) => void;
}

export interface FilterOptions {
  /** Keep only each row's K closest. */
  topK?: number;
  /** Keep only the pairs at least this close. */
  threshold?: number;
  /** Where a cell has several values: the one to filter by and to export, in place of the first. */
  value?: string;
}

/** Where and how the cells are computed. None of it changes a value. */
export interface Placement {
  /** A run takes several, with commas between them. `campus:40` gives one its own number of pilots. */
  pool?: string;
  /** Fixes each pool's number of pilots in place of the model's choice. */
  workers?: number;
  /** Per pilot. */
  cores?: number;
}

/** One pool of a placement. */
export interface PoolUse extends Omit<Placement, "pool"> {
  pool: Pool;
}

export interface LaunchOptions extends Placement, Watch {
  /** The value to export, where a cell has several. */
  value?: string;
  /** Export to this file at the end. */
  out?: string;
  format?: string;
  /** Run the master in the background, and return once it is running. */
  detach?: boolean;
  /** Run the master as a batch job of the pool, and return once it is submitted. */
  masterJob?: boolean;
  /** A shell command to run when the run ends by itself, after `out` is written. An empty one drops an earlier one. */
  onFinish?: string;
  /** The folder for `onFinish`; by default the current one. */
  cwd?: string;
  /** Keep the run's stored cells without asking whether the function is still the one that they came from. */
  skipChecks?: boolean;
}

export interface RunOptions extends FunctionRequest, ReadFlags, FilterOptions, LaunchOptions {
  /** The rows: a path, or a dataset's name. */
  a: string | ItemSet;
  /** The columns; by default the same as the rows. */
  b?: string | ItemSet;
  name?: string;
  /** A file with the ids of A's items, in order; or one for A and one for B. */
  ids?: string | string[];
  /** Only these pairs: a table's path, the name of a filtered matrix, or ids. */
  pairs?: string | [row: string, column: string][];
  /** Reuse no cell of an earlier matrix. */
  fresh?: boolean;
  /** If `name` holds other work, take its place once complete. Until then that matrix is left as it is. */
  replace?: boolean;
}

export interface ResumeOptions extends LaunchOptions {
  retryFailed?: boolean;
  /** A folder in which to look, by hash, for inputs that have moved. */
  data?: string;
  /** A new limit on one call. */
  timeoutSeconds?: number;
}

export interface RunResult extends RunStatus {
  /** The files that `out` became. */
  exported?: string[];
  /** This call computed nothing: the counts and the time are those of the earlier ones. */
  alreadyComplete?: boolean;
}

const numbers = readFlagsSchema.extend({
  topK: z.int().positive().optional(),
  threshold: z.number().optional(),
  workers: z.int().positive().max(MOST_WORKERS).optional(),
  cores: z.int().positive().max(MOST_WORKER_CORES).optional(),
  timeoutSeconds: z.number().positive().optional(),
  dtype: z.enum(["float32", "float64"]).optional(),
  score: z.enum(["distance", "similarity"]).optional(),
  onFinish: z.string().optional(),
  replace: z.boolean().optional(),
});

export function checkOptions(options: FilterOptions | LaunchOptions): void {
  const [issue] = numbers.safeParse(options).error?.issues ?? [];
  if (issue) throw inputError(`${String(issue.path[0])}: ${issue.message}`);
}

export function filterOf({ topK, threshold }: FilterOptions): Filter | undefined {
  if (topK !== undefined) return { kind: "top-k", k: topK, ...(threshold !== undefined && { threshold }) };
  return threshold === undefined ? undefined : { kind: "threshold", threshold };
}

/** What a later `resume` takes over from these options. */
export function epochSettings(options: LaunchOptions): EpochSettings {
  return { pool: options.pool ?? "local", workers: options.workers, cores: options.cores, ...endSettings(options) };
}

export type EndSettings = Pick<EpochSettings, "out" | "onFinish">;

/** What is to be done once the cells are complete. */
export function endSettings({ out, format, value, onFinish, cwd = "." }: LaunchOptions): EndSettings {
  return {
    out: out === undefined ? undefined : { path: resolve(out), format, value },
    onFinish: onFinish ? { command: onFinish, cwd: resolve(cwd) } : undefined,
  };
}

import { isAlive, type ProcessId } from "../../common/processes.js";
import type { CellCounts } from "../matrix/matrix.js";
import { blankCells, type PairCounts } from "../matrix/tally.js";
import { type Attempt, abandonAttempts, accountOf, describeDeath, inferAttempts } from "./account.js";
import { Epoch } from "./epochs.js";
import type { Manifest } from "./manifest.js";
import type { RunFolder } from "./run-folder.js";

/** A master on another host is taken for dead when its status is this old. Shared file systems show changes late. */
const STALE_SECONDS = 90;

export type RunState = "running" | "interrupted" | "complete" | "failed" | "cancelled";

export interface WorkerStatus {
  id: string;
  host: string;
  pid: number;
  pool: string;
  job: string;
  state: "starting" | "busy" | "idle" | "leaving";
  cores: number;
  memoryBytes: number;
  /** Bytes of input by where they came from: another worker's id, or `master`. */
  received: Record<string, number>;
}

export interface PoolStatus {
  name: string;
  /** `lost`: it gave no workers, and the run went on without it. */
  state: "open" | "drained" | "lost";
  reason?: string;
  /** The number of pilots, if the user has fixed it. */
  wanted?: number;
  workers: number;
  queued: number;
}

/** Failed cells that have one cause. */
export interface FailureGroup {
  cells: number;
  message: string;
  /** The id of the item that they all involve, if there is one. */
  item?: string;
  example: { row: string; column: string };
}

/** A call that has run far longer than its peers. */
export interface SlowCallStatus {
  /** The ids of its items. */
  row: string;
  column: string;
  seconds: number;
  /** If not, it was abandoned, and is made again once every other cell is done. */
  running: boolean;
}

export interface RunStatus {
  name: string;
  state: RunState;
  /** Of a run that will replace the matrix `name` once it is complete: what it is listed as until then. */
  pendingName?: string;
  /** Why it stopped, if not by finishing. */
  reason?: string;
  function?: string;
  rows: number;
  columns: number;
  /** Of the full matrix, also where half was mirrored or most was filtered out. Only committed cells count. */
  cells: CellCounts;
  /** Over all of the run's masters, without probes and duplicates. */
  pairs: PairCounts;
  evictions: number;
  kernel: string | null;
  /** Of the last master: its pools' names, with commas between them. */
  pool?: string;
  /** While it has workers or waits for them. */
  pools?: PoolStatus[];
  master: ProcessId | null;
  workers: WorkerStatus[];
  /** Pilots that wait in the scheduler's queue. */
  queued: number;
  /** From 0 to 1, with cells that are computed but not committed yet. */
  progress: number;
  pairsPerSecond?: number;
  secondsLeft?: number;
  /** The first few, if there are any. */
  slowCalls?: SlowCallStatus[];
  /** Over all of the run's masters: the time that the model first predicted for the last, and the time taken. */
  predictedSeconds?: number;
  elapsedSeconds: number;
  /** Oldest first. */
  attempts: Attempt[];
  /** Of all the attempts that have the figure; null if none has. */
  coreSeconds: number | null;
  /** `coreSeconds` is a lower bound, since an attempt is undercounted or has no figure. */
  undercounted: boolean;
  /** Bytes of input: in all, and as sent by the master and by workers. */
  transfer?: { inputBytes: number; fromMaster: number; fromPeers: number };
  /** The largest groups. */
  failures: FailureGroup[];
  createdAt: string;
  updatedAt: string;
}

/** The status that the last master wrote, corrected if that master has died. */
export async function statusOf({ path, manifest }: RunFolder): Promise<RunStatus> {
  // A matrix that was replaced and kept has a new name.
  return { ...((await lastStatus(path)) ?? blankStatus(manifest)), name: manifest.name };
}

/** Of the epochs in this folder. Undefined if none has written a status. */
async function lastStatus(path: string): Promise<RunStatus | undefined> {
  const epochs = await Epoch.all(path);
  for (const [place, epoch] of [...epochs.entries()].reverse()) {
    const written = await epoch.status();
    if (!written) continue;
    // Format 1 skips no cell, and does not say so. Nor does it keep an account.
    const last = {
      ...written,
      cells: { ...written.cells, skipped: written.cells.skipped ?? 0 },
      ...(written.attempts
        ? {}
        : accountOf(await inferAttempts(epochs.slice(0, place + 1)), Date.parse(written.updatedAt))),
    };
    const ended = last.state !== "running";
    if (!ended && isRunning(last)) return last;
    const state = last.state !== "complete" && epoch.has("cancel") ? "cancelled" : ended ? last.state : "interrupted";
    const account = accountOf(abandonAttempts(last, describeDeath(last)), Date.parse(last.updatedAt));
    if (ended) return { ...last, state, ...account };
    const idle = { workers: [], pools: undefined, queued: 0, pairsPerSecond: undefined, secondsLeft: undefined };
    return { ...last, ...idle, state, reason: describeDeath(last), ...account };
  }
  return undefined;
}

export function blankStatus({ name, rows, columns, run, wanted, createdAt }: Manifest): RunStatus {
  return {
    name,
    state: "interrupted",
    function: run?.function.label,
    rows,
    columns,
    cells: blankCells(rows * columns, wanted),
    pairs: { computed: 0, reused: 0 },
    evictions: 0,
    kernel: null,
    master: null,
    workers: [],
    queued: 0,
    progress: 0,
    ...accountOf([]),
    failures: [],
    createdAt,
    updatedAt: createdAt,
  };
}

export function isRunning({ master, updatedAt }: Pick<RunStatus, "master" | "updatedAt">): boolean {
  return (master && isAlive(master)) !== false && Date.now() - Date.parse(updatedAt) < STALE_SECONDS * 1000;
}

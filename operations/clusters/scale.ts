import { inputError } from "../../common/errors.js";
import { MOST_WORKERS } from "../../common/limits.js";
import { formatCount } from "../../common/units.js";
import type { Watch } from "../../master/options.js";
import type { PoolRequest } from "../../master/scaling.js";
import { requireLatestRun } from "../../store/run-folder/find-run.js";
import { askMaster } from "../../store/run-folder/requests.js";
import { type RunStatus, statusOf } from "../../store/run-folder/status.js";
import type { Workspace } from "../../workspace/workspace.js";

export interface ScaleOptions extends Pick<Watch, "signal"> {
  /** May be left out while the run has used only one. */
  pool?: string;
  /** 0 drains the pool. */
  workers: number;
}

/** Adds, resizes or drains a pool of a live run. Works from any login node. */
export async function scale(workspace: Workspace, name: string, options: ScaleOptions): Promise<RunStatus> {
  const { workers, signal } = options;
  if (!Number.isInteger(workers) || workers < 0 || workers > MOST_WORKERS)
    throw inputError(`a pool takes 0 to ${formatCount(MOST_WORKERS, "worker")}, not ${workers}`);
  const folder = await requireLatestRun(workspace, name);
  const { state, pools = [], pool: used = "local" } = await statusOf(folder);
  if (options.pool === undefined && state === "running" && (pools.length > 1 || used.includes(",")))
    throw inputError(`${name} has the pools ${used}`, "Name one with --pool.");
  await askMaster(folder, { type: "scale", pool: options.pool ?? used, workers } satisfies PoolRequest, signal);
  return statusOf(folder);
}

import { setTimeout as sleep } from "node:timers/promises";
import { failure } from "../../common/errors.js";
import { cancelMasterJob } from "../../master/master-job.js";
import type { Watch } from "../../master/options.js";
import { cancelLeftovers } from "../../master/takeover.js";
import { Epoch } from "../../store/run-folder/epochs.js";
import { requireLatestRun } from "../../store/run-folder/find-run.js";
import { isInherited } from "../../store/run-folder/own-run.js";
import { type RunStatus, statusOf } from "../../store/run-folder/status.js";
import type { Workspace } from "../../workspace/workspace.js";

const WAIT_SECONDS = 120;

/** Stops a run and its jobs. What it has stored is kept, and it can be resumed. Works from any login node. */
export async function cancel(workspace: Workspace, name: string, { signal, onNote }: Watch = {}): Promise<RunStatus> {
  const folder = await requireLatestRun(workspace, name);
  if (await isInherited(workspace, folder)) return statusOf(folder);
  const ask = async (): Promise<RunStatus> => {
    const status = await statusOf(folder);
    if (status.state !== "complete") await (await Epoch.all(folder.path)).at(-1)?.mark("cancel");
    return status;
  };
  await ask();
  await cancelMasterJob(folder);
  // A master job that was just starting may begin another epoch before it is ended.
  for (let waited = 0; (await ask()).state === "running"; waited += 0.1) {
    if (waited > WAIT_SECONDS)
      throw failure(
        `the master of ${name} has not stopped yet`,
        `It has been asked to. See "pairgrid status ${name}".`,
      );
    await sleep(100, undefined, { signal });
  }
  await cancelLeftovers(workspace, folder, await Epoch.all(folder.path), onNote);
  return statusOf(folder);
}

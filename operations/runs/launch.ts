import { open, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { failure, messageOf, PairgridError, stopIfAborted } from "../../common/errors.js";
import { packagePath } from "../../common/paths.js";
import type { Comparison } from "../../functions/definition.js";
import { choosePools } from "../../master/choose-pool.js";
import { explainFullDisk } from "../../master/ending.js";
import { type AxisItems, closeSets } from "../../master/inputs/loaded-set.js";
import type { Prepared } from "../../master/inputs/prepared.js";
import { masterJobCoreSeconds, submitMasterJob } from "../../master/master-job.js";
import { type Outcome, runOnFinish } from "../../master/on-finish.js";
import { endSettings, epochSettings, type ResumeOptions, type RunResult } from "../../master/options.js";
import { RunLog } from "../../master/report/run-log.js";
import { keepStatus } from "../../master/report/status-writer.js";
import { Run } from "../../master/run.js";
import { takeRequests } from "../../master/scaling.js";
import { awaitVacancy, type Recovered, recoverRun } from "../../master/takeover.js";
import { recordRun } from "../../provenance/record-run.js";
import { sequence } from "../../store/matrix/stored-order.js";
import { Delivery, undelivered } from "../../store/run-folder/delivery.js";
import { alreadyRunning, Epoch } from "../../store/run-folder/epochs.js";
import { addressOf } from "../../store/run-folder/find-run.js";
import type { RunRecipe } from "../../store/run-folder/manifest.js";
import { ownRun } from "../../store/run-folder/own-run.js";
import type { RunFolder } from "../../store/run-folder/run-folder.js";
import { statusOf } from "../../store/run-folder/status.js";
import { publishRun } from "../../telemetry/publish-run.js";
import { rememberWorkspace } from "../../workspace/known-workspaces.js";
import type { Workspace } from "../../workspace/workspace.js";
import { exportAlongside } from "./export-alongside.js";
import { exportStored } from "./export-matrix.js";
import { findAgain } from "./find-again.js";
import { replaceEarlier } from "./replace.js";
import { currentStatus, deliveredStatus } from "./status.js";

/** What `run` knows and `resume` does not. */
interface Launching {
  prepared?: Prepared;
  /** Whether the caller answers this error with a new run, so that it is not the end. */
  restarts?: (error: unknown) => boolean;
}

/** Gives a run a master: this process, one in the background, or a batch job. */
export async function launch(
  workspace: Workspace,
  folder: RunFolder,
  options: ResumeOptions,
  { prepared, restarts }: Launching = {},
): Promise<RunResult> {
  await rememberWorkspace(workspace.home);
  const lastEpoch = await awaitVacancy(folder, options);
  await awaitDelivery(folder, options);
  if (options.masterJob && (options.retryFailed || (await statusOf(folder)).state !== "complete")) {
    return enqueue(workspace, folder, options, lastEpoch);
  }
  if (options.detach) return detach(workspace, folder, { ...options, pool: options.pool ?? "local" });

  const settings = endSettings(options);
  const delivery = new Delivery(settings);
  const end = async (outcome: Outcome): Promise<void> => {
    await delivery.end(outcome.error);
    // A master job runs the command itself, since only it knows whether another job follows.
    const goesOn = delivery.epoch?.superseded || restarts?.(outcome.error) || masterJobCoreSeconds() !== undefined;
    const wasStopped = options.signal?.aborted || outcome.status?.state === "cancelled";
    if (delivery.epoch && !goesOn && !wasStopped) await runOnFinish(workspace.home, folder, settings, outcome, options);
  };
  const work = async (): Promise<RunResult> => {
    const stored = await recoverRun(workspace, folder, lastEpoch, options);
    if ("matrix" in stored)
      return deliver(workspace, folder, await runHere(workspace, stored, options, prepared, delivery), options);
    await delivery.begin(new Epoch(folder.path, lastEpoch));
    return deliver(workspace, folder, stored, options);
  };
  const status = await work().catch(async (cause: unknown) => {
    const error = resumableIfFull(cause, folder);
    await end({ error });
    throw error;
  });
  await end({ status });
  return status;
}

/** A disk can also fill before a master has begun, or after its last cell. */
function resumableIfFull(error: unknown, { manifest }: RunFolder): unknown {
  if (!explainFullDisk(error)) return error;
  const advice = `Make room, and go on with: pairgrid resume ${manifest.name}`;
  return new PairgridError("interrupted", messageOf(error), advice, { cause: error });
}

/** Another command may be writing the `--out` of a run whose cells are complete. */
async function awaitDelivery(folder: RunFolder, { signal }: ResumeOptions): Promise<void> {
  while ((await undelivered(folder))?.isLive && (await statusOf(folder)).state === "complete") {
    stopIfAborted(signal);
    await sleep(100);
  }
}

async function deliver(
  workspace: Workspace,
  folder: RunFolder,
  status: RunResult,
  { out, format, value, signal, onNote }: ResumeOptions,
): Promise<RunResult> {
  if (status.state !== "complete") return folder.isPending ? { ...status, pendingName: folder.listedName } : status;
  if (folder.generation > 1) await replaceEarlier(workspace, folder, onNote);
  if (out === undefined || status.exported) return status;
  return { ...status, exported: (await exportStored(workspace, folder, { out, format, value, signal, onNote })).files };
}

/** Makes this process the run's master, until every cell is settled or something stops it. */
async function runHere(
  workspace: Workspace,
  stored: Recovered,
  options: ResumeOptions,
  prepared: Prepared | undefined,
  delivery: Delivery,
): Promise<RunResult> {
  const { signal, onNote, onProgress } = options;
  const reread: AxisItems[] = [];
  try {
    for (const side of stored.idle || prepared ? [] : stored.recipe.inputs.keys())
      reread.push(await findAgain(workspace, stored, side, options));
    const sides = prepared?.sets.map((set) => ({ set, items: sequence(set.ids.length) })) ?? reread;
    const comparison = withTimeout(prepared?.comparison ?? stored.recipe.function, stored.recipe, options);
    const run = await Run.begin(workspace, stored, { comparison, code: prepared?.code, sides }, options);
    await delivery.begin(run.epoch);
    await recordRun(workspace, run, new RunLog(run));
    keepStatus(run, onProgress);
    takeRequests(workspace, run);
    publishRun(workspace, run);
    return await finish(
      workspace,
      run.on("note", (text) => onNote?.(text)),
      options,
    );
  } catch (error) {
    if (!explainFullDisk(error) && !(signal?.aborted && !(error instanceof PairgridError))) throw error;
    return { ...stored.before, state: "interrupted", reason: explainFullDisk(error) };
  } finally {
    await closeSets(reread.map(({ set }) => set));
  }
}

/** The result names the exported files, if they could be written while the run went on. */
async function finish(workspace: Workspace, run: Run, options: ResumeOptions): Promise<RunResult> {
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
  const exporting = exportAlongside(workspace, run, options, signal);
  try {
    const status = await run.finish();
    const exported = status.state === "complete" ? await exporting : undefined;
    return exported ? { ...status, exported } : status;
  } finally {
    stop.abort();
    await exporting;
  }
}

/** The limit on a call is the one that the run began with, unless a new one is given. */
function withTimeout(comparison: Comparison, { function: begun }: RunRecipe, options: ResumeOptions): Comparison {
  const { spec } = comparison;
  if (spec.kind === "builtin" || begun.spec.kind === "builtin") return comparison;
  return { ...comparison, spec: { ...spec, timeoutSeconds: options.timeoutSeconds ?? begun.spec.timeoutSeconds } };
}

function resumeArguments(address: string, options: ResumeOptions): string[] {
  const { pool, workers, cores, out, format, value, data, timeoutSeconds, retryFailed, skipChecks } = options;
  const values = {
    pool,
    workers,
    cores,
    out: out && resolve(out),
    format,
    value,
    data: data && resolve(data),
    timeout: timeoutSeconds,
    "on-finish": options.onFinish,
  };
  const flags = Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
  return [
    "resume",
    address,
    ...flags,
    ...(retryFailed ? ["--retry-failed"] : []),
    ...(skipChecks ? ["--skip-checks"] : []),
  ];
}

async function enqueue(
  workspace: Workspace,
  folder: RunFolder,
  options: ResumeOptions,
  lastEpoch: number,
): Promise<RunResult> {
  const pools = choosePools(workspace, options, folder.manifest.restricted);
  await ownRun(workspace, folder);
  const before = await currentStatus(folder);
  if (before.state === "running" && !before.master) throw alreadyRunning(before);
  if (before.state !== "complete") {
    // The wait in the queue is an epoch, so that it can be cancelled, and resumed with the same settings.
    const epoch = await Epoch.begin(folder, lastEpoch + 1, epochSettings(options));
    await epoch.mark("tidy");
    const pool = pools.map((use) => use.pool.name).join(",");
    await epoch.writeStatus({
      ...(await statusOf(folder)),
      state: "interrupted",
      reason: undefined,
      pool,
      master: null,
    });
  }
  // Each job of the chain then takes its pools from the last epoch, and so keeps what `scale` has changed.
  const given = before.state === "complete" ? options : { ...options, pool: undefined, workers: undefined };
  const args = resumeArguments(await addressOf(workspace, folder), given);
  await submitMasterJob(workspace, folder, pools[0].pool, args, endSettings(options));
  return currentStatus(folder);
}

async function detach(workspace: Workspace, folder: RunFolder, options: ResumeOptions): Promise<RunResult> {
  const logPath = join(folder.path, "detached.txt");
  const before = await statusOf(folder);
  const log = await open(logPath, "w");
  const master = execa(
    process.execPath,
    [packagePath("dist", "pairgrid.main.js"), ...resumeArguments(await addressOf(workspace, folder), options)],
    {
      cwd: endSettings(options).onFinish?.cwd,
      detached: true,
      reject: false,
      stdio: ["ignore", log.fd as 1, log.fd as 2],
      env: { PAIRGRID_HOME: workspace.home, PAIRGRID_DATABASE_URL: workspace.databaseUrl },
    },
  );
  await log.close();
  for (;;) {
    const ended = await Promise.race([master, sleep(50)]);
    const status = await deliveredStatus(folder);
    const { error } = (ended && status.state === "complete" && (await undelivered(folder))) || {};
    if (error) throw error;
    if (ended && status.state === "complete" && status.updatedAt === before.updatedAt) {
      return { ...status, alreadyComplete: true };
    }
    if (status.master?.pid === master.pid || ended?.exitCode === 0) {
      master.unref();
      return status;
    }
    if (ended && status.state === "complete") return status;
    if (ended) throw failure(`the master did not start:\n${(await readFile(logPath, "utf8")).trim()}`);
  }
}

import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { raiseEpoch } from "../../../catalog/runs/runs.js";
import { listTiles } from "../../../catalog/runs/tiles.js";
import { codeOf, messageOf, PairgridError } from "../../../common/errors.js";
import { formatCount } from "../../../common/units.js";
import { Epoch } from "../../../master/run-folder/epochs.js";
import type { AxisRecord, RunRecipe } from "../../../master/run-folder/manifest.js";
import type { RunFolder } from "../../../master/run-folder/run-folder.js";
import type { RunStatus } from "../../../master/run-folder/status.js";
import { pairsIn } from "../../../store/matrix/geometry.js";
import type { RecordEntry } from "../../../store/matrix/record.js";
import { Region } from "../../../store/matrix/region.js";
import type { StoredMatrix } from "../../../store/matrix/stored-matrix.js";
import { beginStep } from "../../provenance/record-step.js";
import { createPublisher } from "../../telemetry/publisher.js";
import type { Workspace } from "../../workspace.js";
import { register } from "../find-run.js";
import { type Found, findAgain } from "../inputs/find-again.js";
import { closeIntakes, digestOf } from "../inputs/intake.js";
import { assemble, partitionsOf } from "../open-matrix.js";
import type { ResumeOptions } from "../options.js";
import { replicatePartitions, restorePartitions } from "../replicas.js";
import { statusOf } from "../status.js";
import { Filler } from "./fill.js";
import { describeEmpty, groupFailures } from "./findings.js";
import { Monitor } from "./monitor.js";
import { openSink, superseded, tileIndex } from "./open-sink.js";
import { choosePool } from "./pool.js";
import { RunLog } from "./run-log.js";
import { alreadyRunning, cancelLeftovers } from "./takeover.js";

export interface Execution {
  workspace: Workspace;
  folder: RunFolder;
  options: ResumeOptions;
  /** The epoch that was found vacant. */
  lastEpoch: number;
  /** The inputs, if the caller has just read them. */
  found?: Found[];
}

/** What the partitions hold, whatever the index says. */
interface Survey {
  axes: [AxisRecord, AxisRecord];
  entries: RecordEntry[];
  matrix: StoredMatrix;
  before: RunStatus;
}

/** A reason to stop that is no fault. */
class Stop extends Error {
  constructor(readonly state: "interrupted" | "cancelled") {
    super(state);
  }
}

/** Makes this process the run's master, until every cell is settled or something stops it. */
export async function execute(execution: Execution): Promise<RunStatus> {
  const { workspace, folder, options, lastEpoch } = execution;
  const { manifest } = folder;
  await register(workspace, folder);
  const partitions = partitionsOf(workspace, folder);
  await restorePartitions(workspace, partitions);
  const [axes, entries, before] = await Promise.all([folder.axes(), partitions.recover(), statusOf(folder)]);
  const matrix = assemble(folder, axes, partitions, entries);
  const idle = matrix.cells.pending === 0 && !(options.retryFailed && matrix.cells.failed > 0);
  if (idle && before.state === "complete" && isDeepStrictEqual(matrix.cells, before.cells)) {
    await tileIndex(workspace, manifest, lastEpoch).replace(entries);
    return before;
  }
  const lost = matrix.cells.pending - before.cells.pending;
  if (!manifest.run)
    throw new PairgridError(
      "damaged",
      `${manifest.name} has lost cells`,
      "Delete it, and make it again from its parents.",
    );
  if (lost > 0)
    options.onNote?.(`${formatCount(lost, "stored cell")} had been lost or damaged, and will be computed again`);

  const search = {
    workspace,
    comparison: manifest.run.function,
    data: options.data,
    signal: options.signal ?? new AbortController().signal,
  };
  const reread: Found[] = [];
  try {
    for (const [side, input] of (idle || execution.found ? [] : manifest.run.inputs).entries())
      reread.push(await findAgain(search, input, axes[side]));
    return await serveEpoch(
      { ...execution, found: execution.found ?? reread },
      manifest.run,
      { axes, entries, matrix, before },
      idle,
    );
  } catch (error) {
    if (!isDiskFull(error) && !(options.signal?.aborted && !(error instanceof PairgridError))) throw error;
    return { ...before, state: "interrupted", reason: isDiskFull(error) ? diskFull(error) : undefined };
  } finally {
    await closeIntakes(reread.map(({ intake }) => intake));
  }
}

async function serveEpoch(
  execution: Required<Execution>,
  recipe: RunRecipe,
  survey: Survey,
  idle: boolean,
): Promise<RunStatus> {
  const { workspace, folder, options, lastEpoch, found } = execution;
  const { manifest } = folder;
  const { axes, entries, matrix, before } = survey;
  const { workers, cores, out, format, signal, onNote, onProgress } = options;
  const pool = choosePool(workspace, options, manifest.restricted);
  const earlier = await Epoch.all(folder.path);
  const settings = {
    pool: pool.name,
    workers,
    cores,
    out: out === undefined ? undefined : { path: resolve(out), format },
  };
  const epoch = await Epoch.begin(folder.path, lastEpoch + 1, manifest.id, settings);
  if (!epoch) throw alreadyRunning({ name: manifest.name, master: null });
  const catalog = await workspace.catalog();
  await catalog.transaction((within) => raiseEpoch(within, manifest.id, epoch.number), { idempotent: true });

  const log = new RunLog(folder.logPath);
  const note = (text: string): void => {
    log.note(text);
    onNote?.(text);
  };
  const stopper = new AbortController();
  const interrupt = (): void => stopper.abort(new Stop("interrupted"));
  const inputs = recipe.inputs.map(({ source, kind }, side) => {
    const datasetId = kind === "dataset" ? found[side]?.intake.dataset?.id : undefined;
    return { role: side === 0 ? "rows" : "columns", name: source, sha256: digestOf(axes[side].hashes), datasetId };
  });
  const step = await beginStep(workspace, {
    datasetId: manifest.id,
    operation: "run",
    parameters: recipe.options,
    inputs,
  });
  const sink = await openSink(workspace, matrix, {
    epoch: epoch.number,
    entries,
    congested: (on) => queueMicrotask(() => monitor.crew?.farm.throttle(on)),
    failed: (error) => stopper.abort(error),
  });
  const publisher = createPublisher(workspace, (text) => log.note(text));
  const monitor = new Monitor({
    epoch,
    before,
    publisher,
    onProgress,
    pool: pool.name,
    pairs: pairsIn({ row: 0, column: 0, rows: manifest.rows, columns: manifest.columns }, manifest.shape),
    tally: () => sink.tally,
    cancelled: () => stopper.abort(new Stop("cancelled")),
    superseded: () => stopper.abort(superseded(manifest.name)),
  });
  const pending = new Region(manifest.rows, manifest.columns, manifest.shape);
  for (const { area } of matrix.entries) pending.claim(area);
  const tag = epoch.tag(manifest.id);
  const filler = new Filler({
    workspace,
    folder,
    recipe,
    options,
    pool,
    tag,
    matrix,
    pending,
    found,
    sink,
    monitor,
    log,
    note,
    stop: stopper.signal,
  });

  const errors: unknown[] = [];
  const attempt = (work: Promise<unknown>): Promise<unknown> => work.catch((error: unknown) => errors.push(error));
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();
  log.note(`master ${epoch.number} starts, on the pool ${pool.name}`);
  await monitor.refresh();
  const leftovers = cancelLeftovers(workspace, folder, earlier, note);
  if (!idle) await attempt(filler.fill());
  await attempt(filler.close(errors[0] instanceof Stop));
  await attempt(sink.close());
  await Promise.all([leftovers, epoch.mark("tidy").catch(() => undefined)]);
  signal?.removeEventListener("abort", interrupt);

  let failures: RunStatus["failures"] = [];
  const review = async (): Promise<void> => {
    const { failed, empty, pending: left } = sink.tally.cells;
    if (failed + empty > 0) {
      const stored = assemble(folder, axes, matrix.partitions, await listTiles(catalog, manifest.id));
      failures = await groupFailures(stored);
      if (empty > 0 && left === 0) note(await describeEmpty(stored));
    }
    await replicatePartitions(workspace, matrix.partitions).catch((error: unknown) =>
      note(`warning: the matrix is not replicated yet: ${messageOf(error)}`),
    );
  };
  if (!epoch.superseded) await attempt(review());
  const error = errors.find((each) => !(each instanceof Stop)) ?? errors[0];
  const state =
    error === undefined
      ? "complete"
      : error instanceof Stop
        ? error.state
        : isDiskFull(error)
          ? "interrupted"
          : "failed";
  const reason = state === "failed" ? messageOf(error) : isDiskFull(error) ? diskFull(error) : undefined;
  log.note(reason ? `${state}: ${reason}` : state);
  const status = await monitor.finish({ state, reason, failures });
  const exitStatus = state === "complete" ? (status.cells.failed > 0 ? 3 : 0) : state === "failed" ? 1 : 130;
  const platforms = [...(monitor.crew?.farm.history.platforms ?? [])];
  const { spec } = recipe.function;
  const outcome = {
    exitStatus,
    output: log.tail,
    platforms,
    interpreter: spec.kind === "python" ? spec.python : undefined,
  };
  await Promise.all([
    publisher.close(),
    step
      .finish(outcome)
      .catch((cause: unknown) => note(`warning: the run's provenance is incomplete: ${messageOf(cause)}`)),
  ]);
  if (state === "failed") throw error;
  return status;
}

/** 53100 is Postgres's code. */
function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG", "53100"].includes(codeOf(error) ?? "");
}

function diskFull(error: unknown): string {
  return `the disk or the quota is full (${messageOf(error)}); make room, or set store in pairgrid.toml`;
}

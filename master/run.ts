import { EventEmitter } from "node:events";
import { statSync } from "node:fs";
import { listTiles } from "../catalog/runs/tiles.js";
import { valuesOf } from "../common/cells.js";
import { gather } from "../common/counting-sort.js";
import { messageOf } from "../common/errors.js";
import { recycle } from "../common/tile-memory.js";
import { formatCount } from "../common/units.js";
import { nativeKernel } from "../functions/builtin/addon.js";
import { type Comparison, isUserCode } from "../functions/definition.js";
import { noteOnIdleNodes } from "../scheduler-adapters/allocation/enclosing-job.js";
import { pairsDone, pairsIn } from "../store/matrix/geometry.js";
import { Region } from "../store/matrix/region.js";
import { planesOf, type Tile } from "../store/matrix/tile.js";
import { PairList } from "../store/matrix/wanted.js";
import { assemble } from "../store/open-matrix.js";
import { replicatePartitions } from "../store/replication/partition-replicas.js";
import { Epoch } from "../store/run-folder/epochs.js";
import { isRestricted, prepareStore } from "../store/run-folder/own-run.js";
import type { FailureGroup, RunStatus } from "../store/run-folder/status.js";
import { MatrixWriter } from "../store/writer/matrix-writer.js";
import { openWriter, superseded } from "../store/writer/open-writer.js";
import { Workspace } from "../workspace/workspace.js";
import { choosePools, sharedWrap } from "./choose-pool.js";
import { Dependencies } from "./core/dependencies.js";
import type { TileBounds } from "./core/ledger/tile-bounds.js";
import type { RosterEntry } from "./core/roster.js";
import { Dispatcher } from "./dispatcher.js";
import { causeOfAbort, endingOf, explainFullDisk, Stop } from "./ending.js";
import { watchFailures } from "./failure-alarm.js";
import type { AxisItems } from "./inputs/loaded-set.js";
import { seesNames } from "./inputs/same-items.js";
import { buildJob } from "./jobs/build-job.js";
import { applyFilter, rulesOf, type TileRules } from "./jobs/comparison-job.js";
import { epochSettings, type PoolUse, type ResumeOptions } from "./options.js";
import { remember } from "./pool-model.js";
import { describeEmpty, groupFailures } from "./report/findings.js";
import { Progress } from "./report/progress.js";
import { Retry } from "./retry.js";
import { openSources } from "./reuse/open-sources.js";
import type { ReuseSource } from "./reuse/source.js";
import { SPOT_CHECKS, sampleCells } from "./reuse/sample-cells.js";
import { checkDistance, pairsToCheck, watchDistance } from "./reuse/check-score.js";
import { checkSymmetry } from "./reuse/spot-checks.js";
import { findChange, StaleRun } from "./reuse/staleness.js";
import { cancelLeftovers, pilotFolder, type Recovered } from "./takeover.js";

const TICK_MS = 250;

export interface RunInputs {
  /** The function. Its paths may be newer than the manifest's, if the project has moved. */
  comparison: Comparison;
  /** The function's captured files, if they have just been read. */
  code?: Map<string, Uint8Array>;
  /** Each side's items, in shown order. None if no cell is left to compute. */
  sides: AxisItems[];
}

interface RunEvents {
  /** What the user should hear. */
  note: [text: string];
  /** What only the log needs. */
  detail: [text: string];
  printed: [text: string];
  /** Comes four times a second. */
  tick: [];
  /** A worker has become ready or has gone; `lost` is one that was evicted. */
  workers: [lost?: RosterEntry];
  /** The workers are about to be let go. */
  closing: [];
  /** The status is durable. A listener that has more to do adds its promise to `pending`. */
  ended: [status: RunStatus, pending: Promise<unknown>[]];
}

/**
 * One master's turn at a matrix. It brings every pending cell to the writer, copied from an earlier matrix where it can
 * be and else computed, and records how that ended. The log, the status file, telemetry and provenance listen to it.
 */
export class Run extends EventEmitter<RunEvents> {
  /** Started when the first cell needs a worker. */
  dispatcher?: Dispatcher<Tile>;
  /** Pairs that have been answered or copied, committed or not. */
  finishedPairs: number;
  readonly progress: Progress;
  readonly #rules: TileRules;
  readonly #pending: Region;
  /** Aborted, with the reason, by whatever ends the run early. */
  readonly #stop = new AbortController();
  #retry?: Retry;
  #bounds?: TileBounds;
  #dependencies?: Dependencies;

  private constructor(
    private readonly workspace: Workspace,
    readonly stored: Recovered,
    readonly inputs: RunInputs,
    readonly options: ResumeOptions & { fresh?: boolean },
    /** The pools that it begins with. */
    readonly pools: PoolUse[],
    readonly epoch: Epoch,
    readonly writer: MatrixWriter,
  ) {
    super();
    const { rows, columns, shape } = stored.matrix.partitions.format;
    this.#rules = rulesOf(stored.folder.manifest);
    this.#pending = new Region(rows, columns, shape, stored.matrix.wanted.rectangles());
    for (const { area } of stored.matrix.entries) this.#pending.claim(area);
    this.finishedPairs = writer.tally.pairs.computed + writer.tally.pairs.reused;
    this.progress = new Progress(this);
    writer.on("backpressure", (on) => this.dispatcher?.backpressure(on));
    writer.on("released", recycle);
    writer.on("failed", (error) => this.#stop.abort(error));
  }

  /** Takes the run over under a new epoch. Nothing is computed before `finish`, so that listeners miss nothing. */
  static async begin(workspace: Workspace, stored: Recovered, inputs: RunInputs, options: ResumeOptions): Promise<Run> {
    const { folder, matrix, entries, lastEpoch } = stored;
    const pools = choosePools(workspace, options, await isRestricted(workspace, folder));
    const opened = pools.map(({ pool }) => pool.name);
    await prepareStore(workspace, folder);
    const epoch = await Epoch.begin(folder, lastEpoch + 1, { ...epochSettings(options), opened });
    const writer = await openWriter(
      workspace,
      matrix,
      epoch.number,
      entries,
      isUserCode(inputs.comparison) && !options.out,
    );
    return new Run(workspace, stored, inputs, options, pools, epoch, writer);
  }

  /** Of every pool that it has used, with commas between them. */
  get poolNames(): string {
    return [...new Set((this.dispatcher?.supplies ?? this.pools).map(({ pool }) => pool.name))].join(",");
  }

  /** Whether it begins on this machine alone. */
  get isLocal(): boolean {
    return this.pools.every(({ pool }) => pool.local);
  }

  /** Resolves when every cell is settled or the run is stopped, and rejects if it fails. */
  async finish(): Promise<RunStatus> {
    const { workspace, stored, epoch, writer } = this;
    const { signal } = this.options;
    const errors: unknown[] = [];
    const attempt = <Value>(work: Promise<Value>): Promise<Value | undefined> =>
      work.catch((error: unknown) => void errors.push(error));
    const earlier = (await Epoch.all(stored.folder.path)).filter(({ number }) => number < epoch.number);
    const interrupt = (): void =>
      this.#stop.abort(this.#cancellation() ?? new Stop("interrupted", signal && causeOfAbort(signal)));
    signal?.addEventListener("abort", interrupt);
    if (signal?.aborted) interrupt();
    const timer = setInterval(() => this.#tick(), TICK_MS);
    if (stored.before.reason) this.emit("detail", `it had stopped: ${stored.before.reason}`);
    this.emit("detail", `master ${epoch.number} starts, on the pool ${this.poolNames}`);
    await epoch.refreshStatus(this.progress.status());

    const leftovers = cancelLeftovers(workspace, stored.folder, earlier, this.#note);
    if (!stored.idle) await attempt(this.#fill());
    await attempt(this.#releaseWorkers(errors[0] instanceof Stop));
    await attempt(writer.close());
    await Promise.all([leftovers, epoch.mark("tidy").catch(() => undefined)]);
    signal?.removeEventListener("abort", interrupt);
    const failures = epoch.superseded ? [] : await attempt(this.#review());
    clearInterval(timer);

    const { state, reason, error } = endingOf(errors);
    if (error instanceof StaleRun) await epoch.mark("stale");
    this.emit("detail", reason ? `${state}: ${reason}` : state);
    const status = { ...this.progress.finalStatus({ state, reason }), failures: failures ?? [] };
    const unwritten = await epoch.writeStatus(status).then(() => undefined, explainFullDisk);
    // Until its status says so, a run is not complete for any later command.
    if (unwritten && state === "complete")
      Object.assign(status, this.progress.finalStatus({ state: "interrupted", reason: unwritten }), {
        failures: status.failures,
      });
    const pending: Promise<unknown>[] = [];
    this.emit("ended", status, pending);
    await Promise.all(pending);
    if (state === "failed") throw error;
    return status;
  }

  readonly #note = (text: string): void => void this.emit("note", text);

  #cancellation(): Stop | undefined {
    return this.epoch.has("cancel") ? new Stop("cancelled") : undefined;
  }

  #tick(): void {
    const cancellation = this.#cancellation();
    if (cancellation) this.#stop.abort(cancellation);
    if (this.epoch.superseded) this.#stop.abort(superseded(this.stored.matrix.name));
    this.emit("tick");
  }

  async #fill(): Promise<void> {
    const { workspace, stored, options, writer } = this;
    const { matrix, recipe } = stored;
    const named = seesNames(
      recipe.function,
      this.inputs.sides.map(({ set }) => set),
    );
    const found = options.fresh
      ? []
      : await openSources(workspace, { ...stored.folder.manifest, run: recipe }, matrix, named);
    const offered = found.filter((source) => source.offers(this.#pending));
    for (const source of isUserCode(recipe.function) ? await this.#checkFunction(offered) : offered) {
      for await (const tile of source.copy(this.#pending)) {
        this.#store(tile);
        await writer.room();
        this.#stop.signal.throwIfAborted();
      }
    }
    this.#retry = options.retryFailed ? await Retry.plan(matrix, writer) : undefined;
    const rectangles = [...this.#pending.rectangles(), ...(this.#retry?.rectangles ?? [])];
    if (rectangles.length === 0) return;
    const dispatcher = await this.#startWorkers();
    const watch = this.#retry ? undefined : watchFailures(dispatcher, matrix);
    const scoreChecked = this.#doubtsScore && !matrix.filter && watchDistance(dispatcher, matrix, this.epoch);
    await dispatcher.compute(rectangles, (tile) => {
      this.#store(tile);
      watch?.(tile);
    });
    if (scoreChecked) await scoreChecked();
    const { ruledOut } = dispatcher.coordinator.ledger.settled;
    if (ruledOut > 0) this.emit("detail", `bounds ruled out ${formatCount(ruledOut, "pair")} in whole tiles`);
  }

  /** Refuses to add to cells that another version of the function gave. Returns the sources that it still agrees with. */
  async #checkFunction(sources: ReuseSource[]): Promise<ReuseSource[]> {
    const { folder, matrix } = this.stored;
    const { skipChecks } = this.options;
    const hasCells = matrix.cells.value + matrix.cells.empty > 0;
    const own = hasCells ? await folder.dependencies() : undefined;
    const records = await Promise.all(sources.map((source) => source.folder.dependencies()));
    const dependencies = new Dependencies([...records, own], skipChecks);
    this.#dependencies = dependencies;
    const present = { dispatcher: await this.#startWorkers(), dependencies, spec: this.inputs.comparison.spec };
    if (hasCells && !skipChecks) {
      const places = {
        row: (shown: number) => matrix.rows.order.stored[shown],
        column: (shown: number) => matrix.columns.order.stored[shown],
      };
      const change = await findChange(present, { folder, matrix, cells: await sampleCells(matrix), places });
      if (change) throw new StaleRun(matrix.name, change);
    }
    dependencies.adopt(own);
    const sound = [];
    for (const [index, source] of sources.entries()) {
      const earlier = await source.sample();
      const change = await findChange(present, skipChecks ? { ...earlier, cells: [] } : earlier);
      if (change) this.#note(`no cell of ${source.source.name} is reused, since ${change}`);
      else sound.push(source);
      if (!change) dependencies.adopt(records[index]);
    }
    if (matrix.symmetric) await checkSymmetry(present.dispatcher, matrix);
    if (this.#doubtsScore && matrix.filter) {
      await checkDistance(present.dispatcher, matrix);
      this.#note("smaller values are taken as closer; for larger ones, add --score similarity");
    }
    return sound;
  }

  /** A user's function is a distance only by default, and the matrix will not hold the self-comparisons that could tell. */
  get #doubtsScore(): boolean {
    const { recipe, matrix } = this.stored;
    const isNew = matrix.entries.length === 0;
    const hasDiagonal = !matrix.filter && matrix.self && matrix.cells.skipped === 0;
    return isUserCode(recipe.function) && recipe.options.score === undefined && isNew && !hasDiagonal;
  }

  #store(raw: Tile): void {
    const { writer, epoch } = this;
    const record = this.#dependencies?.takeRecord();
    if (record) writer.barrier = writer.barrier.then(() => epoch.writeDependencies(record));
    // The writer reports a failure when it next waits at the barrier.
    if (record) writer.barrier.catch(() => undefined);
    const tile = applyFilter(raw, this.#rules);
    if (this.#retry?.accept(tile)) return;
    writer.accept(tile);
    if (tile.values.length > 0) this.#bounds?.tighten(tile.area);
    this.finishedPairs += pairsDone(tile.area, this.#rules.shape);
  }

  async #startWorkers(): Promise<Dispatcher<Tile>> {
    if (this.dispatcher) return this.dispatcher;
    const { pools, options } = this;
    const { folder, recipe, matrix } = this.stored;
    const { comparison, code, sides } = this.inputs;
    const { problem } = isUserCode(comparison) ? {} : nativeKernel();
    if (problem) this.#note(`warning: ${problem}`);
    const retried = options.retryFailed ? matrix.cells.failed : 0;
    const open = this.#pending.rectangles().reduce((sum, each) => sum + pairsIn(each, this.#pending.shape), retried);
    const pairs = Math.max(1, open);
    const { wanted: summary } = folder.manifest;
    const job = await buildJob({
      rules: this.#rules,
      list: matrix.wanted instanceof PairList && summary ? { pairs: matrix.wanted, summary } : undefined,
      comparison,
      dependencies: this.#dependencies,
      mostCalls: Math.max(pairs, SPOT_CHECKS),
      code: comparison.files.map(({ sha256 }) => {
        const file = folder.codePath(sha256);
        return code?.get(sha256) ?? { file, offset: 0, length: statSync(file).size };
      }),
      sides: sides.map(({ set, items }, side) => ({
        set,
        items: gather(
          items,
          (side === 0 ? matrix.rows : matrix.columns).order.shown.subarray(0, matrix.wanted.items[side]),
        ),
      })),
      echoed: this.#doubtsScore && !matrix.self ? pairsToCheck(matrix).map(([row]) => row) : [],
      pool: { local: this.isLocal, wrap: sharedWrap(pools, comparison) },
      arithmetic: recipe.arithmetic,
      ranking: this.writer.bounds && { cutoffs: this.writer.bounds, shown: matrix.columns.order.shown },
    });
    this.#bounds = job.pruning?.bounds;
    this.#stop.signal.throwIfAborted();
    this.dispatcher = await Dispatcher.start(this.workspace, job, {
      pools,
      tag: this.epoch.tag(folder.key),
      adapter: pilotFolder(folder),
      pairs,
      resultBytes: this.#rules.filter ? 0 : pairs * planesOf(this.#rules) * valuesOf(matrix.dtype).BYTES_PER_ELEMENT,
      files: sides.flatMap(({ set }) => set.files ?? []),
      signal: this.#stop.signal,
      onNote: this.#note,
    });
    if (pools.every(({ pool }) => pool.byHand))
      this.#note(`waiting for pilots; "pairgrid pilot ${matrix.name} --out FOLDER" writes the folder that starts them`);
    const idle = pools.every(({ pool }) => pool.local) && noteOnIdleNodes();
    if (idle) this.#note(idle);
    this.dispatcher.on("printed", (text) => this.emit("printed", text));
    return this.dispatcher.on("workers", (lost) => this.emit("workers", lost));
  }

  /** With `drain`, workers first hand in what they have finished. */
  async #releaseWorkers(drain: boolean): Promise<void> {
    const { dispatcher } = this;
    this.emit("closing");
    if (drain) await dispatcher?.drain();
    const seen = (dispatcher?.supplies ?? []).map(({ pool, count }) => [pool, count.observation()] as const);
    await Promise.all([dispatcher?.close(), this.#retry?.finish()]);
    // The model can do without the observation.
    for (const observed of seen) await remember(this.workspace, ...observed).catch(() => undefined);
  }

  /** Replicates what is stored, says which cells are empty, and returns the failures by cause. */
  async #review(): Promise<FailureGroup[]> {
    const { workspace } = this;
    const { folder, axes, matrix } = this.stored;
    const { failed, empty, pending } = this.writer.tally.cells;
    await replicatePartitions(workspace, matrix.partitions).catch((error: unknown) =>
      this.#note(`warning: the matrix is not replicated yet: ${messageOf(error)}`),
    );
    if (failed + empty === 0) return [];
    const now = assemble(folder, axes, matrix.partitions, await listTiles(await workspace.catalog(), matrix.id));
    if (empty > 0 && pending === 0) this.#note(await describeEmpty(now));
    return groupFailures(now);
  }
}

import { EventEmitter } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { failure, interrupted, messageOf } from "../common/errors.js";
import { newId } from "../common/ids.js";
import { checkUnchanged, type ItemFile } from "../formats/item-files.js";
import type { Rectangle } from "../store/matrix/geometry.js";
import { poolTag } from "../store/run-folder/epochs.js";
import { Workspace } from "../workspace/workspace.js";
import { type Comm, Coordinator } from "./core/coordinator.js";
import type { Job } from "./core/job.js";
import type { RosterEntry } from "./core/roster.js";
import type { PoolUse, Watch } from "./options.js";
import { callsPerPilot, learnFigures } from "./pool-model.js";
import { Supply, type SupplyOptions } from "./supply.js";

const TICK_SECONDS = 0.25;

export interface DispatcherOptions extends Pick<SupplyOptions, "tag" | "adapter">, Pick<Watch, "signal" | "onNote"> {
  pools: PoolUse[];
  /** The size of the work, from which the number of pilots follows. */
  pairs: number;
  resultBytes?: number;
  /** The inputs that blocks are read from. */
  files?: ItemFile[];
}

interface DispatcherEvents {
  printed: [text: string];
  /** A worker has become ready or has gone; `lost` is one that was evicted. */
  workers: [lost?: RosterEntry];
}

/** Gets a job's tiles computed on some pools. It is the I/O round master/core: the clock, and a supply for each pool. */
export class Dispatcher<Result> extends EventEmitter<DispatcherEvents> {
  readonly coordinator: Coordinator<Result>;
  /** In the order of their opening, with those that have been closed. */
  readonly supplies: Supply[] = [];
  /** Of the workers that have been ready. */
  readonly platforms = new Set<string>();
  readonly kernels = new Set<string>();
  /** By the ids of workers. */
  readonly #routes = new Map<string, Supply>();
  readonly #failed = new AbortController();
  readonly #waiters = new Set<() => void>();
  readonly #probes = new Map<number, (result: Result) => void>();
  readonly #awaitingWorker: (() => void)[] = [];
  readonly #timer: NodeJS.Timeout;
  readonly #onAbort = (): void => this.fail(this.options.signal?.reason);
  #accept?: (result: Result) => void;
  #isEnding = false;
  #closed?: Promise<void>;
  #nextProbe = 0;
  /** Advances only while this process does, so a stalled master does not take its workers for silent. */
  #now = 0;

  private constructor(
    private readonly workspace: Workspace | undefined,
    private readonly job: Job<Result>,
    private readonly options: DispatcherOptions,
  ) {
    super();
    this.coordinator = new Coordinator(job, this.#comm());
    this.#timer = setInterval(() => this.#guard(() => this.#tick()), TICK_SECONDS * 1000);
    options.signal?.addEventListener("abort", this.#onAbort);
    if (options.signal?.aborted) this.#onAbort();
  }

  /** Resolves once one pool is open, and pilots are being submitted. The workspace has what earlier runs saw of a pool. */
  static async start<Result>(
    workspace: Workspace | undefined,
    job: Job<Result>,
    options: DispatcherOptions,
  ): Promise<Dispatcher<Result>> {
    const dispatcher = new Dispatcher(workspace, job, options);
    try {
      await Promise.any((await dispatcher.open(options.pools)).map(({ ticket }) => ticket));
      return dispatcher;
    } catch (error) {
      await dispatcher.close();
      throw error instanceof AggregateError ? error.errors[0] : error;
    }
  }

  /** One for each pool. A pool that was opened again has its newer supply. */
  get latestSupplies(): Supply[] {
    return [...new Map(this.supplies.map((supply) => [supply.pool.name, supply])).values()];
  }

  /** Workers lost while there was work for them. */
  get evictions(): number {
    return this.supplies.reduce((sum, { count }) => sum + count.evictions, 0);
  }

  /** What its pilots have held so far, by pool. */
  get coreSeconds(): Record<string, number> {
    const used = new Map<string, number>();
    for (const { pool, coreSeconds } of this.supplies) used.set(pool.name, (used.get(pool.name) ?? 0) + coreSeconds);
    return Object.fromEntries(used);
  }

  /** Starts to take workers from these pools too. */
  async open(uses: PoolUse[]): Promise<Supply[]> {
    const { tag, adapter, pairs, resultBytes = 0 } = this.options;
    const spec = this.job.work.spec as { kind: string };
    const figures = await Promise.all(
      uses.map((use) => learnFigures(this.workspace, use.pool, callsPerPilot(use.pool, use, spec))),
    );
    if (this.#isEnding) throw failure("the run is ending");
    return uses.map((use, place) => {
      const work = { adapter, spec, pairs, resultBytes, figures: figures[place] };
      return this.#addSupply({ ...use, ...work, tag: poolTag(tag, this.supplies.length) });
    });
  }

  /** Resolves once a worker has loaded the function. */
  ready(): Promise<void> {
    return this.#until((resolve) => {
      if (this.coordinator.roster.everReady) resolve();
      else this.#awaitingWorker.push(resolve);
    });
  }

  /** Computes a tile outside the matrix's accounts, ahead of all others. A user's function may finish only part of it. */
  probe(rectangle: Rectangle): Promise<Result> {
    const probe = this.#nextProbe++;
    return this.#until((resolve) => {
      this.#probes.set(probe, resolve);
      this.coordinator.apply({ type: "probe-added", probe, rectangle }, this.#now);
    });
  }

  /** Resolves when `accept` has had every cell. */
  compute(rectangles: Rectangle[], accept: (result: Result) => void): Promise<void> {
    return this.#until((resolve) => {
      const { ledger } = this.coordinator;
      this.#accept = (result) => {
        accept(result);
        if (ledger.openPairs === 0) resolve();
      };
      this.coordinator.apply({ type: "cells-added", rectangles }, this.#now);
      if (ledger.openPairs === 0) resolve();
    });
  }

  /** While it is on, no lease is granted. It may be called from within `accept`. */
  backpressure(on: boolean): void {
    queueMicrotask(() => this.#isEnding || this.coordinator.apply({ type: "throttled", on }, this.#now));
  }

  /** Rejects whatever waits on the dispatcher, now and from now on. */
  fail(error: unknown): void {
    this.#failed.abort(error);
    for (const reject of this.#waiters) reject();
  }

  /** Gives the workers a moment to hand in what they have finished. */
  async drain(): Promise<void> {
    this.#stopGranting();
    await Promise.all(this.supplies.map((supply) => supply.drain()));
  }

  /** No result arrives after the first call. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#stopGranting();
    this.#accept = undefined;
    this.fail(failure("the run has ended"));
    this.options.signal?.removeEventListener("abort", this.#onAbort);
    clearInterval(this.#timer);
    const closings = this.supplies.map((supply) => supply.close());
    await Promise.allSettled(closings);
    await Promise.all(closings);
  }

  #addSupply(options: SupplyOptions): Supply {
    const { name } = options.pool;
    const supply: Supply = new Supply(options, this.coordinator, {
      message: (worker, message, frames) => {
        this.#routes.set(worker, supply);
        this.#guard(() => this.coordinator.receive(worker, message, frames, this.#now, name));
      },
      remove: (worker, how, reason) =>
        worker && this.#guard(() => this.coordinator.remove(worker, how, this.#now, reason)),
      lost: (error) => this.#onLost(supply, error),
      note: (text) => this.options.onNote?.(this.supplies.length > 1 ? `${name}: ${text}` : text),
    });
    this.supplies.push(supply);
    void supply.started.then(() => this.#isEnding || this.#guard(() => this.coordinator.packAll()));
    return supply;
  }

  /** The work goes on while any other pool is open. */
  #onLost(supply: Supply, error: unknown): void {
    if (!supply.isOpen) return;
    if (!this.supplies.some((other) => other !== supply && other.isOpen)) return this.fail(error);
    supply.loss = messageOf(error);
    this.options.onNote?.(`warning: the run goes on without the pool ${supply.pool.name}: ${supply.loss}`);
    // A failure to close shows when the dispatcher closes.
    supply.close().catch(() => undefined);
  }

  #stopGranting(): void {
    if (!this.#isEnding) this.coordinator.apply({ type: "throttled", on: true }, this.#now);
    this.#isEnding = true;
  }

  #tick(): void {
    this.#now += TICK_SECONDS;
    for (const { count, isOpen, workerCount } of this.supplies)
      if (isOpen) count.workerSeconds += TICK_SECONDS * workerCount;
    this.coordinator.tick(this.#now);
  }

  #comm(): Comm<Result> {
    const unexplained = failure(
      "a block of the inputs no longer has its hash",
      "Resume the run: that checks every input.",
    );
    return {
      send: (worker, message, frames) => this.#routes.get(worker)?.send(worker, message, frames),
      answered: (result, probe) => {
        if (probe === undefined) return this.#accept?.(result);
        this.#probes.get(probe)?.(result);
        this.#probes.delete(probe);
      },
      ready: (worker) => {
        const { id, ready } = worker;
        this.#routes.get(id)?.onReady(worker);
        this.platforms.add(ready?.platform ?? "");
        this.kernels.add(ready?.kernel ?? "");
        this.emit("workers");
        for (const resolve of this.#awaitingWorker.splice(0)) resolve();
      },
      departed: (worker, how, reason) => {
        const wasEvicted = this.#routes.get(worker.id)?.onDeparted(worker, how, reason);
        if (!this.#isEnding) this.emit("workers", wasEvicted ? worker : undefined);
      },
      printed: (_, text) => this.emit("printed", text),
      corrupt: () =>
        void checkUnchanged(this.options.files ?? []).then(
          () => this.fail(unexplained),
          (error: unknown) => this.fail(error),
        ),
      failed: (error) => this.fail(error),
    };
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fail(error);
    }
  }

  #until<Value = void>(begin: (resolve: (value: Value) => void) => void): Promise<Value> {
    const { signal } = this.#failed;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const onFailure = (): void => reject(signal.reason);
      this.#waiters.add(onFailure);
      begin((value) => {
        this.#waiters.delete(onFailure);
        resolve(value);
      });
    });
  }
}

/** Lends `use` a dispatcher for work that has no run folder, such as a transform or a few probes. */
export async function withDispatcher<Result, Value>(
  workspace: Workspace,
  job: Job<Result>,
  { pool, workers, cores, ...options }: PoolUse & Omit<DispatcherOptions, "pools" | "tag" | "adapter">,
  use: (dispatcher: Dispatcher<Result>) => Promise<Value>,
): Promise<Value> {
  const folder = await mkdtemp(join(workspace.exists ? workspace.home : tmpdir(), "pairgrid-pilots-"));
  try {
    const dispatcher = await Dispatcher.start(workspace, job, {
      ...options,
      pools: [{ pool, workers, cores }],
      adapter: folder,
      tag: `pairgrid-${newId()}-1`,
    });
    return await use(dispatcher).finally(() => dispatcher.close());
  } catch (error) {
    throw options.signal?.aborted && error === options.signal.reason ? interrupted() : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

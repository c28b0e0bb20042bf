import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../common/errors.js";
import { pilotPath } from "../common/paths.js";
import type { Ticket } from "../protocol/ticket.js";
import type { SchedulerAdapter } from "../scheduler-adapters/adapter.js";
import { openAdapter } from "../scheduler-adapters/open-adapter.js";
import type { Pool } from "../scheduler-adapters/pool.js";
import { type Coordinator, type Departure, WorkerFailure } from "./core/coordinator.js";
import { CoreMeter } from "./core/core-meter.js";
import { type Demand, PilotCount } from "./core/pilot-count.js";
import { PilotPolicy } from "./core/pilot-policy.js";
import type { RosterEntry } from "./core/roster.js";
import { type Handlers, MasterSocket } from "./master-socket.js";
import type { PoolUse } from "./options.js";
import { coresPerPilot, heldPilots, mostPilots, processesOf } from "./pool-model.js";

const PATIENCE_SECONDS = 60;
const DRAIN_SECONDS = 3;

export interface SupplyOptions extends PoolUse, Pick<Demand, "pairs" | "resultBytes" | "figures"> {
  /** Marks the pilots' jobs. */
  tag: string;
  /** The folder in which to open the pool's adapter, or an adapter that the caller will close. */
  adapter: string | SchedulerAdapter;
  /** Of the function. */
  spec: { kind: string };
}

/** What a supply asks of the dispatcher. */
export interface SupplyLink extends Pick<Handlers, "message"> {
  remove(worker: RosterEntry | undefined, how: Departure, reason?: string): void;
  /** The pool gives no more workers. */
  lost(error: unknown): void;
  note(text: string): void;
}

/** One pool's part in a job: its socket and keys, its scheduler, and its pilots. */
export class Supply {
  readonly pool: Pool;
  readonly count: PilotCount;
  /** Resolves once pilots can reach the master. */
  readonly ticket: Promise<string>;
  /** Resolves once the first pilots are submitted, or the pool has failed. */
  readonly started: Promise<void>;
  /** Why the pool was given up. */
  loss?: string;
  readonly #policy: PilotPolicy;
  readonly #meter: CoreMeter;
  readonly #ending = new AbortController();
  readonly #startedAt = performance.now();
  readonly #supplied: Promise<void>;
  /** Jobs that were asked to leave, so that their going is no eviction. */
  readonly #retired = new Set<string>();
  readonly #avoided = new Set<string>();
  #socket?: MasterSocket;
  #adapter?: SchedulerAdapter;
  #cores?: number;
  #closed?: Promise<void>;

  constructor(
    private readonly options: SupplyOptions,
    private readonly coordinator: Pick<Coordinator<unknown>, "ledger" | "roster" | "blocks" | "packAll" | "inputBytes">,
    private readonly link: SupplyLink,
  ) {
    const { pool, pairs, resultBytes, figures, workers = heldPilots(pool) } = options;
    const { local = false } = pool;
    this.pool = pool;
    this.#cores = coresPerPilot(pool, options);
    this.#meter = new CoreMeter(this.#cores ?? 1, PATIENCE_SECONDS);
    const demand = { pairs, resultBytes, figures, workers, local, mostPilots: mostPilots.bind(null, pool) };
    this.count = new PilotCount(coordinator, demand);
    this.#policy = new PilotPolicy(local ? 0.15 : 1, {
      hasWorkers: () => this.workerCount > 0,
      cancel: (job) =>
        void this.#adapter
          ?.cancel(options.tag, [job])
          .then(() => this.#socket?.slots?.forget(job))
          .catch((error: unknown) => this.#policy.noteOnce(messageOf(error))),
      ended: (job) => {
        link.remove(this.#workerOf(job), "ended");
        this.#socket?.slots?.forget(job);
      },
      note: (text) => link.note(text),
    });
    this.ticket = this.#open();
    const first = this.ticket.then((ticket) => this.#submit(ticket));
    const supplied = first.then(async () => this.#supplyPilots(await this.ticket));
    this.#supplied = supplied.catch((error: unknown) => link.lost(error));
    this.started = first.catch(() => this.#supplied);
  }

  /** It has been neither drained nor given up. */
  get isOpen(): boolean {
    return !this.#ending.signal.aborted;
  }

  get workerCount(): number {
    return this.coordinator.roster.sizeOf(this.pool.name);
  }

  /** How many pilots wait in the scheduler's queue. */
  get queued(): number {
    return this.isOpen ? this.#policy.queued.filter((job) => !this.#workerOf(job)).length : 0;
  }

  /** What its pilots have held so far. */
  get coreSeconds(): number {
    return this.#meter.coreSeconds(this.#elapsed);
  }

  send(...message: Parameters<MasterSocket["send"]>): void {
    this.#socket?.send(...message);
  }

  onReady({ job, cores }: RosterEntry): void {
    this.#policy.onWorkerReady(job);
    this.count.onArrived(this.#elapsed, cores);
  }

  /** Returns whether that was an eviction. */
  onDeparted({ id, job, host }: RosterEntry, how: Departure, reason: string | undefined): boolean {
    this.#meter.onDeparted(id, how, this.#elapsed);
    if (!this.isOpen || this.#retired.has(job)) return false;
    if (how === "dismissed") {
      const objection = this.coordinator.roster.avoided.get(host);
      const hosts = this.pool.local ? 1 : new Set(this.pool.hosts).size;
      if (objection !== undefined && this.#avoided.add(host).size === hosts) {
        this.link.lost(new WorkerFailure(objection, host));
        return false;
      }
      this.link.note(`turned away a worker on ${host}: ${reason}`);
    } else this.count.evictions++;
    if (how === "dismissed" || how === "silent")
      this.#policy.abandon(job, reason ?? `the worker on ${host} fell silent`, this.#elapsed);
    return how !== "dismissed";
  }

  /** Fixes the number of pilots. Those that are too many hand in what they have finished, and leave. */
  resize(workers: number): void {
    const cores = coresPerPilot(this.pool, { ...this.options, workers });
    // Local pilots divide the machine among them, so all must be of the new size.
    if (cores !== this.#cores) this.#keep(0);
    this.#cores = cores;
    this.count.resize(workers);
    this.#keep(workers);
  }

  /** Submits no more, and gives the workers a moment to hand in what they have finished. */
  async drain(): Promise<void> {
    if (!this.isOpen) return;
    this.#ending.abort();
    for (const { id } of this.#workers()) this.send(id, { type: "drain" });
    for (let waited = 0; this.workerCount > 0 && waited < DRAIN_SECONDS; waited += 0.02) await sleep(20);
  }

  /** Cancels every job. The ticket is void from then on. */
  close(): Promise<void> {
    this.#ending.abort();
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    const { tag, adapter: given } = this.options;
    // This may be called while the coordinator is removing a worker.
    await Promise.resolve();
    for (const worker of this.#workers()) this.link.remove(worker, "dismissed");
    await this.#supplied;
    this.#meter.close(this.#elapsed);
    const [adapter, socket] = [this.#adapter, this.#socket];
    await adapter
      ?.cancel(tag)
      .catch((error: unknown) => this.link.note(`could not cancel the jobs named ${tag}: ${messageOf(error)}`));
    this.#socket = undefined;
    try {
      await socket?.close();
    } finally {
      if (adapter !== given) await adapter?.close();
    }
  }

  get #elapsed(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  #workers(): RosterEntry[] {
    return this.coordinator.roster.all().filter(({ pool }) => pool === this.pool.name);
  }

  #workerOf(job: string): RosterEntry | undefined {
    return this.coordinator.roster.ofJob(job, this.pool.name);
  }

  #keep(most: number): void {
    const hasWorker = (job: string): boolean => this.#workerOf(job) !== undefined;
    for (const job of this.#policy.shrink(most, hasWorker)) {
      const worker = this.#workerOf(job);
      this.#retired.add(job);
      if (worker) this.send(worker.id, { type: "drain" });
    }
  }

  async #open(): Promise<string> {
    const { pool, spec, adapter: given } = this.options;
    const { ports, memoryBytes, local = false } = pool;
    const adapter = typeof given === "string" ? await openAdapter({ pool, folder: given }) : given;
    this.#adapter = adapter;
    const socket = await MasterSocket.open({ host: adapter.listen, ports }, local);
    this.#socket = socket;
    socket
      .serve({
        message: (...received) => this.#onMessage(...received),
        malformed: (id) =>
          this.link.remove(this.coordinator.roster.get(id), "dismissed", "it sent a malformed message"),
        segments: (hash) => this.coordinator.packAll().get(hash)?.segments,
      })
      .catch((error: unknown) => this.link.lost(error));
    const { masterKey, workerKeys, port, sharedMemory } = socket;
    const reach = { addresses: await adapter.expose(port), masterKey, sharedMemory, ...workerKeys };
    const terms = { ...processesOf(pool, spec), relay: !local, ports, memoryBytes, patienceSeconds: PATIENCE_SECONDS };
    return JSON.stringify({ ...reach, ...terms } satisfies Ticket);
  }

  #onMessage(...[id, message, frames]: Parameters<Handlers["message"]>): void {
    if (this.#closed) return this.send(id, { type: "stop" });
    this.link.message(id, message, frames);
    if (message.type === "heartbeat") this.#meter.onHeard(id, this.#elapsed);
    if (message.type === "hello" && this.coordinator.roster.get(id)) this.#meter.onHello(id, message, this.#elapsed);
  }

  async #submit(ticket: string): Promise<void> {
    const [policy, { tag }] = [this.#policy, this.options];
    if (this.pool.byHand || !this.isOpen) return;
    const count = policy.toSubmit(this.count.wanted(this.#elapsed), this.#elapsed);
    if (count === 0) return;
    const avoid = [...this.coordinator.roster.avoided.keys()];
    await this.#adapter?.submit({ tag, count, cores: this.#cores, bundle: pilotPath(), ticket, avoid }).then(
      (jobs) => policy.onSubmitted(jobs, this.#elapsed),
      (error: unknown) => policy.onRefused(error, this.#elapsed),
    );
    // The pool may have been made smaller meanwhile.
    if (this.count.fixed !== undefined) this.#keep(this.count.fixed);
  }

  /** Polls and submits as the policy says, until the supply ends. */
  async #supplyPilots(ticket: string): Promise<void> {
    const [policy, { tag }, { signal }] = [this.#policy, this.options, this.#ending];
    while (!this.pool.byHand) {
      await sleep(policy.pauseSeconds(this.#elapsed) * 1000, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      await this.#adapter?.poll(tag).then(
        (statuses) => {
          this.#meter.onPolled(statuses, this.#elapsed);
          policy.onPolled(statuses, this.#elapsed);
        },
        (error: unknown) => policy.noteOnce(`the scheduler did not answer: ${messageOf(error)}`),
      );
      await this.#submit(ticket);
    }
  }
}

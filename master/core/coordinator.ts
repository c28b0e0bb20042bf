import { PairgridError } from "../../common/errors.js";
import { entryOf } from "../../common/maps.js";
import {
  type HeartbeatMessage,
  type HelloMessage,
  type LeaseMessage,
  PROTOCOL_VERSION,
  type ResultMessage,
  type ToMaster,
  type ToWorker,
} from "../../protocol/messages.js";
import { firstCells } from "../../store/matrix/geometry.js";
import { type Block, blockStarts, type PackedBlock } from "../jobs/blocks.js";
import type { Job } from "./job.js";
import { type BlockStarts, blockAt } from "./ledger/backlog.js";
import type { LedgerCommand, LedgerEvent } from "./ledger/events.js";
import { Ledger } from "./ledger/ledger.js";
import { Roster, type RosterEntry } from "./roster.js";
import { Tree, type TreeEvent } from "./tree.js";

/** `evicted` and `ended` were announced by the worker and by the scheduler; `dismissed` was the master's choice. */
export type Departure = "evicted" | "ended" | "silent" | "dismissed";

/** The answer to a probe that was given up for taking far longer than other calls. */
export const TOO_SLOW = "the call took far longer than the others";
const NO_FAILURES = Buffer.alloc(0);
const MIXING_ADVICE = "One result needs one version of it. For a run, --skip-checks mixes them.";

/** What a worker said of why it cannot go on. */
export class WorkerFailure extends PairgridError {
  constructor(message: string, host: string) {
    super("failed", message, `That was on ${host}.`);
  }
}

/** The coordinator's only way to the outside. */
export interface Comm<Result> {
  send(worker: string, message: ToWorker, frames?: ArrayBufferView[]): void;
  answered(result: Result, probe: number | undefined): void;
  ready(worker: RosterEntry): void;
  departed(worker: RosterEntry, how: Departure, reason?: string): void;
  /** What a worker's function printed. */
  printed(worker: RosterEntry, text: string): void;
  /** The master's own copy of a block is not what it was. */
  corrupt(): void;
  failed(error: Error): void;
}

/** Turns workers' messages into events for the ledger and the tree, and their commands into messages. No I/O, no clock. */
export class Coordinator<Result> {
  readonly ledger: Ledger;
  readonly roster = new Roster();
  readonly blocks: Block[];
  readonly inputBytes: number;
  readonly routes: Job<Result>["routes"];
  /** By pool. Workers of two pools share no key, and seldom a network, so each pool is seeded by the master. */
  readonly #trees = new Map<string, Tree>();
  readonly #rowStarts: BlockStarts;
  readonly #columnStarts: BlockStarts;
  #packed?: Map<string, PackedBlock>;

  constructor(
    private readonly job: Job<Result>,
    private readonly comm: Comm<Result>,
  ) {
    const { code, rows, columns, shape, maxSide } = job;
    this.blocks = [...new Set([...(code ? [code] : []), ...(columns ?? []), ...rows])];
    this.inputBytes = this.blocks.reduce((sum, { bytes }) => sum + bytes, 0);
    this.#rowStarts = blockStarts(rows);
    this.#columnStarts = columns ? blockStarts(columns) : [0, 1];
    this.routes = job.routes;
    const [rowStarts, columnStarts] = job.routes ? [job.routes.starts, [0, 1]] : [this.#rowStarts, this.#columnStarts];
    this.ledger = new Ledger({ shape, maxSide, rowStarts, columnStarts, bounds: job.pruning?.bounds }, job.sizing);
  }

  /** The blocks by hash. They are packed at the first call. */
  packAll(): Map<string, PackedBlock> {
    return (this.#packed ??= new Map(this.blocks.map((block) => [block.pack().hash, block.pack()])));
  }

  receive(
    id: string,
    message: Exclude<ToMaster, { type: "ping" | "read" }>,
    frames: Buffer[],
    now: number,
    pool = "",
  ): void {
    const worker = this.roster.heard(id, now);
    if (this.roster.isGone(id)) return this.comm.send(id, { type: "stop" });
    if (message.type === "hello") return this.#onHello(id, message, now, pool);
    if (!worker) return this.comm.send(id, { type: "rejoin" });
    switch (message.type) {
      case "heartbeat":
        return this.#onHeartbeat(worker, message, now);
      case "result":
        return this.#onResult(worker, message, message.clean ? [NO_FAILURES, ...frames] : frames, now);
      case "need":
        return this.#need(worker, message.blocks);
      case "fetched":
        return this.#onFetched(worker, message);
      case "dropped":
        return this.#tell(worker.pool, { type: "block-dropped", worker: id, block: message.block });
      case "loaded":
        return this.#onLoaded(worker, message, now);
      case "log":
        return this.comm.printed(worker, message.text);
      case "leaving":
        worker.leaving = true;
        return this.apply({ type: "worker-leaving", worker: id }, now);
      case "bye":
        this.apply({ type: "worker-leaving", worker: id }, now);
        return this.remove(worker, "evicted", now);
      case "fatal":
        // Once the function has loaded somewhere, a failure to load is the host's fault.
        if (message.stage === "input" || !this.roster.everReady)
          return this.comm.failed(new WorkerFailure(message.message, worker.host));
        return this.#avoid(worker.host, message.message, now);
    }
  }

  /** `now` must not count time in which the master itself was stalled. */
  tick(now: number): void {
    for (const worker of this.roster.silent(now)) this.remove(worker, "silent", now);
    this.apply({ type: "time-passed" }, now);
    for (const pool of this.#trees.keys()) this.#tell(pool, { type: "time-passed" });
  }

  apply(event: LedgerEvent, now: number, answer?: Result): void {
    for (const command of this.ledger.handle(event, now)) this.#obey(command, now, answer);
  }

  remove(worker: RosterEntry, how: Departure, now: number, reason?: string): void {
    if (!this.roster.remove(worker, how !== "silent")) return;
    if (how !== "silent") this.comm.send(worker.id, { type: "stop", reason });
    if (how === "dismissed") this.apply({ type: "worker-leaving", worker: worker.id }, now);
    this.#tell(worker.pool, { type: "worker-lost", worker: worker.id });
    this.apply({ type: "worker-lost", worker: worker.id }, now);
    this.comm.departed(worker, how, reason);
  }

  #onHello(id: string, hello: HelloMessage, now: number, pool: string): void {
    if (!this.roster.get(id)) {
      // A scheduler restarts a job under the same id, so its earlier worker is dead.
      const earlier = this.roster.ofJob(hello.job, pool);
      if (earlier) this.remove(earlier, "ended", now);
      const worker = this.roster.add(id, hello, now, pool);
      const refusal =
        hello.version === PROTOCOL_VERSION
          ? this.roster.avoided.get(hello.host)
          : "it runs another version of pairgrid";
      if (refusal) return this.remove(worker, "dismissed", now, refusal);
      const relays = hello.address !== undefined;
      const everything = relays && this.job.work.task === "compare" && this.inputBytes <= hello.cacheBytes;
      this.#tell(pool, { type: "worker-joined", worker: id, relays, everything });
    }
    const { heartbeatSeconds, everReady } = this.roster;
    const earlier = everReady ? undefined : this.job.dependencies?.earlier;
    this.comm.send(id, { type: "welcome", work: this.job.work, heartbeatSeconds, earlier });
  }

  #onLoaded(worker: RosterEntry, { from, dependencies }: Extract<ToMaster, { type: "loaded" }>, now: number): void {
    if (from > worker.dependencies) return;
    const refusal = this.job.dependencies?.admit(dependencies);
    if (refusal) return this.#avoid(worker.host, `${refusal}. ${MIXING_ADVICE}`, now);
    worker.dependencies = Math.max(worker.dependencies, from + dependencies.length);
  }

  #onHeartbeat(
    worker: RosterEntry,
    { ready, leases, lastLease, missing, fetching, memoryBytes, calls, dependencies = 0 }: HeartbeatMessage,
    now: number,
  ): void {
    const { id, host, cores } = worker;
    worker.memoryBytes = memoryBytes;
    this.comm.send(id, { type: "heartbeat", lastLease: this.ledger.lastLease });
    this.#tell(worker.pool, { type: "worker-heard", worker: id, fetching });
    this.#need(worker, missing);
    this.apply({ type: "worker-heard", worker: id, leases, lastLease, calls }, now);
    if (dependencies > worker.dependencies) return this.comm.send(id, { type: "resend", from: worker.dependencies });
    if (!ready || worker.ready) return;
    if (ready.arithmetic && ready.arithmetic !== this.job.arithmetic) {
      const reason = `its ${ready.kernel} kernel has ${ready.arithmetic} arithmetic and this run's is ${this.job.arithmetic}, so their last digits would differ`;
      return this.#avoid(host, reason, now);
    }
    this.roster.markReady(worker, ready);
    this.comm.ready(worker);
    if (!worker.leaving) this.apply({ type: "worker-joined", worker: id, host, cores }, now);
  }

  #onResult(worker: RosterEntry, message: ResultMessage, frames: Buffer[], now: number): void {
    const { lease, done, seconds } = message;
    const terms = this.ledger.termsOf(worker.id, lease);
    // The lease of a result that is passed over is taken back once the heartbeats no longer list it.
    if (!terms || (message.dependencies ?? 0) > worker.dependencies) return;
    let parsed: { result: Result; allFailed: boolean } | undefined;
    try {
      if (done > terms.rectangle.rows * terms.rectangle.columns) throw new RangeError("more cells than the tile has");
      if (done > 0)
        parsed = this.job.parse(firstCells(terms.rectangle, done), message, frames, terms.probe !== undefined);
    } catch {
      return this.remove(worker, "dismissed", now, "it sent a malformed result");
    }
    this.apply(
      { type: "tile-answered", worker: worker.id, lease, done, seconds, allFailed: parsed?.allFailed ?? false },
      now,
      parsed?.result,
    );
  }

  #onFetched(
    worker: RosterEntry,
    { block: hash, outcome, seconds, from }: Extract<ToMaster, { type: "fetched" }>,
  ): void {
    const block = this.packAll().get(hash);
    const source = this.#treeOf(worker.pool).sourceOf(worker.id, hash);
    if (!block) return;
    // The tree may have turned to the master since a peer was asked, so the worker says whom it asked.
    if (from === undefined && source === null && (outcome === "corrupt" || outcome === "missing"))
      return this.comm.corrupt();
    if (outcome === "ok" && source !== undefined) this.roster.received(worker, source, block.bytes, seconds);
    this.#tell(worker.pool, { type: "fetch-ended", worker: worker.id, block: hash, outcome });
  }

  #need(worker: RosterEntry, hashes: string[]): void {
    const blocks = hashes.filter((hash) => this.packAll().has(hash));
    if (blocks.length > 0) this.#tell(worker.pool, { type: "blocks-needed", worker: worker.id, blocks });
  }

  #avoid(host: string, reason: string, now: number): void {
    this.roster.avoided.set(host, reason);
    for (const worker of this.roster.all()) if (worker.host === host) this.remove(worker, "dismissed", now, reason);
  }

  #treeOf(pool: string): Tree {
    return entryOf(this.#trees, pool, () => new Tree([...this.packAll().keys()]));
  }

  #tell(pool: string, event: TreeEvent): void {
    for (const { worker, block: hash, source } of this.#treeOf(pool).handle(event)) {
      const block = this.packAll().get(hash);
      const from = source === undefined ? undefined : this.roster.get(source)?.address;
      if (block) this.comm.send(worker, { type: "fetch", block: { hash, bytes: block.bytes, kind: block.kind }, from });
    }
  }

  #obey(command: LedgerCommand, now: number, answer: Result | undefined): void {
    switch (command.type) {
      case "grant": {
        const { rectangle, lease, budgetSeconds, probe } = command;
        const { frames, ...terms } = this.job.terms(rectangle, probe !== undefined);
        if (this.routes) {
          const sides = this.routes.locate(rectangle);
          const [rows, columns] = [this.job.rows, this.job.columns ?? this.job.rows].map((blocks, side) => {
            const block = blocks[sides[side].block];
            return { block: block.pack().hash, start: 0, count: block.count, first: side === 0 ? rectangle.row : 0 };
          });
          const message = {
            type: "lease",
            lease,
            rows,
            columns,
            pairs: rectangle.rows,
            budgetSeconds,
            ...terms,
          } as const;
          return this.comm.send(command.worker, message, [sides[0].items, sides[1].items]);
        }
        const rows = span(this.job.rows, this.#rowStarts, rectangle.row, rectangle.rows);
        const columns =
          this.job.columns && span(this.job.columns, this.#columnStarts, rectangle.column, rectangle.columns);
        return this.comm.send(command.worker, { type: "lease", lease, rows, columns, budgetSeconds, ...terms }, frames);
      }
      case "revoke":
      case "recall":
        return this.comm.send(command.worker, { type: command.type, lease: command.lease });
      case "commit":
        return answer === undefined ? undefined : this.comm.answered(answer, command.probe);
      case "rule-out":
        return this.job.pruning && this.comm.answered(this.job.pruning.ruledOut(command.area), undefined);
      case "condemn":
        return this.comm.answered(
          this.job.condemned(command.area, "the worker died each time that it made this call"),
          command.probe,
        );
      case "give-up":
        return this.comm.answered(this.job.condemned(command.area, TOO_SLOW), command.probe);
      case "avoid":
        return this.#avoid(command.host, "calls that fail there succeed on other hosts", now);
    }
  }
}

function span(blocks: Block[], starts: BlockStarts, first: number, count: number): LeaseMessage["rows"] {
  const index = blockAt(starts, first);
  return { block: blocks[index].pack().hash, start: first - starts[index], count, first };
}

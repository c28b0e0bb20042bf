import { once } from "node:events";
import { mkdir, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dependency } from "../common/dependency.js";
import { failure, inputError, PairgridError } from "../common/errors.js";
import { collectGarbage } from "../common/garbage.js";
import { newId } from "../common/ids.js";
import { recycle, setResultMemory } from "../common/tile-memory.js";
import type { LongCall, Span } from "../functions/evaluator.js";
import { decode, encode, isJoined, Outbox, viewOf } from "../protocol/channel.js";
import { type BlockRef, type LeaseMessage, toWorker, type Work } from "../protocol/messages.js";
import { PilotSlots } from "../protocol/result-slots.js";
import { wrap } from "../protocol/shared-memory.js";
import { dial } from "../protocol/sockets.js";
import type { Ticket } from "../protocol/ticket.js";
import type { Allocation } from "./allocation.js";
import { createComparer } from "./compare.js";
import { download } from "./download.js";
import { explain } from "./explain.js";
import { findMaster, ownAddress } from "./find-master.js";
import { type HeldBlock, receiveBlock } from "./held-block.js";
import { Printout } from "./printout.js";
import { startRelay } from "./relay.js";
import { type WorkerEffects, WorkerStateMachine } from "./state-machine.js";
import type { TileResult, TileRunner } from "./tile-runner.js";
import { createTransformer } from "./transform.js";

/** How long a worker that is leaving waits to hear that its last results have arrived. */
const FAREWELL_SECONDS = 10;
const CLOSE_SECONDS = 2;
/** Dropped records are freed once they are this part of the cache's size. */
const MOST_UNFREED = 1 / 4;

/** One pilot's process: the sockets, files, clock and function round the state machine. */
export class Worker {
  readonly #stopped = new AbortController();
  readonly #blocks = new Map<string, HeldBlock>();
  readonly #tiles = new Map<number, AbortController>();
  readonly #printout = new Printout();
  #machine?: WorkerStateMachine;
  #runner?: TileRunner;
  /** The removal of dropped blocks' files, which the next download waits for. */
  #removing: Promise<unknown> = Promise.resolve();
  #unfreedBytes = 0;

  constructor(
    private readonly ticket: Ticket,
    private readonly allocation: Allocation,
  ) {}

  async run(): Promise<void> {
    try {
      await Promise.race([this.#serve(), once(this.#stopped.signal, "abort")]);
    } finally {
      await Promise.race([this.#runner?.close(), sleep(CLOSE_SECONDS * 1000)]);
      await rm(this.allocation.scratch, { recursive: true, force: true, maxRetries: 2 });
    }
  }

  /** Hands in what is finished, then stops. */
  leave(): void {
    if (this.#machine) this.#machine.leave();
    else this.stop();
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #serve(): Promise<void> {
    const { ticket } = this;
    const { master, job, cores, cacheBytes, granted } = this.allocation;
    const address = await findMaster(ticket, [...master, ...ticket.addresses], this.#stopped.signal);
    const socket = dial(address, ticket.masterKey, ticket, newId());
    const host = ticket.relay ? await ownAddress(address) : undefined;
    // A worker with no port to spare still works: it takes its blocks from the master.
    const relay =
      host && (await startRelay(ticket, host, (hash) => this.#blocks.get(hash)?.segments).catch(() => undefined));
    const facts = { host: hostname(), pid: process.pid, job, cores, cacheBytes, address: relay, granted };
    const machine = new WorkerStateMachine(facts, this.#effects(address, new Outbox(socket)));
    this.#machine = machine;
    const receive = async (): Promise<void> => {
      for await (const parts of socket) {
        const received = decode(toWorker, parts);
        if (received) machine.onMessage(received.message, received.frames);
      }
    };
    const keepInTouch = async (): Promise<never> => {
      while (machine.silentSeconds < ticket.patienceSeconds) {
        machine.onHeartbeatDue();
        await sleep(machine.heartbeatSeconds * 1000);
      }
      throw failure(`the master at ${address} has been silent for ${ticket.patienceSeconds} s`);
    };
    await Promise.race([receive(), keepInTouch()]);
  }

  #effects(master: string, outbox: Outbox): WorkerEffects {
    const { sharedMemory } = this.ticket;
    const slots = sharedMemory ? PilotSlots.open(sharedMemory, this.allocation.job, this.allocation.cores) : undefined;
    setResultMemory(slots);
    return {
      send: (message, frames) => {
        // What the function has printed goes first, so that the log is whole when the last result arrives.
        for (const text of this.#printout.take()) outbox.post(encode({ type: "log", text }));
        const encoded = encode(message, frames);
        if (frames && isJoined(frames)) frames.forEach(recycle);
        const parts = slots?.handOver(encoded) ?? encoded;
        const wrapped = sharedMemory && frames ? wrap(sharedMemory, parts) : parts;
        outbox.post(wrapped);
        if (wrapped !== parts) for (const part of parts) recycle(part);
        if (message.type === "leaving") setTimeout(() => this.stop(), FAREWELL_SECONDS * 1000);
      },
      fetch: (block, from) => void this.#fetch(block, master, from).catch((error) => this.#fail("worker", error)),
      drop: (hash) => {
        this.#runner?.release(hash);
        this.#removing = Promise.all([this.#removing, this.#blocks.get(hash)?.remove()]);
        const { kind, bytes = 0 } = this.#blocks.get(hash) ?? {};
        if (kind === "records") this.#unfreedBytes += bytes;
        this.#blocks.delete(hash);
      },
      load: (...given) => void this.#load(...given).catch((error: unknown) => this.#fail("load", error)),
      compute: (lease, frames) => void this.#compute(lease, frames),
      discard: (frames) => frames.forEach(recycle),
      abort: (lease) => this.#tiles.get(lease)?.abort(),
      exit: (reason) => {
        if (reason) process.stderr.write(`the master turned this worker away: ${reason}\n`);
        this.stop();
      },
      memoryBytes: () => process.memoryUsage.rss(),
    };
  }

  async #fetch(block: BlockRef, master: string, peer: string | undefined): Promise<void> {
    const { ticket } = this;
    const started = performance.now();
    await this.#removing;
    if (this.#unfreedBytes > MOST_UNFREED * this.allocation.cacheBytes.records) {
      this.#unfreedBytes = 0;
      collectGarbage();
    }
    const socket = dial(peer ?? master, peer ? ticket.publicKey : ticket.masterKey, ticket);
    const arrival = await receiveBlock(block, this.#folderOf(block.hash), (write) =>
      download(socket, block, write, ticket.sharedMemory),
    ).finally(() => socket.close());
    if (typeof arrival !== "string") this.#blocks.set(block.hash, arrival);
    this.#machine?.onFetched(
      block,
      peer,
      typeof arrival === "string" ? arrival : "ok",
      (performance.now() - started) / 1000,
    );
  }

  async #load(work: Work, cores: number, earlier: Dependency[]): Promise<void> {
    const { threads, gpus, memoryBytes, scratch: workerFolder } = this.allocation;
    const [scratch, codeFolder] = [join(workerFolder, "calls"), this.#folderOf(work.code ?? "code")];
    for (const folder of [scratch, codeFolder]) await mkdir(folder, { recursive: true });
    const log = (text: string): void => this.#printout.add(text);
    const context = {
      cores,
      threads,
      gpus,
      memoryBytes,
      scratch,
      workerFolder,
      codeFolder,
      earlier,
      wrap: work.wrap,
      log,
    };
    this.#runner = await (work.task === "compare" ? createComparer : createTransformer)(work, context);
    const { kernel, arithmetic, dependencies } = this.#runner;
    const platform = `${process.platform} ${process.arch}, Node ${process.versions.node}`;
    this.#machine?.onLoaded({ kernel, arithmetic, platform }, dependencies);
  }

  async #compute(lease: LeaseMessage, frames: Buffer[]): Promise<void> {
    const stop = new AbortController();
    const started = performance.now();
    this.#tiles.set(lease.lease, stop);
    let [seconds, answer]: [number, TileResult?] = [0];
    try {
      const [rows, columns] = [this.#span(lease.rows), lease.columns && this.#span(lease.columns)];
      const onLongCall = (call: LongCall | undefined): void => this.#machine?.onLongCall(lease.lease, call);
      const computed = await this.#runner?.run({ lease, frames, rows, columns, onLongCall }, stop.signal);
      seconds = (performance.now() - started) / 1000;
      await this.#checkUnchanged(lease, frames);
      answer = computed;
    } catch (error) {
      const isInput = error instanceof PairgridError && error.kind === "input";
      if (!stop.signal.aborted) this.#fail(isInput ? "input" : "worker", error);
    }
    this.#tiles.delete(lease.lease);
    this.#machine?.onTileEnded(lease.lease, seconds, answer);
  }

  #span({ block: hash, ...place }: LeaseMessage["rows"]): Span {
    const held = this.#blocks.get(hash);
    if (!held) throw new Error("a tile was started without its block");
    return { block: held.block, ...place };
  }

  /** A file that is read where it lies could have been rewritten under the function. */
  async #checkUnchanged(lease: LeaseMessage, frames: Buffer[]): Promise<void> {
    for (const [side, { block, start, count }] of [lease.rows, lease.columns ?? lease.rows].entries()) {
      const files = this.#blocks.get(block)?.files ?? [];
      if (files.length === 0) continue;
      const used =
        lease.pairs === undefined
          ? files.slice(start, start + count)
          : Array.from(new Set(viewOf(Uint32Array, frames[side])), (place) => files[place]);
      for (const { inPlace, size } of used) {
        if (inPlace?.modified === undefined) continue;
        const now = await stat(inPlace.path).catch(() => undefined);
        if (now?.size !== size || now.mtimeMs !== inPlace.modified)
          throw inputError(`${inPlace.path} changed during the run`);
      }
    }
  }

  #fail(stage: "load" | "input" | "worker", error: unknown): void {
    this.#machine?.onFailed(stage, explain(error, this.allocation.scratch));
  }

  #folderOf(hash: string): string {
    return join(this.allocation.scratch, hash.slice(0, 16));
  }
}

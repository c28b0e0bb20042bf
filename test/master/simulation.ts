import { Coordinator } from "../../master/core/coordinator.js";
import { PilotCount } from "../../master/core/pilot-count.js";
import { PilotPolicy } from "../../master/core/pilot-policy.js";
import { blockStarts } from "../../master/jobs/blocks.js";
import { comparisonJob } from "../../master/jobs/comparison-job.js";
import { PairRoutes } from "../../master/jobs/pair-routes.js";
import { pairsDone, pairsIn } from "../../store/matrix/geometry.js";
import { seeded } from "../support/random.js";
import { Agenda } from "./agenda.js";
import { BANDWIDTH, SimulatedWorker } from "./simulated-worker.js";

const START_SECONDS = 5;
/** The scheduler learns of a pilot's end within this time, which is longer than the master waits for a silent worker. */
const NOTICE_SECONDS = 40;

/**
 * Runs the real coordinator, policy for pilots and workers' state machines on a faulty network and an imitation
 * scheduler, in simulated time. `onCommit` gets every area that is committed.
 */
export function simulate(scenario, onCommit) {
  const { seed, rows, columns, shape, secondsPerPair, cores, maxWorkers } = scenario;
  const { meanLife = Infinity, announced = 0.5, drop = 0, duplicate = 0, delay = 0.001 } = scenario;
  const random = seeded(seed);
  const agenda = new Agenda();
  const [workers, queued, news] = [new Map(), new Set(), []];
  const totals = { connected: 0, useful: 0, evictions: 0, mostWorkers: 0 };
  const carry = (deliver) => {
    const copies = random() < drop ? 0 : random() < duplicate ? 2 : 1;
    for (let copy = 0; copy < copies; copy++) agenda.after(random() * delay, deliver);
  };
  const fail = (error = new Error("no block is corrupt")) => {
    throw error;
  };

  const coordinator = new Coordinator(jobOf(scenario), {
    send: (id, message, frames = []) => carry(() => workers.get(id)?.machine.onMessage(message, frames)),
    answered(result) {
      totals.useful += pairsDone(result.area, shape) * secondsPerPair;
      onCommit(result);
    },
    ready({ job, cores: held }) {
      pilots.onWorkerReady(job);
      count.onArrived(agenda.now, held);
    },
    departed: ({ job }, how) => how === "silent" && pilots.abandon(job, "it fell silent", agenda.now),
    printed() {},
    corrupt: fail,
    failed: fail,
  });
  const { roster, ledger } = coordinator;
  const rectangles = scenario.laidOut?.wanted.rectangles() ?? [{ row: 0, column: 0, rows, columns }];
  const figures = { cores, startSeconds: START_SECONDS, arrivalSeconds: 0, bandwidth: BANDWIDTH, storeRate: 1e9 };
  const count = new PilotCount(coordinator, {
    pairs: rectangles.reduce((sum, each) => sum + pairsIn(each, shape), 0),
    resultBytes: 0,
    figures: { ...figures, evictionRate: 1 / meanLife },
    mostPilots: () => maxWorkers,
  });
  const pilots = new PilotPolicy(1, {
    hasWorkers: () => roster.size > 0,
    cancel: (job) => queued.delete(job) || workers.get(job)?.machine.leave(),
    ended: (job) => roster.ofJob(job) && coordinator.remove(roster.ofJob(job), "ended", agenda.now),
    note() {},
  });

  const send = (id, message, frames = []) => carry(() => coordinator.receive(id, message, frames, agenda.now));
  const ended = (worker) => {
    if (!workers.delete(worker.id)) return;
    worker.hasEnded = true;
    totals.connected += (agenda.now - worker.startedAt) * cores;
    agenda.after(2 * delay + random() * NOTICE_SECONDS, () => news.push({ job: worker.id, state: "ended" }));
  };
  const evict = (worker) => {
    totals.evictions++;
    if (random() >= announced) return ended(worker);
    worker.machine.leave();
    worker.after(delay, () => ended(worker));
  };
  const start = (job) => {
    const worker = new SimulatedWorker(job, { scenario, agenda, workers, send, ended });
    workers.set(job, worker);
    news.push({ job, state: "running" });
    // A life counts from when a worker can be ready. A pool whose pilots die before that is rightly given up.
    if (meanLife < Infinity) worker.after(5 * delay - Math.log(1 - random()) * meanLife, () => evict(worker));
    worker.beat();
  };
  let hired = 0;
  const tick = () => {
    coordinator.tick(agenda.now);
    pilots.onPolled(news.splice(0), agenda.now);
    const jobs = Array.from({ length: pilots.toSubmit(count.wanted(agenda.now), agenda.now) }, () => `w${hired++}`);
    if (jobs.length > 0) pilots.onSubmitted(jobs, agenda.now);
    for (const job of jobs) {
      queued.add(job);
      agenda.after(START_SECONDS * (0.5 + random()), () => queued.delete(job) && start(job));
    }
    totals.mostWorkers = Math.max(totals.mostWorkers, roster.size);
    if (workers.size > 2 * maxWorkers) throw new Error(`seed ${seed} has ${workers.size} workers`);
    agenda.after(1, tick);
  };

  coordinator.apply({ type: "cells-added", rectangles }, 0);
  tick();
  while (ledger.openPairs > 0) {
    if (agenda.now > 100_000) throw new Error(`seed ${seed} is stuck with ${ledger.openPairs} pairs open`);
    agenda.step();
  }
  for (const worker of workers.values()) ended(worker);
  return { ...totals, seconds: agenda.now, moved: roster.moved, inputBytes: coordinator.inputBytes };
}

/** With `values`, results carry cells, and the real job reads them. `laidOut` has the wanted pairs. */
function jobOf({ rows, columns, shape, self = shape !== "full", blockItems, blockBytes, values, laidOut }) {
  const blocksOf = (side, count) =>
    Array.from({ length: Math.ceil(count / blockItems) }, (_, index) => ({
      pack: () => ({ hash: `${side}${index}`, bytes: blockBytes, kind: "records" }),
      bytes: blockBytes,
      kind: "records",
      count: Math.min(blockItems, count - index * blockItems),
    }));
  const [height, width] = laidOut?.wanted.items ?? [rows, columns];
  const down = blocksOf("r", height);
  const across = self ? down : blocksOf("c", width);
  if (values) {
    const { kind, mirroredFrom } = laidOut?.summary ?? {};
    const routes =
      kind === "list" ? new PairRoutes(laidOut.wanted, [down, across].map(blockStarts), mirroredFrom) : undefined;
    const rules = { shape, dtype: "float32", score: "distance", self, values };
    return comparisonJob({ ...rules, rows: down, columns: across, routes, spec: { kind: "module" }, sizing: {} });
  }
  return {
    work: { task: "compare" },
    shape,
    rows: down,
    columns: across,
    maxSide: 1024,
    sizing: {},
    terms: () => ({ upper: shape !== "full", frames: [] }),
    parse: (area) => ({ result: { area }, allFailed: false }),
    condemned: (area) => ({ area, condemned: true }),
  };
}

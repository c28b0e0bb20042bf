import { identify } from "../../common/processes.js";
import { wantedPairs } from "../../store/matrix/wanted.js";
import { type Attempt, abandonAttempts, accountOf, endAttempts, openAttempt } from "../../store/run-folder/account.js";
import type { PoolStatus, RunStatus, SlowCallStatus, WorkerStatus } from "../../store/run-folder/status.js";
import type { Ending } from "../ending.js";
import { masterJobCoreSeconds } from "../master-job.js";
import type { Run } from "../run.js";
import type { Supply } from "../supply.js";

/** The rate, of the pairs that workers compute, is taken over about this long. */
const RATE_SECONDS = 30;

/** Describes a run in progress, as `status` shows it. */
export class Progress {
  readonly started = new Date();
  readonly #startedAt = performance.now();
  readonly #master = identify();
  readonly #samples: { at: number; pairs: number }[] = [];
  readonly #pairs: number;
  readonly #earlier: Attempt[];

  constructor(private readonly run: Run) {
    this.#pairs = wantedPairs(run.stored.folder.manifest);
    this.#earlier = abandonAttempts(run.stored.before, "its master stalled, and another took over");
    run.on("tick", () => this.#sample());
  }

  /** Since this master began. */
  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  status(): RunStatus {
    const { stored, dispatcher, writer, finishedPairs } = this.run;
    const { before } = stored;
    const { coordinator, supplies = [], evictions = 0, kernels = [] } = dispatcher ?? {};
    // The model sees each pool alone.
    const predicted = supplies.length === 1 ? supplies[0].count.predictedSeconds : undefined;
    const [first, last] = [this.#samples[0], this.#samples.at(-1)];
    const pairsPerSecond =
      last && last.pairs > first.pairs ? (last.pairs - first.pairs) / (last.at - first.at) : undefined;
    const open = coordinator?.ledger.openPairs ?? 0;
    const foreseeable = coordinator ? coordinator.ledger.pairsToCompute() - coordinator.ledger.slow.pairs : 0;
    const now = new Date();
    return {
      ...before,
      state: "running",
      reason: undefined,
      cells: { ...writer.tally.cells },
      pairs: { ...writer.tally.pairs },
      evictions: before.evictions + evictions,
      kernel: [...kernels].sort().join("+") || before.kernel,
      pool: this.run.poolNames,
      pools: dispatcher && this.#pools(dispatcher.latestSupplies),
      master: this.#master,
      workers: this.#workers(),
      queued: supplies.reduce((sum, { queued }) => sum + queued, 0),
      progress: open > 0 ? 1 - open / this.#pairs : Math.min(1, finishedPairs / this.#pairs),
      pairsPerSecond,
      secondsLeft: pairsPerSecond && (foreseeable > 0 || open === 0) ? foreseeable / pairsPerSecond : undefined,
      slowCalls: this.#slowCalls(),
      predictedSeconds: predicted && before.elapsedSeconds + predicted,
      ...accountOf([...this.#earlier, this.#attempt()], now.getTime()),
      transfer: coordinator && {
        inputBytes: coordinator.inputBytes,
        fromMaster: coordinator.roster.moved.master,
        fromPeers: coordinator.roster.moved.peers,
      },
      failures: [],
      updatedAt: now.toISOString(),
    };
  }

  /** Once the workers have gone. Only committed cells count as progress. */
  finalStatus({ state, reason }: Ending): RunStatus {
    const status = this.status();
    const progress = (status.pairs.computed + status.pairs.reused) / this.#pairs;
    const attempts = endAttempts(status, state, reason);
    return {
      ...status,
      state,
      reason,
      attempts,
      progress,
      workers: [],
      pools: undefined,
      queued: 0,
      secondsLeft: undefined,
    };
  }

  busyCores({ id, cores }: Pick<WorkerStatus, "id" | "cores">): number {
    return Math.min(cores, this.run.dispatcher?.coordinator.ledger.leaseCount(id) ?? 0);
  }

  /** A master that is a batch job holds cores of the first pool too. */
  #attempt(): Attempt {
    const { pools, poolNames, dispatcher } = this.run;
    const [{ pool }] = pools;
    const used = { ...dispatcher?.coreSeconds };
    used[pool.name] = (used[pool.name] ?? 0) + (masterJobCoreSeconds() ?? 0);
    return openAttempt(this.started, poolNames, used);
  }

  #sample(): void {
    const { ledger, roster } = this.run.dispatcher?.coordinator ?? {};
    const [samples, at, pairs] = [this.#samples, this.seconds, ledger?.settled.computed ?? 0];
    if (roster?.everReady) samples.push({ at, pairs });
    while (samples.length > 2 && at - samples[0].at > RATE_SECONDS && samples[1].pairs < pairs) samples.shift();
  }

  #slowCalls(): SlowCallStatus[] | undefined {
    const { rows, columns, wanted } = this.run.stored.matrix;
    const calls = this.run.dispatcher?.coordinator.ledger.slow.calls.map((call) => {
      const [row, column] = wanted.placeOf(call.row, call.column);
      return { ...call, row: rows.ids[rows.order.shown[row]], column: columns.ids[columns.order.shown[column]] };
    });
    return calls?.length ? calls : undefined;
  }

  #pools(supplies: Supply[]): PoolStatus[] {
    return supplies.map(({ pool: { name }, isOpen, loss, count, workerCount, queued }) => {
      const state = isOpen ? "open" : loss === undefined ? "drained" : "lost";
      return { name, state, reason: loss, wanted: isOpen ? count.fixed : undefined, workers: workerCount, queued };
    });
  }

  #workers(): WorkerStatus[] {
    const workers = this.run.dispatcher?.coordinator.roster.all() ?? [];
    return workers.map(({ id, host, pid, pool, job, cores, ready, leaving, memoryBytes, received }) => {
      const state = leaving ? "leaving" : !ready ? "starting" : this.busyCores({ id, cores }) > 0 ? "busy" : "idle";
      return { id, host, pid, pool, job, state, cores, memoryBytes, received };
    });
  }
}

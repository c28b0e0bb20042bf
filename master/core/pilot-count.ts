import type { Coordinator } from "./coordinator.js";
import { choose, type PoolFigures, type Prediction, predict } from "./planner.js";

const REPLAN_SECONDS = 1;
/** Smaller transfers measure the latency, not the bandwidth. */
const TELLING_BYTES = 8 << 20;

export interface Demand {
  pairs: number;
  resultBytes: number;
  /** What the pool's past runs lead the model to expect. */
  figures: PoolFigures;
  /** The user's own number of pilots. */
  workers?: number;
  /** A pilot costs no turn in a queue. */
  local: boolean;
  mostPilots(cores: number): number;
}

/**
 * How many pilots of one pool are worth having for the work that is left, as if no other pool gave any. No I/O, no clock:
 * `now` is in seconds from the start.
 */
export class PilotCount {
  /** When each worker became ready. */
  readonly arrivals: number[] = [];
  /** Workers lost while there was work for them. */
  evictions = 0;
  workerSeconds = 0;
  /** The first prediction that rested on a measured time per call. */
  predictedSeconds?: number;
  /** The user's own number of pilots. */
  fixed?: number;
  #cores?: number;
  #plan = { workers: 1, at: Number.NEGATIVE_INFINITY };

  constructor(
    private readonly coordinator: Pick<Coordinator<unknown>, "ledger" | "roster" | "blocks" | "inputBytes">,
    private readonly demand: Demand,
  ) {
    this.fixed = demand.workers;
  }

  onArrived(now: number, cores: number): void {
    this.arrivals.push(now);
    this.#cores = cores;
  }

  resize(workers: number): void {
    this.fixed = workers;
    this.#plan.at = Number.NEGATIVE_INFINITY;
  }

  wanted(now: number): number {
    const { local, pairs } = this.demand;
    const { ledger, roster } = this.coordinator;
    const { secondsPerPair, measured } = ledger.sizer;
    if (secondsPerPair === undefined) {
      // A user's function must load on one worker before a scheduler is asked for more.
      if (!local && !roster.everReady) return 1;
      // No call has ended yet, but the time that the first has taken so far is a lower bound.
      const waited = now - (this.arrivals[0] ?? 0);
      return this.fixed ?? (waited < 2 && !local ? 1 : this.#predict(waited, pairs).workers);
    }
    if (now - this.#plan.at >= REPLAN_SECONDS) {
      const prediction = this.#predict(secondsPerPair, ledger.pairsToCompute() || pairs);
      this.#plan = { workers: prediction.workers, at: now };
      if (measured) this.predictedSeconds ??= prediction.seconds;
    }
    return this.#plan.workers;
  }

  /** What this run has seen of its pool, for later runs to learn from. */
  observation(): Record<string, number | undefined> {
    const { arrivals, evictions, workerSeconds } = this;
    const gaps = arrivals.slice(1).map((time, index) => time - arrivals[index]);
    const arrivalSeconds = gaps.length >= 3 ? gaps.sort((a, b) => a - b)[gaps.length >> 1] : undefined;
    return { ...this.#measured(), arrivalSeconds, evictions, workerSeconds };
  }

  #measured(): Partial<PoolFigures> {
    const { roster } = this.coordinator;
    const { master, peers, seconds } = roster.moved;
    const bandwidth = master + peers >= TELLING_BYTES && seconds > 0 ? (master + peers) / seconds : undefined;
    return { cores: this.#cores, startSeconds: this.arrivals[0], bandwidth };
  }

  #predict(secondsPerPair: number, pairs: number): Prediction {
    const { demand } = this;
    const { inputBytes, blocks } = this.coordinator;
    const resultBytes = (demand.resultBytes * pairs) / demand.pairs;
    const work = {
      pairs,
      secondsPerPair,
      spreadSeconds: 0,
      inputBytes,
      blockBytes: inputBytes / blocks.length,
      resultBytes,
    };
    const known = Object.entries(this.#measured()).filter(([, value]) => value !== undefined);
    const figures: PoolFigures = { ...demand.figures, ...Object.fromEntries(known) };
    return this.fixed ? predict(work, figures, this.fixed) : choose(work, figures, demand.mostPilots(figures.cores));
  }
}

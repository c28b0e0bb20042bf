export interface Sizing {
  /** A guess to start from. Without one, the first tile is one pair. */
  secondsPerPair?: number;
  /** A call takes a whole tile and pays a fixed cost for it, so tiles are made large. */
  batched?: boolean;
  /** Only part of a tile is handed in when too many of its cells pass the filter. Later ones are then no larger. */
  staysCut?: boolean;
  /** Fixes the size of every tile. */
  cells?: number;
}

/** Tiles a second that the master takes in with ease. */
const EASY_RATE = 2000;
/** What a lost worker may cost, per core. */
const MOST_SECONDS = 30;
const BATCH_SECONDS = 120;
/** A call is slow once it has taken this many times as long as the usual one, and at least this many seconds. */
const SLOW = { factor: 20, seconds: 10, batchFactor: 3 };

/** Fits tiles to the measured time per pair. */
export class TileSizer {
  /** Sums over recent tiles, the older ones fading. */
  #seconds = 0;
  #pairs = 0;
  /** Tiles grow by steps, and shrink at once when one runs out of time. */
  #limit: number;
  #ceiling = Number.POSITIVE_INFINITY;
  #startedAt?: number;
  #longestSeconds = 0;

  constructor(private readonly sizing: Sizing) {
    this.#limit = sizing.batched ? 64 : Math.ceil(0.1 / (sizing.secondsPerPair ?? 1));
  }

  get secondsPerPair(): number | undefined {
    return this.#pairs > 0 ? Math.max(this.#seconds / this.#pairs, 1e-12) : this.sizing.secondsPerPair;
  }

  get measured(): boolean {
    return this.#pairs > 0;
  }

  learn(pairs: number, seconds: number, wasCut: boolean): void {
    this.#seconds = 0.95 * this.#seconds + seconds;
    this.#pairs = 0.95 * this.#pairs + pairs;
    this.#longestSeconds = Math.max(this.#longestSeconds, seconds);
    if (wasCut && this.sizing.staysCut) this.#ceiling = Math.max(1, pairs);
    this.#limit = wasCut ? Math.max(1, pairs) : Math.min(this.#ceiling, Math.max(this.#limit, 4 * pairs));
  }

  /** Short at first, so that results show soon, and short again towards the end, so that all cores finish together. */
  cells(backlogPairs: number, cores: number, now: number): number {
    if (this.sizing.cells) return this.sizing.cells;
    const perPair = this.secondsPerPair ?? 0;
    if (this.sizing.batched)
      return Math.ceil(Math.min(4 * this.#limit, BATCH_SECONDS / perPair, Math.max(16, backlogPairs / cores)));
    this.#startedAt ??= now;
    const shortest = Math.min(Math.max(0.02, cores / EASY_RATE / 4), MOST_SECONDS);
    const longest = Math.min(
      Math.max(0.25, Math.min((now - this.#startedAt) / 10, 10), cores / EASY_RATE),
      MOST_SECONDS,
    );
    const share = Math.max(backlogPairs / (3 * cores), shortest / perPair);
    return Math.ceil(Math.min(this.#limit, longest / perPair, share));
  }

  expectedSeconds(pairs: number): number {
    return pairs * (this.secondsPerPair ?? 0);
  }

  get batched(): boolean {
    return this.sizing.batched ?? false;
  }

  /** After this long, a call on this many pairs is far slower than its peers. */
  slowSeconds(pairs: number): number {
    if (!this.measured) return Number.POSITIVE_INFINITY;
    // Much of a batch's time may be the same whatever its size.
    const batch = this.batched ? SLOW.batchFactor * this.#longestSeconds : 0;
    return Math.max(SLOW.seconds, SLOW.factor * this.expectedSeconds(pairs), batch);
  }

  /** After this long a worker hands in what it has of a tile, and the rest is cut anew. */
  budgetSeconds(pairs: number): number {
    return this.sizing.batched
      ? 2 * BATCH_SECONDS
      : Math.min(MOST_SECONDS, Math.max(0.25, 2 * this.expectedSeconds(pairs)));
  }
}

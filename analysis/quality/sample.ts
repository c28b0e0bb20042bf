import type { Census } from "./census.js";
import type { Design } from "./comparisons.js";
import { ceilingOf, RADIX } from "./digits.js";
import { GENUINE, IMPOSTOR, type Strip } from "./strips.js";

/** Pairs of one kind, each standing for `weights[at]` pairs of the matrix. */
export interface SampledPairs {
  costs: number[];
  weights: number[];
  rowLabels: number[];
  columnLabels: number[];
}

/** Up to this many pairs of a kind, all are kept. */
const KEEP_ALL = 2 ** 17;
/** Beyond that, this many of the most alike impostors are kept, and about half as many per doubling of their rank. */
const IMPOSTOR_TAIL = 2 ** 13;
/** The pairs from this tier up are few enough to be found by their keys, without looking at the rest. */
export const SPARSE_FROM = 6;
const TIERS = 33;

/** A well-mixed 32-bit hash of a 32-bit number. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return twice ^ (twice >>> 15);
}

/**
 * The pairs that subjects are resampled over. A pair's tier is the number of zero bits that end the sum of its items'
 * random keys, so it is at least t with chance 2^-t, and each tier keeps the costs up to its limit. The sample does not
 * depend on the tiling, and it is densest among the impostors that decide low false match rates.
 */
export class PairSample {
  readonly pairs: SampledPairs[] = [GENUINE, IMPOSTOR].map(() => ({
    costs: [],
    weights: [],
    rowLabels: [],
    columnLabels: [],
  }));
  /** One for each place of an axis. */
  readonly keys: Int32Array;
  /** The greatest impostor cost that is kept below the sparse tiers. */
  readonly denseLimit: number;
  readonly #design: Design;
  /** By kind and tier; NaN keeps nothing. */
  readonly #limits: Float64Array[];

  constructor(design: Design, census: Census, seed: number) {
    const items = Math.max(design.rowLabels.length, design.columnLabels.length);
    this.#design = design;
    this.keys = Int32Array.from({ length: items }, (_, item) => scramble(item + scramble(~seed)));
    const genuine = census.moments[GENUINE].count;
    this.#limits = [
      Float64Array.from({ length: TIERS }, (_, tier) =>
        genuine <= KEEP_ALL * 2 ** tier ? Number.POSITIVE_INFINITY : Number.NaN,
      ),
      impostorLimits(census),
    ];
    const limit = this.#limits[IMPOSTOR][SPARSE_FROM - 1];
    this.denseLimit = Number.isNaN(limit) ? Number.NEGATIVE_INFINITY : limit;
  }

  add({ kind, row, count, costs, columns }: Strip): void {
    const keys = this.keys;
    const limits = this.#limits[kind];
    const rowKey = keys[row];
    for (let at = 0; at < count; at++) {
      const key = (rowKey + keys[columns[at]]) | 0;
      const tier = 32 - Math.clz32(~key & (key - 1));
      if (costs[at] <= limits[tier]) {
        this.#keep(kind, row, columns[at], costs[at]);
      }
    }
  }

  #keep(kind: number, row: number, column: number, cost: number): void {
    const pairs = this.pairs[kind];
    let tier = 0;
    while (!(cost <= this.#limits[kind][tier])) tier++;
    pairs.costs.push(cost);
    pairs.weights.push(2 ** tier);
    pairs.rowLabels.push(this.#design.rowLabels[row]);
    pairs.columnLabels.push(this.#design.columnLabels[column]);
  }
}

function impostorLimits(census: Census): Float64Array {
  const tail = census.moments[IMPOSTOR].count <= KEEP_ALL ? KEEP_ALL : IMPOSTOR_TAIL;
  const limits = new Float64Array(TIERS).fill(Number.NaN);
  const counts = census.counts();
  for (let digit = 0, seen = 0; digit < RADIX; digit++) {
    const count = counts[2 * digit + IMPOSTOR];
    seen += count;
    if (count > 0) limits.fill(ceilingOf([digit], census.wide), Math.max(0, Math.ceil(Math.log2(seen / tail))));
  }
  return limits;
}

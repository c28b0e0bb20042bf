import type { Design } from "./comparisons.js";
import { digitRange, leadingDigits, RADIX } from "./digits.js";
import type { Strip } from "./strips.js";

/** The count, mean and variance of a stream of numbers. */
export class Moments {
  count = 0;
  mean = 0;
  #squares = 0;

  /** The population variance. */
  get variance(): number {
    return Math.max(0, this.#squares / this.count);
  }

  /** Adds the first `length` values, less any NaN. */
  add(values: ArrayLike<number>, length: number): void {
    let first = 0;
    while (first < length && Number.isNaN(values[first])) first++;
    if (first === length) return;
    // Sums are taken about a member of the batch, so that a large mean does not cancel the variance away.
    const origin = values[first];
    let count = length - first;
    let sum = 0;
    let squares = 0;
    for (let at = first; at < length; at++) {
      const value = values[at];
      if (Number.isNaN(value)) {
        count--;
        continue;
      }
      sum += value - origin;
      squares += (value - origin) * (value - origin);
    }
    const gap = origin + sum / count - this.mean;
    const share = count / (this.count + count);
    this.#squares += squares - (sum * sum) / count + gap * gap * this.count * share;
    this.mean += gap * share;
    this.count += count;
  }
}

/** What the first pass learns about the costs of each kind. */
export class Census {
  readonly moments = [new Moments(), new Moments()];
  readonly wide: boolean;
  readonly #counts = new Float64Array(2 * RADIX);

  constructor(dtype: Design["dtype"]) {
    this.wide = dtype === "float64";
  }

  add({ kind, count, costs, words }: Strip): void {
    const counts = this.#counts;
    const stride = this.wide ? 2 : 1;
    for (let at = stride - 1, end = count * stride; at < end; at += stride) {
      counts[((leadingDigits(words[at]) >>> 16) << 1) | kind]++;
    }
    this.moments[kind].add(costs, count);
  }

  /** At `2 * digit + kind`, the number of costs that begin with that digit. */
  counts(): Float64Array {
    const [least, most] = digitRange(this.wide);
    return this.#counts.fill(0, 0, 2 * least).fill(0, 2 * most + 2);
  }
}

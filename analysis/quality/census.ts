import type { Design } from "./comparisons.js";
import { costOfDigits, leadingDigits, RADIX } from "./digits.js";
import type { Strip } from "./strips.js";

/** The count, mean and sum of squared deviations of a stream of numbers. */
export class Moments {
  count = 0;
  mean = 0;
  #squares = 0;

  /** The population variance. */
  get variance(): number {
    return Math.max(0, this.#squares / this.count);
  }

  add(values: ArrayLike<number>, count: number): void {
    if (count === 0) return;
    // Sums are taken about a member of the batch, so that a large mean does not cancel the variance away.
    const origin = values[0];
    let sum = 0;
    let squares = 0;
    for (let at = 0; at < count; at++) {
      const deviation = values[at] - origin;
      sum += deviation;
      squares += deviation * deviation;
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
  /** At `2 * digit + kind`, the number of costs that begin with that digit. */
  readonly counts = new Float64Array(2 * RADIX);
  readonly moments = [new Moments(), new Moments()];
  readonly wide: boolean;

  constructor(dtype: Design["dtype"]) {
    this.wide = dtype === "float64";
  }

  add({ kind, count, costs, words }: Strip): void {
    const counts = this.counts;
    const stride = this.wide ? 2 : 1;
    for (let at = stride - 1, end = count * stride; at < end; at += stride) {
      counts[2 * (leadingDigits(words[at]) >>> 16) + kind]++;
    }
    this.moments[kind].add(costs, count);
  }

  /** The greatest cost that begins with this digit. */
  ceilingOf(digit: number): number {
    const cost = costOfDigits(this.wide ? [digit, 0xffff, 0xffff, 0xffff] : [digit, 0xffff]);
    return Number.isNaN(cost) ? Number.POSITIVE_INFINITY : cost;
  }
}

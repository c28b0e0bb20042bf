import { GENUINE, IMPOSTOR, type Strip } from "./strips.js";

/** The pairs whose score is at least `from` and below `to`. */
export interface HistogramBin {
  from: number;
  to: number;
  genuine: number;
  impostor: number;
}

const BINS = 80;

/** Finds the range of the finite scores in one pass, and counts them in even bins in the next. */
export class Histogram {
  readonly #sign: number;
  #least = Number.POSITIVE_INFINITY;
  #most = Number.NEGATIVE_INFINITY;
  #whole = true;
  #layout?: { start: number; width: number; counts: Float64Array };

  constructor(sign: number) {
    this.#sign = sign;
  }

  measure({ count, costs }: Strip): void {
    for (let at = 0; at < count; at++) {
      const score = this.#sign * costs[at];
      if (!Number.isFinite(score)) continue;
      if (score < this.#least) this.#least = score;
      if (score > this.#most) this.#most = score;
      this.#whole &&= Number.isInteger(score);
    }
  }

  add({ kind, count, costs }: Strip): void {
    const { start, width, counts } = (this.#layout ??= this.#lay());
    const last = counts.length / 2 - 1;
    for (let at = 0; at < count; at++) {
      const place = Math.floor((this.#sign * costs[at] - start) / width);
      if (Number.isFinite(place)) counts[2 * Math.min(place, last) + kind]++;
    }
  }

  get bins(): HistogramBin[] {
    if (!this.#layout) return [];
    const { start, width, counts } = this.#layout;
    return Array.from({ length: counts.length / 2 }, (_, place) => ({
      from: start + place * width,
      to: start + (place + 1) * width,
      genuine: counts[2 * place + GENUINE],
      impostor: counts[2 * place + IMPOSTOR],
    }));
  }

  #lay(): { start: number; width: number; counts: Float64Array } {
    if (this.#least > this.#most) return { start: 0, width: 1, counts: new Float64Array(0) };
    const span = this.#most - this.#least;
    // Whole scores get whole widths; otherwise bins would hold unequal numbers of them and draw a comb.
    if (!this.#whole && span > 0) return { start: this.#least, width: span / BINS, counts: new Float64Array(2 * BINS) };
    const width = Math.ceil((span + 1) / BINS);
    return { start: this.#least - 0.5, width, counts: new Float64Array(2 * Math.ceil((span + 1) / width)) };
  }
}

import type { Bench } from "./bench.js";

/** One measurement. Every file in cases/ exports a list of them as `cases`. */
export interface BenchCase {
  /** What `npm run bench -- NAME` selects. */
  name: string;
  summary: string;
  /** Lower runs earlier. */
  order: number;
  /** Too long for the default benchmark. */
  onlyWhenNamed?: boolean;
  /** What its larger side holds at once, with the page cache, if that is gigabytes. Each program finds so much ready. */
  memoryBytes?: number;
  /** Throws if an answer is wrong. Rows that were reported before then stand. */
  run(bench: Bench): Promise<void>;
}

export interface Row {
  work: string;
  /** Figures with their units. */
  ours: string;
  /** The peer or the limit, by name, and its figure. */
  peer?: string;
  ratio?: string;
  target?: string;
  met?: boolean;
  /** How it was measured, in a sentence or two. Rows may share one. */
  method?: string;
}

type Verdict = Pick<Row, "ratio" | "target" | "met">;

/** For a ratio that must reach `target`. */
export function timesAsFast(ratio: number, target: number): Verdict {
  return { ratio: `${figure(ratio)} ×`, target: `≥ ${target} ×`, met: ratio >= target };
}

/** For a ratio of times that must stay within `target`. */
export function timesAsLong(ratio: number, target: number): Verdict {
  return { ratio: `${figure(ratio)} × as long`, target: `≤ ${target} ×`, met: ratio <= target };
}

/** For a share, from 0 to 1, that must reach `target`. */
export function shareOf(share: number, target: number): Verdict {
  return { ratio: percent(share), target: `≥ ${percent(target)}`, met: share >= target };
}

/** Three significant digits, or a whole number. */
export function figure(value: number): string {
  return value.toLocaleString("en-US", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export function seconds(value: number): string {
  return `${figure(value)} s`;
}

export function percent(share: number): string {
  return `${figure(100 * share)}%`;
}

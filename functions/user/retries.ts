import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "./faults.js";

const ATTEMPTS = 3;
const COSTLY_ATTEMPTS = 2;
/** Once this many calls on an item have failed alike through all their attempts, the next is believed at once. */
const CONVINCING = 2;
const MAX_REMEMBERED = 100_000;
const EVICTION_GRACE_MS = 1000;
/** How long the worker waits for its own signal before it believes that a program had no answer. */
export const SIGNAL_SKEW_MS = 20;

/** Waits this long, or until `stop`. */
export async function pause(milliseconds: number, stop: AbortSignal): Promise<void> {
  await sleep(milliseconds, undefined, { signal: stop }).catch(() => undefined);
}

/** Decides, for all of a worker's cores, when a call has failed for good. */
export class Retries {
  private readonly failedAlike = new Map<string, number>();

  /** Whether this fault, on the call's `attempt` counted from 1, is to be recorded. Never after `stop`. */
  async isFinal(fault: Fault, attempt: number, items: string[], stop: AbortSignal): Promise<boolean> {
    const keys = [...new Set(items)].map((item) => `${item} ${fault.fault}`);
    const exhausted = attempt >= (fault.cause === "timeout" ? COSTLY_ATTEMPTS : ATTEMPTS);
    if (!exhausted && !keys.some((key) => (this.failedAlike.get(key) ?? 0) >= CONVINCING)) return false;
    // A scheduler signals every process of a job, in no fixed order.
    if (fault.cause === "signal") await pause(EVICTION_GRACE_MS, stop);
    if (stop.aborted) return false;
    if (this.failedAlike.size > MAX_REMEMBERED) this.failedAlike.clear();
    if (exhausted) for (const key of keys) this.failedAlike.set(key, (this.failedAlike.get(key) ?? 0) + 1);
    return true;
  }
}

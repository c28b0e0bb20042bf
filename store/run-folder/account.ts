import type { Epoch } from "./epochs.js";
import type { RunState, RunStatus } from "./status.js";

/** One master's turn at a run. */
export interface Attempt {
  started: string;
  /** Null while it runs. Of a master that died, when it was last heard. */
  ended: string | null;
  pool: string;
  outcome: RunState;
  /** Why it stopped, if not by finishing. */
  reason?: string;
  /** The cores that its jobs held, times the seconds that they held them. Null if pairgrid 1.0 made the attempt. */
  coreSeconds: number | null;
  /** The same, by pool. */
  pools: Record<string, number>;
  /** Its master died or stalled, so what its pilots held after `ended` is not in the figures. */
  undercounted?: boolean;
}

export type Account = Pick<RunStatus, "attempts" | "coreSeconds" | "undercounted" | "elapsedSeconds">;

/** With the totals, which leave out what was not recorded. */
export function accountOf(attempts: Attempt[], now = Date.now()): Account {
  const counted = attempts.flatMap(({ coreSeconds }) => coreSeconds ?? []);
  const spans = attempts.map(({ started, ended }) =>
    Math.max(0, (ended ? Date.parse(ended) : now) - Date.parse(started)),
  );
  return {
    attempts,
    coreSeconds: counted.length === 0 && attempts.length > 0 ? null : sum(counted),
    undercounted: attempts.some((each) => each.undercounted || each.coreSeconds === null),
    elapsedSeconds: sum(spans) / 1000,
  };
}

/** An attempt that began at `started`, and has used so much of each pool. */
export function openAttempt(started: Date, pool: string, used: Record<string, number>): Attempt {
  const pools = Object.fromEntries(Object.entries(used).map(([name, seconds]) => [name, toMilliseconds(seconds)]));
  const coreSeconds = sum(Object.values(pools));
  return { started: started.toISOString(), ended: null, pool, outcome: "running", coreSeconds, pools };
}

/** The account with more core-seconds of one pool in its last attempt. */
export function chargeLast({ attempts, updatedAt }: RunStatus, pool: string, coreSeconds: number): Account {
  const last = attempts[attempts.length - 1];
  const pools = { ...last.pools, [pool]: sum([last.pools[pool] ?? 0, coreSeconds]) };
  const charged = { ...last, pools, coreSeconds: sum(Object.values(pools)) };
  return accountOf([...attempts.slice(0, -1), charged], Date.parse(updatedAt));
}

/** The attempts of a status, with the one that it has as running ended at the time of that status. */
export function endAttempts(
  { attempts, updatedAt }: Pick<RunStatus, "attempts" | "updatedAt">,
  outcome: RunState,
  reason: string | undefined,
): Attempt[] {
  return attempts.map((each) => (each.outcome === "running" ? { ...each, ended: updatedAt, outcome, reason } : each));
}

/** The same, where the master did not end its own attempt. Its pilots went on until they found that it had gone. */
export function abandonAttempts(status: Pick<RunStatus, "attempts" | "updatedAt">, reason: string): Attempt[] {
  const attempts = status.attempts.map((each) => (each.outcome === "running" ? { ...each, undercounted: true } : each));
  return endAttempts({ ...status, attempts }, "interrupted", reason);
}

export function describeDeath({ master, updatedAt }: Pick<RunStatus, "master" | "updatedAt">): string {
  return `its master${master ? ` on ${master.host}` : ""} died; it was last heard at ${updatedAt}`;
}

/** The attempts of masters that kept no account, from the last status of each. The last is left as it was written. */
export async function inferAttempts(epochs: Epoch[]): Promise<Attempt[]> {
  let attempts: Attempt[] = [];
  let last: RunStatus | undefined;
  for (const epoch of epochs) {
    const status = await epoch.status();
    // A wait in the queue, and a matrix that no run computed, have no master.
    if (!status?.master) continue;
    const { state, reason, pool = "local", updatedAt, elapsedSeconds } = status;
    const began = Math.max(Date.parse(updatedAt) - elapsedSeconds * 1000, last ? Date.parse(last.updatedAt) : 0);
    if (last) attempts = abandonAttempts({ ...last, attempts }, describeDeath(last));
    attempts.push({
      ...openAttempt(new Date(began), pool, {}),
      ...(state !== "running" && { ended: updatedAt, outcome: state, reason }),
      coreSeconds: null,
    });
    last = status;
  }
  return attempts;
}

function sum(numbers: number[]): number {
  return toMilliseconds(numbers.reduce((total, each) => total + each, 0));
}

function toMilliseconds(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "./dice.js";
import { FAULTS, type FaultKind } from "./faults.js";
import { Gauge } from "./gauge.js";
import type { Trial } from "./trial.js";

const KINDS: FaultKind[] = ["worker killed", "worker evicted", "short partition"];
const REST_SECONDS = 8;

/**
 * Keeps one run going until `stop`, so that there are processes old enough to show a leak. Its master, its catalog and
 * its first worker are spared; the other worker is not.
 */
export async function runMarathon(
  trial: Trial,
  dice: Dice,
  stop: AbortSignal,
  struck: (kind: FaultKind) => void,
): Promise<ReturnType<Gauge["stop"]>[]> {
  let now = await trial.working();
  if (!now) throw new Error("the marathon ended at once");
  const spared = now.workers[0].pid;
  const pids = { master: trial.masterPid, catalog: Number(trial.site.catalogPid), worker: spared };
  const gauges = Object.entries(pids).map(([name, pid]) => new Gauge(name, pid));
  for (; now && !stop.aborted; now = await trial.working()) {
    const kind = dice.pick(KINDS);
    const workers = now.workers.filter(({ pid }) => pid !== spared);
    if (workers.length > 0 && (await FAULTS[kind](trial, { ...now, workers }, dice))) struck(kind);
    await sleep(REST_SECONDS * 1000, undefined, { signal: stop }).catch(() => undefined);
  }
  return gauges.map((gauge) => gauge.stop());
}

import { readdirSync, readFileSync } from "node:fs";

/** Follows a process and its descendants, on Linux. The function that it returns stops, and gives the largest peak in bytes. */
export function watchPeakMemory(root: number, intervalMs: number): () => number {
  let peak = 0;
  const look = (): void => {
    for (const pid of family(root))
      peak = Math.max(peak, 1024 * Number(/^VmHWM:\s*(\d+)/m.exec(procFile(pid, "status"))?.[1] ?? 0));
  };
  const timer = setInterval(look, intervalMs).unref();
  return () => {
    clearInterval(timer);
    look();
    return peak;
  };
}

export function childrenOf(parent: number): number[] {
  return parents().flatMap(([pid, of]) => (of === parent ? [pid] : []));
}

function family(root: number): number[] {
  const [all, found] = [parents(), [root]];
  for (const parent of found) for (const [pid, of] of all) if (of === parent) found.push(pid);
  return found;
}

function parents(): [pid: number, parent: number][] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.map((pid) => [pid, Number(/.*\) \S (\d+)/s.exec(procFile(pid, "stat"))?.[1])]);
}

function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    // It has ended.
    return "";
  }
}

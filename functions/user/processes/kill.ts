import { existsSync, readdirSync, readFileSync } from "node:fs";

export function killGroup(leader: number): void {
  kill(-leader);
}

/** Also kills, on Linux, the descendants that made groups or sessions of their own, as `timeout` and `setsid` do. */
export function killTree(leader: number): void {
  const processes = listProcesses();
  const doomed = new Set([leader, ...processes.filter(({ session }) => session === leader).map(({ pid }) => pid)]);
  for (const ancestor of doomed) {
    for (const { pid, parent } of processes) if (parent === ancestor) doomed.add(pid);
  }
  killGroup(leader);
  for (const pid of doomed) kill(pid);
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

function listProcesses(): { pid: number; parent: number; session: number }[] {
  if (!existsSync("/proc/self/stat")) return [];
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => {
      try {
        const stat = readFileSync(`/proc/${name}/stat`, "latin1");
        const [, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
        return [{ pid: Number(name), parent: Number(parent), session: Number(session) }];
      } catch {
        // It ended while the list was read.
        return [];
      }
    });
}

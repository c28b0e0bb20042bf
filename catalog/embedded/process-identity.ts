import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "../../common/errors.js";

/** Tells a process from any other that has had its pid. All but `host` and `pid` are empty where there is no /proc. */
export interface ProcessIdentity {
  host: string;
  boot: string;
  /** Pids mean something only within one namespace, and a container has its own. */
  namespace: string;
  pid: number;
  started: string;
}

const HAS_PROC = existsSync("/proc/self/stat");

export function ownIdentity(): ProcessIdentity {
  return {
    host: hostname(),
    boot: HAS_PROC ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim() : "",
    namespace: HAS_PROC ? readlinkSync("/proc/self/ns/pid") : "",
    pid: process.pid,
    started: startTime(process.pid) ?? "",
  };
}

/** For a process of this host and namespace. */
export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return startTime(pid) === started;
}

function startTime(pid: number): string | undefined {
  try {
    if (!HAS_PROC) {
      process.kill(pid, 0);
      return "";
    }
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // A zombie has stopped writing only once its other threads are gone too.
    return fields[0] === "Z" && fields[17] === "1" ? undefined : fields[19];
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ESRCH") return undefined;
    throw error;
  }
}

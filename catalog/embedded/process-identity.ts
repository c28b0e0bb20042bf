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
  try {
    process.kill(pid, 0);
    return startTime(pid) === started;
  } catch (error) {
    // Another user's process, which /proc may hide.
    if (codeOf(error) === "EPERM") return true;
    if (codeOf(error) === "ESRCH" || codeOf(error) === "ENOENT") return false;
    throw error;
  }
}

function startTime(pid: number): string | undefined {
  if (!HAS_PROC) return "";
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  // A zombie has stopped writing only once its other threads are gone too.
  return fields[0] === "Z" && fields[17] === "1" ? undefined : fields[19];
}

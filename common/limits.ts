import { readFileSync } from "node:fs";
import { codeOf, isDiskFull, messageOf } from "./errors.js";

/** The most that a user may ask of one pool. */
export const MOST_WORKERS = 100_000;
export const MOST_WORKER_CORES = 4096;

/** This process's soft limit, as `ulimit` sets it: bytes of address space, or open files. Infinite if there is none. */
export function softLimit(name: "address space" | "open files"): number {
  try {
    const [, soft] = new RegExp(`^Max ${name} +(\\d+)`, "m").exec(readFileSync("/proc/self/limits", "latin1")) ?? [];
    return soft === undefined ? Number.POSITIVE_INFINITY : Number(soft);
  } catch {
    // There is no /proc, or no descriptor left to read it with.
    return Number.POSITIVE_INFINITY;
  }
}

/** With less address space than this, in kB, chance decides where a process dies, and it may say nothing. */
const LEAST_SPACE = { pairgrid: 1_200_000, "the embedded catalog": 1_750_000 };

/** Why `ulimit -v` keeps this from starting, with the cure. Undefined if it does not. */
export function lackOfSpace(what: keyof typeof LEAST_SPACE): string | undefined {
  const space = softLimit("address space");
  if (space >= LEAST_SPACE[what] * 1024) return undefined;
  return `${allowed(space)}, too little to start ${what}: raise it to 4 GB, or work inside a job`;
}

function allowed(space: number): string {
  return `"ulimit -v" allows a process ${space / 1024} kB of address space`;
}

/** What a core takes: the pipes to its function's processes, or its thread's event loop. */
const FILES = { ofProcess: 64, ofCore: 10 };

/** How many cores one process has the descriptors to keep busy. */
export function mostCores(): number {
  return Math.max(1, Math.floor((softLimit("open files") - FILES.ofProcess) / FILES.ofCore));
}

const OUT_OF_FILES = /\bE[MN]FILE\b|too many open files|no file descriptors/i;
const OUT_OF_MEMORY =
  /\bENOMEM\b|out of memory|allocation failed|(not|to) (allocate|reserve)|bad_alloc|map segment|SIGABRT|SIGTRAP/i;

/** The cure for an error that comes from one of the host's limits. Text counts too, since it crosses processes. */
export function adviceOnLimit(error: unknown): string | undefined {
  const text = `${codeOf(error) ?? ""} ${messageOf(error)}`;
  if (isDiskFull(error)) return "The disk or your quota is full. Make room, and give the command again.";
  if (OUT_OF_FILES.test(text)) {
    return 'Too many files are open: raise "ulimit -n" to 1024 or more, or use fewer --cores.';
  }
  const space = softLimit("address space");
  if (OUT_OF_MEMORY.test(text) && Number.isFinite(space)) {
    return `${allowed(space)}: raise it, use fewer --cores, or work inside a job.`;
  }
  return undefined;
}

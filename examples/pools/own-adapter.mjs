// A whole adapter, to start from. Its "scheduler" is `nice` on this machine, and its queue is a folder for each job.
// For a real scheduler, replace `start`, `lives` and `stop` with its submit, status and cancel commands.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export default async function openAdapter({ pool, folder }) {
  const command = (bundle, ticket) => [
    "nice",
    `-n${Number(pool.options?.niceness ?? 5)}`,
    process.execPath,
    join(bundle, "main.cjs"),
    ticket,
  ];
  const path = (tag, job, file = "") => join(folder, tag, job, file);
  const read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");
  const jobsOf = (tag) => (existsSync(join(folder, tag)) ? readdirSync(join(folder, tag)) : []);
  const lives = (tag, job) => read(`/proc/${read(path(tag, job, "pid"))}/cmdline`).includes(job);
  const stop = (tag, job) => process.kill(Number(read(path(tag, job, "pid"))), "SIGTERM");

  function start({ tag, bundle, ticket, cores }) {
    const job = randomUUID();
    const scratch = path(tag, job, "scratch");
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    writeFileSync(path(tag, job, "ticket"), ticket, { mode: 0o600 });
    const log = openSync(path(tag, job, "log"), "w");
    const [program, ...args] = command(bundle, path(tag, job, "ticket"));
    const env = { PATH: process.env.PATH, PAIRGRID_JOB: job, PAIRGRID_CORES: cores ?? 1, PAIRGRID_SCRATCH: scratch };
    const child = spawn(program, args, { env, detached: true, stdio: ["ignore", log, log] });
    child.on("exit", () => rmSync(scratch, { recursive: true, force: true })).unref();
    closeSync(log);
    writeFileSync(path(tag, job, "pid"), String(child.pid));
    started.set(job, child);
    return job;
  }

  const started = new Map();
  // A process has no command line for a moment as `nice` turns into Node, so our own children are asked directly.
  const running = (tag, job) => {
    const child = started.get(job);
    return child ? child.exitCode === null && child.signalCode === null : lives(tag, job);
  };

  return {
    listen: "127.0.0.1",
    expose: async (port) => [`127.0.0.1:${port}`],
    submit: async (request) => Array.from({ length: request.count }, () => start(request)),
    poll: async (tag) =>
      jobsOf(tag).map((job) =>
        running(tag, job)
          ? { job, state: "running" }
          : { job, state: "ended", reason: read(path(tag, job, "log")).slice(-2000) },
      ),
    async cancel(tag, jobs = jobsOf(tag)) {
      for (const job of jobs) if (running(tag, job)) stop(tag, job);
    },
    describe: async ({ bundle }) => command(bundle, "TICKET").join(" "),
    close: async () => undefined,
  };
}

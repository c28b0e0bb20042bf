// A pool with one pilot on each host of a Network, and no second one. A job's id is its host's namespace.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

export default async function openAdapter({ pool, folder }) {
  const { master, namespaces, env } = pool.options;
  const pilots = new Map();

  function start(job, { bundle, ticket }) {
    const scratch = join(folder, job);
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    writeFileSync(join(scratch, "ticket"), ticket, { mode: 0o600 });
    const facts = { PAIRGRID_JOB: job, PAIRGRID_CORES: String(pool.cores), PAIRGRID_SCRATCH: scratch };
    const child = execa(
      "ip",
      ["netns", "exec", job, process.execPath, join(bundle, "main.cjs"), join(scratch, "ticket")],
      {
        env: { ...env, ...facts, PAIRGRID_PARENT_PID: String(process.pid) },
        stdio: ["ignore", "ignore", "inherit"],
        forceKillAfterDelay: 2000,
        reject: false,
      },
    );
    const pilot = { child, status: { job, state: "running" } };
    void child.then(({ shortMessage }) => Object.assign(pilot.status, { state: "ended", reason: shortMessage }));
    pilots.set(job, pilot);
    return job;
  }

  async function cancel(_tag, jobs = [...pilots.keys()]) {
    const children = jobs.map((job) => pilots.get(job).child);
    for (const child of children) child.kill();
    await Promise.all(children);
  }

  return {
    listen: master,
    expose: async (port) => [`${master}:${port}`],
    submit: async (request) =>
      namespaces.slice(pilots.size, pilots.size + request.count).map((job) => start(job, request)),
    poll: async () => [...pilots.values()].map(({ status }) => status),
    cancel,
    describe: async () => `a pilot in each of ${namespaces.join(", ")}`,
    close: cancel,
  };
}

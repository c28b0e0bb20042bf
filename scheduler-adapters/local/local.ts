import { mkdir, open, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { newId } from "../../common/ids.js";
import { identify, isAlive, type ProcessId } from "../../common/processes.js";
import { writeAtomically } from "../../common/write-atomically.js";
import type { AdapterContext, PilotRequest, PilotStatus, SchedulerAdapter } from "../adapter.js";
import { CREDENTIALS, endReason, LEAVE_SECONDS, PILOT_VARIABLES } from "../pilot-facts.js";
import { chooseScratch } from "./scratch.js";

/** Kept in a file beside the ticket, so that another process can end the pilot. */
interface PilotRecord extends ProcessId {
  scratch: string;
}

interface LocalPilot {
  tag: string;
  status: PilotStatus;
  pid?: number;
  ended: Promise<void>;
}

/** Pilots are children of the master, each in a process group of its own, so that Ctrl-C reaches the master alone. */
export class LocalAdapter implements SchedulerAdapter {
  readonly listen = "127.0.0.1";
  readonly #pilots = new Map<string, LocalPilot>();

  constructor(private readonly context: AdapterContext) {}

  async expose(port: number): Promise<string[]> {
    return [`${this.listen}:${port}`];
  }

  submit(request: PilotRequest): Promise<string[]> {
    return Promise.all(Array.from({ length: request.count }, () => this.#start(request)));
  }

  async poll(tag: string): Promise<PilotStatus[]> {
    return [...this.#pilots.values()].filter((pilot) => pilot.tag === tag).map((pilot) => pilot.status);
  }

  async cancel(tag: string, jobs?: string[]): Promise<void> {
    const files = await readdir(this.context.folder).catch(() => []);
    const recorded = files.map((file) => file.split(".")).filter(([of, , kind]) => of === tag && kind === "json");
    const all = new Set([...(await this.poll(tag)).map(({ job }) => job), ...recorded.map(([, job]) => job)]);
    const chosen = [...all].filter((job) => jobs?.includes(job) ?? true);
    await Promise.all(
      chosen.map((job) => {
        const own = this.#pilots.get(job);
        return own ? stop(own) : this.#stopOrphan(tag, job);
      }),
    );
  }

  async describe(request: PilotRequest): Promise<string> {
    return `${request.count} × ${this.#command(request, "TICKET").join(" ")}\n`;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#pilots.values()].map(stop));
  }

  #path(tag: string, job: string, kind: "ticket" | "json" | "log"): string {
    return resolve(this.context.folder, `${tag}.${job}.${kind}`);
  }

  #command(request: PilotRequest, ticket: string): string[] {
    const worker = [process.execPath, join(request.bundle, "main.cjs"), ticket];
    const { setup = [] } = this.context.pool;
    return setup.length > 0 ? ["bash", "-ec", [...setup, 'exec "$@"'].join("\n"), "setup", ...worker] : worker;
  }

  async #start(request: PilotRequest): Promise<string> {
    const { pool } = this.context;
    const { tag } = request;
    const job = newId();
    const [ticket, logPath] = [this.#path(tag, job, "ticket"), this.#path(tag, job, "log")];
    const scratch = join(await chooseScratch(this.context), `pairgrid-${job}`);
    const recordPath = this.#path(tag, job, "json");
    // The scratch folder is made only once it is on record, so that no full disk, kill or power cut leaves it unknown.
    await writeFile(ticket, request.ticket, { mode: 0o600 });
    await writeFile(recordPath, JSON.stringify({ scratch }), { flush: true });
    await mkdir(scratch, { recursive: true, mode: 0o700 });
    const log = await open(logPath, "a", 0o600);
    const [program, ...args] = this.#command(request, ticket);
    const child = execa(program, args, {
      detached: true,
      reject: false,
      stdio: ["ignore", log.fd as 1, log.fd as 2],
      env: {
        ...Object.fromEntries([...CREDENTIALS, ...PILOT_VARIABLES].map((name) => [name, undefined])),
        PAIRGRID_JOB: job,
        PAIRGRID_CORES: (request.cores ?? pool.cores)?.toString(),
        PAIRGRID_SCRATCH: scratch,
        PAIRGRID_DEADLINE:
          pool.walltimeSeconds?.toString() && `${Math.floor(Date.now() / 1000 + pool.walltimeSeconds)}`,
        PAIRGRID_PARENT_PID: String(process.pid),
      },
    });
    const { pid } = child;
    const record = JSON.stringify({ ...identify(pid ?? 0), scratch } satisfies PilotRecord);
    const recorded = Promise.all([log.close(), writeAtomically(recordPath, record)]);
    const ended = Promise.allSettled([child, recorded]).then(async () => {
      const { exitCode, signal } = await child;
      // Programs that the function started share the pilot's group, and must not outlive it.
      signalGroup(pid, "SIGKILL");
      const output = await readFile(logPath, "utf8").catch(() => "");
      await this.#tidy(tag, job, scratch, output === "");
      pilot.status = { job, state: "ended", reason: endReason({ exitCode, signal }, output) };
    });
    const pilot: LocalPilot = { tag, pid, ended, status: { job, state: "running" } };
    this.#pilots.set(job, pilot);
    await recorded;
    return job;
  }

  async #stopOrphan(tag: string, job: string): Promise<void> {
    const text = await readFile(this.#path(tag, job, "json"), "utf8").catch(() => "");
    if (!text) return;
    const { host, pid, started, scratch } = JSON.parse(text) as PilotRecord;
    // With no start time on record, the pid may be another process's by now.
    const lives = (): boolean => Boolean(started && isAlive({ host, pid, started }));
    if (lives()) {
      signalProcess(pid, "SIGTERM");
      for (let tenths = 0; tenths < LEAVE_SECONDS * 10 && lives(); tenths++) await sleep(100);
      signalGroup(pid, "SIGKILL");
    }
    await this.#tidy(tag, job, scratch, false);
  }

  async #tidy(tag: string, job: string, scratch: string, withLog: boolean): Promise<void> {
    const kinds = withLog ? (["ticket", "json", "log"] as const) : (["ticket", "json"] as const);
    const paths = [scratch, ...kinds.map((kind) => this.#path(tag, job, kind))];
    await Promise.allSettled(paths.map((path) => rm(path, { recursive: true, force: true, maxRetries: 3 })));
  }
}

async function stop(pilot: LocalPilot): Promise<void> {
  if (pilot.status.state === "ended") return;
  signalProcess(pilot.pid, "SIGTERM");
  const timer = setTimeout(() => signalGroup(pilot.pid, "SIGKILL"), LEAVE_SECONDS * 1000);
  await pilot.ended;
  clearTimeout(timer);
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  signalProcess(leader && -leader, signal);
}

function signalProcess(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

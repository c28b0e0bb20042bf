import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, type ResultPromise } from "execa";
import { stringify } from "smol-toml";
import { packagePath } from "../../../common/paths.js";
import { openMatrix, type RunStatus, status, type WorkerStatus, type Workspace } from "../../../index.js";
import { sequence } from "../../../store/matrix/stored-order.js";
import { checkAgreement, wholeRows } from "../answers.js";
import { Random, writeFiles } from "../data.js";
import type { Network } from "./network.js";

/** Each file is a block of its own. */
export const FILE_BYTES = 512 << 10;
const PATIENCE_MS = 300_000;

/** Waits at the gate, then gives a checksum of all the bytes of both files, as this worker received them. */
const FUNCTION = `#!/bin/sh
while [ -e "$PAIRGRID_PARAM_GATE" ]; do sleep 0.5; done
printf '%d\\n' "0x$(cat "$1" "$2" | md5sum | cut -c 1-8)"
`;

export interface SpreadOptions {
  name: string;
  files: number;
  /** No call ends until `finish`, so that the run lasts for as long as the data takes to spread. */
  gated: boolean;
  peersBlocked?: boolean;
  /** Of each worker, which takes leases, and asks for their blocks, in proportion. */
  cores?: number;
  /** For the pilots. */
  env?: Record<string, string>;
}

/** A run of the built command on a Network: its master on host 0, and a worker on each of the others. */
export class SpreadRun {
  #ended = false;

  private constructor(
    private readonly workspace: Workspace,
    private readonly name: string,
    private readonly paths: string[],
    private readonly gate: string,
    private readonly master: ResultPromise<{ reject: false }>,
  ) {
    void master.then(() => {
      this.#ended = true;
    });
  }

  static async start(workspace: Workspace, network: Network, options: SpreadOptions): Promise<SpreadRun> {
    const { name, files, gated, peersBlocked, cores = 1, env = {} } = options;
    const [folder, random] = [dirname(workspace.home), new Random(name)];
    const [own, ...namespaces] = network.hosts;
    const gate = join(folder, `${name}.gate`);
    const paths = await writeFiles(join(folder, name), files, ".bin", () => random.bytes(FILE_BYTES));
    const adapter = packagePath("scripts", "bench", "cluster", "namespace-adapter.mjs");
    const pool = { adapter, cores, options: { master: network.addressOf(0), namespaces, env } };
    await writeFile(join(folder, "pairgrid.toml"), stringify({ pools: { hosts: pool } }));
    await writeFile(join(folder, "checksum.sh"), FUNCTION, { mode: 0o755 });
    if (gated) await writeFile(gate, "");
    if (peersBlocked) await network.blockPeers();
    await workspace.catalog();
    const command = [process.execPath, packagePath("dist", "pairgrid.main.js"), "run", name, "--name", name, "--json"];
    const using = ["--using", "exec:./checksum.sh {a} {b}", "--param", `gate=${gate}`];
    const placement = ["--pool", "hosts", "--workers", String(namespaces.length)];
    const master = execa("ip", ["netns", "exec", own, ...command, ...using, ...placement], {
      cwd: folder,
      env: { PAIRGRID_HOME: workspace.home, PAIRGRID_DATABASE_URL: "", XDG_CONFIG_HOME: folder },
      forceKillAfterDelay: 20_000,
      reject: false,
    });
    return new SpreadRun(workspace, name, paths, gate, master);
  }

  /** The first status for which `holds`. Throws if the run ends before then. */
  async until(holds: (now: RunStatus) => boolean): Promise<RunStatus> {
    let now: RunStatus | undefined;
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(100)) {
      const ended = this.#ended;
      if (existsSync(join(this.workspace.home, "runs", this.name))) now = await status(this.workspace, this.name);
      if (now && holds(now)) return now;
      if (ended) throw new Error(`the run ended too soon: ${(await this.master).stderr}`);
    }
    throw new Error(`the run never came to the point: ${JSON.stringify(now)}`);
  }

  /** Opens the gate, waits for the end, and checks every cell. */
  async finish(): Promise<RunStatus> {
    await rm(this.gate, { force: true });
    const { exitCode, stdout, stderr } = await this.master;
    if (exitCode !== 0) throw new Error(`the run ended with ${exitCode}: ${stderr}`);
    const contents = await Promise.all(this.paths.map((path) => readFile(path)));
    const expected = contents.flatMap((a) => {
      const first = createHash("md5").update(a);
      return contents.map((b) => first.copy().update(b).digest().readUInt32BE());
    });
    const matrix = await openMatrix(this.workspace, this.name);
    const values = await wholeRows(matrix, sequence(contents.length)).finally(() => matrix.close());
    checkAgreement("the checksums", values, expected);
    return JSON.parse(stdout);
  }

  async stop(): Promise<void> {
    await rm(this.gate, { force: true });
    this.master.kill();
    await this.master;
  }
}

export function holdsEverything({ received }: WorkerStatus, { transfer }: RunStatus): boolean {
  return (
    transfer !== undefined && Object.values(received).reduce((sum, bytes) => sum + bytes, 0) >= transfer.inputBytes
  );
}

/** How many times over the master has sent the input. */
export function masterCopies({ transfer }: RunStatus): number {
  return transfer ? transfer.fromMaster / transfer.inputBytes : 0;
}

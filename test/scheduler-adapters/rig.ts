import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { onTestFinished, vi } from "vitest";
import { checkConformance } from "../../scheduler-adapters/conformance/conformance.js";
import { openStandInMaster } from "../../scheduler-adapters/conformance/stand-in.js";
import { openAdapter } from "../../scheduler-adapters/open-adapter.js";
import { resolvePool } from "../../scheduler-adapters/resolve-pool.js";

export const PATIENTLY = { timeout: 180_000, interval: 250 };

/** The program in an environment of conda-forge's `nodejs`. The tests that need it are skipped without it. */
export const CONDA_NODE = process.env.PAIRGRID_TEST_CONDA_NODE;
if (!CONDA_NODE && process.env.CI) throw new Error("PAIRGRID_TEST_CONDA_NODE must be set in CI");

export function poolOf(values) {
  return resolvePool("p", new Map([["p", { values, file: "/site/pairgrid.toml" }]]));
}

/** A running testbed's pool, with changes. */
export function testbedPool(name, changes = {}) {
  return poolOf({ ...parse(readFileSync(process.env.PAIRGRID_CONFIG, "utf8")).pools[name], ...changes });
}

/** Its name is hard on shells and submit files. It goes when the test ends. */
export function awkwardFolder(parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, `pairgrid it's "a", $(b) %j \`c\`-`));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Shell scripts by name, in a new folder for the PATH. */
export function programs(scripts) {
  const folder = mkdtempSync(join(tmpdir(), "pairgrid-programs-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, body] of Object.entries(scripts)) {
    writeFileSync(join(folder, name), `#!/bin/bash\n${String(body)}\n`, { mode: 0o755 });
  }
  return folder;
}

/** A line for a pool's `setup` that leaves the node with no Node of its own. */
export const withoutNode = () => `PATH=${programs({ node: "exit 1" })}:$PATH`;

export function setEnv(values) {
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** The names of the checks that passed. Rejects at the first that fails. */
export async function conform(pool, folder = awkwardFolder()) {
  const passed = [];
  setEnv({ PAIRGRID_DATABASE_URL: "postgres://secret" });
  const check = (name, body) =>
    body().then(
      () => void passed.push(name),
      (error) => Promise.reject(new Error(`${name}: ${error.message}`)),
    );
  await checkConformance({ pool, folder }, { waitSeconds: 120, check });
  return passed;
}

/** An adapter with a stand-in master, both closed when the test ends. */
export async function rig(pool, folder = awkwardFolder()) {
  const adapter = await openAdapter({ pool, folder });
  const master = await openStandInMaster(adapter, pool, folder);
  onTestFinished(async () => {
    master.close();
    await adapter.close();
  });
  const tag = `pairgrid-t-${master.secret.slice(0, 6)}`;
  return {
    adapter,
    folder,
    tag,
    secret: master.secret,
    addresses: JSON.parse(master.request(tag, 1).ticket).addresses,
    pilots: master.pilots,
    submit: (count = 1, complaint = "") => adapter.submit(master.request(tag, count, complaint)),
    submitAvoiding: (...avoid) => adapter.submit({ ...master.request(tag, 1), avoid }),
    /** Waits for a job in this state. */
    sees: (state) => vi.waitUntil(async () => (await adapter.poll(tag)).find((job) => job.state === state), PATIENTLY),
    /** Waits for the nth pilot to connect. */
    arrival: (n = 1) =>
      vi.waitUntil(async () => {
        const ended = (await adapter.poll(tag)).find((job) => job.state === "ended");
        if (ended && n === 1) throw new Error(ended.reason);
        return master.pilots[n - 1];
      }, PATIENTLY),
  };
}

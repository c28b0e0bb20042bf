import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../../index.js";
import { Network } from "../../scripts/bench/cluster/network.js";
import { FILE_BYTES, holdsEverything, masterCopies, SpreadRun } from "../../scripts/bench/cluster/spread-run.js";
import { createSandbox } from "../support/sandbox.js";

const box = createSandbox();
let workspace;
beforeAll(async () => {
  workspace = await openWorkspace({ home: box.home, databaseUrl: "" });
});
afterAll(async () => {
  await workspace.close();
  box.remove();
});

/** `run.finish()` checks every cell against a checksum of both of its files. */
async function spread({ workers, megabits, ...options }) {
  const network = await Network.create(workers + 1, megabits);
  onTestFinished(() => network.close());
  const run = await SpreadRun.start(workspace, network, options);
  onTestFinished(() => run.stop());
  return { network, run };
}

const complete = (now) => now.workers.filter((worker) => holdsEverything(worker, now));

test("16 workers get all the data while the master sends at most 3 copies", async () => {
  const { network, run } = await spread({ name: "whole", workers: 16, megabits: 80, files: 16, gated: true });
  await run.until((now) => complete(now).length === 16);
  const { transfer } = await run.finish();
  expect(transfer.inputBytes).toBeGreaterThan(16 * FILE_BYTES);
  expect(transfer.fromMaster).toBeLessThanOrEqual(3 * transfer.inputBytes);
  expect(transfer.fromPeers).toBeGreaterThanOrEqual(13 * transfer.inputBytes);
  const onTheWire = (await network.bytesSent(0)) / transfer.inputBytes;
  expect(onTheWire).toBeGreaterThan(1);
  expect(onTheWire).toBeLessThanOrEqual(3);
});

test("killing a relay and partitioning another in mid-transfer do no harm", async () => {
  const { network, run } = await spread({ name: "mended", workers: 8, megabits: 8, files: 20, gated: true });
  const relays = ({ workers }) => workers.filter(({ id }) => workers.some(({ received }) => received[id] > 0));
  const during = await run.until((now) => now.workers.length === 8 && relays(now).length >= 2);
  const [killed, cutOff] = relays(during);
  process.kill(killed.pid, "SIGKILL");
  await network.partition(network.hosts.indexOf(cutOff.job));
  expect(complete(during).length).toBeLessThan(6);

  const mended = await run.until((now) => now.workers.length === 6 && complete(now).length === 6);
  const survivors = network.hosts.slice(1).filter((host) => host !== killed.job && host !== cutOff.job);
  expect(mended.workers.map(({ job }) => job).sort()).toEqual(survivors);
  const end = await run.finish();
  expect(end.evictions).toBe(2);
  expect(masterCopies(end)).toBeLessThanOrEqual(3);
});

test("workers that cannot reach each other fall back to the master", async () => {
  const { run } = await spread({ name: "star", workers: 4, megabits: 200, files: 8, gated: true, peersBlocked: true });
  const fed = ({ received }) => received.master > FILE_BYTES;
  await run.until(({ workers }) => workers.length === 4 && workers.every(fed));
  const end = await run.finish();
  expect(end.transfer.fromPeers).toBe(0);
  expect(masterCopies(end)).toBeGreaterThan(1);
  expect(end.evictions).toBe(0);
});

test("a cache smaller than the inputs gives the right cells", async () => {
  const env = { PAIRGRID_CACHE_BYTES: String(4 * FILE_BYTES) };
  const { run } = await spread({ name: "bounded", workers: 3, megabits: 400, files: 16, gated: false, env });
  const { transfer } = await run.finish();
  // More than a copy for each worker, so blocks were dropped and fetched again.
  expect(transfer.fromMaster + transfer.fromPeers).toBeGreaterThan(3 * transfer.inputBytes);
});

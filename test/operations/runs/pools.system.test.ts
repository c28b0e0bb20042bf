import { cpSync, existsSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { availableParallelism } from "node:os";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cancel, pilot, scale, status } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { until } from "../../support/matrices.js";
import { gatedRun, isRunning, SIZE } from "./gated.js";

const pool = (name, ...lines) => [`[pools.${name}]`, 'adapter = "local"', ...lines, ""].join("\n");
const SETTINGS = [
  pool("near", "cores = 1", "max_workers = 3"),
  pool("far", "cores = 1"),
  pool("broken", 'setup = "false"'),
  pool("wrapped", 'wrap = "env"'),
].join("");
const sizes = ({ pools = [] }) => Object.fromEntries(pools.map(({ name, workers }) => [name, workers]));
const has = (wanted) => (now) =>
  JSON.stringify(sizes(now)) === JSON.stringify(wanted) && now.workers.every(({ state }) => state !== "starting");

let box;
beforeAll(async () => {
  box = await createTestWorkspace({ settings: SETTINGS });
});
afterAll(() => box.remove());

test("pools are added, resized and drained while a run goes on, and a resume keeps them", async () => {
  const run = gatedRun(box, "elastic", ["--pool", "near:2, far", "--workers", "1"]);
  const master = run.start();
  const first = await run.underWay(has({ near: 2, far: 1 }));
  expect(first.pool).toBe("near,far");
  const resize = (name, workers) => scale(box.workspace, "elastic", { pool: name, workers });
  await expect(resize(undefined, 1)).rejects.toThrow("has the pools near,far");
  await expect(resize("near", 4)).rejects.toThrow("allows 3 workers");
  await expect(resize("late", 1)).rejects.toThrow('there is no pool "late"');

  box.write("pairgrid.toml", SETTINGS + pool("late", "cores = 1"));
  await box.json(["scale", "elastic", "--pool", "late", "--workers", "2"]);
  await resize("near", 1);
  expect((await resize("far", 0)).pools[1]).toMatchObject({ name: "far", state: "drained", workers: 0 });
  const then = await run.underWay(has({ near: 1, far: 0, late: 2 }));
  expect(then.evictions).toBe(0);
  await until(() => first.workers.filter(({ pid }) => isRunning(pid)).length === 1);
  expect((await box.pairgrid(["status", "elastic"])).stdout).toMatch(/^late +2 +2 +0 +open$/m);

  master.kill("SIGKILL");
  await master;
  await expect(resize("near", 1)).rejects.toThrow("has no master at work: it is interrupted");
  const second = box.pairgrid(["resume", "elastic", "--json"]);
  await run.underWay(has({ near: 1, late: 2 }));
  await resize("near", 0);
  expect((await box.pairgrid(["scale", "elastic", "--pool", "late", "--workers", "0"])).stdout).toMatch(/no pool left/);
  run.open();
  await resize("far", 1);
  const { stdout, stderr } = await second;
  expect(stderr).not.toMatch(/could not|warning/);
  const { state, pairs, attempts } = JSON.parse(stdout);
  expect([state, pairs.computed, await run.isRight()]).toEqual(["complete", SIZE ** 2, true]);
  expect(attempts.map((attempt) => attempt.pool)).toEqual(["near,far,late", "near,late,far"]);
  expect(Object.values(attempts[0].pools).map((seconds) => seconds > 0)).toEqual([true, true, true]);
});

test("a run goes on without a pool whose pilots do not start, but not without all of its pools", async () => {
  const run = gatedRun(box, "limping", ["--pool", "broken,near"]);
  const master = run.start();
  const { pools } = await run.underWay((now) => now.pools[0].state === "lost");
  expect(pools[0].reason).toMatch(/the pilots do not start/);
  run.open();
  expect(await master).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(/without the pool broken/) });
  expect(await run.isRight()).toBe(true);

  const doomed = gatedRun(box, "doomed", ["--pool", "broken,also", "--fresh"]);
  box.write("pairgrid.toml", SETTINGS + pool("also", 'setup = "false"'));
  expect(await doomed.start()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/error: the pilots do not/),
  });
});

test.each([
  [["--pool", "near,near"], /near is named twice/],
  [["--pool", "near,"], /there is no pool ""/],
  [["--pool", "near:0"], /takes 1 to 100,000 workers/],
  [["--pool", "far,near:4"], /near allows 3 workers/],
  [["--pool", "near,wrapped"], /near and wrapped differ in their wrap/],
])("%j is refused before anything is made", async (flags, message) => {
  box.write("two/a.txt", "a");
  const args = ["run", "two", "--using", "exec:echo 1", "--name", "refused", ...flags];
  expect(await box.pairgrid(args)).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
  await expect(status(box.workspace, "refused")).rejects.toThrow(/refused/);
});

test("a local run divides the machine anew, and takes no pool that could not see the large files that it reads in place", async () => {
  const run = gatedRun(box, "large");
  truncateSync(box.write("large/big.txt", "7"), 16 << 20);
  box.write("pairgrid.toml", '[pools.lab]\nadapter = "ssh"\nhosts = ["127.0.0.1:1"]\n');
  const master = run.start();
  await until(async () => (await status(box.workspace, "large").catch(() => ({}))).workers?.length > 0);
  await expect(scale(box.workspace, "large", { pool: "lab", workers: 1 })).rejects.toMatchObject({
    advice: expect.stringContaining("pairgrid resume large --pool local,lab"),
  });
  await scale(box.workspace, "large", { workers: 2 });
  const half = Math.max(1, availableParallelism() >> 1);
  const { evictions } = await run.underWay((now) => now.workers.map(({ cores }) => cores).join() === `${half},${half}`);
  expect(evictions).toBe(0);
  await cancel(box.workspace, "large");
  await master;
});

const BY_HAND = '[pools.manual]\nlisten = "127.0.0.1"\ncores = 1\n';

test("a folder starts pilots wherever it is copied, is private, and is void once its pool is drained", async () => {
  box.write("pairgrid.toml", BY_HAND);
  const run = gatedRun(box, "open", ["--pool", "manual", "--fresh"]);
  const master = run.start();
  await until(async () => (await status(box.workspace, "open").catch(() => ({}))).state === "running");
  const write = (out, ...more) => box.pairgrid(["pilot", "open", "--out", out, ...more]);
  box.write("notes/thesis.txt", "");
  expect(await write("notes")).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/holds other files/) });
  expect(await write("other", "--pool", "local")).toMatchObject({ exitCode: 2 });
  await expect(scale(box.workspace, "open", { workers: 2 })).rejects.toThrow(/started by hand/);

  const made = "it's $(here)";
  expect(await write(made)).toMatchObject({ exitCode: 0 });
  const modes = [".", ...readdirSync(box.path(made))].map((name) => statSync(box.path(made, name)).mode & 0o077);
  expect(modes).toEqual([0, 0, 0, 0, 0]);
  cpSync(box.path(made, "start"), box.path("spool", "job"));
  cpSync(box.path(made), box.path("copy"), { recursive: true });
  const start = (script) => execa(box.path(script), { reject: false, env: { TMPDIR: box.path("scratch") } });
  const pilots = [start("spool/job"), start("copy/start")];
  const { workers } = await run.underWay(has({ manual: 2 }));
  expect(workers.map(({ cores }) => cores)).toEqual([1, 1]);

  const ticket = () => JSON.parse(readFileSync(box.path(made, "ticket"), "utf8"));
  const earlier = ticket();
  await scale(box.workspace, "open", { workers: 0 });
  expect((await Promise.all(pilots)).map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  box.write(`${made}/job.log`, "kept");
  expect(await write(made)).toMatchObject({ exitCode: 0 });
  expect(ticket().secretKey).not.toBe(earlier.secretKey);
  expect(readFileSync(box.path(made, "job.log"), "utf8")).toBe("kept");
  run.open();
  expect(await start(`${made}/start`)).toMatchObject({ exitCode: 0 });
  expect(JSON.parse((await master).stdout)).toMatchObject({ state: "complete", evictions: 0 });
  expect([await run.isRight(), readdirSync(box.path("scratch"))]).toEqual([true, []]);
  expect(readdirSync(box.path(".pairgrid", "runs", "open", "epoch-1", "requests"))).toEqual([]);
});

test("restricted data goes only to trusted pools and folders", async () => {
  box.write("pairgrid.toml", `${BY_HAND}node = false\n${pool("public", "trusted = false")}`);
  box.write("scans/a.txt", "1");
  await box.json(["import", "patients", box.write("scans/table.csv", "file\na.txt\n"), "--restricted"]);
  const using = box.write("one.mjs", "export const compare = () => 1;");
  await box.json(["select", "patients-all", "--from", "patients"]);
  await box.json(["run", "patients-all", "--using", using, "--pool", "manual", "--name", "closed", "--detach"]);
  const out = box.path("key");
  await expect(pilot(box.workspace, "closed", { out })).rejects.toThrow(/is restricted/);
  await expect(scale(box.workspace, "closed", { pool: "public", workers: 1 })).rejects.toThrow(/not trusted/);
  expect(existsSync(out)).toBe(false);
  await execa((await pilot(box.workspace, "closed", { out, trusted: true })).start);
  await until(async () => (await status(box.workspace, "closed")).state === "complete");
  expect((await box.pairgrid(["cell", "closed", "0", "0"])).stdout).toBe("1");
});

import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cancel, exportMatrix, lineage, logs, resume, status } from "../../../index.js";
import { SPOT_CHECKS } from "../../../master/reuse/sample-cells.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { until } from "../../support/matrices.js";
import { quotaOn } from "../../support/quota.js";
import { gatedRun, isRunning, SIZE } from "./gated.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
});
afterAll(() => box.remove());

function partitionsOf(name) {
  const { id } = JSON.parse(readFileSync(box.path(".pairgrid", "runs", name, "manifest.json"), "utf8"));
  const folder = box.path(".pairgrid", "store", "matrices", id);
  return readdirSync(folder).map((file) => `${folder}/${file}`);
}

test("after kill -9 of a worker and then of the master, the same command finishes without repeating committed cells", async () => {
  const run = gatedRun(box, "killed", ["--workers", "2"]);
  const master = run.start();
  const [victim] = (await run.underWay()).workers;
  process.kill(victim.pid, "SIGKILL");
  const { workers } = await run.underWay((now) => now.evictions === 1 && now.workers.length === 2);
  master.kill("SIGKILL");
  await master;
  const left = await status(box.workspace, "killed");
  expect(left).toMatchObject({ state: "interrupted", workers: [], undercounted: true });
  await until(() => !workers.some(({ pid }) => isRunning(pid)));
  await expect(exportMatrix(box.workspace, "killed", { out: box.path("early.npy") })).rejects.toThrow(/pending/);

  run.open();
  const before = run.callCount();
  expect(await box.json(run.args)).toMatchObject({
    state: "complete",
    evictions: 1,
    pairs: { computed: SIZE ** 2, reused: 0 },
  });
  expect(run.callCount() - before).toBeLessThanOrEqual(left.cells.pending + SPOT_CHECKS);
  expect(await logs(box.workspace, "killed")).toMatch(/lost the worker of job .*had stopped: its master on \S+ died/s);
  expect(await run.isRight()).toBe(true);

  const { attempts, coreSeconds, elapsedSeconds } = await status(box.workspace, "killed");
  const died = { pool: "local", outcome: "interrupted", ended: left.updatedAt, reason: expect.stringMatching(/died/) };
  expect(attempts).toMatchObject([died, { outcome: "complete" }]);
  expect(attempts[0]).toEqual(left.attempts[0]);
  const spans = attempts.map(({ started, ended }) => (Date.parse(ended) - Date.parse(started)) / 1000);
  expect(elapsedSeconds).toBeCloseTo(spans[0] + spans[1], 2);
  expect(coreSeconds).toBeCloseTo(attempts[0].coreSeconds + attempts[1].pools.local, 2);
  expect(Math.min(...attempts.map((attempt) => attempt.coreSeconds))).toBeGreaterThan(0);
  expect((await box.pairgrid(["status", "killed"])).stdout).toMatch(
    /, at least \S+ core-hours$[^]*^1 .* local +at least \S+ core-hours +interrupted: its master.*\n2 .* local +\d\S* core-hours/m,
  );
  expect((await lineage(box.workspace, { name: "killed" })).steps.map(({ account }) => account)).toEqual(attempts);
  expect((await box.pairgrid(["lineage", "killed"])).stdout).toMatch(
    /not finished.* at least \S+ core-hours, interrupted: its master/,
  );
  await box.json(["delete", "killed", "--yes"]);
  const kept = await box.catalog.query("SELECT account FROM steps ORDER BY started_at");
  expect(kept.map(({ account }) => account)).toEqual(attempts);
});

test("an attempt keeps its account when a power cut leaves its status empty", async () => {
  const run = gatedRun(box, "dark");
  const master = run.start();
  const epoch = box.path(".pairgrid", "runs", "dark", "epoch-1");
  await until(() => existsSync(`${epoch}/status.synced.json`));
  master.kill("SIGKILL");
  await master;
  writeFileSync(`${epoch}/status.json`, "");
  const { state, attempts, elapsedSeconds } = await status(box.workspace, "dark");
  expect([state, attempts.length, attempts[0].outcome]).toEqual(["interrupted", 1, "interrupted"]);
  expect(elapsedSeconds).toBeGreaterThan(1.9);
  run.open();
});

test("the shared memory of a master that was killed together with its workers is freed by the next run", async () => {
  const run = gatedRun(box, "together", ["--workers", "2"]);
  const master = run.start();
  const { workers } = await run.underWay((now) => now.workers.length === 2);
  const folders = () => readdirSync("/dev/shm").filter((name) => name.includes(`-${master.pid}-`));
  expect(folders()).toHaveLength(1);
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of [master, ...workers]) process.kill(pid, signal);
  await master;
  run.open();
  await box.json(run.args);
  expect(folders()).toEqual([]);
  expect(await run.isRight()).toBe(true);
});

test("Ctrl-C stops cleanly; resume refuses a changed input or environment, and finds moved inputs by hash", async () => {
  const run = gatedRun(box, "stopped", ["--out", "stopped.npy"]);
  const master = run.start();
  await run.underWay();
  expect(await box.pairgrid(["resume", "stopped"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("already running"),
  });
  master.kill("SIGINT");
  const { exitCode, stdout, stderr } = await master;
  expect([exitCode, JSON.parse(stdout).state]).toEqual([130, "interrupted"]);
  expect(stderr).toContain("pairgrid resume stopped");
  const { elapsedSeconds } = JSON.parse(stdout);

  run.open();
  const drifted = await box.pairgrid(["resume", "stopped"], { env: { DRIFT: "1" } });
  expect(drifted).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/now gives \d+ for .*, where stopped holds \d+/),
  });
  box.write("stopped/7.txt", "8");
  await expect(resume(box.workspace, "stopped")).rejects.toThrow(/7\.txt has changed/);
  box.write("stopped/7.txt", "7");
  renameSync(box.path("stopped"), box.path("moved"));
  renameSync(box.path("moved/3.txt"), box.path("moved/renamed.dat"));
  await expect(resume(box.workspace, "stopped")).rejects.toThrow(/0\.txt no longer exists/);
  expect(await resume(box.workspace, "stopped", { data: box.path("moved") })).toMatchObject({
    state: "complete",
    exported: expect.arrayContaining([box.path("stopped.npy")]),
    attempts: [
      { outcome: "interrupted", reason: "it was sent SIGINT, as by Ctrl-C" },
      { outcome: "failed", reason: expect.stringContaining("now gives") },
      { outcome: "complete" },
    ],
    // The time of every attempt counts, as its pairs do.
    elapsedSeconds: expect.toSatisfy((seconds) => seconds > elapsedSeconds),
  });
  expect(await run.isRight()).toBe(true);
});

test("a run whose last status meets a full disk is interrupted, and resumes with no cell computed again", async () => {
  const run = gatedRun(box, "unsaid");
  const quota = await quotaOn(box, ".pairgrid/runs/unsaid/epoch-1");
  const master = box.pairgrid([...run.args, "--json"], { env: quota.env });
  await run.underWay();
  quota.fill();
  run.open();
  const { exitCode, stdout } = await master;
  expect(exitCode).toBe(130);
  expect(JSON.parse(stdout)).toMatchObject({ state: "interrupted", reason: expect.stringContaining("is full") });

  const before = run.callCount();
  expect(await resume(box.workspace, "unsaid")).toMatchObject({ state: "complete" });
  expect(run.callCount() - before).toBeLessThanOrEqual(SPOT_CHECKS);
  expect(await run.isRight()).toBe(true);
});

test("a resume that meets a full disk before its master has begun is interrupted, and can be given again", async () => {
  const run = gatedRun(box, "early", ["--detach"]);
  await box.json(run.args);
  await run.underWay();
  await cancel(box.workspace, "early");
  run.open();
  const quota = await quotaOn(box, ".pairgrid/runs/early");
  quota.fill();
  const { exitCode, all } = await box.pairgrid(["resume", "early"], { env: quota.env, all: true });
  expect(exitCode, all).toBe(130);
  expect(all).toMatch(/is full.*resume early/s);
  quota.free();
  expect(await resume(box.workspace, "early")).toMatchObject({ state: "complete" });
  expect(await run.isRight()).toBe(true);
});

test("a detached run can be cancelled, and resumed with the catalog's rows lost and a partition damaged or purged", async () => {
  const run = gatedRun(box, "away", ["--detach"]);
  expect(await box.json(run.args)).toMatchObject({ state: "running" });
  const { master, workers } = await run.underWay();
  expect(await cancel(box.workspace, "away")).toMatchObject({
    state: "cancelled",
    attempts: [{ outcome: "cancelled" }],
  });
  await until(() => ![master, ...workers].some(({ pid }) => isRunning(pid)));
  run.open();
  await box.catalog.query("DELETE FROM datasets WHERE name = 'away'");
  expect(await resume(box.workspace, "away")).toMatchObject({ state: "complete" });
  await box.catalog.query("DELETE FROM datasets WHERE name = 'away'");
  expect(await run.isRight()).toBe(true);

  await resume(box.workspace, "away");
  const [first, second] = partitionsOf("away");
  writeFileSync(first, readFileSync(first).fill(0, 60, 70));
  rmSync(second);
  await expect(run.isRight()).rejects.toThrow(/lost or damaged/);
  const notes = [];
  await resume(box.workspace, "away", { onNote: (text) => notes.push(text) });
  expect(notes[0]).toMatch(/lost or damaged, and will be computed again/);
  expect(await run.isRight()).toBe(true);
});

test("a cancellation reaches a master that begins while it waits", async () => {
  const run = gatedRun(box, "relay");
  const master = run.start();
  await run.underWay();
  const epoch = (number, ...parts) => box.path(".pairgrid", "runs", "relay", `epoch-${number}`, ...parts);
  master.kill("SIGSTOP");
  cpSync(epoch(1), box.path("successor"), { recursive: true, filter: (path) => !path.endsWith("pilots") });
  const cancelled = cancel(box.workspace, "relay");
  await until(() => existsSync(epoch(1, "cancel")));
  renameSync(box.path("successor"), epoch(2));
  master.kill("SIGKILL");
  expect((await cancelled).state).toBe("cancelled");
});

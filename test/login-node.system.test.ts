import { existsSync, readdirSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../common/paths.js";
import { openWorkspace, run, status } from "../index.js";
import { endCatalog } from "./catalog/embedded/process.js";
import { readMatrix } from "./functions/user/matrices.js";
import { gatedRun } from "./operations/runs/gated.js";
import { npyOf, until } from "./support/matrices.js";
import { mountTmpfs } from "./support/mounts.js";
import { quotaOn } from "./support/quota.js";
import { seeded } from "./support/random.js";
import { writeRecords } from "./support/records.js";
import { createSandbox } from "./support/sandbox.js";

const PAIRGRID = [process.execPath, packagePath("dist", "pairgrid.main.js")];

let box;
const boxes = [];
beforeEach(() => {
  box = createSandbox();
  boxes.push(box);
  box.write("points.csv", "id,x\np,0\nq,3\n");
});
afterAll(() => boxes.forEach((each) => each.remove()));

async function withWorkspace() {
  box.workspace = await openWorkspace({ home: box.home, databaseUrl: "" });
  onTestFinished(() => box.workspace.close());
  return box.workspace;
}

const cells = () => readMatrix(box.path("m.tsv")).cells.flat();

function under(limit, command, options) {
  const shell = ["-c", `ulimit ${limit} && exec "$@"`, "bash", ...command];
  return execa("bash", shell, { cwd: box.folder, env: box.env, reject: false, ...options });
}

test.each(["-v 4194304", "-n 256"])("under ulimit %s, with 64 cores, everything works", async (limit) => {
  const limited = async (...args) => {
    const { exitCode, stdout, stderr } = await under(limit, [...PAIRGRID, ...args]);
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  await limited("import", "scans", writeRecords(box, "a", 300));
  await endCatalog(box.home, "SIGKILL");
  expect(await limited("audit")).toContain("Checked 300 files");
  expect(existsSync(box.path(".pairgrid", "catalog", "set-aside"))).toBe(false);

  await limited("run", "points.csv", "--using", "euclidean", "--cores", "64", "--out", "m.tsv");
  expect(cells()).toEqual([0, 3, 3, 0]);
  box.write("f.py", "import time\ndef compare(a, b): time.sleep(0.01); return 1");
  await limited("select", "some", "--from", "scans", "--where", "record <= 30");
  for (const using of ["f.py", "exec:sh -c 'echo 1' {a} {b}"]) {
    await limited("run", "some", "--using", using, "--cores", "64", "--out", "m.tsv");
    expect(cells()).toEqual(Array(900).fill(1));
  }
});

async function withStoppedCatalog(work) {
  await box.json(["import", "scans", writeRecords(box, "a", 3)]);
  await endCatalog(box.home, "SIGTERM");
  await work();
  await until(async () => (await box.pairgrid(["query", "scans"])).exitCode === 0);
  expect(await box.json(["query", "scans"])).toHaveLength(3);
  expect(existsSync(box.path(".pairgrid", "catalog", "set-aside"))).toBe(false);
}

test("a limit too low to start under is named, and harms nothing", () =>
  withStoppedCatalog(async () => {
    for (const space of [1_000_000, 1_199_999, 1_500_000, 1_749_999]) {
      const { exitCode, stderr } = await under(`-v ${space}`, [...PAIRGRID, "query", "scans"]);
      expect(stderr).toContain(`"ulimit -v" allows a process ${space} kB`);
      expect(exitCode).toBe(1);
    }
  }));

test("a catalog that finds no memory for its data ends, and does not take that for damage", () =>
  withStoppedCatalog(async () => {
    // Without the flag that a command would give it, V8 asks for 10 GB.
    const catalog = [process.execPath, packagePath("dist", "catalog.main.js"), box.path(".pairgrid", "catalog")];
    const { exitCode, stdio } = await under("-v 4194304", catalog, { stdio: ["ignore", "pipe", "pipe", "pipe"] });
    expect([exitCode, stdio[3]]).toEqual([1, ""]);
  }));

test("under nohup, a run outlives a hang-up", async () => {
  await withWorkspace();
  const gated = gatedRun(box, "away");
  const master = execa("nohup", [...PAIRGRID, ...gated.args], { cwd: box.folder, env: box.env, detached: true });
  const { updatedAt } = await gated.underWay();
  process.kill(-Number(master.pid), "SIGHUP");
  await until(async () => (await status(box.workspace, "away")).updatedAt !== updatedAt);
  gated.open();
  await master;
  expect(await gated.isRight()).toBe(true);
});

test("a full quota is named with its cure, and the work goes on once there is room", async () => {
  const quota = await quotaOn(box, ".");
  Object.assign(box.env, quota.env);
  const table = writeRecords(box, "a", 3);
  for (const args of [
    ["run", "points.csv", "--using", "euclidean", "--name", "first"],
    ["import", "scans", table],
    ["run", "points.csv", "--using", "manhattan"],
    ["export", "first", "--out", "m.tsv"],
    ["edit", "scans", "--where", "true", "--set", "subject=x"],
  ]) {
    quota.fill();
    const { exitCode, stderr } = await box.pairgrid(args);
    expect(exitCode, stderr).not.toBe(0);
    expect(stderr).toMatch(/quota.*room/is);
    expect(stderr).not.toMatch(/unknown system error|damaged/i);
    quota.free();
    await until(async () => (await box.pairgrid(args)).exitCode === 0);
  }
  expect(cells()).toEqual([0, 3, 3, 0]);

  await withWorkspace();
  const gated = gatedRun(box, "midway");
  const master = gated.start();
  await gated.underWay();
  quota.fill();
  gated.open();
  expect(await master).toMatchObject({ exitCode: 130, stdout: expect.stringContaining("quota is full") });
  quota.free();
  await until(async () => (await box.pairgrid(["resume", "midway"])).exitCode === 0);
  expect(await gated.isRight()).toBe(true);
});

test.each(["noexec", "size=1m"])(
  "a temporary folder with %s is passed over, or named if it is the pool's",
  async (kind) => {
    const folder = mountTmpfs(box.path("tmp"), kind);
    for (const name of ["a", "b"]) box.write(`big/${name}`, name.repeat(2 << 20));
    box.write("program", "#!/bin/sh\necho 1\n", 0o755);
    const args = ["run", "big", "--using", "exec:./program", "--out", "m.tsv", "--fresh"];
    expect(await box.pairgrid(args, { env: { TMPDIR: folder } })).toMatchObject({ exitCode: 0 });
    expect(cells()).toEqual([1, 1, 1, 1]);

    box.write("pairgrid.toml", `[pools.local]\nscratch = ${JSON.stringify(folder)}\n`);
    const { exitCode, stderr } = await box.pairgrid(args);
    expect(exitCode).toBe(1);
    expect(stderr).toContain(folder);
    expect(stderr).toMatch(kind === "noexec" ? /noexec.*scratch/s : /is full.*scratch/s);
  },
);

test("where a folder cannot be synced, runs are stored and files imported", async () => {
  await execa("gcc", [
    "-shared",
    "-fPIC",
    "-o",
    box.path("shim.so"),
    packagePath("test", "support", "no-folder-sync.c"),
  ]);
  const env = { LD_PRELOAD: box.path("shim.so") };
  expect((await execa("sync", [box.folder], { env, reject: false })).stderr).toContain("Invalid argument");
  box.write("scans/small", "a");
  box.write("scans/large", Buffer.alloc(20 << 20));
  for (const args of [
    ["run", "points.csv", "--using", "euclidean", "--out", "m.tsv"],
    ["node", "add", "disk", box.path("disk")],
    ["import", "scans", box.write("scans/table.csv", "file\nsmall\nlarge\n")],
    ["audit"],
  ]) {
    const { exitCode, stderr } = await box.pairgrid(args, { env });
    expect(exitCode, stderr).toBe(0);
  }
  expect(cells()).toEqual([0, 3, 3, 0]);
  expect(await box.json(["locate", "scans"])).toHaveLength(2);
});

test("a threshold is checked against the disk by the share of pairs that pass it", async () => {
  mountTmpfs(box.path("scratch"), "size=5m");
  box.write("pairgrid.toml", 'store = "scratch"\n');
  box.write("v.npy", npyOf(Float32Array.from({ length: 3000 * 4 }, seeded(1)), [3000, 4]));
  const within = (threshold) => box.pairgrid(["run", "v.npy", "--using", "euclidean", "--threshold", threshold]);
  expect(await within("1")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("stricter --threshold") });
  expect(readdirSync(box.path("scratch"))).toEqual([]);
  expect(await within("0.1")).toMatchObject({ exitCode: 0 });
});

test("the library keeps no descriptor or thread for a run that has ended", async () => {
  const workspace = await withWorkspace();
  const held = () => ["fd", "task"].map((kind) => readdirSync(`/proc/self/${kind}`).length);
  const once = () => run(workspace, { a: box.path("points.csv"), using: "euclidean", fresh: true });
  await once();
  const before = held();
  for (let n = 0; n < 8; n++) await once();
  for (const [kind, count] of held().entries()) expect(count - before[kind]).toBeLessThan(4);
});

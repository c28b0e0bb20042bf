import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as pairgrid from "../../../index.js";
import { importFiles } from "../../repository/helpers.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { until } from "../../support/matrices.js";
import { quotaOn } from "../../support/quota.js";
import { createSandbox } from "../../support/sandbox.js";
import { gatedRun, isRunning, SIZE, trapped } from "./gated.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
  box.write("points.csv", "id,x,y\na,0,0\nb,3,4\n");
});
afterAll(() => box.remove());

const points = (name) => ["run", "points.csv", "--using", "euclidean", "--name", name];
/** Adds a line to NAME.told: what the command was told, and the size of `--out` at that time. */
const telling = (name) => [
  "--on-finish",
  `echo $PAIRGRID_RUN $PAIRGRID_STATE $PAIRGRID_EXIT_CODE $(cat "$PAIRGRID_OUT" 2>/dev/null | wc -c) >> ${name}.told`,
];
const told = (name) => (existsSync(box.path(`${name}.told`)) ? readFileSync(box.path(`${name}.told`), "utf8") : "");
const sizeOf = (name) => statSync(box.path(name)).size;

test("a detached run is not over for status, wait or --on-finish until its --out is whole", async () => {
  const gate = box.write("slow-disk", "");
  const args = [...points("late"), "--out", "late.tsv", "--detach", ...telling("late")];
  expect((await box.pairgrid(args, trapped({ call: "rename", path: "late.tsv", gate }))).exitCode).toBe(0);
  const seen = [];
  const waited = pairgrid.wait(box.workspace, "late", { onProgress: (now) => seen.push(now) });
  const [command, watched] = [box.json(["wait", "late"]), box.json(["status", "late", "--watch"])];
  await until(() => seen.filter(({ reason }) => reason?.includes("writes")).length > 2);
  const { state, cells, master } = await pairgrid.status(box.workspace, "late");
  expect([state, cells.pending, told("late")]).toEqual(["running", 0, ""]);
  await expect(pairgrid.deleteData(box.workspace, { name: "late", yes: true })).rejects.toThrow("is running");
  rmSync(gate);
  expect((await waited).state).toBe("complete");
  const size = sizeOf("late.tsv");
  expect([(await command).state, (await watched).state]).toEqual(["complete", "complete"]);
  await until(() => !isRunning(master.pid));
  await pairgrid.resume(box.workspace, "late");
  expect(told("late")).toBe(`late complete 0 ${size}\n`);
});

test("a master that is killed before its --out is whole leaves that, and --on-finish, to resume", async () => {
  const args = [...points("cut"), "--out", "cut.tsv", ...telling("cut")];
  await box.pairgrid(args, trapped({ call: "rename", path: "cut.tsv", kill: "before" }));
  expect(await box.pairgrid(["wait", "cut"])).toMatchObject({
    exitCode: 130,
    stderr: expect.stringMatching(/died before it had written .*cut\.tsv/),
  });
  await pairgrid.resume(box.workspace, "cut");
  expect(told("cut")).toBe(`cut complete 0 ${sizeOf("cut.tsv")}\n`);
  expect(await pairgrid.wait(box.workspace, "cut")).not.toHaveProperty("reason");
});

test("a disk that fills under --out is a resumable stop, for the command, wait and --on-finish", async () => {
  const quota = await quotaOn(box, "small");
  quota.fill();
  const args = [...points("unwritten"), "--out", "small/all.tsv", ...telling("unwritten")];
  const stopped = { exitCode: 130, stderr: expect.stringMatching(/all\.tsv was not written.*resume unwritten/s) };
  expect(await box.pairgrid(args, { env: quota.env })).toMatchObject(stopped);
  expect(await box.pairgrid(["wait", "unwritten"])).toMatchObject(stopped);
  expect(told("unwritten")).toBe("unwritten interrupted 130 0\n");
  quota.free();
  await pairgrid.resume(box.workspace, "unwritten");
  expect(told("unwritten")).toContain(`unwritten complete 0 ${sizeOf("small/all.tsv")}\n`);
});

test("wait has the code of a run that is cancelled or cannot write its --out; a cancelled one has not finished", async () => {
  mkdirSync(box.path("outs"));
  const run = gatedRun(box, "held", ["--detach", "--out", "outs/held.tsv", ...telling("held")]);
  await box.json(run.args);
  const { master } = await run.underWay();
  const stop = new AbortController();
  const given = pairgrid.wait(box.workspace, "held", { signal: stop.signal, onProgress: () => stop.abort() });
  await expect(given).rejects.toThrow("held goes on");
  const waited = box.json(["wait", "held"], 130);
  await pairgrid.cancel(box.workspace, "held");
  expect((await waited).state).toBe("cancelled");
  await until(() => !isRunning(master.pid));
  expect(told("held")).toBe("");

  await pairgrid.resume(box.workspace, "held", { detach: true });
  rmSync(box.path("outs"), { recursive: true });
  run.open();
  expect(await box.pairgrid(["wait", "held"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/held\.tsv/),
  });
  expect(await until(() => told("held"))).toBe("held failed 2 0\n");
  expect(await pairgrid.status(box.workspace, "held")).toMatchObject({
    state: "complete",
    cells: { value: SIZE ** 2 },
  });
});

test("failed cells give 3; what --on-finish prints stays off stdout, and its failure is a warning", async () => {
  box.write("two/a.txt", "a");
  box.write("two/b.txt", "b");
  box.write("picky.mjs", 'export function compare(a, b) { if (a < b) throw new Error("no"); return 1; }');
  const command = 'echo "said $PAIRGRID_EXIT_CODE"; exit 7';
  const args = ["run", "two", "--using", "./picky.mjs", "--name", "picky", "--json", "--on-finish", command];
  const { exitCode, stdout, stderr } = await box.pairgrid(args);
  expect([exitCode, JSON.parse(stdout).cells.failed]).toEqual([3, 1]);
  for (const text of [stderr, await pairgrid.logs(box.workspace, "picky")])
    expect(text).toMatch(/^said 3\n.*--on-finish failed: exit code 7/m);
  await box.json(["wait", "picky"], 3);
  await expect(pairgrid.wait(box.workspace, "nosuch")).rejects.toMatchObject({ kind: "input" });
});

test("status --all finds runs from any folder, follows a move, and makes no workspace", async () => {
  const other = createSandbox({ XDG_STATE_HOME: box.path("state"), PAIRGRID_HOME: "", PAIRGRID_CATALOG_LINGER: "0" });
  const all = async () => {
    const { stdout, stderr } = await other.pairgrid(["status", "--all", "--json"]);
    return [JSON.parse(stdout).map(({ name, workspace }) => [name, workspace]), stderr];
  };
  try {
    expect(await all()).toEqual([[], ""]);
    await box.pairgrid(points("here"), { env: { XDG_STATE_HOME: box.path("state") } });
    other.write("first/points.csv", "id,x\na,1\nb,2\n");
    await other.pairgrid(points("there"), { cwd: other.path("first") });
    const [runs] = await all();
    expect(runs.slice(-2)).toEqual([
      ["here", box.home],
      ["there", other.path("first", ".pairgrid")],
    ]);
    expect((await other.pairgrid(["status", "--all"])).stdout).toMatch(/^there +complete .* core-hours .*\/first$/m);
    expect((await other.pairgrid(["resume", "there"])).stderr).toContain(`(complete): cd ${other.path("first")}`);
    renameSync(other.path("first"), other.path("second"));
    expect((await other.pairgrid(["resume", "there"])).stderr).toMatch(/^error: there is no matrix/);
    expect(await all()).toEqual([runs.slice(0, -1), expect.stringContaining("first/.pairgrid is gone")]);
    await other.pairgrid(["status"], { cwd: other.path("second") });
    expect(await all()).toEqual([[...runs.slice(0, -1), ["there", other.path("second", ".pairgrid")]], ""]);
    expect(existsSync(other.home)).toBe(false);
  } finally {
    other.remove();
  }
});

test("a detached transform can be followed, cancelled, killed and waited for", async () => {
  await importFiles(box, "scans", 4);
  const gate = box.write("measure.gate", "");
  const using = box.write(
    "measure.mjs",
    `import { existsSync } from "node:fs";
     export async function transform(path) {
       while (existsSync(${JSON.stringify(gate)})) await new Promise((go) => setTimeout(go, 20));
       if (path.endsWith("3.txt")) throw new Error("blurred");
       return [1, 2];
     }`,
  );
  const start = (more) =>
    pairgrid.transformSet(box.workspace, { set: "scans", using, name: "sizes", detach: true, ...more });
  await expect(start({ set: "nosuch" })).rejects.toMatchObject({ kind: "input" });
  const args = ["transform", "scans", "--using", using, "--name", "sizes", "--detach"];
  expect(await box.json(args)).toMatchObject({ name: "sizes", state: "running", done: 0, total: 4 });
  await expect(start()).rejects.toThrow("sizes is already running");
  expect((await box.json(["cancel", "sizes"])).state).toBe("cancelled");

  process.kill((await start()).master.pid, "SIGKILL");
  await expect(pairgrid.waitForTransform(box.workspace, "sizes")).rejects.toThrow(/its master .* died/);
  expect((await box.json(["status", "sizes"])).state).toBe("interrupted");

  await start();
  const waited = box.json(["wait", "sizes"], 3);
  rmSync(gate);
  expect(await waited).toMatchObject({ members: 3, failed: 1, failures: [{ id: "scans/3.txt" }] });
  await pairgrid.deleteData(box.workspace, { name: "sizes", yes: true });
  expect(await pairgrid.isTransform(box.workspace, "sizes")).toBe(false);
});

import { readdirSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as pairgrid from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { wholeMatrix } from "../../support/matrices.js";
import { gatedRun, SIZE, trapped } from "./gated.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
});
afterAll(() => box.remove());

const table = (name, places) => box.write(`${name}.csv`, `id,x\n${places.map((x) => `p${x},${x}\n`).join("")}`);
const run = (name, places, more) =>
  pairgrid.run(box.workspace, { a: table(name, places), using: "euclidean", name, replace: true, ...more });
const firstRow = async (name) => {
  const { values, columns } = await wholeMatrix(box.workspace, name);
  return [...values.subarray(0, columns.length)];
};
const listed = async (name) =>
  (await pairgrid.list(box.workspace)).map((each) => each.name).filter((each) => each.startsWith(name));
const stored = () => ["runs", "store/matrices"].map((folder) => readdirSync(box.path(".pairgrid", folder)).length);

test("other work takes the name and reuses the cells, the same work is handed back, and nothing is left over", async () => {
  await expect(run("grown", [0, 1], { name: undefined })).rejects.toThrow("--replace needs --name");
  await run("grown", [0, 1, 5]);
  await expect(run("grown", [0, 1, 5, 9], { replace: false })).rejects.toMatchObject({
    advice: expect.stringContaining("--replace"),
  });
  expect(await run("grown", [0, 1, 5, 9])).toMatchObject({ name: "grown", pairs: { reused: 6, computed: 4 } });
  expect(await run("grown", [0, 1, 5, 9])).toMatchObject({ alreadyComplete: true });
  expect(await run("grown", [0, 1, 5, 9], { fresh: true })).toMatchObject({ pairs: { reused: 0, computed: 10 } });
  expect([await firstRow("grown"), await listed("grown"), stored()]).toEqual([[0, 1, 5, 9], ["grown"], [1, 1]]);
  expect((await pairgrid.lineage(box.workspace, { name: "grown" })).steps).toHaveLength(1);

  await box.catalog.query("DELETE FROM datasets");
  expect(await firstRow("grown")).toEqual([0, 1, 5, 9]);
  await pairgrid.deleteData(box.workspace, { name: "grown", yes: true });
  expect([await listed("grown"), stored()]).toEqual([[], [0, 0]]);
});

test("the earlier matrix stays whole while its replacement runs and after a kill, and resume finishes the replacement", async () => {
  await run("held", [0, 2]);
  const next = gatedRun(box, "held", ["--replace"]);
  const master = next.start();
  expect(await next.underWay()).toMatchObject({ name: "held", pendingName: "held@2" });
  await expect(run("held", [0, 3])).rejects.toThrow("held is running");
  await expect(pairgrid.deleteData(box.workspace, { name: "held", yes: true })).rejects.toThrow("is running");
  master.kill("SIGKILL");
  await master;
  expect((await box.pairgrid(["cell", "held", "p0", "p2"])).stdout).toBe("2");
  expect(await listed("held")).toEqual(["held", "held@2"]);
  const { state, cells } = await pairgrid.wait(box.workspace, "held");
  expect([state, cells.total]).toEqual(["interrupted", SIZE ** 2]);
  expect(await run("held", [0, 2], { replace: false, detach: true })).toMatchObject({ rows: 2, alreadyComplete: true });
  next.open();
  await pairgrid.resume(box.workspace, "held", { detach: true });
  expect(await pairgrid.wait(box.workspace, "held")).not.toHaveProperty("pendingName");
  expect([await next.isRight(), await listed("held")]).toEqual([true, ["held"]]);
});

test.each([
  ["before", "rm", "pending", [0, 2]],
  ["after", "rm", "pending", [0, 2, 7]],
  ["before", "rename", "runs/cut", [0, 2, 7]],
])(
  "killed %s %s of %s, the name has one whole matrix, which the catalog agrees with",
  async (kill, call, path, row) => {
    await run("cut", [0, 2]);
    const args = ["run", table("cut", [0, 2, 7]), "--using", "euclidean", "--name", "cut", "--replace"];
    expect((await box.pairgrid(args, trapped({ call, path, kill }))).signal).toBe("SIGKILL");
    expect(await firstRow("cut")).toEqual(row);
    const { root } = await box.json(["lineage", "cut"]);
    expect(root).toBe(`dataset:${(await pairgrid.openMatrix(box.workspace, "cut")).id}`);
    expect(await listed("cut")).toEqual(row.length === 2 ? ["cut", "cut@2"] : ["cut"]);
    expect(await run("cut", [0, 2, 7])).toMatchObject({ alreadyComplete: true });
    expect([await firstRow("cut"), await listed("cut")]).toEqual([[0, 2, 7], ["cut"]]);
    await pairgrid.deleteData(box.workspace, { name: "cut", yes: true });
  },
);

test("a matrix that others were made from is kept under another name, and they go on meaning it", async () => {
  await run("base", [0, 1, 10]);
  const before = await pairgrid.cluster(box.workspace, { matrix: "base", threshold: 2 });
  const notes = [];
  await run("base", [0, 1, 10, 20], { onNote: (note) => notes.push(note) });
  const [, kept] = /kept as (base\.was-\w+), since it is needed by "clusters-/.exec(notes.join("\n"));
  expect([await firstRow(kept), await firstRow("base")]).toEqual([
    [0, 1, 10],
    [0, 1, 10, 20],
  ]);
  expect((await pairgrid.status(box.workspace, kept)).name).toBe(kept);
  const { nodes } = await pairgrid.lineage(box.workspace, { name: before.name });
  expect(nodes.filter(({ kind }) => kind === "matrix").map(({ name }) => name)).toEqual([kept]);
  table("base", [0, 1, 10]);
  const { steps } = await pairgrid.reproduce(box.workspace, { name: before.name, data: box.folder });
  expect(steps.map(({ state }) => state)).toEqual(["found", "identical", "identical"]);
});

test("a function that has changed under the same work gives new cells and new clusters; failed cells keep the earlier matrix", async () => {
  for (const item of [0, 1]) box.write(`pair/${item}.txt`, String(item));
  const scale = box.write("scale", "1");
  const using = box.write(
    "scaled.mjs",
    `import { readFileSync } from "node:fs";
     export const compare = (a, b) => (a === b ? 0 : Number(readFileSync(${JSON.stringify(scale)}, "utf8")));`,
  );
  const again = () => pairgrid.run(box.workspace, { a: box.path("pair"), using, name: "drift", replace: true });
  const clusters = async () => (await pairgrid.cluster(box.workspace, { matrix: "drift", threshold: 2 })).clusters;
  await again();
  expect(await clusters()).toBe(1);
  box.write("scale", "5");
  await again();
  expect([await firstRow("drift"), await clusters()]).toEqual([[0, 5], 2]);

  await run("sound", [0, 4]);
  rmSync(scale);
  const broken = await pairgrid.run(box.workspace, { a: box.path("pair"), using, name: "sound", replace: true });
  expect(broken.cells.failed).toBe(2);
  expect(await firstRow((await listed("sound.was-"))[0])).toEqual([0, 4]);
});

test("a replacement that stopped is dropped when the earlier work is asked for again", async () => {
  await run("back", [0, 2]);
  const stop = new AbortController();
  const next = gatedRun(box, "back");
  const options = { a: box.path("back"), using: box.path("back.mjs"), name: "back", replace: true };
  const stopped = pairgrid.run(box.workspace, { ...options, signal: stop.signal });
  await next.underWay();
  stop.abort();
  expect(await stopped).toMatchObject({ state: "interrupted", pendingName: "back@2" });
  expect(await run("back", [0, 2])).toMatchObject({ alreadyComplete: true });
  expect(await listed("back")).toEqual(["back"]);
});

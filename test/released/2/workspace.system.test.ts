import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as pairgrid from "../../../index.js";
import { unpack } from "../unpack.js";

const box = unpack(2);
const items = Array.from({ length: 12 }, (_, n) => n);
const everyPair = items.flatMap((a) => items.map((b) => [a, b, Math.abs(a - b), 100 * a + b]));
const gaps = everyPair.map((cells) => cells.slice(0, 3));
const listed = everyPair.filter(([a, b]) => a === (b * 5) % 12);

let workspace;
beforeAll(async () => {
  workspace = await pairgrid.openWorkspace({ home: box.home, databaseUrl: "" });
});
afterAll(() => workspace?.close());

/** Its lines, with an id such as `i7` as 7. */
async function exported(name) {
  await pairgrid.exportMatrix(workspace, name, { out: box.path(`${name}.pairs`) });
  const lines = readFileSync(box.path(`${name}.pairs`), "utf8")
    .trimEnd()
    .split("\n");
  return lines.slice(1).map((line) => line.split("\t").map((cell) => Number(cell.replace(/^[ij]/, ""))));
}

test("its finished matrices hold the right cells", async () => {
  expect(await exported("dense")).toEqual(everyPair);
  expect(await exported("listed")).toEqual(listed.map((cells) => cells.slice(0, 3)));
  expect(await exported("grouped")).toEqual(everyPair.filter(([a, b]) => a % 3 === b % 3));
  expect(await exported("close")).toEqual(everyPair.filter(([, , , code]) => code <= 205));
  expect(await exported("nearest")).toEqual(everyPair.filter(([, , gap]) => gap === 1));
  expect((await box.pairgrid(["cell", "imported", "b", "c"])).stdout).toBe("3");
  expect(await exported("refined")).toEqual(everyPair.filter(([, , gap]) => gap <= 2 && gap > 0));
  expect(await exported("across")).toEqual(
    items.flatMap((a) => [
      [a, 0, Math.abs(a - 0.1)],
      [a, 1, 20 - a],
    ]),
  );
  expect(await exported("paired")).toEqual([1, 2, 3].flatMap((a) => [1, 2, 3].map((b) => [a, b, 10 * a + b])));
  expect((await exported("revised")).map(([, , edits]) => edits)).toEqual([0, 0, 1, 0, 0, 1, 1, 1, 0]);
  expect(await exported("fused")).toEqual(gaps);
  expect((await pairgrid.status(workspace, "holed")).cells).toMatchObject({ value: 142, empty: 1, failed: 1 });
});

test("its grown matrix has the name, and the first generation keeps its answers", async () => {
  expect(await exported("grown")).toEqual(gaps);
  expect((await pairgrid.status(workspace, "grown")).pairs.reused).toBeGreaterThan(0);
  const { name } = (await pairgrid.list(workspace)).find((each) => each.name.startsWith("grown.was-"));
  expect(await exported(name)).toEqual(gaps.filter(([a, b]) => a >= 4 && b >= 4));
  expect(await pairgrid.listAnswers(workspace, { name })).toMatchObject([{ name: "family" }, { name: "kinds" }]);
  const { clusters } = await pairgrid.describeClusterPage(workspace, { name, answer: "kinds" });
  expect(clusters.reduce((sum, { size }) => sum + size, 0)).toBe(8);
  expect((await pairgrid.drawTree(workspace, { name, answer: "family" })).leaves).toBe(8);
  expect(await pairgrid.run(workspace, { a: "chosen", using: "manhattan" })).toMatchObject({ rows: clusters.length });
});

test("its repository has its node, restriction, transform, telemetry, token and log", async () => {
  await pairgrid.addNode(workspace, { name: "shelf", location: box.path("shelf") });
  expect(await pairgrid.audit(workspace)).toMatchObject({ damaged: 0, missing: 0, orphans: 0, failedNodes: [] });
  expect(await pairgrid.describeMatrix(workspace, { name: "private" })).toMatchObject({ restricted: true });
  expect((await exported("private")).map(([, , gap]) => gap).slice(0, 4)).toEqual([0, 2, 4, 6]);
  expect((await box.pairgrid(["telemetry", "query", "room", "--from", "2024-01-01"])).stdout).toContain("21.5");
  const { token } = JSON.parse(readFileSync(box.path("token.json"), "utf8"));
  expect(await pairgrid.findTokenHolder(workspace, pairgrid.tokenHash(token))).toEqual({
    name: "mia",
    role: "curator",
  });
  expect((await pairgrid.listActions(workspace))[0]).toMatchObject({ actor: "mia", action: "audit" });
  const catalog = await workspace.catalog();
  for (const table of ["transform_versions", "record_claims", "portal_work"])
    expect(await catalog.query(`SELECT FROM ${table}`), table).not.toEqual([]);
});

test("its unfinished replacement takes the name when it is resumed", async () => {
  expect(await exported("replaced")).toEqual(gaps);
  await box.json(["resume", "replaced"]);
  expect(await exported("replaced")).toEqual(everyPair);
});

test("its interrupted list resumes without the file of pairs, and computes only what is left", async () => {
  const before = await box.json(["status", "stopped"]);
  expect(before).toMatchObject({ state: "interrupted", attempts: [{ pool: "local,second" }], cells: { skipped: 132 } });
  expect(Math.min(before.cells.value, before.cells.pending)).toBeGreaterThan(0);
  expect(await box.json(["resume", "stopped"])).toMatchObject({ cells: { value: 12 }, pairs: { computed: 12 } });
  expect(await exported("stopped")).toEqual(listed);
});

test("its bundles reproduce, and its backup restores", async () => {
  box.write("pairs.csv", items.map((n) => `i${(n * 5) % 12},i${n}\n`).join(""));
  const env = { PAIRGRID_HOME: box.path("other", ".pairgrid") };
  box.write("growing.csv", ["id,site,x", ...items.slice(4).map((n) => `i${n},s${n % 3},${n}`), ""].join("\n"));
  for (const args of [
    ["reproduce", "listed.bundle.json", "--data", ".", "--yes"],
    ["reproduce", "chosen.bundle.json", "--data", ".", "--yes"],
    ["catalog", "restore", "catalog.jsonl.gz", "--replace"],
    ["export", "kinds", "--out", "kinds.tsv"],
  ]) {
    const { exitCode, stderr } = await box.pairgrid(args, { env });
    expect(exitCode, stderr).toBe(0);
  }
});

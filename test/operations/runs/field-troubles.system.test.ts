import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cell, run } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
});
afterAll(() => box.remove());

const lines = (name) => readFileSync(box.path(name), "utf8").trimEnd().split("\n");
const valueOf = async (...where) => (await cell(box.workspace, ...where)).value;

test("10000 against 10001 is 1, and a vector's cosine distance from its copy is 0", async () => {
  const a = box.write("far.csv", "id,x,y\na,10000,0.1\nb,10001,0.1\ncopy,10000,0.1\n");
  for (const using of ["euclidean", "cosine"]) await run(box.workspace, { a, using, name: using });
  expect([await valueOf("euclidean", "a", "b"), await valueOf("cosine", "a", "copy")]).toEqual([1, 0]);
});

test.each(["near.tsv", "near.parquet"])("%s comes with the item that matches nothing", async (out) => {
  const a = box.write("line.csv", "id,x\nlone,100\nb,1\nc,2\n");
  await run(box.workspace, { a, using: "manhattan", threshold: 1, out: box.path(out) });
  expect(lines(`${out}.rows.txt`)).toEqual(["lone", "b", "c"]);
});

test("a list too long for a command line is read whole and counted, and its matrix is a few files", async () => {
  const paths = Array.from(
    { length: 3000 },
    (_, n) => `${"long".repeat(50)}/${"name".repeat(50)}/${"x".repeat(200)}${n}`,
  );
  for (const [n, path] of paths.entries()) box.write(`${path}.fa`, `>s\n${"A".repeat(1 + (n % 7))}\n`);
  box.write("many.txt", paths.map((path) => `${path}.fa\n`).join(""));
  const { stdout, stderr } = await box.pairgrid(["run", "many.txt", "--using", "levenshtein", "--json"]);
  expect(stderr).toContain("read 3,000 items");
  const { name, cells } = JSON.parse(stdout);
  const { id } = JSON.parse(readFileSync(box.path(".pairgrid", "runs", name, "manifest.json"), "utf8"));
  expect(cells.value).toBe(3000 ** 2);
  expect(readdirSync(box.path(".pairgrid", "store", "matrices", id)).length).toBeLessThan(4);
});

test("a pool's cap on pilots holds", async () => {
  box.write("pairgrid.toml", '[pools.small]\nadapter = "local"\nmax_workers = 1\n');
  const args = ["run", box.write("two.csv", "x\n1\n2\n"), "--using", "dot", "--pool", "small", "--workers", "2"];
  expect(await box.pairgrid(args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("allows 1 worker") });
});

test("workers hand in and leave before their walltime, and no cell is blamed or computed twice", async () => {
  box.write("pairgrid.toml", '[pools.short]\nadapter = "local"\nmax_workers = 1\ncores = 1\nwalltime = "5s"\n');
  for (let item = 0; item < 12; item++) box.write(`slow/${item}.txt`, String(item));
  box.write(
    "slow.mjs",
    `import { appendFileSync } from "node:fs";
     export async function compare() {
       await new Promise((go) => setTimeout(go, 50));
       appendFileSync(${JSON.stringify(box.path("calls"))}, process.pid + "\\n");
       return 1;
     }`,
  );
  const { cells } = await box.json(["run", "slow", "--using", "./slow.mjs", "--pool", "short"]);
  expect(cells).toMatchObject({ value: 144, failed: 0 });
  const workers = new Set(lines("calls")).size;
  expect(workers).toBeGreaterThan(1);
  // Only the call in flight may be lost.
  expect(lines("calls").length).toBeLessThan(144 + workers);
});

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { formatNpyHeader } from "../../../formats/npy-header.js";
import * as pairgrid from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { wholeMatrix } from "../../support/matrices.js";
import { STALLED_POOL, stoppedRun } from "../runs/stopped.js";

let box;
let workspace;
beforeAll(async () => {
  box = await createTestWorkspace({ settings: STALLED_POOL });
  workspace = box.workspace;
});
afterAll(() => box.remove());

const POINTS = "id,site,x,y\na,n,0,0\nb,n,0,1\nc,s,30,40\nd,s,30,41\ne,n,60,80\n";
const npy = (shape, numbers) =>
  Buffer.concat([formatNpyHeader("i2", shape), Buffer.from(Int16Array.from(numbers).buffer)]);
const read = (name) => readFileSync(box.path(name), "utf8");

/** The first item of each cluster represents it. */
const pick = (matrix, representatives, threshold = 1, more = {}) =>
  pairgrid.cluster(workspace, { matrix, threshold, method: "greedy", representatives, ...more });

async function runAndPick(name, options, threshold = 1) {
  await pairgrid.run(workspace, { using: "euclidean", ...options, name: `${name}-all` });
  return pick(`${name}-all`, name, threshold);
}

async function runOf(a, options = {}) {
  const { name, pairs } = await pairgrid.run(workspace, { a, using: "euclidean", ...options });
  const matrix = await pairgrid.openMatrix(workspace, name);
  await matrix.close();
  const { ids, metadata } = matrix.rows;
  return { name, ids, metadata, computed: pairs.computed, values: [...(await wholeMatrix(workspace, name)).values] };
}

async function exported(name, out) {
  await pairgrid.exportSet(workspace, name, { out: box.path(out) });
  return read(out);
}

test("representatives are a set that runs with any function, and has a lineage", async () => {
  const a = box.write("points.csv", POINTS);
  const result = await runAndPick("points", { a });
  expect(result).toMatchObject({ clusters: 3, representatives: "points" });
  expect(await runOf("points")).toMatchObject({
    ids: ["a", "c", "e"],
    metadata: { site: ["n", "s", "n"] },
    computed: 0,
    values: [0, 50, 100, 50, 0, 50, 100, 50, 0],
  });
  const b = box.write("turned.csv", "id,y,x\nq,1,0\n");
  expect((await runOf("points", { b, using: "manhattan" })).values).toEqual([1, 69, 139]);
  expect((await runOf(b, { b: "points", using: "manhattan" })).values).toEqual([1, 69, 139]);
  const using = box.write("gap.mjs", "export const compare = (a, b) => a[1] - b[1];");
  expect((await runOf("points", { using, name: "gaps" })).values.slice(0, 3)).toEqual([0, -40, -80]);
  expect(await pairgrid.plan(workspace, { a: "points", using: "cosine", within: "site" })).toMatchObject({ rows: 3 });
  await expect(runOf("points", { columns: ["x"] })).rejects.toThrow(/would take other parts of/);

  const { nodes } = await pairgrid.lineage(workspace, { name: "gaps" });
  expect(nodes.map(({ kind }) => kind)).toEqual(["items", "matrix", "clusters", "set", "matrix"]);
  expect(nodes.filter(({ sha256 }) => sha256 === null)).toEqual([]);
  await expect(pairgrid.deleteData(workspace, { name: result.name, yes: true })).rejects.toThrow(/needed by "points"/);
  await expect(pairgrid.queryRecords(workspace, { name: "points" })).rejects.toThrow(/is a set of representatives/);
});

test("the same command returns the same set, and a name that is taken is refused before any work", async () => {
  await runAndPick("taken", { a: box.write("taken.csv", POINTS) });
  box.write("faces/table.csv", "file,n\n../taken.csv,1\n");
  await pairgrid.importTable(workspace, { collection: "shelf", table: box.path("faces/table.csv") });
  const before = await pairgrid.list(workspace);
  expect(before).toContainEqual(expect.objectContaining({ name: "taken", kind: "set" }));
  await pick("taken-all", "taken");
  await expect(pick("taken-all", "taken", 2)).rejects.toThrow(/in use for other representatives/);
  await expect(pick("taken-all", "taken-all", 2)).rejects.toThrow(/in use for a matrix/);
  await expect(pick("taken-all", "shelf", 2)).rejects.toThrow(/in use for a collection/);
  await expect(pick("taken-all", "same", 2, { name: "same" })).rejects.toThrow(/a name each/);
  await expect(pick("taken-all", "a/b", 2)).rejects.toThrow(/cannot be a name/);
  const { exitCode, stderr } = await box.pairgrid("cluster taken-all --threshold 2 --representatives faces".split(" "));
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/in use for \.\/faces/)]);
  expect(await pairgrid.list(workspace)).toEqual(before);

  await expect(pick("taken-all", "none", 1, { minSize: 3 })).rejects.toThrow(/there are no representatives/);
  await pairgrid.deleteData(workspace, { name: "taken", yes: true });
  await pick("taken-all", "taken", 1, { minSize: 2 });
  expect(await exported("taken", "paired.csv")).toBe("id,site,x,y\na,n,0,0\nc,s,30,40\n");
});

test("a fused matrix gives the items of its first, and an imported one is refused", async () => {
  const reversed = POINTS.replace(/\n(.*)\n$/s, (_, rows) => `\n${rows.split("\n").reverse().join("\n")}\n`);
  await pairgrid.run(workspace, { a: box.write("back.csv", reversed), using: "euclidean", name: "back" });
  await pairgrid.run(workspace, { a: box.write("forth.csv", POINTS), using: "manhattan", name: "forth" });
  await pairgrid.fuse(workspace, { matrices: ["back", "forth"], normalise: "none", name: "fused" });
  await pick("fused", "of-fused");
  expect(await exported("of-fused", "fused.csv")).toBe("id,site,x,y\ne,n,60,80\nd,s,30,41\nb,n,0,1\n");

  await pairgrid.exportMatrix(workspace, "forth", { out: box.path("cells.csv") });
  await pairgrid.importMatrix(workspace, { name: "theirs", file: box.path("cells.csv"), score: "distance" });
  await pairgrid.fuse(workspace, { matrices: ["theirs", "forth"], name: "mixed" });
  const before = await pairgrid.list(workspace);
  for (const matrix of ["theirs", "mixed"])
    await expect(pick(matrix, "nothing")).rejects.toThrow(/theirs was imported, so it has ids but no items/);
  expect(await pairgrid.list(workspace)).toEqual(before);
});

test("a source may grow, but a member that has changed or gone is refused by name", async () => {
  const a = box.write("grows.csv", POINTS);
  await runAndPick("grows", { a });
  const stopped = await stoppedRun(workspace, { a: "grows", using: "manhattan", fresh: true });
  await runOf("grows", { name: "grows-again" });
  await pick("grows-again", "fewer", 50);

  box.write("grows.csv", POINTS.replace("c,s,30,40", "c,s,30,40.5"));
  const changed = /"c", a member of grows, has changed in .*grows\.csv/;
  await expect(runOf("grows")).rejects.toThrow(changed);
  await expect(pairgrid.resume(workspace, stopped, { pool: "local" })).rejects.toThrow(changed);
  await expect(exported("grows", "never.csv")).rejects.toThrow(changed);
  expect(existsSync(box.path("never.csv"))).toBe(false);
  expect(await runOf("fewer")).toMatchObject({ ids: ["a", "e"], values: [0, 100, 100, 0] });
  box.write("grows.csv", POINTS.replace("c,s,30,40", "twin,s,30,40"));
  await expect(exported("grows", "never.csv")).rejects.toThrow(/"c", a member of grows, is no longer in/);

  box.write("grows.csv", "id,site,x,y\nnew,w,0.1,0.2\ne,n,60,80\nc,s,30,40\na,n,0,0\n");
  expect(await runOf("grows")).toMatchObject({ ids: ["a", "c", "e"], computed: 0 });
  expect(await exported("grows", "grown.csv")).toBe("id,site,x,y\na,n,0,0\nc,s,30,40\ne,n,60,80\n");
  await expect(exported("grows", "grows.csv")).rejects.toThrow(/is what grows is drawn from/);

  mkdirSync(box.path("away"));
  renameSync(a, box.path("away/grows.csv"));
  await expect(runOf("grows")).rejects.toThrow(/grows\.csv/);
  await pairgrid.resume(workspace, stopped, { pool: "local", data: box.path("away") });
  expect(Array.from((await wholeMatrix(workspace, stopped)).values).slice(0, 3)).toEqual([0, 70, 140]);
});

test("rows without ids are told apart by the rest of the row", async () => {
  await runAndPick("nameless", { a: box.write("nameless.csv", "label,x,y\np,1,1\np,9,9\nq,9,9\n") });
  box.write("nameless.csv", "label,x,y\nq,5,5\nq,9,9\np,1,1\np,9,9\n");
  expect(await exported("nameless", "named.csv")).toBe("label,x,y\np,1,1\np,9,9\n");
  expect(read("named.csv.rows.txt")).toBe("0\n1\n");
});

const TEXTS = { using: "levenshtein" };
test.each([
  [
    "s.fasta",
    TEXTS,
    ">p one two\r\nACGT\r\nAC\r\n>q\r\nACGTAA\r\n>r é\r\nttttgg\r\n",
    ">p one two\nACGTAC\n>r é\nttttgg\n",
  ],
  [
    "m.smi",
    TEXTS,
    "SMILES name\nCCO ethanol\t46\n# light\nCCN amine\t45\n\nc1ccccc1 benzene\t78",
    "SMILES name\nCCO ethanol\t46\nc1ccccc1 benzene\t78\n",
  ],
  ["l.txt", { ...TEXTS, text: "1" }, ' a "b\n a "c\n\n=other \n', ' a "b\n=other \n'],
  [
    "t.csv",
    { ...TEXTS, text: "note" },
    'id,note\nu,"two\n\nlines"\nv,"two\n\nlined"\n\nw,"a, b"\n',
    'id,note\nu,"two\n\nlines"\nw,"a, b"\n',
  ],
  [
    "e.csv",
    {},
    "Survey of 2020\n\nID;x;y\r\nu;0,5;1\r\nv;0,75;1\r\n;;\r\nw;7,5;2\r\n",
    "Survey of 2020\n\nID;x;y\nu;0,5;1\nw;7,5;2\n",
  ],
  [
    "j.jsonl",
    {},
    '{"id":"u","v":[0,1]}\n{"id":"v","v":[0,2]}\n{"id":"w","v":[7,2],"more":{"a":1}}\n',
    '{"id":"u","v":[0,1]}\n{"id":"w","v":[7,2],"more":{"a":1}}\n',
  ],
  ["w.vec", {}, "3 2\nthe 0.5 1\na 0.5 1.5\ncat 9 9\n", "2 2\nthe 0.5 1\ncat 9 9\n"],
  ["r.txt", { using: "dtw" }, "u 1 2 3\nv 1 2 2 3\nw 9 8\n", "u 1 2 3\nw 9 8\n"],
  ["c.tsv", { transpose: true }, "gene\tu\tv\tw\ng\t1\t1\t9\nh\t2\t3\t9\n", "gene\tu\tw\ng\t1\t9\nh\t2\t9\n"],
  [
    "s.mtx",
    { dtype: "float32" },
    "%%MatrixMarket matrix coordinate real general\n3 4 3\n1 2 0.1\n2 2 0.2\n3 4 7\n",
    "%%MatrixMarket matrix coordinate real general\n2 4 2\n1 2 0.1\n2 4 7\n",
  ],
])("the records of %s are written as they came", async (file, options, content, expected) => {
  const name = `of-${file}`;
  await runAndPick(name, { ...options, a: box.write(file, content) });
  expect(await exported(name, `out-${file}`)).toBe(expected);
  const { using = "euclidean", dtype } = options;
  const again = await runOf(name, { using, dtype });
  expect(again).toMatchObject({ computed: 0, ids: { length: 2 } });
  expect((await runOf(box.path(`out-${file}`), { ...options, fresh: true })).values).toEqual(again.values);
});

test("a table may change its kind, and a kind that cannot be written says which can", async () => {
  expect(await exported("of-j.jsonl", "j.tsv")).toBe('id\tv\tmore\nu\t[0, 1]\t\nw\t[7, 2]\t"{""a"":1}"\n');
  expect(await exported("of-l.txt", "l.csv")).toContain("'=other");
  expect(await exported("of-s.fasta", "ids.csv")).toBe("id\np\nr\n");
  await exported("of-s.fasta", "s.fa.gz");
  expect(String(gunzipSync(readFileSync(box.path("s.fa.gz"))))).toBe(read("out-s.fasta"));
  for (const [name, out, advice] of [
    ["of-s.fasta", "s.fps", /End the name in \.fasta or/],
    ["of-e.csv", "e.parquet", /End the name in \.csv or \.tsv\./],
    ["of-s.mtx", "folder/", /End the name in \.mtx/],
  ])
    await expect(exported(name, out)).rejects.toMatchObject({ kind: "input", advice: expect.stringMatching(advice) });
});

test("the flags of a table beside the set are for that table", async () => {
  const b = box.write("probes.csv", "probe,dose,e,f,g,h\n17,5,0,0,0,3\n");
  const against = await runOf("of-s.mtx", { b, id: "probe", label: "dose" });
  expect(against).toMatchObject({ ids: ["0", "2"], values: [expect.closeTo(Math.hypot(0.1, 3), 6), 4] });
});

test("an array keeps its type and shape, and its given ids", async () => {
  const a = box.write("cube.npy", npy([3, 1, 2], [0, 0, 0, 1, 3, 4]));
  await runAndPick("cube", { a, ids: box.write("cube.csv", "id,kind\n2,x\n1,y\n0,z\n") });
  box.write("cube.npy", npy([4, 1, 2], [7, 7, 0, 0, 0, 1, 3, 4]));
  await exported("cube", "picked.npy");
  expect(readFileSync(box.path("picked.npy"))).toEqual(npy([2, 1, 2], [0, 0, 3, 4]));
  expect(read("picked.npy.rows.txt")).toBe("2\n0\n");
  const using = box.write("sum.mjs", "export const compare = (a, b) => a[0][0] + b[0][1];");
  expect(await runOf("cube", { using })).toMatchObject({ metadata: { kind: ["x", "z"] }, values: [0, 4, 3, 7] });
});

test("files of arrays are vectors to a built-in and paths to a function, whichever made the matrix", async () => {
  for (const [name, vector] of Object.entries({ u: [0, 0], v: [0, 1], "z/w": [3, 4] }))
    box.write(`arrays/${name}.npy`, npy([2], vector));
  const using = box.write("named.mjs", "export const compare = (a, b) => 9 * (/w.npy$/.test(a) !== /w.npy$/.test(b));");
  await runAndPick("by-builtin", { a: box.path("arrays") });
  await runAndPick("by-own", { a: box.path("arrays"), using, symmetric: true, score: "distance" });
  for (const name of ["by-builtin", "by-own"]) {
    expect(await runOf(name)).toMatchObject({ ids: ["u.npy", "z/w.npy"], values: [0, 5, 5, 0] });
    expect((await runOf(name, { using, fresh: true })).values).toEqual([0, 9, 9, 0]);
    await pairgrid.exportSet(workspace, name, { out: box.path(name) });
    expect(readdirSync(box.path(name), { recursive: true, encoding: "utf8" }).sort()).toEqual([
      "u.npy",
      "z",
      "z/w.npy",
    ]);
  }
  cpSync(box.path("arrays/v.npy"), box.path("arrays/u.npy"));
  for (const name of ["by-builtin", "by-own"]) await expect(runOf(name)).rejects.toThrow(/u\.npy"?, a member.*changed/);
  rmSync(box.path("arrays/u.npy"));
  await expect(runOf("by-own")).rejects.toThrow(/u\.npy no longer exists/);
});

test("representatives of a collection stay restricted, also when it becomes so later", async () => {
  for (const [name, letters] of Object.entries({ p: "ACGT", q: "ACGA", r: "TTTTTT" }))
    box.write(`lab/${name}.fa`, `>${name}\n${letters}\n`);
  const table = box.write("lab/table.csv", "file,ward\np.fa,1\nq.fa,2\nr.fa,3\n");
  await pairgrid.importTable(workspace, { collection: "patients", table });
  await runAndPick("strains", { a: "patients", ...TEXTS });
  await pairgrid.importTable(workspace, { collection: "patients", table, restricted: true });
  rmSync(box.path("lab"), { recursive: true });

  const again = await runOf("strains", TEXTS);
  expect(again).toMatchObject({ ids: ["p.fa", "r.fa"], metadata: { ward: ["1", "3"] }, computed: 0 });
  await pick(again.name, "one-strain", 9);
  const { nodes } = await pairgrid.lineage(workspace, { name: "one-strain" });
  expect(nodes.filter(({ restricted }) => !restricted).map(({ kind }) => kind)).toEqual(["collection"]);
  await pairgrid.exportSet(workspace, "strains", { out: box.path("private") });
  expect(readdirSync(box.path("private")).sort()).toEqual(["metadata.csv", "p.fa", "r.fa"]);
  expect(statSync(box.path("private/p.fa")).mode & 0o077).toBe(0);
  expect(await pairgrid.reproduce(workspace, { name: "one-strain" })).toMatchObject({ identical: true });
});

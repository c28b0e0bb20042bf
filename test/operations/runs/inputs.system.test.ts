import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { exportMatrix, neighbours, resume, run } from "../../../index.js";
import { npy, refusal } from "../../formats/support.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { wholeMatrix } from "../../support/matrices.js";
import { STALLED_POOL, stoppedRun } from "./stopped.js";

let box;
let count = 0;
beforeAll(async () => {
  box = await createTestWorkspace({ settings: STALLED_POOL });
});
afterAll(() => box.remove());

const start = (options) => run(box.workspace, { name: `m${count++}`, workers: 1, cores: 1, ...options });
const cellsOf = async ({ name }) => [...(await wholeMatrix(box.workspace, name)).values];
const manifestPath = (name) => box.path(".pairgrid", "runs", name, "manifest.json");
const fasta = (name, ...records) => box.write(name, records.map((letters, at) => `>s${at}\n${letters}\n`).join(""));
const stopped = (options) => stoppedRun(box.workspace, { name: `m${count++}`, workers: 1, cores: 1, ...options });

test("numbers are not rounded first, unless float32 is asked for, and the two readings share no cell", async () => {
  const a = box.write("utm.csv", "id,north\np,5948996.1\nq,5948996.2\n");
  expect(await cellsOf(await start({ a, using: "euclidean", dtype: "float32" }))).toEqual([0, 0, 0, 0]);
  expect((await cellsOf(await start({ a, using: "euclidean" })))[1]).toBe(Math.fround(0.1));
});

test("the manifest has the reading, and a resumed run reads B in A's order again", async () => {
  const [a, b] = [box.write("a.csv", "name,x,y\np,0,10\n"), box.write("b.csv", "y,x\n10,0\n14,3\n")];
  const name = await stopped({ a, b, using: "euclidean" });
  expect(JSON.parse(readFileSync(manifestPath(name), "utf8")).run.inputs.map(({ reading }) => reading)).toMatchObject([
    { format: "text table", ids: 'the column "name"', features: ["x", "y"], dtype: "float32" },
    { ids: "row numbers from 0", features: ["x", "y"] },
  ]);
  expect(await cellsOf(await resume(box.workspace, name, { pool: "local" }))).toEqual([0, 5]);
});

test("a run of format 1 resumes with the reading that it began with", async () => {
  const a = box.write("old.csv", "sample_id,x\n1,0.1\n5,3.1\n");
  const name = await stopped({ a, using: "manhattan", dtype: "float32", columns: ["sample_id", "x"] });
  const manifest = JSON.parse(readFileSync(manifestPath(name), "utf8"));
  manifest.run.inputs = [{ source: a, kind: "records", read: {} }];
  writeFileSync(manifestPath(name), JSON.stringify(manifest));
  expect(await cellsOf(await resume(box.workspace, name, { pool: "local" }))).toEqual([0, 7, 7, 0]);
});

test("a flag that would change nothing is refused", async () => {
  const a = box.write("v.npy", npy("<f4", "(2, 2)", new Float32Array(4)));
  expect(await refusal(start({ a, using: "dot", columns: ["1"] }))).toMatch(/--columns does not apply/);
  expect(await refusal(start({ a: fasta("t.fa", "AC"), using: "levenshtein", transpose: true }))).toMatch(
    /--transpose does not apply/,
  );
});

const DNA = "GTTTACACTTTAAGATAGGCATGGGGACTACTGGCCCTCG";
const PROTEIN = "MKLVWDEERPQHHILSFYK";

test("the letters choose the scoring, and contradict a wrong one", async () => {
  const using = "smith-waterman";
  expect(await cellsOf(await start({ a: fasta("dna.fa", DNA), using }))).toEqual([2 * DNA.length]);
  expect(await cellsOf(await start({ a: fasta("wc.fa", "WCW"), using }))).toEqual([11 + 9 + 11]);
  const protein = fasta("protein.fa", PROTEIN);
  expect(await refusal(start({ a: protein, using, params: { scoring: "nucleotide" } }))).toMatch(
    /"s0" .* is a protein/,
  );
  expect(await refusal(start({ a: protein, b: box.path("dna.fa"), using }))).toMatch(
    /is a protein, but .* nucleotides\n.*scoring=blosum62/,
  );
});

test.each(["levenshtein", "mash"])("%s leaves out gaps and reads U as T, in records and in files", async (using) => {
  const forms = [DNA, `--${DNA.slice(0, 20)}..${DNA.slice(20)}`, DNA.replaceAll("T", "u")];
  for (const [at, form] of forms.entries()) fasta(`each/${at}.fa`, form);
  for (const a of [fasta("forms.fa", ...forms), box.path("each")]) {
    expect(await cellsOf(await start({ a, using }))).toEqual(Array(9).fill(0));
  }
});

test("in a protein, U is not T", async () => {
  expect(
    (await cellsOf(await start({ a: fasta("sec.fa", `${PROTEIN}U`, `${PROTEIN}T`), using: "levenshtein" })))[1],
  ).toBe(1);
});

test("a similarity is never filtered as a distance, and the refusal leaves its name free", async () => {
  const using = box.write("alike.mjs", "export const compare = (a, b) => 1 / (1 + Math.abs(a[0] - b[0]));");
  const [a, b] = [box.write("q.csv", "x\n0\n9\n20\n"), box.write("g.csv", "x\n1\n10\n21\n")];
  for (const options of [{ topK: 1 }, { b, threshold: 0.4 }]) {
    expect(await refusal(start({ a, using, name: "alike", ...options }))).toMatch(
      /1 against itself.*\nAdd --score similarity/,
    );
  }
  const kept = async (options) => (await cellsOf(await start({ a, b, ...options }))).filter(Number.isFinite);
  expect(await kept({ using, name: "alike", threshold: 0.4, score: "similarity" })).toEqual([0.5, 0.5, 0.5]);
  const apart = box.write("apart.mjs", "export const compare = (a, b) => 5 + Math.abs(a[0] - b[0]);");
  expect(await kept({ using: apart, threshold: 6 })).toEqual([6, 6, 6]);
});

test("a similarity is never ranked as a distance, though no cell compares an item with itself", async () => {
  const alike = box.write("alike.mjs", "export const compare = (a, b) => 1 / (1 + Math.abs(a[0] - b[0]));");
  const apart = box.write("apart.mjs", "export const compare = (a, b) => Math.abs(a[0] - b[0]);");
  const [a, b] = [box.write("asked.csv", "id,x\np,0\nq,9\nr,20\n"), box.write("known.csv", "id,x\nq,1\nr,10\ns,21\n")];
  for (const options of [{ b }, { pairs: box.write("listed.csv", "row,column\np,q\np,r\n") }]) {
    const { name: matrix } = await start({ a, using: alike, ...options });
    expect(await refusal(neighbours(box.workspace, { matrix, id: "p" }))).toMatch(/Add --score similarity/);
    const out = box.path("nearest.tsv");
    expect(await refusal(exportMatrix(box.workspace, matrix, { out, topK: 1 }))).toMatch(/Add --score similarity/);
    expect((await neighbours(box.workspace, { matrix, id: "p", score: "similarity" }))[0].id).toBe("q");
    const { name } = await start({ a, using: apart, ...options });
    expect((await neighbours(box.workspace, { matrix: name, id: "p" }))[0].id).toBe("q");
  }
});

test("a module and a program get arrays in their shape, sparse vectors and text", async () => {
  const shaped = box.write("shaped.npy", npy("<f8", "(1, 3, 2)", Float64Array.of(1, 2, 3, 4, 5, 6)));
  const sparse = box.write("s.mtx", "%%MatrixMarket matrix coordinate real general\n1 1000000 1\n1 900 2.5\n");
  const cases: [object, string, number, string][] = [
    [{ a: shaped }, "a.length * 10 + a[2][0]", 35, "1 2\n3 4\n5 6\n"],
    [{ a: sparse }, "a.length + a.indices[0] + a.values[0]", 1_000_901.5, "899:2.5\n"],
    [{ a: box.write("t.txt", " É😀\n"), text: "1" }, "Number(a === ' É😀')", 1, " É😀"],
  ];
  const program = box.write("same.sh", `#!/bin/sh\ncmp -s "$1" "${box.path("expected")}" && echo 1\n`, 0o755);
  for (const [options, expression, value, file] of cases) {
    const using = box.write(`f${count}.mjs`, `export const compare = (a) => ${expression};`);
    expect(await cellsOf(await start({ ...options, using }))).toEqual([value]);
    box.write("expected", file);
    expect(await cellsOf(await start({ ...options, using: `exec:${program}` }))).toEqual([1]);
  }
});

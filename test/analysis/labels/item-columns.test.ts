import { afterAll, expect, it } from "vitest";
import { readItemColumns } from "../../../analysis/labels/item-columns.js";
import { npy, zip } from "../../formats/support.js";
import { createSandbox } from "../../support/sandbox.js";
import { memoryMatrix } from "../memory-matrix.js";

const sandbox = createSandbox();
const write = (name, text) => sandbox.write(name, text);
afterAll(sandbox.remove);

const files = memoryMatrix({
  rowIds: ["x/1.png", "x/2.png", "y/1.png"],
  valueAt: () => 0,
  metadata: { Subject: ["a", "NA", "b"] },
});
const numbered = memoryMatrix({ rowIds: ["0", "1", "2"], valueAt: () => 0 });
const labelsOf = async (matrix, text, options = {}) =>
  (await readItemColumns(matrix, { labels: text ? [write("labels.csv", text)] : [], ...options })).labels.rows;

it("takes labels from the items' own columns, or from their folders", async () => {
  expect(await labelsOf(files)).toEqual(["a", "", "b"]);
  expect(await labelsOf(files, "", { label: "folder" })).toEqual(["x", "x", "y"]);
  await expect(labelsOf(files, "", { label: "person" })).rejects.toMatchObject({
    advice: expect.stringContaining('"Subject"'),
  });
});

it("joins a side table by id, whatever its order and its key's name", async () => {
  expect(await labelsOf(files, "subject;picture\nq;y\\1.png\np;./x/1.png\nr;other.png\n")).toEqual(["p", "", "q"]);
  expect(await labelsOf(numbered, "id,label\n2,1\n0,2\n1,0\n")).toEqual(["2", "0", "1"]);
});

it("joins a table that names files without their endings, if that tells them apart", async () => {
  const genomes = (...rowIds) => memoryMatrix({ rowIds, valueAt: () => 0 });
  const table = "Name,label\nGCF_2.1,b\nGCF_1.1,a\n";
  expect(await labelsOf(genomes("x/GCF_1.1.fna.gz", "y/GCF_2.1.fa", "GCF_3.1.fa"), table)).toEqual(["a", "b", ""]);
  await expect(labelsOf(genomes("x/GCF_1.1.fa", "y/GCF_1.1.fa"), table)).rejects.toThrow(/no column .* holds the ids/);
});

it("takes labels from one array of an archive", async () => {
  const arrayOf = (...values) => npy("<i4", "(3,)", Int32Array.from(values));
  const path = write("data.npz", zip({ "X.npy": arrayOf(1, 2, 3), "y.npy": arrayOf(7, 7, 8) }));
  expect(await labelsOf(numbered, "", { labels: [`${path}:y`] })).toEqual(["7", "7", "8"]);
  await expect(labelsOf(numbered, "", { labels: [path] })).rejects.toThrow(/several arrays/);
});

it("takes a table without ids row by row", async () => {
  expect(await labelsOf(numbered, "label,shot\n7,2\n7,1\n8,0\n")).toEqual(["7", "7", "8"]);
  expect(await labelsOf(numbered, "2\n0\n1\n")).toEqual(["2", "0", "1"]);
});

it.each([
  ["file,subject\nx/1.png,a\nx/1.png,b\n", /line 3: "x\/1.png" is also on line 2/],
  ["file,subject\n1,a\n2,a\n3,b\n", /no column .* holds the ids/],
  ["a\na\nb\nb\n", /4 rows for 3 items/],
  ["label\na\nb\n", /2 rows for 3 items/],
])("refuses %j", (text, message) => expect(labelsOf(files, text)).rejects.toThrow(message));

it("wants two tables when one id names different items", async () => {
  const matrix = memoryMatrix({ rowIds: ["0", "1"], columnIds: ["0", "1"], valueAt: () => 0 });
  matrix.columns.hashes.fill(7);
  await expect(labelsOf(matrix, "label\na\nb\n")).rejects.toThrow(/cannot label both sides/);
  const labels = [write("rows.csv", "label\na\nb\n"), write("columns.csv", "label\nb\nc\n")];
  expect((await readItemColumns(matrix, { labels })).labels).toEqual({ rows: ["a", "b"], columns: ["b", "c"] });
});

const withColumns = (metadata) =>
  memoryMatrix({ rowIds: Object.keys(Object.values(metadata)[0]), valueAt: () => 0, metadata });
const sampled = withColumns({ sample_id: ["S1", "S2", "S3"], site: ["n", "n", "s"] });

it.each([
  ["the same heading", sampled, "sample_id,subject\nS3,b\nS1,a\nS2,a\n"],
  ["another heading", sampled, "subject,tube\nb,S3\na,S1\na,S2\n"],
  ["row numbers beside the names", sampled, ",sample_id,subject\n0,S3,b\n1,S1,a\n2,S2,a\n"],
  ["numbers for names", withColumns({ patient_id: ["17", "5", "9"] }), "patient_id,class\n9,b\n17,a\n5,a\n"],
  ["no header", files, "y/1.png b\nx/1.png a\nx/2.png a\n"],
  [
    "JSON lines",
    sampled,
    ["3b", "1a", "2a"].map(([n, label]) => `{"sample_id":"S${n}","label":"${label}"}\n`).join(""),
  ],
  ["pandas's index", numbered, ",0\n2,b\n0,a\n1,a\n"],
  ["R's row numbers", numbered, '"","label"\n"1","a"\n"2","a"\n"3","b"\n'],
  ["names on one side only", numbered, "file,label\nf.png,a\ng.png,a\nh.png,b\n"],
  ["plain lines", numbered, "a\na\nb\n"],
])("joins a table with %s", async (_, matrix, text) => expect(await labelsOf(matrix, text)).toEqual(["a", "a", "b"]));

it("reads plain lines with spaces or gaps, and .npy", async () => {
  expect(await labelsOf(numbered, "Ann Lee\nBo Lee\nAnn Lee\n")).toEqual(["Ann Lee", "Bo Lee", "Ann Lee"]);
  expect(await labelsOf(numbered, "a\n\nb\n")).toEqual(["a", "", "b"]);
  const header = `${"{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }".padEnd(117)}\n`;
  const bytes = [
    Buffer.from(`\x93NUMPY\x01\0v\0${header}`, "latin1"),
    Buffer.from(Float64Array.of(4, Number.NaN, 0).buffer),
  ];
  const { labels, notes } = await readItemColumns(numbered, { labels: [write("y.npy", Buffer.concat(bytes))] });
  expect([labels.rows, notes]).toEqual([["4", "", "0"], [expect.stringContaining("row by row")]]);
});

it.each([
  ["other names", sampled, "sample_id,label\nT1,a\nT2,a\nT3,b\n"],
  ["a shared column in another order", sampled, "site,label\ns,a\nn,a\nn,b\n"],
  ["ids that count from 1", numbered, "id,label\n3,a\n1,a\n2,b\n"],
])("takes a table with %s row by row only when told to", async (_, matrix, text) => {
  await expect(labelsOf(matrix, text)).rejects.toMatchObject({ advice: expect.stringContaining("--by-row") });
  expect(await labelsOf(matrix, text, { byRow: true })).toEqual(["a", "a", "b"]);
});

it("names an encoding that is not UTF-8", async () => {
  const labels = [write("latin.csv", Buffer.from("label\nWa\xb3\xeasa\nb\nb\n", "latin1"))];
  const items = await readItemColumns(numbered, { labels, encoding: "cp1250" });
  expect([items.labels.rows[0], items.notes[0]]).toEqual(["Wałęsa", expect.stringContaining("cp1250")]);
});

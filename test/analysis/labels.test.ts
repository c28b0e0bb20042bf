import { afterAll, expect, it } from "vitest";
import { readItemColumns } from "../../analysis/labels.js";
import { createSandbox } from "../support/sandbox.js";
import { memoryMatrix } from "./memory-matrix.js";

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

it("takes a table without ids row by row", async () => {
  expect(await labelsOf(numbered, "label,shot\n7,2\n7,1\n8,0\n")).toEqual(["7", "7", "8"]);
  expect(await labelsOf(numbered, "2\n0\n1\n")).toEqual(["2", "0", "1"]);
});

it.each([
  ["file,subject\nx/1.png,a\nx/1.png,b\n", /line 3: "x\/1.png" is also on line 2/],
  ["file,subject\n1,a\n2,a\n3,b\n", /no column .* holds the ids/],
  ["x/1.png,a\nx/2.png,a\ny/1.png,b\n", /no header/],
])("refuses %j", (text, message) => expect(labelsOf(files, text)).rejects.toThrow(message));

it("wants two tables when one id names different items", async () => {
  const matrix = memoryMatrix({ rowIds: ["0", "1"], columnIds: ["0", "1"], valueAt: () => 0 });
  matrix.columns.hashes.fill(7);
  await expect(labelsOf(matrix, "label\na\nb\n")).rejects.toThrow(/cannot label both sides/);
  const labels = [write("rows.csv", "label\na\nb\n"), write("columns.csv", "label\nb\nc\n")];
  expect((await readItemColumns(matrix, { labels })).labels).toEqual({ rows: ["a", "b"], columns: ["b", "c"] });
});

import { mkdirSync, symlinkSync } from "node:fs";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { sortNaturally } from "../../../formats/natural-order.js";
import { load, refusal, scratch } from "../support.js";

const box = scratch();
function folderOf(name, files) {
  for (const file of files) box.write(`${name}/${file}`, "x");
  return box.path(name);
}

test("natural order goes by value, then letter case", () => {
  const names = ["1", "02", "2", "10", "90000000000000000001", "90000000000000000002", "a", "B", "b", "é", "s2", "s10"];
  expect(sortNaturally(names.toReversed(), (name) => name)).toEqual(names);
});

test("a folder is read recursively, without what only accompanies the data", async () => {
  const data = ["s2/1.png", "s2/10.png", "s10/readme-scan.png"];
  const set = await load(folderOf("a", [...data, ".DS_Store", "README", "notes.txt", "s2/Thumbs.db", ".git/HEAD"]));
  expect(set.ids).toEqual(data);
  expect(set.paths).toEqual(data.map((id) => box.path("a", id)));
  expect(set.notes).toEqual([expect.stringMatching(/^Skipped 5 files: "notes.txt", .*"README"/)]);
});

test("text files are items in a folder of text files", async () => {
  expect((await load(folderOf("b", ["1.txt", "2.txt", "README.txt"]))).ids).toEqual(["1.txt", "2.txt"]);
});

test("one image beside its table is still the only item", async () => {
  expect((await load(folderOf("one", ["probe.png", "metadata.csv"]))).ids).toEqual(["probe.png"]);
});

test("links are followed, but not in circles, and a broken one is named", async () => {
  const folder = folderOf("c", ["in/1.png"]);
  symlinkSync("in/1.png", `${folder}/2.png`);
  symlinkSync("..", `${folder}/in/up`);
  expect((await load(folder)).ids).toEqual(["2.png", "in/1.png"]);
  symlinkSync("gone", `${folder}/3.png`);
  expect(await refusal(load(folder))).toMatch(/3\.png is a link to a file that is not there/);
});

test("a list keeps its order, and may be written on Windows or a Mac", async () => {
  folderOf("d", ["z 1.png", "in/a,b.png", "é.png", "7"]);
  const set = await load(box.write("d/list", '\ufeff# mine\r\n"z 1.png"\r\n\r\nin\\a,b.png\r\ne\u0301.png \r\n7'));
  expect(set.ids).toEqual(["z 1.png", "in\\a,b.png", "e\u0301.png", "7"]);
  expect(set.paths).toEqual(["z 1.png", "in/a,b.png", "é.png", "7"].map((name) => box.path("d", name)));
});

test("a cctools list is relative to the current folder", async () => {
  const file = box.write("e/1.png", "x");
  expect((await load(box.write("e/far/down/below/this/set.list", relative(".", file)))).paths).toEqual([file]);
});

test("a table's files are relative to it, and its other columns are metadata", async () => {
  folderOf("f", ["1.png", "2.png"]);
  const table = box.write("f/t.csv", "Faces\nsubject;File;shot\nann;2.png;1\nbo;1.png;2\n");
  const metadata = { subject: ["ann", "bo"], shot: ["1", "2"] };
  expect(await load(table)).toMatchObject({ kind: "files", ids: ["2.png", "1.png"], metadata });
  expect((await load(table, { id: "subject" })).ids).toEqual(["ann", "bo"]);
});

test("a table of one numeric column is not taken for a list", async () => {
  folderOf("h", ["1"]);
  expect((await load(box.write("h/t.csv", "x\n1\n2\n"))).items).toEqual([[1], [2]]);
});

test.each([
  ["file\n1.png\nx.png\ny.png\nz.png\n", /t line 3: "x.png" does not exist \(2 more like it\)\nPaths are relative/],
  ["x.png\ny.png\n", /t line 1: "x.png" does not exist \(1 more like it\)/],
  ["1.png\nin\n", /line 2: "in" is a folder/],
  ["1.png\n1.png\n", /line 2: duplicate id "1.png"/],
  ["file,x\n1.png,1\n,2\n", /line 3: column "file" has no value/],
  ["file,x\n", /holds no items/],
  ["PK\x03\x04", /zip archive/],
  ["@r1\nACGT\n+\nIIII\n", /is FASTQ/],
  [Buffer.from("89504e470d0a1a0a", "hex"), /one image, not a set/],
])("%j is refused", async (content, message) => {
  folderOf("g", ["1.png", "in/2.png"]);
  expect(await refusal(load(box.write("g/t", content)))).toMatch(message);
});

test("a path with nothing in it is refused", async () => {
  mkdirSync(box.path("empty"));
  expect(await refusal(load(box.path("empty")))).toMatch(/holds no items/);
  expect(await refusal(load(box.path("absent")))).toMatch(/absent does not exist/);
});

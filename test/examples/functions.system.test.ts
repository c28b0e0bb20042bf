import { cpSync, readFileSync } from "node:fs";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { packagePath } from "../../common/paths.js";
import { splitWords } from "../../functions/user/words.js";
import { readMatrix } from "../functions/user/matrices.js";
import { createSandbox } from "../support/sandbox.js";

const sandbox = createSandbox();
afterAll(() => sandbox.remove());
cpSync(packagePath("examples", "functions"), sandbox.folder, { recursive: true });

/** Runs the command that the example shows in its opening comment, exporting to a table. */
async function runExample(name, exitCode = 0) {
  const [, command] = /pairgrid (run .*) --out \S+$/m.exec(readFileSync(sandbox.path(name), "utf8"));
  const summary = await sandbox.json([...splitWords(command, name), "--out", `${name}.tsv`], exitCode);
  return { counts: summary.cells, ...readMatrix(sandbox.path(`${name}.tsv`)) };
}

test("the Python matcher measures brightness by patch, and a cut image fails alone", async () => {
  const image = (brightness) =>
    Buffer.concat([Buffer.from("P5\n16 16\n255\n"), Uint8Array.from({ length: 256 }, (_, at) => brightness(at % 16))]);
  sandbox.write(
    "faces/1.pgm",
    image(() => 10),
  );
  sandbox.write(
    "faces/2.pgm",
    image(() => 13),
  );
  sandbox.write(
    "faces/3.pgm",
    image((x) => (x < 4 ? 15 : 10)),
  );
  sandbox.write("faces/4.pgm", image(() => 10).subarray(0, 100));
  const { cells, counts } = await runExample("match_faces.py", 3);
  // 64 patches that differ by 3, and 16 that differ by 5.
  expect(cells[0]).toEqual([0, 24, 20, NaN]);
  expect(counts).toMatchObject({ value: 9, failed: 7 });
});

test("the TypeScript module finds a fragment in its source", async () => {
  sandbox.write("proteins.fasta", ">source\nACDEFG\n>fragment\nCDEF\n>short\nAC\n");
  const { cells, counts } = await runExample("containment.ts");
  expect(cells).toEqual([
    [1, 0.5, 0],
    [1, 1, 0],
    [NaN, NaN, NaN],
  ]);
  expect(counts).toMatchObject({ empty: 3, failed: 0 });
});

test("the wrapped program gives the compression distance", async () => {
  const texts = [packagePath("LICENSE"), packagePath("package.json")].map((path) => readFileSync(path, "utf8"));
  texts.forEach((text, index) => sandbox.write(`texts/${index}.txt`, text));
  const size = async (input) =>
    (await execa("gzip", ["-9"], { input, encoding: "buffer", stripFinalNewline: false })).stdout.length;
  const [a, b, both] = await Promise.all([...texts, texts.join("")].map(size));
  const { cells } = await runExample("compression-distance.sh");
  expect(cells[0][1]).toBeCloseTo((both - Math.min(a, b)) / Math.max(a, b), 5);
  expect(cells[0][0]).toBeLessThan(0.1);
});

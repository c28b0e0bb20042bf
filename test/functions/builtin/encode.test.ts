import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { packUnequal } from "../../../formats/sets/batches.js";
import { numbersOf } from "../../../functions/builtin/definitions/vectors.js";
import { checkComparable, encodeItems } from "../../../functions/builtin/encode.js";
import { BUILTINS } from "../../../functions/builtin/registry.js";
import { createSandbox } from "../../support/sandbox.js";
import { bitStrings, dnaOf, encoded, randomOf, sequences, series, sparse, specOf, times, vectors } from "./support.js";

const sandbox = createSandbox();
afterAll(() => sandbox.remove());

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const pgm = (width, height, pixels) => Buffer.concat([Buffer.from(`P5 ${width} ${height} 255\n`), Buffer.from(pixels)]);

/** In batches of two. */
function records({ layout, items }) {
  const batches = async function* () {
    for (let i = 0; i < items.length; i += 2) yield packUnequal(items.slice(i, i + 2));
  };
  return { kind: "records", source: "input", ids: items.map((_, i) => `id${i}`), layout, batches };
}

function files(contents) {
  const paths = Object.entries(contents).map(([name, content]) => sandbox.write(name, content));
  return { kind: "files", source: "folder", ids: Object.keys(contents), paths };
}

test("no built-in writes to the batches that it encodes, since a set may give the same ones again", async () => {
  const rows = [times(2048, (i) => i % 2), times(2048, (i) => Number(i % 3 === 0))];
  const scaled = rows.map((row) => row.map((bit) => 3 * bit));
  const texts = sequences([1, 2].map((seed) => dnaOf(randomOf(seed), 2000, "ACGTacgt")));
  const sets = [rows, scaled].flatMap((each) => [vectors(each), vectors(each, "float64"), sparse(each), series(each)]);
  sets.push(bitStrings(rows), texts, { ...texts, layout: { kind: "text" } });
  const refusedAll = [];
  for (const name of Object.keys(BUILTINS)) {
    let taken = 0;
    for (const set of sets) {
      const batch = packUnequal(set.items);
      const batches = async function* () {
        yield batch;
      };
      await encoded(specOf(name), { ...records(set), batches }).then(
        () => taken++,
        (error) => expect(error.kind).toBe("input"),
      );
      expect(sha256(batch.data), name).toBe(sha256(Buffer.concat(set.items)));
    }
    if (taken === 0) refusedAll.push(name);
  }
  expect(refusedAll).toEqual([]);
});

test("records are never narrowed to the cells' dtype, and keep the hash of their own bytes", async () => {
  const set = vectors(
    [
      [0.1, 2],
      [3, 4],
      [5, 6],
    ],
    "float64",
  );
  const { layout, items, hashes } = await encoded(specOf("dot"), records(set));
  expect(layout).toEqual({ kind: "vector", dtype: "float64", dimensions: 2 });
  expect(items.flatMap((item) => [...numbersOf(item, "float64")])).toEqual([0.1, 2, 3, 4, 5, 6]);
  expect(hashes).toEqual(set.items.map(sha256));
});

test("vectors of 0 and 1 become bits", async () => {
  const { layout, items } = await encoded(specOf("hamming"), records(vectors([[1, 0, 0, 0, 0, 0, 1, 0, 1]])));
  expect([layout, [...items[0]]]).toEqual([{ kind: "bits", bits: 9 }, [0x82, 0x80]]);
});

test.each([
  [
    "euclidean",
    { "a.pgm": pgm(2, 1, [0, 255]), "b.pgm": pgm(2, 1, [7, 8]) },
    vectors([
      [0, 255],
      [7, 8],
    ]).items,
  ],
  ["levenshtein", { "a.fa": ">a\nac\ngT\n", "b.fa.gz": gzipSync(">b\r\nTT\r\n") }, sequences(["ACGT", "TT"]).items],
  [
    "iris",
    { "a.iris": Buffer.from([1, 2]), "b.BIN": Buffer.from([3, 4]) },
    [
      [1, 2],
      [3, 4],
    ],
  ],
])("%s takes files, each under its own hash", async (name, contents, expected) => {
  const { items, hashes } = await encoded(specOf(name), files(contents));
  expect(items.map((item) => [...item])).toEqual(expected.map((item) => [...item]));
  expect(hashes).toEqual(Object.values(contents).map(sha256));
});

describe("mash", () => {
  const random = randomOf(5);
  const genomes = times(40, (i) => dnaOf(random, 100 + 50 * i).toString());

  test("sketches files and records alike, in order", async () => {
    const contents = Object.fromEntries(genomes.map((genome, i) => [`g${i}.fa`, `>g\n${genome.toLowerCase()}\n`]));
    const ofFiles = await encoded(specOf("mash"), files(contents));
    const ofRecords = await encoded(specOf("mash"), records(sequences(genomes)));
    expect(Buffer.concat(ofFiles.items).equals(Buffer.concat(ofRecords.items))).toBe(true);
    expect(ofFiles.items.map((item) => Buffer.from(item).readUInt32LE())).toEqual(
      genomes.map(({ length }) => Math.min(1000, length - 20)),
    );
    expect(ofFiles.hashes).toEqual(Object.values(contents).map(sha256));
    expect(ofRecords.hashes).toEqual(genomes.map(sha256));
  });

  test("stops when it is told to", async () => {
    const stop = new AbortController();
    const run = async () => {
      for await (const _ of encodeItems(specOf("mash"), records(sequences(genomes)), stop.signal))
        stop.abort(new Error("enough"));
    };
    await expect(run()).rejects.toThrow("enough");
  });
});

test.each([
  [
    "euclidean",
    () =>
      records(
        vectors([
          [1, 2],
          [3, 4],
          [5, Number.NaN],
        ]),
      ),
    /item "id2" of input has NaN as number 2/,
  ],
  ["cosine", () => records(vectors([[-Infinity]])), /"id0" of input has -Infinity/],
  ["dot", () => records(vectors([[1e39]], "float64")), /too large for float32/],
  ["cosine", () => records(vectors([[0], [1e-170]], "float64")), /"id1" of input has only numbers smaller/],
  ["euclidean", () => records(sequences(["AC"])), /euclidean compares vectors, but input holds sequences/],
  ["mash", () => records(bitStrings([[1]])), /mash compares sequences/],
  [
    "tanimoto",
    () =>
      records(
        vectors([
          [0, 1],
          [1, 2],
        ]),
      ),
    /"id1" of input has 2 as number 2/,
  ],
  ["iris", () => records(bitStrings([times(24, () => 1)])), /not a code and a mask of 8 equal rings/],
  ["iris", () => records(bitStrings([new Uint8Array(65_552)])), /at most 32768/],
  ["smith-waterman", () => records(sequences(["AC", "A?C"])), /"id1" of input has "\?" as letter 2/],
  ["levenshtein", () => records(sequences(["A".repeat(200_001)])), /at most 200000/],
  ["mash", () => records(sequences(["A".repeat(30), "MKVLW".repeat(9)])), /"id1" of input has no 21 letters in a row/],
  ["mash", () => files({ "x.fa": "not fasta" }), /x\.fa line 1/],
  ["mash", () => ({ ...files({}), ids: ["gone"], paths: [sandbox.path("gone.fa")] }), /gone\.fa does not exist/],
  [
    "euclidean",
    () => files({ "w.pgm": pgm(2, 1, [1, 2]), "t.pgm": pgm(1, 2, [1, 2]) }),
    /t\.pgm is a grey image of 1 x 2 pixels, but/,
  ],
  ["euclidean", () => files({ "cut.pgm": pgm(2, 2, [1]), "note.txt": "hello" }), /cut\.pgm/],
  ["hamming", () => files({ "w.pgm": pgm(2, 1, [1, 2]) }), /w\.pgm is not a file of packed bits/],
  ["levenshtein", () => files({ "two.fa": ">a\nAC\n>b\nGT\n" }), /two\.fa line 3: a second record/],
])("%s refuses bad input by name (%#)", async (name, set, message) => {
  await expect(encoded(specOf(name), set())).rejects.toMatchObject({
    kind: "input",
    message: expect.stringMatching(message),
  });
});

test("A and B must hold items of one size", () => {
  const bits = (count) => ({ kind: "bits", bits: count });
  expect(() => checkComparable(specOf("hamming"), bits(166), bits(166))).not.toThrow();
  expect(() => checkComparable(specOf("hamming"), bits(166), bits(168))).toThrow(
    /A's strings of 166 bits with B's strings of 168/,
  );
});

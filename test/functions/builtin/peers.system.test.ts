import { execa } from "execa";
import { expect, test } from "vitest";
import { bitStrings, dnaOf, KERNELS, randomOf, sequences, specOf, tileOf, times, vectors } from "./support.js";

const random = randomOf(8);
const numbers = times(20, (i) => times(77, () => i + 10 * random()));
const bits = times(20, (i) => times(203, () => Number(random() < i / 20)));
const strings = (letters) => {
  const ancestor = dnaOf(random, 200, letters).toString();
  return times(20, (i) =>
    ancestor.slice(3 * i).replace(/./g, (own) => (random() < i / 40 ? dnaOf(random, i % 3, letters).toString() : own)),
  );
};
const [proteins, dna] = [strings("ARNDCQEGHILKMFPSTWYV"), strings("ACGT")];

const each = (call) => `[[${call} for b in x] for a in x]`;
const scipy = (metric) => ["from scipy.spatial.distance import cdist", `cdist(x, x, "${metric}").tolist()`];
const cases = [
  ["euclidean", {}, numbers, ...scipy("euclidean")],
  ["manhattan", {}, numbers, ...scipy("cityblock")],
  ["cosine", {}, numbers, ...scipy("cosine")],
  ["correlation", {}, numbers, ...scipy("correlation")],
  ["dot", {}, numbers, "import numpy", "numpy.inner(x, x).tolist()"],
  ["hamming", {}, bits, "from scipy.spatial.distance import cdist", '(203 * cdist(x, x, "hamming")).tolist()'],
  [
    "tanimoto",
    {},
    bits,
    "from rdkit.DataStructs import *; x = [CreateFromBitString(''.join(map(str, a))) for a in x]",
    "[BulkTanimotoSimilarity(a, x) for a in x]",
  ],
  ["levenshtein", {}, proteins, "from rapidfuzz.distance import Levenshtein", each("Levenshtein.distance(a, b)")],
  ["smith-waterman", {}, proteins, "import parasail", each("parasail.sw(a, b, 12, 1, parasail.blosum62).score")],
  [
    "smith-waterman",
    { scoring: "nucleotide" },
    dna,
    "import parasail; m = parasail.matrix_create('ACGT', 2, -3)",
    each("parasail.sw(a, b, 7, 2, m).score"),
  ],
];

test.each(cases)("%s %j agrees with its field's library", async (name, params, items, setup, expression) => {
  const script = [
    "import json, sys",
    "x = json.load(sys.stdin)",
    setup as string,
    `print(json.dumps(${expression as string}))`,
  ].join("\n");
  // parasail comes from Debian, for the system's own Python.
  const python = name === "smith-waterman" ? "/usr/bin/python3" : (process.env.PAIRGRID_TEST_PYTHON ?? "python3");
  const { stdout } = await execa(python, ["-c", script], {
    input: JSON.stringify(items),
  });
  const expected = JSON.parse(stdout).flat();
  const set = items === numbers ? vectors(items, "float64") : items === bits ? bitStrings(items) : sequences(items);
  expect(expected.length).toBe(400);
  for (const kernel of KERNELS) {
    const { values } = tileOf(kernel, specOf(name, params, "float64"), set);
    expect(
      expected.findIndex((value, i) => !(Math.abs(values[i] - value) <= 1e-12 * Math.max(1, value))),
      kernel,
    ).toBe(-1);
  }
});

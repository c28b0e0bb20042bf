import { expect, test } from "vitest";
import { checkComparable } from "../../../functions/builtin/encode.js";
import { refusal } from "../../formats/support.js";
import { alignment, encoded, recordsOf, sequences, sparse, specOf, vectors } from "./support.js";

const NEGATIVE = [
  [1, 2, 3],
  [0, 0, -4],
];

test.each([
  ["jensenshannon", vectors(NEGATIVE), /item "1" of set has -4 as number 3\n.*cannot be negative/],
  ["minmax", sparse(NEGATIVE), /item "1" of set has -4 as number 3/],
  ["spearman", vectors([[1, Number.NaN]]), /has NaN as number 2/],
  ["dice", vectors([[1, 2]]), /compares bits/],
  ["dtw", sparse(NEGATIVE), /dtw compares series, but set holds sparse vectors/],
  ["snp", sequences(["AC-T", "ACT"]), /item "1" of set has 3 sites, but item "0" of set has 4/],
  ["snp", sequences(["MKVLIEQF"]), /looks like a protein/],
  ["snp", sequences([""]), /has 0 sites/],
])("%s refuses what it cannot take: %#", async (name, set, message) => {
  expect(await refusal(encoded(specOf(name), recordsOf(set)))).toMatch(message);
});

test("snp refuses two alignments of different lengths", () => {
  const [a, b] = [alignment(["ACG"]), alignment(["ACGT"])];
  expect(() => checkComparable(specOf("snp"), a.layout, b.layout)).toThrow(/of 3 sites with B's sequences of 4 sites/);
});

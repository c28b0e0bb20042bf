import { describe, expect, test } from "vitest";
import { alignment, bitStrings, KERNELS, randomOf, sequences, specOf, tileOf, times, vectors } from "./support.js";

describe.each(KERNELS)("on the %s path", (kernel) => {
  const compare = (name, set, params = {}) => tileOf(kernel, specOf(name, params, "float64"), set).values[1];
  const pair = (a, b) => vectors([a, b], "float64");

  test("vectors give the values worked out on paper", () => {
    const set = pair([1, 2, 2], [4, -2, 4]);
    expect(compare("euclidean", set)).toBe(Math.sqrt(29));
    expect(compare("manhattan", set)).toBe(9);
    expect(compare("dot", set)).toBe(8);
    expect(compare("cosine", set)).toBeCloseTo(1 - 8 / 18, 14);
    expect(compare("correlation", set)).toBeCloseTo(1.5, 14);
  });

  test("a vector with no direction has no cosine or correlation", () => {
    expect(compare("cosine", pair([0, 0], [1, 2]))).toBeNaN();
    expect(compare("correlation", pair([0.1, 0.1, 0.1], [1, 2, 4]))).toBeNaN();
  });

  test("bits give the values worked out on paper", () => {
    const set = bitStrings([
      [1, 1, 0, 0, 1],
      [1, 0, 1, 0, 1],
    ]);
    expect(compare("hamming", set)).toBe(2);
    expect(compare("tanimoto", set)).toBe(0.5);
    expect(compare("tanimoto", bitStrings([[0], [0]]))).toBe(0);
  });

  test("sequences give the values worked out on paper", () => {
    expect(compare("levenshtein", sequences(["KITTEN", "SITTING"]))).toBe(3);
    expect(compare("levenshtein", sequences(["", "ABC"]))).toBe(3);
    expect(compare("levenshtein", sequences(["", ""]))).toBe(0);
    expect(compare("smith-waterman", sequences(["WWWW", "WWPPWW"]))).toBe(4 * 11 - (11 + 2));
    expect(compare("smith-waterman", sequences(["W*W", "W*W"]))).toBe(23);
    expect(compare("smith-waterman", sequences(["ACGUNACGU", "ACGTNACGT"]), { scoring: "nucleotide" })).toBe(8 * 2 - 3);
  });

  // Few columns, a panel of them, and items that are taken in parts.
  test.each([
    [0, 1],
    [30, 5],
    [1100, 5],
  ])("snp is empty where no site has a base in both, after %i gaps and in %i copies", (gaps, copies) => {
    const texts = ["ACNN", "--GT", "NCG-", "N-n-", "TNNN"].map((text) => "-".repeat(gaps) + text);
    const set = alignment(times(copies, () => texts).flat());
    const _ = Number.NaN;
    const cells = [
      [0, _, 0, _, 1],
      [_, 0, 0, _, _],
      [0, 0, 0, _, _],
      [_, _, _, _, _],
      [1, _, _, _, 0],
    ];
    const tile = (filter) => tileOf(kernel, specOf("snp"), set, { rows: [0, 5], filter });
    expect([...tile().values]).toEqual(cells.flatMap((row) => times(copies, () => row).flat()));
    for (const [filter, kept] of [
      [{ kind: "threshold", threshold: 0 }, 8 * copies],
      [{ kind: "top-k", k: 1 }, 4],
    ]) {
      const { values, empty } = tile(filter);
      expect([...values]).toEqual(times(kept, () => 0));
      expect(empty).toEqual({ diagonal: 1, other: 15 * copies - 1 });
    }
  });

  describe("generated iris codes", () => {
    const random = randomOf(3);
    const rings = (make) => times(8, () => times(256, make));
    const eye = { code: rings(() => Number(random() < 0.5)), mask: rings((i) => Number(i < 40 || i >= 104)) };
    const turned = ({ code, mask }, steps) => {
      const turn = (ring) => [...ring.slice(2 * steps), ...ring.slice(0, 2 * steps)];
      return { code: code.map(turn), mask: mask.map(turn) };
    };
    const iris = (a, b, params) =>
      compare("iris", bitStrings([a, b].map(({ code, mask }) => [...code.flat(), ...mask.flat()])), params);

    test("match when turned by up to `shifts` either way, and no further", () => {
      for (const steps of [-8, -1, 0, 8]) expect(iris(eye, turned(eye, steps))).toBe(0);
      for (const steps of [-9, 9]) expect(iris(eye, turned(eye, steps))).toBeGreaterThan(0.4);
      expect(iris(eye, turned(eye, 9), { shifts: 9 })).toBe(0);
    });

    test("differ only where both masks allow", () => {
      // Of the 50 bits flipped in each ring, 40 are usable, out of 192.
      const noisy = { ...eye, code: eye.code.map((ring) => ring.map((bit, i) => bit ^ Number(i < 50))) };
      expect(iris(eye, turned(noisy, 3))).toBe(40 / 192);
      expect(iris(eye, { ...eye, mask: rings(() => 0) })).toBeNaN();
    });
  });
});

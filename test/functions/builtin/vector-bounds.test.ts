import { describe, test } from "vitest";
import { NATIVE, randomOf, specOf, times, vectors } from "./support.js";
import { BOUNDS, boundedSample, expectSameBytes, KINDS, noise, SIDE } from "./vector-bounds.js";

const RUNS = Number(process.env.PAIRGRID_TEST_RUNS ?? 1);

describe.each(BOUNDS)("under $bound a filter keeps the dense tile's cells and bytes", (bound) => {
  test.each(Object.keys(KINDS).map((kind, at) => [kind, at]))("on %s", (kind, at) => {
    const random = randomOf(1 + at);
    for (const name of times(RUNS, () => bound.names).flat()) {
      const sample = boundedSample(bound, kind, name, random);
      for (const kernel of NATIVE) expectSameBytes(kernel, sample);
    }
  });
});

test("the screen keeps the bytes of vectors whose sums have several stretches", () => {
  const random = randomOf(99);
  const set = vectors(times(SIDE, () => noise(random, 1601)));
  const task = { rows: [0, SIDE], columns: [0, SIDE], upper: false, dropDiagonal: false };
  for (const name of ["euclidean", "dot"]) {
    for (const kernel of NATIVE) expectSameBytes(kernel, { spec: specOf(name), set, task, k: 2 });
  }
});

import { expect, it } from "vitest";
import { measure } from "../../../analysis/quality/measure.js";
import { randomStream } from "../memory-matrix.js";
import { byDefinition, expectExact, labelled, OPTIONS, SCORES } from "./definitions.js";

it.each([
  ["float32", "smooth"],
  ["float32", "narrow"],
  ["float64", "smooth"],
  ["float64", "tenths"],
  ["float64", "narrow"],
  ["float64", "lastBits"],
])("stays exact for %s %s scores in the least memory", async (dtype, scores) => {
  const random = randomStream(5);
  const { matrix, labels, comparisons } = labelled(800, 5, {
    dtype,
    tile: 300,
    valueAt: () => SCORES[scores](random),
  });
  expectExact(await measure(comparisons, { ...OPTIONS, memoryBytes: 1 }), byDefinition(matrix, labels));
  if (dtype === "float64") expect(matrix.passes).toBeGreaterThan(2);
});

it("stays exact over bins of one kind that it never opens", async () => {
  const random = randomStream(5);
  const valueAt = (row, column) => (row % 5 === column % 5 ? 1 : 2 + Math.floor(random() * 3)) + random() / 1000;
  const { matrix, labels, comparisons } = labelled(800, 5, { dtype: "float32", tile: 300, valueAt });
  expectExact(await measure(comparisons, OPTIONS), byDefinition(matrix, labels));
});

it("stays exact when float32 scores need several passes", async () => {
  const random = randomStream(6);
  const valueAt = () => Math.round(2e4 * (random() + random())) / 1e4 - 2;
  const { matrix, labels, comparisons } = labelled(1600, 3, { dtype: "float32", tile: 500, valueAt });
  expectExact(await measure(comparisons, { ...OPTIONS, memoryBytes: 1 }), byDefinition(matrix, labels));
  expect(matrix.passes).toBeGreaterThan(2);
});

import { describe, expect, it } from "vitest";
import { comparisonsOf } from "../../../analysis/quality/comparisons.js";
import { measure } from "../../../analysis/quality/measure.js";
import { idsUpTo, memoryMatrix, randomStream } from "../memory-matrix.js";

describe("intervals", () => {
  const options = { fmrs: [0.01], resamples: 200, seed: 1 };

  it("cover the true EER at about their level when subjects differ", async () => {
    // Genuine and impostor scores are normal with variance 1 and means 2 apart, so the EER is Phi(-1).
    const random = randomStream(11);
    const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const rows = idsUpTo(160).map((_, item) => `s${item % 40}`);
    let [covered, width] = [0, 0];
    for (let trial = 0; trial < 40; trial++) {
      const effects = Array.from({ length: 40 }, normal);
      const valueAt = (row, column) => {
        const [a, b] = [effects[row % 40], effects[column % 40]];
        return 0.6 * normal() + 0.8 * (rows[row] === rows[column] ? a : 2.5 + (a + b) / Math.SQRT2);
      };
      const matrix = memoryMatrix({ rowIds: idsUpTo(160), valueAt, tile: 160 });
      const [low, high] = (await measure(comparisonsOf(matrix, { rows, columns: rows }), options)).intervals.eer;
      covered += Number(low <= 0.158655 && 0.158655 <= high);
      width += (high - low) / 40;
    }
    expect(covered).toBeGreaterThanOrEqual(35);
    expect(width).toBeLessThan(0.1);
  });

  it("from a sample of the pairs are as wide as a bootstrap over all of them", async () => {
    const random = randomStream(4);
    const [items, subjects] = [900, 60];
    const effects = Array.from({ length: subjects }, random);
    const valueAt = (row, column) =>
      random() + effects[row % subjects] + effects[column % subjects] + ((row - column) % subjects === 0 ? 0 : 0.5);
    const matrix = memoryMatrix({ rowIds: idsUpTo(items), valueAt, tile: 256 });
    const rows = idsUpTo(items).map((_, item) => `s${item % subjects}`);
    const comparisons = comparisonsOf(matrix, { rows, columns: rows });
    const { intervals } = await measure(comparisons, { ...options, resamples: 2000, threshold: 1.2 });

    const accepted = effects.map(() => effects.map(() => 0));
    for (let row = 0; row < items; row++) {
      for (let column = 0; column < row; column++)
        accepted[row % subjects][column % subjects] += matrix.at(row, column) <= 1.2;
    }
    const rates = Float64Array.from({ length: 2000 }, () => {
      const drawn = effects.map(() => Math.floor(random() * subjects));
      const pairs = drawn.flatMap((a) => drawn.filter((b) => b > a).map((b) => accepted[a][b] + accepted[b][a]));
      return pairs.reduce((sum, count) => sum + count) / pairs.length / (items / subjects) ** 2;
    }).sort();
    const [low, high] = intervals.atThreshold.fmr;
    expect(Math.abs(low - rates[50])).toBeLessThan(0.1 * (high - low));
    expect(Math.abs(high - rates[1949])).toBeLessThan(0.1 * (high - low));
  });
});

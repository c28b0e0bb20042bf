import { expect } from "vitest";

/** Checks a result against an entry of a reference data set, whose scores are float64. */
export function expectReferenceFigures(result, expected, digits = 12) {
  const expectPoint = (point, { threshold, false_matches, false_non_matches }) => {
    expect(point).toMatchObject({ falseMatches: false_matches, falseNonMatches: false_non_matches });
    if (typeof threshold === "number")
      expect(Math.abs(point.threshold - threshold)).toBeLessThanOrEqual(Math.abs(threshold) * 2e-7);
    else expect(point.threshold).toBeNull();
  };
  expect(result).toMatchObject({ genuine: expected.genuine, impostor: expected.impostor });
  expect(result.auc).toBeCloseTo(expected.auc, digits);
  expect(result.eer).toBeCloseTo(expected.eer, 12);
  expectPoint(result.atEer[0], expected.eer_A);
  expectPoint(result.atEer[1], expected.eer_B);
  for (const [fmr, point] of Object.entries(expected.fnmr_at_fmr)) {
    expect(result.fnmrAtFmr[fmr]).toBeCloseTo(point.fnmr, 12);
    expectPoint(result.atFmr[fmr], point);
  }
  if (expected.rank_one)
    expect(result.rankOne).toEqual({ hits: expected.rank_one.pessimistic, probes: expected.rank_one.of });
}

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { comparisonsOf } from "../../../analysis/quality/comparisons.js";
import { groupComparisons } from "../../../analysis/quality/groups.js";
import { measure, measureGroups } from "../../../analysis/quality/measure.js";
import { idsUpTo, memoryMatrix, randomStream } from "../memory-matrix.js";

const OPTIONS = { fmrs: [0.3, 0.01, 0], resamples: 0, seed: 1, curves: true };

/** The definitions, followed literally over every score in memory. */
function byDefinition(matrix, labels) {
  const sign = matrix.score === "distance" ? 1 : -1;
  const costs = { genuine: [], impostor: [] };
  const ranks = [];
  for (const [row, label] of labels.rows.entries()) {
    const own = { genuine: [], impostor: [] };
    for (const [column, other] of labels.columns.entries()) {
      const cost = sign * matrix.at(row, column) + 0;
      if (!label || !other || Number.isNaN(cost) || matrix.rows.ids[row] === matrix.columns.ids[column]) continue;
      const kind = label === other ? "genuine" : "impostor";
      own[kind].push(cost);
      if (!matrix.symmetric || row < column) costs[kind].push(cost);
    }
    const best = Math.min(...own.genuine);
    if (own.genuine.length > 0) ranks.push(1 + own.impostor.filter((cost) => cost <= best).length);
  }
  const [genuine, impostor] = [Float64Array.from(costs.genuine).sort(), Float64Array.from(costs.impostor).sort()];
  const points = [{ threshold: null, falseMatches: 0, falseNonMatches: genuine.length, fmr: 0, fnmr: 1 }];
  let [g, i, area] = [0, 0, 0];
  for (const cost of new Set(Float64Array.from([...genuine, ...impostor]).sort())) {
    while (genuine[g] <= cost) g++;
    while (impostor[i] <= cost) i++;
    const [fmr, fnmr, last] = [i / impostor.length, (genuine.length - g) / genuine.length, points.at(-1)];
    area += (fmr - last.fmr) * (1 - (fnmr + last.fnmr) / 2);
    points.push({ threshold: sign * cost + 0, falseMatches: i, falseNonMatches: genuine.length - g, fmr, fnmr });
  }
  return { genuine, impostor, ranks, points, area };
}

function expectExact(figures, { genuine, impostor, ranks, points, area }) {
  expect([figures.genuine, figures.impostor]).toEqual([genuine.length, impostor.length]);
  const hitsBy = (rank) => ranks.filter((each) => each <= rank).length;
  expect(figures.rankOne).toEqual(ranks.length > 0 ? { hits: hitsBy(1), probes: ranks.length } : null);
  const steps = ranks.length > 0 ? [...new Set([1, ...ranks])].sort((a, b) => a - b) : [];
  expect(figures.curves.cmc).toEqual(steps.map((rank) => ({ rank, hits: hitsBy(rank) })));
  if (genuine.length === 0 || impostor.length === 0) return expect([figures.auc, figures.eer]).toEqual([null, null]);
  expect(figures.auc).toBeCloseTo(area, 10);
  const lax = points.findIndex((point) => point.fmr >= point.fnmr);
  const [a, b] = [points[lax - 1], points[lax]];
  expect(figures.atEer).toEqual([a, b]);
  expect(figures.eer).toBeCloseTo((a.fnmr * b.fmr - a.fmr * b.fnmr) / (a.fnmr - a.fmr + b.fmr - b.fnmr), 10);
  for (const fmr of OPTIONS.fmrs) expect(figures.atFmr[fmr]).toEqual(points.findLast((point) => point.fmr <= fmr));
  const sign = figures.score === "distance" ? 1 : -1;
  let at = 0;
  const accepted = figures.curves.roc.map(({ threshold }) => {
    while (threshold !== null && sign * points[at + 1]?.threshold <= sign * threshold) at++;
    return { ...points[at], threshold };
  });
  expect(figures.curves.roc).toEqual(accepted);
  expect(figures.curves.roc.at(-1)).toMatchObject({ fmr: 1, fnmr: 0 });
}

const SCORES = {
  smooth: (random) => random() * 2 - 1,
  tied: (random) => Math.floor(random() * 5) - 2,
  tenths: (random) => Math.floor(random() * 4) / 10,
  narrow: (random) => 1000 + random() * 1e-3,
  lastBits: (random) => -1 - Math.floor(random() * 1000) * 2 ** -52,
  vast: (random) => (random() < 0.5 ? -1 : 1) * 10 ** (600 * random() - 300),
  odd: (random) => [0, -0, NaN, Infinity, -Infinity, 5e-324, 1][Math.floor(random() * 7)],
};

function labelled(items, subjects, extra = {}) {
  const rows = idsUpTo(items).map((_, item) => `s${item % subjects}`);
  const random = randomStream(3);
  const valueAt = (row, column) => random() + random() + (rows[row] === rows[column] ? 0 : 0.7);
  const matrix = memoryMatrix({ rowIds: idsUpTo(items), valueAt, ...extra });
  const labels = { rows, columns: rows };
  return { matrix, labels, comparisons: comparisonsOf(matrix, labels) };
}

describe("measure", () => {
  it("agrees with the definitions for any shape, direction, type, tiling and labels", async () => {
    const labelList = fc.array(fc.constantFrom("a", "b", "c", "d", ""), { minLength: 1, maxLength: 25, size: "max" });
    const cases = fc.record({
      rows: labelList,
      gallery: fc.option(labelList),
      symmetric: fc.boolean(),
      dtype: fc.constantFrom("float32", "float64"),
      score: fc.constantFrom("distance", "similarity"),
      tile: fc.integer({ min: 1, max: 30 }),
      scores: fc.constantFrom(...Object.keys(SCORES)),
      seed: fc.nat(),
    });
    const property = fc.asyncProperty(cases, async ({ rows, gallery, scores, seed, ...shape }) => {
      const random = randomStream(seed);
      const columnIds = gallery?.map((_, place) => (place % 3 ? `g${place}` : `i${place + 1}`));
      const valueAt = () => SCORES[scores](random);
      const matrix = memoryMatrix({ rowIds: idsUpTo(rows.length), columnIds, valueAt, ...shape });
      const labels = { rows, columns: gallery ?? rows };
      const figures = await measure(comparisonsOf(matrix, labels), OPTIONS);
      expectExact(figures, byDefinition(matrix, labels));
      const pairs = (figures.genuine + figures.impostor + figures.excluded) * (matrix.symmetric ? 2 : 1);
      expect(pairs + figures.exclusions.selfPairs).toBe(matrix.cells.total);
    });
    await fc.assert(property, { seed: 7, numRuns: 100 });
  });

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

  it("gives d′ from population variances, even about a huge mean", async () => {
    const values = [1, 3, 4, 8].map((value) => 1e12 + value);
    const matrix = memoryMatrix({ rowIds: ["p"], columnIds: idsUpTo(4), valueAt: (_, column) => values[column] });
    const figures = await measure(comparisonsOf(matrix, { rows: ["a"], columns: ["a", "a", "b", "b"] }), OPTIONS);
    expect(figures.dPrime).toBeCloseTo(4 / Math.sqrt((1 + 4) / 2), 12);
    expect(figures.curves.histogram.map((bin) => bin.genuine - bin.impostor)).toEqual([1, 0, 1, -1, 0, 0, 0, -1]);
  });

  it("measures each group as if the other items had no label", async () => {
    const { matrix, labels, comparisons } = labelled(60, 6);
    const groups = labels.rows.map((_, item) => ["x", "y", "x", "z", ""][item % 5]);
    const grouping = groupComparisons(comparisons, { rows: groups, columns: groups }, "site");
    const all = await measureGroups(comparisons, grouping, { ...OPTIONS, threshold: 1.2 });
    expect(grouping.names).toEqual(["x", "y", "z"]);
    expect(matrix.passes).toBe(2);
    for (const [at, name] of grouping.names.entries()) {
      const rows = labels.rows.map((label, item) => (groups[item] === name ? label : ""));
      const expected = byDefinition(matrix, { rows, columns: rows });
      expectExact(all[at], expected);
      const point = expected.points.findLast(({ threshold }) => threshold <= 1.2);
      expect(all[at].atThreshold).toEqual({ ...point, threshold: 1.2 });
    }
  });

  it("gives ranks, and no curve, for a top-k matrix", async () => {
    const full = await measure(labelled(60, 20).comparisons, OPTIONS);
    const top = await measure(labelled(60, 20, { filter: { kind: "top-k", k: 3 } }).comparisons, OPTIONS);
    expect(top).toMatchObject({ genuine: 60, impostor: 1710, rankOne: full.rankOne, auc: null, eer: null });
    expect(top.curves.cmc).toEqual(full.curves.cmc.filter(({ rank }) => rank <= 3));
    expect(top.notes.join()).toContain("without --top-k");
  });

  it("gives a threshold matrix the figures on its side of the threshold", async () => {
    const full = await measure(labelled(60, 20).comparisons, { ...OPTIONS, threshold: 1 });
    const cut = (threshold) =>
      measure(labelled(60, 20, { filter: { kind: "threshold", threshold } }).comparisons, OPTIONS);
    expect(await cut(1)).toMatchObject({
      auc: null,
      eer: null,
      rankOne: full.rankOne,
      atThreshold: full.atThreshold,
      fnmrAtFmr: { 0.3: null, 0.01: full.fnmrAtFmr[0.01] },
    });
    expect((await cut(0.6)).rankOne).toBeNull();
    expect(await cut(1.8)).toMatchObject({ eer: full.eer, fnmrAtFmr: full.fnmrAtFmr, rankOne: full.rankOne });
  });
});

describe("intervals", () => {
  const options = { fmrs: [0.01], resamples: 200, seed: 1 };

  it("depend on the seed and not on the tiling, also where pairs are sampled", async () => {
    const intervals = async (tile, seed) =>
      (await measure(labelled(600, 60, { tile }).comparisons, { ...options, resamples: 40, seed })).intervals;
    const first = await intervals(100, 1);
    expect(await intervals(257, 1)).toEqual(first);
    expect((await intervals(100, 2)).eer).not.toEqual(first.eer);
  });
});

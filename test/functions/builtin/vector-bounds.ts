import { expect } from "vitest";
import { BUILTINS } from "../../../functions/builtin/registry.js";
import { VECTOR_NAMES } from "./samples.js";
import { specOf, tileOf, times, vectors } from "./support.js";

/** The screen takes no tile with a shorter side. */
export const SIDE = 256;
const COUNT = SIDE + 45;

const pick = (random, options) => options[Math.floor(random() * options.length)];
export const noise = (random, size, scale = 1, origin = 0) => times(size, () => origin + scale * (2 * random() - 1));
const scaled = (scales) => (random, size) => {
  const scale = pick(random, scales);
  return () => noise(random, size, scale);
};

/** Each gives a maker of items, which sees those made so far. */
export const KINDS = {
  "random numbers": scaled([1]),
  "ties on a lattice": (random, size) => () => times(size, () => Math.floor(3 * random()) - 1),
  // Bytes hold these exactly, so that only the allowance for rounding keeps a cell that lies on its limit.
  "signs of any length": (random, size) => () => {
    const length = 1 + random();
    return times(size, () => (random() < 0.5 ? length : -length));
  },
  // What rounding drops from a spike's floor lies along the few level items, so that the bound on it is met.
  "rounding errors that line up": (random, size) => () => {
    if (random() < 0.02) return noise(random, size, 0, 1 + random());
    return noise(random, size, 0, (1 + random()) / 600).with(Math.floor(random() * size), 1);
  },
  // A box of copies is a point, so that the gap between two boxes is the distance itself.
  "many copies of a few items": (random, size) => {
    const few = times(6, () => noise(random, size));
    return () => pick(random, few);
  },
  "duplicates and near-duplicates": (random, size) => (earlier) => {
    if (earlier.length === 0 || random() < 0.5) return noise(random, size);
    const spread = pick(random, [0, 0, 1e-7, 1e-3, 0.15, 0.8]);
    return pick(random, earlier).map((value) => value + spread * (random() - 0.5));
  },
  "huge scales": scaled([1e13, 1e14, 3e18, 1e19, 1e37]),
  "tiny scales": scaled([1e-13, 1e-15, 1e-19, 1e-22, 1e-41]),
  outliers: (random, size) => () =>
    noise(random, size, random() < 0.02 ? pick(random, [1e-30, 1e-3, 50, 1e6, 1e30]) : 1),
  "zero and constant vectors": (random, size) => () =>
    random() < 0.02 ? noise(random, size, 0, pick(random, [0, 3])) : noise(random, size),
  "one dominant dimension": (random, size) => {
    const weight = pick(random, [10, 30, 1e4]);
    return () => noise(random, size).map((value, at) => (at === 0 ? weight * value : value));
  },
  "data far from the origin": (random, size) => {
    const origin = pick(random, [0.7, 1e3, 1e6]);
    return () => noise(random, size, 1, origin);
  },
};

/** As a k-d tree orders them. */
function bySpace(items, axis = 0) {
  if (items.length <= 8) return items;
  const sorted = items.toSorted((a, b) => a[axis] - b[axis]);
  const half = 2 ** Math.floor(Math.log2(items.length - 1));
  return [sorted.slice(0, half), sorted.slice(half)].flatMap((part) => bySpace(part, (axis + 1) % items[0].length));
}

/** Reads a dense tile as the filters would. Cells are row-major indexes, and a cost is a value times the sign. */
function filtersOn(values, { rows, columns, upper, dropDiagonal }, sign) {
  const costs = new Float64Array(values.length).fill(Number.NaN);
  const empty = { diagonal: 0, other: 0 };
  for (let cell = 0; cell < values.length; cell++) {
    const past = columns[0] + (cell % columns[1]) - rows[0] - Math.floor(cell / columns[1]);
    if (upper && past < 0) continue;
    if (Number.isNaN(values[cell])) empty[past === 0 ? "diagonal" : "other"]++;
    else if (past !== 0 || !dropDiagonal) costs[cell] = sign * values[cell];
  }
  const best = (k, first, step, count) => {
    const kept = [];
    for (let cell = first; cell < first + step * count; cell += step) {
      if (Number.isNaN(costs[cell]) || costs[cell] >= costs[kept[k - 1] ?? -1]) continue;
      kept.splice(kept.findLastIndex((other) => costs[other] <= costs[cell]) + 1, 0, cell);
      if (kept.length > k) kept.pop();
    }
    return kept;
  };
  const within = (limit) => {
    const kept = [];
    for (let cell = 0; cell < costs.length; cell++) if (costs[cell] <= limit) kept.push(cell);
    return kept;
  };
  return {
    empty,
    within,
    ofRows: (k) => times(rows[1], (row) => best(k, row * columns[1], 1, columns[1])),
    ofColumns: (k) => (upper ? times(columns[1], (column) => best(k, column, columns[1], rows[1])) : []),
  };
}

/** Holds the filters of `kernel` to the dense tile of `reference`. */
export function expectSameBytes(kernel, { spec, set, task, k }, reference = kernel) {
  const sign = BUILTINS[spec.name].score === "distance" ? 1 : -1;
  const { values } = tileOf(reference, spec, set, task);
  const { empty, within, ofRows, ofColumns } = filtersOn(values, task, sign);
  const [rows, columns] = [ofRows(k), ofColumns(k)];
  // Every limit is a value that occurs, so that a cell lies exactly on it.
  const boundsOf = (lines) => values.constructor.from(lines, (line) => values[line.at(-1)]);
  const bounds = { rowBounds: boundsOf(rows), ...(task.upper && { columnBounds: boundsOf(columns) }) };
  const threshold = bounds.rowBounds.filter((value) => !Number.isNaN(value)).sort()[rows.length >> 2] ?? 0;
  const far = values[values.length >> 2] || 0;
  const nearest = [...new Set([...rows, ...columns].flat())].sort((a, b) => a - b);
  const trials = [
    [{ kind: "top-k", k }, nearest],
    [{ kind: "top-k", k, ...bounds }, nearest],
    [{ kind: "threshold", threshold }, within(sign * threshold)],
    [{ kind: "threshold", threshold: far }, within(sign * far)],
    [{ kind: "threshold", threshold: -sign }, within(-1)],
  ];
  for (const [filter, expected] of trials) {
    const outcome = tileOf(kernel, spec, set, { ...task, filter });
    const cells = outcome.rows.map((row, at) => row * task.columns[1] + outcome.columns[at]);
    const changed = cells.filter((cell, at) => !Object.is(outcome.values[at], values[cell])).length;
    const what = `${spec.name} ${filter.kind} on ${kernel.name ?? kernel}, ${JSON.stringify([set.layout, spec.dtype, task])}`;
    const isSame = cells.length === expected.length && cells.sort().every((cell, at) => cell === expected[at]);
    expect({ changed, isSame, empty: outcome.empty }, what).toEqual({ changed: 0, isSame: true, empty });
  }
}

export const BOUNDS = [
  { bound: "the screen", sizes: [64, 65, 67, 100, 130, 545], least: SIDE, order: (items) => items, not: "manhattan" },
  { bound: "boxes", sizes: [1, 2, 3, 3, 5, 8], least: 40, order: bySpace, not: "dot" },
].map(({ not, ...bound }) => ({ ...bound, names: VECTOR_NAMES.filter((name) => name !== not) }));

/** A set of the kind, and a tile of it to which the bound applies. */
export function boundedSample({ sizes, least, order }, kind, name, random) {
  const [itemType, cellType] = pick(random, [[], [], ["float64"], ["float64", "float64"]]);
  const [make, items] = [KINDS[kind](random, pick(random, sizes)), []];
  while (items.length < COUNT) items.push(make(items));
  const span = () => {
    const count = least + Math.floor(random() * (COUNT - least));
    return [Math.floor(random() * (COUNT - count)), count];
  };
  const task = { rows: span(), columns: span(), upper: random() < 0.5, dropDiagonal: random() < 0.7 };
  return { spec: specOf(name, {}, cellType), set: vectors(order(items), itemType), task, k: pick(random, [1, 2, 4]) };
}

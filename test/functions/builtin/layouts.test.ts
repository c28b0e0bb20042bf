import fc from "fast-check";
import { expect, test } from "vitest";
import { packUnequal } from "../../../formats/sets/batches.js";
import { computeTile } from "../../../functions/builtin/compute-tile.js";
import {
  bitStrings,
  difference,
  KERNELS,
  NATIVE,
  randomOf,
  SEEDED,
  sparse,
  specOf,
  tileOf,
  times,
  vectors,
} from "./support.js";

const ON_VECTORS = ["euclidean", "manhattan", "cosine", "cosine-similarity", "correlation", "dot"];

/** With a zero vector, a constant one, a near-duplicate, and one far from the origin. */
function awkwardRows(seed, count, size, density) {
  const random = randomOf(seed);
  const rows = times(count, () => times(size, () => (random() < density ? random() * 4 - 1 : 0)));
  return [
    ...rows,
    times(size, () => 0),
    times(size, () => 0.1),
    rows[0].map((x) => x * (1 + 1e-7)),
    rows[0].map((x) => x + 1e4),
  ];
}

const shapes = [
  fc.nat(1e6),
  fc.integer({ min: 1, max: 70 }),
  fc.integer({ min: 2, max: 40 }),
  fc.constantFrom(0.05, 0.5, 1),
] as const;

test.each(ON_VECTORS)("%s on sparse vectors is the dense definition, and the same bytes on every path", (name) => {
  const spec = specOf(name, {}, "float64");
  const property = fc.property(...shapes, (...shape) => {
    const rows = awkwardRows(...shape);
    const dense = tileOf("typescript", spec, vectors(rows, "float64")).values;
    const { values } = tileOf("typescript", spec, sparse(rows));
    const scale = (i) => (name.startsWith("cosine") || name === "correlation" ? 1 : Math.abs(dense[i]));
    expect(difference(values, dense, (i) => !(Math.abs(values[i] - dense[i]) <= 1e-10 * scale(i)))).toBeUndefined();
    for (const kernel of NATIVE)
      expect(difference(tileOf(kernel, spec, sparse(rows)).values, values), kernel).toBeUndefined();
  });
  fc.assert(property, { ...SEEDED, numRuns: 15 });
});

test.each(["braycurtis", "jensenshannon", "minmax"])("%s has the same bytes on sparse and dense vectors", (name) => {
  const spec = specOf(name, {}, "float64");
  const property = fc.property(...shapes, (...shape) => {
    const rows = awkwardRows(...shape).map((row, i) =>
      name === "braycurtis" && i % 5 === 1 ? row : row.map(Math.abs),
    );
    const dense = tileOf("portable", spec, vectors(rows, "float64")).values;
    for (const kernel of KERNELS)
      expect(difference(tileOf(kernel, spec, sparse(rows)).values, dense), kernel).toBeUndefined();
  });
  fc.assert(property, { ...SEEDED, numRuns: 8 });
});

test.each([["hamming"], ["tanimoto"], ["dice"], ["tversky", { alpha: 0.9, beta: 0.2 }]])(
  "%s on sparse zeros and ones is its value on bits",
  (name, params) => {
    const rows = awkwardRows(5, 70, 37, 0.2).map((row) => row.map((x) => Number(x !== 0)));
    const { values } = tileOf("typescript", specOf(name, params), bitStrings(rows));
    for (const kernel of KERNELS)
      expect(tileOf(kernel, specOf(name, params), sparse(rows)).values, kernel).toEqual(values);
  },
);

test.each(ON_VECTORS)("%s of float64 items into float32 cells is the float64 value, rounded", (name) => {
  const set = vectors(
    awkwardRows(3, 50, 5, 1).map((row) => row.map((x) => x + 5e6)),
    "float64",
  );
  for (const kernel of KERNELS) {
    const expected = Float32Array.from(tileOf(kernel, specOf(name, {}, "float64"), set).values);
    expect(tileOf(kernel, specOf(name), set).values, kernel).toEqual(expected);
  }
});

test.each([
  ["float64 items", (rows) => vectors(rows, "float64")],
  ["sparse items", sparse],
])("a threshold on %s keeps the cells that round to it", (_, setOf) => {
  const set = setOf(awkwardRows(9, 90, 6, 0.7));
  for (const kernel of KERNELS) {
    const { values } = tileOf(kernel, specOf("euclidean"), set);
    for (const threshold of values.subarray(1, 9)) {
      const kept = tileOf(kernel, specOf("euclidean"), set, { filter: { kind: "threshold", threshold } });
      expect(kept.values.toSorted(), kernel).toEqual(values.filter((value) => value <= threshold).sort());
    }
  }
});

test("A and B may hold the same numbers in different layouts", () => {
  const rows = [
    [1, 0, 1],
    [0, 1, 1],
  ];
  const across = (kernel, name, ...sets) => {
    const [a, b] = sets.map(({ items }) => ({ ...packUnequal(items), first: 0 }));
    const [layout, columnLayout] = sets.map((set) => set.layout);
    const job = { kernel, spec: specOf(name), layout, columnLayout, rows: a, columns: b, stop: new Int32Array(1) };
    return [...computeTile(job).values];
  };
  const layouts = [vectors(rows), vectors(rows, "float64"), sparse(rows)];
  for (const kernel of KERNELS) {
    for (const a of layouts) for (const b of layouts) expect(across(kernel, "manhattan", a, b)).toEqual([0, 2, 2, 0]);
    expect(across(kernel, "hamming", bitStrings(rows), sparse(rows))).toEqual([0, 2, 2, 0]);
  }
});

test("a threshold that would keep too many cells answers for the first rows, whatever the two layouts", () => {
  const rows = [0, 1, 3].map((x) => [x, 0, 1]);
  const layouts = [vectors(rows), vectors(rows, "float64"), sparse(rows)];
  const limits = { filter: { kind: "threshold", threshold: 2 }, mostKept: 6, stop: new Int32Array(1) };
  for (const kernel of KERNELS) {
    for (const [a, b] of layouts.flatMap((one) => layouts.map((other) => [one, other]))) {
      const [down, across] = [a, b].map(({ items }) => ({ ...packUnequal(items), first: 0 }));
      const sides = { layout: a.layout, columnLayout: b.layout, rows: down, columns: across };
      const kept = computeTile({ kernel, spec: specOf("manhattan"), ...sides, ...limits });
      const cells = Array.from(kept.values, (value, n) => `${kept.rows[n]},${kept.columns[n]}=${value}`);
      expect([kept.done, cells.sort().join(" ")], kernel).toEqual([6, "0,0=0 0,1=1 1,0=1 1,1=0 1,2=2"]);
    }
  }
});

const texts = (strings) => ({ layout: { kind: "text" }, items: strings.map((text) => Buffer.from(text)) });

test("levenshtein on text counts characters and respects case", () => {
  const set = texts(["café", "cafe", "CAFÉ", "😀afé", ""]);
  for (const kernel of KERNELS)
    expect([...tileOf(kernel, specOf("levenshtein"), set).values.subarray(0, 5)]).toEqual([0, 1, 4, 1, 4]);
});

test("every kernel agrees on texts with more than 256 different characters", () => {
  const random = randomOf(4);
  const character = () =>
    String.fromCodePoint([97, 0xe9, 0x4e00, 0x1f600][Math.floor(random() * 4)] + Math.floor(random() ** 4 * 300));
  const set = texts(times(60, () => times(Math.floor(random() * 80), character).join("")));
  const rectangle = { rows: [3, 40], columns: [20, 40] };
  const { values } = tileOf("typescript", specOf("levenshtein"), set, rectangle);
  for (const kernel of NATIVE)
    expect(tileOf(kernel, specOf("levenshtein"), set, rectangle).values, kernel).toEqual(values);
});

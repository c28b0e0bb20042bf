import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { kernelsOf } from "../../../functions/builtin/addon.js";
import { valuesOf } from "../../../functions/builtin/definitions/vectors.js";
import { NAMES, sampleOf, seeds, VECTOR_NAMES, wantedIn } from "./samples.js";
import {
  bitStrings,
  bytesOf,
  difference,
  KERNELS,
  NATIVE,
  randomOf,
  SEEDED,
  sequences,
  specOf,
  tileOf,
  times,
  vectors,
} from "./support.js";

const FUSED = NATIVE.filter((kernel) => kernelsOf(kernel).fused);
const numRuns = Number(process.env.PAIRGRID_TEST_RUNS ?? 25);

/** The error that the manual allows in a cell. */
function tolerance({ name, dtype }, expected, a, b) {
  const scale = dtype === "float32" ? 1 : 1e-7;
  if (name === "cosine" || name === "correlation") return 1e-6 * scale;
  if (name !== "dot") return 1e-5 * scale * expected;
  const other = valuesOf(b, dtype);
  return 1e-5 * scale * valuesOf(a, dtype).reduce((sum, value, i) => sum + Math.abs(value * other[i]), 0);
}

function expectClose(spec, set, rectangle = { rows: [0, set.items.length], columns: [0, set.items.length] }) {
  const { rows, columns } = rectangle;
  const wanted = wantedIn(rectangle);
  const expected = tileOf("typescript", spec, set, rectangle).values;
  for (const kernel of NATIVE) {
    const { values } = tileOf(kernel, spec, set, rectangle);
    const exact = !VECTOR_NAMES.includes(spec.name) || !FUSED.includes(kernel);
    const beyondTolerance = (i) => {
      const [a, b] = [set.items[rows[0] + Math.floor(i / columns[1])], set.items[columns[0] + (i % columns[1])]];
      if (spec.name !== "dot" && Buffer.compare(a, b) === 0) return true;
      return !(Math.abs(values[i] - expected[i]) <= tolerance(spec, expected[i], a, b));
    };
    expect(
      difference(values, expected, (i) => wanted(i) && (exact || beyondTolerance(i))),
      kernel,
    ).toBeUndefined();
  }
}

test("the addon is built and loads", () => {
  expect(NATIVE).toContain("portable");
});

test.each(NAMES)("every native path agrees with the definition of %s", (name) => {
  const agrees = (seed) => {
    const { spec, set, rectangle } = sampleOf(name, seed);
    expectClose(spec, set, rectangle);
  };
  fc.assert(fc.property(seeds, agrees), { ...SEEDED, numRuns });
});

test.each(VECTOR_NAMES)("%s has the same bytes for any tiling, either way round, on every path with FMA", (name) => {
  const same = (seed) => {
    const { spec, set, rectangle } = sampleOf(name, seed);
    const { rows, columns } = rectangle;
    const whole = tileOf(NATIVE[0], spec, set).values;
    const count = set.items.length;
    const mirrored = times(
      rows[1] * columns[1],
      (i) => whole[(columns[0] + (i % columns[1])) * count + rows[0] + Math.floor(i / columns[1])],
    );
    for (const kernel of new Set([NATIVE[0], ...FUSED])) {
      expect(
        difference(tileOf(kernel, spec, set, rectangle).values, mirrored, wantedIn(rectangle)),
        kernel,
      ).toBeUndefined();
    }
  };
  fc.assert(fc.property(seeds, same), { ...SEEDED, numRuns });
});

describe("float32 keeps its accuracy", () => {
  const random = randomOf(1);
  const base = times(3000, random);
  const hard = {
    "far from the origin": times(30, () => times(700, () => 1e6 + random())),
    "at every distance from a near-duplicate": times(40, (i) =>
      base.map((value) => value + (random() - 0.5) * 1.5 ** (2 - i)),
    ),
    "where every term rounds the same way": times(60, (i) => times(512, (j) => (j < 8 * i ? 0 : 0.1 + i / 7))),
    "in very long vectors": times(4, () => times(100_000, () => 255 * random())),
    "where squares overflow or underflow": [1e-30, 1e-22, 1, 1e19, 1e25].flatMap((scale) =>
      times(3, () => times(40, () => scale * random())),
    ),
  };
  test.each(Object.keys(hard))("%s", (key) => {
    for (const name of VECTOR_NAMES.slice(0, 4)) expectClose(specOf(name), vectors(hard[key]));
  });

  test("in a dot product whose terms overflow and cancel", () => {
    const set = vectors([
      [1e30, 1e30],
      [1e30, -1e30],
    ]);
    for (const kernel of KERNELS) expect(tileOf(kernel, specOf("dot"), set).values[1]).toBe(0);
  });
});

describe("past the sizes at which a kernel changes its method", () => {
  const random = randomOf(2);

  test("vectors in several bands and slabs", () => {
    const set = vectors(times(80, () => new Float32Array(70_000).map(random)));
    expectClose(specOf("euclidean"), set, { rows: [0, 80], columns: [70, 3], upper: true });
    expectClose(specOf("cosine"), set, { rows: [30, 2], columns: [0, 80], upper: true });
  });

  test("bit strings with more ones than 16 bits count", () => {
    const set = bitStrings(times(5, (i) => new Uint8Array(70_001).map(() => random() < 1 - i / 50)));
    for (const name of ["hamming", "tanimoto"]) expectClose(specOf(name), set);
  });

  test("long bit strings in several bands", () => {
    const set = {
      layout: { kind: "bits", bits: 4104 },
      items: times(2100, () => new Uint8Array(513).map(() => 256 * random())),
    };
    expectClose(specOf("hamming"), set, { rows: [2040, 9], columns: [0, 2100], upper: true });
    expectClose(specOf("tanimoto"), set, { rows: [0, 600], columns: [510, 9], upper: true });
  });

  test("the longest iris code, in several bands", () => {
    const set = bitStrings(
      times(70, (i) => new Uint8Array(65_536).map((_, j) => (j < 32_768 ? (i < 2 ? i : random() < 0.5) : 1))),
    );
    expectClose(specOf("iris", { shifts: 1 }), set, { rows: [0, 70], columns: [0, 3] });
  });

  test("alignment scores that 16 bits cannot hold", () => {
    const set = sequences([...times(20, (i) => "ACGT".repeat(i)), "A".repeat(327), "A".repeat(328), "A".repeat(700)]);
    const spec = specOf("smith-waterman", { scoring: "nucleotide", match: 100 });
    expectClose(spec, set);
    expectClose(spec, set, { rows: [20, 1], columns: [0, 23] });
  });

  test.each([16_000, 16_001])("sketches of %i hashes, in several bands", (s) => {
    const sketch = (step) => bytesOf(new BigUint64Array(s + 1).map((_, j) => BigInt(j ? j * step : s)));
    const set = { layout: { kind: "bits", bits: 64 * (s + 1) }, items: times(24, (i) => sketch(1 + (i % 7))) };
    expectClose(specOf("mash", { s }), set, { rows: [0, 2], columns: [0, 24] });
  });
});

test("a block that is not what the function takes is refused before native code reads it", () => {
  const set = vectors([
    [1, 2],
    [3, 4],
  ]);
  const filter = { kind: "top-k", k: 1, rowBounds: new Float32Array(1) };
  expect(() => tileOf(NATIVE[0], specOf("dot"), { ...set, layout: { ...set.layout, dimensions: 3 } })).toThrow(
    /does not hold/,
  );
  expect(() => tileOf(NATIVE[0], specOf("dot", {}, "float64"), set)).toThrow(/does not hold/);
  expect(() => tileOf(NATIVE[0], specOf("mash"), set)).toThrow(/does not hold/);
  expect(() => tileOf(NATIVE[0], specOf("dot"), set, { filter })).toThrow(/bounds/);
});

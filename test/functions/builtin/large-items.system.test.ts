import { describe, expect, test } from "vitest";
import { expectClose, FUSED } from "./agreement.js";
import { VECTOR_NAMES } from "./samples.js";
import {
  bitStrings,
  bytesOf,
  difference,
  NATIVE,
  randomOf,
  sequences,
  specOf,
  tileOf,
  times,
  vectors,
} from "./support.js";

describe("past the sizes at which a kernel changes its method", () => {
  const random = randomOf(2);

  describe.each([16_384, 16_385])("vectors of %i numbers", (size) => {
    const rows = times(19, (i) => new Float64Array(size).map(() => 100 * (i % 3) + random()));
    rows.push(
      rows[0],
      rows[1].map((value) => value + 1e-4 * random()),
      new Float64Array(size),
    );

    test.each(
      VECTOR_NAMES.flatMap((name) => [
        [name, "float32"],
        [name, "float64"],
      ]),
    )("by %s in %s", (name, dtype) => {
      const [spec, set] = [specOf(name, {}, dtype), vectors(rows, dtype)];
      expectClose(spec, set, { rows: [0, rows.length], columns: [0, rows.length], upper: true });
      const whole = tileOf(NATIVE[0], spec, set).values;
      for (const kernel of FUSED) {
        const column = tileOf(kernel, spec, set, { columns: [17, 1] }).values;
        expect(difference(column, whole.subarray(17 * rows.length, 18 * rows.length)), kernel).toBeUndefined();
      }
    });

    test("whose squares overflow or underflow", () => {
      const set = vectors([1e-30, 1e-30, 1e25].map((scale, i) => rows[i].map((value) => scale * value)));
      for (const name of VECTOR_NAMES.slice(0, 4)) expectClose(specOf(name), set);
    });
  });

  test("bit strings with more ones than 16 bits count", () => {
    const set = bitStrings(times(18, (i) => new Uint8Array(70_001).map(() => random() < 1 - i / 50)));
    for (const name of ["hamming", "tanimoto"]) expectClose(specOf(name), set);
  });

  test("long bit strings in several bands", () => {
    const set = {
      layout: { kind: "bits", bits: 4104 },
      items: times(2100, () => new Uint8Array(513).map(() => 256 * random())),
    };
    expectClose(specOf("hamming"), set, { rows: [2040, 9], columns: [0, 2100], upper: true });
    expectClose(specOf("tanimoto"), set, { rows: [0, 600], columns: [510, 19], upper: true });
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

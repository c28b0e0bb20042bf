import { describe, test } from "vitest";
import { expectClose } from "./agreement.js";
import { bitStrings, bytesOf, randomOf, sequences, specOf, times, vectors } from "./support.js";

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

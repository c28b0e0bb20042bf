import fc from "fast-check";
import { expect, test } from "vitest";
import { formatFloat, MAX_FLOAT_BYTES, writeFloat32 } from "../../../formats/export/float-text.js";
import { SEEDED } from "../support.js";

function written(value) {
  const bytes = Buffer.alloc(MAX_FLOAT_BYTES);
  return bytes.toString("latin1", 0, writeFloat32(bytes, 0, Math.fround(value)));
}

test.each([
  [0, "0"],
  [0.1, "0.1"],
  [-2.5, "-2.5"],
  [1 / 3, "0.33333334"],
  [1200, "1200"],
  [0.000_012_5, "0.0000125"],
  [1e-45, "1e-45"],
  [3.402_823_5e38, "3.4028235e+38"],
  [Number.NaN, "NaN"],
  [-Infinity, "-inf"],
])("%d prints as %s", (value, text) => {
  expect(written(value)).toBe(text);
});

test("the fast path reads back exactly, and is as short as the definition", () => {
  const usual = fc
    .integer({ min: 0x35000000, max: 0x4c000000 })
    .map((bits) => new Float32Array(Uint32Array.of(bits).buffer)[0]);
  const property = fc.property(fc.oneof(usual, fc.float({ noNaN: true, noDefaultInfinity: true })), (value) => {
    const text = written(value);
    return Math.fround(Number(text)) === value && text.length === formatFloat(value, "float32").length;
  });
  expect(fc.check(property, { ...SEEDED, numRuns: 10_000 })).toMatchObject({ failed: false });
});

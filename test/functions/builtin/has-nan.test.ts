import { expect, test } from "vitest";
import { hasNaN } from "../../../functions/builtin/addon.js";

test.each([Float32Array, Float64Array])("a NaN is found at any place, and an infinity is none", (Type) => {
  const values = new Type(131).fill(Number.NEGATIVE_INFINITY);
  expect(hasNaN(values)).toBe(false);
  for (const place of values.keys()) expect(hasNaN(values.with(place, Number.NaN))).toBe(true);
});

import { expect, test } from "vitest";
import { parseBytes, parseSeconds } from "../../common/units.js";

test.each([
  ["30s", 30],
  ["4h", 14_400],
  ["1h30m", 5400],
  ["2 min", 120],
  ["500ms", 0.5],
  ["45", 45],
])("%s is %d seconds", (text, seconds) => {
  expect(parseSeconds(text, "--timeout")).toBe(seconds);
});

test.each(["", "soon", "-3s", "0", "04:00:00", "3 parsecs"])("%j is no duration", (text) => {
  expect(() => parseSeconds(text, "--timeout")).toThrow(/--timeout: .* is not a duration/);
});

test.each([
  ["16G", 2 ** 34],
  ["512MB", 2 ** 29],
  ["1.5GiB", 1.5 * 2 ** 30],
  ["2 g", 2 ** 31],
])("%s is %d bytes", (text, bytes) => {
  expect(parseBytes(text, "memory")).toBe(bytes);
});

test.each(["", "lots", "16X", "-1G"])("%j is no size", (text) => {
  expect(() => parseBytes(text, "memory")).toThrow(/is not a size/);
});

import { expect, test } from "vitest";
import { Region } from "../../store/matrix/region.js";
import { simulate } from "./simulation.js";

test("10,000 workers with a mean life of 20 minutes spend 90% of their connected time on cells that count", () => {
  const size = 20_000;
  const pending = new Region(size, size, "symmetric");
  const sizes = {
    rows: size,
    columns: size,
    blockItems: 1024,
    blockBytes: 8e6,
    secondsPerPair: 0.12,
    cores: 2,
    maxWorkers: 10_500,
  };
  let overlaps = 0;
  const outcome = simulate({ seed: 1, shape: "symmetric", meanLife: 1200, delay: 0.02, ...sizes }, ({ area }) => {
    if (!pending.claim(area)) overlaps++;
  });
  console.log(`useful: ${outcome.useful / outcome.connected}`, outcome);
  expect({ overlaps, covered: pending.isEmpty }).toEqual({ overlaps: 0, covered: true });
  expect(outcome.mostWorkers).toBeGreaterThanOrEqual(10_000);
  expect(outcome.evictions).toBeGreaterThan(8000);
  expect(outcome.useful / outcome.connected).toBeGreaterThanOrEqual(0.9);
}, 2_400_000);

import { build } from "esbuild";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.js";

test("10,000 workers with a mean life of 10 minutes spend 90% of their connected time on cells that count", async () => {
  const entryPoints = [packagePath("test", "master", "scale.main.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: "node", format: "esm", write: false });
  const flags = ["--input-type=module", "--max-semi-space-size=128"];
  const outcome = JSON.parse((await execa(process.execPath, flags, { input: outputFiles[0].text })).stdout);
  console.log(`useful: ${outcome.useful / outcome.connected}`, outcome);
  expect(outcome).toMatchObject({ overlaps: 0, covered: true });
  expect(outcome.mostWorkers).toBeGreaterThanOrEqual(10_000);
  expect(outcome.evictions).toBeGreaterThan(8000);
  expect(outcome.useful / outcome.connected).toBeGreaterThanOrEqual(0.9);
}, 2_400_000);

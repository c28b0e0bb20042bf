import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createSandbox } from "../../support/sandbox.js";
import { FUSED } from "./agreement.js";
import { buildDriver, emulatedKernels } from "./emulated.js";
import { NAMES, sampleOf, wantedIn } from "./samples.js";
import { difference, randomOf, tileOf } from "./support.js";
import { BOUNDS, boundedSample, expectSameBytes, KINDS } from "./vector-bounds.js";

const RUNS = Number(process.env.PAIRGRID_TEST_RUNS ?? 1);
const [SCREEN, BOXES] = BOUNDS;
/** Emulation is slow, so the first run has the shortest vectors that the screen takes. */
const SHORT_SCREEN = { ...SCREEN, sizes: [32, 33, 35] };

const { folder, remove } = createSandbox();
beforeAll(() => buildDriver(folder));
afterAll(remove);

describe.each([
  { cpu: "max", has: "SDOT", kinds: Object.keys(KINDS), samples: 3 },
  { cpu: "cortex-a53", has: "Armv8.0 alone", kinds: ["random numbers"], samples: 1 },
])("Arm64 with $has", ({ cpu, kinds, samples }) => {
  let arm;
  beforeAll(() => {
    arm = emulatedKernels(folder, cpu);
  });
  afterAll(() => arm.close());

  test.each(kinds.map((kind, at) => [kind, at]))("filters keep this host's dense cells and bytes on %s", (kind, at) => {
    const random = randomOf(1 + at);
    for (let run = 0; run < RUNS; run++) {
      for (const bound of [run === 0 ? SHORT_SCREEN : SCREEN, BOXES]) {
        const name = bound.names[(at + run) % bound.names.length];
        expectSameBytes(arm, boundedSample(bound, kind, name, random), FUSED[0]);
      }
    }
  });

  test.each(NAMES)("%s has the bytes of this host's fused path", (name) => {
    const random = randomOf(NAMES.indexOf(name) + 100 * samples);
    for (let run = 0; run < samples * RUNS; run++) {
      const seed = Math.floor(random() * 2 ** 30);
      const { spec, set, rectangle } = sampleOf(name, seed);
      const [actual, expected] = [arm, FUSED[0]].map((kernel) => tileOf(kernel, spec, set, rectangle).values);
      expect(difference(actual, expected, wantedIn(rectangle)), `seed ${seed}`).toBeUndefined();
      expectSameBytes(arm, { spec, set, task: { ...rectangle, dropDiagonal: true }, k: 2 }, FUSED[0]);
    }
  });
});

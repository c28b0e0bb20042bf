import fc from "fast-check";
import { expect, test } from "vitest";
import { sketchOf, sketchOfAll } from "../../../functions/builtin/encoders/sketch.js";
import { seeds } from "./samples.js";
import { dnaOf, NATIVE, randomOf, SEEDED } from "./support.js";

test("every native path makes the definition's sketch", () => {
  const lengths = fc.constantFrom(0, 20, 21, 64, 85, 700, 4116, 4117, 9000);
  const alphabets = fc.constantFrom("ACGT", "ACGTacgt", "AT", "AAAAAAAAAAAAAAAAAAAAAAAC", `${"ACGT".repeat(12)}N-`);
  const same = (seed, length, alphabet, s) => {
    const letters = dnaOf(randomOf(seed), length, alphabet);
    const k = 1 + (seed % 32);
    const expected = sketchOf(letters, { kernel: "typescript", k, s }).join();
    for (const kernel of NATIVE) expect(sketchOf(letters, { kernel, k, s }).join(), kernel).toBe(expected);
  };
  fc.assert(fc.property(seeds, lengths, alphabets, fc.constantFrom(1, 50, 1000), same), { ...SEEDED, numRuns: 100 });
});

test("a genome too large for one lot has the sketch of all its records", async () => {
  const random = randomOf(4);
  const parts = [dnaOf(random, 3000), Buffer.alloc(2 ** 24, "N"), dnaOf(random, 3000), dnaOf(random, 3000)];
  const options = { kernel: NATIVE[0], k: 21, s: 200 };
  const records = async function* () {
    for (const letters of parts) yield { letters };
  };
  const joined = Buffer.from(`${parts[0].toString()}N${parts[2].toString()}N${parts[3].toString()}`);
  expect(await sketchOfAll(records(), options)).toEqual(sketchOf(joined, options));
});

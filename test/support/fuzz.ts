import fc from "fast-check";

export const SEEDED = { seed: 20_240_229, numRuns: 200 };

const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('\n\r\t ,;:|"#>.-09(){}[]')));
const edits = fc.array(fc.tuple(fc.nat(999), fc.nat(6), fc.array(byte, { maxLength: 3 })), {
  minLength: 1,
  maxLength: 4,
});

/** Damages `sample` in many ways. Each must pass `check` or end in an input error. */
export function fuzz(sample, check, runs = 100) {
  const property = fc.asyncProperty(edits, async (changes) => {
    const bytes = [...Buffer.from(sample)];
    for (const [place, removed, added] of changes) bytes.splice(place % (bytes.length + 1), removed, ...added);
    try {
      await check(Buffer.from(bytes));
    } catch (error) {
      if (error.kind !== "input") throw error;
    }
  });
  return fc.assert(property, { ...SEEDED, numRuns: Number(process.env.PAIRGRID_FUZZ_RUNS ?? runs) });
}

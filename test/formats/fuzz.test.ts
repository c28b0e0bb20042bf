import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readImage } from "../../formats/image.js";
import { load, npy, scratch, SEEDED } from "./support.js";

const box = scratch();
const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('\n\r\t ,;"#>.-09()')));
const edits = fc.array(fc.tuple(fc.nat(999), fc.nat(6), fc.array(byte, { maxLength: 3 })), {
  minLength: 1,
  maxLength: 4,
});

/** Damages `sample` in many ways. Each must pass `check` or end in an input error. */
function fuzz(sample, check) {
  const property = fc.asyncProperty(edits, async (changes) => {
    const bytes = [...Buffer.from(sample)];
    for (const [place, removed, added] of changes) bytes.splice(place % (bytes.length + 1), removed, ...added);
    await check(Buffer.from(bytes)).catch((error) => {
      if (error.kind !== "input") throw error;
    });
  });
  return fc.assert(property, { ...SEEDED, numRuns: Number(process.env.PAIRGRID_FUZZ_RUNS ?? 100) });
}

test.each([
  ["a.csv", 'Title\nid,x,y\n"a,b",1.5,2\nc,3,4\n'],
  ["b.csv", "1,5;2\n3;4\n"],
  ["c.txt", "# x y\n1 2\n3 4\n"],
  ["d.csv", "file,who\nitem,ann\n"],
  ["e.list", "item\n./item\n"],
  ["f.fasta", ">a x\nACGT\nAC\n>b\nGG\n"],
  ["g.fasta.gz", gzipSync(">a x\nACGT\n")],
  ["h.fps", "#FPS1\n#num_bits=12\nff0f\ta\n0100\tb\n"],
  ["i.npy", npy(">i2", "(2, 3, 2)", new Int16Array(12), true)],
])("a damaged %s is read consistently or refused", (name, sample) => {
  box.write("item", "x");
  return fuzz(sample, async (bytes) => {
    const { ids, items, paths, metadata, layout } = await load(box.write(name, bytes));
    expect(new Set(ids).size).toBe(ids.length);
    for (const list of [paths ?? items, ...Object.values(metadata)]) expect(list).toHaveLength(ids.length);
    if (layout?.kind === "vector") for (const item of items) expect(item).toHaveLength(layout.dimensions);
  });
});

test.each(["P5\n# c\n3 2\n255\nabcdef", "P2 2 2 999 1 2 3 4"])("a damaged %j is read whole or refused", (sample) =>
  fuzz(sample, async (bytes) => {
    const { width, height, channels, pixels } = await readImage("a.pgm", bytes);
    expect(pixels).toHaveLength(width * height * channels);
    expect(pixels.every((pixel) => pixel >= 0 && pixel <= 255)).toBe(true);
  }),
);

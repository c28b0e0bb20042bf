import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readImage } from "../../formats/image.js";
import { fuzz } from "../support/fuzz.js";
import { load, npy, scratch } from "./support.js";

const box = scratch();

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

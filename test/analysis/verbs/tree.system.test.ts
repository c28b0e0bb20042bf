import { existsSync, readdirSync, readFileSync } from "node:fs";
import { DOMParser } from "linkedom";
import sharp from "sharp";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { Pace } from "../../../analysis/pace.js";
import { formatNewick, importMatrix, lineage, list, readTree, reproduce, run, tree } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { npyOf } from "../../support/matrices.js";
import { seeded } from "../../support/random.js";

/** The paths of ((a:1,c:2):3,b:4,d:5). */
const TABLE = [
  [0, 8, 3, 9],
  [8, 0, 9, 9],
  [3, 9, 0, 10],
  [9, 9, 10, 0],
];
const NEWICK = "((a:1,c:2):3,b:4,d:5);\n";

let test;
let made = 0;
const read = (name) => readFileSync(test.path(name), "utf8");

async function matrixOf(table, { ids = ["a", "b", "c", "d"], ...options } = {}) {
  const name = `m${made++}`;
  const cells = table.map((row, at) => [ids[at], ...row].map((cell) => `"${String(cell).replaceAll('"', '""')}"`));
  const header = ["id", ...cells.map(([id]) => id)];
  const file = test.write(`${name}.csv`, [header, ...cells, []].join("\n"));
  await importMatrix(test.workspace, { name, file, score: "distance", skipChecks: true, ...options });
  return name;
}

const changed = (change) => TABLE.map((row, i) => row.map((value, j) => change(value, i, j) ?? value));
const withPair = (value) => changed((_, i, j) => (i + j === 4 && i !== j ? value : undefined));

async function newickOf(matrix, options) {
  const { name } = await tree(test.workspace, { matrix, ...options });
  return formatNewick(await readTree(test.workspace, name));
}

async function expectRefusal(matrix, options, message) {
  const before = await list(test.workspace);
  const attempt = tree(test.workspace, { matrix, out: test.path("refused.nwk"), ...options });
  await expect(attempt).rejects.toMatchObject({ kind: "input", message: expect.stringMatching(message) });
  expect(await list(test.workspace)).toEqual(before);
  expect(existsSync(test.path("refused.nwk"))).toBe(false);
}

beforeAll(async () => {
  test = await createTestWorkspace();
  await matrixOf(TABLE);
  test.write("points.csv", "id,x,y\np,0,0\nq,3,4\nr,1,0\ns,9,9\nt,4,4\n");
  await run(test.workspace, { a: test.path("points.csv"), using: "euclidean", name: "points" });
});
afterAll(() => test.remove());

describe("a tree", () => {
  it("is written by the command, with its figures", async () => {
    const files = ["t.nwk", "f.svg", "f.PNG"];
    const flags = ["--name", "first", "--out", files[0], "--heat-map", files[1], "--heat-map", files[2]];
    expect(await test.json(["tree", "m0", ...flags])).toEqual({
      name: "first",
      method: "nj",
      items: 4,
      length: 15,
      negativeBranches: 0,
      filledPairs: 0,
      files,
    });
    expect(read("t.nwk")).toBe(NEWICK);
    expect(await sharp(test.path("f.PNG")).metadata()).toMatchObject({ format: "png" });
    expect(await newickOf("m0", { method: "upgma" })).toMatch(
      /^\(\(\(a:1.5,c:1.5\):2.75,b:4.25\):0.41666+\d*,d:4.66666+\d?\);\n$/,
    );
  });

  it.each([
    [1, "(p:0);\n", "(p:0);\n"],
    [2, "(p:2,q:2);\n", "(p:2,q:2);\n"],
    [3, "(p:1,q:3,r:2);\n", "((p:1.5,r:1.5):0.75,q:2.25);\n"],
  ])("may have %i items", async (count, nj, upgma) => {
    const a = test.write(`few${count}.csv`, ["id,x,y", ...["p,1,0", "q,4,1", "r,2,-2"].slice(0, count), ""].join("\n"));
    const { name } = await run(test.workspace, { a, using: "manhattan" });
    for (const [method, text] of Object.entries({ nj, upgma })) {
      expect(await newickOf(name, { method, heatMap: test.path("few.svg") })).toBe(text);
      expect(read("few.svg").replace(/base64,[^"]*/g, "")).not.toMatch(/NaN|undefined|Infinity/);
    }
  });

  it("has no negative branch unless asked, and says so", async () => {
    const matrix = await matrixOf([
      [0, 1, 2],
      [1, 0, 5],
      [2, 5, 0],
    ]);
    const onNote = vi.fn();
    expect(await newickOf(matrix, { onNote })).toBe("(a:0,b:2,c:3);\n");
    expect(onNote.mock.calls).toEqual([[expect.stringContaining("1 negative branch length became 0")]]);
    expect(await newickOf(matrix, { negativeLengths: "move" })).toBe("(a:0,b:1,c:2);\n");
    expect(await newickOf(matrix, { negativeLengths: "keep" })).toBe("(a:-1,b:2,c:3);\n");
  });

  it("has a lineage, and is reproduced", async () => {
    const options = { matrix: "points", name: "kept", method: "upgma", asDistance: "2 * x" };
    await tree(test.workspace, options);
    expect((await lineage(test.workspace, { name: "kept" })).steps.map(({ operation }) => operation)).toEqual(
      expect.arrayContaining(["tree", "run"]),
    );
    const { steps } = await reproduce(test.workspace, { name: "kept", data: test.folder });
    expect(steps.at(-1)).toMatchObject({ operation: "tree", state: "identical" });
    expect(await readTree(test.workspace, "kept.again")).toEqual(await readTree(test.workspace, "kept"));
    await expectRefusal("points", { name: "kept" }, /kept/);
  });

  it("shows its progress, and leaves nothing when it is stopped", async () => {
    const due = vi.spyOn(Pace.prototype, "isDue", "get").mockReturnValue(true);
    const [controller, before] = [new AbortController(), readdirSync(test.folder)];
    const onProgress = ({ task }) => task === "joining neighbours" && controller.abort();
    const options = { matrix: "points", name: "stopped", out: test.path("stopped.nwk"), onProgress };
    const attempt = tree(test.workspace, { ...options, signal: controller.signal }).finally(() => due.mockRestore());
    await expect(attempt).rejects.toMatchObject({ kind: "interrupted" });
    expect(readdirSync(test.folder)).toEqual(before);
    await expect(readTree(test.workspace, "stopped")).rejects.toThrow("there is no tree");
  });
});

describe("a matrix that is not of distances", () => {
  it("is refused as a similarity until it is converted", async () => {
    const matrix = await matrixOf(
      changed((value) => 100 - value),
      { score: "similarity" },
    );
    await expectRefusal(matrix, {}, /are similarities/);
    await expectRefusal(matrix, { score: "distance" }, /a diagonal of 0.*"a" against "a" is 100/);
    await expectRefusal(matrix, { asDistance: "101 - x" }, /a diagonal of 0/);
    expect(await newickOf(matrix, { asDistance: "100 - x" })).toBe(NEWICK);
  });

  it("is refused as asymmetric until it is symmetrised", async () => {
    const matrix = await matrixOf(changed((value, i, j) => value + Math.sign(i - j)));
    await expectRefusal(matrix, {}, /not symmetric: "a" against "b" is 7, and the reverse is 9/);
    expect(await newickOf(matrix, { symmetrise: "mean" })).toBe(NEWICK);
  });

  it.each(["nj", "upgma"])("is refused by the cell that is missing, infinite or negative: %s", async (method) => {
    await expectRefusal(await matrixOf(withPair("")), { method }, /"b" against "d" has none/);
    await expectRefusal(await matrixOf(withPair("inf")), { method }, /finite.*"b" against "d" is inf/);
    await expectRefusal(await matrixOf(withPair("-inf")), { method }, /0 or more.*"b" against "d" is -inf/);
    await expectRefusal(await matrixOf(withPair(-0.5)), { method }, /0 or more.*"b" against "d" is -0.5/);
    await expectRefusal("m0", { method, where: "x < 10" }, /"c" against "d" has none/);
  });

  it("passes where only rounding is amiss, or the diagonal is empty", async () => {
    const rounded = await matrixOf([
      [1e-7, -1e-7, 2],
      [-1e-7, 0, 2],
      [2, 2, -1e-7],
    ]);
    expect(await newickOf(rounded, { negativeLengths: "keep" })).toBe("(a:0,b:0,c:2);\n");
    expect(await newickOf(await matrixOf(changed((_, i, j) => (i === j ? "" : undefined))))).toBe(NEWICK);
  });

  it("takes --fill for the pairs without a value, and says how many", async () => {
    const [matrix, onNote] = [await matrixOf(withPair("")), vi.fn()];
    expect(await newickOf(matrix, { fill: 9, onNote })).toBe(NEWICK);
    expect(onNote.mock.calls).toEqual([[expect.stringMatching(/9 stands for 1 pair .* up to 10 apart/)]]);
    await expectRefusal(matrix, { fill: -1 }, /no distance/);
    await expectRefusal("points", { fill: 1e39 }, /no distance/);
  });

  it("is refused if it is filtered, has failed cells or compares two sets", async () => {
    const a = test.path("points.csv");
    const body = "if (a[0] + b[0] === 13) throw new Error('unlucky'); return Math.hypot(a[0] - b[0], a[1] - b[1]);";
    const using = test.write("fails.mjs", `export function compare(a, b) { ${body} }`);
    await run(test.workspace, { a, using, name: "failing", dtype: "float32" });
    await run(test.workspace, { a, using: "euclidean", name: "near", threshold: 6 });
    await run(test.workspace, { a, b: test.write("other.csv", "id,x,y\nu,5,5\n"), using: "euclidean", name: "two" });
    await expectRefusal("failing", { symmetrise: "min" }, /"[st]" against "[st]" failed.*unlucky/);
    await expectRefusal("near", {}, /has only some/);
    await expectRefusal("two", {}, /compares two sets/);
    expect(await newickOf("failing", { fill: Math.hypot(5, 5) })).toBe(await newickOf("points"));
    expect(await newickOf("near", { fill: 6 })).toBe(await newickOf("points", { asDistance: "min(x, 6)" }));
  });
});

it("refuses files that cannot be written, before any work", async () => {
  await expectRefusal("points", { fill: 77, out: test.path("tree.svg") }, /Newick/);
  await expectRefusal("points", { fill: 77, heatMap: test.path("figure.pdf") }, /not the name of a figure/);
  await expectRefusal("points", { fill: 77, heatMap: test.path("nowhere", "f.svg") }, /no folder/);
});

it("refuses more items than it can hold, before it reads them", async () => {
  const name = "vast";
  const a = test.write(
    "vast.npy",
    npyOf(
      Float32Array.from({ length: 2 * 92_001 }, (_, at) => at),
      [92_001, 2],
    ),
  );
  await run(test.workspace, { a, using: "euclidean", name, pairs: [["0", "1"]] });
  await expectRefusal(name, { fill: 1 }, /up to 92,000 items, not 92,001/);
  const memory = vi.spyOn(process, "constrainedMemory").mockReturnValue(100);
  await expectRefusal("points", { fill: 78 }, /needs .* of memory/).finally(() => memory.mockRestore());
});

describe("the heat map", () => {
  async function figureOf(matrix, options) {
    await tree(test.workspace, { matrix, heatMap: test.path("figure.svg"), ...options });
    const svg = new DOMParser().parseFromString(read("figure.svg"), "image/svg+xml");
    const png = Buffer.from(svg.querySelector("image").getAttribute("href").split(",")[1], "base64");
    const { data, info } = await sharp(png).raw().toBuffer({ resolveWithObject: true });
    const at = (share) => Math.floor(share * info.width);
    return {
      texts: Array.from(svg.querySelectorAll("text"), (text) => text.textContent),
      colourAt: (down, across) => data.readUIntBE(3 * (at(down) * info.width + at(across)), 3),
    };
  }
  /** The ends and the middle of viridis. */
  const [BRIGHT, MIDDLE, DARK] = [0xfde725, 0x21918c, 0x440154];

  it("has the cells that the tree was built from, in the order of its names", async () => {
    const ids = ['<script>"&\u0007</script>', "b", "007", `${"x".repeat(60)}.fasta`];
    const table = [
      [100, 95, 100, 90],
      [95, 100, 95, ""],
      [100, 95, 100, 90],
      [90, "", 90, 100],
    ];
    const matrix = await matrixOf(table, { ids, score: "similarity" });
    const { texts, colourAt } = await figureOf(matrix, { method: "upgma", asDistance: "100 - x", fill: 10 });
    const names = ['<script>"& </script>', "007", "b", `${"x".repeat(22)}…${"x".repeat(15)}.fasta`];
    expect(texts.slice(0, 8)).toEqual([...names, ...names]);
    expect(texts).toContain(`distance: 100 - ${matrix}`);
    const middles = [1 / 8, 3 / 8, 5 / 8, 7 / 8];
    expect(middles.map((across) => colourAt(1 / 8, across))).toEqual([BRIGHT, BRIGHT, expect.any(Number), DARK]);
    expect(middles.map((across) => colourAt(5 / 8, across))).toEqual([
      colourAt(1 / 8, 5 / 8),
      colourAt(3 / 8, 5 / 8),
      BRIGHT,
      DARK,
    ]);
    expect(Math.abs((colourAt(5 / 8, 1 / 8) >> 8) - (MIDDLE >> 8))).toBeLessThanOrEqual(1);
  });

  it("is reduced for many items, which it counts and does not name", async () => {
    const random = seeded(5);
    const values = Float32Array.from({ length: 2 * 1500 }, (_, at) => (at % 6 === 0 ? 10_000 : 0) + random());
    await run(test.workspace, {
      a: test.write("many.npy", npyOf(values, [1500, 2])),
      using: "manhattan",
      name: "many",
    });
    const { texts, colourAt } = await figureOf("many");
    expect(texts).toEqual(expect.arrayContaining(["1,500 items, each pixel a mean", "manhattan distance"]));
    expect(texts.length).toBeLessThan(20);
    const places = [0.01, 0.33, 0.34, 0.99];
    expect(places.map((across) => colourAt(0.1, across))).toEqual([BRIGHT, BRIGHT, DARK, DARK]);
    expect(places.map((across) => colourAt(0.9, across))).toEqual([DARK, DARK, BRIGHT, BRIGHT]);
  });
});

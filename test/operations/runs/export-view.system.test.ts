import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cluster, exportAnswer, exportMatrix, importMatrix, run } from "../../../index.js";
import { refusal } from "../../formats/support.js";
import { createTestWorkspace } from "../../support/catalog.js";

const SIZE = 9;
const PLACES = [...Array(SIZE).keys()];
const NONE = Number.NaN;

/** A percentage, with ties and with cells that have none, and a count. Every sum and half of them is exact. */
const cellOf = (a, b, skew, isWhole) =>
  a === b
    ? [100, 4]
    : [(a * b) % 7 === 3 && !isWhole ? NaN : 96 - 4 * ((a * b + 3 * (a + b) + skew * a) % 17), (a + b + skew * b) % 5];
const isListed = (a, b) => (a + b) % 3 > 0;

const STORED = {
  "even-dense": { skew: 0 },
  "skewed-dense": { skew: 2 },
  "skewed-listed": { skew: 2, isListed },
  "even-threshold": { skew: 0, threshold: 60 },
  "skewed-threshold": { skew: 2, threshold: 60 },
  "skewed-whole-threshold": { skew: 2, threshold: 60, isWhole: true },
  "even-top": { skew: 0, topK: 5 },
  "skewed-both": { skew: 2, topK: 3, threshold: 60 },
  "even-listed-top": { skew: 0, isListed, topK: 4, threshold: 44 },
};

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
  const a = box.write("items.csv", `id,n\n${PLACES.map((place) => `i${place},${place}\n`).join("")}`);
  const pairs = PLACES.flatMap((row) => PLACES.filter((at) => isListed(row, at)).map((at) => [`i${row}`, `i${at}`]));
  for (const [name, { skew, isWhole = false, isListed: listed, ...filter }] of Object.entries(STORED)) {
    const code = `export const compare = ([a], [b]) => (${String(cellOf)})(a, b, ${skew}, ${isWhole});`;
    await run(box.workspace, {
      a,
      name,
      using: box.write(`f${skew}-${isWhole}.mjs`, code),
      values: ["ani", "mapped"],
      score: "similarity",
      symmetric: skew === 0,
      pairs: listed && pairs,
      workers: 1,
      cores: 1,
      ...filter,
    });
  }
}, 240_000);
afterAll(() => box.remove());

const gridOf = (cell) => PLACES.map((row) => PLACES.map((column) => cell(row, column)));

/** The columns that a filter keeps of a row, in the order of a list. */
function keptOf(cells, row, sign, { topK, threshold = sign * Infinity }, isSymmetric) {
  const passing = PLACES.filter((at) => sign * cells[at] <= sign * threshold);
  if (topK === undefined) return passing.filter((at) => !isSymmetric || at !== row);
  const others = passing.filter((at) => at !== row);
  return others.sort((a, b) => sign * (cells[a] - cells[b]) || a - b).slice(0, topK);
}

/** What the options make of the function's true values, as if the run had kept them all. */
function modelOf(stored, { where, asDistance, symmetrise, fill, topK, threshold }) {
  const { skew, isWhole, isListed: listed = () => true } = stored;
  const converted = gridOf((row, column) => {
    const [ani, mapped] = cellOf(row, column, skew, isWhole);
    if (!listed(row, column) || (where && mapped < 1)) return NONE;
    return asDistance ? 100 - ani : ani;
  });
  const joined = gridOf((row, column) => {
    const both = [converted[row][column], converted[column][row]].filter((each) => !Number.isNaN(each));
    if (!symmetrise || both.length === 0) return converted[row][column];
    return symmetrise === "mean" ? (both[0] + both.at(-1)) / 2 : Math[symmetrise](...both);
  });
  const filled = (grid) =>
    gridOf((row, column) => {
      if (fill === undefined || !Number.isNaN(grid[row][column])) return grid[row][column];
      return asDistance && row === column ? 0 : fill;
    });
  const cells = filled(joined);
  const isFiltered = topK !== undefined || threshold !== undefined;
  const isSymmetric = isFiltered && (skew === 0 || symmetrise !== undefined);
  const lists = PLACES.map((row) => keptOf(cells[row], row, asDistance ? 1 : -1, { topK, threshold }, isSymmetric));
  const has = (row, column) => lists[row].includes(column) || (symmetrise && lists[column].includes(row));
  const kept = gridOf((row, column) => (has(row, column) ? cells[row][column] : NONE));
  const isOnce = isSymmetric && topK === undefined;
  return {
    grid: filled(kept),
    sparse: gridOf((row, column) => (row === column && topK && asDistance ? 0 : kept[row][column])),
    pairs: lists.flatMap((list, row) =>
      list.filter((at) => !isOnce || at > row).map((at) => [row, at, cells[row][at]]),
    ),
  };
}

async function linesOf(name, out, options) {
  await exportMatrix(box.workspace, name, { out: box.path(out), ...options });
  return readFileSync(box.path(out), "utf8").trimEnd().split("\n");
}

const numbersOf = (line) => line.split(/\s+/).map((word) => Number(word.replace(/^i/, "")));

async function exportsOf(name, options) {
  const table = await linesOf(name, "grid.tsv", { ...options, format: "tsv" });
  const [sizes, ...entries] = (await linesOf(name, "m.mtx", options)).slice(2).map(numbersOf);
  expect(sizes).toEqual([SIZE, SIZE, entries.length]);
  const sparse = gridOf(() => NONE);
  for (const [row, column, value] of entries) sparse[row - 1][column - 1] = value;
  expect(sparse.flat().filter(Number.isFinite)).toHaveLength(entries.length);
  const pairs = (await linesOf(name, "m.pairs", options)).slice(1).map((line) => numbersOf(line).slice(0, 3));
  // A pair that lacks the first of its values still has a line.
  const valued = pairs.filter(([, , value]) => !Number.isNaN(value));
  return { grid: table.slice(1).map((line) => numbersOf(line).slice(1)), sparse, pairs: valued };
}

function* combinations() {
  const conversions = [
    {},
    { where: "mapped >= 1" },
    { asDistance: "100 - x" },
    { symmetrise: "max" },
    { fill: 1 },
    { asDistance: "100 - x", symmetrise: "min", fill: 99 },
    { where: "mapped >= 1", asDistance: "100 - x", symmetrise: "mean" },
    { asDistance: "100 - x", symmetrise: "max" },
  ];
  for (const each of conversions) {
    const [strict, loose] = each.asDistance ? [24, 48] : [76, 52];
    for (const filter of [{ threshold: strict }, { threshold: loose }, { topK: 2 }, { topK: 3, threshold: strict }])
      yield { ...each, ...filter };
  }
}

const ALL = [...combinations()];

test.each(["even-dense", "skewed-dense", "skewed-listed"])("%s is converted, and then filtered", async (name) => {
  const unfiltered = [{ where: "mapped >= 1", asDistance: "100 - x", symmetrise: "mean", fill: 99 }, { fill: 1 }];
  const closeFill = [
    { fill: 90, topK: 3 },
    { fill: 90, threshold: 80 },
    { asDistance: "100 - x", fill: 2, topK: 3 },
  ];
  for (const options of [...ALL, ...unfiltered, ...closeFill])
    expect(await exportsOf(name, options), JSON.stringify(options)).toEqual(modelOf(STORED[name], options));
});

test.each([
  ["even-threshold", 16],
  ["skewed-whole-threshold", 14],
  // It has empty cells, so a direction that it lacks is not known to be the farther.
  ["skewed-threshold", 12],
  ["even-top", 16],
  ["skewed-both", 9],
  ["even-listed-top", 30],
])("a filter on %s gives what every cell would, or is refused", async (name, least) => {
  const { topK, threshold } = STORED[name];
  let answered = 0;
  for (const options of ALL) {
    const own = topK && threshold ? { topK, threshold: options.asDistance ? 100 - threshold : threshold } : {};
    const got = await exportsOf(name, options).catch((error) => error);
    if (got instanceof Error) expect(got.message, JSON.stringify(options)).toMatch(/holds only/);
    else {
      expect(got, JSON.stringify(options)).toEqual(modelOf(STORED[name], { ...own, ...options }));
      answered++;
    }
  }
  expect(answered).toBeGreaterThanOrEqual(least);
});

test("a direction that was dropped may have failed --where, and left the other to stand alone", async () => {
  const options = { symmetrise: "min", threshold: 76 };
  const alone = { ...options, where: "x >= 70" };
  const name = "skewed-whole-threshold";
  expect(await exportsOf(name, options)).toEqual(modelOf(STORED[name], options));
  expect(modelOf(STORED[name], alone)).not.toEqual(modelOf(STORED[name], options));
  expect(await refusal(linesOf(name, "m.mtx", alone))).toMatch(/its min with the reverse is not known/);
  expect(await refusal(linesOf("skewed-threshold", "m.mtx", options))).toMatch(/its min with the reverse is not known/);
});

test("a formula of other values cannot be filtered once cells are gone", async () => {
  const options = { asDistance: "100 - x + mapped", threshold: 10 };
  expect(await refusal(linesOf("even-threshold", "m.mtx", options))).toMatch(/a formula of other values/);
});

test("a stored top-k keeps each row's own list, unless it is symmetrised", async () => {
  const own = await exportsOf("even-top", { asDistance: "100 - x" });
  expect(own).toEqual(modelOf(STORED["even-top"], { asDistance: "100 - x", topK: 5 }));
  const options = { asDistance: "100 - x", symmetrise: "mean" };
  const { grid, sparse } = modelOf(STORED["even-top"], { ...options, topK: 5 });
  const pairs = gridOf((row, column) => [row, column, grid[row][column]]).flat();
  expect(grid).not.toEqual(own.grid);
  expect(await exportsOf("even-top", options)).toEqual({
    grid,
    sparse,
    pairs: pairs.filter(([row, column, value]) => row < column && !Number.isNaN(value)),
  });
});

test.each(Object.keys(STORED))("--where alone only takes lines away from the pairs of %s", async (name) => {
  for (const filter of STORED[name].topK ? [{}] : [{}, { threshold: 70 }]) {
    const [header, ...lines] = await linesOf(name, "all.pairs", filter);
    const meeting = lines.filter((line) => numbersOf(line)[3] >= 2);
    expect(meeting.length).toBeLessThan(lines.length);
    expect(await linesOf(name, "some.tsv", { ...filter, where: "mapped >= 2" })).toEqual([header, ...meeting]);
  }
});

test("a converted value has a column of its own, and a fill makes a table whole", async () => {
  const headerOf = async (options) => (await linesOf("even-threshold", "m.csv", options))[0];
  expect(await headerOf({ asDistance: "100 - x" })).toBe("row,column,value");
  expect(await headerOf({ symmetrise: "min" })).toBe("row,column,ani");
  expect(await headerOf({ fill: 0 })).toMatch(/^id,i0,i1/);
});

describe.each(["phylip", "lsmat"])("%s", (format) => {
  const out = `m.${format}`;
  const cellsOf = async (name, options) =>
    (await linesOf(name, out, options)).slice(1).map((line) => numbersOf(line).slice(1));
  async function imported(name, rows) {
    const text = rows.map((cells, at) => `i${at},${cells.join()}\n`).join("");
    const file = box.write(`${name}.csv`, `id,i0,i1,i2\n${text}`);
    await importMatrix(box.workspace, { name, file, score: "distance" });
    return name;
  }

  test("asks for each flag that it needs, and then has the distances", async () => {
    const options = {};
    for (const [flag, option] of [
      ["--as-distance", { asDistance: "100 - x" }],
      ["--fill", { fill: 99 }],
      ["--symmetrise", { symmetrise: "min" }],
    ]) {
      expect(await refusal(cellsOf("skewed-threshold", options))).toContain(flag);
      expect(existsSync(box.path(out))).toBe(false);
      Object.assign(options, option);
    }
    const { grid } = modelOf(STORED["skewed-threshold"], { ...options, threshold: 40 });
    expect(await cellsOf("skewed-threshold", options)).toEqual(grid);
    expect(await refusal(cellsOf("even-dense", { asDistance: "100 - x" }))).toMatch(/has no value\n.*--fill/);
    const mirrored = modelOf(STORED["even-top"], { ...options, topK: 5 }).grid;
    expect(await cellsOf("even-top", { ...options, symmetrise: undefined })).toEqual(mirrored);
  });

  test("takes distances that prove symmetric, with their rounding taken out, and no others", async () => {
    const rounded = await imported("rounded", [
      [2e-16, 0.1, 0.2],
      [0.1 + 2e-16, 0, 0.3],
      [0.2, 0.3, -1e-16],
    ]);
    expect(await cellsOf(rounded)).toEqual([
      [0, 0.1, 0.2],
      [0.1, 0, 0.3],
      [0.2, 0.3, 0],
    ]);
    const lopsided = await imported("lopsided", [
      [0, 1, 1],
      [1, 0, 1],
      [1, 1.01, 0],
    ]);
    await expect(cellsOf(lopsided)).rejects.toThrow('"i1" against "i2" is 1, and the reverse is 1.01');
    const raised = await imported("raised", [
      [0, 1, 1],
      [1, 0.01, 1],
      [1, 1, 0],
    ]);
    await expect(cellsOf(raised)).rejects.toThrow('"i1" against "i1" is 0.01');
    const endless = await imported("endless", [
      [0, 1, "inf"],
      [1, 0, 1],
      ["inf", 1, 0],
    ]);
    await expect(cellsOf(endless)).rejects.toThrow('"i0" against "i2" is inf');
    expect((await cellsOf(endless, { asDistance: "min(x, 10)" }))[0]).toEqual([0, 1, 10]);
  });
});

test("condensed takes an asymmetric or a filtered matrix once it is told how", async () => {
  const out = box.path("half.npy");
  const write = (options) => exportMatrix(box.workspace, "skewed-threshold", { out, format: "condensed", ...options });
  expect(await refusal(write({ fill: 1, symmetrise: "max" }))).toContain("--as-distance");
  const asDistance = "100 - x";
  expect(await refusal(write({ asDistance }))).toContain("--fill");
  expect(await refusal(write({ asDistance, fill: 99 }))).toContain("--symmetrise");
  const view = { asDistance, fill: 99, symmetrise: "min" };
  await write(view);
  const { grid } = modelOf(STORED["skewed-threshold"], { ...view, threshold: 40 });
  const values = new Float64Array(new Uint8Array(readFileSync(out).subarray(128)).buffer);
  expect([...values]).toEqual(grid.flatMap((cells, row) => cells.slice(row + 1)));
});

test("stored clusters are exported as their own command writes them", async () => {
  const out = box.path("made.tsv");
  await cluster(box.workspace, { matrix: "even-dense", threshold: 90, name: "groups", out });
  expect(await box.json(["export", "groups", "--out", "again.tsv"])).toMatchObject({ kind: "clusters" });
  expect(readFileSync(box.path("again.tsv"), "utf8")).toBe(readFileSync(out, "utf8"));
  expect(await refusal(exportAnswer(box.workspace, "groups", { out: box.path("g.npy") }))).toMatch(/table of clusters/);
  expect(await box.pairgrid(["export", "groups", "--out", "g.tsv", "--as-distance", "1 - x"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--as-distance does not apply to groups"),
  });
});

import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { followLeaders } from "../../../analysis/clustering/leaders.js";
import { Links } from "../../../analysis/clustering/links.js";
import { Pace } from "../../../analysis/pace.js";
import { sparseBothWays } from "../../../analysis/view/both-ways.js";
import { openView } from "../../../analysis/view/view.js";
import {
  cluster,
  deleteData,
  lineage,
  list,
  neighbours,
  openMatrix,
  quality,
  readClusters,
  reproduce,
  run,
} from "../../../index.js";
import { sequence } from "../../../store/matrix/stored-order.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { seeded } from "../../support/random.js";
import { DEFINITIONS, firstMembers, greedy } from "../clustering/definitions.js";

const random = seeded(18);
const points = Array.from({ length: 60 }, (_, item) => [4 * (item % 3) + 3 * random(), 3 * random()]);
const ids = points.map((_, item) => `p${item}`);
const worth = points.map(() => Math.round(20 * random()));
const tableOf = (value) => points.map((_, i) => points.map((_, j) => value(i, j)));
const apart = tableOf((i, j) => Math.hypot(points[i][0] - points[j][0], points[i][1] - points[j][1]));
/** As the function of `skew.mjs`: a percentage, of which one direction is a little lower. */
const skewed = tableOf((i, j) => 100 - 5 * apart[i][j] - (points[i][0] > points[j][0] ? 1 : 0));
const isListed = (i, j) => apart[i][j] < 2;
const METHODS = Object.keys(DEFINITIONS);

let test;
let a;
beforeAll(async () => {
  test = await createTestWorkspace();
  const rows = points.map(([x, y], item) => [ids[item], `g${item % 3}`, x, y].join());
  a = test.write("points.csv", ["id,label,x,y", ...rows, ""].join("\n"));
  test.write("worth.csv", ["name;worth", ...ids.map((id, item) => `${id};${worth[item]},5`).reverse(), ""].join("\n"));
  const distance = "const d = Math.hypot(a[0] - b[0], a[1] - b[1]);";
  const plain = test.write("plain.mjs", `export function compare(a, b) { ${distance} return d; }`);
  const skew = test.write(
    "skew.mjs",
    `export function compare(a, b) { ${distance} return [100 - 5 * d - (a[0] > b[0] ? 1 : 0), d]; }`,
  );
  const pairs = ids.flatMap((row, i) =>
    ids.slice(0, i).flatMap((column, j) => (isListed(i, j) ? [[row, column]] : [])),
  );
  const skewing = { using: skew, values: ["ani", "gap"], score: "similarity" };
  const runs = {
    dense: {},
    near: { threshold: 1.5 },
    top: { topK: 25 },
    few: { topK: 3 },
    listed: { pairs },
    within: { within: "label" },
    undeclared: { using: plain },
    "one-way": { using: plain, pairs },
    skewed: skewing,
    "skewed-near": { ...skewing, threshold: 90 },
  };
  for (const [name, options] of Object.entries(runs))
    await run(test.workspace, { a, using: "euclidean", name, ...options });
});
afterAll(() => test.remove());

async function clustersOf(matrix, options) {
  return readClusters(test.workspace, (await cluster(test.workspace, { matrix, ...options })).name);
}

async function expectClusters(matrix, options, table, threshold = options.threshold) {
  const { clusters } = await clustersOf(matrix, options);
  const expected = firstMembers(DEFINITIONS[options.method](table, threshold));
  expect(new Set(expected).size).toBeGreaterThan(1);
  expect(firstMembers(clusters), `${matrix} ${JSON.stringify(options)}`).toEqual(expected);
}

const refusal = (message, advice = "") => ({
  kind: "input",
  message: expect.stringContaining(message),
  advice: expect.stringContaining(advice),
});
const expectRefusal = (matrix, options, ...texts) =>
  expect(cluster(test.workspace, { matrix, ...options })).rejects.toMatchObject(refusal(...texts));

describe("cluster", () => {
  it.each(METHODS)("gives %s as it is defined, from every kind of matrix", async (method) => {
    for (const threshold of [0.7, 1.1]) {
      for (const matrix of ["dense", "undeclared"]) await expectClusters(matrix, { method, threshold }, apart);
      if (method === "average") continue;
      for (const matrix of ["near", "top", "listed", "one-way"])
        await expectClusters(matrix, { method, threshold }, apart);
      await expectClusters(
        "within",
        { method, threshold },
        tableOf((i, j) => (i % 3 === j % 3 ? apart[i][j] : Infinity)),
      );
    }
  });

  it("averages over pairs with no value only when told what they stand for", async () => {
    const options = { method: "average", threshold: 1.45 };
    await expectRefusal("near", options, "needs a value for every pair", "without --threshold");
    await expectRefusal("dense", { ...options, where: "x < 2" }, '"p0" against "p1" has none', "--fill");
    await expectRefusal("near", { ...options, fill: 1 }, "--fill 1 is within --threshold");
    await expectClusters(
      "near",
      { ...options, fill: 1.6 },
      tableOf((i, j) => (apart[i][j] <= 1.5 ? apart[i][j] : 1.6)),
    );
    const filled = tableOf((i, j) => (isListed(i, j) ? apart[i][j] : 4));
    await expectClusters("listed", { ...options, fill: 4 }, filled);
    await expectClusters("dense", { ...options, where: "x < 2", fill: 4 }, filled);
  });

  it("refuses where the filter may have dropped a link, and names the run that would not", async () => {
    await expectRefusal("near", { threshold: 1.6 }, "only the cells that pass 1.5", "--threshold 1.6");
    await expectRefusal("few", { threshold: 1 }, "may have more neighbours", "--threshold 1 and no --top-k");
    await expectRefusal(
      "skewed-near",
      { threshold: 0.11, asDistance: "1 - x / 100", symmetrise: "min" },
      "not all the pairs within 0.11",
    );
    await expectRefusal("skewed-near", { threshold: 1, value: "gap" }, "was filtered by ani");
    // Lists that are all cut still prove that everything is one component.
    expect(await cluster(test.workspace, { matrix: "top", threshold: 100 })).toMatchObject({ clusters: 1 });
    await expectRefusal("top", { threshold: 100, method: "butina" }, "may have more neighbours");
  });

  it("joins two directions only as it is told, and in the units of the distance", async () => {
    await expectRefusal("skewed", { threshold: 95 }, "is not symmetric", "--symmetrise");
    await expectRefusal("skewed-near", { threshold: 95 }, "is not symmetric", "--symmetrise");
    const joins = { mean: (x, y) => (x + y) / 2, min: Math.min, max: Math.max };
    for (const [symmetrise, join] of Object.entries(joins)) {
      for (const matrix of ["skewed", "skewed-near"]) {
        const costs = tableOf((i, j) => -join(skewed[i][j], skewed[j][i]));
        await expectClusters(matrix, { method: "butina", threshold: 95, symmetrise }, costs, -95);
        const distances = tableOf((i, j) => join(1 - skewed[i][j] / 100, 1 - skewed[j][i] / 100));
        await expectClusters(
          matrix,
          { method: "complete", threshold: 0.06, symmetrise, asDistance: "1 - x/100" },
          distances,
        );
      }
    }
    // At the run's own threshold, one direction of some pairs was not kept.
    await expectRefusal("skewed-near", { threshold: 90, symmetrise: "mean" }, "its mean with the reverse is not known");
    await expectClusters(
      "skewed-near",
      { method: "butina", threshold: 90, symmetrise: "min" },
      tableOf((i, j) => -Math.min(skewed[i][j], skewed[j][i])),
      -90,
    );
    await expectClusters(
      "skewed",
      { method: "greedy", threshold: 50, where: "gap <= 1", symmetrise: "mean" },
      apart,
      1,
    );
    await expectClusters("skewed:gap", { method: "greedy", threshold: 1, score: "distance" }, apart);
  });

  it("takes representatives by a column, and else by their neighbours", async () => {
    const labels = [test.path("worth.csv")];
    for (const [prefer, sign] of [
      ["Worth", -1],
      ["worth:lowest", 1],
    ]) {
      const order = [...ids.keys()].sort((i, j) => sign * (worth[i] - worth[j]) || i - j);
      const led = await clustersOf("near", { method: "greedy", threshold: 1, prefer, labels });
      expect(led.clusters.map((number) => led.representatives[number])).toEqual(greedy(apart, 1, order));
      const { clusters, representatives } = await clustersOf("near", { threshold: 0.7, prefer, labels });
      expect(representatives).toEqual(
        representatives.map((_, number) => order.find((item) => clusters[item] === number)),
      );
    }
    const degrees = apart.map((row) => row.filter((value) => value <= 0.7).length);
    const central = [...ids.keys()].sort((i, j) => degrees[j] - degrees[i] || i - j);
    for (const method of ["components", "average"]) {
      const { clusters, representatives } = await clustersOf("dense", { method, threshold: 0.7 });
      expect(representatives).toEqual(
        representatives.map((_, number) => central.find((item) => clusters[item] === number)),
      );
    }
    await expectRefusal("near", { threshold: 1, prefer: "label" }, 'has "g0" for "p0"');
    await expectRefusal("near", { threshold: 1, prefer: "worth" }, 'no column "worth"', "--labels");
  });

  it("gives the same in several passes when memory is short", async () => {
    const open = async (name, options = {}) =>
      openView(test.workspace, await openMatrix(test.workspace, name), options, { pace: new Pace(), symmetry: true });
    const links = new Links(await open("near"), 1, false, 0);
    expect([...(await followLeaders(links, sequence(60), await links.degrees(), 20))]).toEqual(greedy(apart, 1));
    const { matrix, conversion } = await open("skewed-near");
    const rowsOf = async (bandCells) => {
      const rows = [];
      for await (const band of sparseBothWays(matrix, conversion, "all", bandCells))
        for (const { row, columns, forward, backward } of band.rows)
          rows.push([row, ...columns, ...forward, ...backward.subarray(0, columns.length)]);
      return rows;
    };
    expect(await rowsOf(50)).toEqual(await rowsOf());
  });

  it("writes a table, and keeps a dataset that can be traced, repeated and deleted", async () => {
    const command = [
      "cluster",
      "dense",
      "--threshold",
      "0.6",
      "--min-size",
      "3",
      "--name",
      "blobs",
      "--out",
      "blobs.tsv",
    ];
    const result = await test.json([...command, "--prefer", "worth", "--labels", "worth.csv"]);
    const { clusters, representatives } = await readClusters(test.workspace, "blobs");
    const whole = firstMembers(DEFINITIONS.components(apart, 0.6));
    expect(firstMembers(clusters)).toEqual(
      whole.map((key) => (whole.filter((each) => each === key).length < 3 ? -1 : key)),
    );
    expect(result).toMatchObject({
      name: "blobs",
      items: 60,
      noise: clusters.filter((each) => each < 0).length,
      label: "label",
    });
    const lines = ids.map((id, item) => `${id}\t${clusters[item]}\t${ids[representatives[clusters[item]]] ?? ""}\n`);
    expect(readFileSync(test.path("blobs.tsv"), "utf8")).toBe(["id\tcluster\trepresentative\n", ...lines].join(""));
    expect(await list(test.workspace)).toContainEqual(expect.objectContaining({ name: "blobs", kind: "clusters" }));
    const graph = await lineage(test.workspace, { name: "blobs" });
    expect(graph.steps.map(({ operation }) => operation)).toEqual(["run", "cluster"]);
    expect(graph.nodes.map(({ sha256 }) => sha256?.length)).toEqual([64, 64, 64, 64]);
    expect(await reproduce(test.workspace, { name: "blobs" })).toMatchObject({ identical: true });
    expect((await test.pairgrid(command)).stderr).toContain("in use for different work");
    await expect(deleteData(test.workspace, { name: "dense", yes: true })).rejects.toThrow("needed by");
    await deleteData(test.workspace, { name: "blobs", yes: true });
    await expect(readClusters(test.workspace, "blobs")).rejects.toThrow("no clusters named");
  });

  it("lends its clusters as labels, with noise left out, to a report that can be repeated", async () => {
    await cluster(test.workspace, { matrix: "near", method: "dbscan", threshold: 0.8, name: "kinds" });
    const keys = DEFINITIONS.dbscan(apart, 0.8);
    const pairs = keys.flatMap((key, i) =>
      keys.slice(0, i).flatMap((other) => (key < 0 || other < 0 ? [] : [key === other])),
    );
    const out = test.path("by-kinds");
    const [result] = await quality(test.workspace, { matrices: ["dense"], labels: ["kinds"], resamples: 0, out });
    const genuine = pairs.filter(Boolean).length;
    expect([keys.includes(-1), result]).toMatchObject([true, { genuine, impostor: pairs.length - genuine }]);
    expect((await lineage(test.workspace, { name: out })).nodes.map(({ name }) => name)).toContain("kinds");
    expect(await reproduce(test.workspace, { name: out, out: test.path("again") })).toMatchObject({ identical: true });
    const again = await cluster(test.workspace, {
      matrix: "dense",
      method: "dbscan",
      threshold: 0.8,
      labels: ["kinds"],
    });
    expect(again).toMatchObject({ label: "cluster", adjustedRandIndex: 1 });
  });

  it("does not take an empty direction for a far one", async () => {
    const line = test.write("three.csv", "id,x\na,0\nb,1\nc,9\n");
    const using = test.write("one-sided.mjs", "export function compare([a], [b]) { return a > b ? null : b - a; }");
    await run(test.workspace, { a: line, using, name: "sided" });
    await run(test.workspace, { a: line, using, name: "sided-near", threshold: 5 });
    const options = { threshold: 2, symmetrise: "max" };
    expect((await clustersOf("sided", options)).clusters).toEqual([0, 0, 1]);
    await expectRefusal("sided-near", options, "its max with the reverse is not known");
    // As a float32, 0.1 is a little more than 0.1, and still within that threshold.
    const tenths = test.write("tenths.mjs", "export function compare([a], [b]) { return a > b ? 7 : (b - a) / 10; }");
    await run(test.workspace, { a: line, using: tenths, name: "tenths", threshold: 0.5, dtype: "float32" });
    await expectRefusal("tenths", { threshold: 0.1 }, "is not symmetric");
  });

  it("refuses failed cells and two sets, but not empty cells", async () => {
    const line = test.write("line.csv", "id,x\n=a,0\nb,1\nc,2\nd,4\n");
    const using = test.write(
      "holes.mjs",
      "export function compare([a], [b]) { if (a + b === 6) throw new Error('no'); return a + b === 3 ? null : Math.abs(a - b); }",
    );
    await run(test.workspace, { a: line, using, name: "holes" });
    await run(test.workspace, { a: line, b: line, using: "manhattan", name: "two", topK: 2 });
    await expectRefusal("holes", { threshold: 1 }, "2 failed cells", "--retry-failed");
    await cluster(test.workspace, { matrix: "holes", threshold: 1, fill: 9, out: test.path("holes.csv") });
    expect(readFileSync(test.path("holes.csv"), "utf8")).toBe(
      "id,cluster,representative\n'=a,0,'=a\nb,0,'=a\nc,1,c\nd,2,d\n",
    );
    await expectRefusal("two", { threshold: 1 }, "compares two sets");
    const notes = [];
    const found = await neighbours(test.workspace, { matrix: "holes", id: "c", onNote: (note) => notes.push(note) });
    expect([found, notes]).toEqual([[{ id: "=a", value: 2 }], [expect.stringContaining("1 failed cell")]]);
  });
});

describe("neighbours", () => {
  const closest = (item, wanted = () => true, table = apart, sign = 1) =>
    [...ids.keys()]
      .filter((other) => other !== item && wanted(other))
      .sort((i, j) => sign * (table[item][i] - table[item][j]))
      .map((other) => ({ id: ids[other], value: expect.closeTo(table[item][other], 4) }));
  const ask = (matrix, item, options) => neighbours(test.workspace, { matrix, id: ids[item], ...options });

  it.each([0, 31, 59])("finds those of item %i in every kind of matrix", async (item) => {
    const within = (most) => closest(item, (other) => apart[item][other] <= most);
    for (const matrix of ["dense", "near", "top", "listed", "within", "undeclared", "one-way"]) {
      expect(await ask(matrix, item, { threshold: 0.95 })).toEqual(within(0.95));
      expect(await ask(matrix, item, { topK: 2 })).toEqual(closest(item).slice(0, 2));
    }
    expect(await ask("dense", item)).toEqual(closest(item).slice(0, 10));
    expect(await ask("few", item)).toEqual(closest(item).slice(0, 3));
    expect(await ask("near", item)).toEqual(within(1.5));
    for (const matrix of ["listed", "one-way"]) expect(await ask(matrix, item)).toEqual(within(2));
    expect(await ask("skewed-near", item)).toEqual(closest(item, (other) => skewed[item][other] >= 90, skewed, -1));
    const turned = tableOf((i, j) => skewed[j][i]);
    expect(await ask("skewed", item, { column: true, topK: 99 })).toEqual(closest(item, undefined, turned, -1));
  });

  it("refuses what the matrix did not keep", async () => {
    await expect(ask("few", 0, { topK: 4 })).rejects.toMatchObject(refusal("may have more", "--top-k 4"));
    await expect(ask("few", 0, { threshold: 3 })).rejects.toMatchObject(refusal("may have more", "--threshold 3"));
    await expect(ask("near", 0, { threshold: 1.6 })).rejects.toMatchObject(refusal("may have more", "--threshold 1.6"));
    await expect(ask("near", 0, { id: "nobody" })).rejects.toMatchObject(refusal('no item "nobody"'));
  });

  it("finds the rows nearest to a column of another set", async () => {
    const b = test.write("probes.csv", `id,x,y\nfar,50,50\ntwin,${points[7].join()}\n`);
    await run(test.workspace, { a, b, using: "euclidean", name: "probed", threshold: 1 });
    expect(await test.json(["neighbours", "probed", "twin"])).toEqual([
      { id: "p7", value: 0 },
      ...closest(7, (other) => apart[7][other] <= 1),
    ]);
    expect((await test.pairgrid(["neighbours", "probed", "far"])).stdout).toBe("far has no neighbours.");
  });
});

import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { exportMatrix, fuse, heatMap, lineage, openMatrix, quality, reproduce, run, suspects } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";

let test;
beforeAll(async () => {
  test = await createTestWorkspace();
  const a = test.write("points.csv", "id,label,site,x\na,p,n,0\nb,p,n,1\nc,q,n,10\nd,q,s,12\ne,p,s,13\nf,,s,50\n");
  const using = test.write(
    "f.mjs",
    "export function compare([a], [b]) { if (a + b === 10) throw new Error('no'); return a + b === 12 ? null : -Math.abs(a - b); }",
  );
  await run(test.workspace, { a, using: "manhattan", name: "near" });
  await run(test.workspace, { a, using, name: "holes", score: "similarity", symmetric: true });
  await run(test.workspace, { a, using: "manhattan", name: "top", topK: 1 });
});
afterAll(() => test.remove());

it("counts and shows what it leaves out", async () => {
  const [near, holes] = await test.json(["quality", "near", "holes"]);
  expect(near).toMatchObject({
    name: "near",
    group: null,
    genuine: 4,
    impostor: 6,
    excluded: 5,
    rankOne: { hits: 3, probes: 5 },
  });
  expect(holes).toMatchObject({ genuine: 4, impostor: 4, excluded: 7, cells: { empty: 2, failed: 2 } });
  const { stdout } = await test.pairgrid(["quality", "holes"]);
  expect(stdout).toContain(
    "2 pairs without a value; 1 unlabelled item (5 pairs). The matrix has 2 empty and 2 failed cells.",
  );
});

it("writes a report with a lineage, also when a matrix supports few figures", async () => {
  const out = test.path("paper", "figures");
  const results = await quality(test.workspace, { matrices: ["near", "top"], by: "site", out });
  expect(results.map(({ name, group }) => `${name} ${group}`).join()).toBe(
    "near null,near n,near s,top null,top n,top s",
  );
  for (const name of ["roc", "det", "cmc", "histogram-near", "heat-map-near", "heat-map-top"]) {
    for (const extension of ["svg", "png", "csv"]) expect(existsSync(`${out}/${name}.${extension}`)).toBe(true);
  }
  expect(readFileSync(`${out}/quality.csv`, "utf8")).toContain("near,,rank_one,0.6,");
  const graph = await lineage(test.workspace, { name: out });
  expect(graph.steps.map(({ operation }) => operation)).toEqual(["run", "run", "quality"]);
  expect(readFileSync(`${out}/report.html`, "utf8")).toContain(graph.nodes.find(({ name }) => name === "near").sha256);
});

it("stores a fusion, and keeps its name for it", async () => {
  const options = { matrices: ["near", "holes"], name: "both", normalise: "none", weights: [1, 3] };
  const fused = await fuse(test.workspace, options);
  expect(fused).toMatchObject({ score: "similarity", cells: { value: 32, empty: 4 } });
  expect(await (await openMatrix(test.workspace, "both")).cell(4, 1)).toEqual({ state: "value", value: -12 });
  expect(await fuse(test.workspace, options)).toEqual(fused);
  await expect(fuse(test.workspace, { ...options, weights: [1, 1] })).rejects.toThrow("in use");
  await expect(fuse(test.workspace, { matrices: ["near", "top"] })).rejects.toThrow("kept only some");
});

it("lists suspects, and gives heat maps", async () => {
  expect((await suspects(test.workspace, { matrix: "near" }))[0]).toMatchObject({
    id: "e",
    likelierLabel: "q",
    margin: 10.5,
  });
  expect([...(await heatMap(test.workspace, { matrix: "near", rows: [0, 1], width: 3, height: 3 })).values]).toEqual([
    0.5, 11, 31.5,
  ]);
});

it("never takes a function as a distance when its cells show a similarity", async () => {
  const { workspace } = test;
  const using = test.write("alike.mjs", "export const compare = ([a], [b]) => 100 - Math.abs(a - b);");
  await run(workspace, { a: test.path("points.csv"), using, name: "alike" });
  const refusal = (flag) => ({ advice: expect.stringContaining(`--score ${flag} `) });
  const [matrices, out] = [["near", "alike"], test.path("alike.tsv")];
  await expect(quality(workspace, { matrices })).rejects.toMatchObject(refusal("distance,similarity"));
  await expect(fuse(workspace, { matrices })).rejects.toMatchObject(refusal("distance,similarity"));
  await expect(suspects(workspace, { matrix: "alike" })).rejects.toMatchObject(refusal("similarity"));
  await expect(exportMatrix(workspace, "alike", { out, topK: 1 })).rejects.toMatchObject(refusal("similarity"));

  const [near, alike] = await quality(workspace, { matrices, score: ["distance", "similarity"] });
  expect(alike.auc).toBe(near.auc);
  await exportMatrix(workspace, "alike", { out, topK: 1, score: "similarity" });
  expect(readFileSync(out, "utf8")).toContain("a\tb\t99\n");
  await fuse(workspace, { matrices, name: "turned", normalise: "none", score: "similarity" });
  expect(await (await openMatrix(workspace, "turned")).cell(0, 2)).toEqual({ state: "value", value: (90 - 10) / 2 });

  const b = test.write("others.csv", "id,label,x\nu,p,2\nv,q,11\n");
  const a = test.write("probes.csv", "id,label,x\nw,p,0\nz,q,14\n");
  await run(workspace, { a, b, using, name: "probed" });
  await expect(quality(workspace, { matrices: ["probed"] })).rejects.toThrow("score higher against themselves");
  const shy = test.write("shy.mjs", "export const compare = ([a], [b]) => (a === b ? null : 100 - Math.abs(a - b));");
  await run(workspace, { a, b, using: shy, name: "across" });
  await run(workspace, { a, b, using: "manhattan", name: "apart" });
  await expect(quality(workspace, { matrices: ["across"] })).rejects.toThrow("genuine pairs score higher");
  await expect(fuse(workspace, { matrices: ["apart", "across"] })).rejects.toThrow("the opposite way");
});

it("repeats a report with the options that its labels were read with", async () => {
  const labels = [test.write("side.txt", "1\n1\n2\n2\n-1\n-1\n")];
  const options = { matrices: ["near"], labels, header: false, unlabelled: ["-1"], resamples: 0, heatMapSize: 4 };
  const [result] = await quality(test.workspace, { ...options, out: test.path("junk") });
  expect(result).toMatchObject({ genuine: 2, impostor: 4, auc: 1 });
  const again = await reproduce(test.workspace, { name: test.path("junk"), out: test.path("again") });
  expect(again.identical).toBe(true);
});

it.each([
  [{}, "nothing to measure"],
  [{ matrices: ["near"], label: "x" }, 'no column "x"'],
  [{ matrices: ["near"], fmr: [1] }, "fmr: it must be"],
  [{ matrices: ["near", "near"] }, "named twice"],
  [{ genuine: ["g"], impostor: ["i"] }, "which way"],
])("refuses %j", (options, message) => expect(quality(test.workspace, options)).rejects.toThrow(message));

it("gives no rank that a tie with a dropped cell leaves in doubt", async () => {
  const a = test.write("tied.csv", "id,subject,x\na,s1,0\nb,s1,1\nc,s2,-1\nd,s2,-2\n");
  const ids = ["a", "b", "c", "d"];
  const everyPair = ids.flatMap((row) => ids.map((column) => [row, column]));
  const rankOne = async (name, options) => {
    await run(test.workspace, { a, using: "euclidean", name, fresh: true, ...options });
    return (await quality(test.workspace, { matrices: [name], label: "subject" }))[0].rankOne;
  };
  // The mates of a and c each tie with an impostor, and a tie counts against the probe.
  expect(await rankOne("tied-whole")).toMatchObject({ hits: 2, probes: 4 });
  expect(await rankOne("tied-2", { topK: 2 })).toMatchObject({ hits: 2, probes: 4 });
  expect(await rankOne("tied-1", { topK: 1 })).toBeNull();
  expect(await rankOne("tied-listed", { topK: 1, pairs: everyPair })).toBeNull();
  const apart = test.write("apart.csv", "id,subject,x\na,s1,0\nb,s1,1\nc,s2,-2\nd,s2,-5\n");
  expect(await rankOne("apart-1", { a: apart, topK: 1 })).toMatchObject({ hits: 3, probes: 4 });
  expect(await rankOne("apart-listed", { a: apart, topK: 1, pairs: everyPair })).toMatchObject({ hits: 3, probes: 4 });
});

it.each([1, 3])("a top-%i knows which cuts fall in a tie, also where it has grown from another", async (topK) => {
  const points = Array.from({ length: 3000 }, (_, item) => [(item * item) % 211, (item * 7919 + (item >> 3)) % 193]);
  const write = (count) => test.write(`grid-${count}.csv`, `x,y\n${points.slice(0, count).join("\n")}\n`);
  const expected = points.map(([x, y], row) => {
    const others = Float64Array.from(points, ([u, v]) => Math.abs(x - u) + Math.abs(y - v)).with(row, Infinity);
    const [last, next] = others.sort().subarray(topK - 1);
    return last === next ? last : Number.NaN;
  });
  expect(new Set(expected.map(Number.isNaN)).size).toBe(2);
  const job = { using: "manhattan", topK };
  await run(test.workspace, { ...job, a: write(2500), name: `part-${topK}`, fresh: true });
  for (const fresh of [false, true]) {
    const name = `grid-${topK}-${fresh}`;
    const { pairs } = await run(test.workspace, { ...job, a: write(3000), name, fresh });
    expect(pairs.reused > 0).toBe(!fresh);
    const matrix = await openMatrix(test.workspace, name);
    expect([...(await matrix.cutTies())]).toEqual(expected);
    await matrix.close();
  }
});

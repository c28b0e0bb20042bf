import { appendFileSync, chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import sharp from "sharp";
import { afterAll, beforeAll, expect, test } from "vitest";
import { logIngest } from "../../catalog/collections/ingest.js";
import {
  addNode,
  fuse,
  importTable,
  locateRecords,
  pushTelemetry,
  repair,
  run,
  selectSet,
  transformSet,
} from "../../index.js";
import { distanceOf, IDS, MISFILED, openLab, pixelsOf } from "./lab.js";

let lab;
beforeAll(async () => {
  lab = await openLab();
  await run(lab.workspace, { a: "faces", using: "euclidean", name: "m" });
});
afterAll(() => lab?.close());

const get = (path, status) => lab.ask("viewer", `GET ${path}`, undefined, status);
const bytesOf = async (path) => Buffer.from(await (await lab.send("viewer", `GET ${path}`)).arrayBuffer());
const greysOf = (png) => sharp(png).extractChannel(0).raw().toBuffer();
const pngOf = (url) => Buffer.from(url.split(",")[1], "base64");
const untilState = (name, state) =>
  expect.poll(async () => (await get(`/api/runs/${name}`)).state, { timeout: 120_000, interval: 200 }).toBe(state);

test("a window holds the matrix's values, and a pair its two pictures", async () => {
  const { cells } = await get("/api/matrices/m/heat?rows=2-4&columns=7-10");
  expect([cells.rowIds, cells.columnIds]).toEqual([IDS.slice(2, 4), IDS.slice(7, 10)]);
  expect(cells.values).toEqual(
    cells.rowIds.flatMap((a) => cells.columnIds.map((b) => expect.closeTo(distanceOf(a, b), 3))),
  );
  const pair = await get("/api/matrices/m/pair?row=2&column=9");
  expect(pair.cell.value).toBeCloseTo(distanceOf(IDS[2], IDS[9]), 3);
  expect(await greysOf(pngOf(pair.column.image))).toEqual(pixelsOf(IDS[9]));
  await get("/api/matrices/m/heat?rows=0-19", 400);
  await get("/api/matrices/m/pair?row=18&column=0", 400);
});

test("a row of a table is previewed only while it is what was compared", async () => {
  const a = lab.write("points.csv", "id,x,y\np,1.5,2\nq,4.5,6\n");
  await run(lab.workspace, { a, using: "euclidean", name: "points" });
  const path = "/api/matrices/points/pair?row=0&column=1";
  expect(await get(path)).toMatchObject({ text: "5", row: { text: "1.5 2" }, column: { text: "4.5 6" } });
  lab.write("points.csv", "id,x,y\np,9,9\nq,4.5,6\n");
  const { row, column } = await get(path);
  expect([row.text, column.text]).toEqual([undefined, "4.5 6"]);
});

test("a download is the export, and leaves nothing behind", async () => {
  await lab.json(["export", "m", "--out", "m.npy"]);
  expect(await bytesOf("/api/matrices/m/download?format=npy")).toEqual(readFileSync(lab.path("m.npy")));
  expect(await bytesOf("/api/matrices/m/ids?axis=rows")).toEqual(readFileSync(lab.path("m.npy.rows.txt")));
  for (const format of ["csv", "tsv", "parquet", "phylip", "pairs", "condensed", "bee"]) {
    const response = await lab.send("viewer", `GET /api/matrices/m/download?format=${format}`);
    expect([format, response.status, (await response.arrayBuffer()).byteLength > 100]).toEqual([format, 200, true]);
  }
  expect(readdirSync(lab.workspace.store).filter((name) => name.startsWith(".download"))).toEqual([]);
});

test("a stored file comes as an attachment, and as a thumbnail", async () => {
  const [{ sha256 }] = (await lab.ask("viewer", "POST /api/query", { name: "faces", limit: 1 })).rows;
  const response = await lab.send("viewer", `GET /api/objects/${sha256}?as=${encodeURIComponent('a"\r\n.html')}`);
  expect(response.headers.get("Content-Disposition")).toBe("attachment; filename*=UTF-8''a%22%0D%0A.html");
  expect(Buffer.from(await response.arrayBuffer())).toEqual(readFileSync(lab.path(IDS[0])));
  expect(await greysOf(await bytesOf(`/api/objects/${sha256}/thumbnail`))).toEqual(pixelsOf(IDS[0]));
});

test("thumbnails that are asked for together each get their own picture, or their own error", async () => {
  const { rows } = await lab.ask("viewer", "POST /api/query", { name: "faces" });
  const [unknown, ...pictures] = await Promise.all([
    lab.send("viewer", `GET /api/objects/${"0".repeat(64)}/thumbnail`),
    ...rows.map(({ sha256 }) => bytesOf(`/api/objects/${String(sha256)}/thumbnail`).then(greysOf)),
  ]);
  expect((await unknown.json()).error.message).toMatch(/no intact replica/);
  expect(pictures).toEqual(IDS.map(pixelsOf));
});

test("a photograph's thumbnail keeps its colour and proportions, and a broken one is refused", async () => {
  const photo = sharp({ create: { width: 1200, height: 800, channels: 3, background: "#c83214" } });
  for (const name of ["p.jpg", "p.png", "p.tif"]) await photo.clone().toFile(lab.path(name));
  lab.write("cut.png", readFileSync(lab.path("p.png")).subarray(0, 200));
  const table = lab.write("photos.csv", "file\ncut.png\np.jpg\np.png\np.tif\n");
  await importTable(lab.workspace, { collection: "photos", table });
  const { rows } = await lab.ask("viewer", "POST /api/query", { name: "photos" });
  const [broken, ...paths] = rows.map(({ sha256 }) => `/api/objects/${String(sha256)}/thumbnail?size=60`);
  expect((await get(broken, 400)).error.message).toMatch(/truncated or damaged/);
  for (const path of paths) {
    const { data, info } = await sharp(await bytesOf(path))
      .raw()
      .toBuffer({ resolveWithObject: true });
    const colour = [200, 50, 20].map((level) => expect.closeTo(level, -1));
    expect([info.width, info.height, ...data.subarray(0, 3)]).toEqual([60, 40, ...colour]);
  }
});

test("quality counts the pairs, and lineage takes no path", async () => {
  const { results, figures } = await get("/api/quality?matrix=m&label=subject");
  expect(results).toMatchObject([{ genuine: 3 * 15, impostor: 3 * 36 }]);
  expect(figures.map(({ name }) => name)).toContain("roc");
  expect((await get("/api/lineage/m")).nodes.map(({ kind }) => kind)).toEqual(["collection", "set", "matrix"]);
  expect((await get("/api/lineage/points.csv", 400)).error.message).toMatch(/no set or matrix/);
});

test("a suspect comes first until its subject is corrected", async () => {
  const { entries, total } = await get("/api/collections/faces/queue");
  expect(entries.map(({ record }) => record.id)).toEqual([MISFILED, ...IDS.filter((id) => id !== MISFILED)]);
  expect([total, entries[0].suspect.likelierLabel]).toEqual([18, "cy"]);
  const edit = { records: [entries[0].record.record], values: { subject: "cy" } };
  await lab.ask("curator", "POST /api/collections/faces/edit", edit);
  expect((await get("/api/collections/faces/queue")).entries.map(({ record }) => record.id)).toEqual(IDS);
});

test("a request that has not seen another's problem neither clears nor rewords it", async () => {
  await importTable(lab.workspace, { collection: "marks", table: lab.write("marks.csv", "id,note\na,x\nb,x\n") });
  const read = async () => (await lab.ask("viewer", "POST /api/query", { name: "marks" })).rows;
  const records = (await read()).map(({ record }) => record);
  const judge = (role, body, status?) =>
    lab.ask(role, "POST /api/collections/marks/validate", { records, ...body }, status);
  await judge("validator", { records: [records[1]], problem: "dark" });
  for (const body of [{}, { problem: "blurred" }, { expected: {} }, { expected: { note: "x" } }])
    expect((await judge("curator", body, 409)).error.message).toBe(
      "b has been marked as a problem by the-validator: dark",
    );
  expect(await read()).toMatchObject([{ state: "unvalidated" }, { problem: "dark", validated_by: "the-validator" }]);
  expect(await judge("validator", {})).toMatchObject({ state: "validated", changed: 2 });
  expect(await judge("curator", { problem: "blurred" })).toMatchObject({ state: "problem", changed: 2 });
  expect(await judge("validator", { problem: "blurred" })).toMatchObject({ changed: 0 });
  expect(await judge("validator", { expected: { state: "problem" } })).toMatchObject({
    state: "validated",
    changed: 2,
  });
});

test("a name that has passed to another dataset is not deleted for the one that was seen", async () => {
  const remove = (name, id, status?) =>
    lab.ask("curator", `POST /api/datasets/${name}/delete`, { expected: { id } }, status);
  const a = lab.write("twice.csv", "id,x,y\np,0,0\nq,3,4\n");
  await run(lab.workspace, { a, using: "euclidean", name: "twice" });
  const { id } = await get("/api/runs/twice");
  await run(lab.workspace, { a, using: "manhattan", name: "twice", replace: true });
  expect((await remove("twice", id, 409)).error.message).toBe("twice has been replaced by another of that name");
  expect((await get("/api/matrices/twice/pair?row=0&column=1")).text).toBe("7");
  expect(await remove("twice", (await get("/api/runs/twice")).id)).toMatchObject({ deleted: true });
});

test("an item of two inputs that is named by its place is found on the side that it is on", async () => {
  const [a, b] = [lab.write("a.csv", "id,x\np,0\nq,10\n"), lab.write("b.csv", "id,x\nr,1\ns,4\nt,8\n")];
  await run(lab.workspace, { a, b, using: "euclidean", name: "across" });
  const around = (query) => get(`/api/matrices/across/neighbours?topK=1&${query}`);
  expect(await around("id=1")).toMatchObject({ axis: "rows", place: 1, neighbours: [{ id: "t", place: 2 }] });
  for (const query of ["id=2", "id=t", "id=2&column=true"])
    expect(await around(query)).toMatchObject({ axis: "columns", place: 2, neighbours: [{ id: "q", place: 1 }] });
});

test("a curator cancels a run of someone's code, and only an admin resumes it", async () => {
  const code = `import { existsSync } from "node:fs";
    export async function compare(a, b) {
      while (a[0] === 3 && !existsSync(${JSON.stringify(lab.path("go"))})) await new Promise((go) => setTimeout(go, 50));
      return a[0] - b[0];
    }`;
  const { using } = await lab.ask("admin", "POST /api/functions?fileName=../euclidean.mjs&purpose=compare", code);
  expect(using).toMatch(/\/uploads\/[0-9a-f]{64}\/[^/]+\.mjs$/);
  await lab.ask("admin", "POST /api/runs", { a: lab.write("n.csv", "x\n1\n2\n3\n"), using, name: "own" });
  for (const [action, body] of Object.entries({ cancel: {}, scale: { workers: 0 }, resume: {} }))
    await lab.ask("admin", `POST /api/runs/own/${action}`, { ...body, expected: { id: "earlier" } }, 409);
  const { id, state } = await get("/api/runs/own");
  expect(state).toBe("running");
  expect((await lab.ask("curator", "POST /api/runs/own/cancel", { expected: { id } })).state).toBe("cancelled");
  await lab.ask("curator", "POST /api/runs/own/resume", {}, 403);
  lab.write("go", "");
  await lab.ask("admin", "POST /api/runs/own/resume");
  await untilState("own", "complete");
  expect((await get("/api/matrices/own/pair?row=2&column=0")).text).toBe("2");
});

test("workers that have gone are known from telemetry", async () => {
  const updates = [
    {
      source: "run/m/worker/a",
      fields: { host: "n1", state: "evicted", receivedFrom: ["master"], receivedBytes: [9] },
    },
    { source: "run/m/worker/b", fields: { host: "n1", state: "busy", receivedFrom: ["a"], receivedBytes: [7] } },
  ];
  await pushTelemetry(lab.workspace, { updates });
  expect(await get("/api/runs/m/workers")).toContainEqual({ id: "b", host: "n1", state: "ended", received: { a: 7 } });
  expect((await get("/api/telemetry/hosts"))[0]).toEqual({ host: "n1", workers: 2, evictions: 1 });
});

test("an audit finds a damaged replica, and a repair mends it", async () => {
  for (const name of ["a", "b"]) await addNode(lab.workspace, { name, location: lab.path(`node-${name}`) });
  await repair(lab.workspace);
  const [{ replicas }] = await locateRecords(lab.workspace, { name: "faces", limit: 1 });
  const { path } = replicas.find(({ node }) => node === "a");
  chmodSync(path, 0o644);
  appendFileSync(path, "x");
  expect(await lab.ask("curator", "POST /api/storage/audit")).toMatchObject({ damaged: 1, healthy: false });
  expect(await get("/api/storage/nodes")).toContainEqual(expect.objectContaining({ name: "a", faulty: 1 }));
  expect(await lab.ask("admin", "POST /api/storage/repair")).toMatchObject({ repaired: 1, healthy: true });
  expect((await get("/api/storage/audits")).slice(0, 2).map(({ actor }) => actor)).toEqual([
    "the-admin",
    "the-curator",
  ]);
});

test("suspects come from the widest matrix that descends from the collection, whose items lead to their records", async () => {
  const { workspace } = lab;
  const { record } = (await lab.ask("viewer", "POST /api/query", { name: "faces", where: `id = '${MISFILED}'` }))
    .rows[0];
  await lab.ask("curator", "POST /api/collections/faces/edit", { records: [record], values: { subject: "ann" } });
  await transformSet(workspace, { set: "faces", using: "resize", params: { width: "4" }, name: "small" });
  await run(workspace, { a: "small", using: "euclidean", name: "of-small" });
  await selectSet(workspace, { name: "few", from: "faces", where: "shot < 2" });
  await run(workspace, { a: "few", using: "euclidean", name: "of-few" });
  const queue = await get("/api/collections/faces/queue");
  expect(queue).toMatchObject({ matrix: "of-small", matrices: ["of-small", "m", "of-few"], coverage: [18, 18, 6] });
  expect(queue.entries[0]).toMatchObject({ record: { id: MISFILED }, suspect: { likelierLabel: "cy" } });

  await fuse(workspace, { name: "fused", matrices: ["m", "of-small"] });
  const { row } = await get("/api/matrices/fused/pair?row=5&column=0");
  expect([row.record, await greysOf(pngOf(row.image))]).toEqual([record, pixelsOf(MISFILED)]);
  expect((await get(`/api/records/${Number(record)}`)).collection).toBe("faces");
  expect((await lab.ask("curator", "POST /api/datasets/of-small/delete", {}, 400)).error.message).toMatch(
    /needed by "fused"/,
  );
  await lab.ask("curator", "POST /api/datasets/photos/delete", {}, 400);
  expect(await lab.ask("curator", "POST /api/datasets/fused/delete")).toMatchObject({ what: "matrix", deleted: true });
});

test("ids that are paths give a folder to measure by, and are downloaded one a line", async () => {
  const a = lab.write("paths.csv", 'id,x\na/1,1\n"a/2\t\nc",2\nb/1,8\nb/2,9\n');
  await run(lab.workspace, { a, using: "euclidean", name: "paths" });
  expect(await get("/api/matrices/paths/labels")).toEqual(["folder"]);
  expect((await get("/api/quality?matrix=paths&label=folder")).results).toMatchObject([{ genuine: 2, impostor: 4 }]);
  expect(String(await bytesOf("/api/matrices/paths/ids?axis=rows"))).toBe("a/1\na/2\\t\\nc\nb/1\nb/2\n");
});

test("the ingest log is searched by step and by name", async () => {
  const events = Array.from({ length: 150 }, (_, at) => ({
    group: `g${at}`,
    step: at === 7 ? "failed" : "imported",
    detail: "",
  }));
  await logIngest(lab.catalog, { folder: "/drop", collection: "faces" }, events);
  expect(await get("/api/storage/ingest?step=failed")).toMatchObject([{ group: "g7" }]);
  expect(await get("/api/storage/ingest?group=G149")).toMatchObject([{ group: "g149" }]);
});

test("the log judges work by its result, also when the portal is killed", async () => {
  const last = async () => (await lab.ask("curator", "GET /api/actions"))[0];
  const broken = lab.write("broken.mjs", `export function transform() { throw new Error("no"); }`);
  await lab.send("admin", "POST /api/transforms", { set: "few", using: broken });
  expect(await last()).toMatchObject({ action: "transform", outcome: "failed" });
  await lab.ask("validator", "POST /api/telemetry", { source: "s", fields: { a: 1, b: 2 } });
  expect(await last()).toMatchObject({ action: "push telemetry", outcome: "done", message: "2 values" });
  await lab.json(["token", "add", "guest"]);
  expect(await last()).toMatchObject({ action: "add token", details: { name: "guest" } });

  const code = `import { existsSync } from "node:fs";
    export async function transform() {
      while (existsSync(${JSON.stringify(lab.write("held", ""))})) await new Promise((go) => setTimeout(go, 50));
    }`;
  const asked = lab.send("admin", "POST /api/transforms", { set: "few", using: lab.write("held.mjs", code) });
  await expect.poll(last, { timeout: 120_000 }).toMatchObject({ action: "transform", outcome: "started" });
  lab.server.kill("SIGKILL");
  await expect(asked).rejects.toThrow("fetch failed");
  rmSync(lab.path("held"));
  lab = await lab.restarted();
  expect(await last()).toMatchObject({ action: "transform", outcome: "interrupted" });
  await expect(lab.catalog.query("UPDATE portal_work SET outcome = 'done'")).rejects.toThrow(/never changed/);
});

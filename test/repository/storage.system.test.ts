import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import * as pairgrid from "../../index.js";
import { hasStorageNodes, putObject, releaseObjects } from "../../store/replication/objects.js";
import { createTestWorkspace } from "../support/catalog.js";
import {
  addNodes,
  CLEAN,
  column,
  filesUnder,
  flipByte,
  importFiles,
  overwrite,
  replicaFiles,
  sha256,
  writeBatch,
} from "./helpers.js";

let box;
let workspace;
beforeAll(async () => {
  box = await createTestWorkspace();
  ({ workspace } = box);
});
afterAll(() => box.remove());

const audit = (options) => pairgrid.audit(workspace, options);
const repair = (options) => pairgrid.repair(workspace, options);
const locate = (name = "scans") => pairgrid.locateRecords(workspace, { name });
const read = async (text) => readFileSync(await pairgrid.localObjectPath(workspace, sha256(text)), "utf8");
const rename = (from, to) => renameSync(box.path("nodes", from), box.path("nodes", to));

describe("storage", () => {
  it("keeps an object in the workspace until its last owner lets go", async () => {
    const [first, second] = ["1", "2"].map((id) => ({ kind: "matrix", id }));
    const stored = await putObject(workspace, { bytes: Buffer.from("abc") }, first);
    expect(stored.sha256).toBe("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    await putObject(workspace, { path: box.write("abc", "abc") }, second);
    await releaseObjects(workspace, first);
    const path = await pairgrid.localObjectPath(workspace, stored.sha256);
    await releaseObjects(workspace, second);
    expect([existsSync(path), await hasStorageNodes(workspace)]).toEqual([false, false]);
  });

  it("brings earlier files up to three replicas on nodes added later, and retires the workspace's", async () => {
    await importFiles(box, "scans", 6);
    await addNodes(box, "a", "b", "c");
    expect(await audit()).toMatchObject({ checked: 6, underReplicated: 6, healthy: false });
    expect(await repair()).toMatchObject({ ...CLEAN, repaired: 12 });
    const nodes = await pairgrid.listNodes(workspace);
    await pairgrid.retireNode(workspace, { name: nodes.find(({ name }) => name.startsWith("workspace")).name });
    for (const { id, replicas } of await locate()) {
      expect(replicas.map(({ node, path }) => [node, readFileSync(path, "utf8")])).toEqual(
        ["a", "b", "c"].map((node) => [node, id]),
      );
    }
  });

  it.each([0, 35_000_001])("replicates a file of %i bytes", async (size) => {
    const [bytes, owner] = [randomBytes(size), { kind: "matrix", id: "3" }];
    expect(await putObject(workspace, { path: box.write("file", bytes) }, owner)).toEqual({
      sha256: sha256(bytes),
      size,
    });
    const copies = replicaFiles(box).filter((path) => path.includes(sha256(bytes)));
    expect(copies.map((path) => readFileSync(path).equals(bytes))).toEqual([true, true, true]);
    await releaseObjects(workspace, owner);
  });

  it("refuses folders that cannot be nodes", async () => {
    const add = (name, folder) => pairgrid.addNode(workspace, { name, location: box.path(folder) });
    box.write("foreign/pairgrid-node.json", '{"version":1,"id":"other"}');
    await expect(add("x", "foreign")).rejects.toThrow("another repository");
    await expect(add("x", "scans")).rejects.toThrow("not empty");
    await expect(add("x", "nodes/a")).rejects.toThrow("the node a already");
    await expect(add("x", "nodes/a/below")).rejects.toThrow("inside the node a");
    await expect(add("a", "elsewhere")).rejects.toThrow("a node named a already");
  });

  it("reads past flipped, truncated and deleted replicas, and repair mends them in place", async () => {
    const located = await locate();
    flipByte(located[0].replicas[0].path);
    overwrite(located[0].replicas[1].path, "scans");
    rmSync(located[1].replicas[0].path);
    rmSync(located[2].replicas[2].path);
    box.write("nodes/b/objects/zz/stray", "precious");
    expect([await read("scans/0.txt"), await read("scans/1.txt")]).toEqual(["scans/0.txt", "scans/1.txt"]);
    const report = await audit();
    expect(report).toMatchObject({ damaged: 2, missing: 2, underReplicated: 3, orphans: 1, lost: 0, healthy: false });
    expect(report.findings).toContainEqual(
      expect.objectContaining({ kind: "missing", record: "scans/scans/2.txt", node: "c" }),
    );
    expect(await repair({ limit: 3 })).toMatchObject({ ...CLEAN, repaired: 4, setAside: 1 });
    expect(await audit()).toMatchObject(CLEAN);
    expect(await locate()).toEqual(located);
    expect(filesUnder(box.path("nodes/b/lost-and-found")).map((path) => readFileSync(path, "utf8"))).toEqual([
      "precious",
    ]);
  });

  it("never reads, copies or removes the last damaged copies, and importing again restores them", async () => {
    const [{ replicas }] = await locate();
    for (const { path } of replicas) flipByte(path);
    await expect(read("scans/0.txt")).rejects.toThrow("no intact replica");
    expect(await repair()).toMatchObject({ repaired: 0, lost: 1, damaged: 3, healthy: false });
    expect(replicas.map(({ path }) => existsSync(path))).toEqual([true, true, true]);
    expect(await importFiles(box, "scans", 6)).toMatchObject({ added: 0, restored: 1 });
    expect(await audit()).toMatchObject(CLEAN);
  });

  it("audits the longest unchecked first", async () => {
    for (const { replicas } of await locate()) flipByte(replicas[1].path);
    const found = [];
    for (let round = 0; round < 3; round++) {
      found.push(...(await audit({ limit: 2 })).findings.filter(({ kind }) => kind === "damaged"));
    }
    expect(new Set(found.map(({ record }) => record)).size).toBe(6);
    expect(await repair()).toMatchObject(CLEAN);
  });

  it("works on with a node stopped, and catches up when it is back", async () => {
    await importFiles(box, "doomed", 1);
    rename("a", "away");
    expect(await read("scans/3.txt")).toBe("scans/3.txt");
    expect(await importFiles(box, "later", 2)).toMatchObject({ added: 2, underReplicated: 2 });
    await pairgrid.deleteData(workspace, { name: "doomed", yes: true });
    expect(await audit()).toMatchObject({ missing: 0, underReplicated: 8, failedNodes: [{ node: "a" }] });
    rename("b", "away2");
    await expect(importFiles(box, "refused", 1)).rejects.toThrow("cannot store 2 replicas");
    rename("away", "a");
    rename("away2", "b");
    expect(await repair()).toMatchObject({ ...CLEAN, repaired: 2, setAside: 0 });
    expect(replicaFiles(box)).toHaveLength(8 * 3);
  });

  it("gives up on a node that hangs, and passes it over for a while", async () => {
    const marker = box.path("nodes/a/pairgrid-node.json");
    renameSync(marker, box.path("marker"));
    await execa("mkfifo", [marker]);
    expect(await pairgrid.localObjectPath(workspace, sha256("scans/3.txt"))).toContain("/nodes/b/");
    renameSync(box.path("marker"), marker);
    expect((await importFiles(box, "hasty", 1)).notes).toContain("node a: no answer in 3s");
    expect(await repair()).toMatchObject({ ...CLEAN, repaired: 1 });
  });

  it("fills an emptied node again, and follows one that has moved", async () => {
    rmSync(box.path("nodes/c"), { recursive: true });
    mkdirSync(box.path("nodes/c"));
    expect(await audit()).toMatchObject({ missing: 9 });
    expect(await repair()).toMatchObject({ ...CLEAN, repaired: 9 });
    rename("c", "moved");
    await pairgrid.addNode(workspace, { name: "c", location: box.path("nodes/moved") });
    expect(await audit()).toMatchObject(CLEAN);
  });

  it("spans two sites once nodes name them", async () => {
    for (const [name, folder, site] of [
      ["a", "a", "north"],
      ["b", "b", "north"],
      ["c", "moved", "north"],
      ["d", "d", "south"],
    ]) {
      await pairgrid.addNode(workspace, { name, location: box.path("nodes", folder), site });
    }
    await importFiles(box, "sited", 8);
    expect(await repair()).toMatchObject({ ...CLEAN, repaired: 9 });
    for (const { replicas } of await locate("sited")) expect([replicas.length, replicas[2].node]).toEqual([3, "d"]);
  });

  it("retires a dead node, and a live one only when its files are safe", async () => {
    rmSync(box.path("nodes/a"), { recursive: true });
    expect(await pairgrid.retireNode(workspace, { name: "a" })).toMatchObject({ emptied: false });
    rename("d", "away");
    await expect(pairgrid.retireNode(workspace, { name: "b" })).rejects.toThrow("still holds 17 files");
    rename("away", "d");
    await pairgrid.retireNode(workspace, { name: "b" });
    expect(filesUnder(box.path("nodes/b/objects"))).toEqual([]);
    await pairgrid.retireNode(workspace, { name: "c" });
    await expect(pairgrid.retireNode(workspace, { name: "d" })).rejects.toThrow("the last node");
    expect(await pairgrid.listNodes(workspace)).toMatchObject([{ name: "d", up: true, replicas: 17 }]);
    expect(await audit()).toMatchObject(CLEAN);
  });
});

it("stores many files once when two collections take them at the same time", async () => {
  const table = writeBatch(box, "shared", 250);
  await Promise.all(["left", "right"].map((collection) => pairgrid.importTable(workspace, { collection, table })));
  expect(filesUnder(box.path("nodes/d/objects"))).toHaveLength(17 + 250);
  for (const name of ["left", "right"]) {
    expect(await audit()).toMatchObject({ ...CLEAN, checked: 17 + 250 });
    await pairgrid.deleteData(workspace, { name, yes: true });
  }
  expect(filesUnder(box.path("nodes/d/objects"))).toHaveLength(17);
});

describe("ingest", () => {
  const ingest = (into, options) =>
    pairgrid.ingest(workspace, { folder: box.path(into), into, settleSeconds: 0, ...options });
  const left = (folder) =>
    filesUnder(box.path(folder))
      .map((path) => path.slice(box.path(folder).length + 1))
      .sort();

  it("waits for companions, and clears only what has been verified", async () => {
    await addNodes(box, "e", "f");
    for (const name of ["one.eeg", "one.VHDR", "two.eeg", "three.eeg.part"]) box.write(`eeg/${name}`, name);
    const options = { companions: ["eeg", ".vhdr"], clear: true };
    rename("e", "away");
    expect(await ingest("eeg", options)).toMatchObject({ added: 2, waiting: 1, held: 1, cleared: 0 });
    rename("away", "e");
    expect(await ingest("eeg", options)).toMatchObject({ added: 0, waiting: 1, held: 0, cleared: 2 });
    expect(left("eeg")).toEqual(["three.eeg.part", "two.eeg"]);
    expect((await locate("eeg")).map(({ replicas }) => replicas.length)).toEqual([3, 3]);
    const steps = (await pairgrid.readIngestLog(workspace, { collection: "eeg" })).filter(
      ({ group }) => group === "one",
    );
    expect(steps.map(({ step }) => step).reverse()).toEqual(["ready", "imported", "held", "verified", "cleared"]);

    box.write("eeg/one.eeg", "the next day's");
    box.write("eeg/one.VHDR", "one.VHDR");
    expect(await ingest("eeg", options)).toMatchObject({ added: 1, cleared: 2 });
    expect(await column(box, "eeg", "file_group")).toEqual(["one", "one", "one"]);
  });

  it("clears no part of a group whose file has changed, and takes it again with its table", async () => {
    for (const name of ["a", "b"]) box.write(`retakes/${name}.jpg`, name);
    box.write("retakes/list.csv", "file,subject\na.jpg,s1\nb.jpg,s2\n");
    const options = { tablesOnly: true, clear: true };
    const onEvent = ({ step }) => step === "verified" && box.write("retakes/b.jpg", "second");
    expect(await ingest("retakes", { ...options, onEvent })).toMatchObject({ added: 2, held: 1, cleared: 0 });
    expect(await ingest("retakes", { tablesOnly: true })).toMatchObject({ added: 1 });
    box.write("retakes/b.jpg", "the third");
    expect(await ingest("retakes", options)).toMatchObject({ added: 1, waiting: 0, cleared: 3 });
    expect(await column(box, "retakes", "subject")).toEqual(["s1", "s2", "s2", "s2"]);
  });

  it("leaves a file that is still growing", async () => {
    let size = 1;
    box.write("video/done.mp4", "done");
    box.write("video/live.mp4", "x");
    const writer = setInterval(() => box.write("video/live.mp4", "x".repeat(++size)), 5);
    const result = await ingest("video", { settleSeconds: 0.5 }).finally(() => clearInterval(writer));
    expect(result).toMatchObject({ added: 1, waiting: 1 });
    expect(await ingest("video")).toMatchObject({ groups: 1, added: 1, cleared: 0 });
    expect(await column(box, "video", "file_size")).toEqual([4, size]);
  });

  it("takes a table with its files, and nothing from outside the folder", async () => {
    for (const name of ["a", "b"]) box.write(`photos/day/${name}.jpg`, name);
    box.write("photos/day/list.csv", "file,subject\na.jpg,007\n");
    box.write("photos/day/bad.csv", "file,taken\nb.jpg,01/02/2024\n");
    box.write("photos/outside.csv", "file,subject\n../scans/0.txt,s1\n");
    expect(await ingest("photos", { clear: true })).toMatchObject({ added: 1, failed: 1, waiting: 1, cleared: 2 });
    expect(await column(box, "photos", "subject")).toEqual(["007"]);
    expect(left("photos")).toEqual(["day/b.jpg", "day/bad.csv", "outside.csv"]);
    await expect(ingest("photos", { folder: box.folder })).rejects.toThrow("pairgrid's own");
  });

  it("does no harm beside a second copy of itself", async () => {
    for (let index = 0; index < 20; index++) box.write(`twice/${index}.dat`, `twice ${index}`);
    const results = await Promise.all([1, 2].map(() => ingest("twice", { clear: true })));
    expect([results[0].added + results[1].added, results[0].failed + results[1].failed, left("twice")]).toEqual([
      20,
      0,
      [],
    ]);
    expect(await column(box, "twice", "id")).toHaveLength(20);
  });

  it("goes round on a schedule until it is stopped", async () => {
    const stop = new AbortController();
    box.write("timed/first.dat", "first");
    const onEvent = ({ group, step }) => {
      if (step === "verified" && group === "first") box.write("timed/second.dat", "second");
      if (step === "verified" && group === "second") stop.abort();
    };
    expect(await ingest("timed", { every: "* * * * * *", signal: stop.signal, onEvent })).toMatchObject({ added: 2 });
    await expect(ingest("timed", { every: "often" })).rejects.toThrow("--every");
  });
});

import { createHash } from "node:crypto";
import { execa } from "execa";
import { afterAll, beforeAll, expect, it } from "vitest";
import { formatLineage, lineage, record } from "../../index.js";
import { beginStep } from "../../provenance/record-step.js";
import { createTestWorkspace } from "../support/catalog.js";

let test;
const git = async (...words) =>
  (await execa("git", ["-c", "user.name=T", "-c", "user.email=t@example.org", ...words], { cwd: test.folder })).stdout;
const sha256 = (content) => createHash("sha256").update(content).digest("hex");

beforeAll(async () => {
  test = await createTestWorkspace();
  test.write("raw.txt", "id,x\na,1\nb,4\n");
  await git("init");
  await git("add", "raw.txt");
  await git("commit", "-m", "Add");
  const declared = ["--input", "raw.txt", "--output", "points.csv"];
  await test.pairgrid(["record", ...declared, "--", "sh", "-c", "echo copying; cp raw.txt points.csv"], {
    reject: true,
  });
  test.write("raw.txt", "changed");
  await test.json(["run", "points.csv", "--using", "manhattan", "--name", "m"]);
});
afterAll(() => test.remove());

it("walks up from a matrix through an outside command", async () => {
  const { root, nodes, steps } = await lineage(test.workspace, { name: "m" });
  const state = { commit: await git("rev-parse", "HEAD"), tree: await git("rev-parse", "HEAD^{tree}") };
  expect(steps).toMatchObject([
    { operation: "record", exitStatus: 0, console: "copying\n", git: { ...state, clean: true } },
    {
      operation: "run",
      exitStatus: 0,
      parameters: { using: "manhattan" },
      git: { ...state, clean: false },
      environment: { node: process.version },
    },
  ]);
  expect(nodes.find(({ id }) => id === root).sha256).toBe(sha256(Float32Array.of(0, 3, 3, 0)));
  expect(nodes.find(({ name }) => name === "raw.txt").sha256).toBe(sha256("id,x\na,1\nb,4\n"));
});

it("walks down from a file under any name, and through a step done by hand", async () => {
  const figure = test.write("figure.txt", "drawn");
  await record(test.workspace, { inputs: ["m"], outputs: [figure], note: "drawn by hand" });
  const graph = await lineage(test.workspace, { name: test.write("renamed", "id,x\na,1\nb,4\n"), direction: "down" });
  expect(graph.steps.map(({ operation }) => operation)).toEqual(["record", "run", "record"]);
  expect(await formatLineage(graph, "tree")).toMatch(/└─ m \(matrix[^]*note="drawn by hand"[^]*figure.txt \(file/);
  await expect(lineage(test.workspace, { name: test.write("figure.txt", "redrawn") })).rejects.toMatchObject({
    kind: "input",
  });
});

it("exports an RO-Crate whose links all lead somewhere", async () => {
  const { "@graph": entities } = await test.json(["lineage", "m", "--format", "ro-crate"]);
  const ids = entities.map((entity) => entity["@id"]);
  const links = JSON.stringify(entities).match(/(?<="@id":")#[^"]+/g);
  expect(new Set(ids).size).toBe(ids.length);
  expect(ids).toEqual(expect.arrayContaining(["./", "ro-crate-metadata.json", ...links]));
  expect(entities.filter((entity) => entity["@type"] === "CreateAction").map(({ name }) => name)).toEqual([
    "record",
    "run",
  ]);
});

it.each(["turtle", "ro-crate"])("leaves console output out of %s if any data is restricted", async (format) => {
  const graph = await lineage(test.workspace, { name: "m" });
  expect(await formatLineage(graph, format)).toContain("copying\\n");
  graph.nodes.at(-1).restricted = true;
  expect(await formatLineage(graph, format)).not.toContain("copying\\n");
});

it("records an interpreter's version", async () => {
  const step = await beginStep(test.workspace, { operation: "record", parameters: {}, inputs: [] });
  await step.finish({
    exitStatus: 0,
    interpreter: "python3",
    outputs: [{ role: "output", name: "gone", sha256: sha256("") }],
  });
  expect((await lineage(test.workspace, { name: "gone" })).steps[0].interpreter).toMatch(/^python3 \(Python 3\.\d+/);
});

it("passes on a command's failure, and claims no output for it", async () => {
  const failed = await test.pairgrid([
    "record",
    "--json",
    "--output",
    "points.csv",
    "--",
    "sh",
    "-c",
    "echo no; exit 7",
  ]);
  expect(failed).toMatchObject({ exitCode: 7, stderr: expect.stringMatching(/^no\n/) });
  expect(JSON.parse(failed.stdout)).toMatchObject({ exitStatus: 7, outputs: [] });
  expect(await record(test.workspace, { command: ["true"], outputs: [test.path("none")] })).toMatchObject({
    exitStatus: 1,
  });
  await expect(record(test.workspace, { command: ["no-such-program"] })).rejects.toMatchObject({ kind: "input" });
});

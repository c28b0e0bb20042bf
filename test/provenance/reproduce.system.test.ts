import { appendFileSync, readFileSync } from "node:fs";
import { execa } from "execa";
import { afterAll, describe, expect, it } from "vitest";
import { packagePath } from "../../common/paths.js";
import { createSandbox } from "../support/sandbox.js";

const sandboxes = [];
const fresh = () => sandboxes[sandboxes.push(createSandbox()) - 1];
afterAll(() => sandboxes.forEach((sandbox) => sandbox.remove()));

const states = ({ steps }) => steps.map(({ operation, state }) => `${operation} ${state}`).join(", ");
const image = (item) =>
  Buffer.concat([
    Buffer.from("P5\n8 8\n255\n"),
    Buffer.from(Array.from({ length: 64 }, (_, at) => (at * (3 + (item % 3)) + item * at * at) % 256)),
  ]);
const ITEMS = [...Array(9).keys()];

function writeImages(sandbox, items = ITEMS) {
  for (const item of items) sandbox.write(`in/p${item}.pgm`, image(item));
  sandbox.write(
    "in/table.csv",
    `file,subject,secret\n${items.map((item) => `p${item}.pgm,who${item % 3},hush\n`).join("")}`,
  );
}

function writeRenamed(sandbox) {
  for (const item of ITEMS) sandbox.write(`data/${item % 2}/${90 - item}`, image(item));
}

async function exported(sandbox, name) {
  await sandbox.json(["export", name, "--out", `${name}.npy`]);
  return readFileSync(sandbox.path(`${name}.npy`));
}

describe("a report on plain files", () => {
  const [first, second] = [fresh(), fresh()];
  const bundle = first.path("study.json");

  it("is bundled without its data", async () => {
    writeImages(first);
    first.write("lib/scale.mjs", "export const scale = 3;");
    first.write("offset.txt", "5");
    first.write(
      "f.mjs",
      `import { readFileSync } from "node:fs"; import { scale } from "./lib/scale.mjs";
      export const compare = (a, b) => a.endsWith(".pgm") ? scale * Math.abs(readFileSync(a)[20] - readFileSync(b)[20]) + +readFileSync("offset.txt") : null;`,
    );
    await first.json(["run", "in/table.csv", "--using", "euclidean", "--name", "builtin"]);
    await first.json(["run", "in/table.csv", "--using", "./f.mjs", "--file", "offset.txt", "--name", "own"]);
    await first.json(["fuse", "builtin", "own", "--name", "fused"]);
    await first.json(["quality", "fused", "--label", "subject", "--out", "report"]);
    const made = await first.json(["bundle", "report", "--out", bundle, "--with-files"]);
    expect(made).toMatchObject({ items: 9, columns: ["subject"], files: [] });
    expect(readFileSync(bundle, "utf8")).not.toMatch(new RegExp(`hush|P5\\\\n|${first.folder}`));
  });

  it("names an altered file, and computes nothing", async () => {
    writeRenamed(second);
    appendFileSync(second.path("data/0/86"), "x");
    const { exitCode, stdout } = await second.pairgrid(["reproduce", bundle, "--data", "data", "--yes"]);
    expect(exitCode).toBe(2);
    expect(stdout).toMatch(/1 input is missing or altered[^]*p4\.pgm[^]*match no input:\n.*data\/0\/86\n/);
    writeRenamed(second);
  });

  it("shows its code, and does not run it unasked", async () => {
    const { exitCode, stderr } = await second.pairgrid(["reproduce", bundle, "--data", "data"]);
    expect([exitCode, await second.json(["list"])]).toEqual([2, []]);
    expect(stderr).toMatch(/scale = 3[^]*--yes/);
  });

  it("is reproduced byte for byte in an empty workspace from renamed files", async () => {
    const result = await second.json(["reproduce", bundle, "--data", "data", "--yes"]);
    expect(states(result)).toBe("read found, run identical, run identical, fuse identical, quality identical");
    expect(await exported(second, "fused")).toEqual(await exported(first, "fused"));
    expect(readFileSync(`${result.steps[4].result}/det.svg`)).toEqual(readFileSync(first.path("report/det.svg")));
  });

  it("knows a --file only by its hash, and finds it among the data", async () => {
    const [lean, args] = [first.path("lean.json"), ["--data", "data", "--yes"]];
    expect((await first.json(["bundle", "own", "--out", lean])).files).toEqual(["offset.txt"]);
    expect(Object.values(JSON.parse(readFileSync(lean, "utf8")).code)).not.toContain(btoa("5"));
    const { exitCode, stdout } = await second.pairgrid(["reproduce", lean, ...args]);
    expect([exitCode, stdout]).toEqual([2, expect.stringContaining("offset.txt")]);
    second.write("data/key", "5");
    expect(states(await second.json(["reproduce", lean, ...args]))).toBe("read found, run identical");
  });

  it("has a lineage that another RDF parser reads", async () => {
    await first.pairgrid(
      [
        "record",
        "--input",
        "report/det.svg",
        "--output",
        'o "1".txt',
        "--",
        "sh",
        "-c",
        `printf 'a "\\\\ \\001é\\n' | tee 'o "1".txt'`,
      ],
      { reject: true },
    );
    const { stdout: input } = await first.pairgrid(["lineage", 'o "1".txt', "--format", "turtle"]);
    const script = `import sys, json, rdflib
graph = rdflib.Graph().parse(data=sys.stdin.read(), format="turtle")
ask = lambda where: sorted(str(row[0]) for row in graph.query("SELECT DISTINCT ?x { " + where + " }"))
print(json.dumps([ask('?o rdfs:label \\'o "1".txt\\' ; prov:wasDerivedFrom+ [ pairgrid:kind "matrix" ; rdfs:label ?x ]'),
                  ask('?s a prov:Activity ; rdfs:label "record" ; pairgrid:console ?x')]))`;
    const { stdout } = await execa(process.env.PAIRGRID_TEST_PYTHON ?? "python3", ["-c", script], { input });
    expect(JSON.parse(stdout)).toEqual([["builtin", "fused", "own"], ['a "\\ \u0001é\n']]);
  });

  it.each([
    [
      "code that is not what it claims",
      (recipe) => (recipe.code[Object.keys(recipe.code)[0]] = "AAAA"),
      "does not match its hash",
    ],
    ["code outside its folder", (recipe) => (recipe.steps[2].code[0].name = "../f.mjs"), "leads out of its folder"],
    ["a newer version", (recipe) => (recipe.version = 99), "newer pairgrid"],
  ])("refuses a bundle with %s", async (_, change, message) => {
    const recipe = JSON.parse(readFileSync(bundle, "utf8"));
    change(recipe);
    const refusal = await second.pairgrid(["reproduce", second.write("bad.json", JSON.stringify(recipe)), "--yes"]);
    expect(refusal).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  });
});

describe("a table of vectors", () => {
  const sandbox = fresh();
  const TABLE = "id,x\na,1\nb,2\nc,4\n";

  it("is really recomputed, and a difference is described", async () => {
    sandbox.write("points.csv", TABLE);
    sandbox.write(
      "f.py",
      "import os\ndef compare(a, b):\n    return a[0] * b[0] + (0.5 if 'DRIFT' in os.environ and a[0] > 3 > b[0] else 0)\n",
    );
    sandbox.write("count.sh", '#!/bin/sh\ncat "$1" "$2" | wc -c\n', 0o755);
    await sandbox.json([
      "run",
      "points.csv",
      "--using",
      "f.py:compare",
      "--name",
      "m",
      "--python",
      process.env.PAIRGRID_TEST_PYTHON ?? "python3",
    ]);
    const { exitCode, stdout } = await sandbox.pairgrid(["reproduce", "m"], { env: { DRIFT: "1" } });
    expect(exitCode).toBe(3);
    expect(stdout).toMatch(/different +m.again\n +2 cells differ, most at "c" and "a": 4 before, 4.5 now/);
  });

  it("is found inside a grown table, which --latest takes whole", async () => {
    await sandbox.json(["run", "points.csv", "--using", "exec:./count.sh", "--name", "program", "--top-k", "1"]);
    sandbox.write("points.csv", TABLE.replace("a,1", "z,9\na,1"));
    expect(states(await sandbox.json(["reproduce", "program"]))).toBe("read found, run identical");
    const { steps } = await sandbox.json(["reproduce", "program", "--latest"]);
    expect(steps[1]).toMatchObject({
      result: "program.latest",
      details: expect.arrayContaining(["size: 3 × 3 before, 4 × 4 now"]),
    });
    sandbox.write("points.csv", TABLE.replace("b,2", "b,3"));
    expect((await sandbox.json(["reproduce", "m"], 2)).missing).toMatchObject([
      { name: "b", file: sandbox.path("points.csv") },
    ]);
  });

  it("is exported again from the new matrix, whose module's cells --latest reuses", async () => {
    sandbox.write("grows.csv", TABLE);
    sandbox.write("sum.mjs", "export const compare = (a, b) => a[0] + b[0];");
    await sandbox.json(["run", "grows.csv", "--using", "./sum.mjs", "--name", "sums"]);
    const exporting = [process.execPath, packagePath("dist", "pairgrid.main.js"), "export", "sums", "--out", "s.csv"];
    await sandbox.pairgrid(["record", "--input", "sums", "--output", "s.csv", "--", ...exporting], { reject: true });
    await sandbox.pairgrid(["record", "--input", "s.csv", "--output", "t.csv", "--", "cp", "s.csv", "t.csv"], {
      reject: true,
    });
    sandbox.write("grows.csv", `${TABLE}d,8\n`);
    const { steps } = await sandbox.json(["reproduce", "t.csv", "--latest", "--yes"]);
    expect(readFileSync(`${steps.at(-1).result}/t.csv`, "utf8")).toMatch(/^d,9,10,12,16$/m);
    expect((await sandbox.json(["status", "sums.latest"])).pairs).toEqual({ computed: 7, reused: 9 });
    expect((await sandbox.json(["lineage", "sums.latest"])).steps[0].environment.folder).toBe(sandbox.folder);
  });

  it("gives a recorded command the new matrix, however its arguments name it", async () => {
    const naming = ["sh", "-c", 'echo "$@" >names.txt', "sh", "sums:a", "--pairs=sums", "sums2"];
    await sandbox.pairgrid(["record", "--input", "sums", "--output", "names.txt", "--", ...naming], { reject: true });
    const { steps } = await sandbox.json(["reproduce", "names.txt", "--latest", "--yes"]);
    const name = steps.at(-2).result;
    expect(name).not.toBe("sums");
    expect(readFileSync(`${steps.at(-1).result}/names.txt`, "utf8")).toBe(`${name}:a --pairs=${name} sums2\n`);
  });

  it("is made again by the recorded command that wrote it", async () => {
    const elsewhere = fresh();
    sandbox.write("raw/part", TABLE.replaceAll(",", " "));
    sandbox.write("clean.sh", "#!/bin/sh\ntr ' ' , <raw/part >clean.csv\n", 0o755);
    await sandbox.pairgrid(
      ["record", "--input", "raw", "--code", "clean.sh", "--output", "clean.csv", "--", "./clean.sh"],
      { reject: true },
    );
    await sandbox.json(["run", "clean.csv", "--using", "manhattan", "--name", "clean"]);
    await sandbox.json(["bundle", "clean", "--out", elsewhere.path("b.json")]);
    elsewhere.write("moved/part", TABLE.replaceAll(",", " "));
    expect(states(await elsewhere.json(["reproduce", "b.json", "--yes"]))).toBe(
      "record identical, read found, run identical",
    );
  });
});

describe("a restricted collection", () => {
  const [lab, elsewhere] = [fresh(), fresh()];

  it("is reproduced elsewhere through select and transform, with labels given apart", async () => {
    writeImages(lab);
    await lab.json(["import", "faces", "in/table.csv", "--restricted"]);
    await lab.json(["select", "some", "--from", "faces", "--where", "subject <> 'who2'"]);
    lab.write(
      "t.mjs",
      'import { readFileSync } from "node:fs"; export const transform = (path) => [...readFileSync(path).subarray(12, 20)];',
    );
    await lab.json(["transform", "some", "--using", "./t.mjs", "--name", "features"]);
    await lab.json(["run", "features", "--using", "manhattan", "--name", "m"]);
    await lab.json(["quality", "m", "--label", "subject", "--out", "report"]);
    expect(await lab.json(["bundle", "report", "--out", elsewhere.path("b.json")])).toMatchObject({
      columns: [],
      withheld: ["subject"],
    });

    writeRenamed(elsewhere);
    const result = await elsewhere.json([
      "reproduce",
      "b.json",
      "--data",
      "data",
      "--yes",
      "--labels",
      lab.path("in/table.csv"),
    ]);
    expect(states(result)).toBe("select found, transform identical, run identical, quality identical");
    expect(await exported(elsewhere, "m")).toEqual(await exported(lab, "m"));
    expect((await elsewhere.json(["lineage", "m"])).nodes.find(({ name }) => name === "m").restricted).toBe(true);
  });

  it("is repeated as it was, or on today's larger collection", async () => {
    writeImages(lab, [9, 10, 11]);
    await lab.json(["import", "faces", "in/table.csv"]);
    expect(states(await lab.json(["reproduce", "m"]))).toBe("select found, transform identical, run identical");
    const { steps } = await lab.json(["reproduce", "m", "--latest"]);
    expect(steps.map(({ details }) => details[0])).toEqual([
      '2 items added: "p9.pgm", "p10.pgm"',
      '2 items added: "p9.pgm", "p10.pgm"',
      "size: 6 × 6 before, 8 × 8 now",
    ]);
  });
});

import { renameSync } from "node:fs";
import { execa } from "execa";
import { afterAll, afterEach, beforeEach, describe, expect, test } from "vitest";
import { endCatalog } from "../../catalog/embedded/process.js";
import { readMatrix } from "../../functions/user/matrices.js";
import { clearSandbox } from "../../support/catalog.js";
import { createSandbox } from "../../support/sandbox.js";

const box = createSandbox({ PYTHONDONTWRITEBYTECODE: "1" });
beforeEach(() => writeNumbers("items", 6));
afterEach(() => clearSandbox(box));
afterAll(() => box.remove());

function writeNumbers(folder, count) {
  for (let n = 0; n < count; n++) box.write(`${folder}/${n}.txt`, String(n));
}

/** The run's result, with the cells that it wrote and what it said. */
async function compute(args, env = {}, input = "items") {
  const { exitCode, stdout, stderr } = await box.pairgrid(["run", input, ...args, "--out", "m.tsv", "--json"], { env });
  expect(exitCode, stderr).toBe(0);
  return { ...JSON.parse(stdout), ...readMatrix(box.path("m.tsv")), stderr };
}

const READ = "def prepare(path): return int(open(path).read())\n";
/** Every cell is 0, but for one that no spot check would choose, which is the helper's number. */
const CALLER = `import helper\n${READ}def compare(a, b): return helper.VALUE * ((a, b) == (3, 2))\n`;

async function createVenv(name, helper) {
  await execa("python3", ["-m", "venv", "--without-pip", box.path(name)]);
  const python = box.path(name, "bin", "python");
  const { stdout } = await execa(python, ["-c", "import site; print(site.getsitepackages()[0])"]);
  const packages = stdout.slice(box.folder.length);
  box.write(`${packages}/helper.py`, helper);
  return { args: ["--using", "f.py", "--python", python], packages };
}

test("a helper that changes one cell in a million is seen, and the matrix is reused until then", async () => {
  box.write("many.csv", `id,x\n${Array.from({ length: 1000 }, (_, n) => `i${n},${n}\n`).join("")}`);
  box.write("f.py", "import helper\ndef compare(a, b): return helper.score(a[0], b[0])");
  const helper = (odd) =>
    box.write("lib/helper.py", `def score(a, b): return ${odd} if (a, b) == (617, 283) else a + b`);
  const run = (name) => compute(["--using", "f.py", "--name", name], { PYTHONPATH: box.path("lib") }, "many.csv");
  helper(900);
  await run("first");
  expect((await run("second")).pairs).toEqual({ computed: 0, reused: 1e6 });
  helper(901);
  const { cells, pairs, stderr } = await run("third");
  expect([cells[617][283], pairs.reused]).toEqual([901, 0]);
  expect(stderr).toMatch(/the module helper .* has changed/);
});

test("two virtual environments of one interpreter keep their own matrices", async () => {
  box.write("f.py", CALLER);
  const [first, second] = [await createVenv("one", "VALUE = 1"), await createVenv("two", "VALUE = 2")];
  expect((await compute(first.args)).cells[3][2]).toBe(1);
  expect((await compute(second.args)).cells[3][2]).toBe(2);
  const again = await compute(first.args);
  expect([again.cells[3][2], again.alreadyComplete]).toEqual([1, true]);
});

test("a package's version stands for its data", async () => {
  box.write("f.py", CALLER);
  const { args, packages } = await createVenv("env", "VALUE = int(open(__file__[:-3] + '.dat').read())");
  box.write(`${packages}/helper.dat`, "1");
  box.write(`${packages}/helper-1.0.dist-info/METADATA`, "");
  await compute(args);
  box.write(`${packages}/helper.dat`, "2");
  renameSync(box.path(packages, "helper-1.0.dist-info"), box.path(packages, "helper-1.1.dist-info"));
  expect((await compute(args)).cells[3][2]).toBe(2);
});

test("two wraps that differ in a folder are two functions", async () => {
  box.write("f.py", CALLER);
  for (const value of [1, 2]) {
    box.write(`v${value}/lib/helper.py`, `VALUE = ${value}`);
    const wrap = `env PYTHONPATH=${box.path(`v${value}`, "lib")}`;
    expect((await compute(["--using", "f.py", "--wrap", wrap])).cells[3][2]).toBe(value);
  }
});

test("a file that the function reads is part of it, and so is a module that a Python program loads", async () => {
  const env = { PYTHONPATH: box.path("lib"), TABLE: box.path("table.txt") };
  box.write("f.py", CALLER);
  box.write("lib/helper.py", "import os\nVALUE = int(open(os.environ['TABLE']).read())");
  box.write("p.py", `import sys\n${CALLER}print(compare(*map(prepare, sys.argv[1:])))`);
  for (const value of [1, 2]) {
    box.write("table.txt", String(value));
    for (const using of ["f.py", "exec:python3 p.py {a} {b}"]) {
      expect((await compute(["--using", using], env)).cells[3][2], using).toBe(value);
    }
  }
});

test("a complete run says that nothing was computed, and keeps its name from a changed function", async () => {
  const args = ["run", "items", "--using", "f.py", "--name", "kept"];
  const run = () => box.pairgrid(args, { env: { PYTHONPATH: box.path("lib") } });
  box.write("f.py", CALLER);
  box.write("lib/helper.py", "VALUE = 1");
  expect((await run()).stdout).not.toContain("nothing was computed");
  expect((await run()).stdout).toContain("nothing was computed");
  box.write("lib/helper.py", "VALUE = 2");
  expect(await run()).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/the module helper .* has changed/) });
});

test("a moved project still reuses its cells", async () => {
  writeNumbers("before/items", 6);
  box.write("before/f.py", CALLER);
  box.write("before/lib/helper.py", "VALUE = 1");
  const run = async (folder) => {
    const args = ["run", "items", "--using", "f.py", "--wrap", `env PYTHONPATH=${box.path(folder, "lib")}`, "--json"];
    const env = { PAIRGRID_HOME: box.path(folder, ".pairgrid") };
    return JSON.parse((await box.pairgrid(args, { cwd: box.path(folder), env })).stdout);
  };
  await run("before");
  await endCatalog(box.path("before", ".pairgrid"), "SIGTERM");
  renameSync(box.path("before"), box.path("after"));
  expect(await run("after")).toMatchObject({ alreadyComplete: true });
  writeNumbers("after/items", 7);
  expect((await run("after")).pairs).toEqual({ computed: 13, reused: 36 });
});

describe("what is recorded nowhere is caught by spot checks, when it", () => {
  async function beforeAndAfter(body) {
    writeNumbers("items", 40);
    box.write("f.py", `import os\nNOW = 'NOW' in os.environ\n${READ}def compare(a, b):\n    ${body}\n`);
    await compute(["--using", "f.py", "--name", "before"]);
    return () => compute(["--using", "f.py", "--name", "after"], { NOW: "1" });
  }

  test.each([
    ["fills the few empty cells", "return None if (a, b) == (17, 23) and not NOW else a", 17],
    ["changes the few cells that are not zero", "return (1 + NOW) * ((a, b) == (17, 23))", 2],
    ["changes the smallest cell", "return -1 - NOW if (a, b) == (17, 23) else a + b", -2],
    ["changes a rare middle value", "return 5 + NOW if (a, b) == (17, 23) else 10 * (a > b)", 6],
  ])("%s", async (_, body, expected) => {
    const { cells, pairs } = await (await beforeAndAfter(body))();
    expect([cells[17][23], pairs.reused]).toEqual([expected, 0]);
  });

  test("makes every call fail", async () => {
    await beforeAndAfter("return 1 / (1 - NOW)");
    const args = ["run", "items", "--using", "f.py", "--name", "after"];
    const { exitCode, stderr } = await box.pairgrid(args, { env: { NOW: "1" } });
    expect([[1, 3].includes(exitCode), stderr]).toEqual([true, expect.stringContaining("ZeroDivisionError")]);
  });
});

test("files with the same bytes keep their own rows, also after one is renamed", async () => {
  const write = (name) => box.write(`same/${name}.txt`, "same");
  const expectRight = async () => {
    const { rows, cells, pairs } = await compute(["--using", "f.py"], {}, "same");
    const numbers = rows.map((id) => Number.parseInt(id));
    expect(cells).toEqual(numbers.map((a) => numbers.map((b) => 100 * a + b)));
    return pairs;
  };
  box.write("f.py", "from pathlib import Path\ndef compare(a, b): return 100 * int(Path(a).stem) + int(Path(b).stem)");
  for (let n = 0; n < 20; n++) write(n);
  await expectRight();
  write(20);
  expect(await expectRight()).toEqual({ computed: 41, reused: 400 });
  renameSync(box.path("same/7.txt"), box.path("same/77.txt"));
  await expectRight();
});

test("a transform's outputs are reused only while its helper is unchanged", async () => {
  box.write("items/table.csv", "file\n1.txt\n2.txt\n");
  box.write("t.py", "import helper\ndef transform(path): return [helper.VALUE * int(open(path).read())]");
  await box.json(["import", "numbers", "items/table.csv"]);
  for (const value of [1, 5]) {
    box.write("lib/helper.py", `VALUE = ${value}`);
    const args = ["transform", "numbers", "--using", "t.py", "--name", `times-${value}`];
    expect(await box.pairgrid(args, { env: { PYTHONPATH: box.path("lib") } })).toMatchObject({ exitCode: 0 });
    expect((await compute(["--using", "manhattan"], {}, `times-${value}`)).cells[0][1]).toBe(value);
  }
});

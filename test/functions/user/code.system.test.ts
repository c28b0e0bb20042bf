import { describe, expect, test } from "vitest";
import { PreparedItems } from "../../../functions/user/code/prepared.js";
import { createBench, spanOf } from "./bench.js";

const bench = createBench();
const vectors = (dtype, rows) =>
  bench.records(
    { kind: "vector", dtype, dimensions: rows[0].length },
    rows.map((row) => (dtype === "float32" ? Float32Array : Float64Array).from(row)),
  );

bench.write("data/offset.txt", "1000");
bench.write("helper.py", "def size(item): return len(item)");
bench.write(
  "prepared.py",
  `from helper import size
OFFSET = int(open("data/offset.txt").read())
def prepare(item, params):
    with open(params["calls"], "a") as file: file.write(item + "\\n")
    if item == "BAD": raise ValueError("unreadable")
    return size(item)
def compare(a, b, scale=1):
    print("chatter")
    return OFFSET + scale * a + b
`,
);
bench.write(
  "prepared.cjs",
  `const fs = require("fs");
const offset = Number(fs.readFileSync("data/offset.txt", "utf8"));
exports.prepare = async (item, params) => {
  fs.appendFileSync(params.calls, item + "\\n");
  if (item === "BAD") throw new Error("unreadable");
  return item.length;
};
exports.compare = async (a, b, { scale }) => (console.error("chatter"), offset + scale * a + b);`,
);

describe.each(["prepared.py", "prepared.cjs"])("%s", (using) => {
  test("prepares an item once until its block is released, and fails only the cells of one that cannot be", async () => {
    const calls = `${using}.calls`;
    const params = { calls: bench.path(calls), scale: "10" };
    const { run, evaluator, log } = await bench.open({ using, params, files: ["helper.py", "data"] });
    const set = bench.records({ kind: "sequence" }, ["A", "BAD", "CC", "GGGG"]);
    const { values, failures } = await run(set, set, { rows: spanOf(set, 0, 3) });
    expect([...values]).toEqual([1011, NaN, 1012, 1014, NaN, NaN, NaN, NaN, 1021, NaN, 1022, 1024]);
    expect(failures.map(({ row, column }) => `${row}${column}`)).toEqual(["01", "10", "11", "12", "13", "21"]);
    expect(failures[5].message).toMatch(/^prepare: \w*Error: unreadable$/);
    const upper = await run(set, set, { rows: spanOf(set, 1), upper: true });
    expect([upper.values[6], upper.values[7], upper.values[11], upper.failures.length]).toEqual([1022, 1024, 1044, 3]);
    expect(bench.lines(calls)).toEqual(["A", "BAD", "BAD", "BAD", "CC", "GGGG"]);
    evaluator.release(set.hash);
    await run(set, set, { rows: spanOf(set, 0, 1), columns: spanOf(set, 2, 1) });
    expect(bench.lines(calls).slice(6)).toEqual(["A", "CC"]);
    await expect.poll(log).toContain("chatter");
  });
});

test("Python's integers of any size keep their values, also where other answers follow them", async () => {
  const answers = ["3", "-1", "True", "-2**40 - 1", "2**53 + 2", "-2**63", "7", "2**70", "5", "0.5", "None", "-9"];
  bench.write("whole.py", `ANSWERS = [${answers.join()}]\ndef compare(a, b):\n    return ANSWERS[len(b)]\n`);
  const { run } = await bench.open("whole.py");
  const items = answers.map((_, length) => "A".repeat(length));
  const expected = [3, -1, 1, -(2 ** 40) - 1, 2 ** 53 + 2, -(2 ** 63), 7, 2 ** 70, 5, 0.5, NaN, -9];
  for (const count of [7, 12, 12]) {
    const set = bench.records({ kind: "sequence" }, items.slice(0, count));
    expect([...(await run(set)).values]).toEqual(items.slice(0, count).flatMap(() => expected.slice(0, count)));
  }
});

test("a module gets typed arrays and bytes, and one that writes to them spoils no other call", async () => {
  bench.write(
    "dot.mjs",
    `export default (a, b) => {
      const value = a.BYTES_PER_ELEMENT * 100 + a[0] * 10 + b[1];
      if (a[0] === 3) b.fill(0);
      return value;
    }`,
  );
  const { run } = await bench.open("dot.mjs");
  const rows = [
    [1, 2],
    [3, 4],
    [5, 6],
  ];
  const expected = (size) => rows.flatMap((a) => rows.map((b) => size * 100 + a[0] * 10 + b[1]));
  expect([...(await run(vectors("float64", rows))).values]).toEqual(expected(8));
  expect([...(await run(vectors("float32", rows))).values]).toEqual(expected(4));
  const bits = bench.records(
    { kind: "bits", bits: 16 },
    rows.map((row) => Uint8Array.from(row)),
  );
  expect([...(await run(bits)).values]).toEqual(expected(1));
});

test("an endless loop and a crash among fast calls are blamed on their own cells", async () => {
  bench.write(
    "fast.mjs",
    `export function compare([a], [b]) {
      if (a === 3 && b === 70) for (;;);
      if (a === 50 && b === 9) process.kill(process.pid, "SIGKILL");
      return a * 100 + b;
    }`,
  );
  const { run } = await bench.open({ using: "fast.mjs", timeoutSeconds: 0.5 });
  const set = vectors(
    "float64",
    Array.from({ length: 100 }, (_, index) => [index]),
  );
  const crashed = await run(set, set, { rows: spanOf(set, 4) });
  expect(crashed.failures).toEqual([{ row: 46, column: 9, message: expect.stringContaining("out of memory") }]);
  expect([...crashed.values].filter((value, cell) => value !== cell + 400)).toEqual([NaN]);
  const hung = await run(set, set, { rows: spanOf(set, 0, 4) });
  expect(hung.failures).toEqual([{ row: 3, column: 70, message: "timed out after 0.5 s" }]);
  expect([...hung.values].filter((value, cell) => value !== cell)).toEqual([NaN]);
});

test.each([
  ["forgot.py", "import helper", /cannot load forgot.py: ModuleNotFoundError.*forgot.py", line 1/s],
  ["syntax.py", "def compare(:", /SyntaxError/],
  ["other.py", "def score(a, b): pass", /no function named compare, only score/],
  [
    "throws.ts",
    "type T = 1;\nthrow new Error('no licence');",
    /cannot load throws.ts: Error: no licence.*throws.ts:2/s,
  ],
])("%s cannot be loaded, and says why", async (name, text, message) => {
  bench.write(name, text);
  await expect(bench.open(name)).rejects.toThrow(message);
});

test("Python runs under a wrapper that passes on neither stdin nor stdout", async () => {
  bench.write("env.py", "import os\ndef compare(a, b): return int(os.environ['LAB']) + a[0] + len(b)");
  const wrap = `sh -c 'LAB=100 "$@" < /dev/null > /dev/null; exit' sh`;
  const { run } = await bench.open("env.py", { wrap });
  expect([...(await run(bench.records({ kind: "bits", bits: 8 }, [Uint8Array.of(7)]))).values]).toEqual([108]);
  await expect(bench.open({ using: "env.py", python: "no-such-python" })).rejects.toThrow(
    "cannot start no-such-python",
  );
});

test("the cache of prepared items stops growing with memory, and drops the least recently used", () => {
  const items = new PreparedItems(4 * 1024 ** 3);
  for (const key of ["a:0", "a:1", "a:2"]) items.add([key], 400 * 1024 ** 2);
  expect(items.admit(new Set(["a:0", "b:0"]))).toEqual(["a:1"]);
  expect(items.admit(new Set(["a:2", "b:0", "b:1", "b:2"]))).toEqual(["a:0"]);
});

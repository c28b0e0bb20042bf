import { describe, expect, test } from "vitest";
import { createBench, listed, soon } from "./bench.js";
import { describeEachKind } from "./one-function.js";

const bench = createBench();

describeEachKind(bench, (kind, open, calls) => {
  test("computes listed pairs in their order, and fails only those at fault", async () => {
    const { run } = await open();
    const set = bench.files([1, "crash", 3, "throw", 5, "nothing"]);
    const task = listed(set, set, "4:0 4:3 4:2 0:5 0:4 2:2");
    const { values, done, failures } = await run(set, set, task);
    expect([[...values], done]).toEqual([[51, NaN, 53, NaN, 15, 33], 6]);
    expect(failures).toEqual([{ row: 1, column: 0, message: expect.stringContaining("cannot read <file>") }]);
    if (kind !== "lists") {
      expect(new Set(bench.lines(calls()))).toEqual(new Set(["5 1", "5 throw", "5 3", "1 nothing", "1 5", "3 3"]));
    }
    const brief = await run(set, set, { ...listed(set, set, "0:0 2:2 4:4"), budgetSeconds: 0 });
    expect([brief.values[0], brief.done]).toEqual([11, kind === "lists" ? 2 : 1]);
  });
});

test("a long call is placed by its pair, and a stop keeps the pairs before it", async () => {
  const { run } = await bench.open({ using: "f.py", params: { calls: bench.path("long") } });
  const set = bench.files([1, 2, "hang"]);
  const [task, stop, seen] = [listed(set, set, "1:0 0:1 0:2 0:0"), new AbortController(), []];
  const running = run(
    set,
    set,
    { ...task, rows: { ...task.rows, first: 100 }, onLongCall: (call) => call && seen.push(call) },
    stop.signal,
  );
  await expect.poll(() => seen.length, soon).toBeGreaterThan(0);
  stop.abort();
  expect(seen[0]).toMatchObject({ row: 102, column: 0, columns: 1 });
  const { values, done } = await running;
  expect([...values.subarray(0, done)]).toEqual([21, 12]);
});

describe("a program that takes two lists", () => {
  bench.write(
    "count.sh",
    `echo $(wc -l < "$1") $(wc -l < "$2") >> "$PAIRGRID_PARAM_CALLS"
awk 'NR == FNR { b[n++] = $0; next } { for (i = 0; i < n; i++) print $0 "\\t" b[i] "\\t1" }' "$2" "$1"`,
  );
  const set = bench.files(Array.from({ length: 301 }, (_, item) => item));
  const row = (item, from, to) => Array.from({ length: to - from }, (_, step) => `${item}:${from + step}`).join(" ");

  test.each([
    ["scattered pairs", "0:1 2:3 4:5 6:7 8:9", ["2 2", "2 2", "1 1"]],
    ["groups", "0:0 0:1 0:2 1:1 1:2 2:2 5:5 5:6 6:6", ["3 3", "2 2"]],
    ["large calls", [row(0, 0, 300), row(1, 0, 300), row(2, 1, 301)].join(" "), ["2 300", "1 300"]],
  ])("is given at most twice the wanted pairs: %s", async (name, pairs, sizes) => {
    const { run } = await bench.open({ using: "exec:sh count.sh {as} {bs}", params: { calls: bench.path(name) } });
    const { values } = await run(set, set, listed(set, set, pairs));
    expect([...values]).toEqual(pairs.split(" ").map(() => 1));
    expect(bench.lines(name)).toEqual(sizes);
  });

  test("fails no pair for the failure of an unwanted one", async () => {
    bench.write("picky.sh", `grep -q item0.txt "$1" && grep -q item3.txt "$2" && exit 1\n. ./count.sh`);
    const request = { using: "exec:sh picky.sh {as} {bs}", files: ["count.sh"], params: { calls: "/dev/null" } };
    const outcome = await (await bench.open(request)).run(set, set, listed(set, set, "0:1 2:3"));
    expect(outcome).toMatchObject({ values: Float64Array.of(1, 1), failures: [] });
  });
});

bench.write(
  "once.py",
  `import os
def prepare(item, calls):
    with open(calls, "a") as file: file.write(item + "\\n")
    if item == "bad": raise ValueError("unreadable")
    if item == "fatal": os._exit(3)
    return [len(item)]
def compare(a, b):
    if a == [2]: a.append(0)
    return 10 * a[0] + b[0] + len(b) - 1
`,
);
bench.write(
  "once.mjs",
  `import { appendFileSync } from "node:fs";
export function prepare(item, { calls }) {
  appendFileSync(calls, item + "\\n");
  if (item === "bad") throw new Error("unreadable");
  if (item === "fatal") process.exit(3);
  return [item.length];
}
export const compare = (a, b) => (a[0] === 2 && a.push(0), 10 * a[0] + b[0] + b.length - 1);`,
);

test.each(["once.py", "once.mjs"])("%s prepares only listed items, once for each place in the block", async (using) => {
  const { run } = await bench.open({ using, params: { calls: bench.path(`${using}.log`) } }, { cores: 1 });
  const set = bench.records({ kind: "text" }, ["a", "unused", "ccc", "bad", "d".repeat(40), "ee", "fatal"]);
  expect([...(await run(set, set, listed(set, set, "2:0 0:2"))).values]).toEqual([31, 13]);
  const { values, failures } = await run(set, set, listed(set, set, "4:2 4:3 0:0"));
  expect([...values]).toEqual([403, NaN, 11]);
  expect(failures).toEqual([{ row: 1, column: 0, message: expect.stringMatching(/^prepare: .*unreadable/) }]);
  expect(bench.lines(`${using}.log`)).toEqual(["ccc", "a", "d".repeat(40), "bad", "bad", "bad"]);

  const harder = await run(set, set, listed(set, set, "5:0 0:5 0:6 2:2"));
  expect([...harder.values]).toEqual([21, 12, NaN, 33]);
  expect(harder.failures).toEqual([{ row: 2, column: 0, message: "prepare: exit code 3" }]);
});

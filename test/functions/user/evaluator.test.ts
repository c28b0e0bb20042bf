import { expect, test } from "vitest";
import { createBench, isRunning, soon, spanOf } from "./bench.js";
import { describeEachKind } from "./one-function.js";

const bench = createBench();

describeEachKind(bench, (kind, open, calls) => {
  test("fills rows from A, whatever the paths, and only the wanted cells", async () => {
    const { run } = await open({ dtype: "float32" });
    const a = bench.files({ "-rf.txt": 1, 'it\'s a "b" $(x).txt': 2, "tab\tand\nline {b} é.txt": 3 });
    const whole = await run(a, bench.files([4, 5]));
    expect(whole).toEqual({
      encoding: "dense",
      values: Float32Array.of(14, 15, 24, 25, 34, 35),
      done: 6,
      failures: [],
    });

    const set = bench.files([1, 2, 3, 4, 5]);
    const upper = await run(set, set, { rows: spanOf(set, 2, 3), columns: spanOf(set, 1, 3), upper: true });
    expect([upper.values[1], upper.values[2], upper.values[5], upper.done]).toEqual([33, 34, 44, 9]);
    const wanted = ["3 3", "3 4", "4 4"];
    // A stream is asked two pairs of each tile again.
    const asked = kind === "stream" ? ["3 5", "3 4", ...wanted, "4 4", "3 4"] : wanted;
    if (kind !== "lists") expect(bench.lines(calls()).slice(6)).toEqual(asked);
  });

  test("returns a finished prefix on stop and when the budget is spent", async () => {
    const { run } = await open();
    const stop = new AbortController();
    const running = run(bench.files([1]), bench.files([1, 2, "hang", 3]), {}, stop.signal);
    await expect.poll(() => bench.lines(`${calls()}.pids`), soon).toHaveLength(1);
    stop.abort();
    const { values, done, failures } = await running;
    expect(failures).toEqual([]);
    expect([...values.subarray(0, done)]).toEqual([11, 12].slice(0, done));
    if (kind === "python" || kind === "stream") expect(done).toBeGreaterThan(0);
    await expect.poll(() => bench.lines(`${calls()}.pids`).filter(isRunning), soon).toEqual([]);

    const brief = await run(bench.files([1, 2]), bench.files([3, 4]), { budgetSeconds: 0 });
    expect([brief.values[0], brief.done]).toEqual([13, kind === "lists" ? 4 : 1]);
  });
});

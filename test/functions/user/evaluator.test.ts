import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { createBench, isRunning, spanOf } from "./bench.js";
import { KINDS, writeFunctions } from "./one-function.js";

const bench = createBench();
writeFunctions(bench);
const soon = { timeout: 60_000, interval: 10 };
let counted = 0;

describe.each([...Object.entries(KINDS), ["exec without the launcher", KINDS.exec]])("%s", (kind, using) => {
  let calls;
  beforeEach(() => {
    calls = `calls${counted++}`;
    if (kind.includes("without")) vi.stubEnv("PAIRGRID_LAUNCHER", "off");
  });
  afterEach(() => void vi.unstubAllEnvs());
  const open = (more = {}) => bench.open({ using, params: { calls: bench.path(calls) }, ...more });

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
    if (kind !== "lists") expect(bench.lines(calls).slice(6)).toEqual(["3 3", "3 4", "4 4"]);
  });

  test("keeps each kind of failure in its cells, under one message", async () => {
    const { run } = await open();
    const columns = ["1", "crash", "2", "throw", "nothing", "garbage", "exit", "flaky", "3"];
    const { values, failures, done } = await run(bench.files([1, 2]), bench.files(columns));
    const row = (a) => [a + 1, NaN, a + 2, NaN, NaN, NaN, NaN, a, a + 3];
    expect([done, ...values]).toEqual([18, ...row(10), ...row(20)]);
    const messages = (at) =>
      failures.filter(({ row }) => row === at).map(({ column, message }) => [columns[column], message]);
    expect(messages(0)).toEqual([
      ["crash", expect.stringMatching(/SIG(SEGV|KILL)/)],
      ["throw", expect.stringMatching(/: cannot read <file>$/)],
      ["garbage", expect.stringContaining("not a number")],
      ["exit", "exit code 7"],
    ]);
    expect(messages(1)).toEqual(messages(0));
    if (kind !== "lists") expect(bench.lines(calls).filter((line) => line === "1 throw")).toHaveLength(3);
  });

  test("kills a call that hangs, with its children", async () => {
    const { run } = await open({ timeoutSeconds: 0.4 });
    const { values, failures } = await run(bench.files([1]), bench.files(["hang", 2]));
    expect([...values]).toEqual([NaN, 12]);
    expect(failures).toEqual([{ row: 0, column: 0, message: "timed out after 0.4 s" }]);
    expect(bench.lines(`${calls}.pids`).length).toBeGreaterThan(0);
    await expect.poll(() => bench.lines(`${calls}.pids`).filter(isRunning), soon).toEqual([]);
  });

  test("returns a finished prefix on stop and when the budget is spent", async () => {
    const { run } = await open();
    const stop = new AbortController();
    const running = run(bench.files([1]), bench.files([1, 2, "hang", 3]), {}, stop.signal);
    await expect.poll(() => bench.lines(`${calls}.pids`), soon).toHaveLength(1);
    stop.abort();
    const { values, done, failures } = await running;
    expect(failures).toEqual([]);
    expect([...values.subarray(0, done)]).toEqual([11, 12].slice(0, done));
    if (kind === "python" || kind === "stream") expect(done).toBeGreaterThan(0);
    await expect.poll(() => bench.lines(`${calls}.pids`).filter(isRunning), soon).toEqual([]);

    const brief = await run(bench.files([1, 2]), bench.files([3, 4]), { budgetSeconds: 0 });
    expect([brief.values[0], brief.done]).toEqual([13, kind === "lists" ? 4 : 1]);
  });
});

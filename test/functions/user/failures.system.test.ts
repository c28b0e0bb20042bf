import { expect, test } from "vitest";
import { createBench, isRunning, soon } from "./bench.js";
import { describeEachKind } from "./one-function.js";

const bench = createBench();

describeEachKind(bench, (kind, open, calls) => {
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
    if (kind !== "lists") expect(bench.lines(calls()).filter((line) => line === "1 throw")).toHaveLength(3);
  });

  test("kills a call that hangs, with its children", async () => {
    const { run } = await open({ timeoutSeconds: 0.4 });
    const { values, failures } = await run(bench.files([1]), bench.files(["hang", 2]));
    expect([...values]).toEqual([NaN, 12]);
    expect(failures).toEqual([{ row: 0, column: 0, message: "timed out after 0.4 s" }]);
    expect(bench.lines(`${calls()}.pids`).length).toBeGreaterThan(0);
    await expect.poll(() => bench.lines(`${calls()}.pids`).filter(isRunning), soon).toEqual([]);
  });
});

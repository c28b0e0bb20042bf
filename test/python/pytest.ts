import { readdirSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { packagePath } from "../../common/paths.js";
import { createSandbox } from "../support/sandbox.js";
import { FROM_CLONE, pythonWith } from "./interpreter.js";

const MINUTES = 60_000;

/** `npm test` runs these files, and the system suite runs all the others. */
export const QUICK = ["test_results.py"];
export const OTHERS = readdirSync(packagePath("test", "python")).filter(
  (name) => /^test_.*\.py$/.test(name) && !QUICK.includes(name),
);

export function testWithPytest(files) {
  const box = createSandbox();
  let python;
  beforeAll(async () => {
    python = await pythonWith();
  }, 15 * MINUTES);
  afterAll(() => box.remove());

  test.each(files)("pytest passes %s", { timeout: 10 * MINUTES }, async (file) => {
    const args = ["-m", "pytest", "-q", "-p", "no:cacheprovider", packagePath("test", "python", file)];
    const env = { ...box.env, ...FROM_CLONE };
    const { all } = await execa(python, args, { cwd: box.folder, env, all: true, reject: false });
    expect(all.trim().split("\n").at(-1), all).toMatch(/^\d+ passed(, \d+ warnings?)? in /);
  });
}

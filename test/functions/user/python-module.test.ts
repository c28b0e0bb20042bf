import { afterEach, expect, test, vi } from "vitest";
import { defineUserFunction } from "../../../functions/user/define.js";
import { requestFor } from "../../../provenance/recipe/request.js";
import { createBench } from "./bench.js";

const bench = createBench();
const set = bench.records({ kind: "text" }, ["a", "bb"]);
const SOURCE = "def prepare(item): return item * 2\ndef score(a, b): return 10 * len(a) + len(b)\n";
afterEach(() => void vi.unstubAllEnvs());

test("a package of the current folder is shipped whole, and is the same function when reproduced", async () => {
  bench.write("lab/__init__.py", "");
  bench.write("lab/match.py", "from .core import prepare, score");
  bench.write("lab/core.py", SOURCE);
  const { run } = await bench.open("lab.match:score", { cores: 1 });
  expect([...(await run(set)).values]).toEqual([22, 24, 42, 44]);

  const defined = await defineUserFunction({ using: "lab.match:score" });
  const { hash, label } = defined.definition;
  expect(label).toBe("lab.match:score");
  const cwd = bench.install(defined).context.codeFolder;
  expect((await defineUserFunction({ ...requestFor(defined.definition), cwd })).definition.hash).toBe(hash);
  bench.write("lab/core.py", `${SOURCE}# edited`);
  expect((await defineUserFunction({ using: "lab.match:score" })).definition.hash).not.toBe(hash);
});

test("an installed module is recorded, not shipped, and is refused if it has a prepare", async () => {
  bench.write("site/prepared.py", SOURCE);
  bench.write("site/theirs.py", "from prepared import score");
  bench.write("theirs/data.txt", "a folder that only has the name");
  vi.stubEnv("PYTHONPATH", bench.path("site"));
  const { run, evaluator } = await bench.open("theirs:score", { cores: 1 });
  expect([...(await run(set)).values]).toEqual([11, 12, 21, 22]);
  expect(evaluator.dependencies).toContainEqual(expect.objectContaining({ name: "the module theirs", strict: true }));
  expect((await defineUserFunction({ using: "theirs:score" })).definition.spec.files).toEqual([]);
  await expect(bench.open("prepared:score", { cores: 1 })).rejects.toThrow("prepared has a prepare");
  await expect(bench.open("absent.module:score", { cores: 1 })).rejects.toThrow("No module named 'absent'");
});

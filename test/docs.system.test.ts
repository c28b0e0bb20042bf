import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../common/paths.js";
import { createSandbox } from "./support/sandbox.js";

test("the tutorial's commands run as written", async () => {
  const box = createSandbox();
  const blocks = [...readFileSync(packagePath("docs", "tutorial.md"), "utf8").matchAll(/```sh\n(.*?)```/gs)];
  copyFileSync(packagePath("examples", "digits", "digits.csv"), box.path("digits.csv"));
  const script = ['pairgrid() { node "$0" "$@"; }', ...blocks.map(([, commands]) => commands)].join("\n");
  const { stdout } = await execa("bash", ["-ec", script, packagePath("dist", "pairgrid.main.js")], {
    cwd: box.folder,
    env: box.env,
  });
  // SciPy's value for the cell.
  expect(stdout).toContain("59.55669");
  expect(readdirSync(box.folder)).toEqual(
    expect.arrayContaining(["digits.npy", "neighbours.tsv", "close.tsv", "report"]),
  );
  box.remove();
});

test("every link between the manual's pages leads somewhere", () => {
  const pages = [
    "README.md",
    ...readdirSync(packagePath("docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const targets = pages.flatMap((page) =>
    [...readFileSync(packagePath(page), "utf8").matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, link]) =>
      join(dirname(page), link),
    ),
  );
  expect(targets.length).toBeGreaterThan(20);
  expect(targets.filter((target) => !existsSync(packagePath(target)))).toEqual([]);
});

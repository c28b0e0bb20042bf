import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { packagePath } from "../../common/paths.js";
import { createSandbox } from "../support/sandbox.js";

const box = createSandbox();
afterAll(() => box.remove());

// The npm that runs the tests must not pass its settings on.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name))),
  ...box.env,
  npm_config_prefer_offline: "true",
  NODE_EXTRA_CA_CERTS: process.env.PAIRGRID_TEST_NPM_CA_CERTS,
};
const shell = (program, args, more = {}) =>
  execa(program, args, { cwd: box.folder, extendEnv: false, ...more, env: { ...env, ...more.env } });

async function runWith(prefix, name) {
  const args = [
    "run",
    packagePath("examples", "digits", "digits.csv"),
    "--using",
    "euclidean",
    "--fresh",
    "--name",
    name,
    "--json",
  ];
  const { stdout, stderr } = await shell(box.path(prefix, "bin", "pairgrid"), args);
  const cell = await shell(box.path(prefix, "bin", "pairgrid"), ["cell", name, "d0000", "d0001"]);
  // SciPy's value.
  expect(Number(cell.stdout)).toBeCloseTo(59.556696, 4);
  return { kernel: JSON.parse(stdout).kernel, stderr };
}

test("installed from a git URL, it runs on the native path", async () => {
  const [, words] = /^npm (install .*) "git\+file/m.exec(readFileSync(packagePath("docs", "install.md"), "utf8"));
  await shell("npm", [...words.split(" "), "--prefix", box.path("git"), `git+file://${packagePath()}`]);
  expect((await runWith("git", "from-git")).kernel).not.toBe("typescript");
});

test("its tarball runs on the native path with no compiler, serves as a typed library, and falls back aloud", async () => {
  // The test above has npm fetch the build's tools. This clone borrows them.
  await shell("git", ["clone", packagePath(), "clone"]);
  symlinkSync(packagePath("node_modules"), box.path("clone", "node_modules"));
  const tarball = (await shell("npm", ["pack", "--silent", "./clone"])).stdout.trim().split("\n").at(-1);
  await shell("npm", ["install", "--global", "--prefix", box.path("tar"), box.path(tarball)], {
    env: { CXX: "/absent/c++" },
  });
  expect((await runWith("tar", "from-tarball")).kernel).not.toBe("typescript");

  const installed = box.path("tar", "lib", "node_modules", "pairgrid");
  mkdirSync(box.path("app", "node_modules"), { recursive: true });
  symlinkSync(installed, box.path("app", "node_modules", "pairgrid"));
  const source = `import { openWorkspace, status } from "pairgrid";
    const { cells } = await status(await openWorkspace(), "from-tarball");
    // @ts-expect-error A count is a number.
    cells.value.toUpperCase?.();
    console.log(cells.value);`;
  const options = ["--module", "nodenext", "--strict", "--skipLibCheck", "--lib", "es2023,dom"];
  await shell(packagePath("node_modules", ".bin", "tsc"), [...options, box.write("app/main.mts", source)], {
    cwd: box.path("app"),
  });
  expect((await shell(process.execPath, [box.path("app", "main.mjs")])).stdout).toBe(String(1797 ** 2));

  rmSync(`${installed}/dist/pilot/kernels.node`);
  const fallback = await runWith("tar", "fallback");
  expect(fallback).toMatchObject({ kernel: "typescript", stderr: expect.stringMatching(/warning: .*TypeScript/) });
  await shell("npm", ["run", "install"], { cwd: installed });
  expect((await runWith("tar", "rebuilt")).kernel).not.toBe("typescript");
  expect(readFileSync(`${installed}/dist/LICENSES.txt`, "utf8")).toContain("zod (MIT)");
});

import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { buildSync } from "esbuild";
import { execa } from "execa";
import { afterEach, beforeEach, expect, test } from "vitest";
import { packagePath, pilotPath } from "../../../common/paths.js";
import { createSandbox } from "../../support/sandbox.js";

// A package whose kernels are one line, so that the real compiler takes no time over them.
const SOURCE = "functions/builtin/kernels/addon.cpp";
const ADDON = "dist/pilot/kernels.node";
let sandbox;

beforeEach(() => {
  sandbox = createSandbox();
  sandbox.write("package.json", '{ "type": "module" }');
  sandbox.write(SOURCE, "#include <node_api.h>\nNAPI_MODULE_INIT() { return exports; }\n");
  symlinkSync(packagePath("node_modules"), sandbox.path("node_modules"));
  buildSync({
    entryPoints: {
      "build-native.main": packagePath("functions/native/build-native.main.ts"),
      addon: packagePath("functions/builtin/addon.ts"),
    },
    outdir: sandbox.path("dist"),
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
});
afterEach(() => sandbox.remove());

const node = (args, env = {}) =>
  execa(process.execPath, args, {
    cwd: sandbox.folder,
    reject: false,
    env: { PAIRGRID_BUILD_CACHE: sandbox.path("cache"), PAIRGRID_KERNEL: "", ...env },
  });
const build = (args = [], env = {}) => node(["dist/build-native.main.js", ...args], env);
const choice = async () =>
  JSON.parse(
    (await node(["-e", 'import("./dist/addon.js").then((m) => console.log(JSON.stringify(m.nativeKernel())))'])).stdout,
  );

test("only what changed is compiled again", async () => {
  const results = async () => {
    expect(await build()).toMatchObject({ exitCode: 0, stderr: "" });
    return readdirSync(sandbox.path("cache")).length;
  };
  expect(await results()).toBe(2);
  rmSync(sandbox.path(ADDON));
  sandbox.write("functions/user/launcher.cpp", "int main() { return 7; }\n");
  expect(await results()).toBe(3);
  expect(existsSync(sandbox.path(ADDON))).toBe(true);
  expect((await execa(sandbox.path("dist/pilot/launcher"), { reject: false })).exitCode).toBe(7);
  sandbox.write("functions/builtin/kernels/new.h", "");
  expect(await results()).toBe(5);
});

test("with no compiler the build warns, and built-ins fall back and name the cure", async () => {
  const result = await build([], { CXX: "", PATH: sandbox.path("nowhere") });
  expect(result).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(/no C\+\+ compiler.*\nInstall g\+\+/) });
  expect(await choice()).toEqual({
    kernel: "typescript",
    arithmetic: "plain",
    problem: expect.stringMatching(/are not built.*Install g\+\+.*build-native/),
  });
});

test("a compile error fails a build, but not an install", async () => {
  sandbox.write(SOURCE, "nonsense");
  expect(await build()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("nonsense") });
  expect(await build(["--if-needed"])).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("warning") });
});

test("--if-needed keeps an addon that loads, and replaces one that does not", async () => {
  cpSync(pilotPath("kernels.node"), sandbox.path(ADDON));
  await build(["--if-needed"]);
  expect(readFileSync(sandbox.path(ADDON)).equals(readFileSync(pilotPath("kernels.node")))).toBe(true);
  sandbox.write(ADDON, "built for another machine");
  expect((await choice()).problem).toMatch(/do not load here/);
  await build(["--if-needed"]);
  expect((await choice()).problem).toBeUndefined();
});

test("the addon needs no C++ library", () => {
  expect(readFileSync(pilotPath("kernels.node"), "latin1")).not.toMatch(/libstdc\+\+|GLIBCXX/);
});

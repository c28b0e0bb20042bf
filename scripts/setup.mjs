// Plain JavaScript, since it runs before anything is installed.
//   build     brings a checkout up to date: installs what is missing, then builds
//   package   the same, with the type declarations
//   install   fits an installed package's binaries to this machine
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const run = (program, args) => execFileSync(program, args, { cwd: root, stdio: ["ignore", process.stderr, "inherit"] });
const [mode] = process.argv.slice(2);

/** The last minor version of the GNU C library that a binary names. */
function glibcOf(file) {
  return Math.max(
    0,
    ...[...readFileSync(file, "latin1").matchAll(/GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor)),
  );
}

/** ZeroMQ ships several builds and loads the newest that it can. Nodes may be older, so pilots get the least demanding. */
function copyZeromqAddon() {
  const require = createRequire(import.meta.url);
  require("zeromq");
  const loaded = Object.keys(require.cache).find((file) => /zeromq.*\.node$/.test(file));
  const builds = join(loaded, "..", "..");
  const siblings = /glibc-[^/]*\/addon\.node$/.test(loaded) ? readdirSync(builds) : [];
  const others = siblings.filter((name) => name.startsWith("glibc-")).map((name) => join(builds, name, "addon.node"));
  const [addon] = [loaded, ...others].sort((a, b) => glibcOf(a) - glibcOf(b));
  const target = join(root, "dist", "pilot", "zeromq.node");
  // A running worker may have the old file mapped, so it is replaced, never rewritten.
  copyFileSync(addon, `${target}.new`);
  renameSync(`${target}.new`, target);
}

if (mode !== "install") {
  if (!existsSync(join(root, "node_modules", "tsx"))) {
    // The location flags undo those that `npm install --global <git URL>` passes down.
    run("npm", ["ci", "--global=false", "--location=project", "--prefix", ".", "--include=dev", "--ignore-scripts"]);
  }
  run(process.execPath, ["--import", "tsx", "scripts/build/build.ts"]);
  copyZeromqAddon();
  if (mode === "package") {
    run(join(root, "node_modules", ".bin", "tsc"), ["-p", "scripts/build/tsconfig.types.json", "--noCheck"]);
  }
} else if (existsSync(join(root, "dist", "pilot"))) {
  copyZeromqAddon();
  run(process.execPath, ["dist/build-native.main.js", "--if-needed"]);
  run(process.execPath, ["dist/build-bytecode.main.js"]);
}

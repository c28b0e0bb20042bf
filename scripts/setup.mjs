// Brings a checkout up to date: installs what is missing, then builds. Plain JavaScript, since it runs before any install.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const run = (program, args) => execFileSync(program, args, { cwd: root, stdio: ["ignore", process.stderr, "inherit"] });

if (!existsSync(join(root, "node_modules", "tsx"))) {
  // The location flags undo those that `npm install --global <git URL>` passes down.
  run("npm", ["ci", "--global=false", "--location=project", "--prefix", ".", "--include=dev", "--ignore-scripts"]);
}
run(process.execPath, ["--import", "tsx", "scripts/build/build.ts"]);

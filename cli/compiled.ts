// Parsing the program takes longer than a small command does, and Node keeps no bytecode for ES modules. So the build
// also makes `command-line.ts` into one CommonJS script, and saves V8's bytecode beside it.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";
import { importFile } from "../common/import-file.js";
import { packagePath } from "../common/paths.js";

export const SCRIPT = packagePath("dist", "command-line.cjs");
export const BYTECODE = packagePath("dist", "command-line.bytecode");

/** The text is ASCII. V8 compiles it afresh if the bytecode comes from another version of itself. */
export function compileScript(): Script {
  const cachedData = existsSync(BYTECODE) ? readFileSync(BYTECODE) : undefined;
  return new Script(readFileSync(SCRIPT, "latin1"), { filename: SCRIPT, cachedData });
}

export function loadCompiled(): typeof import("./command-line.js") {
  return compileScript().runInThisContext()({}, createRequire(SCRIPT), import.meta.url, importFile);
}

#!/usr/bin/env node
import { EXIT_CODES } from "../common/errors.js";
import { lackOfSpace } from "../common/limits.js";
import { loadCompiled } from "./compiled.js";

// The program's native packages abort as they load, if they cannot reserve memory.
const lack = lackOfSpace("pairgrid");
if (lack) {
  console.error(`error: ${lack}`);
  process.exit(EXIT_CODES.failed);
}

// The compiled form needs a Node that can `require` the packages that are ES modules.
const { runCommandLine } = process.features.require_module ? loadCompiled() : await import("./command-line.js");
await runCommandLine();

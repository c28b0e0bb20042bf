import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { SCRIPT } from "../../cli/compiled.js";
import { packagePath } from "../../common/paths.js";
import manifest from "../../package.json" with { type: "json" };
import { replaceModule } from "./packages.js";
import { findSources, flatEntries, QUICK_TO_PARSE } from "./sources.js";

const FOLDERS = [
  "cli",
  "portal",
  "operations",
  "repository",
  "provenance",
  "telemetry",
  "analysis",
  "master",
  "catalog",
  "store",
  "scheduler-adapters",
  "functions",
  "formats",
];

/** Every command loads these, and as hundreds of files they would take longer to load than a small run takes. */
const BUNDLED = [
  "zod",
  "execa",
  "pg",
  "commander",
  "csv-parse",
  "csv-stringify",
  "smol-toml",
  "cli-progress",
  "p-map",
  "p-limit",
  "nanoid",
  "bytes",
  "parse-duration",
  "pretty-ms",
  "which",
  "shlex",
  "fastest-levenshtein",
  "date-fns",
  "jsep",
];

/** These are loaded from node_modules. */
export const EXTERNAL = Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name));

const COMMON = {
  bundle: true,
  ...QUICK_TO_PARSE,
  external: ["pg-native", ...EXTERNAL],
  // Node 20 has no `navigator`, and pg would load all of fetch to tell its platform.
  define: { navigator: '{ "userAgent": "Node.js" }' },
  platform: "node",
  target: "node20",
  logLevel: "warning",
} satisfies BuildOptions;

export const LIBRARY = {
  ...COMMON,
  format: "esm",
  splitting: true,
  banner: {
    js: `import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);`,
  },
} satisfies BuildOptions;

/** `index.ts` and every `*.main.ts` (a program or thread of the master's host) become `dist/*.js`. */
export async function buildLibrary(): Promise<Metafile> {
  await mkdir(packagePath("dist"), { recursive: true });
  const stale = (await readdir(packagePath("dist"))).filter((name) => /\.(js|bytecode)$/.test(name));
  await Promise.all(stale.map((name) => rm(packagePath("dist", name))));
  const { metafile } = await build({
    ...LIBRARY,
    entryPoints: flatEntries([packagePath("index.ts"), ...findSources(FOLDERS, ".main.ts")]),
    outdir: packagePath("dist"),
    metafile: true,
  });
  // The script is one function, which `loadCompiled` calls.
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: [packagePath("cli", "command-line.ts")],
    write: false,
    format: "cjs",
    banner: { js: '(function (module, require, SCRIPT_URL, IMPORT_FILE) { "use strict";' },
    footer: { js: "return module.exports; })" },
    define: { ...COMMON.define, "import.meta.url": "SCRIPT_URL" },
    plugins: [replaceModule(/common\/import-file\.ts$/, "export const importFile = IMPORT_FILE;")],
    supported: { "dynamic-import": false },
    logOverride: { "unsupported-dynamic-import": "error" },
  });
  // esbuild leaves other characters in regular expressions, and `compileScript` reads the text as ASCII, for speed.
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  await writeFile(SCRIPT, outputFiles[0].text.replace(/[\x80-\uffff]/g, escape));
  return metafile;
}

import { mkdir, readdir, rm } from "node:fs/promises";
import { build } from "esbuild";
import { packagePath } from "../../common/paths.js";
import { findSources, flatEntries } from "./sources.js";

const FOLDERS = [
  "cli",
  "portal",
  "operations",
  "analysis",
  "master",
  "catalog",
  "store",
  "scheduler-adapters",
  "functions",
  "formats",
];

/** `index.ts` and every `*.main.ts` (a program or thread of the master's host) become `dist/*.js`. */
export async function buildLibrary(): Promise<void> {
  await mkdir(packagePath("dist"), { recursive: true });
  const stale = (await readdir(packagePath("dist"))).filter((name) => name.endsWith(".js"));
  await Promise.all(stale.map((name) => rm(packagePath("dist", name))));
  await build({
    entryPoints: flatEntries([packagePath("index.ts"), ...findSources(FOLDERS, ".main.ts")]),
    outdir: packagePath("dist"),
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    logLevel: "warning",
  });
}

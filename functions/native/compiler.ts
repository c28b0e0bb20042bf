import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { nanoid } from "nanoid";

export interface Compiler {
  command: string;
  /** Its version and target, as it reports them. */
  identity: string;
}

export interface Step {
  /** Files named on the command line. */
  inputs: string[];
  /** Other files that the result depends on. */
  headers?: string[];
  flags: string[];
  /** Searched for headers. They stay out of the cache's key, so that checkouts can share a cache. */
  includes?: string[];
  extension: string;
}

export async function findCompiler(): Promise<Compiler | undefined> {
  for (const command of process.env.CXX ? [process.env.CXX] : ["g++", "clang++", "c++"]) {
    const answers = await Promise.all(
      ["--version", "-dumpmachine"].map((flag) => execa(command, [flag], { reject: false })),
    );
    if (answers.every(({ failed }) => !failed)) return { command, identity: answers.map((a) => a.stdout).join("\n") };
  }
  return undefined;
}

/** Runs the compiler, unless `cache` has the result of the same step on the same content. Gives the result's path. */
export async function compile(compiler: Compiler, step: Step, cache: string): Promise<string> {
  const key = createHash("sha256").update(JSON.stringify([compiler.identity, step.flags]));
  for (const file of [...step.inputs, ...(step.headers ?? [])]) key.update(basename(file)).update(await readFile(file));
  const result = join(cache, key.digest("hex").slice(0, 32) + step.extension);
  if (existsSync(result)) return result;
  await mkdir(cache, { recursive: true });
  const draft = `${result}.${nanoid()}`;
  const includes = (step.includes ?? []).flatMap((folder) => ["-I", folder]);
  try {
    await execa(compiler.command, [...includes, ...step.inputs, ...step.flags, "-o", draft]);
    await rename(draft, result);
  } finally {
    await rm(draft, { force: true });
  }
  return result;
}

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import type { BuildFailure } from "esbuild";
import { inputError, messageOf } from "../../../common/errors.js";
import type { FunctionRequest } from "../../definition.js";
import { identifyInstalled } from "./installed.js";
import { type Capture, type Snapshot, sha256, statOrExplain } from "./snapshot.js";

interface Source {
  path: string;
  /** The function's name in the file. */
  name: string;
}

/** CommonJS code in the bundle expects these. As globals, they give way to the user's own declarations. */
const COMMONJS_GLOBALS = `{
  const { createRequire } = await import("node:module");
  const path = (await import("node:url")).fileURLToPath(import.meta.url);
  const folder = (await import("node:path")).dirname(path);
  Object.assign(globalThis, { require: createRequire(path), __filename: path, __dirname: folder });
}`;

export async function capturePython(source: Source, request: FunctionRequest, snapshot: Snapshot): Promise<Capture> {
  const entry = await snapshot.addCode(source.path, "--using");
  await snapshot.addExtras(request.files);
  const typed = request.python ?? "python3";
  if (typed.includes("/") && (!isAbsolute(typed) || existsSync(typed))) {
    if (!(await statOrExplain(typed, "--python")).isFile()) {
      throw inputError(`--python: "${typed}" is not a program`, "Name the interpreter itself, like env/bin/python.");
    }
  }
  // Links stay unresolved: a virtual environment is known by the path that its interpreter is started by.
  const python = typed.includes("/") ? resolve(typed) : typed;
  const interpreter = request.wrap === undefined ? await identifyInstalled(python) : basename(python);
  return {
    label: `${basename(source.path)}:${source.name}`,
    identity: [entry.sha256, source.name, interpreter],
    spec: { kind: "python", entry: entry.name, name: source.name, python },
  };
}

/** Bundles the module with all that it imports, since a node has no node_modules. */
export async function captureModule(source: Source, request: FunctionRequest, snapshot: Snapshot): Promise<Capture> {
  await statOrExplain(source.path, "--using");
  const path = resolve(source.path);
  const { build } = await import("esbuild");
  const { outputFiles, metafile } = await build({
    entryPoints: [path],
    absWorkingDir: dirname(path),
    outfile: `${path}.mjs`,
    write: false,
    metafile: true,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    sourcemap: "inline",
    banner: { js: COMMONJS_GLOBALS },
    logLevel: "silent",
  }).catch((error: unknown) => {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    const place = first?.location ? `${first.location.file} line ${first.location.line}` : source.path;
    throw inputError(
      `${place}: ${first?.text ?? messageOf(error)}`,
      "A module is bundled with all that it imports. For one that needs a native addon, use 'stream:node FILE'.",
    );
  });
  const entry = snapshot.addBuilt(path, ".mjs", outputFiles[0].contents);
  await snapshot.addExtras(request.files);
  // The bundle names its sources' paths and changes with the bundler, so the sources are hashed in its place.
  const sources: string[] = [];
  for (const input of Object.keys(metafile.inputs)) {
    const file = resolve(dirname(path), input);
    sources.push(sha256(existsSync(file) ? await readFile(file) : input));
  }
  return {
    label: basename(request.using),
    identity: [sources, source.name, `node ${process.versions.node.split(".")[0]}`],
    spec: { kind: "module", entry: entry.name, name: source.name },
  };
}

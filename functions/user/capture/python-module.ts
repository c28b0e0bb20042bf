import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CapturedFile } from "../../definition.js";
import type { Snapshot } from "./snapshot.js";

/**
 * Captures `package.module:name` as a file that imports it, so that it runs and is reproduced as any Python file is.
 * A module of the current folder is shipped with its whole package. Workers report what an installed one loads.
 */
export async function captureImport(module: string, name: string, snapshot: Snapshot): Promise<CapturedFile> {
  const local = findLocal(module, snapshot);
  const prepare = `getattr(__import__("sys").modules["${module}"], "prepare", None)`;
  const lines = [`from ${module} import ${name}`];
  if (local) {
    await snapshot.addExtras([local]);
    lines.push(`prepare = ${prepare}`);
  } else {
    // A library may have a `prepare` for other ends, and either guess could give wrong values.
    const doubt = `${module} has a prepare, which may not be meant for pairgrid. Give --using a file with the line "from ${module} import ${name}", and import prepare there too if items are to pass through it`;
    lines.push(`if callable(${prepare}): raise ImportError(${JSON.stringify(doubt)})`);
  }
  return snapshot.addBuilt(`import-${module.replaceAll(".", "-")}`, ".py", Buffer.from(`${lines.join("\n")}\n`));
}

/** The top-level package or file that holds the module. A folder that merely has the package's name is none. */
function findLocal(module: string, snapshot: Snapshot): string | undefined {
  const parts = module.split(".");
  const [top, path] = [parts[0], join(...parts)];
  const has = (file: string): boolean => existsSync(snapshot.resolve(file));
  if (has(join(top, "__init__.py"))) return top;
  if (has(`${top}.py`)) return `${top}.py`;
  return has(`${path}.py`) || has(join(path, "__init__.py")) ? top : undefined;
}

import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import which from "which";
import { pathWithin } from "./snapshot.js";

/** Identifies a program that is not captured: by its bytes if this host can read it, else by its name. */
export async function identifyInstalled(program: string): Promise<string> {
  const path = await which(program, { nothrow: true });
  if (path === null) return basename(program);
  const hash = createHash("sha256");
  return pipeline(createReadStream(path), hash).then(
    () => hash.digest("hex"),
    () => basename(program),
  );
}

/** Such a program finds its libraries from where it lies, so a copy of it would not run. */
export function isInstalled(path: string, cwd: string): boolean {
  const folder = dirname(resolve(cwd, path));
  if (["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(folder, "..", mark)))) return true;
  return pathWithin(cwd, resolve(cwd, path)) === undefined && /^(s?bin|libexec)$/.test(basename(folder));
}

import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { execaSync } from "execa";
import { afterAll } from "vitest";
import { packagePath } from "../../common/paths.js";
import { createSandbox } from "../support/sandbox.js";

/** A sandbox that holds the workspace of this format, or the one whose catalog was on a server. */
export function unpack(format, name = "workspace") {
  const archive = readFileSync(packagePath("test", "released", String(format), `${name}.tar.br`));
  const sandbox = createSandbox();
  execaSync("tar", ["-x", "--no-same-owner", "-C", sandbox.folder], { input: brotliDecompressSync(archive) });
  afterAll(sandbox.remove);
  return sandbox;
}

import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { execa } from "execa";
import { vi } from "vitest";
import { packagePath } from "../../common/paths.js";
import { createSandbox } from "../support/sandbox.js";
import { blocksOf } from "./manual.js";

/** A reader's folder, with pairgrid on the PATH and as a package, in which one page is tried. */
export function createDesk(page, env) {
  const box = createSandbox({ PAIRGRID_CATALOG_LINGER: "60", ...env });
  mkdirSync(box.path("node_modules", ".bin"), { recursive: true });
  symlinkSync(packagePath(), box.path("node_modules", "pairgrid"));
  symlinkSync(packagePath("dist", "pairgrid.main.js"), box.path("node_modules", ".bin", "pairgrid"));
  const PATH = `${box.path("node_modules", ".bin")}:${process.env.PATH}`;
  return {
    ...box,
    block: (language, index = 0) => blocksOf(page, language).at(index),
    read: (name) => readFileSync(box.path(name), "utf8"),
    copy: (source, name) => cpSync(source, box.path(name), { recursive: true }),
    /** Stops at the first command that fails. Returns what they printed. */
    async shell(script) {
      const options = { cwd: box.folder, env: { ...box.env, PATH }, stdin: "ignore" } as const;
      return (await execa("bash", ["-e", "-o", "pipefail", "-c", script], options)).stdout;
    },
    /** The status of a run in the background, once it has ended. */
    ended: (name) =>
      vi.waitUntil(
        async () => {
          const status = await box.json(["status", name]);
          return status.state !== "running" && status;
        },
        { timeout: 400_000, interval: 2000 },
      ),
  };
}

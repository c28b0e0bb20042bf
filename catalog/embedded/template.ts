import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { packagePath } from "../../common/paths.js";
import manifest from "../../package.json" with { type: "json" };
import { EngineThread } from "./engine-thread.js";

const NAME = `catalog-template-${manifest.dependencies["@electric-sql/pglite"]}-1.tar.gz`;

/** Where the build leaves the template. */
export const SHIPPED_TEMPLATE: string = packagePath("dist", NAME);

/** An empty data folder as a tarball, which spares each new workspace the seconds that `initdb` takes. */
export async function findTemplate(): Promise<string> {
  if (existsSync(SHIPPED_TEMPLATE)) return SHIPPED_TEMPLATE;
  const cached = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pairgrid", NAME);
  await ensureTemplate(cached);
  return cached;
}

export async function ensureTemplate(file: string): Promise<void> {
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true });
  const thread = new EngineThread();
  await thread.ask({ do: "make-template", file }).finally(() => thread.stop());
}

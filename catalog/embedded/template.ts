import { hash } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { packagePath } from "../../common/paths.js";
import manifest from "../../package.json" with { type: "json" };
import { knownMigrations, migrationSql } from "../migrate.js";
import { EngineThread } from "./engine-thread.js";

const PREFIX = "catalog-template-";
const STEM = `${PREFIX}${manifest.dependencies["@electric-sql/pglite"]}-2`;

/**
 * A migrated, empty data folder as a tarball, which spares each new workspace the seconds that `initdb` takes. It is
 * the build's if there is one, else kept in the user's cache or, if that cannot be written, in `fallback`.
 */
export async function findTemplate(fallback: string): Promise<string> {
  const shipped = packagePath("dist", templateName());
  if (existsSync(shipped)) return shipped;
  const cache = cacheFolder(fallback);
  return makeTemplate(join(cache, templateName()), cache);
}

/** Through PGlite's own file system, this would take about a third of a new catalog's start. */
export async function unpackTemplate(file: string, folder: string): Promise<void> {
  const { extract } = await import("tar-stream");
  const entries = extract();
  entries.end(gunzipSync(readFileSync(file)));
  mkdirSync(folder);
  for await (const entry of entries) {
    const path = join(folder, entry.header.name);
    const bytes = await buffer(entry);
    if (entry.header.type === "directory") mkdirSync(path, { recursive: true });
    else writeFileSync(path, bytes);
  }
}

/** For the build. */
export async function shipTemplate(): Promise<void> {
  const dist = packagePath("dist");
  await makeTemplate(join(dist, templateName()), cacheFolder(dist));
  const stale = readdirSync(dist).filter((name) => name.startsWith(PREFIX) && name !== templateName());
  for (const name of stale) rmSync(join(dist, name), { force: true });
}

function templateName(): string {
  const migrations = JSON.stringify(knownMigrations().map((name) => [name, migrationSql(name)]));
  return `${STEM}-${hash("sha256", migrations).slice(0, 12)}.tar.gz`;
}

function cacheFolder(fallback: string): string {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pairgrid");
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch {
    return fallback;
  }
}

/** What `initdb` makes is cached by itself, since it outlasts a change of the migrations. */
async function makeTemplate(file: string, cache: string): Promise<string> {
  if (existsSync(file)) return file;
  const thread = new EngineThread();
  await thread.ask({ do: "make-template", file, bare: join(cache, `${STEM}.tar.gz`) }).finally(() => thread.stop());
  return file;
}

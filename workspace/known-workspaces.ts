import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, realpath, rm } from "node:fs/promises";
import { homedir, hostname } from "node:os";
import { join } from "node:path";
import { codeOf } from "../common/errors.js";
import { writeAtomically } from "../common/write-atomically.js";

interface Entry {
  home: string;
  host: string;
}

/** A file for each workspace, so that commands on several hosts need no lock. */
function entriesFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "pairgrid", "workspaces");
}

/** Adds a workspace to the user's list. A home folder that is full or read-only must not stop a run. */
export async function rememberWorkspace(path: string): Promise<void> {
  try {
    const entry: Entry = { home: await realpath(path), host: hostname() };
    const file = join(entriesFolder(), `${hash("sha256", entry.home).slice(0, 16)}.json`);
    if (existsSync(file)) return;
    await mkdir(entriesFolder(), { recursive: true, mode: 0o700 });
    await writeAtomically(file, JSON.stringify(entry));
  } catch {
    // The next command in the workspace tries again.
  }
}

/** The workspaces that the user has run in. One that has gone from its own host is forgotten once `onNote` has named it. */
export async function knownWorkspaces(onNote?: (text: string) => void): Promise<string[]> {
  const folder = entriesFolder();
  const homes = new Set<string>();
  for (const name of existsSync(folder) ? (await readdir(folder)).filter((each) => each.endsWith(".json")) : []) {
    const entry: Entry | undefined = await readFile(join(folder, name), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    if (!entry) continue;
    const home = await realpath(entry.home).catch((error: unknown) => (codeOf(error) === "ENOENT" ? "" : entry.home));
    if (home) homes.add(home);
    else if (entry.host !== hostname()) onNote?.(`${entry.home}, used on ${entry.host}, is not on this host`);
    else if (onNote) {
      onNote(`${entry.home} is gone. If it was moved, any command in its new place lists it again.`);
      await rm(join(folder, name), { force: true }).catch(() => undefined);
    }
  }
  return [...homes];
}

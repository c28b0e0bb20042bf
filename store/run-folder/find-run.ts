import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Queryable } from "../../catalog/catalog.js";
import { checkName, claimDataset, findDataset, nameInUse, renameDataset } from "../../catalog/datasets.js";
import { findRunFolder, listRunFolders, registerRun } from "../../catalog/runs/runs.js";
import { inputError, MissingMatrix } from "../../common/errors.js";
import type { Workspace } from "../../workspace/workspace.js";
import { RunFolder, splitAddress } from "./run-folder.js";

export function runPath(workspace: Workspace, name: string, generation = 1): string {
  checkName(name);
  return join(workspace.home, "runs", generation > 1 ? `${name}@${generation}` : name);
}

/** The names of a workspace's run folders. */
export async function runEntries(home: string): Promise<string[]> {
  const parent = join(home, "runs");
  return existsSync(parent) ? (await readdir(parent)).filter((name) => !name.startsWith(".")) : [];
}

/** This workspace's runs under a name, oldest first: the matrix that has it, and any that were begun to replace it. */
export async function generationsOf(workspace: Workspace, name: string): Promise<RunFolder[]> {
  const later = (await runEntries(workspace.home)).flatMap((entry) => {
    const { name: its, generation } = splitAddress(entry);
    return its === name && generation ? generation : [];
  });
  const paths = [1, ...later.sort((a, b) => a - b)].map((generation) => runPath(workspace, name, generation));
  return (await Promise.all(paths.map((path) => RunFolder.open(path)))).filter((folder) => folder !== undefined);
}

export async function findOwnRun(workspace: Workspace, address: string): Promise<RunFolder | undefined> {
  const { name, generation } = splitAddress(address);
  if (generation) return RunFolder.open(runPath(workspace, name, generation));
  return (await generationsOf(workspace, name)).findLast(({ isPending }) => !isPending);
}

/** Needs no embedded catalog, so it works from any host. On a server it also finds other members' matrices. */
export async function findRun(workspace: Workspace, name: string): Promise<RunFolder | undefined> {
  const own = await findOwnRun(workspace, name);
  if (own || !workspace.hasServer) return own;
  const path = await findRunFolder(await workspace.catalog(), name);
  const shared = path === undefined ? undefined : await RunFolder.open(path);
  if (path && !shared)
    throw inputError(
      `${name} is kept in ${path}, which cannot be read from here`,
      "Ask its owner for access, or delete it.",
    );
  return shared;
}

export async function requireRun(workspace: Workspace, name: string): Promise<RunFolder> {
  const folder = await findRun(workspace, name);
  if (!folder)
    throw new MissingMatrix(
      name,
      workspace.home,
      workspace.exists ? '"pairgrid list" shows what there is.' : "Go to the folder where the run was started.",
    );
  return folder;
}

/** The run that a command such as `status` or `resume` means: a matrix's replacement, while it has one. */
export async function requireLatestRun(workspace: Workspace, address: string): Promise<RunFolder> {
  const latest = splitAddress(address).generation ? undefined : (await generationsOf(workspace, address)).at(-1);
  return latest ?? requireRun(workspace, address);
}

/** What names this very run to `requireLatestRun`. */
export async function addressOf(workspace: Workspace, folder: RunFolder): Promise<string> {
  const { name } = folder.manifest;
  const latest = (await generationsOf(workspace, name)).at(-1);
  return latest && latest.path !== folder.path ? `${name}@${folder.generation}` : name;
}

/** Oldest first. */
export async function allRuns(workspace: Workspace): Promise<RunFolder[]> {
  return runsIn(workspace.home, workspace.hasServer ? await listRunFolders(await workspace.catalog()) : []);
}

/** The runs of the workspace in this folder, and those at the paths `shared`. */
export async function runsIn(home: string, shared: string[] = []): Promise<RunFolder[]> {
  const own = (await runEntries(home)).map((entry) => join(home, "runs", entry));
  const folders = await Promise.all([...shared, ...own].map((path) => RunFolder.open(path)));
  const byId = new Map(folders.flatMap((folder) => (folder ? [[folder.manifest.id, folder] as const] : [])));
  return [...byId.values()].sort((a, b) => a.manifest.createdAt.localeCompare(b.manifest.createdAt));
}

/** Makes sure that the catalog knows the run, by its present name. It may not, if it was lost. */
export async function register(workspace: Workspace, folder: RunFolder): Promise<void> {
  const catalog = await workspace.catalog();
  const { id, fingerprint, restricted, parents, run } = folder.manifest;
  await catalog.transaction(
    async (within) => {
      const name = folder.listedName;
      if (folder.generation > 1 && !folder.isPending) await succeed(within, folder);
      const holder = await claimDataset(within, { id, name, kind: "matrix", fingerprint, restricted, parents });
      if (holder.id !== id) throw nameInUse(name);
      await registerRun(within, { id, folder: folder.path, functionHash: run?.function.hash ?? "" });
    },
    { idempotent: true },
  );
}

/** What a matrix is called once it has been replaced. */
export function formerName({ id, name }: { id: string; name: string }): string {
  const suffix = `.was-${id.slice(0, 6)}`;
  return name.endsWith(suffix) ? name : `${Array.from(name).slice(0, 49).join("")}${suffix}`;
}

/** Moves a name in the catalog from an earlier generation to this one. */
async function succeed(transaction: Queryable, { path, generation, manifest: { id, name } }: RunFolder): Promise<void> {
  const [holder, held] = [await findDataset(transaction, name), await findRunFolder(transaction, name)];
  if (holder && held !== undefined) {
    // A folder that is elsewhere is another member's, unless this workspace has moved from there.
    const isOurs = dirname(held) === dirname(path) || !existsSync(dirname(held));
    if (!isOurs || (splitAddress(basename(held)).generation ?? 1) >= generation) return;
    await renameDataset(transaction, holder.id, formerName(holder));
  } else if (holder) return;
  await renameDataset(transaction, id, name);
}

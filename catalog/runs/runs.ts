import type { Queryable } from "../catalog.js";

export interface RunRow {
  id: string;
  folder: string;
  functionHash: string;
}

/** Also follows a workspace that has been moved. */
export async function registerRun(catalog: Queryable, { id, folder, functionHash }: RunRow): Promise<void> {
  await catalog.query(
    `INSERT INTO runs (id, folder, function_hash) VALUES ($1, $2, $3)
     ON CONFLICT (id) DO UPDATE SET folder = excluded.folder WHERE runs.folder <> excluded.folder`,
    [id, folder, functionHash],
  );
}

export async function raiseEpoch(catalog: Queryable, id: string, epoch: number): Promise<void> {
  await catalog.query("UPDATE runs SET epoch = greatest(epoch, $2) WHERE id = $1", [id, epoch]);
}

export async function findRunFolder(catalog: Queryable, name: string): Promise<string | undefined> {
  const [run] = await catalog.query<{ folder: string }>(
    "SELECT folder FROM runs JOIN datasets USING (id) WHERE name = $1",
    [name],
  );
  return run?.folder;
}

export async function listRunFolders(catalog: Queryable): Promise<string[]> {
  const runs = await catalog.query<{ folder: string }>("SELECT folder FROM runs");
  return runs.map(({ folder }) => folder);
}

export async function isRegistered(catalog: Queryable, id: string): Promise<boolean> {
  return (await catalog.query("SELECT FROM runs WHERE id = $1", [id])).length > 0;
}

export async function deleteDataset(catalog: Queryable, id: string): Promise<void> {
  await catalog.query("DELETE FROM datasets WHERE id = $1", [id]);
}

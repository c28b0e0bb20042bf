import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../formats/export/write-atomically.js";

/** While this file exists the embedded catalog serves nobody, and the workspace uses the server that it names. */
export function movedFile(folder: string): string {
  return join(folder, "moved.json");
}

export function movedTo(folder: string): string | undefined {
  if (!existsSync(movedFile(folder))) return undefined;
  return (JSON.parse(readFileSync(movedFile(folder), "utf8")) as { url: string }).url;
}

export async function recordMove(folder: string, url: string): Promise<void> {
  await writeAtomically(movedFile(folder), JSON.stringify({ version: 1, url }));
}

export function forgetMove(folder: string): void {
  rmSync(movedFile(folder), { force: true });
}

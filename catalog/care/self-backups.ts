import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

const KEPT = 3;

/** Outside the catalog's own folder, so that they outlive it. */
export function backupFolder(home: string): string {
  return join(home, "catalog-backups");
}

/** A new name for a backup of the workspace. Those of one kind sort by age. */
export function newBackupFile(home: string, kind: "auto" | "manual" | "before-restore" | "before-move"): string {
  if (!existsSync(backupFolder(home))) mkdirSync(backupFolder(home));
  return join(backupFolder(home), `${kind}-${new Date().toISOString().replace(/[-:]/g, "")}.jsonl.gz`);
}

/** The backups that the embedded catalog has made of itself, newest first. */
export function selfBackups(home: string): string[] {
  return filesMatching(home, /^auto-.*\.jsonl\.gz$/)
    .sort()
    .reverse();
}

/** For the catalog's process alone, when it is writing none. */
export function pruneSelfBackups(home: string): void {
  for (const file of [...selfBackups(home).slice(KEPT), ...filesMatching(home, /^auto-.*\.partial$/)]) rmSync(file);
}

function filesMatching(home: string, pattern: RegExp): string[] {
  const folder = backupFolder(home);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

import { rm } from "node:fs/promises";
import { inputError } from "../../common/errors.js";
import type { Catalog } from "../catalog.js";
import { catalogFolder } from "../embedded/layout.js";
import { forgetMove, recordMove } from "../embedded/moved.js";
import { changeStamp } from "./describe-schema.js";
import { findUsedTable, restoreBackup } from "./restore-backup.js";
import { newBackupFile } from "./self-backups.js";
import { type BackupSummary, writeBackup } from "./write-backup.js";

const ATTEMPTS = 3;

class ChangedMeanwhile extends Error {}

/** Copies the embedded catalog to an empty server and makes the workspace use `url`. No change to it is left behind. */
export async function moveToServer(
  home: string,
  embedded: Catalog,
  server: Catalog,
  url: string,
): Promise<BackupSummary> {
  const file = newBackupFile(home, "before-move");
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    try {
      await refuseUsed(server);
      const { stamp, ...summary } = await embedded.transaction((source) => writeBackup(source, file));
      await server.transaction(async (target) => {
        await restoreBackup(target, "server", file);
        // Nobody else can write between this check and the record of the move, nor after it.
        await embedded.transaction(async (source) => {
          if ((await changeStamp(source)) !== stamp) throw new ChangedMeanwhile();
          await recordMove(catalogFolder(home), url);
        });
      });
      return summary;
    } catch (error) {
      forgetMove(catalogFolder(home));
      await rm(file, { force: true });
      if (!(error instanceof ChangedMeanwhile)) throw error;
    }
  }
  throw inputError("another command keeps writing to the catalog", "Let it finish first. Nothing was moved.");
}

async function refuseUsed(server: Catalog): Promise<void> {
  const table = await findUsedTable(server);
  if (table === undefined) return;
  throw inputError(`that database is in use (its table ${table} has rows)`, "Name an empty one. Nothing was moved.");
}

// Loaded on demand, since it brings in `pg`.
export { readHeader } from "./backup-file.js";
export { moveToServer } from "./move.js";
export { findUsedTable, restoreBackup } from "./restore-backup.js";
export { newBackupFile } from "./self-backups.js";
export { writeBackup } from "./write-backup.js";

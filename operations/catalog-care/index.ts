export { backupCatalog, type CatalogBackup } from "./backup.js";
export { type MovedCatalog, moveCatalog } from "./move.js";
export { type RestoreCatalogOptions, type RestoredCatalog, restoreCatalog } from "./restore.js";

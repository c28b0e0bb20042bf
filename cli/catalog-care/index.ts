import type { Command } from "commander";

export function addCatalogCareCommands(_program: Command): void {}

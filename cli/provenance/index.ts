import type { Command } from "commander";

export function addProvenanceCommands(_program: Command): void {}

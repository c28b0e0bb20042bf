import type { Command } from "commander";

export function addTelemetryCommands(_program: Command): void {}

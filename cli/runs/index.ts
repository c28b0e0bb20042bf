import type { Command } from "commander";
import { addInspectCommands } from "./inspect.js";
import { addReadCommands } from "./read.js";
import { addStartCommands } from "./start.js";

export function addRunCommands(program: Command): void {
  addStartCommands(program);
  addInspectCommands(program);
  addReadCommands(program);
}

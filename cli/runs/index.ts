import type { Command } from "commander";
import { addInspectCommands } from "./inspect.js";
import { addPlanCommand } from "./plan.js";
import { addReadCommands } from "./read.js";
import { addStartCommands } from "./start.js";

export function addRunCommands(program: Command): void {
  addStartCommands(program);
  addPlanCommand(program);
  addInspectCommands(program);
  addReadCommands(program);
}

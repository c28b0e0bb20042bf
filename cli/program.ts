import { Command } from "commander";
import { packagePath } from "../common/paths.js";
import { VERSION } from "../index.js";
import { addAnalysisCommands } from "./analysis/index.js";
import { addAnswerCommands } from "./answers/index.js";
import { addCatalogCareCommands } from "./catalog-care/index.js";
import { addChannelCommand } from "./channel/channel.js";
import { checkArguments } from "./check-arguments.js";
import { addClusterCommands } from "./clusters/index.js";
import { addCompletionCommand } from "./completion/index.js";
import { addPortalCommands } from "./portal/index.js";
import { addProvenanceCommands } from "./provenance/index.js";
import { addBrowseCommands } from "./repository/browse.js";
import { addIngestCommand } from "./repository/ingest.js";
import { addMemberCommands } from "./repository/members.js";
import { addRecordCommands } from "./repository/records.js";
import { addSetCommands } from "./repository/sets.js";
import { addAdoptCommand, addStorageCommands } from "./repository/storage.js";
import { addImportMatrixCommand } from "./runs/import-matrix.js";
import { addInspectCommands } from "./runs/inspect.js";
import { addPlanCommand } from "./runs/plan.js";
import { addReadCommands } from "./runs/read.js";
import { addStartCommands } from "./runs/start.js";
import { addTelemetryCommands } from "./telemetry/index.js";

/** In the order of the help. */
const GROUPS = {
  "All-pairs:": [
    addStartCommands,
    addPlanCommand,
    addInspectCommands,
    addReadCommands,
    addImportMatrixCommand,
    addClusterCommands,
  ],
  "Answers:": [addAnswerCommands],
  "Quality:": [addAnalysisCommands],
  "Provenance:": [addProvenanceCommands],
  "Repository:": [
    addRecordCommands,
    addBrowseCommands,
    addSetCommands,
    addStorageCommands,
    addAdoptCommand,
    addIngestCommand,
    addMemberCommands,
    addCatalogCareCommands,
  ],
  "Watching:": [addTelemetryCommands, addPortalCommands],
  "Setting up:": [addCompletionCommand],
};

export function createProgram(): Command {
  const program = new Command("pairgrid")
    .description("Compare every item of A with every item of B, on this machine or a cluster.")
    .version(VERSION)
    .addHelpText("after", `\nThe manual is in ${packagePath("docs")}; start with tutorial.md.`)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .enablePositionalOptions()
    .exitOverride();
  for (const [group, adders] of Object.entries(GROUPS)) for (const add of adders) add(program.commandsGroup(group));
  program.helpCommand(true);
  addChannelCommand(program, createProgram);
  checkArguments(program);
  return program;
}

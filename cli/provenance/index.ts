import { type Command, Option } from "commander";
import { formatCount } from "../../common/units.js";
import { formatLineage, LINEAGE_FORMATS, type LineageFormat, lineage, record } from "../../index.js";
import { answer, repeated } from "../command.js";
import { addReproduceCommands } from "./reproduce.js";

export function addProvenanceCommands(program: Command): void {
  answer<{ format: LineageFormat; down?: boolean }>(
    program
      .command("lineage <name>")
      .description("show how a dataset, report or recorded file was made")
      .option("--down", "show what was made from it instead")
      .addOption(new Option("--format <format>").choices(LINEAGE_FORMATS).default("tree")),
    async ({ workspace }, { format, down }, [name]) => {
      const graph = await lineage(workspace, { name, direction: down ? "down" : "up" });
      const text = await formatLineage(graph, format);
      return { json: format === "ro-crate" ? JSON.parse(text) : graph, text };
    },
  );

  addReproduceCommands(program);

  answer<{ input?: string[]; output?: string[]; code?: string[]; note?: string; json?: boolean }>(
    program
      .command("record [command...]")
      .description("run an outside command, or note a step done by hand, as part of the lineage")
      .option("--input <path>", "a file, folder or dataset that it reads", repeated)
      .option("--output <path>", "a file or folder that it writes", repeated)
      .option("--code <file>", "a script that it runs, kept whole for bundles", repeated)
      .option("--note <text>", "what the step does")
      .passThroughOptions(),
    async (context, { input, output, code, note, json }, command) => {
      const result = await record(context.workspace, {
        command,
        inputs: input,
        outputs: output,
        code,
        note,
        onOutput: (stream, chunk) => process[json ? "stderr" : stream].write(chunk),
        signal: context.interruption(),
      });
      const { exitStatus, inputs, outputs, missing } = result;
      for (const path of missing) context.note(`${path} was not written.`);
      context.note(
        `Recorded: exit ${exitStatus}, ${formatCount(inputs.length, "input")}, ${formatCount(outputs.length, "output")}.`,
      );
      return { json: result, text: "", exitCode: exitStatus };
    },
  );
}

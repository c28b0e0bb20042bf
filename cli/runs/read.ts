import type { Command } from "commander";
import { formatCount } from "../../common/units.js";
import { cell, EXPORT_FORMATS, type ExportOptions, exportMatrix } from "../../index.js";
import { answer } from "../command.js";
import { withFilter } from "./options.js";

export function addReadCommands(program: Command): void {
  answer<ExportOptions>(
    withFilter(program.command("export").description("write a matrix to a file").argument("<name>"))
      .requiredOption("--out <path>", "the file to write")
      .option("--format <format>", `${EXPORT_FORMATS.join(", ")}; by default as the extension says`)
      .option("--partial", "export a matrix that still has pending cells"),
    async (context, options, [name]) => {
      const result = await exportMatrix(context.workspace, name, { ...options, signal: context.interruption() });
      for (const kind of ["empty", "failed", "pending"] as const) {
        if (result.cells[kind] > 0)
          context.note(`warning: the export has no value for ${formatCount(result.cells[kind], `${kind} cell`)}`);
      }
      return { json: result, text: `wrote ${result.files.join(", ")}` };
    },
  );

  answer(
    program
      .command("cell")
      .description("show one cell")
      .argument("<name>")
      .argument("<row-id>")
      .argument("<column-id>"),
    async ({ workspace }, _, [name, row, column]) => {
      const result = await cell(workspace, name, row, column);
      return { json: result, text: result.text };
    },
  );
}

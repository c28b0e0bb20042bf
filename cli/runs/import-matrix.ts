import type { Command } from "commander";
import { DTYPES, SCORES } from "../../common/cells.js";
import { EXPORT_FORMATS, type ImportMatrixOptions, importMatrix } from "../../index.js";
import { answer, choice, commaList, withTable } from "../command.js";
import { describeHoles } from "./describe-run.js";

export function addImportMatrixCommand(program: Command): void {
  const command = program
    .command("import-matrix")
    .description("store a matrix that was made elsewhere")
    .argument("<name>")
    .argument("<file>")
    .addOption(choice("--score <kind>", "whether small or large values mean alike", SCORES).makeOptionMandatory())
    .option("--rows <ids>", "a file of the rows' ids, in order")
    .option("--columns <ids>", "a file of the columns' ids, in order")
    .addOption(choice("--format <format>", "by default as the content says", EXPORT_FORMATS))
    .addOption(choice("--dtype <type>", "by default float64, or the file's float32", DTYPES))
    .option("--values <names>", "of a list of pairs: headings to keep, or names for its numbers", commaList)
    .option("--self", "rows and columns are the same items")
    .option("--no-self", "rows and columns are two sets, whatever their ids")
    .option("--symmetric", "a cell also stands for its mirror")
    .option("--no-symmetric", "keep every cell as the file has it")
    .option("--row-names", "the first column holds ids")
    .option("--no-row-names", "the first column holds scores")
    .addOption(choice("--names <kind>", "of PHYLIP: ten characters, or up to a space", ["strict", "relaxed"]))
    .option("--skip-checks", "accept --score although the file contradicts it");
  answer<ImportMatrixOptions>(withTable(command), async (context, options, [name, file]) => {
    const made = await importMatrix(context.workspace, { ...options, name, file, signal: context.interruption() });
    for (const note of made.notes) context.note(note);
    const facts = [
      `${made.rows} × ${made.columns}`,
      `a ${made.score}`,
      made.symmetric ? "symmetric" : made.self ? "one set, not symmetric" : "two sets",
      made.dtype,
      ...describeHoles(made.cells),
    ];
    const values = made.values.length > 1 ? `; values ${made.values.join(", ")}` : "";
    return { json: made, text: `${name}: ${facts.join(", ")}${values}` };
  });
}

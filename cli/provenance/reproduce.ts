import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { formatCount } from "../../common/units.js";
import { bundle, type CodeReview, type ReproduceOptions, type Reproduction, reproduce } from "../../index.js";
import { answer, note, positiveInteger, repeated } from "../command.js";
import { lines, table } from "../table.js";

const LISTED_MISSING = 50;

export function addReproduceCommands(program: Command): void {
  answer<{ out: string; withFiles?: boolean }>(
    program
      .command("bundle <name>")
      .description("write the hashes, code and parameters that repeat a result, without the data")
      .requiredOption("--out <file>", "the bundle")
      .option("--with-files", "include what your functions were given with --file"),
    async ({ workspace }, { out, withFiles }, [name]) => {
      const result = await bundle(workspace, { name, out, withFiles });
      const { steps, items, code, files, columns, withheld } = result;
      const text = lines(
        `${out}: ${formatCount(steps.length, "step")}, and the ids and hashes of ${formatCount(items, "item")}`,
        code.length > 0 && `  code: ${code.join(", ")}`,
        files.length > 0 && `  known only by hash: ${files.join(", ")} (--with-files includes them)`,
        columns.length > 0 && `  columns of metadata: ${columns.join(", ")}`,
        withheld.length > 0 && `  left out as restricted: ${withheld.join(", ")} (reproduce takes them with --labels)`,
      );
      return { json: result, text };
    },
  );

  answer<ReproduceOptions & { yes?: boolean }>(
    program
      .command("reproduce <name>")
      .description("compute a dataset, report or bundle again, and compare")
      .option("--data <folder>", "where to look for the inputs, under any names")
      .option("--latest", "repeat it on today's collections and files")
      .option("--yes", "run a bundle's code without asking")
      .option("--out <folder>", "a new folder for reports and commands' files (default: reproduced)")
      .option("--labels <table>", "the labels that a bundle of restricted data leaves out", repeated)
      .option("--python <path>", "the interpreter for Python functions")
      .option("--pool <pool>", "where to compute")
      .option("--workers <count>", "the number of pilots", positiveInteger)
      .option("--cores <count>", "per pilot", positiveInteger),
    async (context, { yes, ...options }, [name]) => {
      const result = await reproduce(context.workspace, {
        ...options,
        name,
        signal: context.interruption(),
        onNote: note,
        approve: (review) => yes ?? showAndAsk(review),
      });
      const undone = result.steps.some(({ state }) => state === "failed" || state === "skipped");
      const exitCode = result.missing.length > 0 ? 2 : undone ? 1 : result.identical || options.latest ? 0 : 3;
      return { json: result, text: result.missing.length > 0 ? missingText(result) : stepsText(result), exitCode };
    },
  );
}

async function showAndAsk({ commands, files }: CodeReview): Promise<boolean> {
  for (const { name, text } of files)
    note(`──── ${name}\n${text.replaceAll("\r\n", "\n").trimEnd().replace(/^/gm, "│ ")}`);
  note(`──── This would run, with your rights:\n${commands.join("\n")}`);
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const reply = await Promise.race([terminal.question("Run it? [y/N] ").catch(() => ""), closed]);
  terminal.close();
  return /^y(es)?$/i.test(reply.trim());
}

function missingText({ missing, unmatched }: Reproduction): string {
  return lines(
    `${formatCount(missing.length, "input is", "inputs are")} missing or altered, so nothing was computed:`,
    ...missing
      .slice(0, LISTED_MISSING)
      .map(({ name, sha256, file }) => `  ${name} (${sha256.slice(0, 12)})${file ? `, not in ${file}` : ""}`),
    missing.length > LISTED_MISSING && "  … and more; --json lists all",
    unmatched.length > 0 && "These files match no input:",
    ...unmatched.map((path) => `  ${path}`),
    "--data FOLDER says where to look.",
  );
}

function stepsText({ steps }: Reproduction): string {
  const rows = steps.map(({ operation, name, state, result }) => [operation, name, state, result ?? ""]);
  const [header, ...body] = table(["step", "name", "result", "now in"], rows).split("\n");
  return lines(header, ...body.flatMap((line, at) => [line, ...steps[at].details.map((detail) => `    ${detail}`)]));
}

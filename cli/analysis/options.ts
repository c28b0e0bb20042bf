import { type Command, InvalidArgumentError, Option } from "commander";
import { repeated } from "../command.js";

export function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

/** Parses `0.01,0.001`, or `1%,0.1%`. */
export function numbers(text: string): number[] {
  return text
    .split(",")
    .map((each) => (each.endsWith("%") ? Number((number(each.slice(0, -1)) / 100).toPrecision(15)) : number(each)));
}

export function withLabelOptions(command: Command): Command {
  return command
    .option("--label <column>", "the column that says which items are the same subject")
    .option("--labels <table>", "a side table of labels; twice for the rows, then the columns", repeated)
    .option("--id <column>", "the side table's column of ids")
    .addOption(new Option("--score <direction>", "which way the scores run").choices(["distance", "similarity"]));
}

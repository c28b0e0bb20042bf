import { type Command, InvalidArgumentError, Option } from "commander";
import { DTYPES, SCORES } from "../../common/cells.js";
import { EXPORT_FORMATS, type RunOptions, SYMMETRISINGS } from "../../index.js";
import {
  COMMON_OPTIONS,
  choice,
  commaList,
  duration,
  keyValue,
  positiveInteger,
  repeated,
  withOtherOptions,
  withTable,
} from "../command.js";

/** Where commander's names differ from the library's. */
export type Flags<Options> = Options & {
  param?: Record<string, string>;
  file?: string[];
  timeout?: number;
  unpacked?: true;
};

/** The headings of the help that options from several functions share. */
const FUNCTION_OPTIONS = "Your own function:";
const RESULT_OPTIONS = "The result:";

export function withComparison(command: Command): Command {
  command
    .argument("<A>", "the rows: a folder, table, array, FASTA, FPS or set")
    .argument("[B]", "the columns (default: A)")
    .optionsGroup(COMMON_OPTIONS)
    .requiredOption(
      "--using <function>",
      'a built-in (see "pairgrid functions") or your own: f.py:compare, module:function, ./f.mjs, exec:./prog',
    )
    .option("--name <name>", "store the matrix under this name");
  withFilter(command)
    .option("--param <key=value>", "set a parameter of the function (repeatable)", keyValue)
    .option("--symmetric", "F(a, b) equals F(b, a), so compute only half")
    .addOption(choice("--score <kind>", "what your function returns; by default a distance", SCORES))
    .optionsGroup("Reading the inputs:")
    .option("--id <column>", "the table's column of ids")
    .option("--ids <file>", "a file of the ids, in order; give it again for B", repeated)
    .option("--columns <list>", "the columns to compare, such as p0..p31,p40", commaList)
    .option("--label <column>", "a column of numbers that is not to be compared")
    .option("--text <column>", "compare this column's strings; 1 for a file of lines")
    .option("--transpose", "the items are the columns of the table or array");
  withTable(command)
    .option("--series", "blanks and NaN at the end of an item are only padding")
    .option("--no-series", "NaN at the end of an item is a missing value")
    .option("--packed", "the array's integers hold packed bits")
    .addOption(new Option("--unpacked", "the array has one bit in each number").conflicts("packed"))
    .addOption(choice("--bit-order <order>", "for packed bits: big means the highest bit first", ["big", "little"]))
    .optionsGroup("Choosing what to compute:")
    .option("--pairs <file|matrix>", "compute only the pairs that a table lists, or that a filtered matrix kept")
    .option("--within <column>", "compute only the pairs that agree in this column")
    .option("--fresh", "reuse no cell of an earlier matrix")
    .option("--replace", "let new work take a --name that is in use")
    .optionsGroup(FUNCTION_OPTIONS)
    .option("--file <path>", "send this file along with the function (repeatable)", repeated)
    .option("--python <path>", "the Python that runs it (default: python3)")
    .option("--wrap <command>", "a prefix for its command, such as 'conda run -n lab'")
    .option("--values <names>", "name the several numbers that it gives, such as a,b", commaList)
    .option("--block", "it takes two lists or arrays, and returns a matrix")
    .option("--extract <regex>", "pick the number out of a program's report");
  return withLaunch(command).addOption(
    choice("--dtype <type>", "the precision of the cells; if given, also of the inputs", DTYPES).helpGroup(
      RESULT_OPTIONS,
    ),
  );
}

export function withFilter(command: Command): Command {
  return command
    .option("--top-k <K>", "keep only each row's K closest", positiveInteger)
    .option("--threshold <T>", "keep only the pairs at least this close", finiteNumber);
}

export function withValue(command: Command): Command {
  return command.option("--value <name>", "which of a cell's values to use, in place of the first");
}

/** The flags of `ViewOptions`. `alsoWhere` ends the help of `--where`. */
export function withView(command: Command, alsoWhere = ""): Command {
  return withValue(command)
    .option(
      "--where <condition>",
      `use only the cells whose values meet this, such as 'mapped / total >= 0.5'${alsoWhere}`,
    )
    .option("--as-distance <formula>", "turn each value x into a distance, such as '1 - x / 100'")
    .addOption(choice("--symmetrise <how>", "make one value of a pair's two directions", SYMMETRISINGS))
    .option("--fill <number>", "give this value to every cell that has none", finiteNumber)
    .addOption(choice("--score <kind>", "read the scores as this kind, whatever the run said", SCORES));
}

export function withLaunch(command: Command): Command {
  command
    .optionsGroup(COMMON_OPTIONS)
    .option("--out <file>", "also write the matrix to a file, such as m.npy, m.tsv")
    .option("--pool <pool>", "compute on pools of pairgrid.toml (default: local)")
    .option("--detach", "go on in the background, even after you log out")
    .optionsGroup(FUNCTION_OPTIONS)
    .addOption(duration("--timeout", "fail a call that takes longer than this, such as 30s"))
    .option("--skip-checks", "keep stored cells without checking that the function is unchanged")
    .optionsGroup("Workers and jobs:")
    .option("--workers <N>", "the number of workers in each pool (default: chosen from the work)", positiveInteger)
    .option("--cores <N>", "the cores of each worker", positiveInteger)
    .option("--master-job", "run this command itself as a batch job of the pool")
    .optionsGroup(RESULT_OPTIONS)
    .option("--format <format>", `the format of --out, if its ending does not say: ${EXPORT_FORMATS.join(", ")}`);
  withValue(command).option("--on-finish <command>", "run a shell command when the run completes or fails");
  return withOtherOptions(command);
}

export function runOptions(
  { param, file, timeout, unpacked, ...flags }: Flags<Omit<RunOptions, "a">>,
  [a, b]: string[],
): RunOptions {
  return {
    ...flags,
    a,
    b,
    params: param,
    files: file,
    timeoutSeconds: timeout,
    packed: unpacked ? false : flags.packed,
  };
}

export function finiteNumber(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("It must be a number, such as 0.7.");
  return Number(text);
}

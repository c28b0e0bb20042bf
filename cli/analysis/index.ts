import { join } from "node:path";
import type { Command } from "commander";
import { brief } from "../../common/text.js";
import {
  type FuseOptions,
  fuse,
  type QualityOptions,
  quality,
  type SuspectsOptions,
  summariseQuality,
  suspects,
} from "../../index.js";
import { answer, COMMON_OPTIONS, choice, positiveInteger, repeated, withOtherOptions } from "../command.js";
import { describeHoles } from "../runs/describe-run.js";
import { withValue } from "../runs/options.js";
import { table } from "../table.js";
import { number, numbers, scoreOption, withLabelOptions } from "./options.js";

function withQuality(command: Command): Command {
  command
    .optionsGroup(COMMON_OPTIONS)
    .option("--out <folder>", "write the figures, their plots and an HTML report")
    .option("--by <columns>", "also measure each group, such as sex or sex,age")
    .option("--where <sql>", 'measure only the items that meet this condition, such as "age >= 18"')
    .option("--exclude-same <columns>", "leave out the genuine pairs that agree in these, such as camera");
  withValue(command).optionsGroup("Labels and scores:");
  withLabelOptions(command)
    .optionsGroup("Trial lists:")
    .option("--trials <file>", "measure only these pairs: two ids and a truth on each line, or LFW's pairs.txt")
    .option("--folds <count>", "cut the trials into this many folds, for the cross-validated accuracy", number)
    .option("--fold-column <column>", "the trials' column of folds (default: fold, if there is one)")
    .optionsGroup("The figures:")
    .option("--fmr <rates>", "false match rates at which to give the FNMR (default: 0.01,0.001)", numbers)
    .option("--p-target <prior>", "for minDCF: the prior of a genuine pair (default: 0.01)", number)
    .option("--c-miss <cost>", "for minDCF: the cost of a false non-match (default: 1)", number)
    .option("--c-fa <cost>", "for minDCF: the cost of a false match (default: 1)", number)
    .option("--threshold <score>", "also count the errors at this score", number)
    .option("--resamples <count>", "resamples for the intervals, 0 for none (default: 200)", number)
    .option("--seed <number>", "the seed of the resampling (default: 1)", number)
    .option("--heat-map-size <pixels>", "the most pixels each way (default: 512)", positiveInteger)
    .optionsGroup("Score files, in place of a matrix:")
    .option("--genuine <file>", "a file of genuine scores", repeated)
    .option("--impostor <file>", "a file of impostor scores", repeated)
    .option("--scores <file>", "a file with scores of both kinds", repeated)
    .option("--mates <file>", "the true pairs of --scores, or its trials", repeated)
    .option("--score-column <column>", "the score files' column of scores: a heading, a number from 1, or all")
    .option("--truth-column <column>", "the column that says which pairs are genuine; or two that are equal, as 1=2");
  return withOtherOptions(command);
}

export function addAnalysisCommands(program: Command): void {
  answer<QualityOptions>(
    withQuality(
      program
        .command("quality [matrices...]")
        .description("measure how well scores tell same from different: ROC, EER, minDCF, ranks, mAP"),
    ),
    async ({ workspace, note }, options, matrices) => {
      const results = await quality(workspace, { ...options, matrices });
      const { tables, notes } = summariseQuality(results);
      const blocks = tables.map(({ title, header, rows }) => (title && `${title}\n`) + table(header, rows));
      if (options.out !== undefined) note(`Wrote ${join(options.out, "report.html")} and the figures beside it.`);
      return { json: results, text: [...blocks, notes.join("\n")].join("\n\n").trimEnd() };
    },
  );

  answer<FuseOptions>(
    withValue(program.command("fuse <matrices...>"))
      .description("combine matrices of the same items, or their values as MATRIX:VALUE, into a new one")
      .option("--name <name>", "the new matrix's name")
      .option("--weights <list>", "a weight for each matrix, such as 2,1 (default: equal)", numbers)
      .addOption(scoreOption("a list with a direction for each matrix; or one, for those in doubt"))
      .option("--by-row", "the matrices have the same items in the same order, whatever their names")
      .addOption(
        choice("--normalise <method>", "how to scale each matrix (default: z-score)", ["z-score", "min-max", "none"]),
      ),
    async (context, options, matrices) => {
      const fused = await fuse(context.workspace, { ...options, matrices, signal: context.interruption() });
      for (const note of fused.notes) context.note(note);
      const facts = [`${fused.rows} × ${fused.columns}`, `a ${fused.score}`, ...describeHoles(fused.cells)];
      return { json: fused, text: `${fused.name}: ${facts.join(", ")}` };
    },
  );

  answer<SuspectsOptions>(
    withValue(withLabelOptions(program.command("suspects <matrix>")))
      .description("list the items whose label is probably wrong")
      .option("--limit <count>", "list at most this many (default: 20)", positiveInteger),
    async ({ workspace, note }, options, [matrix]) => {
      const found = await suspects(workspace, { ...options, matrix, onNote: note });
      const short = (score: number | null): string => (score === null ? "n/a" : brief(score, 5));
      const rows = found.map(({ id, label, likelierLabel, ownScore, likelierScore, margin }) => [
        id,
        label,
        likelierLabel,
        ...[ownScore, likelierScore, margin].map(short),
      ]);
      const header = ["item", "label", "likelier label", "own score", "likelier score", "margin"];
      return { json: found, text: table(header, rows, "Every item is closest to its own label.") };
    },
  );
}

import type { Command } from "commander";
import { SCORES } from "../../common/cells.js";
import { brief } from "../../common/text.js";
import { formatCount } from "../../common/units.js";
import {
  CLUSTER_METHODS,
  type ClusterOptions,
  cluster,
  describeClusters,
  type NeighboursOptions,
  neighbours,
} from "../../index.js";
import { answer, choice, positiveInteger } from "../command.js";
import { withColumns } from "../label-options.js";
import { finiteNumber, withValue, withView } from "../runs/options.js";
import { withTasks } from "../runs/progress.js";
import { lines, table } from "../table.js";
import { addTreeCommand } from "./tree.js";

export function addAnswerCommands(program: Command): void {
  answer<NeighboursOptions>(
    withValue(program.command("neighbours <matrix> <id>").alias("neighbors"))
      .description("list the items closest to one")
      .option("--top-k <K>", "the K closest (default: 10, or all that a filter kept)", positiveInteger)
      .option("--threshold <T>", "those at least this close", finiteNumber)
      .option("--column", "look for the id among the columns only")
      .addOption(choice("--score <kind>", "read the scores as this kind, whatever the run said", SCORES)),
    async ({ workspace, note }, options, [matrix, id]) => {
      const found = await neighbours(workspace, { ...options, matrix, id, onNote: note });
      const rows = found.map((each) => [each.id, each.value]);
      return { json: found, text: table(["id", "value"], rows, `${id} has no neighbours.`) };
    },
  );

  const clusterCommand = program
    .command("cluster <matrix>")
    .description("put the items in clusters, each with a representative")
    .requiredOption("--threshold <T>", "items at least this close are neighbours", finiteNumber)
    .addOption(choice("--method <method>", "how to form the clusters (default: components)", CLUSTER_METHODS))
    .option("--min-size <N>", "smaller clusters are noise; for dbscan, its min_samples (default: 5)", positiveInteger)
    .option("--prefer <column>", "choose representatives by the highest number in this column, or COLUMN:lowest")
    .option("--name <name>", "the name that the clusters are stored under")
    .option("--out <file>", "write a table of id, cluster and representative")
    .option("--representatives <set>", "keep the representatives as a set of this name, to run or export");
  answer<ClusterOptions>(withColumns(withView(clusterCommand)), async (context, options, [matrix]) => {
    const result = await withTasks(context, (watch) => cluster(context.workspace, { ...options, ...watch, matrix }));
    const { name, label, adjustedRandIndex, representatives, files } = result;
    const text = lines(
      `${name}: ${describeClusters(result)}`,
      adjustedRandIndex !== undefined && `adjusted Rand index against ${label}: ${brief(adjustedRandIndex, 4)}`,
      representatives !== undefined && `${representatives}: a set of ${formatCount(result.clusters, "representative")}`,
      files.length > 0 && `wrote ${files.join(", ")}`,
    );
    return { json: result, text };
  });

  addTreeCommand(program);
}

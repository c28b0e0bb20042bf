import { lineageCrate } from "./export/ro-crate.js";
import { lineageTree } from "./export/tree.js";
import type { Lineage } from "./lineage.js";

export const LINEAGE_FORMATS = ["tree", "turtle", "ro-crate"] as const;
export type LineageFormat = (typeof LINEAGE_FORMATS)[number];

export async function formatLineage(graph: Lineage, format: LineageFormat): Promise<string> {
  if (format === "tree") return lineageTree(graph);
  if (format === "turtle") return (await import("./export/turtle.js")).lineageTurtle(forPublishing(graph));
  return JSON.stringify(lineageCrate(forPublishing(graph)), null, 2);
}

/** What a step printed, or stopped on, may quote its items. */
function forPublishing(graph: Lineage): Lineage {
  if (!graph.nodes.some(({ restricted }) => restricted)) return graph;
  const steps = graph.steps.map((step) => ({
    ...step,
    console: null,
    account: step.account && { ...step.account, reason: undefined },
  }));
  return { ...graph, steps };
}

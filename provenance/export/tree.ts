import { formatCoreHours, formatSeconds } from "../../common/units.js";
import { oneLine } from "../../formats/export/labels.js";
import type { StepAccount } from "../../catalog/provenance/steps.js";
import type { Lineage, LineageStep } from "../lineage.js";

/** The graph as an indented tree from its root. A node that is reached twice is opened once. */
export function lineageTree({ root, direction, nodes, steps }: Lineage): string {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const [near, far] = direction === "up" ? (["outputs", "inputs"] as const) : (["inputs", "outputs"] as const);
  const opened = new Set<string>();

  function linesOfNode(id: string): string[] {
    const node = byId.get(id);
    const facts = [node?.kind, node?.restricted && "restricted", node?.sha256?.slice(0, 12)].filter(Boolean);
    const heading = `${node?.name} (${facts.join(", ")})`;
    const touching = steps.filter((step) => step[near].some((edge) => edge.node === id));
    if (opened.has(id)) return [touching.length > 0 ? `${heading}, as above` : heading];
    opened.add(id);
    // The attempts at one dataset share their inputs and their output.
    const attempts = new Map<string, LineageStep[]>();
    for (const step of touching) {
      const key = step.outputs[0]?.role === "dataset" ? step.outputs[0].node : step.id;
      attempts.set(key, [...(attempts.get(key) ?? []), step]);
    }
    return [heading, ...branches([...attempts.values()].map(linesOfWork))];
  }

  function linesOfWork(attempts: LineageStep[]): string[] {
    const [{ operation, parameters, [far]: edges }] = attempts;
    // A report's page stands for the figures beside it.
    const ends = new Set(edges.filter(({ role }) => role !== "figure").map(({ node }) => node));
    const rail = ends.size > 0 ? "│ " : "  ";
    return [
      `${operation} ${describeParameters(parameters)}`.trim(),
      ...attempts.map((step) => rail + describeAttempt(step)),
      ...branches([...ends].map(linesOfNode)),
    ];
  }

  return linesOfNode(root).map(oneLine).join("\n");
}

export function describeParameters(parameters: object): string {
  const text = (value: unknown): string =>
    typeof value === "string" && /^[\w./:-]+$/.test(value) ? value : JSON.stringify(value);
  return Object.entries(parameters)
    .filter(([, value]) => value !== undefined && !["null", "[]", "{}"].includes(text(value)))
    .map(([name, value]) => `${name}=${text(value)}`)
    .join(" ");
}

function describeAttempt({ startedAt, environment, exitStatus, git, interpreter, account }: LineageStep): string {
  return [
    `${startedAt.toISOString().slice(0, 19)}Z by ${environment.user}`,
    exitStatus === null ? "not finished" : `exit ${exitStatus}`,
    `pairgrid ${environment.pairgrid}`,
    interpreter,
    git && `git ${git.commit.slice(0, 10)}${git.clean ? "" : " with changes"}`,
    account && describeAccount(account),
  ]
    .filter(Boolean)
    .join(", ");
}

function describeAccount({ started, ended, pool, outcome, reason, coreSeconds, undercounted }: StepAccount): string {
  return [
    `${ended ? formatSeconds((Date.parse(ended) - Date.parse(started)) / 1000) : "running"} on ${pool}`,
    coreSeconds !== null && formatCoreHours(coreSeconds, undercounted),
    ended && outcome !== "complete" && (reason ? `${outcome}: ${reason}` : outcome),
  ]
    .filter(Boolean)
    .join(", ");
}

function branches(children: string[][]): string[] {
  return children.flatMap((lines, at) => {
    const [fork, rail] = at === children.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return lines.map((line, place) => (place === 0 ? fork : rail) + line);
  });
}

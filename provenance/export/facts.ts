import type { LineageStep } from "../lineage.js";

/** What a step records that neither PROV nor schema.org has a term for. */
export function factsOf(step: LineageStep): [name: string, value: string | number | boolean][] {
  const { environment, git, account } = step;
  const facts = {
    parameters: JSON.stringify(step.parameters),
    exitStatus: step.exitStatus,
    pool: account?.pool,
    [account?.undercounted ? "leastCoreSeconds" : "coreSeconds"]: account?.coreSeconds,
    outcome: account?.outcome,
    stopReason: account?.reason,
    gitCommit: git?.commit,
    gitTree: git?.tree,
    gitClean: git?.clean,
    nodeVersion: environment.node,
    interpreter: step.interpreter,
    platforms: [...new Set([environment.platform, ...step.platforms])].join(", "),
    host: environment.host,
    console: step.console,
  };
  return Object.entries(facts).flatMap(([name, value]) =>
    value === undefined || value === null ? [] : [[name, value]],
  );
}

/** A step whose master was killed ended when that was last heard. */
export function endOf({ finishedAt, account }: LineageStep): Date | undefined {
  return finishedAt ?? (account?.ended ? new Date(account.ended) : undefined);
}

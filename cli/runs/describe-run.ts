import { formatCoreHours, formatCount, formatNumber, formatSeconds } from "../../common/units.js";
import { exitStatusOf, type FailureGroup, type RunResult, type RunStatus } from "../../index.js";
import type { Answer, Context } from "../command.js";
import { table } from "../table.js";
import { describeProgress } from "./progress.js";

const MOST_SLOW_CALLS_SHOWN = 10;
const MOST_ATTEMPTS_SHOWN = 20;

/** The answer of `run` and `resume`. What went wrong, and how to go on, goes to stderr. */
export function runAnswer({ note }: Context, result: RunResult): Answer {
  for (const line of [...describeTrouble(result), ...nextSteps(result)]) note(line);
  const written = result.exported ? [`wrote ${result.exported.join(", ")}`] : [];
  return { json: result, text: [...describeRun(result), ...written].join("\n"), exitCode: exitStatusOf(result) };
}

export function describeRun(status: RunResult): string[] {
  const { name, state, rows, columns, cells, pairs, evictions, kernel, elapsedSeconds } = status;
  const kinds = (["empty", "failed", "pending", "skipped"] as const)
    .filter((kind) => cells[kind] > 0)
    .map((kind) => `${formatNumber(cells[kind])} ${kind}`);
  const work = [
    `${formatCount(pairs.computed, "pair")} ${status.function === undefined ? "stored" : "computed"}`,
    pairs.reused > 0 && `${formatNumber(pairs.reused)} reused`,
    evictions > 0 && formatCount(evictions, "eviction"),
    kernel && `kernel ${kernel}`,
    elapsedSeconds > 0 && formatSeconds(elapsedSeconds),
    describeCost(status),
  ];
  return [
    `${name}: ${state === "running" ? `running, ${describeProgress(status)}` : state}`,
    `  ${formatNumber(rows)} x ${formatNumber(columns)}: ${[formatCount(cells.value, "value"), ...kinds].join(", ")}`,
    `  ${status.alreadyComplete ? "nothing was computed: it was complete already" : work.filter(Boolean).join(", ")}`,
    ...(status.pendingName
      ? [`  until it is complete it is ${status.pendingName}, and the earlier ${name} can be read`]
      : []),
  ];
}

export function describeCost({ coreSeconds, undercounted }: RunStatus): string {
  return coreSeconds ? formatCoreHours(coreSeconds, undercounted) : "";
}

export function describeAttempts({ attempts, updatedAt }: RunStatus): string[] {
  const lines = attempts.map(({ started, ended, pool, coreSeconds, undercounted, outcome, reason }, place) => [
    place + 1,
    `${started.slice(0, 19)}Z`,
    formatSeconds((Date.parse(ended ?? updatedAt) - Date.parse(started)) / 1000),
    pool,
    coreSeconds === null ? "not recorded" : formatCoreHours(coreSeconds, undercounted),
    reason ? `${outcome}: ${reason.split("\n")[0]}` : outcome,
  ]);
  const header = ["attempt", "started", "took", "pool", "used", "outcome"];
  return attempts.length > 0 ? [table(header, lines.slice(-MOST_ATTEMPTS_SHOWN))] : [];
}

/** Of a matrix that no run made. */
export function describeHoles(cells: Record<"empty" | "skipped", number>): string[] {
  const kinds = (["empty", "skipped"] as const).filter((kind) => cells[kind] > 0);
  return kinds.map((kind) => `${formatCount(cells[kind], "cell")} ${kind}`);
}

export function describeTrouble({ state, reason, failures, cells, slowCalls = [] }: RunStatus): string[] {
  const told = failures.reduce((sum, group) => sum + group.cells, 0);
  const untold =
    failures.length > 0 && told < cells.failed ? [`and ${formatCount(cells.failed - told, "more failure")}`] : [];
  return [
    ...(reason ? [state === "running" ? reason : `stopped: ${reason}`] : []),
    ...failures.map((group) => describeFailures(group, cells.failed)),
    ...untold,
    ...slowCalls.slice(0, MOST_SLOW_CALLS_SHOWN).map(({ row, column, seconds, running }) => {
      const now = state !== "running" ? "ran" : running ? "has been running" : "waits for the end, after running";
      return `slow call: ${row} against ${column} ${now} for ${formatSeconds(seconds)}`;
    }),
  ];
}

export function nextSteps({ name, state, reason, cells, function: label }: RunStatus): string[] {
  if (state === "running") return [`Follow it with "pairgrid status ${name}"; stop it with "pairgrid cancel ${name}".`];
  if (state !== "complete" && label === undefined) return ["To finish it, give the command that made it again."];
  if (state !== "complete" || reason) return [`Nothing stored is lost. Go on with: pairgrid resume ${name}`];
  return cells.failed > 0
    ? [
        `"pairgrid logs ${name}" shows what the function printed. Try those cells again with: pairgrid resume ${name} --retry-failed`,
        "That uses the function and the inputs as they were. After changing either, start a new run.",
      ]
    : [];
}

function describeFailures({ cells, item, message, example }: FailureGroup, failed: number): string {
  const count = `${cells === failed && cells > 1 ? "all " : ""}${formatCount(cells, "failure")}`;
  return item === undefined
    ? `${count}, as of ${example.row} against ${example.column}: ${message}`
    : `${count} involve ${item}: ${message}`;
}

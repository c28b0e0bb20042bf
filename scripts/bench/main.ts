import { readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { Command } from "commander";
import { table } from "../../cli/table.js";
import { messageOf } from "../../common/errors.js";
import { formatSeconds } from "../../common/units.js";
import { Bench, type BenchOptions } from "./bench.js";
import type { BenchCase, Row } from "./case.js";
import { describeMachine, measureMachine } from "./machine.js";
import { Unavailable } from "./peers.js";
import { formatReport, formatRow } from "./report.js";

const MOST_MESSAGE = 200;

// The cases' workspaces stay out of the user's own list.
process.env.XDG_STATE_HOME = "/dev/null";

interface Flags {
  scale: number;
  folder: string;
  list?: boolean;
}

const command = new Command("npm run bench --")
  .description("Measure pairgrid beside its peers. Rows go to stderr as they are measured, and the table to stdout.")
  .argument("[case...]", "by default all but the longest")
  .option("--scale <factor>", "multiplies the size of the work", Number, 1)
  .option("--folder <path>", "where inputs and results are written", tmpdir())
  .option("--list", "list the cases")
  .parse();
await main(command.args, command.opts<Flags>());

async function main(names: string[], { scale, folder, list }: Flags): Promise<void> {
  const all = await loadCases();
  if (list) {
    const lines = all.map((one) => [one.name, one.summary + (one.onlyWhenNamed ? " (only when named)" : "")]);
    return console.log(table(["case", "measures"], lines));
  }
  if (!(scale > 0 && Number.isFinite(scale))) command.error("error: --scale must be a number above 0");
  const named = names.map(
    (name) => all.find((one) => one.name === name) ?? command.error(`error: no case is named "${name}"; see --list`),
  );
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => interruption.abort());
  const machine = await measureMachine(folder, scale);
  console.error(describeMachine(machine).join("\n"));
  const rows: Row[] = [];
  const report = (row: Row): void => {
    rows.push(row);
    console.error(formatRow(row));
  };
  for (const one of names.length > 0 ? named : all.filter(({ onlyWhenNamed }) => !onlyWhenNamed)) {
    if (interruption.signal.aborted) break;
    await runCase(one, { root: folder, scale, machine, signal: interruption.signal, report });
  }
  console.log(formatReport(rows, machine, scale));
}

async function loadCases(): Promise<BenchCase[]> {
  const folder = new URL("cases/", import.meta.url);
  const files = (await readdir(folder)).filter((file) => file.endsWith(".ts"));
  const modules: { cases?: BenchCase[] }[] = await Promise.all(files.map((file) => import(new URL(file, folder).href)));
  return modules.flatMap(({ cases = [] }) => cases).sort((a, b) => a.order - b.order);
}

async function runCase(one: BenchCase, options: BenchOptions): Promise<void> {
  const startedAt = performance.now();
  const bench = await Bench.open({ ...options, memoryBytes: one.memoryBytes });
  try {
    await one.run(bench);
  } catch (error) {
    const failed = !(error instanceof Unavailable);
    if (failed && !options.signal.aborted) console.error(error);
    if (failed) process.exitCode = 1;
    const reason = options.signal.aborted ? "interrupted" : messageOf(error).slice(0, MOST_MESSAGE);
    options.report({ work: one.summary, ours: `${failed ? "failed" : "not measured"}: ${reason}` });
  } finally {
    await bench.close();
  }
  console.error(`${one.name} took ${formatSeconds((performance.now() - startedAt) / 1000)}`);
}

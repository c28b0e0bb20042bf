import { closeSync, openSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { execa } from "execa";
import { EXIT_CODES, messageOf, recordOf } from "../common/errors.js";
import type { RunFolder } from "../store/run-folder/run-folder.js";
import type { RunStatus } from "../store/run-folder/status.js";
import { exitStatusOf } from "./ending.js";
import { noteOnRun } from "./master-job.js";
import type { EndSettings, Watch } from "./options.js";

/** How a run's command ended. An error counts for more than a status. */
export interface Outcome {
  status?: RunStatus;
  error?: unknown;
}

/** Runs the user's `--on-finish`. What it prints goes to the run's log, and its failure is only a warning. */
export async function runOnFinish(
  home: string,
  { path, logPath, manifest }: RunFolder,
  { onFinish, out }: EndSettings,
  { status, error }: Outcome,
  { signal, onNote }: Watch = {},
): Promise<void> {
  if (!onFinish) return;
  const ended = error === undefined ? status : undefined;
  const { kind } = recordOf(error);
  const env = {
    PAIRGRID_HOME: home,
    PAIRGRID_RUN: manifest.name,
    PAIRGRID_STATE: ended?.state ?? (kind === "interrupted" ? kind : "failed"),
    PAIRGRID_EXIT_CODE: String(ended ? exitStatusOf(ended) : EXIT_CODES[kind]),
    PAIRGRID_OUT: (ended?.state === "complete" && out?.path) || "",
  };
  // A file, not a pipe, which a program that the command leaves in the background would hold open. With a full disk or
  // another member's run there may be no log, and the command still runs.
  const log = await noteOnRun(path, `--on-finish: ${onFinish.command}`).then(
    () => ({ fd: openSync(logPath, "a") as 1, from: statSync(logPath).size }),
    () => undefined,
  );
  const output = log?.fd ?? 2;
  const {
    failed,
    exitCode,
    signal: killedBy,
    cause,
  } = await execa("/bin/sh", ["-c", onFinish.command], {
    cwd: onFinish.cwd,
    env,
    stdio: ["ignore", output, output],
    cancelSignal: signal,
    reject: false,
  });
  if (log) closeSync(log.fd);
  const printed = log && (await readFile(logPath).catch(() => undefined))?.toString("utf8", log.from).trimEnd();
  if (printed) onNote?.(printed);
  if (!failed) return;
  const warning = `warning: --on-finish failed: ${exitCode ? `exit code ${exitCode}` : (killedBy ?? messageOf(cause))}`;
  onNote?.(warning);
  await noteOnRun(path, warning).catch(() => undefined);
}

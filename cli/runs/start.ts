import type { Command } from "commander";
import {
  cancel,
  cancelTransform,
  isTransform,
  type ResumeOptions,
  type RunOptions,
  resume,
  run,
  wait,
  waitForTransform,
} from "../../index.js";
import { answer, COMMON_OPTIONS } from "../command.js";
import { describeRun, runAnswer } from "./describe-run.js";
import { describeTransform, transformAnswer } from "./describe-transform.js";
import { type Flags, runOptions, withComparison, withLaunch } from "./options.js";
import { withItems, withProgress } from "./progress.js";

export function addStartCommands(program: Command): void {
  answer<Flags<RunOptions>>(
    withComparison(
      program.command("run").alias("allpairs").description("compare every item of A with every item of B"),
    ),
    async (context, flags, args) =>
      runAnswer(
        context,
        await withProgress(context, (watch) => run(context.workspace, { ...runOptions(flags, args), ...watch })),
      ),
  );

  answer<Flags<ResumeOptions>>(
    withLaunch(
      program
        .command("resume")
        .description("check what a run has stored, and compute the rest")
        .argument("<name>")
        .optionsGroup(COMMON_OPTIONS)
        .option("--retry-failed", "compute the failed cells again")
        .option("--data <folder>", "look in this folder for inputs that have moved"),
    ),
    async (context, { timeout, ...flags }, [name]) =>
      runAnswer(
        context,
        await withProgress(context, (watch) =>
          resume(context.workspace, name, { ...flags, timeoutSeconds: timeout, ...watch }),
        ),
      ),
  );

  answer(
    program
      .command("wait")
      .description("wait for a run or a transform to end, and exit with its code")
      .argument("<name>"),
    async (context, _, [name]) => {
      const { workspace } = context;
      if (!(await isTransform(workspace, name)))
        return runAnswer(context, await withProgress(context, (watch) => wait(workspace, name, watch)));
      return transformAnswer(context, await withItems(context, (watch) => waitForTransform(workspace, name, watch)));
    },
  );

  answer(
    program
      .command("cancel")
      .description("stop a run or a transform, and its jobs; it can be resumed")
      .argument("<name>"),
    async ({ workspace, note }, _, [name]) => {
      if (await isTransform(workspace, name)) {
        const stopped = await cancelTransform(workspace, name);
        return { json: stopped, text: describeTransform(stopped) };
      }
      const status = await cancel(workspace, name, { onNote: note });
      return { json: status, text: describeRun(status).join("\n") };
    },
  );
}

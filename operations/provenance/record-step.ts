import {
  type Artifact,
  finishStep,
  insertStep,
  type StepOutcome,
  setGitState,
} from "../../catalog/provenance/steps.js";
import { newId } from "../../common/ids.js";
import type { Workspace } from "../workspace.js";
import { currentEnvironment, gitState } from "./environment.js";

export type { Artifact, StepOutcome };

/** Of longer console output, the end is kept. */
export const CONSOLE_LIMIT = 64 * 1024;

export interface StepStart {
  /** The dataset that the step makes; none for a report or an outside command. */
  datasetId?: string;
  operation: string;
  /** Plain JSON, enough to do the step again. */
  parameters: object;
  inputs: Artifact[];
}

export interface OpenStep {
  id: string;
  finish(outcome: StepOutcome): Promise<void>;
}

/** Records that work has begun. Each attempt at a dataset is a step; one that is never finished reads as cut short. */
export async function beginStep(workspace: Workspace, start: StepStart, startedAt = new Date()): Promise<OpenStep> {
  const id = newId();
  const environment = currentEnvironment();
  const catalog = await workspace.catalog();
  await insertStep(catalog, { ...start, id, environment, startedAt });
  // Git can be slow on a large tree, so the work does not wait for it. `finish` reports a failure to store its answer.
  const gitStored = gitState(environment.folder).then((git) => git && setGitState(catalog, id, git));
  gitStored.catch(() => undefined);
  return {
    id,
    async finish(outcome) {
      const finishedAt = new Date();
      await gitStored;
      await finishStep(catalog, id, { ...outcome, output: outcome.output?.slice(-CONSOLE_LIMIT) }, finishedAt);
    },
  };
}

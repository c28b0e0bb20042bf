import type { Queryable } from "../catalog.js";

/** A dataset, file or folder that a step reads or writes. */
export interface Artifact {
  role: string;
  name: string;
  sha256: string;
  datasetId?: string;
}

export interface GitState {
  commit: string;
  tree: string;
  /** No tracked file differs from the commit. */
  clean: boolean;
}

export interface Environment {
  pairgrid: string;
  node: string;
  platform: string;
  user: string;
  host: string;
  folder: string;
}

export interface NewStep {
  id: string;
  datasetId?: string;
  operation: string;
  parameters: object;
  environment: Environment;
  inputs: Artifact[];
  startedAt: Date;
}

/** What an attempt that had pilots used, and how it ended. */
export interface StepAccount {
  started: string;
  ended: string | null;
  pool: string;
  outcome: string;
  reason?: string;
  coreSeconds: number | null;
  pools: Record<string, number>;
  undercounted?: boolean;
}

export interface StepOutcome {
  account?: StepAccount;
  exitStatus: number;
  /** The content hash of the dataset, if it is known at no cost. */
  sha256?: string;
  /** What the step printed. */
  output?: string;
  /** Of the workers. */
  platforms?: string[];
  interpreter?: string;
  /** The files that the step wrote. */
  outputs?: Artifact[];
}

const ADD_ARTIFACTS = `
  INSERT INTO step_artifacts (step_id, direction, place, role, name, sha256, dataset_id)
  SELECT $1, $2, place, value ->> 'role', value ->> 'name', value ->> 'sha256', value ->> 'datasetId'
  FROM json_array_elements($3) WITH ORDINALITY AS artifacts (value, place)
  ON CONFLICT DO NOTHING`;

export async function insertStep(catalog: Queryable, step: NewStep): Promise<void> {
  await catalog.query(
    `WITH step AS (
       INSERT INTO steps (id, dataset_id, operation, parameters, environment, started_at)
       VALUES ($1, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING)
     ${ADD_ARTIFACTS}`,
    [
      step.id,
      "input",
      JSON.stringify(step.inputs),
      step.datasetId,
      step.operation,
      JSON.stringify(step.parameters),
      JSON.stringify(step.environment),
      step.startedAt,
    ],
  );
}

export async function setGitState(catalog: Queryable, id: string, git: GitState): Promise<void> {
  await catalog.query("UPDATE steps SET git = $2 WHERE id = $1", [id, JSON.stringify(git)]);
}

export async function finishStep(catalog: Queryable, id: string, outcome: StepOutcome, at: Date): Promise<void> {
  await catalog.query(
    `WITH step AS (
       UPDATE steps SET finished_at = $4, exit_status = $5, console = $6, platforms = $7, interpreter = $8, sha256 = $9,
         account = $10
       WHERE id = $1)
     ${ADD_ARTIFACTS}`,
    [
      id,
      "output",
      JSON.stringify(outcome.outputs ?? []),
      at,
      outcome.exitStatus,
      // Postgres text cannot hold NUL.
      outcome.output?.replaceAll("\0", "\uFFFD"),
      outcome.platforms ?? [],
      outcome.interpreter,
      outcome.sha256,
      outcome.account && JSON.stringify(outcome.account),
    ],
  );
}

/** A step starts at the time of its attempt; in pairgrid 1.0, near it. */
export function stepOfAttempt<Started extends { startedAt: Date }>(
  steps: Started[],
  { started, coreSeconds }: StepAccount,
): Started | undefined {
  const gap = ({ startedAt }: Started): number => Math.abs(startedAt.getTime() - Date.parse(started));
  return steps.toSorted((a, b) => gap(a) - gap(b)).find((step) => gap(step) <= (coreSeconds === null ? 60_000 : 0));
}

/** Gives these attempts' accounts to a dataset's steps. */
export async function keepAccounts(catalog: Queryable, datasetId: string, attempts: StepAccount[]): Promise<void> {
  const steps = await catalog.query<{ id: string; startedAt: Date }>(
    'SELECT id, started_at AS "startedAt" FROM steps WHERE dataset_id = $1',
    [datasetId],
  );
  for (const attempt of attempts) {
    await catalog.query("UPDATE steps SET account = $2 WHERE id = $1", [
      stepOfAttempt(steps, attempt)?.id,
      JSON.stringify(attempt),
    ]);
  }
}

import { hash } from "node:crypto";
import { claimAnswer, findAnswerHash, packAnswer, readAnswerContent } from "../catalog/answers.js";
import { checkName, type Dataset, findDataset, nameInUse } from "../catalog/datasets.js";
import { stepsMaking } from "../catalog/provenance/read-steps.js";
import type { Artifact } from "../catalog/provenance/steps.js";
import { inputError } from "../common/errors.js";
import { newId } from "../common/ids.js";
import { quote } from "../formats/problems.js";
import { beginStep } from "../provenance/record-step.js";
import type { Matrix } from "../store/matrix/matrix.js";
import { findRun, requireRun } from "../store/run-folder/find-run.js";
import { isRestricted } from "../store/run-folder/own-run.js";
import type { Workspace } from "../workspace/workspace.js";

export type AnswerKind = "clusters" | "tree";

/** A question about a matrix, whose answer is kept as a dataset. */
export interface Question<Content> {
  kind: AnswerKind;
  /** The step's name in the lineage, and its settings: enough to ask again. */
  operation: string;
  settings: object;
  matrix: Matrix;
  /** By default it derives from the question. */
  name?: string;
  /** The files that the settings name, and a hash of what was taken from them. */
  files?: Artifact[];
  taken?: string;
  /** May refuse the question by its fingerprint, before it is answered. */
  vet?: (fingerprint: string) => void;
  /** Gives plain JSON. */
  compute(): Promise<Content>;
  /** A line for the lineage. */
  describe(content: Content): string;
}

export interface KeptAnswer<Content> {
  dataset: Dataset;
  content: Content;
}

/** Computes and stores the answer, unless it is there already under that name. */
export async function keepAnswer<Content>(
  workspace: Workspace,
  question: Question<Content>,
): Promise<KeptAnswer<Content>> {
  const startedAt = new Date();
  const { kind, operation, settings, matrix, files = [], taken } = question;
  const catalog = await workspace.catalog();
  const folder = await requireRun(workspace, matrix.name);
  // A retry of failed cells is the one thing that changes a finished matrix.
  const source = [matrix.name, folder.manifest.fingerprint, matrix.cells.failed];
  // A replacement may be the same work, by a function that now gives other cells.
  if (folder.generation > 1) source.push(matrix.id);
  const fingerprint = hash("sha256", JSON.stringify([operation, source, settings, taken]));
  const { name = `${kind}-${fingerprint.slice(0, 10)}` } = question;
  checkName(name);
  question.vet?.(fingerprint);
  let dataset = await findDataset(catalog, name);
  if (dataset ? dataset.fingerprint !== fingerprint : await findRun(workspace, name)) throw nameInUse(name);
  const content = dataset ? await readAnswerContent<Content>(catalog, dataset) : await question.compute();
  if (!dataset) {
    const restricted = await isRestricted(workspace, folder);
    const wanted = { id: newId(), name, kind, fingerprint, restricted, parents: [matrix.id] };
    const answer = packAnswer(content);
    dataset = await catalog.transaction((within) => claimAnswer(within, wanted, answer), { idempotent: true });
  }
  if (!(await stepsMaking(catalog, dataset.id)).some((step) => step.exitStatus === 0)) {
    // The matrix is hashed only when someone asks for the lineage, since that can take longer than the answer.
    const known = (await stepsMaking(catalog, matrix.id)).at(-1)?.sha256 ?? "";
    const inputs = [{ role: "matrix", name: matrix.name, sha256: known, datasetId: matrix.id }, ...files];
    const step = await beginStep(
      workspace,
      { datasetId: dataset.id, operation, parameters: settings, inputs },
      startedAt,
    );
    const sha256 = await findAnswerHash(catalog, dataset.id);
    await step.finish({ exitStatus: 0, sha256, output: question.describe(content) });
  }
  return { dataset, content };
}

export async function readAnswer<Content>(
  workspace: Workspace,
  kind: AnswerKind,
  name: string,
): Promise<KeptAnswer<Content>> {
  const dataset = workspace.exists ? await findDataset(await workspace.catalog(), name) : undefined;
  if (dataset?.kind !== kind) {
    const what = kind === "tree" ? "is no tree" : "are no clusters";
    throw inputError(`there ${what} named ${quote(name)}`, '"pairgrid list" shows what there is.');
  }
  return { dataset, content: await readAnswerContent(await workspace.catalog(), dataset) };
}

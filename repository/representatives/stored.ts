import { createHash, hash } from "node:crypto";
import { claimAnswer, isRepresentatives, packAnswer, readAnswerContent } from "../../catalog/answers.js";
import { type Dataset, findDataset, findDatasetById, readParents } from "../../catalog/datasets.js";
import { stepsMaking } from "../../catalog/provenance/read-steps.js";
import { gather } from "../../common/counting-sort.js";
import { inputError } from "../../common/errors.js";
import { newId } from "../../common/ids.js";
import { formatCount } from "../../common/units.js";
import type { Metadata } from "../../formats/items.js";
import { type Places, pickEach, pickMetadata } from "../../formats/sets/pick.js";
import { datasetArtifact } from "../../provenance/find-subject.js";
import { beginStep } from "../../provenance/record-step.js";
import { requireRun } from "../../store/run-folder/find-run.js";
import type { AxisRecord, InputRecord, Manifest, RunRecipe } from "../../store/run-folder/manifest.js";
import type { RunFolder } from "../../store/run-folder/run-folder.js";
import type { Workspace } from "../../workspace/workspace.js";

/** All else is read from the clusters' matrix, which cannot be deleted before the set. */
interface Content {
  /** Among the matrix's items, rising. */
  places: number[];
  /** A hash of their ids and their own hashes. */
  members: string;
}

/** A run that read plain files or a stored set, and what it found there. */
export interface Source {
  manifest: Manifest;
  recipe: RunRecipe;
  input: InputRecord;
  axis: AxisRecord;
}

export interface Representatives {
  dataset: Dataset;
  ids: string[];
  metadata: Metadata;
  source: Source;
  /** Among the source's items, rising. */
  places: Uint32Array;
}

/** Stores some items of the clusters' matrix as a set, unless they are there already under that name. */
export async function keepRepresentatives(
  workspace: Workspace,
  name: string,
  clusters: Dataset,
  representatives: number[],
): Promise<Dataset> {
  const startedAt = new Date();
  const catalog = await workspace.catalog();
  const [{ ids, hashes }] = await (await matrixOf(workspace, clusters)).axes();
  const places = representatives.toSorted((a, b) => a - b);
  const members = createHash("sha256")
    .update(JSON.stringify(pickEach(ids, places)))
    .update(pickHashes(hashes, places));
  const answer = packAnswer({ places, members: members.digest("hex") } satisfies Content);
  const dataset = await catalog.transaction(
    async (within) => {
      const restricted = (await findDatasetById(within, clusters.id))?.restricted ?? clusters.restricted;
      const claim = { id: newId(), name, fingerprint: fingerprintOfSet(clusters.fingerprint), restricted };
      return claimAnswer(within, { ...claim, kind: "set", parents: [clusters.id] }, answer);
    },
    { idempotent: true },
  );
  if (!(await stepsMaking(catalog, dataset.id)).some((step) => step.exitStatus === 0)) {
    const [parent] = await readParents(catalog, dataset.id);
    const inputs = [await datasetArtifact(workspace, parent, "clusters")];
    const start = { datasetId: dataset.id, operation: "representatives", parameters: {}, inputs };
    const step = await beginStep(workspace, start, startedAt);
    await step.finish({ exitStatus: 0, sha256: answer.sha256, output: formatCount(places.length, "representative") });
  }
  return dataset;
}

export function fingerprintOfSet(ofClusters: string): string {
  return hash("sha256", JSON.stringify(["representatives", ofClusters]));
}

export function pickHashes(hashes: Uint8Array, places: Places): Buffer {
  const picked = Buffer.alloc(32 * places.length);
  for (let at = 0; at < places.length; at++)
    for (let byte = 0; byte < 32; byte++) picked[32 * at + byte] = hashes[32 * places[at] + byte];
  return picked;
}

/** Nothing if the name is not that of a set of representatives. No item is read. */
export async function findRepresentatives(workspace: Workspace, name: string): Promise<Representatives | undefined> {
  if (!workspace.exists) return undefined;
  const catalog = await workspace.catalog();
  const dataset = await findDataset(catalog, name);
  if (!dataset || !(await isRepresentatives(catalog, dataset))) return undefined;
  const places = Uint32Array.from((await readAnswerContent<Content>(catalog, dataset)).places);
  const [clusters] = await readParents(catalog, dataset.id);
  const matrix = await matrixOf(workspace, clusters);
  const [axis] = await matrix.axes();
  const members = { dataset, ids: pickEach(axis.ids, places), metadata: pickMetadata(axis.metadata, places) };
  const { folder, recipe } = await runBehind(workspace, matrix);
  const { manifest } = folder;
  const [input] = recipe.inputs;
  if (input.kind === "dataset") {
    if (!manifest.parents.includes((await findDataset(catalog, input.source))?.id ?? ""))
      throw inputError(`${name} is drawn from the set ${input.source}, which the catalog no longer has`);
    const earlier = await findRepresentatives(workspace, input.source);
    if (earlier) return { ...members, source: earlier.source, places: gather(earlier.places, places) };
  }
  const source = { manifest, recipe, input, axis: folder === matrix ? axis : (await folder.axes())[0] };
  return { ...members, source, places };
}

async function matrixOf(workspace: Workspace, clusters: Dataset): Promise<RunFolder> {
  const [matrix] = await readParents(await workspace.catalog(), clusters.id);
  return requireRun(workspace, matrix.name);
}

/** The run whose items a matrix has. A fused matrix has those of the first that went into it, in their order. */
export async function runBehind(
  workspace: Workspace,
  matrix: RunFolder,
): Promise<{ folder: RunFolder; recipe: RunRecipe }> {
  let folder = matrix;
  while (!folder.manifest.run) {
    const { name, parents } = folder.manifest;
    if (parents.length === 0) {
      const fused = folder === matrix ? "" : `${matrix.manifest.name} has the items of ${name}. `;
      throw inputError(
        `${name} was imported, so it has ids but no items to make a set of`,
        `${fused}--out clusters.tsv names the representatives.${fused && " For a set, fuse with a run first."}`,
      );
    }
    const first = await findDatasetById(await workspace.catalog(), parents[0]);
    if (!first) throw inputError(`${name} was fused from a matrix that the catalog no longer has`);
    folder = await requireRun(workspace, first.name);
  }
  return { folder, recipe: folder.manifest.run };
}

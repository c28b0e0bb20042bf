import { type Clusters, readClusters } from "../../analysis/clustering/stored-clusters.js";
import { type Dendrogram, layOut } from "../../analysis/plots/dendrogram.js";
import { readTree, type Tree } from "../../analysis/tree.js";
import { type Branches, leafOrder, settleLengths } from "../../analysis/trees/branches.js";
import { rootAtMidpoint } from "../../analysis/trees/midpoint.js";
import { readAnswersOf } from "../../catalog/answers.js";
import { stepsMaking } from "../../catalog/provenance/read-steps.js";
import { inputError } from "../../common/errors.js";
import { quote } from "../../formats/problems.js";
import { requireRun } from "../../store/run-folder/find-run.js";
import type { Workspace } from "../../workspace/workspace.js";

const PAGE = 60;
/** A tree of more leaves is drawn without their names, in this many lines. */
const MOST_LINES = 2000;

export interface AnswerSummary {
  id: string;
  name: string;
  kind: "clusters" | "tree";
  /** Those that it was made with. */
  settings: object;
}

export interface ClusterPage {
  /** A page of the clusters, the largest first, each with the place of its representative. */
  clusters: { number: number; size: number; representative: number }[];
  total: number;
  /** Items in no cluster. */
  noise: number;
  /** Of the cluster that was asked for: a page of its members' places, the representative first. */
  members?: { places: number[]; total: number };
}

export interface TreeDrawing extends Pick<Dendrogram, "strokes" | "depth"> {
  leaves: number;
  /** Each leaf's id and depth, in order, unless they are too many. */
  tips: [id: string, depth: number][];
  filledPairs: number;
  isRooted: boolean;
}

interface AnswerOf {
  /** The matrix. */
  name: string;
  answer: string;
}

/** The clusters and trees that have been made from a matrix, newest first. */
export async function listAnswers(workspace: Workspace, { name }: { name: string }): Promise<AnswerSummary[]> {
  const { manifest } = await requireRun(workspace, name);
  const catalog = await workspace.catalog();
  const summaries: AnswerSummary[] = [];
  for (const answer of await readAnswersOf(catalog, manifest.id))
    summaries.push({ ...answer, settings: (await stepsMaking(catalog, answer.id)).at(-1)?.parameters ?? {} });
  return summaries;
}

export async function requireAnswer(workspace: Workspace, { name, answer }: AnswerOf): Promise<AnswerSummary> {
  const found = (await listAnswers(workspace, { name })).find((each) => each.name === answer);
  if (!found) throw inputError(`${name} has no clusters or tree named ${quote(answer)}`);
  return found;
}

/** `cluster` −1 is the noise. `offset` pages its members, or without it the clusters. */
export async function describeClusterPage(
  workspace: Workspace,
  { cluster, offset = 0, ...of }: AnswerOf & { cluster?: number; offset?: number },
): Promise<ClusterPage> {
  const content = await readClusters(workspace, (await requireAnswer(workspace, of)).name);
  const groups = groupsOf(content);
  const ranked = [...groups].filter(([number]) => number >= 0);
  const counts = { total: ranked.length, noise: groups.get(-1)?.length ?? 0 };
  if (cluster === undefined) {
    const page = ranked.slice(offset, offset + PAGE);
    const clusters = page.map(([number, members]) => ({ number, size: members.length, representative: members[0] }));
    return { ...counts, clusters };
  }
  const members = groups.get(cluster);
  if (!members) throw inputError(`${of.answer} has no cluster ${cluster}`);
  return { ...counts, clusters: [], members: { places: members.slice(offset, offset + PAGE), total: members.length } };
}

/** A tree that has no root of its own is drawn from its midpoint. */
export async function drawTree(workspace: Workspace, of: AnswerOf): Promise<TreeDrawing> {
  const tree = await readTree(workspace, (await requireAnswer(workspace, of)).name);
  const branches = shownBranches(tree);
  const order = leafOrder(branches);
  const { strokes, tips, depth } = layOut(branches, order, order.length / MOST_LINES);
  const named =
    order.length > MOST_LINES ? [] : tips.map(([at], place): [string, number] => [tree.ids[order[place]], at]);
  return {
    strokes,
    depth,
    leaves: order.length,
    tips: named,
    filledPairs: tree.filledPairs,
    isRooted: tree.method === "upgma",
  };
}

/** The items' places, cluster by cluster or as the tree's leaves. */
export async function orderOfAnswer(workspace: Workspace, of: AnswerOf): Promise<Uint32Array> {
  const { kind, name } = await requireAnswer(workspace, of);
  if (kind === "tree") return leafOrder(shownBranches(await readTree(workspace, name)));
  return Uint32Array.from([...groupsOf(await readClusters(workspace, name)).values()].flat());
}

function shownBranches(tree: Tree): Branches {
  const settled = settleLengths(tree, "zero");
  return tree.method === "upgma" ? settled : rootAtMidpoint(settled);
}

/** The members of each cluster, its representative first. The largest cluster comes first, and the noise last. */
function groupsOf({ clusters, representatives }: Clusters): Map<number, number[]> {
  const groups = representatives.map((place) => [place]);
  const noise: number[] = [];
  for (const [place, number] of clusters.entries()) {
    if (place !== representatives[number]) (groups[number] ?? noise).push(place);
  }
  const ranked = new Map([...groups.entries()].sort(([, a], [, b]) => b.length - a.length));
  return noise.length > 0 ? ranked.set(-1, noise) : ranked;
}

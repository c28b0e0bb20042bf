import type { Box } from "../../../functions/builtin/bound.js";

/** The items of a leaf. */
const LEAF = 128;

/** A run of an axis's items. Its length is LEAF times a power of two, unless it ends the axis. */
export interface BoxNode {
  first: number;
  end: number;
  box: Box;
  /** A cell that costs more than this is of no use to any of these items. */
  limit: number;
  /** The sum of the items' first keys. */
  sum: number;
  halves?: [BoxNode, BoxNode];
}

/** `keys` has `size` keys for each item, and `items` the item at each stored place. */
export function boxTree(keys: Float64Array, size: number, items: Uint32Array, limit: number): BoxNode {
  const build = (first: number, end: number): BoxNode => {
    const box = new Float64Array(2 * size).fill(Number.POSITIVE_INFINITY).fill(Number.NEGATIVE_INFINITY, size);
    if (end - first <= LEAF) {
      return { first, end, box, limit, sum: enclose(box, keys, items.subarray(first, end)) };
    }
    const middle = first + 2 ** (31 - Math.clz32(end - first - 1));
    const halves: [BoxNode, BoxNode] = [build(first, middle), build(middle, end)];
    for (let at = 0; at < box.length; at++)
      box[at] = (at < size ? Math.min : Math.max)(halves[0].box[at], halves[1].box[at]);
    return { first, end, box, limit, sum: halves[0].sum + halves[1].sum, halves };
  };
  return build(0, items.length);
}

/** Widens the box to hold these items, and returns the sum of their first keys. */
function enclose(box: Box, keys: Float64Array, items: Uint32Array): number {
  const size = box.length >> 1;
  let sum = 0;
  for (let at = 0; at < items.length; at++) sum += keys[items[at] * size];
  for (let key = 0; key < size; key++) {
    for (let at = 0; at < items.length; at++) {
      box[key] = Math.min(box[key], keys[items[at] * size + key]);
      box[size + key] = Math.max(box[size + key], keys[items[at] * size + key]);
    }
  }
  return sum;
}

export function meets(node: BoxNode, first: number, end: number): boolean {
  return node.first < end && first < node.end;
}

/** The largest nodes of at most `side` items that meet these places, in order. */
export function nodesIn(node: BoxNode, first: number, end: number, side: number): BoxNode[] {
  if (!meets(node, first, end)) return [];
  if (!node.halves || node.end - node.first <= side) return [node];
  return node.halves.flatMap((half) => nodesIn(half, first, end, side));
}

/** The places of the leaves that meet these places. */
export function leavesAround(root: BoxNode, first: number, end: number): { start: number; stop: number } {
  return { start: first - (first % LEAF), stop: Math.min(root.end, Math.ceil(end / LEAF) * LEAF) };
}

/** Sets the limits of the leaves that meet these places, and of the nodes above them. */
export function setLimits(node: BoxNode, first: number, end: number, limitOf: (leaf: BoxNode) => number): void {
  if (!meets(node, first, end)) return;
  for (const half of node.halves ?? []) setLimits(half, first, end, limitOf);
  node.limit = node.halves ? Math.max(node.halves[0].limit, node.halves[1].limit) : limitOf(node);
}

/** About the sum of the first keys at these places. */
export function sumOver(node: BoxNode, first: number, end: number): number {
  const share = Math.max(0, Math.min(end, node.end) - Math.max(first, node.first)) / (node.end - node.first);
  if (share === 0 || share === 1 || !node.halves) return share * node.sum;
  return sumOver(node.halves[0], first, end) + sumOver(node.halves[1], first, end);
}

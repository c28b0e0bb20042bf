import type { Layout, PackedItems } from "../../formats/items.js";
import { countOf } from "./tile-job.js";

/** For some items, the least of each key and then the greatest of each. */
export type Box = Float64Array;

/** Sums an item up in a few numbers, its keys, from which follows how close it can be to another. */
export interface Bound {
  /** How many keys an item has. */
  size: number;
  /** Item by item. They are NaN for an item whose cells may be empty, so that none of those is ruled out. */
  keysOf(items: PackedItems, layout: Layout): Float64Array;
  /** No pair from these two boxes has a closer value, however it is rounded. NaN if either box has a NaN. */
  closest(a: Box, b: Box): number;
  /** The time that a pair takes goes with the product of its first keys. */
  weighs?: boolean;
}

/** It rules nothing out. */
export const NO_BOUND: Bound = { size: 0, keysOf: () => new Float64Array(), closest: () => Number.NaN };

/** A bound on one count of each item. `closest` gets the nearest counts of two boxes, which are equal if they overlap. */
export function byCount(
  count: (data: DataView, start: number, end: number, layout: Layout) => number,
  closest: (lesser: number, greater: number) => number,
): Bound {
  return {
    size: 1,
    keysOf(items, layout) {
      const { data, offsets } = items;
      const keys = new Float64Array(countOf(items));
      const view = new DataView(data.buffer, data.byteOffset, data.length);
      for (let at = 0; at < keys.length; at++) keys[at] = count(view, offsets[at], offsets[at + 1], layout);
      return keys;
    },
    closest(a, b) {
      const lesser = Math.min(a[1], b[1]);
      return closest(lesser, Math.max(a[0], b[0], lesser));
    },
  };
}

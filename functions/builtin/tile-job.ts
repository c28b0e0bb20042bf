import type { Values } from "../../common/cells.js";
import type { Layout, PackedItems } from "../../formats/items.js";
import type { TileFilter, TilePairs } from "../evaluator.js";
import type { Kernel } from "./addon.js";
import type { BuiltinSpec } from "./descriptor.js";

/** One side of a tile. Its offsets need not start at 0. */
export interface Side extends PackedItems {
  /** Where the first item stands on the matrix's axis. */
  first: number;
}

/** All that a thread needs to compute one tile. */
export interface TileJob {
  kernel: Kernel;
  spec: BuiltinSpec;
  layout: Layout;
  /** If it is not the rows'. */
  columnLayout?: Layout;
  rows: Side;
  columns: Side;
  /** Only these, by their places in the two sides. */
  pairs?: TilePairs;
  upper: boolean;
  dropDiagonal: boolean;
  filter?: TileFilter;
  /** Of a threshold. A kernel stops keeping cells once it has one more than this. */
  mostKept?: number;
  /** Shared memory for a dense tile's cells. A kernel that has no use for it returns its own. */
  into?: Values;
  /** Shared memory. Once its element is not 0, the job ends early and its result means nothing. */
  stop: Int32Array;
}

export function countOf(items: PackedItems): number {
  return items.offsets.length - 1;
}

export function itemsOf({ data, offsets }: PackedItems): Uint8Array[] {
  return Array.from({ length: offsets.length - 1 }, (_, i) => data.subarray(offsets[i], offsets[i + 1]));
}

export function newValues({ dtype }: BuiltinSpec, length: number): Values {
  return dtype === "float32" ? new Float32Array(length) : new Float64Array(length);
}

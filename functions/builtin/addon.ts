import { existsSync } from "node:fs";
import type { Values } from "../../common/cells.js";
import { inputError, messageOf } from "../../common/errors.js";
import { pilotPath } from "../../common/paths.js";
import type { PackedItems } from "../../formats/items.js";
import type { SparseOutcome, TileFilter } from "../evaluator.js";

/** Fastest first. */
const KERNELS = ["avx512", "avx2", "portable", "typescript"] as const;

export type Kernel = (typeof KERNELS)[number];

export interface KernelChoice {
  kernel: Kernel;
  arithmetic: "fused" | "plain";
  /** Why this host falls back to TypeScript, and the cure. */
  problem?: string;
}

/** As `Items` in kernels/tile.h. */
export const ITEM_KINDS = ["usual", "float64", "sparse", "text"];

export interface NativeTile {
  name: string;
  /** A place in `ITEM_KINDS`. */
  items: number;
  /** Of the cells. */
  float64: boolean;
  params: Int32Array;
  table?: Int8Array;
  rows: PackedItems;
  columns: PackedItems;
  diagonal: number;
  upper: boolean;
  stop: Int32Array;
}

/** One instruction set's kernels. They trust the sizes that they are given. */
export interface NativeKernels {
  fused: boolean;
  dense(job: NativeTile & { values: Values }): void;
  sparse(
    job: NativeTile & { filter: TileFilter; sign: number; dropDiagonal: boolean; mostKept: number },
  ): Omit<SparseOutcome, "encoding">;
  sketch(job: { letters: Uint8Array; k: number; sketch: BigUint64Array }): void;
  /** The SHA-256 of the tag and then each item. */
  hashItems(job: { items: PackedItems; tag: Uint8Array; hashes: Uint8Array }): void;
  hasNaN(job: { values: Values; float64: boolean }): 0 | 1;
}

interface Addon {
  exports: Partial<Record<Kernel, NativeKernels>>;
  problem?: string;
}

let addon: Addon | undefined;

function loadAddon(): Addon {
  if (addon) return addon;
  const path = pilotPath("kernels.node");
  addon = { exports: {} };
  try {
    process.dlopen(addon, path);
  } catch (error) {
    const cause = existsSync(path) ? `do not load here (${messageOf(error)})` : "are not built";
    addon.problem =
      `The native kernels ${cause}, so built-ins run in TypeScript, many times slower. ` +
      `Install g++ or clang++, then run: node ${pilotPath("..", "build-native.main.js")}`;
  }
  return addon;
}

/** Undefined for `typescript`. */
export function kernelsOf(kernel: Kernel): NativeKernels | undefined {
  return kernel === "typescript" ? undefined : loadAddon().exports[kernel];
}

/** The paths that this host can run, fastest first. */
export function availableKernels(): Kernel[] {
  return KERNELS.filter((kernel) => kernel === "typescript" || kernelsOf(kernel));
}

/** The path that built-ins take on this host: the fastest, unless PAIRGRID_KERNEL names another. */
export function nativeKernel(): KernelChoice {
  const available = availableKernels();
  const forced = process.env.PAIRGRID_KERNEL?.trim().toLowerCase();
  const kernel = forced ? available.find((name) => name === forced) : available[0];
  const { problem } = loadAddon();
  if (!kernel) {
    throw inputError(`PAIRGRID_KERNEL is ${forced}, but this host can run only ${available.join(", ")}`, problem);
  }
  return { kernel, arithmetic: kernelsOf(kernel)?.fused ? "fused" : "plain", ...(problem && !forced && { problem }) };
}

/** In JavaScript this takes longer than a bit kernel takes to make the values. */
export function hasNaN(values: Values): boolean {
  const kernels = values.length > 1024 && kernelsOf("portable");
  if (kernels) return kernels.hasNaN({ values, float64: values instanceof Float64Array }) === 1;
  for (let at = 0; at < values.length; at++) if (Number.isNaN(values[at])) return true;
  return false;
}

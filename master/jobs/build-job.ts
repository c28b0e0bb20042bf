import { NO_BOUND } from "../../functions/builtin/bound.js";
import { type Comparison, isUserCode } from "../../functions/definition.js";
import { isBatched } from "../../functions/user/spec.js";
import type { Segment } from "../../protocol/block.js";
import type { Pool } from "../../scheduler-adapters/pool.js";
import type { Tile } from "../../store/matrix/tile.js";
import type { PairList, WantedSummary } from "../../store/matrix/wanted.js";
import type { Job } from "../core/job.js";
import { TileBounds } from "../core/ledger/tile-bounds.js";
import { keysOf } from "../inputs/item-keys.js";
import { type AxisItems, type LoadedSet, payloadBytes } from "../inputs/loaded-set.js";
import { packBlocks, packCode } from "../inputs/pack.js";
import { blockStarts } from "./blocks.js";
import { type ComparisonOptions, comparisonJob, type TileRules } from "./comparison-job.js";
import { PairRoutes } from "./pair-routes.js";

/** Rough speeds of the kernels, only to size the first tile. */
const PER_SECOND = { bytes: 5e10, letterPairs: 2e9 };
/** How much more a kernel takes for a pair that stands alone. */
const LISTED_COST = 1000;

export interface JobParts extends Pick<ComparisonOptions, "arithmetic" | "ranking" | "dependencies" | "mostCalls"> {
  rules: TileRules;
  comparison: Comparison;
  /** Of each captured file. */
  code: Segment[];
  /** Each side's items that are in a wanted pair, in stored order. */
  sides: AxisItems[];
  list?: { pairs: PairList; summary: WantedSummary };
  /** Places among the rows, whose items follow the last column, for probes to compare with themselves. */
  echoed?: number[];
  pool: Pick<Pool, "local" | "wrap">;
}

export async function buildJob(given: JobParts): Promise<Job<Tile>> {
  const { rules, comparison, code, sides, list, echoed = [], pool, ...parts } = given;
  const packing = { local: pool.local === true, batched: isBatched(comparison.spec) };
  const packed = [];
  for (const [side, { set, items }] of sides.entries()) {
    packed.push(await packBlocks(set, items, { ...packing, blockItems: list?.summary.blockItems?.[side] }));
  }
  const [{ set: a, items: ofRows }] = sides;
  const echo = Uint32Array.from(echoed, (row) => ofRows[row]);
  if (echo.length > 0) packed[1]?.push(...(await packBlocks(a, echo, packing)));
  const [rows, columns = rows] = packed;
  const routes =
    list && new PairRoutes(list.pairs, [blockStarts(rows), blockStarts(columns)], list.summary.mirroredFrom ?? 0);
  const secondsPerPair = isUserCode(comparison)
    ? undefined
    : guessSeconds(sides.map(({ set }) => set)) * (list ? LISTED_COST : 1);
  const blocks = { rows, columns, routes, code: await packCode(comparison.files, code) };
  const sizing = { secondsPerPair, batched: packing.batched, staysCut: !isUserCode(comparison) };
  const bounds = await boundsOf(given);
  return comparisonJob({ ...rules, ...parts, ...blocks, spec: comparison.spec, wrap: pool.wrap, sizing, bounds });
}

async function boundsOf({ rules, comparison, sides, ranking }: JobParts): Promise<TileBounds | undefined> {
  const sets = [...new Set(sides.map(({ set }) => set))];
  const found = rules.filter ? await keysOf(comparison, sets) : undefined;
  // Without keys, a kernel's own bounds still gain if every item has a cutoff early.
  if (!found && (!ranking || isUserCode(comparison) || rules.shape === "full")) return undefined;
  return new TileBounds({
    ...rules,
    bound: found?.bound ?? NO_BOUND,
    sides: sides.map(({ set, items }) => ({ keys: found?.sets[sets.indexOf(set)].keys ?? new Float64Array(), items })),
    threshold: rules.filter?.threshold,
    cutoffs: ranking?.cutoffs,
  });
}

function guessSeconds([a, b = a]: LoadedSet[]): number {
  const [aBytes, bBytes] = [a, b].map((set) => Math.max(64, payloadBytes(set) / set.ids.length));
  return ["sequence", "text"].includes(a.records?.layout.kind ?? "")
    ? (aBytes * bBytes) / PER_SECOND.letterPairs
    : aBytes / PER_SECOND.bytes;
}

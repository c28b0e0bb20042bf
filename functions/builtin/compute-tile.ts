import type { Layout } from "../../formats/items.js";
import { SPARSE_ENTRY_BYTES } from "../../formats/sparse-items.js";
import type { DenseOutcome, TileOutcome } from "../evaluator.js";
import { kernelsOf } from "./addon.js";
import { channelsOf } from "./definitions/dtw.js";
import { listedTile } from "./listed-tile.js";
import { nativeTile } from "./native-tile.js";
import { withOneLayout } from "./one-layout.js";
import { BUILTINS } from "./registry.js";
import { countOf, newValues, type Side, type TileJob } from "./tile-job.js";
import { typescriptTile } from "./typescript-tile.js";

export function computeTile(given: TileJob): TileOutcome {
  if (given.pairs) return listedTile(given, given.pairs, (part) => computeTile(part) as DenseOutcome);
  const job = withOneLayout(given);
  check(job);
  const kernels = kernelsOf(job.kernel);
  const outcome = kernels ? nativeTile(kernels, job) : typescriptTile(job);
  const { filter, mostKept = Infinity } = job;
  return filter?.kind === "threshold" && outcome.values.length > mostKept ? firstRows(given, mostKept) : outcome;
}

/** So few rows of the tile that all their cells could be kept. */
function firstRows(job: TileJob, cells: number): TileOutcome {
  const width = countOf(job.columns);
  const height = Math.max(1, Math.floor(cells / width));
  const rows = { ...job.rows, offsets: job.rows.offsets.subarray(0, height + 1) };
  return { ...computeTile({ ...job, rows, mostKept: undefined }), done: height * width };
}

/** Blocks and bounds arrive over the network, and native code would read past the end of a short one. */
function check(job: TileJob): void {
  const { spec, filter } = job;
  const size = itemBytes(job);
  for (const side of [job.rows, job.columns]) {
    if (!holdsItems(side, size)) throw new RangeError(`a block does not hold the items that ${spec.name} takes`);
  }
  if (!holdsWholeParts(job.rows, job.layout) || !holdsWholeParts(job.columns, job.layout))
    throw new RangeError(`a ${job.layout.kind} item is cut short`);
  if (filter?.kind !== "top-k") return;
  if (!(filter.k >= 1)) throw new RangeError("top-k needs a k of at least 1");
  const { BYTES_PER_ELEMENT } = newValues(spec, 0);
  const sides = [
    [filter.rowBounds, filter.rowRanks, job.rows],
    [filter.columnBounds, filter.columnRanks, job.columns],
  ] as const;
  for (const [bounds, ranks, side] of sides) {
    if (ranks && ranks.length < countOf(side)) throw new RangeError("a tile's ranks must be one for each of its items");
    if (bounds && (bounds.length < countOf(side) || bounds.BYTES_PER_ELEMENT !== BYTES_PER_ELEMENT)) {
      throw new RangeError(`a tile's bounds must be one ${spec.dtype} for each of its items`);
    }
  }
}

/** Undefined where items may have any size, and NaN where the layout is not the function's. */
function itemBytes({ spec, layout }: TileJob): number | undefined {
  const own = BUILTINS[spec.name].itemBytes?.(spec.params, layout);
  if (own !== undefined) return own;
  const { takes, takesText, takesSparse } = BUILTINS[spec.name];
  if (takes === "vectors" && layout.kind === "vector" && (layout.dtype === "float64" || spec.dtype === "float32")) {
    return layout.dimensions * (layout.dtype === "float32" ? 4 : 8);
  }
  if ((takesSparse && layout.kind === "sparse" && layout.dimensions > 0) || (takesText && layout.kind === "text"))
    return undefined;
  if (takes === "series" && layout.kind === "series" && layout.dtype === "float64" && channelsOf(layout) > 0)
    return undefined;
  if (takes === "bits" && layout.kind === "bits") return Math.ceil(layout.bits / 8);
  return takes === "sequences" && layout.kind === "sequence" ? undefined : Number.NaN;
}

/** A sparse item is made of entries, and a series of at least one step. */
function holdsWholeParts({ offsets }: Side, layout: Layout): boolean {
  if (layout.kind !== "sparse" && layout.kind !== "series") return true;
  const [part, least] = layout.kind === "sparse" ? [SPARSE_ENTRY_BYTES, 0] : [8 * channelsOf(layout), 1];
  return offsets.subarray(1).every((end, i) => (end - offsets[i]) % part === 0 && end - offsets[i] >= least);
}

function holdsItems({ data, offsets }: Side, size: number | undefined): boolean {
  for (let i = 1; i < offsets.length; i++) {
    if (size === undefined ? offsets[i] < offsets[i - 1] : offsets[i] - offsets[i - 1] !== size) return false;
  }
  return size !== 0 && offsets.length > 1 && offsets[offsets.length - 1] <= data.length;
}

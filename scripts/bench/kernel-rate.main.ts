import { nativeKernel } from "../../functions/builtin/addon.js";
import { computeTile } from "../../functions/builtin/compute-tile.js";
import { defineBuiltin } from "../../functions/builtin/define.js";
import type { Side, TileJob } from "../../functions/builtin/tile-job.js";
import { Random } from "./data.js";

const CPU_SECONDS = 2;

export interface KernelTrial {
  using: string;
  /** Of random items: float32 vectors, or bits. */
  item: { dimensions: number } | { bits: number };
  /** Of the tile, as in a run. */
  side: number;
  /** With the filter fused in and no distance passing it, as for nearly every cell late in a top-k run. */
  filtered: boolean;
}

const { using, item, side, filtered }: KernelTrial = JSON.parse(process.argv[2]);
const spec = defineBuiltin({ using })?.spec;
if (spec?.kind !== "builtin") throw new Error(`${using} is not a built-in`);
const random = new Random("kernel");

function makeSide(first: number): Side {
  const data =
    "bits" in item
      ? random.bytes((side * item.bits) / 8)
      : new Uint8Array(random.floats(side * item.dimensions).buffer);
  return { data, first, offsets: Uint32Array.from({ length: side + 1 }, (_, n) => (n * data.length) / side) };
}

const bounds = new Float32Array(side);
const job: TileJob = {
  spec,
  kernel: nativeKernel().kernel,
  layout: "bits" in item ? { kind: "bits", ...item } : { kind: "vector", dtype: "float32", ...item },
  rows: makeSide(0),
  columns: makeSide(side),
  upper: true,
  dropDiagonal: filtered,
  filter: filtered ? { kind: "top-k", k: 10, rowBounds: bounds, columnBounds: bounds } : undefined,
  // As in a run, whose tiles are computed in memory that earlier ones have used.
  into: filtered ? undefined : new Float32Array(side ** 2),
  stop: new Int32Array(1),
};

computeTile(job);
const before = process.cpuUsage();
let [tiles, spent] = [0, 0];
for (; spent < CPU_SECONDS; tiles++) {
  computeTile(job);
  const { user, system } = process.cpuUsage(before);
  spent = (user + system) / 1e6;
}
console.log((tiles * side ** 2) / spent);

import type { TileOutcome } from "../evaluator.js";
import { ITEM_KINDS, type NativeKernels, type NativeTile } from "./addon.js";
import { BUILTINS } from "./registry.js";
import { countOf, newValues, type TileJob } from "./tile-job.js";

export function nativeTile(kernels: NativeKernels, job: TileJob): TileOutcome {
  const { spec, layout, rows, columns, upper, stop, filter, dropDiagonal, mostKept = Infinity } = job;
  const { params = [], table } = BUILTINS[spec.name].nativeParams?.(spec.params, layout) ?? {};
  const tile: NativeTile = {
    name: spec.name,
    items: Math.max(0, ITEM_KINDS.indexOf(layout.kind === "vector" ? layout.dtype : layout.kind)),
    float64: spec.dtype === "float64",
    params: Int32Array.from(layout.kind === "sparse" ? [layout.dimensions, ...params] : params),
    table,
    rows,
    columns,
    diagonal: rows.first - columns.first,
    upper,
    stop,
  };
  if (filter) {
    const sign = BUILTINS[spec.name].score === "distance" ? 1 : -1;
    return { encoding: "sparse", ...kernels.sparse({ ...tile, filter, sign, dropDiagonal, mostKept }) };
  }
  const values = job.into ?? newValues(spec, countOf(rows) * countOf(columns));
  kernels.dense({ ...tile, values });
  return { encoding: "dense", values, done: values.length, failures: [] };
}

import type { TileOutcome } from "../evaluator.js";
import type { NativeKernels, NativeTile } from "./addon.js";
import { BUILTINS } from "./builtins.js";
import { irisShape } from "./definitions/iris.js";
import { scoringOf } from "./definitions/scoring.js";
import type { BuiltinName } from "./spec.js";
import { countOf, newValues, type TileJob } from "./tile-job.js";

/** In the order of `Function` in kernels/tile.h. */
const FUNCTIONS: BuiltinName[] = [
  "euclidean",
  "manhattan",
  "cosine",
  "correlation",
  "dot",
  "hamming",
  "tanimoto",
  "iris",
  "levenshtein",
  "smith-waterman",
  "mash",
];

export function nativeTile(kernels: NativeKernels, job: TileJob): TileOutcome {
  const { spec, rows, columns, upper, stop, filter, dropDiagonal } = job;
  const tile: NativeTile = {
    function: FUNCTIONS.indexOf(spec.name),
    float64: spec.dtype === "float64",
    params: paramsOf(job),
    rows,
    columns,
    diagonal: rows.first - columns.first,
    upper,
    stop,
  };
  if (filter) {
    const sign = BUILTINS[spec.name].score === "distance" ? 1 : -1;
    return { encoding: "sparse", ...kernels.sparse({ ...tile, filter, sign, dropDiagonal }) };
  }
  const values = newValues(spec, countOf(rows) * countOf(columns));
  kernels.dense({ ...tile, values });
  return { encoding: "dense", values, done: values.length, failures: [] };
}

function paramsOf({ spec: { name, params }, layout }: TileJob): object {
  if (name === "iris") return irisShape(params, layout);
  return name === "smith-waterman" ? scoringOf(params) : params;
}

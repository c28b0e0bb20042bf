import type { Layout } from "../../evaluator.js";
import type { BuiltinSpec } from "../spec.js";
import { hamming, tanimoto } from "./bits.js";
import { iris, irisShape } from "./iris.js";
import { levenshtein } from "./levenshtein.js";
import { mashDistance, readSketch } from "./mash.js";
import { scoringOf, symbolOf } from "./scoring.js";
import { smithWaterman } from "./smith-waterman.js";
import { centred, dot, euclidean, halfSquaredDistance, manhattan, unit, valuesOf } from "./vectors.js";

/** Takes encoded items, and gives the function's value, in float64, for two of them by their places. */
export type Comparator = (rows: Uint8Array[], columns: Uint8Array[]) => (row: number, column: number) => number;

function comparing<Item>(prepare: (bytes: Uint8Array) => Item, compare: (a: Item, b: Item) => number): Comparator {
  return (rows, columns) => {
    const a = rows.map(prepare);
    const b = columns.map(prepare);
    return (row, column) => compare(a[row], b[column]);
  };
}

/** The definition of a built-in, to which every native kernel is held. */
export function comparatorOf({ name, params, dtype }: BuiltinSpec, layout: Layout): Comparator {
  const vector = (bytes: Uint8Array): Float64Array => Float64Array.from(valuesOf(bytes, dtype));
  switch (name) {
    case "euclidean":
      return comparing(vector, euclidean);
    case "manhattan":
      return comparing(vector, manhattan);
    case "dot":
      return comparing(vector, dot);
    case "cosine":
      return comparing((bytes) => unit(vector(bytes)), halfSquaredDistance);
    case "correlation":
      return comparing((bytes) => unit(centred(vector(bytes))), halfSquaredDistance);
    case "hamming":
      return comparing(hamming.prepare, hamming.compare);
    case "tanimoto":
      return comparing(tanimoto.prepare, tanimoto.compare);
    case "iris": {
      const { prepare, compare } = iris(irisShape(params, layout));
      return comparing(prepare, compare);
    }
    case "levenshtein":
      return comparing((bytes) => bytes, levenshtein);
    case "smith-waterman": {
      const scoring = scoringOf(params);
      return comparing(
        (bytes) => bytes.map(symbolOf),
        (a, b) => smithWaterman(a, b, scoring),
      );
    }
    case "mash":
      return comparing(readSketch, (a, b) => mashDistance(a, b, Number(params.k), Number(params.s)));
  }
}

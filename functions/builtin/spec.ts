import type { Dtype } from "../evaluator.js";

export type VectorName = "euclidean" | "manhattan" | "cosine" | "correlation" | "dot";
export type BuiltinName = VectorName | "hamming" | "tanimoto" | "iris" | "levenshtein" | "smith-waterman" | "mash";

export type Params = Record<string, string | number>;

export interface BuiltinSpec {
  kind: "builtin";
  name: BuiltinName;
  /** Raised whenever a change to the code changes a value. */
  revision: number;
  /** Every parameter that applies, defaults included. */
  params: Params;
  dtype: Dtype;
}

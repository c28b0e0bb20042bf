import type { Score } from "../evaluator.js";
import type { BuiltinName, Params } from "./spec.js";

export type Param = {
  description: string;
  /** It exists only where the earlier parameters have these values. */
  only?: Params;
} & (
  | { choices: string[]; default: string }
  | { min: number; max: number; default: number | ((earlier: Params) => number) }
);

export interface Builtin {
  revision: number;
  score: Score;
  takes: "vectors" | "bits" | "sequences";
  description: string;
  params: Record<string, Param>;
}

function plain(takes: Builtin["takes"], score: Score, description: string): Builtin {
  return { revision: 1, score, takes, description, params: {} };
}

const NUCLEOTIDE = { scoring: "nucleotide" };

export const BUILTINS: Record<BuiltinName, Builtin> = {
  euclidean: plain("vectors", "distance", "straight-line distance"),
  manhattan: plain("vectors", "distance", "sum of absolute differences"),
  cosine: plain("vectors", "distance", "1 minus the cosine of the angle"),
  correlation: plain("vectors", "distance", "1 minus Pearson's correlation"),
  dot: plain("vectors", "similarity", "dot product"),
  hamming: plain("bits", "distance", "count of differing bits"),
  tanimoto: plain("bits", "similarity", "bits set in both over bits set in either"),
  iris: {
    ...plain("bits", "distance", "least fractional Hamming distance under both masks, over rotations"),
    params: {
      shifts: { description: "rotations tried each way", min: 0, max: 256, default: 8 },
      rings: { description: "rings in a code, each rotated on its own", min: 1, max: 1024, default: 8 },
      step: { description: "bits that one rotation moves a ring by", min: 1, max: 1024, default: 2 },
    },
  },
  levenshtein: plain("sequences", "distance", "edit distance"),
  "smith-waterman": {
    ...plain("sequences", "similarity", "best local alignment score"),
    params: {
      scoring: { description: "how letters are scored", choices: ["blosum62", "nucleotide"], default: "blosum62" },
      "gap-open": {
        description: "a gap of k letters costs gap-open + k * gap-extend (5 for nucleotides)",
        min: 0,
        max: 1000,
        default: ({ scoring }) => (scoring === "nucleotide" ? 5 : 11),
      },
      "gap-extend": {
        description: "cost of each letter of a gap (2 for nucleotides)",
        min: 0,
        max: 1000,
        default: ({ scoring }) => (scoring === "nucleotide" ? 2 : 1),
      },
      match: { description: "score of equal nucleotides", only: NUCLEOTIDE, min: 1, max: 100, default: 2 },
      mismatch: { description: "score of other nucleotides", only: NUCLEOTIDE, min: -100, max: 0, default: -3 },
    },
  },
  mash: {
    ...plain("sequences", "distance", "Mash distance between genomes, from MinHash sketches"),
    params: {
      k: { description: "letters in a k-mer", min: 1, max: 32, default: 21 },
      s: { description: "hashes in a sketch", min: 1, max: 100_000, default: 1000 },
    },
  },
};

export function isBuiltinName(name: string): name is BuiltinName {
  return Object.hasOwn(BUILTINS, name);
}

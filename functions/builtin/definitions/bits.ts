import { byCount } from "../bound.js";
import { type Builtin, comparing } from "../descriptor.js";

export function popcount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function wordsOf(bytes: Uint8Array): Int32Array {
  const words = new Int32Array(Math.ceil(bytes.length / 4));
  new Uint8Array(words.buffer).set(bytes);
  return words;
}

export const hamming: Builtin = {
  takes: "bits",
  takesSparse: true,
  score: "distance",
  description: "count of differing bits",
  comparator: () => comparing(wordsOf, (a, b) => countBits(a, b, (x, y) => x ^ y)),
  bound: () => byCount(bitsSet, (fewer, more) => more - fewer),
};

/** Two empty fingerprints score 0. */
export const tanimoto: Builtin = {
  takes: "bits",
  takesSparse: true,
  score: "similarity",
  description: "bits set in both over bits set in either",
  comparator: () =>
    comparing(wordsOf, (a, b) => countBits(a, b, (x, y) => x & y) / (countBits(a, b, (x, y) => x | y) || 1)),
  bound: () => byCount(bitsSet, (fewer, more) => (fewer === more ? 1 : fewer / more)),
};

export function bitsSet(data: DataView, start: number, end: number): number {
  let count = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) count += popcount(data.getInt32(at, true));
  for (; at < end; at++) count += popcount(data.getUint8(at));
  return count;
}

function countBits(a: Int32Array, b: Int32Array, combine: (x: number, y: number) => number): number {
  let count = 0;
  for (let i = 0; i < a.length; i++) count += popcount(combine(a[i], b[i]));
  return count;
}

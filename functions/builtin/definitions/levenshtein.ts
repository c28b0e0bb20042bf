import type { Layout } from "../../../formats/items.js";
import { byCount } from "../bound.js";
import { type Builtin, comparing } from "../descriptor.js";

export const levenshtein: Builtin = {
  takes: "sequences",
  takesText: true,
  score: "distance",
  description: "edit distance",
  comparator: (_, { kind }) => comparing((bytes) => (kind === "text" ? charactersOf(bytes) : bytes), editDistance),
  bound: () => ({ ...byCount(lengthOf, (shorter, longer) => longer - shorter), weighs: true }),
};

function lengthOf(data: DataView, start: number, end: number, { kind }: Layout): number {
  let length = end - start;
  for (let at = start; kind === "text" && at < end; at++) if ((data.getUint8(at) & 0xc0) === 0x80) length--;
  return length;
}

function charactersOf(utf8: Uint8Array): ArrayLike<number> {
  return Array.from(Buffer.from(utf8).toString(), (character) => character.codePointAt(0) ?? 0);
}

function editDistance(a: ArrayLike<number>, b: ArrayLike<number>): number {
  const costs = new Int32Array(b.length + 1).map((_, j) => j);
  for (let i = 0; i < a.length; i++) {
    let diagonal = costs[0]++;
    for (let j = 0; j < b.length; j++) {
      const cost = Math.min(diagonal + (a[i] === b[j] ? 0 : 1), costs[j] + 1, costs[j + 1] + 1);
      diagonal = costs[j + 1];
      costs[j + 1] = cost;
    }
  }
  return costs[b.length];
}

import { inputError } from "../../common/errors.js";
import type { ItemSet, Layout } from "../../formats/items.js";
import type { EncodedBatch } from "../definition.js";
import { BUILTINS } from "./builtins.js";
import { bitEncoder } from "./encoders/bits.js";
import { describeLayout } from "./encoders/encoder.js";
import { hashesOf } from "./encoders/hashes.js";
import { sequenceEncoder } from "./encoders/sequences.js";
import { vectorEncoder } from "./encoders/vectors.js";
import type { BuiltinSpec } from "./spec.js";
import { countOf } from "./tile-job.js";

export async function* encodeItems(spec: BuiltinSpec, set: ItemSet, signal: AbortSignal): AsyncIterable<EncodedBatch> {
  if (set.kind === "files" || spec.name === "mash") throw inputError(`${spec.name} cannot take ${set.source}`);
  const { takes } = BUILTINS[spec.name];
  const encode = { vectors: vectorEncoder(spec.dtype), bits: bitEncoder(spec), sequences: sequenceEncoder(spec) }[
    takes
  ];
  let first = 0;
  for await (const items of set.batches()) {
    signal.throwIfAborted();
    yield { ...encode({ layout: set.layout, items }, (i) => set.ids[first + i]), hashes: hashesOf(items) };
    first += countOf(items);
  }
}

/** Throws unless encoded items of A can be compared with encoded items of B. */
export function checkComparable(spec: BuiltinSpec, a: Layout, b: Layout): void {
  if (describeLayout(a) === describeLayout(b)) return;
  throw inputError(
    `${spec.name} cannot compare A's ${describeLayout(a)} with B's ${describeLayout(b)}`,
    "The items of both sets must be of one size.",
  );
}

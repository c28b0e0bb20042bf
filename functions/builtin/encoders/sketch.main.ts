// The piscina thread that sketches genomes on the master's host.
import { PairgridError } from "../../../common/errors.js";
import { readSequences } from "../../../formats/fasta.js";
import type { PackedItems } from "../../evaluator.js";
import { itemsOf } from "../tile-job.js";
import { hashesOf, hashOfFile } from "./hashes.js";
import { type SketchOptions, sketchOf, sketchOfAll } from "./sketch.js";

export type SketchLot = { paths: string[] } | { records: PackedItems };

/** An error loses its class on its way out of a thread, so bad input is reported as a value. */
export type SketchAnswer = { sketches: BigUint64Array[]; hashes: Uint8Array } | { problem: string; advice?: string };

export default async function run(task: SketchOptions & SketchLot): Promise<SketchAnswer> {
  if ("records" in task) {
    return { sketches: itemsOf(task.records).map((item) => sketchOf(item, task)), hashes: hashesOf(task.records) };
  }
  const sketches: BigUint64Array[] = [];
  const hashes = new Uint8Array(32 * task.paths.length);
  try {
    for (const [i, path] of task.paths.entries()) {
      const [sketch, hash] = await Promise.all([sketchOfAll(readSequences(path), task), hashOfFile(path)]);
      sketches.push(sketch);
      hashes.set(hash, 32 * i);
    }
  } catch (error) {
    if (error instanceof PairgridError) return { problem: error.message, advice: error.advice };
    throw error;
  }
  return { sketches, hashes };
}

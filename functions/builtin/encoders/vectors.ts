import { inputError } from "../../../common/errors.js";
import type { Values } from "../../evaluator.js";
import { valuesOf } from "../definitions/vectors.js";
import type { BuiltinSpec } from "../spec.js";
import { countOf } from "../tile-job.js";
import { type Encoder, evenlyPacked } from "./encoder.js";

/** In float64, a sum of squares must stay finite. */
const LARGEST = { float32: 3.4028234663852886e38, float64: 1e150 };
/** And where a vector is divided by its length, that sum must not vanish. */
const SMALLEST = 1e-130;

export function vectorEncoder({ name, dtype }: BuiltinSpec): Encoder {
  return ({ layout, items }, nameOf) => {
    if (layout.kind !== "vector") throw new Error("not vectors");
    const count = countOf(items);
    const given = valuesOf(items.data.subarray(0, items.offsets[count]), layout.dtype);
    const bad = firstBeyond(given, LARGEST[dtype]);
    if (bad >= 0) {
      const where = `${nameOf(Math.floor(bad / layout.dimensions))} has ${given[bad]} as number ${(bad % layout.dimensions) + 1}`;
      if (!Number.isFinite(given[bad])) throw inputError(where, "Fill in or remove missing and infinite values.");
      throw inputError(`${where}, which is too large for ${dtype} arithmetic`, "Scale the data down.");
    }
    const scaled = layout.dtype === "float64" && (name === "cosine" || name === "correlation");
    const faint = scaled ? firstFaint(given, layout.dimensions) : -1;
    if (faint >= 0)
      throw inputError(`${nameOf(faint)} has only numbers smaller than ${SMALLEST}`, "Scale the data up.");
    if (layout.dtype === dtype) return { layout, items };
    const values = dtype === "float32" ? new Float32Array(given) : new Float64Array(given);
    return { layout: { ...layout, dtype }, items: evenlyPacked(new Uint8Array(values.buffer), count) };
  };
}

function firstFaint(values: Values, dimensions: number): number {
  for (let start = 0; start < values.length; start += dimensions) {
    const item = values.subarray(start, start + dimensions);
    if (firstBeyond(item, SMALLEST) < 0 && firstBeyond(item, 0) >= 0) return start / dimensions;
  }
  return -1;
}

function firstBeyond(values: Values, limit: number): number {
  for (let i = 0; i < values.length; i++) if (!(Math.abs(values[i]) <= limit)) return i;
  return -1;
}

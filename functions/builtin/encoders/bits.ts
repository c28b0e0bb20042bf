import { inputError } from "../../../common/errors.js";
import { valuesOf } from "../definitions/vectors.js";
import type { BuiltinSpec } from "../spec.js";
import { countOf } from "../tile-job.js";
import { type Encoder, evenlyPacked } from "./encoder.js";

/** The kernels count in 32 bits, and that of iris in 16. */
const LONGEST_STRING = 2 ** 29;
const LONGEST_IRIS_CODE = 32_768;

export function bitEncoder({ name, params }: BuiltinSpec): Encoder {
  const pack: Encoder = ({ layout, items }, nameOf) => {
    if (layout.kind !== "vector") return { layout, items };
    const count = countOf(items);
    const values = valuesOf(items.data.subarray(0, items.offsets[count]), layout.dtype);
    const bits = layout.dimensions;
    const size = Math.ceil(bits / 8);
    const data = new Uint8Array(count * size);
    for (let item = 0; item < count; item++) {
      for (let bit = 0; bit < bits; bit++) {
        const value = values[item * bits + bit];
        if (value === 1) data[item * size + (bit >> 3)] |= 0x80 >> (bit & 7);
        else if (value !== 0) {
          throw inputError(
            `${name} compares bits, but ${nameOf(item)} has ${value} as number ${bit + 1}`,
            "Give columns of 0 and 1, an FPS file, or packed bits in a uint8 .npy file.",
          );
        }
      }
    }
    return { layout: { kind: "bits", bits }, items: evenlyPacked(data, count) };
  };
  return (records, nameOf) => {
    const { layout, items } = pack(records, nameOf);
    const bits = layout.kind === "bits" ? layout.bits : 0;
    if (name === "iris") checkIris(bits, Number(params.rings), nameOf(0));
    if (bits > LONGEST_STRING)
      throw inputError(`${nameOf(0)} has ${bits} bits, and ${name} takes at most ${LONGEST_STRING}`);
    return { layout, items };
  };
}

function checkIris(bits: number, rings: number, item: string): void {
  if (bits % (2 * rings) !== 0) {
    throw inputError(
      `${item} has ${bits} bits, which is not a code and a mask of ${rings} equal rings each`,
      "An item is its code followed by its mask. Give the number of rings with --param rings=N.",
    );
  }
  if (bits / 2 > LONGEST_IRIS_CODE) {
    throw inputError(`${item} has a code of ${bits / 2} bits, and iris takes at most ${LONGEST_IRIS_CODE}`);
  }
}

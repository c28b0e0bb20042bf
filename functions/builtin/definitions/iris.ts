import type { Layout } from "../../evaluator.js";
import type { Params } from "../spec.js";
import { popcount } from "./bits.js";

/** An item is `rings * ringBits` bits of code, then as many of mask, the highest bit of each byte first. */
export interface IrisShape {
  rings: number;
  ringBits: number;
  step: number;
  shifts: number;
}

interface Template {
  code: Int32Array;
  mask: Int32Array;
}

interface Iris {
  upright: Template;
  rotations(): Template[];
}

export function irisShape(params: Params, layout: Layout): IrisShape {
  const rings = Number(params.rings);
  const bits = layout.kind === "bits" ? layout.bits : 0;
  return { rings, ringBits: bits / 2 / rings, step: Number(params.step), shifts: Number(params.shifts) };
}

export function iris(shape: IrisShape): {
  prepare: (bytes: Uint8Array) => Iris;
  compare: (a: Iris, b: Iris) => number;
} {
  const turns = Array.from({ length: 2 * shape.shifts + 1 }, (_, i) => (i - shape.shifts) * shape.step);
  return {
    prepare(bytes) {
      let rotations: Template[] | undefined;
      return {
        upright: rotated(bytes, shape, 0),
        rotations: () => (rotations ??= turns.map((turn) => rotated(bytes, shape, turn))),
      };
    },
    /** NaN when the masks share no bit at any rotation. */
    compare(a, b) {
      const fractions = a.rotations().map((template) => fractionDiffering(template, b.upright));
      const least = Math.min(...fractions.filter((fraction) => !Number.isNaN(fraction)));
      return least <= 1 ? least : Number.NaN;
    },
  };
}

function fractionDiffering(a: Template, b: Template): number {
  let usable = 0;
  let differing = 0;
  for (let i = 0; i < a.code.length; i++) {
    const mask = a.mask[i] & b.mask[i];
    usable += popcount(mask);
    differing += popcount((a.code[i] ^ b.code[i]) & mask);
  }
  return differing / usable;
}

function rotated(bytes: Uint8Array, { rings, ringBits }: IrisShape, turn: number): Template {
  const bits = rings * ringBits;
  const forward = (turn % ringBits) + ringBits;
  const half = (start: number): Int32Array => {
    const words = new Int32Array(Math.ceil(bits / 32));
    for (let to = 0; to < bits; to++) {
      const from = start + to - (to % ringBits) + ((to + forward) % ringBits);
      words[to >> 5] |= ((bytes[from >> 3] >> (7 - (from & 7))) & 1) << (to & 31);
    }
    return words;
  };
  return { code: half(0), mask: half(bits) };
}

import fc from "fast-check";
import { alignment, bitStrings, bytesOf, randomOf, sequences, series, specOf, times, vectors } from "./support.js";

const pick = (random, options) => options[Math.floor(random() * options.length)];
const textOf = (random, letters, length) => times(length, () => pick(random, letters)).join("");

/** Fresh items, with copies and near-copies of earlier ones among them, so that there are ties. */
function family(random, count, fresh, nudge) {
  const items = [];
  while (items.length < count) {
    const roll = items.length > 0 ? random() : 1;
    items.push(roll < 0.1 ? pick(random, items) : roll < 0.3 ? nudge(pick(random, items)) : fresh());
  }
  return items;
}

function vectorSample(name, random, count, dtype) {
  const size = pick(random, count > 200 ? [1, 3, 9] : [1, 2, 5, 31, 32, 33, 100, 511, 513, 1100]);
  const origin = pick(random, [0, 0, -0.5, 0.3, 1000]);
  const number = pick(random, [() => origin + random(), () => Math.floor(origin + 3 * random())]);
  const fresh = () => (random() < 0.05 ? times(size, () => 0) : times(size, number));
  const nudge = (item) => item.map((value) => value + (random() - 0.5) * pick(random, [1e-4, 0.1]));
  return { spec: specOf(name, {}, dtype), set: vectors(family(random, count, fresh, nudge), dtype) };
}

function randomBits(random, count, size) {
  const density = pick(random, [0.02, 0.2, 0.5, 0.95]);
  const fresh = () => {
    const own = random() < 0.1 ? pick(random, [0, 1]) : density;
    return new Uint8Array(size).map(() => random() < own);
  };
  return bitStrings(family(random, count, fresh, (bits) => bits.map((bit) => bit ^ (random() < 0.02))));
}

function bitSample(name, random, count, dtype) {
  const size = pick(random, count > 200 ? [7, 64, 166] : [1, 8, 17, 166, 255, 256, 1024, 2048, 4096, 4097, 9000]);
  const weight = () => pick(random, [0, 1e-9, 0.1, 0.9, 1, 7]);
  const params = name === "tversky" ? { alpha: weight(), beta: weight() } : {};
  return { spec: specOf(name, params, dtype), set: randomBits(random, count, size) };
}

function amountSample(name, random, count, dtype) {
  const size = pick(random, count > 200 ? [1, 3, 9] : count > 40 ? [2, 63, 65] : [1, 5, 64, 200]);
  const [density, origin] = [pick(random, [0.1, 0.5, 1]), name === "braycurtis" ? pick(random, [0, 0, 0.02]) : 0];
  // The totals of the larger counts pass what float32 holds exactly.
  const [scale, most] = [pick(random, [1, 1, 1e-30, 1e30]), pick(random, [4, 4e6])];
  const number = pick(random, [() => scale * (random() - origin), () => Math.floor(most * random())]);
  const fresh = () => times(size, () => (random() < density ? number() : 0));
  const keep = pick(random, [Number, Math.round]);
  const nudge = (item) => item.map((value) => keep(value * (1 + random() * pick(random, [1e-6, 0.01]))));
  const items = dtype === "float64" ? dtype : pick(random, ["float32", "float64"]);
  return { spec: specOf(name, {}, dtype), set: vectors(family(random, count, fresh, nudge), items) };
}

function seriesSample(name, random, count, dtype) {
  const [channels, longest] = [pick(random, [1, 1, 3]), count > 200 ? 4 : count > 40 ? 12 : 40];
  const length = pick(random, [() => longest, () => Math.ceil(random() * longest)]);
  // In float32, a distance at the least of these scales is rounded to a few digits, or to 0.
  const scale = pick(random, [1, 1, 1, 1e-44, 1e30]);
  const number = pick(random, [() => scale * random(), () => Math.floor(3 * random())]);
  const fresh = () => times(channels * length(), number);
  const nudge = (item) => item.map((value) => value + (random() < 0.2 ? number() : 0));
  const spec = specOf(name, { window: pick(random, [-1, -1, 0, 1, 5]) }, dtype);
  return { spec, set: series(family(random, count, fresh, nudge), channels) };
}

function alignmentSample(name, random, count, dtype) {
  const sites = pick(random, count > 200 ? [1, 9] : count > 40 ? [2, 33, 200] : [3, 1024, 1025, 2300]);
  const nudge = (text) => text.replace(/./g, (own) => (random() < 0.95 ? own : pick(random, "ACGT-")));
  // Some have only a stretch of the sites, so that some pairs have none in common.
  const fresh = () => {
    const length = random() < 0.7 ? sites : Math.floor(random() * sites * 0.6);
    const start = Math.floor(random() * (sites - length + 1));
    return ("-".repeat(start) + textOf(random, "AACGTTacgN-", length)).padEnd(sites, "N");
  };
  return { spec: specOf(name, {}, dtype), set: alignment(family(random, count, fresh, nudge)) };
}

function irisSample(name, random, count, dtype) {
  const [rings, ringBits] = pick(random, [
    [1, 1],
    [3, 7],
    [2, 33],
    ...(count > 200
      ? []
      : [
          [8, 256],
          [5, 100],
        ]),
  ]);
  const params = { rings, step: pick(random, [1, 2, 5]), shifts: pick(random, count > 200 ? [0, 1] : [0, 1, 8]) };
  return { spec: specOf(name, params, dtype), set: randomBits(random, count, 2 * rings * ringBits) };
}

function sequenceSample(name, random, count, dtype) {
  const letters = pick(random, ["AC", "ACGTUN", "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"]);
  const longest = count > 200 ? 4 : count > 40 ? 36 : 140;
  const fresh = () => textOf(random, letters, Math.floor(random() * longest));
  const nudge = (text) =>
    text.replace(/./g, (own) => (random() < 0.9 ? own : textOf(random, letters, pick(random, [0, 1, 3]))));
  const gaps = { "gap-open": pick(random, [0, 3, 1000]), "gap-extend": pick(random, [0, 1, 1000]) };
  const params = name === "levenshtein" ? {} : pick(random, [{}, gaps, { scoring: "nucleotide", match: 5, ...gaps }]);
  return { spec: specOf(name, params, dtype), set: sequences(family(random, count, fresh, nudge)) };
}

function sketchSample(name, random, count, dtype) {
  const s = pick(random, count > 200 ? [1, 3] : [1, 7, 40]);
  const range = pick(random, [2, 30]) * s;
  const hash = () => BigInt.asUintN(64, BigInt(Math.floor(random() * range)) * 0x9e3779b97f4a7c15n);
  const fresh = () => times(Math.ceil(random() * 3 * s), hash);
  const items = family(random, count, fresh, (hashes) => [...hashes, hash(), hash()]).map((hashes) => {
    const least = BigUint64Array.from(new Set(hashes)).sort().subarray(0, s);
    return bytesOf(BigUint64Array.from([BigInt(least.length), ...least, ...times(s - least.length, () => 0n)]));
  });
  const spec = specOf(name, { k: pick(random, [3, 21]), s }, dtype);
  return { spec, set: { layout: { kind: "bits", bits: 64 * (s + 1) }, items } };
}

export const VECTOR_NAMES = ["euclidean", "manhattan", "cosine", "correlation", "dot", "cosine-similarity"];

const SAMPLES = {
  ...Object.fromEntries(VECTOR_NAMES.map((name) => [name, vectorSample])),
  hamming: bitSample,
  tanimoto: bitSample,
  dice: bitSample,
  tversky: bitSample,
  braycurtis: amountSample,
  jensenshannon: amountSample,
  minmax: amountSample,
  dtw: seriesSample,
  snp: alignmentSample,
  iris: irisSample,
  levenshtein: sequenceSample,
  "smith-waterman": sequenceSample,
  mash: sketchSample,
};

export const NAMES = Object.keys(SAMPLES);

/** A set of awkward size for the built-in, and a rectangle of its matrix. */
export function sampleOf(name, seed) {
  const random = randomOf(seed);
  const count = pick(random, [1, 2, 13, 33, 33, 70, 70, 130, 530]);
  const span = (most) => {
    const length = Math.min(most, random() < 0.6 ? count : Math.ceil(random() * count));
    return [Math.floor(random() * (count - length + 1)), length];
  };
  const [rows, columns] = random() < 0.3 ? [span(count), span(25)] : [span(count > 100 ? 25 : count), span(count)];
  const sample = SAMPLES[name](name, random, count, pick(random, ["float32", "float32", "float64"]));
  return { ...sample, random, rectangle: { rows, columns, upper: random() < 0.5 } };
}

export const seeds = fc.noShrink(fc.noBias(fc.nat()));

/** Whether the cell at a row-major index of the rectangle is one that the tile must compute. */
export const wantedIn =
  ({ rows, columns, upper }) =>
  (index) =>
    !upper || columns[0] + (index % columns[1]) >= rows[0] + Math.floor(index / columns[1]);

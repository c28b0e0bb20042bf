import { packUnequal } from "../../../formats/sets/batches.js";
import { availableKernels } from "../../../functions/builtin/addon.js";
import { computeTile } from "../../../functions/builtin/compute-tile.js";
import { defineBuiltin } from "../../../functions/builtin/define.js";
import { snp } from "../../../functions/builtin/definitions/snp.js";
import { encodeItems } from "../../../functions/builtin/encode.js";
import { nativeTile } from "../../../functions/builtin/native-tile.js";
import { itemsOf } from "../../../functions/builtin/tile-job.js";

export const KERNELS = availableKernels();
export const NATIVE = KERNELS.filter((kernel) => kernel !== "typescript");
export const SEEDED = { seed: 20_260_101 };
export const never = new AbortController().signal;

export const specOf = (using, params = {}, dtype = "float32") =>
  defineBuiltin({ using, dtype, params: Object.fromEntries(Object.entries(params).map(([k, v]) => [k, String(v)])) })
    .spec;

/** Uniform in [0, 1), by Lehmer's generator. */
export function randomOf(seed) {
  let state = (Math.abs(seed) * 7919 + 1_234_567) % 2_147_483_646 || 1;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
export const bytesOf = (values) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength);

export function vectors(rows, dtype = "float32") {
  const Type = dtype === "float32" ? Float32Array : Float64Array;
  return {
    layout: { kind: "vector", dtype, dimensions: rows[0].length },
    items: rows.map((r) => bytesOf(Type.from(r))),
  };
}

export function bitStrings(rows) {
  const pack = (bits) => {
    const bytes = new Uint8Array(Math.ceil(bits.length / 8));
    for (let i = 0; i < bits.length; i++) bytes[i >> 3] |= bits[i] << (7 - (i % 8));
    return bytes;
  };
  return { layout: { kind: "bits", bits: rows[0].length }, items: rows.map(pack) };
}

export const sequences = (texts) => ({ layout: { kind: "sequence" }, items: texts.map((text) => Buffer.from(text)) });

export const series = (rows, channels = 1) => ({
  layout: { kind: "series", dtype: "float64", step: channels > 1 ? [channels] : [] },
  items: rows.map((row) => bytesOf(Float64Array.from(row))),
});

export function sparse(rows) {
  const items = rows.map((row) => {
    const indices = [...row.keys()].filter((index) => row[index] !== 0);
    return Buffer.concat([
      bytesOf(Float64Array.from(indices, (index) => row[index])),
      bytesOf(Uint32Array.from(indices)),
    ]);
  });
  return { layout: { kind: "sparse", dimensions: rows[0].length }, items };
}

export function alignment(texts) {
  const { layout, items } = sequences(texts);
  const packed = snp.encoder()({ layout, items: packUnequal(items) }, String);
  return { layout: packed.layout, items: itemsOf(packed.items) };
}

/** Items in memory, as a set that has been read. */
export const recordsOf = ({ layout, items }) => ({
  kind: "records",
  source: "set",
  ids: times(items.length, String),
  layout,
  async *batches() {
    yield packUnequal(items);
  },
});

/** A tile of the self-comparison of `set`, by a path's name or by given kernels. `rows` and `columns` are [first, count]. */
export function tileOf(kernel, spec, set, { rows, columns, ...options } = {}) {
  const { data, offsets } = packUnequal(set.items);
  const side = ([first, count] = [0, set.items.length]) => ({
    data,
    offsets: offsets.subarray(first, first + count + 1),
    first,
  });
  const items = { layout: set.layout, rows: side(rows), columns: side(columns) };
  const job = { kernel, spec, ...items, stop: new Int32Array(1), upper: false, dropDiagonal: false, ...options };
  return typeof kernel === "string" ? computeTile(job) : nativeTile(kernel, job);
}

export async function encoded(spec, set) {
  const result = { layout: undefined, items: [], hashes: [] };
  for await (const batch of encodeItems(spec, set, never)) {
    result.layout = batch.layout;
    result.items.push(...itemsOf(batch.items));
    result.hashes.push(...Buffer.from(batch.hashes).toString("hex").match(/.{64}/g));
  }
  return result;
}

/** Equal to the bit, except that any NaN equals any other. Gives the first difference. */
export function difference(actual, expected, wanted = () => true) {
  if (actual.length !== expected.length) return `${actual.length} cells, not ${expected.length}`;
  const at = expected.findIndex((value, i) => wanted(i) && !Object.is(value, actual[i]));
  return at < 0 ? undefined : `cell ${at} is ${actual[at]}, not ${expected[at]}`;
}

export const dnaOf = (random, length, letters = "ACGT") =>
  Buffer.from(new Uint8Array(length).map(() => letters.charCodeAt(Math.floor(random() * letters.length))));

import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import { failure } from "../../common/errors.js";
import type { Column, Series, Value } from "./series.js";

const CHUNK_VERSION = 1;

/** JSON has no NaN, infinities or -0, and a value is never an object, so those are stored as `{"number": "NaN"}`. */
type Stored = number | boolean | string | { number: string } | Stored[];

function store(value: Value): Stored {
  if (typeof value !== "number") return Array.isArray(value) ? value.map(store) : value;
  if (Object.is(value, -0)) return { number: "-0" };
  return Number.isFinite(value) ? value : { number: String(value) };
}

function load(stored: Stored): Value {
  if (typeof stored !== "object") return stored;
  return Array.isArray(stored) ? stored.map(load) : Number(stored.number);
}

export function encodeValue(value: Value): string {
  return JSON.stringify(store(value));
}

export function decodeValue(text: string): Value {
  return load(JSON.parse(text) as Stored);
}

/** The fields of one source. Times equal to those of the field before are written as null. */
export function encodeBatch(fields: Map<string, Column>): string {
  let earlier: number[] = [];
  const entries = [...fields].map(([field, { times, values }]) => {
    const same = times.length === earlier.length && times.every((time, index) => time === earlier[index]);
    earlier = times;
    return [field, same ? null : times, values.map(store)];
  });
  return JSON.stringify(entries);
}

export function decodeBatch(source: string, text: string): Series[] {
  let earlier: number[] = [];
  return (JSON.parse(text) as [string, number[] | null, Stored[]][]).map(([field, times, values]) => {
    earlier = times ?? earlier;
    return { source, field, times: earlier, values: values.map(load) };
  });
}

/** One gzipped line that describes itself. Chunks joined end to end are again a chunk, and a file that `zcat` reads. */
export function encodeChunk({ source, field, times, values }: Series): Promise<Buffer> {
  const line = JSON.stringify({ version: CHUNK_VERSION, source, field, times, values: values.map(store) });
  return promisify(gzip)(`${line}\n`, { level: 3 });
}

export function decodeChunk(bytes: Uint8Array): Series[] {
  const lines = gunzipSync(bytes).toString().trimEnd().split("\n");
  return lines.map((line) => {
    const chunk = JSON.parse(line) as Omit<Series, "values"> & { version: number; values: Stored[] };
    if (chunk.version !== CHUNK_VERSION) throw failure("this telemetry was written by a newer pairgrid");
    return { source: chunk.source, field: chunk.field, times: chunk.times, values: chunk.values.map(load) };
  });
}

import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import { checkFormatVersion } from "../../common/versions.js";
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

/** A column as two JSON arrays. Sealing joins these as text, which spares it reading and writing every number. */
export interface ColumnText {
  times: string;
  values: string;
}

/** The fields of one source. JSON holds no tab, and the fields of an update share their times. */
export function encodeBatch(fields: Map<string, Column>): string {
  let earlier: number[] = [];
  const parts = [...fields].flatMap(([field, { times, values }]) => {
    const same = times.length === earlier.length && times.every((time, index) => time === earlier[index]);
    earlier = times;
    return [JSON.stringify(field), same ? "" : JSON.stringify(times), JSON.stringify(values.map(store))];
  });
  return parts.join("\t");
}

export function* splitBatch(batch: string): Generator<[field: string, column: ColumnText]> {
  const parts = batch.split("\t");
  for (let at = 0, times = ""; at < parts.length; at += 3) {
    times = parts[at + 1] || times;
    yield [JSON.parse(parts[at]) as string, { times, values: parts[at + 2] }];
  }
}

export function decodeColumn({ times, values }: ColumnText): Column {
  return { times: JSON.parse(times) as number[], values: (JSON.parse(values) as Stored[]).map(load) };
}

/** None may be empty. */
export function joinColumns(columns: ColumnText[]): ColumnText {
  const join = (part: keyof ColumnText): string => `[${columns.map((column) => column[part].slice(1, -1)).join()}]`;
  return { times: join("times"), values: join("values") };
}

/** One gzipped line that describes itself. Chunks joined end to end are again a chunk, and a file that `zcat` reads. */
export function encodeChunk(source: string, field: string, { times, values }: ColumnText): Promise<Buffer> {
  const head = JSON.stringify({ version: CHUNK_VERSION, source, field }).slice(0, -1);
  return promisify(gzip)(`${head},"times":${times},"values":${values}}\n`, { level: 2 });
}

export function decodeChunk(bytes: Uint8Array): Series[] {
  const lines = gunzipSync(bytes, { chunkSize: Math.max(1024, 8 * bytes.length) })
    .toString()
    .trimEnd()
    .split("\n");
  return lines.map((line) => {
    const chunk = JSON.parse(line) as Omit<Series, "values"> & { version: number; values: Stored[] };
    checkFormatVersion("this telemetry", chunk.version, CHUNK_VERSION);
    const values = line.includes('{"number":') ? chunk.values.map(load) : (chunk.values as Value[]);
    return { source: chunk.source, field: chunk.field, times: chunk.times, values };
  });
}

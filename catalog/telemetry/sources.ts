import type { Queryable } from "../catalog.js";
import { decodeValue, encodeValue } from "./encoding.js";
import { likeOf } from "./pattern.js";
import type { Point } from "./series.js";

/** A point for each field. */
export type Points = Map<string, Point>;

type StoredPoints = Record<string, [time: number, value: string]>;

export interface SourceState {
  name: string;
  firstTime: number;
  lastTime: number;
  latest: Points;
}

/** The sources that match any pattern and have published since a time, by name. */
export async function listSources(catalog: Queryable, patterns: string[], since = 0): Promise<SourceState[]> {
  const rows = await catalog.query<Omit<SourceState, "latest"> & { latest: StoredPoints }>(
    `SELECT name, first_time AS "firstTime", last_time AS "lastTime", latest FROM telemetry_sources
     WHERE name LIKE ANY ($1) AND last_time >= $2 ORDER BY name`,
    [patterns.map(likeOf), since],
  );
  return rows.map((row) => ({ ...row, latest: decodePoints(row.latest) }));
}

/** By source, the last point that each field's filters kept. */
export async function readKept(catalog: Queryable, sources: string[]): Promise<Map<string, Points>> {
  const rows = await catalog.query<{ name: string; kept: StoredPoints }>(
    "SELECT name, kept FROM telemetry_sources WHERE name = ANY ($1)",
    [sources],
  );
  return new Map(rows.map((row) => [row.name, decodePoints(row.kept)]));
}

export function encodePoints(points: Points): StoredPoints {
  return Object.fromEntries([...points].map(([field, { time, value }]) => [field, [time, encodeValue(value)]]));
}

function decodePoints(stored: StoredPoints): Points {
  const fields = Object.keys(stored).sort();
  return new Map(fields.map((field) => [field, { time: stored[field][0], value: decodeValue(stored[field][1]) }]));
}

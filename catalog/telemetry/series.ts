export type Value = number | boolean | string | Value[];

export interface Point {
  /** Milliseconds since 1970. */
  time: number;
  value: Value;
}

/** Points of one series, in the order of their arrival. */
export interface Column {
  times: number[];
  values: Value[];
}

export interface Series extends Column {
  source: string;
  field: string;
}

export const BIN_MS = 600_000;
export const BINS_PER_DAY = 144;

export function binOf(time: number): number {
  return Math.floor(time / BIN_MS);
}

/** The entry of `map` under `key`, made if it is missing. */
export function entryOf<Key, Entry>(map: Map<Key, Entry>, key: Key, make: () => Entry): Entry {
  let entry = map.get(key);
  if (entry === undefined) map.set(key, (entry = make()));
  return entry;
}

export function emptyColumn(): Column {
  return { times: [], values: [] };
}

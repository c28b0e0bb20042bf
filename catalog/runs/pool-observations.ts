import type { Queryable } from "../catalog.js";

export type Observation = Record<string, number | undefined>;

export async function insertObservation(catalog: Queryable, pool: string, figures: Observation): Promise<void> {
  await catalog.query("INSERT INTO pool_observations (pool, figures) VALUES ($1, $2)", [pool, JSON.stringify(figures)]);
}

export async function recentObservations(catalog: Queryable, pool: string): Promise<Observation[]> {
  const rows = await catalog.query<{ figures: Observation }>(
    "SELECT figures FROM pool_observations WHERE pool = $1 ORDER BY observed_at DESC LIMIT 20",
    [pool],
  );
  return rows.map(({ figures }) => figures);
}

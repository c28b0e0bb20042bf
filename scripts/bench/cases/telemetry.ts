import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN_MS } from "../../../catalog/telemetry/series.js";
import {
  compactTelemetry,
  createPublisher,
  openWorkspace,
  queryTelemetry,
  type TelemetryFields,
  type Workspace,
} from "../../../index.js";

const FIELDS = 10;
const SOURCES = 1000;
const DAY_SECONDS = 86_400;
/** The start of a day, long past, so that every bin can be sealed. */
const START = Date.UTC(2024, 0, 1);

export interface TelemetryBenchOptions {
  /** An empty database that may be filled. Without it the catalog is embedded. */
  databaseUrl?: string;
  /** How many updates are offered each second, and for how long. The figure cannot exceed the offer. */
  rate?: number;
  seconds?: number;
}

export interface TelemetryFigures {
  /** Updates published, over the time from the first until the last was committed. */
  updatesPerSecond: number;
  valuesPublished: number;
  /** Published, less those that a query finds. */
  valuesLost: number;
  /** Of this process, so without Postgres's, for each second of the load. */
  publisherCpuShare: number;
  /** How fast what was left unsealed was then sealed. */
  sealedUpdatesPerSecond: number;
  /** Medians of five queries for the 86,400 points of one series. */
  dayMs: number;
  dayReducedMs: number;
  dayCompactedMs: number;
}

export async function measureTelemetry(options: TelemetryBenchOptions = {}): Promise<TelemetryFigures> {
  const { databaseUrl = "", rate = 36_000, seconds = 60 } = options;
  const folder = await mkdtemp(join(tmpdir(), "pairgrid-bench-"));
  const workspace = await openWorkspace({ home: join(folder, ".pairgrid"), databaseUrl });
  try {
    await workspace.catalog();
    return { ...(await measureLoad(workspace, rate, seconds)), ...(await measureDay(workspace)) };
  } finally {
    await workspace.close();
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Half counters and half readings at full precision, which are the costliest to store. */
function fieldsOf(update: number): TelemetryFields {
  const fields: TelemetryFields = {};
  for (let n = 0; n < FIELDS; n++) fields[NAMES[n]] = n % 2 === 0 ? update + n : Math.sin(update + n);
  return fields;
}

const NAMES = Array.from({ length: FIELDS }, (_, n) => `field${n}`);

async function measureLoad(
  workspace: Workspace,
  rate: number,
  seconds: number,
): Promise<Omit<TelemetryFigures, `day${string}`>> {
  const total = rate * seconds;
  const publisher = createPublisher(workspace);
  const cpuBefore = process.cpuUsage();
  const startedAt = performance.now();
  for (let sent = 0; sent < total; await sleep(10)) {
    const due = Math.min(total, ((performance.now() - startedAt) / 1000) * rate);
    for (; sent < due; sent++) {
      publisher.publish(`load/${sent % SOURCES}`, fieldsOf(sent), START + BIN_MS + Math.floor((sent / rate) * 1000));
    }
  }
  await publisher.close();
  const elapsed = (performance.now() - startedAt) / 1000;
  const { user, system } = process.cpuUsage(cpuBefore);

  const catalog = await workspace.catalog();
  const [{ sealed }] = await catalog.query<{ sealed: number }>(
    "SELECT coalesce(sum(points), 0) AS sealed FROM telemetry_chunks",
  );
  const sealingMs = await timeOf(() => compactTelemetry(workspace, { before: 0 }));
  const found = await queryTelemetry(workspace, { source: "load/*", points: 1 });
  return {
    updatesPerSecond: total / elapsed,
    valuesPublished: total * FIELDS,
    valuesLost: found.reduce((lost, { points }) => lost - (points[0].count ?? 0), total * FIELDS),
    publisherCpuShare: (user + system) / 1e6 / elapsed,
    sealedUpdatesPerSecond: (total - sealed / FIELDS) / (sealingMs / 1000),
  };
}

async function measureDay(
  workspace: Workspace,
): Promise<Pick<TelemetryFigures, `day${string}` & keyof TelemetryFigures>> {
  const publisher = createPublisher(workspace);
  for (let second = 0; second < DAY_SECONDS; second++)
    publisher.publish("day", fieldsOf(second), START + second * 1000);
  await publisher.close();
  await compactTelemetry(workspace, { before: 0 });
  const median = async (points?: number): Promise<number> => {
    const times: number[] = [];
    const query = async (): Promise<void> => {
      const [series] = await queryTelemetry(workspace, { source: "day", field: "field1", points });
      const count = series.points.reduce((sum, point) => sum + (point.count ?? 1), 0);
      if (count !== DAY_SECONDS) throw new Error(`the day came back with ${count} points`);
    };
    while (times.length < 5) times.push(await timeOf(query));
    return times.sort((a, b) => a - b)[2];
  };
  const [dayMs, dayReducedMs] = [await median(), await median(1000)];
  await compactTelemetry(workspace);
  return { dayMs, dayReducedMs, dayCompactedMs: await median() };
}

async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

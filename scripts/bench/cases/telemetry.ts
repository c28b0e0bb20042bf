import { writeFile } from "node:fs/promises";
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
import type { Bench } from "../bench.js";
import { type BenchCase, figure, percent, seconds } from "../case.js";
import { withPostgres } from "../postgres.js";
import { timeSpin } from "./own-functions.js";

const FIELDS = 10;
const SOURCES = 1000;
const DAY_SECONDS = 86_400;
/** The start of a day, long past, so that every bin can be sealed. */
const START = Date.UTC(2024, 0, 1);

/** Updates a second. The figure cannot exceed the offer. */
const OFFERED = 36_000;

export const cases: BenchCase[] = [
  { name: "telemetry", summary: "the telemetry archive, on a server catalog", order: 220, run: archive },
  { name: "telemetry-cost", summary: "what telemetry costs a run", order: 221, run: cost },
];

function archive(bench: Bench): Promise<void> {
  return withPostgres(async (databaseUrl) => {
    const workspace = await openWorkspace({ home: bench.path(".pairgrid"), databaseUrl });
    try {
      await workspace.catalog();
      await measureLoad(bench, workspace);
      await measureDay(bench, workspace);
    } finally {
      await workspace.close();
    }
  });
}

async function cost(bench: Bench): Promise<void> {
  const least = { on: Number.POSITIVE_INFINITY, off: Number.POSITIVE_INFINITY };
  for (const setting of ["on", "off", "off", "on"] as const) {
    await writeFile(bench.path("pairgrid.toml"), `[telemetry]\nenabled = ${setting === "on"}\n`);
    least[setting] = Math.min(least[setting], (await timeSpin(bench, 8)).seconds);
  }
  const extra = least.on / least.off - 1;
  bench.report({
    work: "a run with telemetry",
    ours: seconds(least.on),
    peer: `without: ${seconds(least.off)}`,
    ratio: `${percent(Math.abs(extra))} ${extra > 0 ? "longer" : "shorter"}`,
    target: "< 2% longer",
    met: extra < 0.02,
    method: "A 5 ms function that keeps every core busy. The quicker of two runs each way.",
  });
}

/** Half counters and half readings at full precision, which are the costliest to store. */
function fieldsOf(update: number): TelemetryFields {
  const fields: TelemetryFields = {};
  for (let n = 0; n < FIELDS; n++) fields[NAMES[n]] = n % 2 === 0 ? update + n : Math.sin(update + n);
  return fields;
}

const NAMES = Array.from({ length: FIELDS }, (_, n) => `field${n}`);

async function measureLoad(bench: Bench, workspace: Workspace): Promise<void> {
  const total = OFFERED * bench.scaled(30);
  const publisher = createPublisher(workspace);
  const startedAt = performance.now();
  for (let sent = 0; sent < total; await sleep(10)) {
    const due = Math.min(total, ((performance.now() - startedAt) / 1000) * OFFERED);
    for (; sent < due; sent++) {
      publisher.publish(`load/${sent % SOURCES}`, fieldsOf(sent), START + BIN_MS + Math.floor((sent / OFFERED) * 1000));
    }
  }
  await publisher.close();
  const elapsed = (performance.now() - startedAt) / 1000;
  await compactTelemetry(workspace, { before: 0 });
  const found = await queryTelemetry(workspace, { source: "load/*", points: 1 });
  const lost = found.reduce((left, { points }) => left - (points[0].count ?? 0), total * FIELDS);
  bench.report({
    work: `telemetry, ${figure(total)} updates of ${FIELDS} fields`,
    ours: `${figure(total / elapsed)} updates/s, ${figure(lost)} values lost`,
    target: "≥ 30,000, none lost",
    met: total / elapsed >= 30_000 && lost === 0,
    method: `${figure(SOURCES)} sources offer ${figure(OFFERED)} updates a second, which the figure cannot exceed, to a PostgreSQL server on the same cores. The time ends when the last is committed, and a query then counts the values.`,
  });
}

async function measureDay(bench: Bench, workspace: Workspace): Promise<void> {
  const publisher = createPublisher(workspace);
  for (let second = 0; second < DAY_SECONDS; second++)
    publisher.publish("day", fieldsOf(second), START + second * 1000);
  await publisher.close();
  await compactTelemetry(workspace, { before: 0 });
  const median = async (): Promise<number> => {
    const times: number[] = [];
    const query = async (): Promise<void> => {
      const [series] = await queryTelemetry(workspace, { source: "day", field: "field1" });
      const count = series.points.reduce((sum, point) => sum + (point.count ?? 1), 0);
      if (count !== DAY_SECONDS) throw new Error(`the day came back with ${count} points`);
    };
    while (times.length < 5) times.push(await timeOf(query));
    return times.sort((a, b) => a - b)[2];
  };
  const sealed = await median();
  await compactTelemetry(workspace);
  const compacted = await median();
  bench.report({
    work: "telemetry, a day of one series",
    ours: `${figure(sealed)} ms; once compacted, ${figure(compacted)} ms`,
    target: "< 200 ms",
    met: Math.max(sealed, compacted) < 200,
    method: `The median of five library calls that return ${figure(DAY_SECONDS)} points.`,
  });
}

async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

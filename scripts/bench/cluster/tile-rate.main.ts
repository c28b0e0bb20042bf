import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, type ResultPromise } from "execa";
import { claimDataset } from "../../../catalog/datasets.js";
import { raiseEpoch, registerRun } from "../../../catalog/runs/runs.js";
import { listTiles } from "../../../catalog/runs/tiles.js";
import { newId } from "../../../common/ids.js";
import { Dispatcher } from "../../../master/dispatcher.js";
import { makeBlock } from "../../../master/jobs/blocks.js";
import { comparisonJob } from "../../../master/jobs/comparison-job.js";
import { openWorkspace } from "../../../operations/open-workspace.js";
import type { SchedulerAdapter } from "../../../scheduler-adapters/adapter.js";
import type { Tile } from "../../../store/matrix/tile.js";
import { scanPartition } from "../../../store/partitions/partition-scan.js";
import { type MatrixFormat, Partitions } from "../../../store/partitions/partitions.js";
import { AppendWriter } from "../../../store/writer/append-writer.js";
import { tileIndex } from "../../../store/writer/open-writer.js";
import type { Workspace } from "../../../workspace/workspace.js";

export interface TileTrial {
  side: number;
  tileSide: number;
  connections: number;
  /** The program that holds the connections. */
  workers: string;
}

const EPOCH = 1;
const JOIN_MS = 120_000;

const { side, tileSide, connections, workers }: TileTrial = JSON.parse(process.argv[2]);
const opened = await openWorkspace();
console.log(await tilesPerSecond(opened).finally(() => opened.close()));

async function tilesPerSecond(workspace: Workspace): Promise<number> {
  const catalog = await workspace.catalog();
  const id = newId();
  const [name, folder] = [`tiles-${id}`, `tiles-${id}`];
  await claimDataset(catalog, { id, name, kind: "matrix", fingerprint: id, restricted: false, parents: [] });
  await registerRun(catalog, { id, folder, functionHash: "" });
  await raiseEpoch(catalog, id, EPOCH);
  const format: MatrixFormat = {
    id,
    name,
    rows: side,
    columns: side,
    shape: "full",
    dtype: "float32",
    checkpoints: false,
  };

  const dispatcher = await startDispatcher(workspace, format);
  const partitions = new Partitions(format, folder);
  const writer = new AppendWriter({
    partitions,
    epoch: EPOCH,
    entries: [],
    index: tileIndex(workspace, format, EPOCH),
  });
  writer.on("backpressure", (on) => dispatcher.backpressure(on));
  writer.on("failed", (error) => dispatcher.fail(error));
  let elapsed: number;
  try {
    for (
      const end = Date.now() + JOIN_MS;
      dispatcher.supplies[0].count.arrivals.length < connections;
      await sleep(50)
    ) {
      if (Date.now() > end) throw new Error(`only ${dispatcher.supplies[0].count.arrivals.length} workers joined`);
    }
    const startedAt = performance.now();
    await dispatcher
      .compute([{ row: 0, column: 0, rows: side, columns: side }], (tile) => writer.accept(tile))
      .finally(() => writer.close());
    elapsed = (performance.now() - startedAt) / 1000;
    if (dispatcher.evictions > 0) throw new Error(`the master lost ${dispatcher.evictions} workers`);
  } finally {
    await dispatcher.close();
  }

  const indexed = await listTiles(catalog, id);
  const names = await partitions.names();
  const stored = await Promise.all(names.map((partition) => scanPartition(id, partition, join(folder, partition))));
  for (const entries of [indexed, stored.flat()]) {
    const cells = entries.reduce((sum, { area }) => sum + area.done, 0);
    if (cells !== side ** 2) throw new Error(`${cells} cells of ${side ** 2} were committed`);
  }
  return indexed.length / elapsed;
}

async function startDispatcher(workspace: Workspace, { rows, shape, dtype }: MatrixFormat): Promise<Dispatcher<Tile>> {
  const sizes = Array.from({ length: rows }, () => 1);
  const blocks = [
    await makeBlock([new Uint8Array(rows)], { kind: "records", layout: { kind: "bits", bits: 8 }, sizes }),
  ];
  const job = comparisonJob({
    shape,
    dtype,
    score: "distance",
    self: true,
    spec: { kind: "builtin" },
    rows: blocks,
    columns: blocks,
    sizing: { cells: tileSide ** 2 },
  });
  return Dispatcher.start(workspace, job, {
    pools: [{ pool: { name: "imitation", adapter: "imitation", maxWorkers: 1, trusted: false }, workers: 1 }],
    adapter: imitationAdapter(),
    tag: "bench",
    pairs: rows ** 2,
    onNote: console.error,
  });
}

/** Its one pilot is the process that holds all the connections. */
function imitationAdapter(): SchedulerAdapter {
  const args = [workers];
  let child: ResultPromise | undefined;
  const stop = async (): Promise<void> => {
    child?.kill();
    await child;
  };
  return {
    listen: "127.0.0.1",
    expose: (port) => Promise.resolve([`127.0.0.1:${port}`]),
    submit({ ticket }) {
      const options = { input: ticket, stderr: "inherit", reject: false } as const;
      child = execa(process.execPath, [...args, String(connections)], options);
      return Promise.resolve(["imitation"]);
    },
    poll: () => Promise.resolve([]),
    describe: () => Promise.resolve(args.join(" ")),
    cancel: stop,
    close: stop,
  };
}

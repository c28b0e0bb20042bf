import { build } from "esbuild";
import { packagePath } from "../../../common/paths.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, timesAsFast } from "../case.js";
import type { TileTrial } from "../cluster/tile-rate.main.js";
import { python } from "../peers.js";
import { timePeer } from "../python-peer.js";
import { medianRound, ROUNDS_METHOD } from "../rounds.js";

const CONNECTIONS = 1000;
const TILE_SIDE = 16;

export const cases: BenchCase[] = [
  { name: "master", summary: "tiles committed over 1,000 connections", order: 45, run: master },
];

async function master(bench: Bench): Promise<void> {
  const [interpreter, tasks] = [await python("distributed"), bench.scaled(5000, 100)];
  const trial: TileTrial = {
    side: TILE_SIDE * Math.ceil(Math.sqrt(bench.scaled(80_000, 2000))),
    tileSide: TILE_SIDE,
    connections: CONNECTIONS,
    workers: await bundled("imitation-workers"),
  };
  await bench.workspace();
  const args = [await bundled("tile-rate"), JSON.stringify(trial)];
  // The seconds are those of as many tiles as Dask has tasks.
  const { ours, bare } = await medianRound(async () => {
    const rate = Number((await bench.time(process.execPath, args)).stdout);
    const { name, workSeconds } = await timePeer(bench, interpreter, "dask_tasks.py", [tasks]);
    const text = `${name}: ${figure(tasks / workSeconds)} tasks/s`;
    return { ours: { seconds: tasks / rate }, bare: { seconds: workSeconds, text } };
  });
  bench.report({
    work: `one master, ${figure(CONNECTIONS)} connections`,
    ours: `${figure(tasks / ours.seconds)} tiles/s`,
    peer: bare.text,
    ...timesAsFast(bare.seconds / ours.seconds, 20),
    method: `The real socket, ledger, store and catalog, without the status file and telemetry, commit tiles of ${TILE_SIDE ** 2} cells from imitation workers in another process, each on its own CURVE connection. Dask has a worker per core, and both are timed once their workers have joined. ${ROUNDS_METHOD}`,
  });
}

/** Compiles a program as the product is compiled: tsx names every closure as it is made, which slows a hot loop. */
async function bundled(name: string): Promise<string> {
  const outfile = packagePath(".cache", `${name}.mjs`);
  const entryPoints = [packagePath("scripts", "bench", "cluster", `${name}.main.ts`)];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
  });
  return outfile;
}

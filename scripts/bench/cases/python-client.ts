import { rm } from "node:fs/promises";
import { packagePath } from "../../../common/paths.js";
import { checkAgreement, readNpy } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsLong } from "../case.js";
import { writeVectors } from "../data.js";
import { timeRun } from "../ours.js";
import { python } from "../peers.js";
import { medianRound, ROUNDS_METHOD } from "../rounds.js";

const DIMENSIONS = 512;
const SMALL = { items: 500, calls: 8, seconds: 0.6 };

export const cases: BenchCase[] = [
  { name: "client", summary: "pairwise(...).to_numpy() against the command", order: 45, memoryBytes: 4e9, run: large },
  { name: "client-small", summary: "a call of pairwise on 500 items", order: 46, run: small },
];

/** The seconds of each call, on the next `items` of vectors.npy. */
async function timeCalls(bench: Bench, items: number, calls: number): Promise<number[]> {
  await bench.workspace();
  const args = [packagePath("scripts", "bench", "peers", "python_client.py"), String(items), String(calls)];
  const env = { PYTHONPATH: packagePath("python") };
  return JSON.parse((await bench.time(await python("cloudpickle"), args, { env })).stdout);
}

async function large(bench: Bench): Promise<void> {
  const count = bench.scaled(20_000, 100);
  await writeVectors(bench.path("vectors.npy"), count, DIMENSIONS);
  const { store } = await bench.workspace();
  const { ours, bare } = await medianRound(async () => {
    const command = await timeRun(bench, ["vectors.npy", "--using", "euclidean", "--out", "command.npy"]);
    const expected = await readNpy(bench.path("command.npy"), (count - 1) * count, count);
    for (const path of [bench.path("command.npy"), `${store}/matrices`]) await rm(path, { recursive: true });
    await rm(bench.path(".pairgrid", "python"), { recursive: true, force: true });
    const [call] = await timeCalls(bench, count, 1);
    checkAgreement("the last row", await readNpy(bench.path("last-row.npy")), expected);
    return { ours: { seconds: call }, bare: { ...command, text: `the command: ${seconds(command.seconds)}` } };
  });
  bench.report({
    work: `\`pairwise(X).to_numpy()\`, euclidean, ${figure(count)} × ${DIMENSIONS}`,
    ours: seconds(ours.seconds),
    peer: bare.text,
    ...timesAsLong(ours.seconds / bare.seconds, 1.15),
    method: `From an array to an array, with the start of the engine and without Python's own. The command goes from \`.npy\` to \`.npy\`. ${ROUNDS_METHOD}`,
  });
}

async function small(bench: Bench): Promise<void> {
  await writeVectors(bench.path("vectors.npy"), SMALL.items * SMALL.calls, DIMENSIONS);
  const [first, ...later] = await timeCalls(bench, SMALL.items, SMALL.calls);
  const median = later.sort((a, b) => a - b)[(later.length - 1) / 2];
  bench.report({
    work: `\`pairwise(X).to_numpy()\`, euclidean, ${SMALL.items} × ${DIMENSIONS}`,
    ours: `${seconds(median)}; the first call ${seconds(first)}`,
    target: `< ${seconds(SMALL.seconds)}`,
    met: median < SMALL.seconds,
    method: `The median of ${later.length} calls on new items, after a first that starts the engine. The catalog is running.`,
  });
}

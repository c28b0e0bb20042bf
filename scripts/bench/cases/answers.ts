import { open, writeFile } from "node:fs/promises";
import { formatBytes } from "../../../common/units.js";
import { formatNpyHeader } from "../../../formats/npy-header.js";
import { type ClusterResult, type Neighbour, openMatrix, readClusters } from "../../../index.js";
import { readBands } from "../../../store/matrix/bands.js";
import { checkAgreement, readNpy } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds } from "../case.js";
import { Random, writeClusters } from "../data.js";
import { timeRun } from "../ours.js";
import { watchPeakMemory } from "../peak-memory.js";
import { python } from "../peers.js";
import { timePeer } from "../python-peer.js";

const [CUBES, NEIGHBOURS, K] = [8, 106, 10];
const MOST_BYTES = 2e9;
const LOOK_MS = 100;

export const cases: BenchCase[] = [
  { name: "graph", summary: "clusters and neighbours of a million items", order: 70, run: graph },
  { name: "linkage", summary: "average linkage of 20,000 items", order: 71, memoryBytes: 5e9, run: linkage },
];

async function timeClusters(
  bench: Bench,
  args: string[],
): Promise<{ seconds: number; bytes: number; json: ClusterResult }> {
  let peak = (): number => 0;
  const started = (pid: number): unknown => (peak = watchPeakMemory(pid, LOOK_MS));
  const timed = await bench.pairgrid<ClusterResult>(["cluster", ...args, "--out", "clusters.tsv"], { started });
  return { ...timed, bytes: peak() };
}

async function graph(bench: Bench): Promise<void> {
  const count = bench.scaled(1_000_000, 20_000);
  const points = new Random("points").floats(3 * count).map((x, at) => (at % 3 === 0 ? x + 4 * ((at / 3) % CUBES) : x));
  await writeFile(bench.path("items.npy"), [formatNpyHeader("f4", [count, 3]), new Uint8Array(points.buffer)]);
  const radius = Math.cbrt((6 * NEIGHBOURS * CUBES) / (Math.PI * count));
  const apart = (a: number, b: number): number =>
    Math.hypot(...[0, 1, 2].map((n) => points[3 * a + n] - points[3 * b + n]));
  await timeRun(bench, ["items.npy", "--using", "euclidean", "--threshold", String(radius), "--name", "near"]);
  await timeRun(bench, ["items.npy", "--using", "euclidean", "--top-k", String(K), "--name", "top"]);
  const workspace = await bench.workspace();
  let pairs = 0;
  for await (const { rows } of (await openMatrix(workspace, "near")).pairs()) pairs += rows.length;

  for (const method of ["components", "butina"]) {
    const ours = await timeClusters(bench, ["near", "--threshold", String(radius), "--method", method]);
    const { clusters, representatives } = await readClusters(workspace, ours.json.name);
    const isRight = (cluster: number, item: number): boolean =>
      method === "components" ? cluster === item % CUBES : apart(item, representatives[cluster]) <= 1.0001 * radius;
    if (!clusters.every(isRight)) throw new Error(`${method} put an item in a wrong cluster`);
    bench.report({
      work: `${method} of ${figure(count)} items and ${figure(pairs / 1e6)} million kept pairs`,
      ours: `${formatBytes(ours.bytes)} in ${seconds(ours.seconds)}`,
      target: "< 2 GB",
      met: ours.bytes < MOST_BYTES,
      method:
        "Random points in eight cubes, which must come out as the components. Every member of a Butina cluster must be within the threshold of its representative. Memory is the command's peak.",
    });
  }

  for (const [matrix, kind] of [
    ["near", "threshold"],
    ["top", `top-${K}`],
  ]) {
    const times = [];
    for (const item of [1, count >> 1, count - 1]) {
      const ours = await bench.pairgrid<Neighbour[]>(["neighbours", matrix, String(item), "--top-k", String(K)]);
      const all = Float64Array.from({ length: count }, (_, other) => apart(item, other)).sort();
      checkAgreement(
        "the neighbours",
        ours.json.map(({ value }) => value),
        all.subarray(1, K + 1),
        { relative: 1e-5 },
      );
      times.push(ours.seconds);
    }
    const [, median] = times.sort((a, b) => a - b);
    bench.report({
      work: `\`neighbours\` in a ${kind} matrix of ${figure(count)} items`,
      ours: seconds(median),
      target: "< 1 s",
      met: median < 1,
      method: "The whole command, checked by brute force. The median of three items.",
    });
  }
}

async function linkage(bench: Bench): Promise<void> {
  const [count, threshold] = [bench.scaled(20_000, 500), 3];
  await writeClusters(bench.path("items.npy"), count, 16);
  await timeRun(bench, ["items.npy", "--using", "euclidean", "--name", "all"]);
  await writeCondensed(bench, "all", "all.npy");
  const ours = await timeClusters(bench, ["all", "--method", "average", "--threshold", String(threshold)]);
  let peak = (): number => 0;
  const peer = await timePeer(bench, await python("scipy"), "scipy_linkage.py", ["all.npy", threshold], {
    started: (pid) => (peak = watchPeakMemory(pid, LOOK_MS)),
  });
  const bytes = peak();
  const { clusters } = await readClusters(await bench.workspace(), ours.json.name);
  const firsts = (numbers: number[]): number[] => numbers.map((number) => numbers.indexOf(number));
  checkAgreement("the clusters", firsts(clusters), firsts(await readNpy(bench.path("peer.npy"))));
  bench.report({
    work: `average linkage of ${figure(count)} items`,
    ours: `${seconds(ours.seconds)}, ${formatBytes(ours.bytes)}`,
    peer: `${peer.text}, ${formatBytes(bytes)}`,
    ratio: `${figure(peer.seconds / ours.seconds)} ×, in ${figure(ours.bytes / bytes)} of the memory`,
    target: "≥ 1 ×, in half",
    met: ours.seconds <= peer.seconds && ours.bytes <= bytes / 2,
    method:
      "Clustered vectors. Each side goes from its stored distances to a file of clusters, which must be the same. SciPy loads them as condensed float64, which spares it a conversion.",
  });
}

async function writeCondensed(bench: Bench, name: string, file: string): Promise<void> {
  const matrix = await openMatrix(await bench.workspace(), name);
  const size = matrix.rows.ids.length;
  const out = await open(bench.path(file), "w");
  await out.writeFile(formatNpyHeader("f8", [(size * (size - 1)) / 2]));
  for await (const { firstRow, rowCount, values } of readBands(matrix)) {
    for (let line = 0; line < rowCount; line++) {
      const upper = new Float64Array(values.subarray(line * size + firstRow + line + 1, (line + 1) * size));
      await out.writeFile(new Uint8Array(upper.buffer));
    }
  }
  await out.close();
}

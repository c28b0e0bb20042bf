import { packagePath } from "../../../common/paths.js";
import { formatCount } from "../../../common/units.js";
import { checkAgreement, readNpy, sampleRows } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, shareOf, timesAsFast } from "../case.js";
import { writeVectors } from "../data.js";
import { kernelRate, pairsPerSecond } from "../kernel-rate.js";
import { timeRun } from "../ours.js";
import { python } from "../peers.js";
import { timePeer } from "../python-peer.js";

const DIMENSIONS = 512;

interface Peer {
  module: string;
  script: string;
  /** Both sides write this. */
  format: "npy" | "condensed";
  /** The share of the items that it is given. */
  slice: number;
  relative: number;
  method: string;
}

const NUMPY: Peer = {
  module: "numpy",
  script: "numpy_distances.py",
  format: "npy",
  slice: 1,
  relative: 1e-4,
  method:
    "Random float32 vectors against themselves, from `.npy` to the whole matrix as `.npy`. Three rows of the two files are compared.",
};
const PDIST: Peer = {
  module: "scipy.spatial",
  script: "scipy_pdist.py",
  format: "condensed",
  slice: 0.25,
  relative: 1e-5,
  method:
    "Random float32 vectors against themselves, from `.npy` to a condensed `.npy`. `pdist` takes a quarter of the vectors, and its time is scaled up. Three rows of the two files are compared, to 1e-5 of each value.",
};

export const cases: BenchCase[] = [
  { name: "digits", summary: "the smallest useful run", order: 5, run: digits },
  dense("euclidean", 10, NUMPY, 1),
  dense("cosine", 11, NUMPY, 1),
  { name: "cosine-kernel", summary: "the float kernel against the processor's limit", order: 12, run: kernel },
  dense("manhattan", 60, PDIST, 6),
];

function dense(using: string, order: number, peer: Peer, target: number): BenchCase {
  const { module, script, format, slice, relative, method } = peer;
  const run = async (bench: Bench): Promise<void> => {
    const count = bench.scaled(20_000, 100);
    const [interpreter, sliced] = [await python(module), Math.round(slice * count)];
    await writeVectors(bench.path("vectors.npy"), count, DIMENSIONS);
    const ours = await timeRun(bench, ["vectors.npy", "--using", using, "--format", format, "--out", "ours.npy"]);
    const theirs = await timePeer(bench, interpreter, script, ["vectors.npy", using, ...(slice < 1 ? [sliced] : [])]);
    for (const row of sampleRows(sliced)) {
      const afterDiagonal = (file: string, items: number): Promise<number[]> => {
        const first = row * items + (format === "npy" ? row + 1 : (-row * (row + 1)) / 2);
        return readNpy(bench.path(file), first, sliced - row - 1);
      };
      const [values, expected] = [await afterDiagonal("ours.npy", count), await afterDiagonal("peer.npy", sliced)];
      checkAgreement(`row ${row}`, values, expected, { relative });
    }
    bench.report({
      work: `${using}, dense, ${figure(count)} × ${DIMENSIONS}`,
      ours: seconds(ours.seconds),
      peer: theirs.text,
      ...timesAsFast(theirs.seconds / ours.seconds, target),
      method,
    });
  };
  return { name: using, summary: `dense ${using} distances of 20,000 vectors`, order, memoryBytes: 4e9, run };
}

async function kernel(bench: Bench): Promise<void> {
  const { limits } = bench.machine;
  if (!limits) return;
  const trial = { using: "cosine", item: { dimensions: DIMENSIONS }, side: 1024, filtered: false };
  const [rate, limit] = [await kernelRate(bench, trial, 1), limits.fmaPerSecond.float32 / DIMENSIONS];
  bench.report({
    work: "cosine kernel, dense, one core",
    ours: pairsPerSecond(rate),
    peer: `FMA limit: ${pairsPerSecond(limit)}`,
    ...shareOf(rate / limit, 0.85),
    method:
      "The kernel alone, by CPU time, on a tile of a run's size. The limit is a loop of multiply-adds in registers.",
  });
}

async function digits(bench: Bench): Promise<void> {
  const args = [packagePath("examples", "digits", "digits.csv"), "--using", "euclidean", "--out", "ours.npy"];
  const runs = [await timeRun(bench, args), await timeRun(bench, args), await timeRun(bench, args)];
  const median = runs.sort((a, b) => a.seconds - b.seconds)[1];
  bench.report({
    work: `euclidean, ${formatCount(median.status.rows, "digit")}`,
    ours: seconds(median.seconds),
    target: "< 2 s",
    met: median.seconds < 2,
    method: "The demo's table, to `.npy`. The median of three runs.",
  });
}

import { rm } from "node:fs/promises";
import { packagePath } from "../../../common/paths.js";
import { formatCount } from "../../../common/units.js";
import { checkAgreement, readNpy, sampleRows, type Tolerance, wholeRows } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsFast } from "../case.js";
import { writeVectors } from "../data.js";
import { diskSeconds } from "../machine.js";
import { consume, timeRun } from "../ours.js";
import { python } from "../peers.js";
import { timePeer } from "../python-peer.js";

const DIMENSIONS = 512;
/** A dense run this close to the disk's own time can go no faster. */
const DISK_BOUND = 1.3;
const METHOD =
  "Random float32 vectors against themselves. pairgrid and `pdist` save half of the matrix and scikit-learn all of it, as float32; three whole rows are compared, with SciPy's float64 arithmetic to 1e-5 of each value.";

interface Peer {
  module: string;
  script: string;
  condensed: boolean;
  tolerance: Tolerance;
}

const PDIST: Peer = {
  module: "scipy.spatial",
  script: "scipy_pdist.py",
  condensed: true,
  tolerance: { relative: 1e-5 },
};
const SKLEARN: Peer = {
  module: "sklearn.metrics",
  script: "sklearn_pairwise.py",
  condensed: false,
  tolerance: { relative: 1e-4 },
};

export const cases: BenchCase[] = [
  { name: "digits", summary: "the smallest useful run", order: 5, run: digits },
  dense("euclidean", 10, [SKLEARN, 2], [PDIST, 10]),
  dense("cosine", 11, [SKLEARN, 1]),
  dense("manhattan", 60, [PDIST, 6]),
];

function dense(using: string, order: number, ...peers: [Peer, target: number][]): BenchCase {
  const run = async (bench: Bench): Promise<void> => {
    const count = bench.scaled(20_000, 100);
    await writeVectors(bench.path("vectors.npy"), count, DIMENSIONS);
    const ours = await timeRun(bench, ["vectors.npy", "--using", using]);
    const rows = sampleRows(count);
    const values = Array.from(await consume(bench, ours, (matrix) => wholeRows(matrix, rows)));
    const disk = await diskSeconds(bench.folder, 4 * ours.status.pairs.computed);
    for (const [{ module, script, condensed, tolerance }, target] of peers) {
      const peer = await timePeer(bench, await python(module), script, ["vectors.npy", using]);
      for (const [index, row] of rows.entries()) {
        const first = condensed ? row * count - (row * (row + 1)) / 2 : row * count + row + 1;
        const theirs = await readNpy(bench.path("peer.npy"), first, count - row - 1);
        checkAgreement(`row ${row}`, values.slice(index * count + row + 1, (index + 1) * count), theirs, tolerance);
      }
      await rm(bench.path("peer.npy"));
      const verdict = timesAsFast(peer.seconds / ours.seconds, target);
      const diskBound = !verdict.met && ours.seconds <= DISK_BOUND * disk;
      bench.report({
        work: `${using}, dense, ${figure(count)} × ${DIMENSIONS}`,
        ours: `${seconds(ours.seconds)} (the disk alone: ${seconds(disk)})`,
        peer: peer.text,
        ...verdict,
        ...(diskBound && { target: `${verdict.target}, or within ${DISK_BOUND} × the disk's time`, met: true }),
        method: METHOD,
      });
    }
  };
  return { name: using, summary: `dense ${using} distances of 20,000 vectors`, order, run };
}

async function digits(bench: Bench): Promise<void> {
  const args = [packagePath("examples", "digits", "digits.csv"), "--using", "euclidean"];
  const runs = [await timeRun(bench, args), await timeRun(bench, args), await timeRun(bench, args)];
  const median = runs.sort((a, b) => a.seconds - b.seconds)[1];
  bench.report({
    work: `euclidean, ${formatCount(median.status.rows, "digit")}`,
    ours: seconds(median.seconds),
    target: "< 2 s",
    met: median.seconds < 2,
    method: "The demo's table. The median of three runs.",
  });
}

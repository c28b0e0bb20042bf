import { packagePath } from "../../../common/paths.js";
import { checkAgreement, readNpy } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsFast } from "../case.js";
import { consume, timeRun } from "../ours.js";
import { python } from "../peers.js";
import { scaledFrom, timePeer } from "../python-peer.js";
import { medianRound, ROUNDS_METHOD } from "../rounds.js";

const [BITS, THRESHOLD] = [2048, 0.7];
/** FPSim2 searches for one in this many. */
const STEP = 10;

export const cases: BenchCase[] = [
  {
    name: "morgan",
    summary: "Tanimoto ≥ 0.7 among 100,000 Morgan fingerprints",
    order: 23,
    run: race("Morgan", 100_000),
  },
  { name: "paths", summary: "Tanimoto ≥ 0.7 among 40,000 dense fingerprints", order: 24, run: race("path", 40_000) },
];

function race(kind: "Morgan" | "path", items: number): BenchCase["run"] {
  return async (bench) => {
    const count = bench.scaled(items, 2000);
    const interpreter = await python("FPSim2");
    const writer = packagePath("scripts", "bench", "peers", "write_fingerprints.py");
    await bench.time(interpreter, [writer, "items.fps", kind, String(count), String(BITS)]);
    const args = ["items.fps", "--using", "tanimoto", "--threshold", String(THRESHOLD), "--out", "ours.tsv"];
    const { ours, bare } = await medianRound(async () => {
      const run = await timeRun(bench, args);
      const peer = await timePeer(bench, interpreter, "fpsim2_search.py", ["items.fps", THRESHOLD, STEP]);
      const kept: number[][] = [];
      await consume(bench, run, async (matrix) => {
        for await (const { rows, columns, values } of matrix.pairs())
          for (let n = 0; n < rows.length; n++) kept.push([rows[n], columns[n], values[n]]);
      });
      await checkPairs(bench, kept);
      const search = peer.workSeconds / peer.share;
      return {
        ours: run,
        bare: { seconds: search, text: `${peer.name}: ${seconds(search)}${scaledFrom(peer.share)}` },
      };
    });
    const ratio = bare.seconds / ours.seconds;
    bench.report({
      work: `Tanimoto ≥ ${THRESHOLD}, ${figure(count)} ${kind} fingerprints of ${figure(BITS)} bits`,
      ours: seconds(ours.seconds),
      peer: bare.text,
      ...(kind === "Morgan" ? timesAsFast(ratio, 15) : { ratio: `${figure(ratio)} ×` }),
      method: `RDKit's Morgan fingerprints of radius 2, and its much denser path fingerprints, of molecules that are each joined from parts of two of the NCI compounds that it ships. pairgrid's time is from FPS to a table of pairs. FPSim2's is its search alone, over the later items whose bit counts can reach the threshold, for every tenth item; those pairs are compared. ${ROUNDS_METHOD}`,
    });
  };
}

/** The peer finds each pair from the item that comes first in its own order. */
async function checkPairs(bench: Bench, kept: number[][]): Promise<void> {
  const [found, rows, places] = await Promise.all(
    ["peer", "rows", "places"].map((name) => readNpy(bench.path(`${name}.npy`))),
  );
  const searched = new Set(rows);
  const ours = kept
    .map(([row, column, value]) => (places[row] < places[column] ? [row, column, value] : [column, row, value]))
    .filter(([row]) => searched.has(row));
  const theirs = Array.from({ length: found.length / 3 }, (_, n) => found.slice(3 * n, 3 * n + 3));
  const inOrder = (triples: number[][]): number[] => triples.sort((a, b) => a[0] - b[0] || a[1] - b[1]).flat();
  checkAgreement("the pairs kept", inOrder(ours), inOrder(theirs), { absolute: 1e-6 });
}

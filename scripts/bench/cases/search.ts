import { sequence } from "../../../store/matrix/stored-order.js";
import { checkAgreement, keptIn, readNpy } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, shareOf, timesAsFast } from "../case.js";
import { writeBits, writeFingerprints, writeVectors } from "../data.js";
import { kernelRate } from "../kernel-rate.js";
import { consume, type OurRun, timeRun } from "../ours.js";
import { python } from "../peers.js";
import { type PeerRun, timePeer } from "../python-peer.js";

const K = 10;

export const cases: BenchCase[] = [
  { name: "cosine-top-k", summary: "cosine top-10 of 100,000 vectors", order: 20, run: cosine },
  { name: "hamming-top-k", summary: "Hamming top-10 of 200,000 codes", order: 21, run: hamming },
  { name: "tanimoto", summary: "Tanimoto ≥ 0.7 among 200,000 fingerprints", order: 22, run: tanimoto },
];

async function cosine(bench: Bench): Promise<void> {
  const [count, dimensions] = [bench.scaled(100_000, 100), 512];
  await writeVectors(bench.path("items.npy"), count, dimensions);
  const { ours, peer } = await raceFaiss(bench, "cosine", count, 1e-5);
  bench.report({
    work: `cosine top-${K}, ${figure(count)} × ${dimensions}`,
    ours: seconds(ours.seconds),
    peer: peer.text,
    ...timesAsFast(peer.seconds / ours.seconds, 1.3),
    method:
      "Random vectors against themselves, and every row's distances are compared. Faiss's exact search has no way to use the symmetry; it runs with the quicker of two ways of threading.",
  });
  const { limits } = bench.machine;
  if (!limits) return;
  const rate = await kernelRate(bench, { using: "cosine", item: { dimensions }, side: 4096, filtered: true }, 1);
  const limit = limits.fmaPerSecond.float32 / dimensions;
  bench.report({
    work: `cosine top-${K} kernel, one core`,
    ours: pairsPerSecond(rate),
    peer: `FMA limit: ${pairsPerSecond(limit)}`,
    ...shareOf(rate / limit, 0.85),
    method:
      "The kernel alone, by CPU time, on a tile of a run's size with the filter fused in and no cell passing it. The limit is a loop of multiply-adds in registers.",
  });
}

async function hamming(bench: Bench): Promise<void> {
  const [count, bits] = [bench.scaled(200_000, 1000), 2048];
  await writeBits(bench.path("items.npy"), count, bits);
  const { ours, peer } = await raceFaiss(bench, "hamming", bench.scaled(1000, 100), 0);
  const work = `Hamming top-${K}, ${figure(count)} × ${figure(bits)} bits`;
  const method =
    "Random codes against themselves. Faiss searches for a slice of the rows, whose distances are compared, and only its search time is scaled up. Against the limit, a loop that counts bits in registers, each unordered pair counts once. The kernel shares work between pairs, so it can exceed that limit.";
  const verdict = timesAsFast(peer.seconds / ours.seconds, 25);
  bench.report({ work, ours: seconds(ours.seconds), peer: peer.text, ...verdict, method });
  const { limits, cores } = bench.machine;
  if (!limits) return;
  const [rate, limit] = [ours.status.pairs.computed / ours.seconds, (cores * limits.popcountBitsPerSecond) / bits];
  const share = shareOf(rate / limit, 0.6);
  bench.report({ work, ours: pairsPerSecond(rate), peer: `popcount limit: ${pairsPerSecond(limit)}`, ...share });
}

async function raceFaiss(
  bench: Bench,
  using: string,
  rows: number,
  absolute: number,
): Promise<{ ours: OurRun; peer: PeerRun }> {
  const interpreter = await python("faiss");
  const ours = await timeRun(bench, ["items.npy", "--using", using, "--top-k", String(K)]);
  const peer = await timePeer(bench, interpreter, "faiss_search.py", ["items.npy", using, K, rows]);
  const lists = await consume(bench, ours, (matrix) => keptIn(matrix, sequence(rows)));
  const values = lists.flat().map(({ value }) => value);
  checkAgreement("the nearest distances", values, await readNpy(bench.path("peer.npy")), { absolute });
  return { ours, peer };
}

async function tanimoto(bench: Bench): Promise<void> {
  const [count, bits, rows, threshold] = [bench.scaled(200_000, 1000), 1024, bench.scaled(400, 32), 0.7];
  const interpreter = await python("rdkit.DataStructs");
  await writeFingerprints(bench.path("items.fps"), count, bits);
  const ours = await timeRun(bench, ["items.fps", "--using", "tanimoto", "--threshold", String(threshold)]);
  const peer = await timePeer(bench, interpreter, "rdkit_tanimoto.py", ["items.fps", threshold, rows]);
  const lists = await consume(bench, ours, (matrix) => keptIn(matrix, sequence(rows)));
  const triples = lists.flatMap((kept, row) =>
    kept.sort((a, b) => a.column - b.column).flatMap(({ column, value }) => (column > row ? [row, column, value] : [])),
  );
  checkAgreement("the pairs kept", triples, await readNpy(bench.path("peer.npy")), { absolute: 1e-6 });
  bench.report({
    work: `Tanimoto ≥ ${threshold}, ${figure(count)} × ${figure(bits)} bits`,
    ours: seconds(ours.seconds),
    peer: peer.text,
    ...timesAsFast(peer.seconds / ours.seconds, 30),
    method:
      "Generated fingerprints with about 50 bits set, in families of ten; pairgrid's kernel is quicker on sparse fingerprints than on dense ones. RDKit does a slice of the rows, whose pairs are compared, and its time is scaled up to half of the matrix.",
  });
}

function pairsPerSecond(rate: number): string {
  return `${figure(rate / 1e6)} million pairs/s`;
}

import { readFile, writeFile } from "node:fs/promises";
import { sequence } from "../../../store/matrix/stored-order.js";
import { checkAgreement, readNpy, wholeRows } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsFast } from "../case.js";
import { writeGenomes, writeProteins } from "../data.js";
import { consume, timeRun } from "../ours.js";
import { debianPython, program, python } from "../peers.js";
import { timePeer } from "../python-peer.js";

const GENOME_BASES = 50_000;

interface Race {
  using: string;
  order: number;
  count: number;
  /** That the peer computes. */
  rows: number;
  interpreter(this: void): Promise<string>;
  script: string;
  target: number;
}

export const cases: BenchCase[] = [
  proteins({
    using: "levenshtein",
    order: 30,
    count: 10_000,
    rows: 150,
    interpreter: () => python("rapidfuzz"),
    script: "rapidfuzz_cdist.py",
    target: 3,
  }),
  proteins({
    using: "smith-waterman",
    order: 31,
    count: 3000,
    rows: 150,
    interpreter: () => debianPython("parasail, numpy", "python3-parasail"),
    script: "parasail_align.py",
    target: 1.5,
  }),
  { name: "mash", summary: "Mash distances of 5,000 genomes", order: 50, run: mash },
];

function proteins({ using, order, interpreter, script, target, ...size }: Race): BenchCase {
  const run = async (bench: Bench): Promise<void> => {
    const [count, rows, path] = [bench.scaled(size.count, 50), bench.scaled(size.rows, 10), await interpreter()];
    await writeProteins(bench.path("proteins.fasta"), count);
    const ours = await timeRun(bench, ["proteins.fasta", "--using", using]);
    const peer = await timePeer(bench, path, script, ["proteins.fasta", rows]);
    const values = await consume(bench, ours, (matrix) => wholeRows(matrix, sequence(rows)));
    checkAgreement("the first rows", values, await readNpy(bench.path("peer.npy")));
    bench.report({
      work: `${using}, ${figure(count)} proteins`,
      ours: seconds(ours.seconds),
      peer: peer.text,
      ...timesAsFast(peer.seconds / ours.seconds, target),
      method:
        "Generated proteins of 100 to 500 residues, in families of ten. The peer does a slice of the rows, which must agree exactly, and its time is scaled up to half of the matrix; for Smith-Waterman, parasail runs the quickest of its four exact routines with a query profile.",
    });
  };
  return { name: using, summary: `${using} on ${figure(size.count)} proteins`, order, run };
}

async function mash(bench: Bench): Promise<void> {
  const [count, path] = [bench.scaled(5000, 30), await program("mash")];
  const genomes = await writeGenomes(bench.path("genomes"), count, GENOME_BASES);
  await writeFile(bench.path("genomes.txt"), `${genomes.join("\n")}\n`);
  const ours = await timeRun(bench, ["genomes", "--using", "mash"]);
  const triangle = '"$1" triangle -p "$2" -l genomes.txt > peer.txt && sync peer.txt';
  const peer = await bench.time("sh", ["-c", triangle, "sh", path, String(bench.machine.cores)]);
  const lastLine = (await readFile(bench.path("peer.txt"), "utf8")).trimEnd().split("\n")[count];
  const lastRow = Array.from(await consume(bench, ours, (matrix) => wholeRows(matrix, [count - 1])));
  checkAgreement("the last row", lastRow.slice(0, -1), lastLine.split("\t").slice(1).map(Number), { relative: 1e-5 });
  bench.report({
    work: `mash, ${figure(count)} genomes`,
    ours: seconds(ours.seconds),
    peer: `Mash ${(await bench.time(path, ["--version"])).stdout} \`triangle\`: ${seconds(peer.seconds)}`,
    ...timesAsFast(peer.seconds / ours.seconds, 3),
    method: `Generated genomes of ${figure(GENOME_BASES)} bases, in families of ten, sketching included. Unrelated genomes share no hash, which suits pairgrid's index; the last row is compared to the digits that Mash prints.`,
  });
}

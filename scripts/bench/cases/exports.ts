import { rm, stat, writeFile } from "node:fs/promises";
import { bytesOf } from "../../../common/cells.js";
import { packagePath } from "../../../common/paths.js";
import { formatBytes } from "../../../common/units.js";
import { formatNpyHeader } from "../../../formats/npy-header.js";
import { openMatrix } from "../../../index.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsFast } from "../case.js";
import { writeVectors } from "../data.js";
import { timeRun } from "../ours.js";
import { python as peersPython } from "../peers.js";
import { timePeer } from "../python-peer.js";
import { medianRound, ROUNDS_METHOD } from "../rounds.js";

const SAME_TABLES = packagePath("scripts", "bench", "peers", "same_tables.py");
const TOP_K = 10;

export const cases: BenchCase[] = [
  {
    name: "exports",
    summary: "Parquet and text exports against pyarrow",
    order: 47,
    memoryBytes: 1e9,
    run: exportBoth,
  },
];

async function exportBoth(bench: Bench): Promise<void> {
  const python = await peersPython("pyarrow");
  const [side, count] = [bench.scaled(5000, 20), bench.scaled(400_000, 100)];
  await writeVectors(bench.path("few.npy"), side, 16);
  await timeRun(bench, ["few.npy", "--using", "euclidean", "--name", "dense", "--out", "dense.npy"]);
  await writeVectors(bench.path("many.npy"), count, 3);
  await timeRun(bench, ["many.npy", "--using", "euclidean", "--name", "filtered", "--top-k", String(TOP_K)]);
  await savePairs(bench, "filtered");
  const matrices = [
    { name: "dense", items: side, text: "csv", work: `${figure(side)}² cells` },
    { name: "filtered", items: count, text: "tsv", work: `the top ${TOP_K} of ${figure(count)} items` },
  ];
  for (const { name, items, text, work } of matrices) {
    for (const ending of ["parquet", text]) {
      const files = [`ours.${ending}`, `peer.${ending}`];
      const { ours, bare } = await medianRound(async () => {
        for (const file of files) await rm(bench.path(file), { force: true });
        return {
          ours: await bench.pairgrid(["export", name, "--out", files[0]]),
          bare: await timePeer(bench, python, "pyarrow_write.py", [name, items, files[1]]),
        };
      });
      await bench.time(python, [SAME_TABLES, ...files]);
      const [mine, theirs] = await Promise.all(files.map((file) => stat(bench.path(file))));
      bench.report({
        work: `export of ${work} to .${ending}`,
        ours: `${seconds(ours.seconds)}, ${formatBytes(mine.size)}`,
        peer: `${bare.text}, ${formatBytes(theirs.size)}`,
        ...timesAsFast(bare.seconds / ours.seconds, 1),
        method: `The whole export command, against a script that maps the same values, already in order, from .npy files and writes them with pyarrow's default threads. Parquet has dictionaries and Snappy for the ids, plain values and no statistics on both sides. Both files are fsynced, and their tables must be equal. ${ROUNDS_METHOD}`,
      });
    }
  }
}

async function savePairs(bench: Bench, name: string): Promise<void> {
  const parts = { rows: [] as Buffer[], columns: [] as Buffer[], values: [] as Buffer[] };
  const keys = ["rows", "columns", "values"] as const;
  for await (const batch of (await openMatrix(await bench.workspace(), name)).pairs())
    for (const key of keys) parts[key].push(Buffer.from(bytesOf(batch[key])));
  for (const key of keys) {
    const bytes = Buffer.concat(parts[key]);
    await writeFile(bench.path(`${key}.npy`), [
      formatNpyHeader(key === "values" ? "f4" : "i4", [bytes.length / 4]),
      bytes,
    ]);
  }
}

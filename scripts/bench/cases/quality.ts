import { readFile, writeFile } from "node:fs/promises";
import { formatBytes, formatCount } from "../../../common/units.js";
import { heatMap, type QualityResult } from "../../../index.js";
import type { Bench } from "../bench.js";
import { type BenchCase, seconds, timesAsFast } from "../case.js";
import { python } from "../peers.js";

/** Noisy copies of each subject's vector, in random order, so that genuine and impostor scores overlap. */
const MAKE_ITEMS = `
import sys, numpy as np
items, subjects = map(int, sys.argv[1:])
random = np.random.default_rng(1)
labels = random.permutation(items) % subjects
np.save("items.npy", (random.normal(size=(subjects, 32))[labels] + random.normal(size=(items, 32))).astype("f4"))
np.savetxt("labels.csv", labels, "%d", header="label", comments="")`;

const ROC_CURVE = `
import json, time, numpy as np
from sklearn.metrics import auc, roc_curve
labels = np.loadtxt("labels.csv", int, skiprows=1)
genuine = np.concatenate([labels[row + 1:] == label for row, label in enumerate(labels)])
scores = -np.load("scores.npy")
start = time.perf_counter()
fmr, tmr, _ = roc_curve(genuine, scores)
print(json.dumps({"seconds": time.perf_counter() - start, "auc": auc(fmr, tmr)}))`;

const NOTE_PEAK = `process.on("exit", () => require("fs").writeFileSync("peak", String(1024 * process.resourceUsage().maxRSS)));`;

export const cases: BenchCase[] = [
  {
    name: "quality",
    memoryBytes: 4e9,
    summary: "quality on 10,000 items, against scikit-learn's roc_curve",
    order: 210,
    async run(bench) {
      const items = bench.scaled(10_000, 100);
      const peerPython = await python("sklearn");
      const ours = await timeQuality(bench, items);
      await bench.pairgrid(["export", "scores", "--out", "scores.npy", "--format", "condensed"]);
      const peer: { seconds: number; auc: number } = JSON.parse(
        (await bench.time(peerPython, ["-c", ROC_CURVE])).stdout,
      );
      if (!(Math.abs(peer.auc - Number(ours.auc)) < 1e-9))
        throw new Error(`the AUC is ${ours.auc}, and scikit-learn's ${peer.auc}`);
      bench.report({
        work: `quality, ${formatCount(items, "item")}`,
        ours: seconds(ours.seconds),
        peer: `scikit-learn's roc_curve: ${seconds(peer.seconds)}`,
        ...timesAsFast(peer.seconds / ours.seconds, 5),
        method:
          "The whole quality command, with ranks and intervals, against the roc_curve call alone on scores that are " +
          "already in memory. Ten items a subject; the two AUCs agree to 1e-9.",
      });
    },
  },
  {
    name: "quality-large",
    summary: "the memory of quality on 60,000 items, and their heat map (needs 7.2 GB of disk)",
    order: 211,
    onlyWhenNamed: true,
    async run(bench) {
      const items = bench.scaled(60_000, 100);
      const ours = await timeQuality(bench, items);
      bench.report({
        work: `quality, ${formatCount(items, "item")}`,
        ours: `${formatBytes(ours.peakBytes)} in ${seconds(ours.seconds)}`,
        target: "< 1 GB",
        met: ours.peakBytes < 1e9,
        method: "The peak resident memory of the quality command. The catalog is another process.",
      });
      const start = performance.now();
      await heatMap(await bench.workspace(), { matrix: "scores", width: 512, height: 512, sample: true });
      const taken = (performance.now() - start) / 1000;
      bench.report({
        work: `sampled heat map, ${formatCount(items, "item")}`,
        ours: seconds(taken),
        target: "< 1 s",
        met: taken < 1,
      });
    },
  },
];

async function timeQuality(
  bench: Bench,
  items: number,
): Promise<{ seconds: number; peakBytes: number; auc: number | null }> {
  await bench.time(await python("numpy"), ["-c", MAKE_ITEMS, String(items), String(Math.ceil(items / 10))]);
  await bench.pairgrid(["run", "items.npy", "--using", "euclidean", "--name", "scores"]);
  await writeFile(bench.path("note-peak.cjs"), NOTE_PEAK);
  const env = { NODE_OPTIONS: "--require ./note-peak.cjs" };
  const timed = await bench.pairgrid<QualityResult[]>(["quality", "scores", "--labels", "labels.csv"], { env });
  return {
    seconds: timed.seconds,
    peakBytes: Number(await readFile(bench.path("peak"), "utf8")),
    auc: timed.json[0].auc,
  };
}

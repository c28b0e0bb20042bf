import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../../common/paths.js";
import { exportMatrix, heatMap, openWorkspace, type QualityResult, run, type Workspace } from "../../../index.js";

export interface QualityBenchOptions {
  /** A Python with NumPy and scikit-learn. */
  python?: string;
  items?: number;
  /** By default, one for every ten items. */
  subjects?: number;
  using?: string;
  /** Also time `roc_curve`, which needs about 35 bytes of memory per pair. */
  baseline?: boolean;
}

interface Timing {
  seconds: number;
  cpuSeconds: number;
}

/** Of the whole `pairgrid quality` command, with its intervals and ranks, and with the catalog already running. */
export interface QualityFigures extends Timing {
  /** Of the command's process. */
  peakBytes: number;
  auc: number | null;
  sampledHeatMapSeconds: number;
  /** Of the call alone, with the scores and labels already in memory. */
  rocCurve?: Timing & { auc: number };
}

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
wall, cpu = time.perf_counter(), time.process_time()
fmr, tmr, _ = roc_curve(genuine, scores)
print(json.dumps({"seconds": time.perf_counter() - wall, "cpuSeconds": time.process_time() - cpu, "auc": auc(fmr, tmr)}))`;

const PRINT_USAGE =
  'data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))';

/** 60,000 items need 7.2 GB in the temporary folder. */
export async function measureQuality(options: QualityBenchOptions = {}): Promise<QualityFigures> {
  const { python = "python3", items = 10_000, subjects = items / 10, using = "euclidean", baseline = true } = options;
  const cwd = await mkdtemp(join(tmpdir(), "pairgrid-bench-"));
  const workspace = await openWorkspace({ home: join(cwd, ".pairgrid"), databaseUrl: "" });
  try {
    await execa(python, ["-c", MAKE_ITEMS, String(items), String(subjects)], { cwd });
    await run(workspace, { a: join(cwd, "items.npy"), using, name: "scores" });
    const figures = await timeQuality(workspace, cwd);
    if (!baseline) return figures;
    await exportMatrix(workspace, "scores", { out: join(cwd, "scores.npy"), format: "condensed" });
    const rocCurve = JSON.parse((await execa(python, ["-c", ROC_CURVE], { cwd })).stdout);
    if (!(Math.abs(rocCurve.auc - Number(figures.auc)) < 1e-9)) {
      throw new Error(`the AUC is ${figures.auc}, and scikit-learn's ${rocCurve.auc}`);
    }
    return { ...figures, rocCurve };
  } finally {
    await workspace.close();
    await rm(cwd, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function timeQuality(workspace: Workspace, cwd: string): Promise<QualityFigures> {
  const command = [packagePath("dist", "pairgrid.main.js"), "quality", "scores", "--labels", "labels.csv", "--json"];
  const env = { PAIRGRID_HOME: workspace.home, PAIRGRID_DATABASE_URL: "" };
  const { stdout, stderr, durationMs } = await execa(process.execPath, ["--import", PRINT_USAGE, ...command], {
    cwd,
    env,
  });
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.split("\n").at(-1) ?? "");
  const [{ auc }]: QualityResult[] = JSON.parse(stdout);
  const start = performance.now();
  await heatMap(workspace, { matrix: "scores", width: 512, height: 512, sample: true });
  return {
    seconds: durationMs / 1000,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakBytes: usage.maxRSS * 1024,
    auc,
    sampledHeatMapSeconds: (performance.now() - start) / 1000,
  };
}

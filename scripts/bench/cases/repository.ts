import { randomFillSync } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { rm, truncate, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { newId } from "../../../common/ids.js";
import { packagePath } from "../../../common/paths.js";
import { formatBytes, formatCount } from "../../../common/units.js";
import {
  type AuditReport,
  addNode,
  type ImportResult,
  openWorkspace,
  type SelectResult,
  selectSet,
} from "../../../index.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsFast, timesAsLong } from "../case.js";
import { withPostgres } from "../postgres.js";

const FILE_BYTES = 30_000;
const NODES = ["a", "b", "c"];
/** Each with the rows that it holds for. */
const CONDITIONS: Record<string, (row: number) => boolean> = {
  "sensor = 'camera7' AND quality >= 90": (n) => n % 20 === 7 && n % 97 >= 90,
  "sensor = 'camera7' AND quality >= 50": (n) => n % 20 === 7 && n % 97 >= 50,
};
const COMMAND = packagePath("dist", "pairgrid.main.js");

export const cases: BenchCase[] = [
  { name: "repository", summary: "import and audit of 50,000 files on three nodes", order: 200, run: importAndAudit },
  { name: "selection", summary: "a selection from a million records", order: 201, run: selection },
  { name: "large-file", summary: "memory for a 10 GB file", order: 202, onlyWhenNamed: true, run: largeFile },
];

async function importAndAudit(bench: Bench): Promise<void> {
  const count = bench.scaled(50_000);
  const bytes = Buffer.alloc(FILE_BYTES);
  const rows = Array.from({ length: count }, (_, index) => {
    const [subject, shot] = [`s${Math.floor(index / 100)}`, index % 100];
    if (shot === 0) mkdirSync(bench.path("source", subject), { recursive: true });
    writeFileSync(bench.path("source", subject, `${shot}.bin`), randomFillSync(bytes));
    return `${subject}/${shot}.bin,${subject},${shot}\n`;
  });
  await writeFile(bench.path("source", "table.csv"), `file,subject,shot\n${rows.join("")}`);
  for (const name of NODES) await addNode(await bench.workspace(), { name, location: bench.path("nodes", name) });

  // The copies stay until the end: ext4 is slow to make files just after many have been deleted.
  const copied = await bench.time("sh", ["-c", "for n in 1 2 3; do cp -r source copy$n || exit; done; sync"]);
  const imported = await bench.pairgrid<ImportResult>(["import", "scans", "source/table.csv"]);
  if (imported.json.added !== count || imported.json.underReplicated > 0) throw new Error("the import is incomplete");
  const files = `${formatCount(count, "file")} of 30 KB`;
  bench.report({
    work: `import ${files}, three replicas`,
    ours: seconds(imported.seconds),
    peer: `three cp -r and a sync: ${seconds(copied.seconds)}`,
    ...timesAsLong(imported.seconds / copied.seconds, 1.5),
    method: "Three folder nodes on one disk, and the embedded catalog.",
  });

  const sums = `find nodes -path '*/objects/*' -type f | xargs -P ${availableParallelism()} -n 1000 sha256sum >/dev/null`;
  await bench.time("sh", ["-c", "find nodes -type f -exec cat {} + >/dev/null"]);
  const summed = await bench.time("sh", ["-c", sums]);
  const audited = await bench.pairgrid<AuditReport>(["audit"]);
  if (audited.json.checked !== count || !audited.json.healthy) throw new Error("the audit is not clean");
  bench.report({
    work: `audit ${files}, three replicas`,
    ours: seconds(audited.seconds),
    peer: `sha256sum on every core: ${seconds(summed.seconds)}`,
    ...timesAsFast(summed.seconds / audited.seconds, 0.8),
    method: "Both read the replicas from the page cache. The audit also lists the nodes for orphans.",
  });
}

async function selection(bench: Bench): Promise<void> {
  const count = bench.scaled(1_000_000, 1000);
  const rows = Array.from({ length: count }, (_, n) => `r${n},one.bin,s${n % 5000},camera${n % 20},${n % 97}\n`);
  await writeFile(bench.path("one.bin"), "one");
  await writeFile(bench.path("table.csv"), `id,file,subject,sensor,quality\n${rows.join("")}`);
  await withPostgres(async (url) => {
    const pairgrid = (...args: string[]): ReturnType<Bench["time"]> =>
      bench.time(process.execPath, [COMMAND, ...args, "--json"], { env: { PAIRGRID_DATABASE_URL: url } });
    await pairgrid("import", "scans", "table.csv");
    const workspace = await openWorkspace({ home: bench.path(".pairgrid"), databaseUrl: url });
    const ways: Record<string, (where: string) => Promise<[SelectResult, seconds: number]>> = {
      async "the library's call"(where) {
        const startedAt = performance.now();
        const result = await selectSet(workspace, { name: newId(), from: "scans", where });
        return [result, (performance.now() - startedAt) / 1000];
      },
      async "the whole command"(where) {
        const timed = await pairgrid("select", newId(), "--from", "scans", "--where", where);
        return [JSON.parse(timed.stdout), timed.seconds];
      },
    };
    try {
      // The server would otherwise do it beside the first selections.
      await (await workspace.catalog()).query("VACUUM collections.scans");
      for (const [where, holds] of Object.entries(CONDITIONS)) {
        const wanted = rows.filter((_, n) => holds(n)).length;
        for (const [way, select] of Object.entries(ways)) {
          const tries = [await select(where), await select(where), await select(where)];
          if (tries.some(([{ members }]) => members !== wanted)) throw new Error("the selection is wrong");
          const [, median] = tries.map(([, taken]) => taken).sort((a, b) => a - b);
          bench.report({
            work: `select ${figure(wanted)} of ${formatCount(count, "record")}, ${way}`,
            ours: seconds(median),
            target: "< 1 s",
            met: median < 1,
            method:
              "Found and saved as a set, on a server catalog with no index on the condition; the median of three.",
          });
        }
      }
    } finally {
      await workspace.close();
    }
  });
}

async function largeFile(bench: Bench): Promise<void> {
  const peaks: number[] = [];
  const sizes = [bench.scaled(1e9), bench.scaled(1e10)];
  for (const size of sizes) {
    await writeFile(bench.path("large.bin"), "");
    await truncate(bench.path("large.bin"), size);
    await writeFile(bench.path("large.csv"), "file\nlarge.bin\n");
    peaks.push(Math.max(await peakOf(bench, ["import", "large", "large.csv"]), await peakOf(bench, ["audit"])));
    await bench.pairgrid(["delete", "large", "--yes"]);
    await rm(bench.path("large.bin"));
  }
  bench.report({
    work: `import and audit one file of ${figure(sizes[1] / 1e9)} GB`,
    ours: formatBytes(peaks[1]),
    peer: `a tenth of the size: ${formatBytes(peaks[0])}`,
    ratio: `${figure(peaks[1] / peaks[0])} ×`,
    target: "≤ 1.2 ×",
    met: peaks[1] <= 1.2 * peaks[0],
    method: "The command's peak resident memory.",
  });
}

async function peakOf(bench: Bench, args: string[]): Promise<number> {
  const probe = bench.path("peak.cjs");
  const report = `fs.writeFileSync("peak", fs.readFileSync("/proc/self/status"))`;
  await writeFile(probe, `const fs = require("fs"); process.on("exit", () => ${report});`);
  await bench.pairgrid(args, { env: { NODE_OPTIONS: `--require "${probe}"` } });
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(bench.path("peak"), "utf8"))?.[1]);
}

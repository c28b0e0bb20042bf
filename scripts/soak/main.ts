import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { execa } from "execa";
import { table } from "../../cli/table.js";
import { messageOf } from "../../common/errors.js";
import { formatSeconds } from "../../common/units.js";
import { Dice } from "./dice.js";
import { FAULTS, type FaultKind, signal } from "./faults.js";
import { runMarathon } from "./marathon.js";
import { Site } from "./site.js";
import { Trial, until } from "./trial.js";
import { type Workload, writeWorkloads } from "./workloads.js";

const KINDS = Object.keys(FAULTS) as FaultKind[];
const MOST_FAULTS_A_RUN = 5;
/** The marathon must outlast the run that is under way when the time is up. */
const SPARE_SECONDS = 600;

const command = new Command("npm run soak --")
  .description("Repeat real runs under random faults, and hold each result to the bytes of an undisturbed run.")
  .option("--minutes <n>", "go on for this long, and until every fault and workload has had its turn", Number, 30)
  .option("--seed <text>", "fixes the order of the faults, though not the moments at which they strike", "1")
  .parse();
const { minutes, seed } = command.opts<{ minutes: number; seed: string }>();
if (!(minutes >= 0 && Number.isFinite(minutes))) command.error("error: --minutes must be a number");

const struck = new Map<FaultKind, number>();
const matched = new Map<string, number>();
const endured = new Map<string, number>();
const expected = new Map<string, Buffer>();
const root = await mkdtemp(join(tmpdir(), "pairgrid-soak-"));
await execa("mount", ["-t", "tmpfs", "tmpfs", root]);
await execa("mount", ["-t", "tmpfs", "tmpfs", "/dev/shm"]);
const scratch = join(root, "scratch");
await mkdir(scratch);
process.env.TMPDIR = scratch;
process.env.XDG_STATE_HOME = join(root, "state");
const sites = await Promise.all(["sprints", "marathon"].map((name) => Site.create(join(root, name))));

const passed = await soak().catch((error: unknown) => {
  console.error(`FAILED with seed ${seed}: ${messageOf(error)}`);
  return false;
});
// A catalog that is asked to stop removes its socket, which lies outside the soak's disks.
for (const site of sites) signal(site.catalogPid, "SIGTERM");
if (passed) await until("the catalogs to stop", async () => sites.every((site) => !site.catalogPid));
await execa("umount", ["--lazy", root]);
await rm(root, { recursive: true });
process.exit(passed ? 0 : 1);

async function soak(): Promise<boolean> {
  const { sprints, marathon } = await writeWorkloads(root, minutes * 60 + SPARE_SECONDS);
  const [site, calmSite] = sites;
  for (const workload of [...sprints, marathon]) {
    const trial = await Trial.start(calmSite, workload);
    expected.set(workload.name, await trial.finish());
    if (workload.bounded && !trial.log.includes("bounds ruled out")) throw new Error(`${trial.name} skipped no tile`);
  }

  const startedAt = performance.now();
  const long = await Trial.start(calmSite, marathon);
  const stop = new AbortController();
  const [readings] = await Promise.all([
    runMarathon(long, new Dice(`marathon ${seed}`), stop.signal, (kind) => countFault(long, kind)),
    runSprints(site, sprints, startedAt + minutes * 60_000).then(() => stop.abort()),
  ]);
  await check(long);
  const litter = [...(await readdir(scratch)), ...(await readdir("/dev/shm"))];

  const rows = (counts: Map<string, number>): string[][] =>
    [...counts].sort(([a], [b]) => a.localeCompare(b)).map(([key, n]) => [key, String(n)]);
  const tables = [
    table(["fault", "times"], rows(struck)),
    table(
      ["workload", "equal to the undisturbed run", "faults"],
      rows(matched).map(([name, n]) => [name, n, String(endured.get(name) ?? 0)]),
    ),
    table(
      ["long-lived process", "memory", "open files", ""],
      readings.map(({ row }) => row),
    ),
    `Temporary files left: ${litter.join(", ") || "none"}`,
  ];
  const sound = readings.every(({ flat }) => flat) && litter.length === 0;
  const took = formatSeconds((performance.now() - startedAt) / 1000);
  console.log([...tables, `${sound ? "Passed" : "FAILED"} with seed ${seed}, after ${took}.`].join("\n\n"));
  return sound;
}

/** Faults and workloads are dealt from shuffled decks, so that each comes once before any comes twice. */
async function runSprints(site: Site, workloads: Workload[], end: number): Promise<void> {
  const [order, dice] = [new Dice(`order ${seed}`), new Dice(seed)];
  const faults = order.shuffle(KINDS);
  let dealt = 0;
  const wanted = (): boolean => dealt < KINDS.length || performance.now() < end;
  for (let round = 0; wanted(); round++) {
    for (const workload of dice.shuffle(workloads)) {
      if (round > 0 && !wanted()) return;
      const trial = await Trial.start(site, workload);
      for (let left = 1 + dice.below(MOST_FAULTS_A_RUN); left > 0 && wanted(); ) {
        const now = await trial.working();
        if (!now) break;
        if (dealt === faults.length) faults.push(...order.shuffle(KINDS));
        const kind = faults[dealt];
        if (!(await FAULTS[kind](trial, now, dice))) continue;
        console.error(`${workload.name}: ${kind}`);
        countFault(trial, kind);
        dealt++;
        left--;
        await sleep(dice.below(500));
      }
      await check(trial);
    }
  }
}

async function check(trial: Trial): Promise<void> {
  const { name } = trial;
  if (!expected.get(name)?.equals(await trial.finish())) throw new Error(`${name} differs from the undisturbed run`);
  console.error(`${name}: equal, after ${trial.resumes} resumes`);
  count(matched, name);
}

function countFault({ name }: Trial, kind: FaultKind): void {
  count(struck, kind);
  count(endured, name);
}

function count<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

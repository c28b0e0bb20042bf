import { formatBytes } from "../../../common/units.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds, timesAsFast } from "../case.js";
import { Network } from "../cluster/network.js";
import { FILE_BYTES, holdsEverything, masterCopies, type SpreadOptions, SpreadRun } from "../cluster/spread-run.js";
import { program, Unavailable } from "../peers.js";

const WORKERS = 16;
const MEGABITS = 32;
const MOST_COPIES = 3;

export const cases: BenchCase[] = [{ name: "tree", summary: "the spanning tree, to 16 workers", order: 46, run: tree }];

async function tree(bench: Bench): Promise<void> {
  if (process.getuid?.() !== 0) throw new Unavailable("network namespaces need root");
  await program("ip", "iproute2");
  const files = bench.scaled(48, 16);
  const ours = await onNetwork(bench, { name: "tree", files, gated: true }, async (run) => {
    const first = await run.until(({ workers }) => workers.length > 0);
    const last = await run.until(
      (now) => now.workers.filter((worker) => holdsEverything(worker, now)).length === WORKERS,
    );
    return { seconds: last.elapsedSeconds - first.elapsedSeconds, copies: masterCopies(await run.finish()) };
  });
  // A worker without peers fetches only for its leases, so each needs many to keep the master sending.
  const star = { name: "star", files, gated: true, peersBlocked: true, cores: Math.ceil(files / 3) };
  const alone = await onNetwork(bench, star, async (run) => {
    // By the second copy the workers have given up on their peers, and keep the master's link full.
    const from = await run.until((now) => masterCopies(now) >= 2);
    const to = await run.until((now) => masterCopies(now) >= 4);
    return (WORKERS * (to.elapsedSeconds - from.elapsedSeconds)) / (masterCopies(to) - masterCopies(from));
  });
  const link = (WORKERS * files * FILE_BYTES * 8) / (MEGABITS * 1e6);
  const work = `${formatBytes(files * FILE_BYTES)} to ${WORKERS} workers`;
  bench.report({
    work,
    ours: seconds(ours.seconds),
    peer: `the master alone: ${seconds(alone)}, scaled from 2 copies; its link's limit: ${seconds(link)}`,
    ...timesAsFast(Math.min(alone, link) / ours.seconds, 4),
    method: `Real workers in network namespaces, on links shaped to ${MEGABITS} Mbit/s, timed from the first worker's arrival until the last holds every block. The master alone is the same run with the peers blocked and enough leases to fill its link, timed while it sends its third and fourth copies; the ratio is to the lesser of that and the link's limit.`,
  });
  bench.report({
    work: `${work}: sent by the master`,
    ours: `${figure(ours.copies)} × the data`,
    target: `≤ ${MOST_COPIES} ×`,
    met: ours.copies <= MOST_COPIES,
  });
}

async function onNetwork<Value>(
  bench: Bench,
  options: SpreadOptions,
  measure: (run: SpreadRun) => Promise<Value>,
): Promise<Value> {
  const network = await Network.create(WORKERS + 1, MEGABITS);
  try {
    const run = await SpreadRun.start(await bench.workspace(), network, options);
    return await measure(run).finally(() => run.stop());
  } finally {
    await network.close();
  }
}

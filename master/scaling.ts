import { dirname } from "node:path";
import * as z from "zod";
import { failure, inputError } from "../common/errors.js";
import { MOST_WORKERS } from "../common/limits.js";
import { formatCount } from "../common/units.js";
import { resolvePool } from "../scheduler-adapters/resolve-pool.js";
import type { Tile } from "../store/matrix/tile.js";
import { isRestricted } from "../store/run-folder/own-run.js";
import { answerRequests } from "../store/run-folder/requests.js";
import { loadSettings } from "../workspace/settings.js";
import type { Workspace } from "../workspace/workspace.js";
import { checkUse, checkWrap, sharedWrap, spellPools } from "./choose-pool.js";
import type { Dispatcher } from "./dispatcher.js";
import { hasLargeFiles } from "./inputs/pack.js";
import type { PoolUse } from "./options.js";
import type { Run } from "./run.js";
import type { Supply } from "./supply.js";

const requestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("scale"), pool: z.string(), workers: z.int().min(0).max(MOST_WORKERS) }),
  /** Is answered with the ticket of a pool whose pilots are started by hand. */
  z.object({ type: z.literal("ticket"), pool: z.string(), trusted: z.boolean() }),
]);
export type PoolRequest = z.infer<typeof requestSchema>;

/** Lets other commands change a live run's pools. A request waits until the run needs workers. */
export function takeRequests(workspace: Workspace, run: Run): void {
  let busy: Promise<void> | undefined;
  const look = (): void => {
    const { dispatcher } = run;
    if (!dispatcher || busy) return;
    const scaling = new Scaling(workspace, run, dispatcher);
    busy = answerRequests(run.epoch, (request) => scaling.obey(requestSchema.parse(request)))
      // The asker has withdrawn, or the disk is full, which the run meets by itself.
      .catch(() => undefined)
      .finally(() => (busy = undefined));
  };
  run.on("tick", look);
  run.on("closing", () => run.off("tick", look));
  run.on("ended", (_, pending) => busy && pending.push(busy));
}

class Scaling {
  constructor(
    private readonly workspace: Workspace,
    private readonly run: Run,
    private readonly dispatcher: Dispatcher<Tile>,
  ) {}

  async obey(request: PoolRequest): Promise<string | undefined> {
    const { workspace, run } = this;
    // The pool may have been written into the settings since the run began.
    const current = { settings: await loadSettings(dirname(workspace.home)) };
    const restricted = await isRestricted(workspace, run.stored.folder);
    const open = this.dispatcher.supplies.find(({ pool, isOpen }) => isOpen && pool.name === request.pool);
    const pool = open?.pool ?? resolvePool(request.pool, current.settings.pools);
    const use = { pool, cores: run.options.cores };
    if (request.type === "ticket") {
      if (restricted && !request.trusted && !pool.trusted) {
        throw inputError(
          `the data of ${run.stored.matrix.name} is restricted, and whoever has the folder can fetch it`,
          "Add --trusted if every host that will start it may hold that data.",
        );
      }
      if (!pool.byHand) throw inputError(`the pool ${pool.name} starts its own pilots`);
      return (open ?? (await this.#open(use))).ticket;
    }
    const { workers } = request;
    if (workers > 0) checkUse(current, { pool, workers }, restricted);
    if (workers === 0) await open?.drain().then(() => open.close());
    else if (open) open.resize(workers);
    else await this.#open({ ...use, workers });
    run.emit("detail", `the pool ${pool.name} is scaled to ${formatCount(workers, "worker")}`);
    await this.#recordPools();
    await run.epoch.refreshStatus(run.progress.status());
    return undefined;
  }

  async #open(use: PoolUse): Promise<Supply> {
    const { run, dispatcher } = this;
    const { name } = run.stored.matrix;
    if (!use.pool.local && run.isLocal && run.inputs.sides.some(({ set }) => hasLargeFiles(set))) {
      throw inputError(
        `${name} reads its large files where they lie, which only this machine can do`,
        `Cancel it, and then give "pairgrid resume ${name} --pool ${run.poolNames},${use.pool.name}". Nothing is lost.`,
      );
    }
    // The workers are told the wrap of the first pools, whatever the new one has.
    const wrap = sharedWrap(run.pools, run.inputs.comparison);
    checkWrap({ name: run.pools[0].pool.name, wrap }, use.pool, run.inputs.comparison);
    await run.epoch.amend({ opened: [...dispatcher.supplies, use].map(({ pool }) => pool.name) });
    const [supply] = await dispatcher.open([use]);
    await supply.started;
    if (supply.loss !== undefined) throw failure(`the pool ${use.pool.name} gives no pilots: ${supply.loss}`);
    return supply;
  }

  /** For `resume`, which needs a pool that gives workers. A folder of pilots does not outlive its master. */
  async #recordPools(): Promise<void> {
    const { pools, options, epoch } = this.run;
    const wasNamed = ({ pool }: Supply): boolean => pools.some((use) => use.pool.name === pool.name);
    const kept = this.dispatcher.latestSupplies
      .filter((supply) => (supply.isOpen || supply.loss !== undefined) && (!supply.pool.byHand || wasNamed(supply)))
      .map(({ pool, count }) => ({ pool, workers: count.fixed }));
    if (kept.length > 0) await epoch.amend({ pool: spellPools(kept, options.workers) });
  }
}

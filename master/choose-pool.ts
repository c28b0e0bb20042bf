import { inputError } from "../common/errors.js";
import { MOST_WORKERS } from "../common/limits.js";
import { formatCount } from "../common/units.js";
import type { Comparison } from "../functions/definition.js";
import type { Pool } from "../scheduler-adapters/pool.js";
import { resolvePool } from "../scheduler-adapters/resolve-pool.js";
import type { Workspace } from "../workspace/workspace.js";
import { checkMasterJobPool } from "./master-job.js";
import type { LaunchOptions, PoolUse } from "./options.js";

type HasSettings = Pick<Workspace, "settings">;

/** The pools of a run, from a list like `campus:40,osg`. A master job goes to the first. */
export function choosePools(workspace: HasSettings, options: LaunchOptions, restricted: boolean): PoolUse[] {
  const { pool: text = "local", cores, masterJob } = options;
  const tables = workspace.settings.pools;
  const uses = (tables.has(text) ? [text] : text.split(",")).map((entry) => {
    const [, name = entry.trim(), size] = (!tables.has(entry) && /^\s*(.*):(\d+)\s*$/.exec(entry)) || [];
    const pool = resolvePool(name, tables);
    const workers = size === undefined ? (pool.byHand ? undefined : options.workers) : Number(size);
    if (size !== undefined && !(Number(size) >= 1 && Number(size) <= MOST_WORKERS))
      throw inputError(`"${entry}": a pool takes 1 to ${formatCount(MOST_WORKERS, "worker")}`);
    return checkUse(workspace, { pool, workers, cores }, restricted);
  });
  const names = uses.map(({ pool }) => pool.name);
  const twice = names.find((name, place) => names.indexOf(name) < place);
  if (twice) throw inputError(`the pool ${twice} is named twice`);
  if (masterJob) checkMasterJobPool(uses[0].pool);
  return uses;
}

/** As `choosePools` reads them. */
export function spellPools(uses: Pick<PoolUse, "pool" | "workers">[], usual?: number): string {
  return uses.map(({ pool, workers = usual }) => (workers === usual ? pool.name : `${pool.name}:${workers}`)).join(",");
}

export function withoutSizes(pools: string): string {
  return pools.replace(/:\d+(?=\s*(,|$))/g, "");
}

/** For work that has one pool, and starts its own pilots. */
export function choosePool(workspace: HasSettings, options: LaunchOptions, restricted: boolean): Pool {
  const [{ pool }] = choosePools(workspace, options, restricted);
  if (pool.name === (options.pool ?? "local") && !pool.byHand) return pool;
  throw inputError(`only a run can use "${options.pool}"`, "Name one pool that starts its own pilots.");
}

/** Where a run's function is tried: the first of its pools that can be asked for a pilot. */
export function trialUse(workspace: HasSettings, options: LaunchOptions, restricted: boolean): PoolUse {
  const own = choosePools(workspace, options, restricted).find(({ pool }) => !pool.byHand);
  return own ?? choosePools(workspace, {}, false)[0];
}

/** A pool of pilots that are started by hand gets no data before a folder is made for it, which is checked then. */
export function checkUse({ settings }: HasSettings, use: PoolUse, restricted: boolean): PoolUse {
  const { pool, workers } = use;
  const { name } = pool;
  if (restricted && !pool.trusted && !pool.byHand) {
    throw inputError(`the data is restricted, and the pool ${name} is not trusted`, "Use a pool with trusted = true.");
  }
  if (pool.byHand && workers) {
    throw inputError(
      `the pilots of the pool ${name} are started by hand, so their number cannot be set`,
      'Start as many as you like from the folder that "pairgrid pilot" writes.',
    );
  }
  const limit = settings.pools.get(name)?.values.max_workers;
  if (workers !== undefined && limit !== undefined && workers > pool.maxWorkers) {
    throw inputError(
      `the pool ${name} allows ${formatCount(pool.maxWorkers, "worker")}, not ${workers}`,
      "Ask for fewer, or raise its max_workers.",
    );
  }
  return use;
}

/** The one wrap that all these pools put round the function. Pilots that are started by hand take the others'. */
export function sharedWrap(uses: Pick<PoolUse, "pool">[], comparison: Comparison): string | undefined {
  const [first, ...others] = uses.map(({ pool }) => pool).filter(setsWrap);
  for (const pool of others) checkWrap(first, pool, comparison);
  return first?.wrap;
}

function setsWrap({ byHand, wrap }: Pool): boolean {
  return !byHand || wrap !== undefined;
}

/** Refuses a pool that would put another wrap round the function than the first does. */
export function checkWrap(first: Pick<Pool, "name" | "wrap">, pool: Pool, { spec }: Comparison): void {
  if (!setsWrap(pool) || pool.wrap === first.wrap) return;
  if (spec.kind === "builtin" || spec.kind === "module" || spec.wrap) return;
  throw inputError(
    `the pools ${first.name} and ${pool.name} differ in their wrap, so the function could differ between them`,
    "Give them the same wrap, and put what differs in each one's setup.",
  );
}

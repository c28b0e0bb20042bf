import { access, constants, statfs } from "node:fs/promises";
import { parse } from "node:path";
import { checkName, claimDataset, nameInUse } from "../../catalog/datasets.js";
import { inputError, PairgridError } from "../../common/errors.js";
import { newId } from "../../common/ids.js";
import { formatBytes } from "../../common/units.js";
import { nativeKernel } from "../../functions/builtin/addon.js";
import { MANIFEST_FORMAT, type Manifest } from "../../master/run-folder/manifest.js";
import { RunFolder } from "../../master/run-folder/run-folder.js";
import { sequence } from "../../store/matrix/stored-order.js";
import type { Workspace } from "../workspace.js";
import { choosePool } from "./execution/pool.js";
import { planReuse } from "./execution/reuse-plan.js";
import { checkOut } from "./export-matrix.js";
import { findRun, register, runPath } from "./find-run.js";
import { closeIntakes, digestOf } from "./inputs/intake.js";
import { launch } from "./launch.js";
import { nearestFolder } from "./measure-store.js";
import { checkOptions, type RunOptions, type RunResult } from "./options.js";
import { type Prepared, prepare } from "./prepare.js";
import { statusOf } from "./status.js";

/**
 * Computes M[i][j] = F(A[i], B[j]). The same call again resumes the run, or returns it if it is complete. It resolves
 * when the run is complete, interrupted or cancelled, and rejects on bad input or when the run fails.
 */
export async function run(workspace: Workspace, options: RunOptions): Promise<RunResult> {
  checkOptions(options);
  if (options.name !== undefined) checkName(options.name);
  choosePool(workspace, options, false);
  const prepared = await prepare(workspace, options).catch((error: unknown) => {
    throw options.signal?.aborted
      ? new PairgridError("interrupted", "interrupted while reading the inputs", "Nothing was changed.")
      : error;
  });
  const { intakes, self, shape, filter, score, dtype } = prepared;
  try {
    choosePool(workspace, options, prepared.restricted);
    const [rowIds, columnIds = rowIds] = intakes.map(({ ids }) => ids);
    await checkOut(options, {
      rowIds,
      columnIds,
      self,
      symmetric: shape === "symmetric",
      filtered: filter !== undefined,
      score,
      dtype,
    });
    const folder = await findOrCreate(workspace, prepared, options);
    return await launch(
      workspace,
      folder,
      options,
      intakes.map((intake) => ({ intake, items: sequence(intake.ids.length) })),
    );
  } finally {
    await closeIntakes(intakes);
  }
}

async function findOrCreate(workspace: Workspace, prepared: Prepared, options: RunOptions): Promise<RunFolder> {
  const { comparison, intakes, shape, filter, score } = prepared;
  const sides = intakes.flatMap(({ hashes, ids, metadata }) => [hashes, JSON.stringify([ids, metadata])]);
  const fingerprint = digestOf(JSON.stringify([comparison.hash, shape, filter, score]), ...sides);
  const name = options.name ?? (await defaultName(workspace, prepared, fingerprint, options.fresh));
  const folder =
    (await findRun(workspace, name)) ?? (await create(workspace, prepared, options, { name, fingerprint }));
  if (folder.manifest.fingerprint !== fingerprint) throw otherWork(folder.manifest, prepared);
  if (options.fresh && !folder.manifest.run?.fresh && (await statusOf(folder)).progress > 0) {
    throw inputError(`${name} already holds cells, and --fresh would replace them`, "Choose another --name.");
  }
  return folder;
}

function otherWork({ name, rows, columns, run: recipe }: Manifest, prepared: Prepared): Error {
  if (!recipe) return nameInUse(name);
  const instead = `or free this one with "pairgrid delete ${name} --yes"`;
  if (recipe.function.hash !== prepared.comparison.hash)
    return nameInUse(name, `another function, or another version of it (${recipe.function.label})`, `, ${instead}`);
  const isResized = rows !== prepared.rows || columns !== prepared.columns;
  const what = isResized
    ? `${rows} x ${columns} items, not ${prepared.rows} x ${prepared.columns}`
    : "other items or options";
  return nameInUse(name, what, `: a new run copies the cells that a dense matrix already has`);
}

/** With `fresh`, a finished matrix is passed over: the point is to compute again. */
async function defaultName(
  workspace: Workspace,
  { intakes, comparison }: Prepared,
  fingerprint: string,
  fresh = false,
): Promise<string> {
  const word = (path: string): string =>
    parse(path)
      .name.replace(/[^a-z0-9]+/gi, "-")
      .slice(0, 18)
      .replace(/^-|-$/g, "");
  const base = [word(intakes[0].record.source), word(comparison.label), fingerprint.slice(0, 10)]
    .filter(Boolean)
    .join("-");
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? base : `${base}-${attempt}`;
    const taken = fresh ? await findRun(workspace, name) : undefined;
    if (!taken || (taken.manifest.run?.fresh && (await statusOf(taken)).state !== "complete")) return name;
  }
}

async function create(
  workspace: Workspace,
  prepared: Prepared,
  options: RunOptions,
  identity: { name: string; fingerprint: string },
): Promise<RunFolder> {
  const { comparison, code, intakes, rows, columns, self, shape, dtype, score, filter, restricted } = prepared;
  await checkRoom(workspace, prepared.resultBytes);
  const { arithmetic } = nativeKernel();
  const { using, params, files, symmetric, extract, python, wrap, id, label, topK, threshold, fresh = false } = options;
  const reuse = await planReuse(workspace, prepared, { arithmetic, fresh });
  const parents = intakes.flatMap(({ dataset }) => dataset?.id ?? []);
  const dataset = await claimDataset(await workspace.catalog(), {
    ...identity,
    id: newId(),
    kind: "matrix",
    restricted,
    parents,
  });
  const given = {
    using,
    params,
    files,
    dtype,
    score,
    symmetric,
    extract,
    python,
    wrap,
    id,
    label,
    columns: options.columns,
    topK,
    threshold,
  };
  const manifest: Manifest = {
    format: MANIFEST_FORMAT,
    id: dataset.id,
    ...identity,
    createdAt: new Date().toISOString(),
    rows,
    columns,
    self,
    shape,
    dtype,
    score,
    filter,
    restricted,
    parents,
    store: workspace.settings.store,
    run: {
      function: comparison,
      arithmetic,
      inputs: intakes.map(({ record }) => record),
      reuse: reuse.sources,
      fresh,
      options: given,
    },
  };
  const axes = intakes.map(({ ids, metadata, hashes, files: items }, side) => {
    const places = items && { paths: items.map(({ path }) => path), sizes: items.map(({ size }) => size) };
    return { ids, metadata, hashes, shown: reuse.orders[side], files: places };
  });
  const folder = await RunFolder.create(runPath(workspace, identity.name), { manifest, axes, code });
  await register(workspace, folder);
  return folder;
}

async function checkRoom({ store }: Workspace, bytes: number): Promise<void> {
  const folder = nearestFolder(store);
  const elsewhere = "Set store in pairgrid.toml to a folder on another disk";
  await access(folder, constants.W_OK).catch(() =>
    Promise.reject(inputError(`cannot write in ${folder}`, `${elsewhere}, or work in another folder.`)),
  );
  const { bavail, bsize, blocks } = await statfs(folder);
  // Some network file systems report no size at all.
  if (blocks === 0 || bytes <= bavail * bsize) return;
  throw inputError(
    `the matrix needs ${formatBytes(bytes)}, but the disk of ${folder} has ${formatBytes(bavail * bsize)} free`,
    `${elsewhere}, or keep less with --top-k or --threshold.`,
  );
}

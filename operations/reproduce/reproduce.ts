import { existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { inputError, PairgridError, stopIfAborted } from "../../common/errors.js";
import { checkFolderName } from "../../formats/export/endings.js";
import { Finder, type Found, type MissingInput } from "../../provenance/recipe/finder.js";
import { inputsOf, makersOfFiles, type RecipeFile } from "../../provenance/recipe/recipe.js";
import { isRepeatable, locate, type Replay, type ReplayOptions, willBeMade } from "../../provenance/recipe/replay.js";
import { type CodeReview, reviewOf } from "../../provenance/recipe/review.js";
import { Stage } from "../../provenance/recipe/stage.js";
import { type LocalRecipe, writeRecipe } from "../../provenance/recipe/write-recipe.js";
import type { Workspace } from "../../workspace/workspace.js";
import { readBundle } from "./bundle.js";
import { STEP_KINDS } from "./step-kinds.js";

export interface ReproduceOptions extends ReplayOptions {
  /** A bundle's path, a dataset's name, or the path of a report or of a recorded file. */
  name: string;
  /** A new folder for what reports and commands write. By default `reproduced`, with a number if that is taken. */
  out?: string;
  /** Asked before a bundle's code, or any recorded command, is run. Without it, neither is. */
  approve?: (review: CodeReview) => boolean | Promise<boolean>;
}

export interface ReproducedStep {
  operation: string;
  name: string;
  /** `found`: an input that was there. `skipped`: it cannot be repeated, or needs a step that failed. */
  state: "identical" | "different" | "found" | "failed" | "skipped";
  /** The dataset or folder that it made this time. */
  result: string | null;
  /** How it differs, or why it was not done. */
  details: string[];
}

export interface Reproduction {
  /** Every step was repeated or found, and none differs. */
  identical: boolean;
  /** Empty if anything is missing: then nothing is computed. */
  steps: ReproducedStep[];
  missing: MissingInput[];
  /** Some files that match no input. A missing file that was altered is likely among them. */
  unmatched: string[];
}

const LISTED_STRAYS = 20;

/** Does again every step that led to a result, reusing no stored cell, and compares. */
export async function reproduce(workspace: Workspace, options: ReproduceOptions): Promise<Reproduction> {
  const { name, data, signal } = options;
  if (data !== undefined && !existsSync(data)) throw inputError(`--data ${data} does not exist`);
  const bundled = statSync(name, { throwIfNoEntry: false })?.isFile() ? await readBundle(name) : undefined;
  const { recipe, origins, oldPaths }: Omit<LocalRecipe, "restricted"> = bundled
    ? { recipe: bundled, origins: new Map(), oldPaths: [] }
    : await writeRecipe(workspace, STEP_KINDS, name, signal);
  const replay: Replay = {
    workspace,
    kinds: STEP_KINDS,
    recipe,
    origins,
    options: { ...options, python: options.python?.includes("/") ? resolve(options.python) : options.python },
    finder: new Finder(data === undefined ? [oldPaths, ["."]] : [[data], oldPaths], signal),
    stage: new Stage(),
    out: newFolder(options.out),
    products: new Map(),
    rewritten: new Map(),
  };
  const places = neededSteps(replay);
  const missing = await missingInputs(replay, places);
  if (missing.length > 0) {
    return { identical: false, steps: [], missing, unmatched: replay.finder.strays(missing).slice(0, LISTED_STRAYS) };
  }
  const foreign = places.filter(
    (place) => isRepeatable(replay, recipe.steps[place]) && (bundled || recipe.steps[place].command),
  );
  const review = reviewOf(recipe, foreign);
  if (review.commands.length + review.files.length > 0 && !(await options.approve?.(review))) {
    throw inputError("the code was not approved, so nothing was run", "If you trust it, add --yes.");
  }
  try {
    const steps: ReproducedStep[] = [];
    for (const place of places) steps.push(await attempt(replay, place, places));
    return {
      identical: steps.every(({ state }) => state === "identical" || state === "found"),
      steps,
      missing,
      unmatched: [],
    };
  } finally {
    await replay.stage.close();
  }
}

function newFolder(given: string | undefined): string {
  if (given !== undefined) checkFolderName(given, "what is reproduced goes into a folder");
  if (given !== undefined && existsSync(given)) throw inputError(`--out ${given} exists`, "Name a new folder.");
  let folder = given ?? "reproduced";
  for (let attempt = 2; existsSync(folder); attempt++) folder = `reproduced-${attempt}`;
  return resolve(folder);
}

/** The last step and those behind it, in order. */
function neededSteps(replay: Replay): number[] {
  const { steps } = replay.recipe;
  const needed = new Set([steps.length - 1]);
  for (const place of needed) {
    const step = steps[place];
    if (STEP_KINDS[step.operation].isStart?.(step, replay.options.latest === true) || !isRepeatable(replay, step))
      continue;
    for (const input of [...inputsOf(step), ...makersOfFiles(step)]) needed.add(input);
  }
  return [...needed].sort((a, b) => a - b);
}

/** All that is neither to be found nor going to be written by a repeated step. */
async function missingInputs(replay: Replay, places: number[]): Promise<MissingInput[]> {
  const missing: MissingInput[][] = [];
  for (const step of places.map((place) => replay.recipe.steps[place]).filter((each) => isRepeatable(replay, each))) {
    const searches: (Found<unknown> | undefined)[] = [await STEP_KINDS[step.operation].findItems?.(replay, step)];
    for (const file of step.files ?? [])
      if (!willBeMade(replay, file)) searches.push(await locate(replay, step.name, file));
    for (const file of step.code ?? []) searches.push(await fetchCode(replay, step.name, file));
    missing.push(...searches.map((search) => search?.missing ?? []));
  }
  return [...new Map(missing.flat().map((input) => [input.sha256 + input.name, input])).values()];
}

/** Adds to the recipe a function's file that the bundle left out. */
async function fetchCode(
  { recipe, finder }: Replay,
  step: string,
  file: RecipeFile,
): Promise<Found<string> | undefined> {
  if (file.sha256 in recipe.code) return undefined;
  const search = await finder.file(step, file);
  if (search.found !== undefined) recipe.code[file.sha256] = await readFile(search.found, "base64");
  return search;
}

async function attempt(replay: Replay, place: number, places: number[]): Promise<ReproducedStep> {
  const step = replay.recipe.steps[place];
  const report = { operation: step.operation, name: step.name, result: null };
  stopIfAborted(replay.options.signal);
  const why = STEP_KINDS[step.operation].whyNotRepeated?.(step);
  if (why) return { ...report, state: place === places.at(-1) ? "skipped" : "found", details: [why] };
  const lacking = inputsOf(step).find((input) => places.includes(input) && !replay.products.has(input));
  if (lacking !== undefined)
    return { ...report, state: "skipped", details: [`it needs ${replay.recipe.steps[lacking].name}`] };
  try {
    const { differences, found, ...product } = await STEP_KINDS[step.operation].replay(replay, step, place);
    replay.products.set(place, product);
    const state = differences.length > 0 ? "different" : found ? "found" : "identical";
    return { ...report, state, result: product.name ?? null, details: differences };
  } catch (error) {
    stopIfAborted(replay.options.signal);
    if (!(error instanceof PairgridError) || error.kind === "interrupted") throw error;
    return { ...report, state: "failed", details: [error.message, error.advice ?? []].flat() };
  }
}

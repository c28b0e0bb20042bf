import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { inputError, messageOf } from "../../common/errors.js";
import { checkFormatVersion } from "../../common/versions.js";
import { writeAtomically } from "../../common/write-atomically.js";
import { readHead } from "../../formats/chunks.js";
import { checkFileName } from "../../formats/export/endings.js";
import { unreadable } from "../../formats/problems.js";
import type { CapturedFile } from "../../functions/definition.js";
import {
  BUNDLE_FORMAT,
  BUNDLE_VERSION,
  type Recipe,
  type RecipeStep,
  recipeSchema,
} from "../../provenance/recipe/recipe.js";
import { writeRecipe } from "../../provenance/recipe/write-recipe.js";
import type { Workspace } from "../../workspace/workspace.js";
import { STEP_KINDS } from "./step-kinds.js";

export interface BundleOptions {
  /** A dataset's name, or the path of a report or of a recorded file. */
  name: string;
  out: string;
  /** Include the contents of what functions were given with `--file`, and not only their hashes. */
  withFiles?: boolean;
  signal?: AbortSignal;
}

/** What the bundle gives away, for its maker to check before sharing it. */
export interface BundleResult {
  out: string;
  steps: { operation: string; name: string }[];
  /** Each by its id and hash. */
  items: number;
  code: string[];
  /** The functions' `--file`s that it knows only by hash. */
  files: string[];
  /** The columns of metadata that it holds. */
  columns: string[];
  /** Columns that its steps use, but that it leaves out because they belong to restricted data. */
  withheld: string[];
}

/** Writes the hashes, code and parameters that repeat a result, without the data. */
export async function bundle(workspace: Workspace, options: BundleOptions): Promise<BundleResult> {
  const { name, out, withFiles, signal } = options;
  checkFileName(out, "a bundle, which is JSON", [".json"]);
  const { recipe, restricted } = await writeRecipe(workspace, STEP_KINDS, name, signal);
  const [columns, withheld, hashes] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const [place, step] of recipe.steps.entries()) {
    if (!step.members) continue;
    for (const each of step.members.hashes) hashes.add(each);
    for (const column of Object.keys(step.members.metadata)) (restricted.has(place) ? withheld : columns).add(column);
    if (restricted.has(place)) step.members.metadata = {};
  }
  const captured = recipe.steps.flatMap((step) => step.code ?? []);
  const held = new Set((withFiles ? captured : recipe.steps.flatMap(ownCodeOf)).map(({ sha256 }) => sha256));
  const namesOf = (isHeld: boolean): string[] => [
    ...new Set(captured.filter(({ sha256 }) => held.has(sha256) === isHeld).map((file) => file.name)),
  ];
  recipe.code = Object.fromEntries(Object.entries(recipe.code).filter(([sha256]) => held.has(sha256)));
  await writeAtomically(out, `${JSON.stringify(recipe, null, 1)}\n`, { signal, restricted: restricted.size > 0 });
  return {
    out,
    steps: recipe.steps.map((step) => ({ operation: step.operation, name: step.name })),
    items: hashes.size,
    code: namesOf(true),
    files: namesOf(false),
    columns: [...columns],
    withheld: [...withheld],
  };
}

/** What a step runs, without its `--file`s, which may be data or a secret. */
function ownCodeOf({ code = [], request }: RecipeStep): CapturedFile[] {
  const isGiven = (name: string): boolean =>
    (request?.files ?? []).some((path) => `${name}/`.startsWith(path.replace(/\/?$/, "/")));
  return code.filter(({ name }) => !isGiven(name) || request?.using.startsWith(`./${name}:`));
}

/** Undefined if the file does not claim to be a bundle. */
export async function readBundle(path: string): Promise<Recipe | undefined> {
  if (!(await readHead(path, 16)).includes("{")) return undefined;
  const bytes = await readFile(path).catch(unreadable(path));
  if (!bytes.includes(`"${BUNDLE_FORMAT}"`)) return undefined;
  const damaged = (why: string): Error =>
    inputError(`the bundle ${path} is damaged: ${why}`, "Get it again from its maker.");
  let document: { version?: unknown };
  try {
    document = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw damaged(messageOf(error));
  }
  checkFormatVersion(path, document.version, BUNDLE_VERSION);
  const { data: recipe, error } = recipeSchema(STEP_KINDS).safeParse(document);
  if (error) throw damaged(`${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
  const heldOf = (step: RecipeStep): CapturedFile[] => [
    ...ownCodeOf(step),
    ...(step.code ?? []).filter(({ sha256 }) => sha256 in recipe.code),
  ];
  for (const { name, sha256 } of recipe.steps.flatMap(heldOf)) {
    if (hash("sha256", Buffer.from(recipe.code[sha256] ?? "", "base64")) !== sha256)
      throw damaged(`${name} does not match its hash`);
  }
  return recipe;
}

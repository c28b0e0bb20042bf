import { setTimeout as sleep } from "node:timers/promises";
import { PairgridError } from "../../common/errors.js";
import type { StoredMatrix } from "../../store/matrix/stored-matrix.js";
import type { Tile } from "../../store/matrix/tile.js";
import type { Place } from "../../store/matrix/wanted.js";
import type { Epoch } from "../../store/run-folder/epochs.js";
import type { Dispatcher } from "../dispatcher.js";
import { probeCell } from "./spot-checks.js";

const PAIRS = 4;
/** How long a run whose cells are all computed waits for these probes. */
const PATIENCE_MS = 10_000;

/** The function was taken for a distance, and is not one. */
export class NoDistance extends PairgridError {
  constructor(self: number, other: number) {
    super(
      "input",
      `the function gives an item ${self} against itself and ${other} against another, so larger seems to mean closer`,
      "Add --score similarity to keep the largest values, or --score distance to keep the smallest.",
    );
  }
}

/** The wanted pairs whose rows are also compared with themselves. */
export function pairsToCheck({ wanted, self }: StoredMatrix): Place[] {
  const apart = wanted.some(10 * PAIRS).filter(([row, column]) => !self || row !== column);
  return [...new Map(apart.map((place) => [place.join(), place])).values()].slice(0, PAIRS);
}

/**
 * Throws if items score higher against themselves than against others, since a filter would then keep the least alike.
 * Where A is not B, the job must have the rows of `pairsToCheck` again after its last column.
 */
export async function checkDistance(dispatcher: Dispatcher<Tile>, matrix: StoredMatrix): Promise<void> {
  const compared = await Promise.all(
    pairsToCheck(matrix).map(async ([row, column], at) => {
      const itself = matrix.self ? row : matrix.wanted.items[1] + at;
      const [self, other] = await Promise.all([itself, column].map((place) => probeCell(dispatcher, row, place)));
      return typeof self === "string" || typeof other === "string"
        ? []
        : { self: self[matrix.filterValue], other: other[matrix.filterValue] };
    }),
  );
  const lower = compared.flat().filter(({ self, other }) => other < self);
  const higher = compared.flat().filter(({ self, other }) => other > self);
  if (lower.length > 2 * higher.length) throw new NoDistance(lower[0].self, lower[0].other);
}

/**
 * Makes that check beside the run, for a matrix whose own cells cannot show which way its scores run. The cells are right
 * either way, so the finding is only kept for the commands that rank them. Returns a function that waits for it.
 */
export function watchDistance(dispatcher: Dispatcher<Tile>, matrix: StoredMatrix, epoch: Epoch): () => Promise<void> {
  const checked = checkDistance(dispatcher, matrix).catch(async (error: unknown) => {
    // Any other error is the dispatcher's, which the run meets by itself.
    if (error instanceof NoDistance) await epoch.mark("similarity");
  });
  checked.catch(() => undefined);
  return () => Promise.race([checked, sleep(PATIENCE_MS, undefined, { ref: false })]);
}

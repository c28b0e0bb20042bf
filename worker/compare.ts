import { type Values, valuesOf } from "../common/cells.js";
import { recycle } from "../common/tile-memory.js";
import { createBuiltinEvaluator } from "../functions/builtin/evaluator.js";
import type { ComparisonSpec } from "../functions/definition.js";
import type { CellFailure, EvaluatorContext, SparseOutcome } from "../functions/evaluator.js";
import { filterTile } from "../functions/filter-tile.js";
import { createUserEvaluator } from "../functions/user/evaluator.js";
import { viewOf } from "../protocol/channel.js";
import { MAX_TEXT, type Work } from "../protocol/messages.js";
import { listedTask } from "./listed-pairs.js";
import type { TileResult, TileRunner } from "./tile-runner.js";

export async function createComparer(work: Work, context: EvaluatorContext): Promise<TileRunner> {
  const spec = work.spec as ComparisonSpec;
  const builtin = spec.kind === "builtin";
  const evaluator = await (builtin ? createBuiltinEvaluator(spec, context) : createUserEvaluator(spec, context));
  return {
    kernel: evaluator.kernel,
    arithmetic: evaluator.arithmetic,
    dependencies: evaluator.dependencies,
    release: (hash) => evaluator.release(hash),
    close: () => evaluator.close(),
    async run({ lease, frames, rows, columns = rows, onLongCall }, stop) {
      const { upper, dropDiagonal, lead, budgetSeconds } = lease;
      const boundsAt = (at: number): Values | undefined =>
        frames[at] && viewOf<Values>(valuesOf(work.dtype), frames[at]);
      const ranksAt = (at: number): Uint32Array | undefined => frames[at] && viewOf(Uint32Array, frames[at]);
      const filter =
        lease.filter?.kind === "top-k"
          ? {
              ...lease.filter,
              rowBounds: boundsAt(0),
              columnRanks: ranksAt(1),
              columnBounds: boundsAt(2),
              rowRanks: ranksAt(3),
            }
          : lease.filter;
      const items = lease.pairs === undefined ? { rows, columns } : listedTask([rows, columns], frames, lease.pairs);
      const task = { upper, dropDiagonal, ...items, ...(builtin ? { filter } : { budgetSeconds, onLongCall }) };
      const outcome = await evaluator.evaluate(task, stop);
      if (outcome.encoding === "sparse") {
        shift(outcome.rows, rows.first);
        shift(outcome.columns, columns.first);
        return sparse(outcome, outcome.done ?? rows.count * columns.count, []);
      }
      const { values, done, failures } = outcome;
      // A mirror cell is of use only where the matrix computes one half.
      const paired = upper && work.values === undefined && outcome.others !== undefined;
      const others = (paired || work.values !== undefined ? outcome.others : undefined) ?? [];
      if (others.length === 0) outcome.others?.forEach(recycle);
      if (filter) {
        const frame = {
          row: rows.first,
          column: columns.first,
          rows: rows.count,
          columns: columns.count,
          upper,
          dropDiagonal,
          paired,
          lead,
        };
        const kept = filterTile({ values, others, done }, frame, filter, work.score);
        [values, ...others].forEach(recycle);
        return sparse(kept, done, failures);
      }
      const planes = [values, ...others].map((plane) => plane.subarray(0, done));
      return { result: { encoding: "dense", done }, frames: [failureFrame(failures), ...planes] };
    },
  };
}

/** V8 optimises a loop sooner on its own than within an async function. */
function shift(places: Uint32Array, by: number): void {
  for (let at = 0; at < places.length; at++) places[at] += by;
}

export function failureFrame(failures: CellFailure[]): Buffer {
  const cut = failures.map((cell) => ({ ...cell, message: cell.message.slice(0, MAX_TEXT) }));
  return Buffer.from(cut.length > 0 ? JSON.stringify(cut) : "");
}

function sparse(
  { values, others = [], rows, columns, empty }: SparseOutcome,
  done: number,
  failures: CellFailure[],
): TileResult {
  return {
    result: { encoding: "sparse", done, empty },
    frames: [failureFrame(failures), rows, columns, values, ...others],
  };
}

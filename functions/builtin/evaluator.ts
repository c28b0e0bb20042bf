import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { gather } from "../../common/counting-sort.js";
import { failure } from "../../common/errors.js";
import { pilotPath } from "../../common/paths.js";
import { createThreads } from "../../common/threads.js";
import { recycle, sharedPlane } from "../../common/tile-memory.js";
import type { Layout } from "../../formats/items.js";
import {
  type Evaluator,
  type EvaluatorContext,
  MOST_KEPT,
  type Span,
  type TileOutcome,
  type TileTask,
} from "../evaluator.js";
import { nativeKernel } from "./addon.js";
import type { ThreadTask } from "./builtin.thread.js";
import type { BuiltinSpec } from "./descriptor.js";
import { BUILTINS } from "./registry.js";
import { countOf, newValues, type Side, type TileJob } from "./tile-job.js";

/** On a stop, a dense tile comes back with no cell done. A filtered one cannot say that, so it rejects. */
export async function createBuiltinEvaluator(spec: BuiltinSpec, context: EvaluatorContext): Promise<Evaluator> {
  if (!Object.hasOwn(BUILTINS, spec.name) || (BUILTINS[spec.name].revision ?? 1) !== spec.revision) {
    throw failure(
      `this version of pairgrid does not have revision ${spec.revision} of ${spec.name}`,
      "Use the version that started the run, or start again with --fresh.",
    );
  }
  const { kernel, arithmetic } = nativeKernel();
  const threads = createThreads<ThreadTask, void>({
    filename: pilotPath("builtin.thread.cjs"),
    minThreads: context.cores,
    maxThreads: context.cores,
    recordTiming: false,
  });
  const running = new Set<() => void>();
  let released = 0;

  async function compute(job: TileJob): Promise<TileOutcome> {
    const { port1, port2: reply } = new MessageChannel();
    const into =
      job.filter || job.pairs ? undefined : sharedPlane(spec.dtype, countOf(job.rows) * countOf(job.columns));
    job.into = into;
    try {
      await threads.run({ job, reply, released }, { transferList: [reply] });
      const outcome = receiveMessageOnPort(port1)?.message as TileOutcome;
      // The thread of an abandoned tile writes to its plane until now. A shared buffer comes back as another object.
      if (into && job.stop[0] === 0 && outcome.values.buffer instanceof SharedArrayBuffer) outcome.values = into;
      else if (into) recycle(into);
      return outcome;
    } finally {
      port1.close();
    }
  }

  function evaluate(task: TileTask, signal: AbortSignal): Promise<TileOutcome> {
    return new Promise((resolve, reject) => {
      const { layout, side: rows } = sideOf(task.rows);
      const { layout: columnLayout, side: columns } = sideOf(task.columns);
      const { upper, filter, dropDiagonal = false } = task;
      const pairs = task.pairs && {
        rows: placesOf(task.rows, task.pairs.rows),
        columns: placesOf(task.columns, task.pairs.columns),
      };
      const stop = new Int32Array(new SharedArrayBuffer(4));
      const abandon = (): void => {
        Atomics.store(stop, 0, 1);
        if (filter) return reject(signal.reason ?? failure("the evaluator was closed"));
        const values = newValues(spec, pairs?.rows.length ?? task.rows.count * task.columns.count);
        resolve({ encoding: "dense", values, done: 0, failures: [] });
      };
      if (signal.aborted) return abandon();
      signal.addEventListener("abort", abandon);
      running.add(abandon);
      compute({
        kernel,
        spec,
        layout,
        columnLayout,
        rows,
        columns,
        pairs,
        upper,
        dropDiagonal,
        filter,
        mostKept: MOST_KEPT,
        stop,
      })
        .finally(() => {
          signal.removeEventListener("abort", abandon);
          running.delete(abandon);
        })
        .then(resolve, reject);
    });
  }

  return {
    kernel,
    arithmetic: BUILTINS[spec.name].takes === "vectors" ? arithmetic : undefined,
    evaluate,
    release() {
      released++;
    },
    async close() {
      for (const abandon of running) abandon();
      await threads.destroy();
    },
  };
}

function placesOf({ picks }: Span, indexes: Uint32Array): Uint32Array {
  return picks ? gather(picks, indexes) : indexes;
}

/** A span that picks its items has the whole block. */
function sideOf({ block, start, count, first, picks }: Span): { layout: Layout; side: Side } {
  if (block.kind !== "records") throw new Error("a built-in takes encoded items, not files");
  const { data, offsets } = block.items;
  if (picks) return { layout: block.layout, side: { data, offsets, first } };
  if (start + count >= offsets.length) throw new RangeError("a tile reaches past the end of its block");
  return { layout: block.layout, side: { data, offsets: offsets.subarray(start, start + count + 1), first } };
}

import { failureList, type Work } from "../../protocol/messages.js";
import type { Job } from "../core/job.js";

export type ItemOutcome = { bytes: Uint8Array; extension: string } | { empty: true } | { failure: string };

/** The outcomes of consecutive items. */
export interface TransformTile {
  first: number;
  outcomes: ItemOutcome[];
}

/** A transform is computed as a matrix of one column, whose cells are files. */
export function transformJob(
  parts: Pick<Job<TransformTile>, "rows" | "code" | "dependencies"> & Pick<Work, "spec" | "wrap" | "mostCalls">,
  batched = false,
): Job<TransformTile> {
  const { spec, rows, code, wrap, dependencies, mostCalls } = parts;
  return {
    work: { task: "transform", spec, dtype: "float64", score: "distance", code: code?.pack().hash, wrap, mostCalls },
    dependencies,
    shape: "full",
    rows,
    code,
    maxSide: 256,
    sizing: { batched },
    terms: () => ({ upper: false, dropDiagonal: false, frames: [] }),
    parse(area, { extensions = [] }, [listed, ...outputs]) {
      const wellFormed = extensions.every((extension) => !extension?.includes("/"));
      if (!wellFormed || outputs.length !== area.done || extensions.length !== area.done)
        throw new RangeError("not a result for this tile");
      const failures = new Map(
        (listed.length > 0 ? failureList.parse(JSON.parse(listed.toString())) : []).map((cell) => [
          cell.row,
          cell.message,
        ]),
      );
      const outcomes = extensions.map((extension, row): ItemOutcome => {
        const failure = failures.get(row);
        return failure !== undefined
          ? { failure }
          : extension === null
            ? { empty: true }
            : { bytes: outputs[row], extension };
      });
      return { result: { first: area.row, outcomes }, allFailed: failures.size >= area.done };
    },
    condemned: (area, failure) => ({ first: area.row, outcomes: [{ failure }] }),
  };
}

import type { TileOutcome } from "../evaluator.js";
import type { TileJob } from "./tile-job.js";
import { typescriptTile } from "./typescript-tile.js";

export function computeTile(job: TileJob): TileOutcome {
  return typescriptTile(job);
}

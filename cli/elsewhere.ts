import { basename, dirname } from "node:path";
import { quote } from "shlex";
import { inputError, MissingMatrix } from "../common/errors.js";
import { listAllRuns } from "../index.js";

/**
 * Adds to the error for an unknown matrix where else the user has one of that name. The library does not, since the
 * portal would show those folders to others.
 */
export async function withWhereabouts(error: unknown): Promise<unknown> {
  if (!(error instanceof MissingMatrix)) return error;
  const runs = await listAllRuns().catch(() => []);
  const ways = runs
    .filter(({ name }) => name === error.matrix)
    .map(({ workspace, state }) =>
      basename(workspace) === ".pairgrid" && !process.env.PAIRGRID_HOME
        ? `You have one in another folder (${state}): cd ${quote(dirname(workspace))}`
        : `You have one in another workspace (${state}): export PAIRGRID_HOME=${quote(workspace)}`,
    );
  return ways.length > 0 ? inputError(error.message, ways.join("\n")) : error;
}

import type { AdapterContext } from "../adapter.js";
import { HTCondor } from "../htcondor/htcondor.js";
import { Slurm } from "../slurm/slurm.js";
import type { BatchSystem } from "./batch-system.js";
import { SubmitHost } from "./submit-host.js";

/** For a pool whose adapter is `slurm` or `htcondor`. The caller closes the site's host. */
export async function openBatchSystem(context: AdapterContext): Promise<{ site: SubmitHost; system: BatchSystem }> {
  const slurm = context.pool.adapter === "slurm";
  const site = await SubmitHost.open(context, slurm ? "sbatch" : "condor_submit");
  try {
    return { site, system: slurm ? new Slurm(context.pool, site) : new HTCondor(context.pool, site) };
  } catch (error) {
    await site.host.close();
    throw error;
  }
}

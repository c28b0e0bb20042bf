/** A `[pools.NAME]` table of the settings, checked. */
export interface Pool {
  name: string;
  /** `local`, `ssh`, `slurm`, `htcondor`, or the absolute path of an adapter's module. */
  adapter: string;
  maxWorkers: number;
  /** Per pilot. */
  cores?: number;
  memoryBytes?: number;
  walltimeSeconds?: number;
  /** May receive restricted data. */
  trusted: boolean;
  wrap?: string;
  /** The ports that the master and the workers may listen on, both ends included. */
  ports?: { from: number; to: number };
}

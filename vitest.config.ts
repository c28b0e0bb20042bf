import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { prepareEnvironment } from "./test/support/environment.js";

prepareEnvironment();

// By default a core is left idle, which is half of a small machine. One more file runs while another waits for the disk.
const quick = { testTimeout: 120_000, hookTimeout: 120_000, maxWorkers: availableParallelism() + 1 };
// These files spend much of their time waiting for testbeds, time limits and other processes. Projects with these
// settings share one queue when they are run together.
const slow = { testTimeout: 900_000, hookTimeout: 900_000, maxWorkers: 4, sequence: { groupOrder: 1 } };

const LONGEST = /\/(scale|examples|package|clusters\/slurm)\.\w+\.test\.ts$/;
const LONG = /\/(packages|sizes|habits|client|catalogs|faults|login-node|identity|reproduce)\.(\w+\.)?test\.ts$/;

/**
 * A long file that starts last leaves the other cores idle. Without a cache, only the files' sizes would decide. The
 * projects take turns, so that files that wait run beside files that compute.
 */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const sorted = await super.sort(files);
    const length = ({ moduleId }: TestSpecification): number => [LONG, LONGEST].findIndex((it) => it.test(moduleId));
    const turn = (file: TestSpecification): number =>
      sorted.filter(({ project }) => project === file.project).indexOf(file);
    return sorted.toSorted((a, b) => length(b) - length(a) || turn(a) - turn(b));
  }
}

/** Their workspaces have the catalog on a server when PAIRGRID_DATABASE_URL is set. `+([^.])` is a name of no suite. */
const ON_SERVER = [
  "test/{catalog,catalog/care,repository,telemetry,portal}/+([^.]).test.ts",
  "test/operations/runs/commands.test.ts",
  "test/{catalog/care/backup,operations/runs/interruptions,repository/storage}.system.test.ts",
];

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["**/*.{cluster,browser,system}.test.ts"],
          ...quick,
        },
      },
      { test: { name: "catalog", include: ON_SERVER, ...quick } },
      // Real Slurm, HTCondor, sshd and network namespaces, from scripts/testbed.
      { test: { name: "cluster", include: ["test/**/*.cluster.test.ts"], ...slow } },
      { test: { name: "browser", include: ["test/**/*.browser.test.ts"], ...slow } },
      // Tests that are long, start many processes, or need root or programs beyond Node.
      { test: { name: "system", include: ["test/**/*.system.test.ts"], ...slow } },
    ],
  },
});

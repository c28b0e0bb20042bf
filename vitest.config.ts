import { availableParallelism } from "node:os";
import { defineConfig, type UserWorkspaceConfig } from "vitest/config";
import { BaseSequencer, type ProjectConfig, type TestSpecification } from "vitest/node";
import { BUNDLES, bundledSource } from "./test/support/bundled-source.js";
import { prepareEnvironment } from "./test/support/environment.js";

prepareEnvironment();

// By default a core is left idle, which is half of a small machine. One more file runs while another waits for the disk.
const quick = { testTimeout: 120_000, hookTimeout: 120_000, maxWorkers: availableParallelism() + 1 };
// These files take turns in a few processes, which load the source once.
const shared = { ...quick, isolate: false, setupFiles: "test/support/shared-process.ts" };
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

/** They replace modules, so each needs a process of its own. */
const MOCKING = "test/**/{image-decoders,hot-loops,pieces,append-writer}.test.ts";

const plugins = [await bundledSource()];

function project(name: string, include: string[], settings: ProjectConfig): UserWorkspaceConfig {
  return { plugins, test: { name, include, server: { deps: { external: [BUNDLES] } }, ...settings } };
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      project("unit", ["test/**/*.test.ts"], {
        ...shared,
        exclude: ["**/*.{cluster,browser,system}.test.ts", MOCKING],
      }),
      project("unit-mocks", [MOCKING], quick),
      project("catalog", ON_SERVER, shared),
      // Real Slurm, HTCondor, sshd and network namespaces, from scripts/testbed.
      project("cluster", ["test/**/*.cluster.test.ts"], slow),
      project("browser", ["test/**/*.browser.test.ts"], slow),
      // Tests that are long, start many processes, or need root or programs beyond Node.
      project("system", ["test/**/*.system.test.ts"], slow),
    ],
  },
});

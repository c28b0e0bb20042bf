import { defineConfig } from "vitest/config";

// By default a core is left idle, which is half of a small machine.
const limits = { testTimeout: 120_000, hookTimeout: 120_000, maxWorkers: "100%" };
const slow = { testTimeout: 900_000, hookTimeout: 900_000 };
const inPairs = { maxWorkers: 2, sequence: { groupOrder: 2 } };
// Each file has testbeds of its own, and spends most of its time waiting for them.
const waiting = { maxWorkers: 3, sequence: { groupOrder: 1 } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["**/*.{cluster,browser,system}.test.ts"],
          ...limits,
        },
      },
      // Real Slurm, HTCondor, sshd and network namespaces, from scripts/testbed.
      { test: { name: "cluster", include: ["test/**/*.cluster.test.ts"], ...slow, ...waiting } },
      { test: { name: "browser", include: ["test/**/*.browser.test.ts"], ...slow, ...inPairs } },
      // Tests that are long, or need root or programs beyond Node.
      { test: { name: "system", include: ["test/**/*.system.test.ts"], ...slow, ...inPairs } },
    ],
  },
});

import { defineConfig } from "vitest/config";

const limits = { testTimeout: 120_000, hookTimeout: 120_000 };
const slow = { testTimeout: 900_000, hookTimeout: 900_000, fileParallelism: false };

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
      { test: { name: "cluster", include: ["test/**/*.cluster.test.ts"], ...slow } },
      { test: { name: "browser", include: ["test/**/*.browser.test.ts"], ...slow } },
      // Tests that are long, or need root or programs beyond Node.
      { test: { name: "system", include: ["test/**/*.system.test.ts"], ...slow } },
    ],
  },
});

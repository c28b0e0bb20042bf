// Runs before each test file that shares its process with those after it.
// esbuild keeps the folder in which it is first loaded, and that must not be one that a test removes.
import "esbuild";
import { afterAll, vi } from "vitest";

afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

// Runs before each test file that shares its process with those after it.
import { afterAll, vi } from "vitest";

afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe } from "vitest";

const folder = process.env.PAIRGRID_TEST_DATA;
if (!folder && process.env.CI) throw new Error("PAIRGRID_TEST_DATA must be set in CI");

/** `describe`, for tests that read the reference data sets. */
export function describeWithData(name, body) {
  if (folder) describe(name, body);
  else describe.skip(`${name} (set PAIRGRID_TEST_DATA to the folder of reference data)`, body);
}

export function dataPath(...parts) {
  return resolve(folder ?? "", ...parts);
}

export function expectedOf(set) {
  return JSON.parse(readFileSync(join(dataPath(set), "expected.json"), "utf8"));
}

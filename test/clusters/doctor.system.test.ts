import { existsSync } from "node:fs";
import { afterAll, expect, it } from "vitest";
import { packagePath } from "../../common/paths.js";
import { createSandbox } from "../support/sandbox.js";

const box = createSandbox({ PAIRGRID_CATALOG_LINGER: "1" });
afterAll(() => box.remove());
box.write(
  "pairgrid.toml",
  `[pools.typo]
adapter = "slurm"
partion = "a"
[pools.broken]
adapter = "local"
setup = "echo no such module >&2; false"
[pools.own]
adapter = ${JSON.stringify(packagePath("examples", "pools", "own-adapter.mjs"))}
`,
);
const states = ({ steps }) => Object.fromEntries(steps.map(({ name, state }) => [name, state]));

it("names the step at which a pilot fails, with what it printed, and leaves no workspace", async () => {
  const { exitCode, stdout } = await box.pairgrid(["doctor", "--pool", "broken"]);
  expect(stdout).toMatch(
    /ok +start\nFAILED +connect: job \w+ ended: exit status 1: no such module\nFailed: connect\.$/,
  );
  expect(exitCode).toBe(1);
  expect(existsSync(box.home)).toBe(false);
});

it("takes bad settings of the named pool for bad input", async () => {
  const { exitCode, stderr } = await box.pairgrid(["doctor", "--pool", "typo"]);
  expect(stderr).toContain('Did you mean "partition"?');
  expect(exitCode).toBe(2);
});

it("holds an admin's adapter to the contract", async () => {
  const diagnosis = await box.json(["doctor", "--pool", "own", "--conformance"]);
  expect(states(diagnosis)).toMatchObject({ compute: "ok", "another adapter can cancel by tag": "ok" });
  expect(diagnosis.submitFile).toMatch(/^nice /);
});

it("without a pool checks the machine, and goes on past a fault", async () => {
  expect(states(await box.json(["doctor"], 1))).toMatchObject({
    "pool typo": "failed",
    "pool own": "ok",
    kernel: "ok",
    catalog: "ok",
    store: "ok",
    compute: "ok",
  });
});

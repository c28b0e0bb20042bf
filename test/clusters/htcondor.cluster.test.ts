import { execa } from "execa";
import { expect, it, vi } from "vitest";
import { describeWithData } from "../support/data.js";
import { PATIENTLY, useFaces } from "./faces-run.js";
import { useTestbed } from "./testbed.js";

const queue = async () => (await execa("condor_q", ["-af", "ClusterId"])).stdout;
const emptied = () => vi.waitUntil(async () => (await queue()) === "", PATIENTLY);

describeWithData("on HTCondor", () => {
  useTestbed("htcondor");
  const { start } = useFaces();

  it("a run survives a vacate, a fast one and kill -9 of its master", async () => {
    const run = start("evicted", "--pool", "htcondor", "--workers", "2");
    await run.loses(1, 2, ([{ job }]) => execa("condor_vacate_job", [job]));
    await run.loses(1, 2, ([{ job }]) => execa("condor_vacate_job", ["-fast", job]));
    await run.outlivesMaster(emptied);
    await run.finish();
    expect(await queue()).toBe("");
  });

  it("a master job runs to the end", async () => {
    const run = start("job", "--pool", "htcondor", "--workers", "1", "--master-job");
    await run.working(1);
    run.settled = emptied;
    await run.finish();
  });
});

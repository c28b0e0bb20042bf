import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it, vi } from "vitest";
import { describeWithData } from "../support/data.js";
import { PATIENTLY, useFaces } from "./faces-run.js";
import { useTestbed } from "./testbed.js";

describeWithData("over SSH", () => {
  useTestbed("ssh");
  const { box, start } = useFaces();
  const staged = () => readdirSync(join(process.env.PAIRGRID_TESTBED_SSH, "home", "staging"));

  it("a run by tunnels alone survives a cut connection and kill -9 of its master", async () => {
    box.write("pairgrid.toml", '[pools.ssh]\nadvertise = "127.0.0.2"');
    const run = start("cut", "--pool", "ssh", "--workers", "2");
    await run.loses(2, 2, () => execa("testbed-cut-ssh"));
    const { workers } = await run.working(2);
    await run.killMaster();
    await vi.waitUntil(() => workers.every(({ pid }) => !existsSync(`/proc/${pid}`)), PATIENTLY);
    run.resume();
    const last = await run.working(2);
    await run.finish();
    expect(last.workers.filter(({ pid }) => existsSync(`/proc/${pid}`))).toEqual([]);
    expect(staged()).toEqual([]);
  });
});

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../common/paths.js";
import { openAdapter } from "../../scheduler-adapters/open-adapter.js";
import { awkwardFolder, conform, poolOf, rig } from "./rig.js";

describe("the local adapter", () => {
  it("conforms", async () => expect(await conform(poolOf({ adapter: "local", max_workers: 2 }))).toHaveLength(10));

  it("gives a pilot its own process group and the pool's setup, and leaves no file", async () => {
    const { adapter, folder, tag, submit, arrival } = await rig(poolOf({ adapter: "local", setup: "export LAB=1" }));
    await submit();
    const { pid, variables } = await arrival();
    expect(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")[2]).toBe(String(pid));
    expect(variables).toEqual(expect.arrayContaining(["LAB", "PAIRGRID_PARENT_PID"]));
    await adapter.cancel(tag);
    expect(readdirSync(folder)).toEqual(["stand-in"]);
  });

  it("leaves no scratch folder of a pilot that it cannot record", async () => {
    const scratch = awkwardFolder();
    const { folder, submit } = await rig(poolOf({ adapter: "local", scratch }));
    rmSync(folder, { recursive: true });
    await expect(submit()).rejects.toThrow(/ENOENT.*ticket/);
    expect(readdirSync(scratch)).toEqual([]);
  });

  it("refuses a scratch folder whose variable is not set", async () => {
    const { submit } = await rig(poolOf({ adapter: "local", scratch: "/tmp/$NO_SUCH" }));
    await expect(submit()).rejects.toThrow("scratch uses $NO_SUCH, which is not set");
  });
});

describe("an admin's adapter", () => {
  const example = packagePath("examples", "pools", "own-adapter.mjs");

  it("conforms, in the example", async () => expect(await conform(poolOf({ adapter: example }))).toHaveLength(10));

  it("conforms, in the example that builds on the batch machinery", async () => {
    const adapter = packagePath("examples", "pools", "own-batch.mjs");
    expect(await conform(poolOf({ adapter, listen: "127.0.0.1", poll: "0.2s" }))).toHaveLength(10);
  });

  it("fails the suite where it breaks the contract", async () => {
    const adapter = join(awkwardFolder(), "careless.mjs");
    writeFileSync(adapter, readFileSync(example, "utf8").replace("0o600", "0o640"));
    await expect(conform(poolOf({ adapter }))).rejects.toThrow("the ticket's mode is not 0600");
  });

  it.each([
    ["export default async () => ({ submit() {} })", "lacks expose, poll, cancel, describe, close, listen"],
    ["export const other = 1", "no function as its default export"],
    ["export default {", "cannot be loaded"],
  ])("is refused if it is %s", async (code, message) => {
    const folder = awkwardFolder();
    writeFileSync(join(folder, "a.mjs"), code);
    await expect(openAdapter({ pool: poolOf({ adapter: join(folder, "a.mjs") }), folder })).rejects.toThrow(message);
  });
});

import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { run, status } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { npyOf, until } from "../../support/matrices.js";
import { seeded } from "../../support/random.js";
import { gatedRun } from "./gated.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
});
afterAll(() => box.remove());

function vectors(sandbox, name, count, dimensions) {
  return sandbox.write(name, npyOf(Float32Array.from({ length: count * dimensions }, seeded(1)), [count, dimensions]));
}

test("a stalled master that wakes after a takeover does no harm", async () => {
  const gated = gatedRun(box, "stalled");
  const master = gated.start();
  await gated.underWay();
  master.kill("SIGSTOP");
  gated.open();
  const second = await box.pairgrid(["resume", "stalled"]);
  expect(second).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("has stalled; taking over") });
  process.kill(master.pid, "SIGCONT");
  expect(await master).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("another master has taken stalled over"),
  });
  expect(await box.json(["resume", "stalled"])).toMatchObject({ state: "complete", cells: { pending: 0 } });
  expect(await gated.isRight()).toBe(true);
});

test("a worker that freezes is replaced", async () => {
  const gated = gatedRun(box, "frozen");
  const master = gated.start();
  process.kill((await gated.underWay()).workers[0].pid, "SIGSTOP");
  gated.open();
  expect(JSON.parse((await master).stdout)).toMatchObject({ state: "complete", evictions: 1 });
  expect(await gated.isRight()).toBe(true);
});

test.each([
  ["dense", "npy", 5000, []],
  ["top", "tsv", 16_000, ["--top-k", "5"]],
])(
  "a %s run of a built-in has the bytes of an undisturbed one after its worker and master are killed",
  async (name, type, count, extra) => {
    const input = vectors(box, `${name}.npy`, count, 2048);
    const args = (as) => [
      "run",
      input,
      "--using",
      "manhattan",
      "--fresh",
      "--name",
      as,
      "--out",
      `${as}.${type}`,
      ...extra,
    ];
    await box.json([...args(`${name}-calm`), "--workers", "2"]);
    const master = box.pairgrid([...args(`${name}-hit`), "--cores", "1"]);
    const look = (holds) =>
      until(() =>
        status(box.workspace, `${name}-hit`).then(
          (now) => holds(now) && now,
          () => undefined,
        ),
      );
    process.kill((await look((now) => now.workers[0]?.state === "busy")).workers[0].pid, "SIGKILL");
    await look((now) => now.evictions === 1 && now.cells.value > 0);
    master.kill("SIGKILL");
    await master;
    expect((await status(box.workspace, `${name}-hit`)).cells.pending).toBeGreaterThan(0);
    await box.json(["resume", `${name}-hit`]);
    expect(readFileSync(box.path(`${name}-hit.${type}`)).equals(readFileSync(box.path(`${name}-calm.${type}`)))).toBe(
      true,
    );
  },
);

test("a disk that fills is a resumable stop", async () => {
  const small = await createTestWorkspace({ settings: 'store = "scratch"\n' });
  mkdirSync(small.path("scratch"));
  await execa("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", small.path("scratch")]);
  try {
    // There is room when the run starts, and it is taken as the function loads.
    const using = small.write(
      "f.mjs",
      `import { writeFileSync } from "node:fs";
       if (process.env.BALLAST) writeFileSync(process.env.BALLAST, Buffer.alloc(900 << 10), { flag: "a" });
       export const compare = (a, b) => a[0] - b[1];`,
    );
    const args = ["run", vectors(small, "v.npy", 300, 4), "--using", using, "--workers", "1", "--cores", "1", "--json"];
    const env = { BALLAST: small.path("scratch", "ballast") };
    const { exitCode, stdout, stderr } = await small.pairgrid([...args, "--name", "full", "--out", "full.tsv"], {
      env,
    });
    expect(exitCode, stderr).toBe(130);
    expect(JSON.parse(stdout)).toMatchObject({
      state: "interrupted",
      reason: expect.stringContaining("disk or the quota is full"),
    });
    rmSync(small.path("scratch", "ballast"));
    expect(await small.json(["resume", "full"])).toMatchObject({ state: "complete" });
    await run(box.workspace, { a: args[1], using, out: box.path("roomy.tsv") });
    expect(readFileSync(small.path("full.tsv")).equals(readFileSync(box.path("roomy.tsv")))).toBe(true);
  } finally {
    await execa("umount", [small.path("scratch")]);
    await small.remove();
  }
});

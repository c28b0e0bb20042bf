import { readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resume, run } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { wholeMatrix } from "../../support/matrices.js";
import { STALLED_POOL, stoppedRun } from "./stopped.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace({ settings: STALLED_POOL });
  const png = (...pixel) => sharp(Uint8Array.from(pixel), { raw: { width: 1, height: 1, channels: 4 } }).png();
  box.write("set/a.png", await png(1, 0, 0, 255).toBuffer());
  box.write("set/b.png", await png(3, 0, 0, 255).toBuffer());
  box.write("set/clear.png", await png(0, 0, 0, 0).toBuffer());
});
afterAll(() => box.remove());

const options = (name) => ({ a: box.path("set"), using: "manhattan", name, workers: 1 });

/** Leaves the run's items as they are recorded where every file is read as it is stored. */
function forgetRevisions(name) {
  const path = box.path(".pairgrid", "runs", name, "rows.json");
  const { revisions, ...axis } = JSON.parse(readFileSync(path, "utf8"));
  expect(revisions).toEqual([1, 1, 2]);
  writeFileSync(path, JSON.stringify(axis));
}

test("only the cells of an image that was read in another way are computed again", async () => {
  await run(box.workspace, options("old"));
  forgetRevisions("old");
  expect((await run(box.workspace, options("new"))).pairs).toEqual({ computed: 3, reused: 3 });
  expect([...(await wholeMatrix(box.workspace, "new")).values]).toEqual([0, 2, 764, 2, 0, 762, 764, 762, 0]);
});

test("a run does not go on with an image that is now read in another way", async () => {
  await stoppedRun(box.workspace, { ...options("stopped"), using: "euclidean" });
  forgetRevisions("stopped");
  await expect(resume(box.workspace, "stopped", { pool: "local" })).rejects.toMatchObject({
    kind: "input",
    message: expect.stringMatching(/clear\.png is read differently/),
  });
});

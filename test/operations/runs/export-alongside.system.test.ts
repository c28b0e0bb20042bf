import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { formatNpyHeader } from "../../../formats/npy-header.js";
import { exportMatrix, resume, run } from "../../../index.js";
import { exportStored } from "../../../operations/runs/export-matrix.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { STALLED_POOL, stoppedRun } from "./stopped.js";

vi.mock("../../../operations/runs/export-matrix.js", { spy: true });

let box;
beforeAll(async () => {
  box = await createTestWorkspace({ settings: STALLED_POOL });
});
afterAll(() => box.remove());

/** Distinct whole numbers, in no order. */
const points = (count, first = 0) => Array.from({ length: count }, (_, at) => ((first + at) * 7919) % 10_007);
const write = (name, xs) => box.write(name, `id,x,y\n${xs.map((x) => `p${x},${x},0\n`).join("")}`);
const drafts = () => readdirSync(box.path()).filter((name) => name.endsWith(".partial"));

/** Expects `--out` to hold each |x - y|, and to have been written by one export that followed the run. */
async function expectDistances(running, xs, ys = xs, Cells = Float32Array) {
  exportStored.mockClear();
  const result = await running({ out: box.path("m.npy") });
  expect(exportStored.mock.calls.map(([, , { partial }]) => partial)).toEqual([true]);
  const cells = new Cells(xs.length * ys.length).map((_, at) =>
    Math.abs(xs[Math.floor(at / ys.length)] - ys[at % ys.length]),
  );
  const header = formatNpyHeader(`f${Cells.BYTES_PER_ELEMENT}`, [xs.length, ys.length]);
  expect(readFileSync(result.exported[0]).equals(Buffer.concat([header, new Uint8Array(cells.buffer)]))).toBe(true);
  return result;
}

test("a file that is written during a run has every cell, its mirror, and the cells that were reused", async () => {
  const [few, all] = [points(1300, 900), points(2300)];
  const manhattan = (options) => (more) =>
    run(box.workspace, { using: "manhattan", dtype: "float32", ...options, ...more });
  await expectDistances(manhattan({ a: write("few.csv", few) }), few);
  const grown = await expectDistances(manhattan({ a: write("all.csv", all) }), all);
  expect(grown.pairs.reused).toBe((1300 * 1301) / 2);
  await expectDistances(manhattan({ a: box.path("few.csv"), dtype: "float64" }), few, few, Float64Array);
  await expectDistances(
    manhattan({ a: box.path("few.csv"), b: write("b.csv", points(300)), fresh: true }),
    few,
    points(300),
  );
});

test.each(["condensed", "bee"])("%s has the bytes of an export", async (format) => {
  const options = { out: box.path("m"), format };
  const { name } = await run(box.workspace, {
    a: write("c.csv", points(50)),
    using: "euclidean",
    fresh: true,
    ...options,
  });
  const during = readFileSync(options.out);
  await exportMatrix(box.workspace, name, options);
  expect(during).toEqual(readFileSync(options.out));
});

test("a run that is stopped leaves the earlier file and no draft, and writes the file when it is resumed", async () => {
  const xs = points(40, 5000);
  const out = box.write("m.npy", "earlier");
  const name = await stoppedRun(box.workspace, { a: write("d.csv", xs), using: "manhattan", dtype: "float32", out });
  expect([readFileSync(out, "utf8"), drafts()]).toEqual(["earlier", []]);
  await expectDistances((more) => resume(box.workspace, name, { pool: "local", ...more }), xs);
});

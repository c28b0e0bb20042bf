import { readFileSync, rmSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MOST_KEPT } from "../../../functions/evaluator.js";
import { EXPORT_FORMATS, openMatrix, openWorkspace } from "../../../index.js";
import { removeMatrix } from "../../../master/remove-matrix.js";
import { hammingRow, keptIn, nearest, wholeRows } from "../../../scripts/bench/answers.js";
import { writeBits } from "../../../scripts/bench/data.js";
import { watchPeakMemory } from "../../../scripts/bench/peak-memory.js";
import { createSandbox } from "../../support/sandbox.js";

const BITS = 64;

let box;
let workspace;
beforeAll(async () => {
  box = createSandbox();
  workspace = await openWorkspace({ home: box.home, databaseUrl: "" });
  await workspace.catalog();
});
afterAll(async () => {
  await workspace.close();
  box.remove();
});

/** The first and last rows, and those that hold the cells numbered 2³¹ and 2³², with their neighbours. */
function edgeRows(count) {
  const rows = [0, count - 1, ...[2 ** 31, 2 ** 32].map((cell) => Math.floor(cell / count))];
  return [...new Set(rows.flatMap((row) => [row - 1, row, row + 1]))].filter((row) => row >= 0 && row < count);
}

async function hamming(name, count, args, use) {
  const { cells, pairs } = await box.json(["run", "items.npy", "--using", "hamming", "--name", name, ...args]);
  expect(cells).toEqual({ total: count ** 2, value: count ** 2, empty: 0, failed: 0, pending: 0, skipped: 0 });
  expect(pairs.computed).toBe((count * (count + 1)) / 2);
  const matrix = await openMatrix(workspace, name);
  await use(matrix).finally(() => matrix.close());
  await removeMatrix(workspace, name);
}

// 46,341² is the first square past 2³¹, and 65,536² is 2³².
describe("cells past 2³¹ and 2³²", () => {
  test.each([46_341, 65_536, 65_537])("%i items, filtered", async (count) => {
    const items = await writeBits(box.path("items.npy"), count, BITS);
    const rows = edgeRows(count);
    const distances = rows.map((row) => hammingRow(items, BITS / 8, row));

    await hamming("nearest", count, ["--top-k", "3"], async (matrix) => {
      expect(await keptIn(matrix, rows)).toEqual(rows.map((row, n) => nearest(distances[n], row, 3)));
    });
    await hamming("close", count, ["--threshold", "17"], async (matrix) => {
      const values = Array.from(await wholeRows(matrix, rows));
      const expected = rows.flatMap((row, n) =>
        Array.from(distances[n], (value, column) => (value <= 17 && column !== row ? value : Number.NaN)),
      );
      expect(expected.filter((value) => value === 17).length).toBeGreaterThan(0);
      expect(values.findIndex((value, cell) => !Object.is(value, expected[cell]))).toBe(-1);
    });
  });

  test("65,537 items, dense", async () => {
    const count = 65_537;
    const items = await writeBits(box.path("items.npy"), count, BITS);
    await hamming("dense", count, [], async (matrix) => {
      for (const row of edgeRows(count)) {
        const expected = Array.from(hammingRow(items, BITS / 8, row));
        expect(Array.from(await wholeRows(matrix, [row]))).toEqual(expected);
        expect(await matrix.cell(row, count - 1)).toEqual({ state: "value", value: expected[count - 1] });
      }
    });
  });
});

test("a threshold that passes more cells than one tile may keep gives each of them once", async () => {
  // Tiles grow to their largest among the items that match nothing, which go first.
  const [others, copies] = [3 * 16_384, 6000];
  const items = await writeBits(box.path("items.npy"), others + copies, BITS);
  const bytes = readFileSync(box.path("items.npy"));
  box.write("items.npy", bytes.fill(255, bytes.length - items.length + (others * BITS) / 8));
  const seen = new Uint8Array(copies ** 2);
  expect(seen.length / 2).toBeGreaterThan(MOST_KEPT);
  await hamming("copies", others + copies, ["--threshold", "0", "--cores", "1"], async (matrix) => {
    for await (const { rows, columns } of matrix.pairs())
      for (let n = 0; n < rows.length; n++) seen[(rows[n] - others) * copies + columns[n] - others]++;
  });
  expect(seen.findIndex((times, cell) => times !== Number(cell % copies > cell / copies))).toBe(-1);
});

describe("ten times the items costs at most ten times the memory", () => {
  const OF_PAIRS = ["parquet", "pairs", "npz", "mtx"];

  async function peakOf(args) {
    const command = box.pairgrid(args);
    const stop = watchPeakMemory(command.pid, 50);
    const { exitCode, stderr } = await command;
    const peak = stop();
    expect(exitCode, stderr).toBe(0);
    return peak;
  }

  async function peaksOf(count, formats) {
    const name = `m${count}`;
    await writeBits(box.path("items.npy"), count, BITS);
    const run = ["run", "items.npy", "--using", "hamming", "--dtype", "float64", "--fresh", "--name", name];
    const peaks = { run: await peakOf(run) };
    for (const format of formats) {
      peaks[format] = await peakOf(["export", name, "--out", "exported", "--format", format]);
      rmSync(box.path("exported"), { recursive: true });
    }
    return peaks;
  }

  async function compare(count, formats) {
    const [small, large] = [await peaksOf(count, formats), await peaksOf(10 * count, formats)];
    for (const step of Object.keys(small)) expect.soft(large[step], step).toBeLessThanOrEqual(10 * small[step]);
    return { small, large };
  }

  test("in a run, and in the exports of a whole matrix", async () => {
    const formats = EXPORT_FORMATS.filter((format) => !OF_PAIRS.includes(format));
    const { small, large } = await compare(800, formats);
    // Node's own memory is most of the smaller figure, and ten times that would hide a matrix that was held whole.
    for (const step of Object.keys(small)) expect.soft(large[step] - small[step], step).toBeLessThan(8 * 8000 ** 2);
  });

  // Fewer items, since a listed pair takes far longer to write than a cell.
  test("in the exports of pairs", async () => {
    const { small, large } = await compare(300, OF_PAIRS);
    // Held whole, a pair's two places and its value would take 16 bytes.
    for (const step of OF_PAIRS) expect.soft(large[step] - small[step], step).toBeLessThan(16 * 3000 ** 2);
  });
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILTINS } from "../../../functions/builtin/registry.js";
import { NAMES, sampleOf, seeds, wantedIn } from "./samples.js";
import { KERNELS, SEEDED, tileOf, times } from "./support.js";

const numRuns = Number(process.env.PAIRGRID_TEST_RUNS ?? 12);

/** Filters the dense tile by sorting it. Gives cells by their row-major index. */
function bruteForce(values, { rows, columns, upper, dropDiagonal, filter }, sign) {
  const onDiagonal = (i) => rows[0] + Math.floor(i / columns[1]) === columns[0] + (i % columns[1]);
  const wanted = wantedIn({ rows, columns, upper });
  const blank = times(values.length, (i) => i).filter((i) => wanted(i) && Number.isNaN(values[i]));
  const empty = { diagonal: blank.filter(onDiagonal).length, other: blank.filter((i) => !onDiagonal(i)).length };
  const best = (line, bound = Number.NaN) =>
    line
      .filter((i) => wanted(i) && !Number.isNaN(values[i]) && !(dropDiagonal && onDiagonal(i)))
      .filter((i) => !(sign * values[i] > sign * bound))
      .sort((i, j) => sign * (values[i] - values[j]) || i - j)
      .slice(0, filter.k);
  const ofRow = (r) =>
    best(
      times(columns[1], (c) => r * columns[1] + c),
      filter.threshold ?? filter.rowBounds?.[r],
    );
  const ofColumn = (c) =>
    best(
      times(rows[1], (r) => r * columns[1] + c),
      filter.columnBounds?.[c],
    );
  const kept = [...times(rows[1], ofRow), ...(upper && filter.k ? times(columns[1], ofColumn) : [])];
  return { cells: [...new Set(kept.flat())].sort((i, j) => i - j), empty };
}

test.each(NAMES)("top-k and threshold of %s equal a brute-force filter, ties included", (name) => {
  const sign = BUILTINS[name].score === "distance" ? 1 : -1;
  const equal = (seed) => {
    const { spec, set, rectangle, random } = sampleOf(name, seed);
    const { rows, columns } = rectangle;
    for (const kernel of KERNELS) {
      const { values } = tileOf(kernel, spec, set, { rows, columns });
      // Limits are values that occur, so that cells lie exactly on them.
      const someValue = () => values[Math.floor(random() * values.length)];
      const bounds = (count) =>
        values.constructor.from(times(count, () => (random() < 0.2 ? Number.NaN : someValue())));
      const k = [1, 3, 10, 1e9][seed % 4];
      const filters = [
        { kind: "threshold", threshold: random() < 0.8 ? someValue() || 0 : [-1, 2, 1e6][seed % 3] },
        { kind: "top-k", k, ...(random() < 0.5 && { rowBounds: bounds(rows[1]), columnBounds: bounds(columns[1]) }) },
      ];
      for (const filter of filters) {
        const task = { ...rectangle, filter, dropDiagonal: random() < 0.5 };
        const outcome = tileOf(kernel, spec, set, task);
        const cells = times(outcome.rows.length, (i) => outcome.rows[i] * columns[1] + outcome.columns[i]);
        const expected = bruteForce(values, task, sign);
        expect(
          cells.every((cell, i) => Object.is(outcome.values[i], values[cell])),
          kernel,
        ).toBe(true);
        expect(cells.sort((i, j) => i - j).join(), kernel).toBe(expected.cells.join());
        expect(outcome.empty, kernel).toEqual(expected.empty);
      }
    }
  };
  fc.assert(fc.property(seeds, equal), { ...SEEDED, numRuns });
});

test.each(NAMES)("a threshold of %s that would keep too many cells answers for the tile's first rows", (name) => {
  const sign = BUILTINS[name].score === "distance" ? 1 : -1;
  const equal = (seed) => {
    const { spec, set, rectangle, random } = sampleOf(name, seed);
    const { rows, columns } = rectangle;
    const options = { rows, columns, upper: random() < 0.5, filter: { kind: "threshold", threshold: sign * 1e30 } };
    for (const kernel of KERNELS) {
      const { values } = tileOf(kernel, spec, set, { rows, columns });
      const all = bruteForce(values, options, sign).cells.length;
      expect(tileOf(kernel, spec, set, { ...options, mostKept: all }).done).toBeUndefined();
      if (all <= columns[1]) continue;
      const outcome = tileOf(kernel, spec, set, { ...options, mostKept: all - 1 });
      const height = Math.floor((all - 1) / columns[1]);
      const part = bruteForce(values.subarray(0, height * columns[1]), { ...options, rows: [rows[0], height] }, sign);
      const cells = Array.from(outcome.rows, (row, n) => row * columns[1] + outcome.columns[n]);
      expect(outcome.done).toBe(height * columns[1]);
      expect({ cells: cells.toSorted((i, j) => i - j), empty: outcome.empty }).toEqual(part);
      expect([...outcome.values]).toEqual(cells.map((cell) => values[cell]));
    }
  };
  fc.assert(fc.property(seeds, equal), { ...SEEDED, numRuns: 4 });
});

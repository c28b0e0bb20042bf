import fc from "fast-check";
import { expect, test } from "vitest";
import { cellsDone, divide, pairsDone, rectanglesWhere, whole } from "../../../store/matrix/geometry.js";
import { Region } from "../../../store/matrix/region.js";
import { seeded } from "../../support/random.js";

const side = fc.integer({ min: 1, max: 9 });
const area = fc
  .record({ row: fc.nat(10), column: fc.nat(10), rows: side, columns: side, share: fc.nat(100) })
  .map(({ share, ...rectangle }) => ({
    ...rectangle,
    done: Math.round((share / 100) * rectangle.rows * rectangle.columns),
  }));
const shape = fc.constantFrom("full", "symmetric");
const cellsOf = ({ row, column, columns, done }, kind = "full") =>
  Array.from({ length: done }, (_, n) => [row + Math.floor(n / columns), column + (n % columns)]).filter(
    ([i, j]) => kind === "full" || j >= i,
  );
const keysOf = (rectangles, kind) =>
  rectangles
    .flatMap((part) => cellsOf(whole(part), kind))
    .map(String)
    .sort();

test("the counts of an area are those of its cells, one by one", () => {
  fc.assert(
    fc.property(area, shape, (each, kind) => {
      const cells = cellsOf(each, kind);
      expect(pairsDone(each, kind)).toBe(cells.length);
      expect(cellsDone(each, kind)).toBe(cells.reduce((sum, [i, j]) => sum + (kind === "full" || i === j ? 1 : 2), 0));
      const { finished, rest } = divide(each);
      expect(keysOf(finished)).toEqual(cellsOf(each).map(String).sort());
      expect(keysOf([...finished, ...rest])).toEqual(keysOf([each]));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("counts are exact beyond 32 bits", () => {
  const square = whole({ row: 0, column: 0, rows: 1_000_001, columns: 1_000_001 });
  expect([pairsDone(square, "symmetric"), cellsDone(square, "symmetric")]).toEqual([
    500_001_500_001, 1_000_002_000_001,
  ]);
});

test("a region gives each cell once, and keeps the rest", () => {
  fc.assert(
    fc.property(fc.array(area, { maxLength: 12 }), shape, (areas, kind) => {
      const region = new Region(20, 20, kind);
      const free = new Set(keysOf([{ row: 0, column: 0, rows: 20, columns: 20 }], kind));
      for (const each of areas) {
        const keys = cellsOf(each, kind).map(String);
        const available = keys.every((key) => free.has(key));
        expect(region.claim(each)).toBe(available);
        if (available) for (const key of keys) free.delete(key);
      }
      expect(keysOf(region.rectangles(), kind)).toEqual([...free].sort((a, b) => (a < b ? -1 : 1)));
    }),
    { seed: 2, numRuns: 200 },
  );
});

test("an untouched matrix is one rectangle, whatever its size", () => {
  expect(new Region(65_537, 65_537, "symmetric").rectangles()).toEqual([
    { row: 0, column: 0, rows: 65_537, columns: 65_537 },
  ]);
});

test("the rectangles of a mask cover just its cells", () => {
  fc.assert(
    fc.property(fc.array(fc.boolean(), { minLength: 30, maxLength: 30 }), (mask) => {
      const frame = { row: 3, column: 4, rows: 5, columns: 6 };
      expect(keysOf(rectanglesWhere(frame, (index) => mask[index]))).toEqual(
        cellsOf(whole(frame))
          .filter((_, n) => mask[n])
          .map(String)
          .sort(),
      );
    }),
    { seed: 3 },
  );
});

test.each(["full", "symmetric"])("a %s region stays exact when scattered claims break it into many pieces", (shape) => {
  const [side, random] = [90, seeded(3)];
  const region = new Region(side, side, shape);
  const cellsIn = ({ row, column, rows, columns }) =>
    Array.from({ length: rows * columns }, (_, n) => [row + Math.floor(n / columns), column + (n % columns)])
      .filter(([i, j]) => shape === "full" || j >= i)
      .map(([i, j]) => i * side + j);
  const free = new Set(cellsIn({ row: 0, column: 0, rows: side, columns: side }));
  for (let n = 0; n < 1500; n++) {
    const [row, column, rows, columns] = [side - 3, side - 3, 4, 4].map((most) => Math.floor(random() * most));
    const area = { row, column, rows: rows + 1, columns: columns + 1, done: (rows + 1) * (columns + 1) };
    const available = cellsIn(area).every((cell) => free.has(cell));
    expect(region.claim(area)).toBe(available);
    if (available) for (const cell of cellsIn(area)) free.delete(cell);
  }
  const left = region.rectangles().flatMap(cellsIn);
  expect(left.sort((a, b) => a - b)).toEqual([...free]);
});

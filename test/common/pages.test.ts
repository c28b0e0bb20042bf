import fc from "fast-check";
import { expect, test } from "vitest";
import { transposeCells } from "../../common/pages.js";

test("transposeCells turns any rectangle, and writes nothing beside it", () => {
  const side = fc.oneof(fc.integer({ min: 1, max: 200 }), fc.constantFrom(64, 128));
  const kind = fc.constantFrom(Float32Array, Float64Array);
  const property = fc.property(kind, side, side, fc.nat(5), (Cells, rows, columns, gap) => {
    const from = { values: new Cells(rows * (columns + gap)).map((_, at) => at + 1), stride: columns + gap };
    const to = { values: new Cells(columns * (rows + gap)), stride: rows + gap };
    const expected = to.values.map((_, at) => {
      const [column, row] = [Math.floor(at / to.stride), at % to.stride];
      return row < rows ? from.values[row * from.stride + column] : 0;
    });
    expect(transposeCells(from, to, rows, columns)).toBe(true);
    expect(Buffer.from(to.values.buffer).equals(Buffer.from(expected.buffer))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

import { expect, test } from "vitest";
import { readSet } from "../../../formats/read-set.js";
import { checkComparable } from "../../../functions/builtin/encode.js";
import { encoded, specOf, times } from "../../functions/builtin/support.js";
import { load, npy, refusal, scratch } from "../support.js";

const box = scratch();
const { NaN: N } = Number;
const array = (shape, numbers) => npy("<f8", shape, Float64Array.from(numbers));

/** What dtw's kernel gets. */
async function forDtw(path, options = {}, params = {}) {
  const { layout, items } = await encoded(specOf("dtw", params), await readSet(path, { ...options, series: true }));
  return { layout, items: items.map((bytes) => [...new Float64Array(bytes.slice().buffer)]) };
}

test.each([
  ["1 2 3\n4\n5 6\n", {}],
  ["a;1;2;3\nb;4\nc;5;6\n", {}],
  ["1,2,3\n4,NaN,NaN\n5,6,NaN\n", {}],
  ["id,t0,t1,t2\na,1,2,3\nb,4,,\nc,5,6,NA\n", {}],
  ["id,t0,t1,t2\na,1,2,3\nb,4,nan,nan\nc,5,6,\n", {}],
  ['id,series\na,"[1, 2, 3]"\nb,"[4, nan, nan]"\nc,"[5, 6]"\n', {}],
  ["a,b,c\n1,4,5\n2,NaN,6\n3,NaN,NaN\n", { transpose: true }],
])("%j holds the same series for dtw and for the user's own function", async (content, options) => {
  const [path, items] = [box.write("t.csv", content), [[1, 2, 3], [4], [5, 6]]];
  expect((await forDtw(path, options)).items).toEqual(items);
  expect(await load(path, { ...options, own: true })).toMatchObject({ layout: { kind: "series" }, items });
});

test.each([
  ["t0,t1,t2\n1,2,3\n4,,\n5,6,7\n", {}],
  ["t0,t1,t2\n1,2,3\n4,NaN,NaN\n5,6,7\n", {}],
  ['id,series\na,"[1, 2, 3]"\nb,"[4, nan, nan]"\nc,"[5, 6, 7]"\n', {}],
  ["a,b,c\n1,4,5\n2,,6\n3,,7\n", { transpose: true }],
])("%j, whose items are mostly whole, holds a shorter series only if the user says so", async (content, options) => {
  const read = (series) => load(box.write("t.csv", content), { ...options, own: true, series });
  expect(await refusal(read(undefined))).toMatch(/33% of the items .* padding or missing values\n.*--series/);
  expect((await read(true)).items[1]).toEqual([4]);
  if (/nan/i.test(content)) expect((await read(false)).items[1]).toEqual([4, N, N]);
  else expect(await refusal(read(false))).toMatch(/has no value/);
});

test("steps that only a late row reaches are read", async () => {
  const path = box.write(
    "late.csv",
    `id,t0,t1,t2,t3,t4\n${times(3000, (row) => `s${row},1,2,3,NaN,\n`).join("")}z,1,2,3,4,5\n`,
  );
  for (const { items } of [await forDtw(path), await load(path, { own: true })]) {
    expect([items[0].slice(0, 3), items.at(-1)]).toEqual([
      [1, 2, 3],
      [1, 2, 3, 4, 5],
    ]);
  }
});

test("NaN that also stands inside a row is a missing value, and no padding", async () => {
  const path = box.write("t.csv", "t0,t1,t2\n1,NaN,3\n4,NaN,NaN\n5,6,7\n");
  expect((await load(path, { own: true })).items).toEqual([
    [1, N, 3],
    [4, N, N],
    [5, 6, 7],
  ]);
  expect(await refusal(forDtw(path))).toMatch(/"0" of .* has NaN as number 2/);
});

test("an array's padding reaches the user's own function, unless the items are said to be series", async () => {
  const path = box.write("a.npy", array("(2, 3)", [1, 2, 3, 4, N, N]));
  expect((await load(path, { own: true })).items[1]).toEqual([4, N, N]);
  expect((await load(path, { own: true, series: true })).items[1]).toEqual([4]);
});

test("channels come from an array of three axes, in either order, or from a folder", async () => {
  const expected = {
    layout: { kind: "series", dtype: "float64", step: [2] },
    items: [
      [1, 2, 3, 4, 5, 6],
      [7, 8],
    ],
  };
  expect(await forDtw(box.write("last.npy", array("(2, 3, 2)", [1, 2, 3, 4, 5, 6, 7, 8, N, N, N, N])))).toEqual(
    expected,
  );
  const first = box.write("first.npy", array("(2, 2, 3)", [1, 3, 5, 2, 4, 6, 7, N, N, 8, N, N]));
  expect(await refusal(forDtw(first))).toMatch(/either axis.*\n.*channels=2 if it has 3 steps/);
  expect(await forDtw(first, {}, { channels: 2 })).toEqual(expected);
  expect(await refusal(forDtw(first, {}, { channels: 4 }))).toMatch(/has the shape 2 x 3/);
  box.write("folder/a.npy", npy("<i4", "(3, 2)", Int32Array.of(1, 3, 5, 2, 4, 6), true));
  box.write("folder/b.npy", array("(1, 2)", [7, 8]));
  expect(await forDtw(box.path("folder"))).toEqual(expected);
  box.write("folder/c.npy", array("(1, 3)", [7, 8, 9]));
  expect(await refusal(forDtw(box.path("folder")))).toMatch(/"c.npy" .* has the shape \(1, 3\)/);
});

test.each([
  [array("(2, 2)", [1, 2, N, N]), /"1" of .* has only missing values/],
  [array("(1, 2, 2)", [1, 2, 3, N]), /has NaN as number 4/],
  [array("(1, 200001)", new Float64Array(200_001)), /at most .* 200000 steps/],
  ["id,t0,t1,t2\na,1,,3\nb,1,2,3\n", /line 2.*"t1" has no value\nOnly the end/],
  ["a,1.5\nb,1.5,2,3\nc,4,5,6\nTotal,7,7,9\n", /line 4: this row sums up/],
  ["a,1.5,2\nReport,,,,\n,,,,\nb,1,2,3,4\nc,4,5,6.5,\nd,3,4.5,1,8\n", /line 1: this row of numbers is shorter/],
  ["#DIV/0!,2.5,3.5\n4.5,1.5\n5.5\n", /line \d/],
  ["id,t0,t1,t10,t2\na,1,2,3,4\n", /"t2" comes after "t10"/],
  ["id,x1,y1,x2,y2,x3,y3\na,1,2,3,4,5,6\n", /"y1" comes after "x1"/],
  ["id,t0,t1,t2\na,1,2,NaN\nb,3,4,5\nTotal,4,6,5\n", /sums up the rows above/],
])("series that dtw cannot take are refused: %#", async (content, message) => {
  expect(await refusal(forDtw(box.write(typeof content === "string" ? "t.csv" : "t.npy", content)))).toMatch(message);
});

test("A and B must have the same channels", () => {
  const [one, two] = [[], [2]].map((step) => ({ kind: "series", dtype: "float64", step }));
  expect(() => checkComparable(specOf("dtw"), one, two)).toThrow(/series of 1 channel with B's series of 2 channels/);
});

import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cell, exportMatrix, list, plan, run } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";

let box;
let a;
beforeAll(async () => {
  box = await createTestWorkspace();
  a = box.write("points.csv", "id,site,x,y\na,n,0,0\nb,n,3,4\nc,s,6,8\nd,,9,12\n");
});
afterAll(() => box.remove());

async function exported(name, options = {}) {
  await exportMatrix(box.workspace, name, { out: box.path("out.tsv"), ...options });
  return readFileSync(box.path("out.tsv"), "utf8");
}

test("a list of pairs is the same work however it was saved", async () => {
  const first = await run(box.workspace, { a, using: "euclidean", pairs: box.write("p.tsv", "a\tb\nd\ta\n") });
  expect(first).toMatchObject({ cells: { value: 4, skipped: 12 }, pairs: { computed: 2 } });
  expect(await exported(first.name)).toBe("row\tcolumn\tvalue\na\tb\t5\nd\ta\t15\n");
  expect(await cell(box.workspace, first.name, "a", "c")).toMatchObject({ state: "skipped", text: "skipped" });
  const forms = [
    "\ufeffQuery;Target\r\nd;a\r\n\r\na;b\r\na;b\r\n",
    ",left,right,score\n0,a,b,0.5\n1,d,a,0.1\n",
    "a b 0.5\nd a 0.1\n",
    "# candidates\na\tb\nd\ta",
    '"a","b"\n"d","a"\n',
  ];
  for (const [at, text] of forms.entries()) {
    const again = await run(box.workspace, { a, using: "euclidean", pairs: box.write(`p${at}.txt`, text) });
    expect(again, text).toMatchObject({ name: first.name, alreadyComplete: true });
  }
});

test("pairs that cannot be had are refused before anything is made", async () => {
  await run(box.workspace, { a, using: "manhattan", name: "dense" });
  const before = await list(box.workspace);
  const cases: [object, RegExp][] = [
    [{ pairs: box.write("late.csv", "from,to\na,b\n\nb,zz\n") }, /late\.csv line 4: "zz" is not an id/],
    [{ pairs: box.write("first.csv", "a,zz\nb,c\n") }, /first\.csv line 1: "zz" is not an id/],
    [{ pairs: box.write("one.csv", "a\nb\n") }, /one column/],
    [{ pairs: box.write("none.csv", "from,to\n") }, /no pair|no rows/],
    [{ pairs: "dense" }, /has every pair/],
    [{ within: "cite" }, /no column "cite"/],
    [{ within: "site", pairs: [["a", "c"]] }, /no pair that agrees/],
    [{ value: "ani" }, /no value "ani"/],
  ];
  for (const [options, message] of cases) {
    await expect(run(box.workspace, { a, using: "euclidean", ...options })).rejects.toMatchObject({
      kind: "input",
      message: expect.stringMatching(message),
    });
  }
  expect(await list(box.workspace)).toEqual(before);
});

test("a pair whose first value is empty keeps its others", async () => {
  const using = box.write(
    "partly.mjs",
    "export default (a, b) => (b[0] === 6 ? null : [b[0] === 3 ? null : 1, b[1]]);",
  );
  const pairs = ["a", "b", "c"].map((id) => ["a", id]);
  const { name } = await run(box.workspace, { a, using, values: ["ani", "total"], pairs });
  expect(await exported(name)).toBe("row\tcolumn\tani\ttotal\na\ta\t1\t0\na\tb\tNaN\t4\n");
});

test("plan counts the wanted pairs", async () => {
  expect(await plan(box.workspace, { a, using: "euclidean", within: "site" })).toMatchObject({ pairs: 4 });
  expect(await plan(box.workspace, { a, using: "euclidean", pairs: [["b", "d"]] })).toMatchObject({ pairs: 1 });
});

test.each([
  [{ threshold: 4 }, { threshold: 2 }],
  [{ topK: 3 }, { topK: 2, threshold: 1 }],
])("under %o, new items cost only their own pairs, and a stricter filter no call", async (filter, stricter) => {
  const using = box.write("f.mjs", "export default (a, b) => [Math.abs(a[0] - b[0]), a[1] - b[1]];");
  const rows = Array.from({ length: 22 }, (_, n) => `i${n},${(n * 7) % 9},${n + (filter.topK ?? 100)}.5\n`);
  const request = (items) => ({
    a: box.write("grown.csv", ["id,x,y\n", ...items].join("")),
    using,
    values: ["gap", "step"],
  });
  await run(box.workspace, { ...request(rows.filter((_, n) => n % 11 !== 4)), ...filter });
  const grown = await run(box.workspace, { ...request(rows), ...filter });
  expect(grown.pairs).toEqual({ computed: 22 ** 2 - 20 ** 2, reused: 20 ** 2 });
  const narrowed = await run(box.workspace, { ...request(rows), ...stricter });
  expect(narrowed.pairs.computed).toBe(0);
  for (const [{ name }, options] of [
    [grown, filter],
    [narrowed, stricter],
  ]) {
    const fresh = await run(box.workspace, { ...request(rows), ...options, fresh: true });
    expect(await exported(name)).toBe(await exported(fresh.name));
  }
});

test("a program that takes two lists is not given far more pairs than are wanted", async () => {
  for (let n = 0; n < 60; n++) box.write(`numbers/${n}`, `${n}\n`);
  const script = `echo $(($(wc -l <"$1") * $(wc -l <"$2"))) >>${box.path("given")}
awk 'NR == FNR { rows[$0]; next } { for (row in rows) print row "\\t" $0 "\\t1" }' "$1" "$2"`;
  const using = `exec:${box.write("lists.sh", `#!/bin/sh\n${script}\n`, 0o755)} {as} {bs}`;
  const pairs = Array.from({ length: 120 }, (_, n) => [String(n % 60), String((n * 13 + Math.floor(n / 60)) % 60)]);
  const { cells } = await run(box.workspace, { a: box.path("numbers"), using, pairs });
  expect(cells).toMatchObject({ value: 120, skipped: 3600 - 120 });
  const given = readFileSync(box.path("given"), "utf8").trim().split("\n").map(Number);
  // A tile may be handed to a second core when the first is slow.
  expect(given.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(2 * 2 * 120);
});

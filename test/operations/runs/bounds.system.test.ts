import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { exportMatrix, plan, resume, run } from "../../../index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { seeded } from "../../support/random.js";
import { STALLED_POOL, stoppedRun } from "./stopped.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace({ settings: STALLED_POOL });
});
afterAll(() => box.remove());

const random = seeded(3);
// Whole numbers, so that most cells tie with others, and a plain loop gives the same values.
const points = Array.from({ length: 3000 }, (_, n) => ({
  id: `p${n}`,
  site: n % 5 === 0 ? "north" : "south",
  x: Math.floor(random() * 1000),
  y: Math.floor(random() * 4),
}));
const tableOf = (name, items) =>
  box.write(name, `id,site,x,y\n${items.map((item) => Object.values(item).join()).join("\n")}`);

function expected(items, { topK, threshold, within }) {
  const lines = items.flatMap((a, row) => {
    const near = [];
    for (let column = topK ? 0 : row; column < items.length; column++) {
      const b = items[column];
      const value = Math.abs(a.x - b.x) + Math.abs(a.y - b.y);
      if (value <= (threshold ?? 60) && a !== b && (!within || a.site === b.site)) near.push([b.id, value]);
    }
    return (topK ? near.sort((p, q) => p[1] - q[1]).slice(0, topK) : near).map((cell) => [a.id, ...cell].join("\t"));
  });
  return `row\tcolumn\tvalue\n${lines.join("\n")}\n`;
}

async function exported(name) {
  await exportMatrix(box.workspace, name, { out: box.path("out.tsv") });
  return readFileSync(box.path("out.tsv"), "utf8");
}

test.each([{ topK: 3 }, { topK: 2, within: "site" }, { threshold: 1 }])(
  "under %o, reordered items keep their cells and ties through a resume and through growth",
  async (filter) => {
    const some = points.filter((_, n) => n % 7 !== 2);
    const options = { using: "manhattan", ...filter };
    const name = await stoppedRun(box.workspace, { ...options, a: tableOf("some.csv", some), fresh: true });
    await resume(box.workspace, name, { pool: "local" });
    expect(await exported(name)).toBe(expected(some, filter));
    const grown = await run(box.workspace, { ...options, a: tableOf("all.csv", points) });
    expect(grown.pairs.reused).toBeGreaterThan(grown.pairs.computed);
    expect(await exported(grown.name)).toBe(expected(points, filter));
  },
);

test("far tiles are ruled out, and plan counts what the rest keep", async () => {
  const line = Array.from({ length: 20_000 }, (_, n) => ({ id: `p${n}`, site: "s", x: (n * 7919) % 20_000, y: 0 }));
  const options = { a: tableOf("line.csv", line), using: "euclidean", threshold: 2000, name: "line" };
  const kept = 20_000 * 2000 - (2000 * 2001) / 2;
  expect((await plan(box.workspace, options)).resultBytes / (12 * kept)).toBeCloseTo(1, 0);
  const { cells } = await run(box.workspace, { ...options, threshold: 1 });
  expect(cells).toMatchObject({ value: 20_000 ** 2, pending: 0 });
  expect(readFileSync(`${box.home}/runs/line/log.txt`, "utf8")).toMatch(/bounds ruled out [\d,]+ pairs/);
  expect((await exported("line")).split("\n")).toHaveLength(19_999 + 2);
});

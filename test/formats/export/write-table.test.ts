import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatCsv, writeTable } from "../../../formats/export/write-table.js";
import { scratch } from "../support.js";

const box = scratch();

test("formulas become text, and numbers stay numbers", () => {
  expect(formatCsv([["=1+1", "+a", "-a", "@b", " =c", "a;=d", "\tx"]])).toBe(`'=1+1,'+a,'-a,'@b,' =c,"a;=d","'\tx"\n`);
  expect(formatCsv([["-5", "+1.5e3", -2, 3n, null, true, "a-b", "-"]])).toBe("-5,+1.5e3,-2,3,,true,a-b,-\n");
});

test("a long table is streamed whole", async () => {
  const rows = Array.from({ length: 2500 }, (_, index) => [index, "a,b"]);
  await writeTable(box.path("t.tsv"), rows);
  expect(readFileSync(box.path("t.tsv"), "utf8")).toBe(rows.map(([index]) => `${index}\ta,b\n`).join(""));
});

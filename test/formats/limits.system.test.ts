import { expect, test } from "vitest";
import { readSequences } from "../../formats/fasta.js";
import { bomb, load, npy, refusal, scratch } from "./support.js";

const box = scratch();
const read = (content) => load(box.write("set", content));

test("a gzip bomb is refused", async () => {
  const path = box.write("bomb.fa.gz", bomb(">a\n", "A"));
  expect(await refusal(readSequences(path).next())).toMatch(/unpacks to more than 200 times its size/);
});

test.each(["\n", "1,1\n"])("a table that unpacks to %j without end is refused", async (filler) => {
  expect(await refusal(read(bomb("x,y\n1,1\n", filler)))).toMatch(/unpacks to more than/);
});

test.each(["id,x\na,", "#FPS1\n", ">"])("an endless line after %j is refused", async (start) => {
  expect(await refusal(read(start + "a".repeat(34 * 2 ** 20)))).toMatch(/line \d: the line's length is over the limit/);
});

test("a .npy header cannot claim what is not there", async () => {
  expect(await refusal(read(npy("<f8", "(1000000, 1000000)", new Uint8Array(8))))).toMatch(/truncated.*7\.3 TB/);
  expect(await refusal(read(Buffer.from("\x93NUMPY\x02\x00\xff\xff\xff\xff{", "latin1")))).toMatch(/over the limit/);
  expect(await refusal(read(npy("|u1", "(10000001,)", new Uint8Array(10_000_001))))).toMatch(/items is over the limit/);
});

test.each([
  [`id,x\n${"a".repeat(5000)},1\n`, /line 2: the id's length is over the limit of 4,096/],
  [`id${",x".repeat(1_000_001)}\n`, /columns is over the limit/],
  [`id,x\na,"\n${'""\n'.repeat(20_000)}`, /line 2: a quote is opened/],
  [`id,x\na,${"1".repeat(200_000)}x\nb,1\n`, /line 2: .* is not a number/],
  [`id,x\na,${" ".repeat(200_000)}x\nb,1\n`, /line 2: .* is not a number/],
])("oversized input %# is refused", async (content, message) => {
  expect(await refusal(read(content))).toMatch(message);
});

test("folders nest only so deep", async () => {
  box.write(`deep/${"d/".repeat(70)}a.png`, "x");
  expect(await refusal(load(box.path("deep")))).toMatch(/depth of folders is over the limit of 64/);
});

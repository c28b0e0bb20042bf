import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { createSandbox } from "../../support/sandbox.js";
import { dnaOf, encoded, KERNELS, randomOf, specOf, tileOf, times } from "./support.js";

const sandbox = createSandbox();
afterAll(() => sandbox.remove());

const random = randomOf(7);
const ancestor = dnaOf(random, 12_000).toString();
const paths = times(10, (i) => {
  const genome = ancestor
    .slice(0, 300 + i * i * 140)
    .replace(/./g, (base) => (random() < i / 300 ? dnaOf(random, 1, "acgtN").toString() : base));
  return sandbox.write(`g${i}.fa`, `>one\n${genome.slice(0, 150)}\n>short\nACG\n>two\n${genome.slice(150)}\n`);
});

test.each([
  [5, 100],
  [8, 1000],
  [11, 1000],
  [16, 400],
  [17, 400],
  [21, 1000],
  [24, 5000],
  [31, 20_000],
  [32, 50],
])("mash with k=%i and s=%i gives the distances that Mash prints", async (k, s) => {
  await execa("mash", ["sketch", "-k", `${k}`, "-s", `${s}`, "-o", sandbox.path("all"), ...paths]);
  const { stdout } = await execa("mash", ["dist", sandbox.path("all.msh"), sandbox.path("all.msh")]);
  const printed = stdout.split("\n").map((line) => Number(line.split("\t")[2]));
  const spec = specOf("mash", { k, s }, "float64");
  const set = await encoded(spec, { kind: "files", source: "genomes", ids: paths, paths });
  for (const kernel of KERNELS) {
    expect(
      Array.from(tileOf(kernel, spec, set).values, (value) => Number(value.toPrecision(6))),
      kernel,
    ).toEqual(printed);
  }
});

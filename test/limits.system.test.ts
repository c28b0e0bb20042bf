import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { packagePath } from "../common/paths.js";
import { bomb, npy } from "./formats/support.js";
import { createSandbox } from "./support/sandbox.js";

const box = createSandbox();
afterAll(box.remove);

/** The kernel holds the command, and each process that it starts, to 1 GiB of data. */
function capped(...args) {
  const command = [process.execPath, packagePath("dist", "pairgrid.main.js"), ...args];
  return execa("prlimit", [`--data=${2 ** 30}`, ...command], {
    cwd: box.folder,
    env: box.env,
    reject: false,
    all: true,
  });
}

box.write("bomb.fa.gz", bomb(">a\n", "A"));
box.write("genomes/bomb.fa.gz", bomb(">a\n", "A"));
box.write("rows.csv.gz", bomb("x,y\n1,1\n", "1,1\n"));
box.write("line.gz", bomb("", "a"));
box.write("huge.npy", npy("<f8", "(1000000, 1000000)", new Uint8Array(8)));
box.write("images/huge.pgm", "P5\n1000000 1000000\n255\nabc");
box.write("one.csv", gzipSync("id,x\na,1\n"));

test.each([
  ["run bomb.fa.gz --using mash", /bomb\.fa\.gz unpacks to more than 200 times/],
  ["run genomes --using mash", /bomb\.fa\.gz unpacks to more than 200 times/],
  ["run rows.csv.gz --using euclidean", /rows\.csv\.gz unpacks to more than/],
  ["import rows rows.csv.gz", /rows\.csv\.gz unpacks to more than/],
  ["quality --scores line.gz --score distance", /line\.gz unpacks to more than/],
  ["catalog restore line.gz", /line\.gz.*too long for a backup/],
  ["run huge.npy --using euclidean", /huge\.npy.*truncated.*7\.3 TB/],
  ["run images --using euclidean", /huge\.pgm.*(limit|truncated)/],
  ["telemetry push --file /dev/zero", /over 128 MB/],
])("%s is refused in little memory", async (command, message) => {
  const { exitCode, stderr } = await capped(...command.split(" "));
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test.each([
  ["exec:sh flood.sh", "flood.sh", "yes"],
  ["flood.py", "flood.py", "def compare(a, b):\n    while True: print('x' * 10**6)"],
])("%s, which prints without end, fails its cell in little memory", async (using, file, code) => {
  box.write(file, code);
  const { exitCode, all } = await capped("run", "one.csv", "--using", using, "--cores", "1");
  expect([exitCode, all]).toEqual([3, expect.stringContaining("printed too much")]);
});

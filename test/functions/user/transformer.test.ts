import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import { expect, test } from "vitest";
import { defineUserTransform } from "../../../functions/user/define.js";
import { createUserTransformer } from "../../../functions/user/transformer.js";
import { createBench, never } from "./bench.js";

const bench = createBench();
bench.write(
  "t.mjs",
  `import { readFileSync } from "node:fs";
export function transform(path) {
  const text = readFileSync(path, "utf8");
  if (text === "bad") throw new Error("no good: " + path);
  if (text === "hang") for (;;);
  return { none: null, vector: [1.5, 2], text: "é" }[text] ?? (text === "none" ? null : Buffer.from(text.toUpperCase()));
}`,
);
bench.write(
  "t.py",
  `def transform(path):
    text = open(path).read()
    if text == "bad": raise ValueError("no good: " + path)
    return {"none": None, "vector": [1.5, 2], "text": "\\xe9"}.get(text, text.upper().encode())
`,
);
const upper = `upper() { case $(cat "$1") in bad) echo "no good: $1" >&2; exit 1;; none) ;; *) tr a-z A-Z < "$1";; esac; }`;
bench.write("t.sh", `${upper}\nupper "$1"`);
bench.write("out.sh", `${upper}\necho chatter; upper "$1" > "$2"`);
bench.write("stream.sh", `${upper}\nwhile IFS='\t' read -r in out; do upper "$in" > "$out"; echo ok; done`);

async function open(request) {
  const { spec, context } = bench.install(await defineUserTransform(request));
  const transformer = await createUserTransformer(spec, context);
  bench.closeLater(transformer);
  const folder = mkdtempSync(bench.path("outputs "));
  const apply = (text, stop = never) =>
    transformer.transform(bench.files({ "-in put.pgm": text }).paths[0], folder, stop);
  return { apply, folder };
}

test.each(["t.mjs", "t.py", "exec:sh t.sh", "exec:sh out.sh {in} {out}", "stream:sh stream.sh"])(
  "%s gives an output, none, or a failure, and leaves nothing else",
  async (using) => {
    const { apply, folder } = await open({ using });
    expect(await apply("bad")).toEqual({ failure: expect.stringMatching(/: no good: <file>$/) });
    expect(await apply("none")).toEqual({ empty: true });
    const { output } = await apply("abc");
    expect([extname(output), readFileSync(output, "utf8")]).toEqual([".pgm", "ABC"]);
    expect(readdirSync(folder)).toHaveLength(1);
    if (using.includes(":")) return;

    const text = await apply("text");
    expect([extname(text.output), readFileSync(text.output, "utf8")]).toEqual([".txt", "é"]);
    const vector = await apply("vector");
    const npy = readFileSync(vector.output);
    expect(extname(vector.output)).toBe(".npy");
    expect(npy.toString("latin1")).toMatch(/^\x93NUMPY.*'<f8'.*'shape': \(2,\)/s);
    expect([npy.readDoubleLE(npy.length - 16), npy.readDoubleLE(npy.length - 8)]).toEqual([1.5, 2]);
  },
);

test("the extension can be chosen, and is part of the transform's identity", async () => {
  const { apply } = await open({ using: "exec:cp {in} {out}", extension: "fa.gz" });
  expect((await apply("abc")).output).toMatch(/\.fa\.gz$/);
  const hashOf = async (extension) => (await defineUserTransform({ using: "t.py", extension })).definition.hash;
  expect(await hashOf("png")).toBe(await hashOf(".png"));
  expect(await hashOf("png")).not.toBe(await hashOf("jpg"));
  await expect(hashOf("../x")).rejects.toThrow("is not a file extension");
});

test("a stop is no failure", async () => {
  const { apply, folder } = await open({ using: "t.mjs" });
  await expect(apply("hang", AbortSignal.timeout(50))).rejects.toMatchObject({ name: "TimeoutError" });
  expect(readdirSync(folder)).toEqual([]);
});

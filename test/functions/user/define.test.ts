import { expect, test } from "vitest";
import { defineUserFunction, isUserFunction } from "../../../functions/user/define.js";
import { createBench } from "./bench.js";

const bench = createBench();
const define = async (using, more = {}) => (await defineUserFunction({ using, ...more })).definition;
const hashOf = async (using, more) => (await define(using, more)).hash;

for (const folder of ["one", "two and/more"]) {
  bench.write(`${folder}/f.ts`, 'import { k } from "./lib/k.js"; export const compare = (): number => k;');
  bench.write(`${folder}/lib/k.ts`, "export const k = 1;");
  bench.write(`${folder}/f.py`, "def compare(a, b): return 1");
  bench.write(`${folder}/prog`, "#!/bin/sh\necho 1", 0o755);
  bench.write(`${folder}/model.bin`, "weights");
}
bench.write("broken.ts", "\nexport const = 1");
bench.write("lonely.mjs", 'import "./absent.mjs"');
bench.write("plain.sh", "echo 1");
bench.write("dos.sh", "#!/bin/sh\r\necho 1\r\n", 0o755);

test.each([
  [(at) => `${at}/f.ts`, "lib/k.ts"],
  [(at) => `${at}/f.py:compare`, "f.py"],
  [(at) => `exec:'${at}/prog' --db '${at}/model.bin'`, "prog"],
  [(at) => `stream:python3 "${at}/f.py"`, "f.py"],
])("the hash follows content and not paths (%#)", async (using, source) => {
  const at = (folder, more) => hashOf(using(folder), { files: [`${folder}/model.bin`], ...more });
  const first = await at("one");
  expect(await at("two and/more")).toBe(first);
  expect(await at(bench.path("one"), { timeoutSeconds: 5, symmetric: true })).toBe(first);
  const others = [await at("one", { params: { k: "1" } }), await at("one", { dtype: "float32" })];
  for (const name of [source, "model.bin"]) {
    const { contents, definition } = await defineUserFunction({ using: "exec:true", files: [`one/${name}`] });
    const original = contents.get(definition.files[0].sha256);
    bench.write(`one/${name}`, `${Buffer.from(original).toString()}\n`);
    others.push(await at("one"));
    bench.write(`one/${name}`, original);
  }
  expect(new Set([first, ...others]).size).toBe(5);
});

test("an installed program or interpreter is hashed but not shipped, and one that only the cluster has is allowed", async () => {
  const python = bench.write("env/bin/python", "#!/bin/sh\n", 0o755);
  bench.write("env/pyvenv.cfg", "");
  const both = () =>
    Promise.all([hashOf("one/f.py", { python: "env/bin/python" }), hashOf("exec:env/bin/python one/f.py")]);
  const before = await both();
  const { spec, files } = await define("exec:env/bin/python one/f.py");
  expect(spec.command).toEqual([python, { file: "one/f.py" }, "{a}", "{b}"]);
  expect(files.map(({ name }) => name)).toEqual(["one/f.py"]);
  bench.write("env/bin/python", "#!/bin/sh\n# upgraded");
  expect(new Set([...before, ...(await both())]).size).toBe(4);
  expect((await define("exec:/cluster/only/align -x")).spec.command).toEqual([
    "/cluster/only/align",
    "-x",
    "{a}",
    "{b}",
  ]);
  expect(await hashOf("exec:cluster-only-one")).not.toBe(await hashOf("exec:cluster-only-two"));
});

test("a file that a program writes to is no part of it", async () => {
  const using = `exec:one/prog --log ${bench.path("calls.log")}`;
  const before = await hashOf(using);
  bench.write("calls.log", "a call\n");
  expect(await hashOf(using)).toBe(before);
});

test("two groups make a function paired", async () => {
  const paired = async (extract) => (await define("exec:true", { extract })).paired;
  expect([await paired("\\d+"), await paired("(?:a|b)=(\\d)"), await paired("(\\d) (?<back>\\d)")]).toEqual([
    false,
    false,
    true,
  ]);
});

test("tells the four kinds from other names", () => {
  expect(["f.mjs", "./F.TS", "a/f.py:score", "exec:x", "stream:x"].filter(isUserFunction)).toHaveLength(5);
  expect(["euclidean", "./prog"].filter(isUserFunction)).toEqual([]);
});

test.each([
  ["absent.py:compare", {}, '"absent.py" does not exist'],
  ["broken.ts", {}, "broken.ts line 2"],
  ["lonely.mjs", {}, 'Could not resolve "./absent.mjs"'],
  ["one/prog", {}, "write 'exec:one/prog'"],
  ["exec:", {}, "the command is empty"],
  ["exec:./absent", {}, '"./absent" does not exist'],
  ["exec:./plain.sh", {}, "chmod +x"],
  ["exec:./dos.sh", {}, "Windows line ends"],
  ["exec:cmp {a} {b} | wc -l", {}, '"|" needs a shell'],
  ["exec:cmp 'a", {}, "Check its quotes"],
  ["exec:cmp {a}", {}, "Use {a} {b} or {as} {bs}"],
  ["exec:cmp {A} {B}", {}, "{A} is neither"],
  ["exec:cmp --db one/model.bin", {}, "add --file one/model.bin"],
  ["stream:cmp {a} {b}", {}, "standard input"],
  ["exec:cmp", { extract: "(" }, "--extract: Invalid regular expression"],
  ["exec:cmp", { extract: "(a)(b)(c)" }, "has 3 groups"],
  ["exec:cmp", { python: "python3" }, "--python does not apply"],
  ["one/f.py", { extract: "x" }, "--extract does not apply"],
  ["one/f.py", { files: ["absent.bin"] }, '--file: "absent.bin" does not exist'],
  ["one/f.py", { python: "./one" }, "Name the interpreter itself"],
])("refuses %s %j with advice", async (using, more, text) => {
  const error = await define(using, more).catch((thrown) => thrown);
  expect(error.kind).toBe("input");
  expect(`${error.message}\n${error.advice}`).toContain(text);
});

test("a captured module, defined again from another folder, is the same function until it is edited", async () => {
  bench.write("again/part.mjs", "export const value = 3;");
  bench.write("again/f.ts", 'import { value } from "./part.mjs"; export const compare = () => value;');
  const { definition, contents } = await defineUserFunction({ using: "./f.ts", cwd: "again" });
  const [{ name, sha256 }] = definition.files;
  const hashOf = async (text) => {
    bench.write(`laid-out/${name}`, text);
    return (await defineUserFunction({ using: `./${name}:compare`, cwd: "laid-out" })).definition.hash;
  };
  const text = Buffer.from(contents.get(sha256)).toString();
  expect(await hashOf(text)).toBe(definition.hash);
  expect(await hashOf(text.replace("value = 3", "value = 4"))).not.toBe(definition.hash);
  expect(await hashOf(`${text}console.log(1);\n`)).not.toBe(definition.hash);
});

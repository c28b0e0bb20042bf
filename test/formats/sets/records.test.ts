import { appendFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseFasta, readSequences } from "../../../formats/fasta.js";
import { readSet } from "../../../formats/read-set.js";
import { load, npy, refusal, SEEDED, scratch } from "../support.js";

const box = scratch();
const read = (content, options) => load(box.write("set", content), options);

describe("FASTA", () => {
  test("each byte is a letter, a filler or refused, wherever it stands among letters", async () => {
    for (let byte = 0; byte < 256; byte++) {
      const character = String.fromCharCode(byte);
      const kept = /[a-z*.?~-]/i.test(character) ? character : "0123456789 \t\r\n\x1a".includes(character) && "";
      for (let at = 1; at < 9; at++) {
        const around = (middle) => `${"AzZaAzZa".slice(0, at)}${middle}zaZAz`;
        const records = parseFasta("set", [Buffer.from(`>a\n${around(character)}`, "latin1")]);
        const letters = await records.next().then(
          async () => Buffer.from((await records.next()).value[0].letters).toString(),
          (error) => error.message,
        );
        expect(letters).toEqual(kept === false ? expect.stringContaining("cannot be part") : around(kept));
      }
    }
  });

  const CLEAN = ">a first\nACGT\nac\n>bé\tsecond\nMK*-\n";
  test.each([
    CLEAN,
    CLEAN.trim(),
    CLEAN.replaceAll("\n", "\r\n"),
    CLEAN.replaceAll("\n", "\r"),
    `\ufeff${CLEAN}`,
    "; old comment\n\n> a\n 1 ACGT ac\n\n>bé\nMK*-\n",
    Buffer.concat([gzipSync(CLEAN.slice(0, 11)), gzipSync(CLEAN.slice(11))]),
  ])("form %# reads alike as a set and as sequences", async (content) => {
    expect(await read(content)).toMatchObject({ ids: ["a", "bé"], items: ["ACGTac", "MK*-"] });
    const records = [];
    for await (const { id, letters } of readSequences(box.path("set")))
      records.push(id, String.fromCharCode(...letters));
    expect(records).toEqual(["a", "ACGTac", "bé", "MK*-"]);
  });

  test("a set may be UTF-16 or Latin-1", async () => {
    expect((await read(Buffer.from(`\ufeff${CLEAN}`, "utf16le"))).ids).toEqual(["a", "bé"]);
    expect((await read(Buffer.from(CLEAN, "latin1"))).ids).toEqual(["a", "bé"]);
  });

  test("where chunks end makes no difference", async () => {
    const bytes = Buffer.from(">a x\r\nAC\r\nGT\r\n;c\r\n>é\r\n>c\r\nTT");
    const property = fc.asyncProperty(fc.array(fc.nat(bytes.length)), async (cuts) => {
      const ends = [0, ...cuts.sort((a, b) => a - b), bytes.length];
      const chunks = ends.slice(1).map((end, index) => Buffer.from(bytes.subarray(ends[index], end)));
      const records = [];
      for await (const batch of parseFasta("f", chunks)) records.push(...batch);
      const seen = records.map(({ id, line, letters }) => `${line} ${id} ${String.fromCharCode(...letters)}`);
      expect(seen).toEqual(["1 a ACGT", "5 é ", "6 c TT"]);
    });
    await fc.assert(property, SEEDED);
  });

  test("an empty record is kept and pointed out", async () => {
    expect(await read(">a\n>b\nAC\n")).toMatchObject({ items: ["", "AC"], notes: ['1 record without letters: "a".'] });
  });

  test.each([
    [">a\nAC>b\nGT\n", /line 2: ">" cannot be part of a sequence\nWere files joined/],
    [">a\nAC\n>\nGT\n", /line 3: the item has no id/],
    [gzipSync(CLEAN).subarray(0, -9), /cut short/],
  ])("fault %# is refused", async (content, message) => {
    expect(await refusal(read(content))).toMatch(message);
  });
});

describe("FPS", () => {
  const CLEAN = "#FPS1\n#num_bits=12\nff0F\tacetic acid\tmore\n\n0100\tb\n";
  test.each([CLEAN, CLEAN.replaceAll("\n", "\r\n"), gzipSync(CLEAN)])("form %#", async (content) => {
    const layout = { kind: "bits", bits: 12 };
    expect(await read(content)).toMatchObject({ ids: ["acetic acid", "b"], items: ["ff0f", "0100"], layout });
  });

  test("the header may be absent", async () => {
    expect((await load(box.write("bare.fps", "abcd\ta\n"))).layout.bits).toBe(16);
  });

  test.each([
    ["ff\tc", /line 6: the fingerprint has 2 hex digits, but 12 bits take 4/],
    ["zz00\tc", /line 6: "zz00" is not hexadecimal/],
    ["ff1f\tc", /line 6: .*beyond num_bits=12/],
    ["ff00", /line 6: the item has no id/],
    ["ff00\tb", /line 6: duplicate id "b"/],
    ["#num_bits=16", /line 6: num_bits is 16, but above it is 12/],
  ])("%j is refused", async (line, message) => {
    expect(await refusal(read(CLEAN + line))).toMatch(message);
  });
});

describe(".npy", () => {
  test("uint8 is packed bits for a function of bits, and numbers otherwise", async () => {
    const file = npy("|u1", "(2, 2)", Uint8Array.of(1, 255, 0, 16));
    expect(await read(file, { bits: true })).toMatchObject({ layout: { bits: 16 }, items: ["01ff", "0010"] });
    expect((await read(file)).items.flat()).toEqual([1, 255, 0, 16]);
    const flags = await read(npy("|b1", "(1, 3)", Uint8Array.of(1, 0, 1)), { bits: true });
    expect(flags).toMatchObject({ layout: { bits: 3 }, items: ["a0"] });
  });

  test.each([false, true])("rows stay in order across batches, Fortran order %s", async (fortran) => {
    const [rows, width] = [2100, 4001];
    const data = new Uint8Array(rows * width);
    for (let row = 0; row < rows; row++) data[fortran ? 7 * rows + row : row * width + 7] = row % 251;
    const set = await readSet(box.write("big.npy", npy("|u1", `(${rows}, ${width})`, data, fortran)), {
      dtype: "float32",
    });
    const seen = [];
    let batches = 0;
    for await (const { data: bytes, offsets } of set.batches()) {
      for (const offset of offsets.subarray(0, -1)) seen.push(new DataView(bytes.buffer).getFloat32(offset + 28, true));
      batches++;
    }
    expect(batches).toBeGreaterThan(1);
    expect(seen).toEqual(Array.from({ length: rows }, (_, row) => row % 251));
  });

  test("a file that changes after its ids were read is refused", async () => {
    const set = await readSet(box.write("m.npy", npy("<f4", "(1, 1)", Float32Array.of(1))), { dtype: "float32" });
    appendFileSync(box.path("m.npy"), "x");
    expect(await refusal(set.batches().next())).toMatch(/changed while it was being read/);
  });

  test.each([
    [npy("<f4", "(2, 2)", new Float32Array(3)), {}, /is truncated/],
    [npy("<f4", "(1, 2)", new Float32Array(3)), {}, /4 B after its array/],
    [npy("|O", "(1,)", new Uint8Array(8)), {}, /type "\|O"/],
    [npy("<c8", "(1,)", new Uint8Array(8)), {}, /type "<c8"/],
    [npy("<f4", "()", new Float32Array(1)), {}, /one number/],
    [npy("<f4", "(0, 3)", new Float32Array(0)), {}, /no numbers/],
    [npy("<f8", "(2, 1)", Float64Array.of(1, 1e60)), { dtype: "float32" }, /row 1: 1e\+60 is too large for float32/],
    [npy("<f4", "(2, 1)", Float32Array.of(1, 0.5)), { bits: true }, /row 1: 0.5 is not a bit/],
  ])("fault %# is refused", async (content, options, message) => {
    expect(await refusal(read(content, options))).toMatch(message);
  });
});

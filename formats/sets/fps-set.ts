import type { RecordSet } from "../items.js";
import { lineError, quote } from "../problems.js";
import { readLines, type TextFile } from "../text.js";
import { checkThrough, packEqual } from "./batches.js";
import { IdList } from "./id-list.js";

/** chemfp's format: `#` lines, then a fingerprint in hex, a tab and an id on each line. Bit 0 is a byte's lowest. */
export async function readFpsSet(text: TextFile): Promise<RecordSet> {
  const { path } = text;
  const list = new IdList(path, "Rename or remove one of the two.");
  let bits = 0;
  let fingerprint: string | undefined;

  function readHeaderLine(line: string, number: number): void {
    fingerprint ??= /^#\s*type\s*=(.*)/i.exec(line)?.[1].trim();
    const stated = /^#\s*num_bits\s*=(.*)/i.exec(line)?.[1].trim();
    if (stated === undefined) return;
    if (!/^[1-9]\d{0,8}$/.test(stated)) throw lineError(path, number, `${quote(stated)} is not a number of bits`);
    if (bits > 0 && Number(stated) !== bits) {
      throw lineError(path, number, `num_bits is ${stated}, but above it is ${bits}`);
    }
    bits = Number(stated);
  }

  /** Writes the line's fingerprint to `data` at `at`, and returns its id. */
  function readRecord(line: string, number: number, data: Buffer, at: number): string {
    const gap = line[Math.ceil(bits / 8) * 2] === "\t" ? Math.ceil(bits / 8) * 2 : line.search(/[\t ]|$/);
    bits ||= Math.ceil(gap / 2) * 8;
    const size = Math.ceil(bits / 8);
    if (gap !== size * 2) {
      const problem = `the fingerprint has ${gap} hex digits, but ${bits} bits take ${size * 2}`;
      throw lineError(path, number, problem, "Fingerprints must be of equal length, with a tab before the id.");
    }
    const hex = line.slice(0, gap);
    if (Buffer.byteLength(hex) !== gap || data.write(hex, at, size, "hex") !== size) {
      throw lineError(path, number, `${quote(hex)} is not hexadecimal`);
    }
    if (bits % 8 > 0 && data[at + size - 1] >> (bits % 8) > 0) {
      throw lineError(path, number, `the fingerprint has bits set beyond num_bits=${bits}`);
    }
    const idEnd = line.indexOf("\t", gap + 1);
    return line.slice(gap + 1, idEnd < 0 ? line.length : idEnd).trim();
  }

  const batches = await checkThrough(path, async function* (isFirstPass) {
    for await (const { firstLine, lines } of readLines(text)) {
      const data = Buffer.alloc(lines.reduce((sum, line) => sum + (line.length >> 1), 0));
      let count = 0;
      for (let index = 0; index < lines.length; index++) {
        const line = lines[index].trim();
        if (line.startsWith("#")) readHeaderLine(line, firstLine + index);
        if (line.startsWith("#") || line === "") continue;
        const id = readRecord(line, firstLine + index, data, count++ * Math.ceil(bits / 8));
        if (isFirstPass) list.add(id, firstLine + index);
      }
      if (count > 0) yield packEqual(data.subarray(0, count * Math.ceil(bits / 8)), count);
    }
  });
  const reading = { format: "FPS", bitOrder: "little", fingerprint } as const;
  const layout = { kind: "bits", bits } as const;
  const [ids, origin] = [list.finish(), { kind: "fps", text } as const];
  return { kind: "records", source: path, ids, metadata: {}, notes: [], reading, layout, origin, batches };
}

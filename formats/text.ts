import { inputError } from "../common/errors.js";
import { readChunks, readHead } from "./chunks.js";
import { LIMITS } from "./limits.js";
import { limitError, lineError } from "./problems.js";

const SNIFFED_BYTES = 2 ** 20;
const SNIFFING = { includeEncodings: ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"], maxBytes: SNIFFED_BYTES };

/** A text file, gzipped or not, that can be read from its start any number of times. */
export interface TextFile {
  path: string;
  /** The text in pieces that end anywhere. */
  pieces(gzipFreeBytes?: number): AsyncGenerator<string>;
}

/** Consecutive lines without their line ends. The file's first line is 1. */
export interface LineBatch {
  firstLine: number;
  lines: string[];
}

export async function openText(path: string): Promise<TextFile> {
  const [{ chardet }, { default: iconv }] = await Promise.all([import("jschardet"), import("iconv-lite")]);
  const { encoding } = chardet.detect(asSample(await readHead(path, SNIFFED_BYTES)), SNIFFING);
  if (!encoding) throw inputError(`${path} is not a text file`, "If it is a table, save it as CSV in UTF-8.");
  return {
    path,
    async *pieces(gzipFreeBytes) {
      const decoder = iconv.getDecoder(encoding as Parameters<typeof iconv.getDecoder>[0]);
      for await (const chunk of readChunks(path, gzipFreeBytes)) yield decoder.write(chunk);
      yield decoder.end() ?? "";
    },
  };
}

/**
 * A file's start, with a euro sign in UTF-8 for its first character. Left as it is, a start that is all ASCII could be
 * called Windows-1252, garbling UTF-8 further on, and a table that begins with "BMI" would be called a bitmap.
 */
function asSample(head: Buffer): Buffer {
  return head[0] < 0x80 ? Buffer.concat([Buffer.from("€"), head.subarray(1)]) : head;
}

/** Every line, whether lines end in LF, CRLF or CR. */
export async function* readLines(text: TextFile): AsyncGenerator<LineBatch> {
  let firstLine = 1;
  let unfinished = "";
  let afterReturn = false;
  for await (const raw of text.pieces(LIMITS.gzipFreeLineBytes)) {
    if (raw === "") continue;
    const piece = afterReturn && raw.startsWith("\n") ? raw.slice(1) : raw;
    afterReturn = raw.endsWith("\r");
    const lines = piece.split(piece.includes("\r") ? /\r\n?|\n/ : "\n");
    if (piece.includes("\ufffd")) {
      const line = firstLine + lines.findIndex((each) => each.includes("\ufffd"));
      throw lineError(text.path, line, "a character is unreadable", "Retype it, or save the file as UTF-8.");
    }
    lines[0] = unfinished + lines[0];
    if (lines[0].length > LIMITS.lineCharacters) {
      throw limitError(`${text.path} line ${firstLine}`, "the line's length", LIMITS.lineCharacters);
    }
    unfinished = lines.pop() ?? "";
    if (lines.length > 0) yield { firstLine, lines };
    firstLine += lines.length;
  }
  if (unfinished !== "") yield { firstLine, lines: [unfinished] };
}

/** A copy of part of a larger string. V8 keeps the whole of a string alive for as long as any slice of it. */
export function detach(text: string): string {
  return text.length < 13 ? text : Buffer.from(text).toString();
}

import { isAscii } from "node:buffer";
import type { DecoderStream, Encoding } from "iconv-lite";
import { inputError } from "../common/errors.js";
import { readChunks } from "./chunks.js";
import { guessEncoding } from "./encoding.js";
import { LIMITS } from "./limits.js";
import { limitError, lineError, quote } from "./problems.js";

/**
 * The lines or records of a larger piece would outlive the young heap, and be copied by the garbage collector. From
 * 128 KiB, V8 also maps new pages for each string.
 */
const PIECE_BYTES = 120 << 10;

/** A text file, gzipped or not, that can be read from its start any number of times. */
export interface TextFile {
  path: string;
  /** Undefined while all that has been read is ASCII, which tells no encoding from another. */
  encoding?: string;
  /** The text in pieces that end anywhere. */
  pieces(gzipFreeBytes?: number): AsyncGenerator<string>;
}

/** Consecutive lines without their line ends. The file's first line is 1. */
export interface LineBatch {
  firstLine: number;
  lines: string[];
}

export function openText(path: string, encoding?: string): TextFile {
  const text: TextFile = {
    path,
    encoding,
    async *pieces(gzipFreeBytes) {
      let decoder = text.encoding === undefined ? undefined : await decoderOf(text.encoding);
      for await (const chunk of readChunks(path, gzipFreeBytes)) {
        if (!isAscii(chunk) || chunk.includes(0))
          decoder ??= await decoderOf((text.encoding ??= await guessEncoding(chunk)));
        for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
          const piece = chunk.subarray(at, at + PIECE_BYTES);
          yield decoder?.write(piece) ?? piece.toString("latin1");
        }
      }
      yield decoder?.end() ?? "";
    },
  };
  return text;
}

async function decoderOf(encoding: string): Promise<DecoderStream> {
  const { default: iconv } = await import("iconv-lite");
  if (iconv.encodingExists(encoding)) return iconv.getDecoder(encoding as Encoding);
  throw inputError(
    `there is no encoding ${quote(encoding)}`,
    "Give --encoding a name such as utf-8, cp1250 or shift_jis.",
  );
}

/** What the user should hear of a file's encoding, once it has been read. */
export function encodingNotes({ path, encoding = "UTF-8" }: Pick<TextFile, "path" | "encoding">): string[] {
  return /^utf-?8$/i.test(encoding) ? [] : [`${path} is read as ${encoding}; --encoding names another.`];
}

/**
 * Every line, whether lines end in LF, CRLF or CR. With `verbatim`, a file whose first line ends in LF keeps its CRs,
 * and one in UTF-8 may hold the character that stands for an unreadable one.
 */
export async function* readLines(text: TextFile, verbatim = false): AsyncGenerator<LineBatch> {
  let firstLine = 1;
  let unfinished = "";
  let afterReturn = false;
  let keepsReturns: boolean | undefined = verbatim ? undefined : false;
  let mayHoldMark: boolean | undefined = verbatim ? undefined : false;
  for await (const raw of text.pieces(LIMITS.gzipFreeLineBytes)) {
    if (raw === "") continue;
    if (keepsReturns === undefined && /[\r\n]/.test(raw)) keepsReturns = /[\r\n]/.exec(raw)?.[0] === "\n";
    const piece: string = afterReturn && raw.startsWith("\n") ? raw.slice(1) : raw;
    afterReturn = !keepsReturns && raw.endsWith("\r");
    const lines = piece.split(!keepsReturns && piece.includes("\r") ? /\r\n?|\n/ : "\n");
    if (piece.includes("\0")) {
      const line = firstLine + lines.findIndex((each) => each.includes("\0"));
      throw inputError(
        `${text.path} is not a text file, or is damaged: line ${line} holds a NUL byte`,
        "If it is a table, save it again as CSV.",
      );
    }
    if (piece.includes("\ufffd") && !(mayHoldMark ??= await isUtf8File(text.path))) {
      throw lineError(
        text.path,
        firstLine + lines.findIndex((each) => each.includes("\ufffd")),
        "a character is unreadable",
        `The file is read as ${text.encoding}. Name its encoding with --encoding, or retype the character.`,
      );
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

async function isUtf8File(path: string): Promise<boolean> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const chunk of readChunks(path)) decoder.decode(chunk, { stream: true });
    return decoder.decode() === "";
  } catch {
    return false;
  }
}

/** A copy of part of a larger string. V8 keeps the whole of a string alive for as long as any slice of it. */
export function detach(text: string): string {
  return text.length < 13 ? text : Buffer.from(text).toString();
}

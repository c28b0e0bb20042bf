import { inputError } from "../common/errors.js";
import { readChunks } from "./chunks.js";
import { LIMITS } from "./limits.js";
import { limitError, lineError, quote } from "./problems.js";

export interface Sequence {
  /** The first word after `>`. */
  id: string;
  /** All that follows `>`. */
  title: string;
  /** ASCII, in the file's own letter case, without spaces, digits or line ends. The caller's to keep. */
  letters: Uint8Array;
  /** The line of the record's header. */
  line: number;
}

const [LF, CR, HEADER, SEMICOLON, HASH] = Buffer.from("\n\r>;#");
const FOREIGN = 0;
const LETTER = 1;
const FILLER = 2;
const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (/[A-Za-z*.?~-]/.test(character)) return LETTER;
  return /[\d \t]/.test(character) || byte === 0x1a ? FILLER : FOREIGN;
});
const BOM = Buffer.from("\ufeff");

/** The records of a FASTA file, gzipped or not. Ids may repeat, and a record may be empty. */
export async function* readSequences(path: string): AsyncGenerator<Sequence> {
  for await (const records of parseFasta(path, readChunks(path))) yield* records;
}

/** The records that each chunk completes. The chunks are overwritten. */
export async function* parseFasta(path: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<Sequence[]> {
  const parser = new FastaParser(path);
  for await (const chunk of chunks) yield parser.push(chunk);
  yield [parser.end()];
}

/** Moves the run of letters at `from` down to `to`, and returns its length. */
function moveLetters(chunk: Uint8Array, words: DataView, from: number, to: number): number {
  const classes = CLASSES;
  const most = chunk.length - from;
  let count = 0;
  for (; count + 4 <= most; count += 4) {
    const word = words.getInt32(from + count, true);
    // A byte's top bit ends up set if the byte is ASCII and, in lower case, from "a" on but not past "z".
    const lower = word | 0x20202020;
    if (~(~lower & (lower + 0x1f1f1f1f) & ~(lower + 0x05050505)) & 0x80808080) break;
    words.setInt32(to + count, word, true);
  }
  for (; count < most; count++) {
    const byte = chunk[from + count];
    if (classes[byte] !== LETTER) break;
    chunk[to + count] = byte;
  }
  return count;
}

class FastaParser {
  private state: "start" | "letters" | "header" | "comment" = "start";
  private line = 1;
  private afterReturn = false;
  /** The header has a character for each byte. */
  private record: { line: number; header: string; parts: Uint8Array[]; size: number } | undefined;

  constructor(private readonly path: string) {}

  push(chunk: Buffer): Sequence[] {
    const done: Sequence[] = [];
    let at = !this.record && chunk.subarray(0, 3).equals(BOM) ? 3 : 0;
    // Letters are moved down within the chunk, to [from, to), so a record's part of it is one slice.
    let from = 0;
    let to = 0;
    const { length: end, buffer, byteOffset } = chunk;
    const words = new DataView(buffer, byteOffset, end);
    while (at < end) {
      const byte = chunk[at];
      if (byte === LF || byte === CR) {
        if (byte === CR || !this.afterReturn) this.line++;
        this.afterReturn = byte === CR;
        this.state = "start";
        at++;
        continue;
      }
      this.afterReturn = false;
      if (this.state === "header" || this.state === "comment") {
        const start = at;
        while (at < end && chunk[at] !== LF && chunk[at] !== CR) at++;
        if (this.state === "header") this.addHeader(chunk.toString("latin1", start, at));
      } else if (CLASSES[byte] === LETTER && this.record) {
        this.state = "letters";
        const count = moveLetters(chunk, words, at, to);
        at += count;
        to += count;
      } else if (CLASSES[byte] === FILLER) {
        at++;
      } else if (this.state === "start" && byte === HEADER) {
        this.addLetters(new Uint8Array(buffer, byteOffset + from, to - from));
        from = to;
        if (this.record) done.push(this.end());
        this.record = { line: this.line, header: "", parts: [], size: 0 };
        this.state = "header";
        at++;
      } else if (this.state === "start" && (byte === SEMICOLON || byte === HASH)) {
        this.state = "comment";
      } else {
        throw this.foreign(byte);
      }
    }
    this.addLetters(new Uint8Array(buffer, byteOffset + from, to - from));
    return done;
  }

  end(): Sequence {
    if (!this.record) throw inputError(`${this.path} has no FASTA records`, 'A record begins with a line like ">id".');
    const { line, header, parts } = this.record;
    const title = (/[\x80-\xff]/.test(header) ? Buffer.from(header, "latin1").toString() : header).trimStart();
    const space = title.search(/\s/);
    const id = space < 0 ? title : title.slice(0, space);
    return { id, title, line, letters: parts.length === 1 ? parts[0] : Buffer.concat(parts) };
  }

  private addHeader(piece: string): void {
    if (!this.record) return;
    this.record.header += piece;
    if (this.record.header.length > LIMITS.lineCharacters) {
      throw limitError(`${this.path} line ${this.line}`, "the line's length", LIMITS.lineCharacters);
    }
  }

  private addLetters(letters: Uint8Array): void {
    if (!this.record || letters.length === 0) return;
    this.record.size += letters.length;
    if (this.record.size > LIMITS.itemBytes) {
      throw limitError(`${this.path} line ${this.record.line}`, "the sequence's length", LIMITS.itemBytes);
    }
    this.record.parts.push(letters);
  }

  private foreign(byte: number): Error {
    if (!this.record) {
      const advice = 'FASTA is plain ASCII or UTF-8 text that begins with a line like ">id".';
      return lineError(this.path, this.line, 'this is not FASTA: it does not begin with ">"', advice);
    }
    const shown = byte > 32 && byte < 127 ? quote(String.fromCharCode(byte)) : `byte 0x${byte.toString(16)}`;
    const advice = byte === HEADER ? "Were files joined without a line end between them?" : undefined;
    return lineError(this.path, this.line, `${shown} cannot be part of a sequence`, advice);
  }
}

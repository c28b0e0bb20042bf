// The few parts of the Postgres wire protocol, version 3, that the gateway must understand.

export const CANNOT_OPEN = "58000";

export interface Message {
  /** The type byte, or "" for the startup message, which has none. */
  type: string;
  bytes: Buffer;
}

/** Cuts a client's bytes into messages. */
export class MessageReader {
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = 0;
  #started = false;

  read(chunk: Buffer): Message[] {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return [];
    let rest = Buffer.concat(this.#chunks);
    const messages: Message[] = [];
    for (;;) {
      const header = this.#started ? 1 : 0;
      this.#needed = header + Math.max(4, rest.length < header + 4 ? 0 : rest.readUInt32BE(header));
      if (rest.length < this.#needed) break;
      messages.push({ type: rest.toString("latin1", 0, header), bytes: rest.subarray(0, this.#needed) });
      rest = rest.subarray(this.#needed);
      this.#started = true;
    }
    this.#chunks = [rest];
    this.#size = rest.length;
    return messages;
  }
}

/** Query and Sync: the client waits for an answer after these. */
export function endsRequest({ type }: Message): boolean {
  return type === "Q" || type === "S";
}

/** The SQL of a Query or Parse message, with a few bytes around it. */
export function sqlOf({ type, bytes }: Message): string {
  return type === "Q" || type === "P" ? bytes.toString("latin1", 5) : "";
}

export function startupDatabase({ bytes }: Message): string | undefined {
  const words = bytes.toString("utf8", 8).split("\0");
  return words.find((_, index) => index % 2 === 1 && words[index - 1] === "database");
}

export interface Outcome {
  /** Whether the answer ends outside any transaction. */
  idle: boolean;
  error?: { severity?: string; code?: string };
  /** The first column of the first row. */
  value?: string;
}

export function outcomeOf(answer: Buffer): Outcome {
  const outcome: Outcome = { idle: false };
  for (let at = 0; at + 5 <= answer.length; ) {
    const type = String.fromCharCode(answer[at]);
    const end = at + 1 + answer.readUInt32BE(at + 1);
    outcome.idle = type === "Z" && answer.toString("latin1", at + 5, end) === "I";
    if (type === "D" && end - at < 64) outcome.value ??= answer.toString("utf8", at + 11, end);
    if (type === "E") {
      const fields = answer.toString("utf8", at + 5, end).split("\0");
      const field = (tag: string): string | undefined => fields.find((text) => text.startsWith(tag))?.slice(1);
      outcome.error = { severity: field("V"), code: field("C") };
    }
    at = end;
  }
  return outcome;
}

export function queryMessage(sql: string): Buffer {
  return frame("Q", `${sql}\0`);
}

export function errorMessage(severity: "ERROR" | "FATAL", code: string, text: string): Buffer {
  return frame("E", `S${severity}\0V${severity}\0C${code}\0M${text}\0\0`);
}

export function readyMessage(status: "I" | "E"): Buffer {
  return frame("Z", status);
}

export const WELCOME: Buffer = Buffer.concat([frame("R", "\0\0\0\0"), readyMessage("I")]);

function frame(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}\0\0\0\0${body}`);
  bytes.writeUInt32BE(bytes.length - 1, 1);
  return bytes;
}

import type * as z from "zod";
import { bytesOf } from "../common/cells.js";

const MAX_HEADER_BYTES = 4 << 20;
const MOST_JOINED_BYTES = 3 << 10;

/** ZeroMQ frees its copy of a string by itself, but hands each buffer back through the event loop. */
export type Frame = string | Uint8Array;

export interface Received<Message> {
  message: Message;
  frames: Buffer[];
}

/** A message is a frame of JSON, then any number of binary ones. */
export function framesOf(message: object, frames: ArrayBufferView[] = []): [string, ...Uint8Array[]] {
  return [JSON.stringify(message), ...frames.map(bytesOf)];
}

/**
 * As `framesOf`, with bytes in every frame. A small message is one frame, since a frame costs more than so few bytes do:
 * the JSON, a zero, and each part after its length. Lengths and parts begin on multiples of 8 bytes.
 */
export function encode(message: object, frames?: ArrayBufferView[]): Uint8Array[] {
  const [header, ...parts] = framesOf(message, frames);
  if (!isJoined(parts)) return [Buffer.from(header), ...parts];
  let at = padded(Buffer.byteLength(header) + 1);
  const joined = Buffer.allocUnsafe(at + joinedBytes(parts)).fill(0);
  joined.write(header);
  for (const part of parts) {
    joined.writeUInt32LE(part.length, at);
    joined.set(part, at + 8);
    at += 8 + padded(part.length);
  }
  return [joined];
}

/** Whether `encode` copies these frames into one, and so has no more use for them. */
export function isJoined(frames: ArrayBufferView[]): boolean {
  return frames.length > 0 && joinedBytes(frames) <= MOST_JOINED_BYTES;
}

function joinedBytes(frames: ArrayBufferView[]): number {
  return frames.reduce((sum, { byteLength }) => sum + 8 + padded(byteLength), 0);
}

/** Undefined for anything that is not a message of the schema. */
export function decode<Message>(
  schema: z.ZodType<Message>,
  [header, ...frames]: Buffer[],
): Received<Message> | undefined {
  if (!header || header.length > MAX_HEADER_BYTES) return undefined;
  try {
    const zero = frames.length === 0 ? header.indexOf(0) : -1;
    const message = schema.parse(JSON.parse(header.toString("utf8", 0, zero < 0 ? header.length : zero)));
    return { message, frames: zero < 0 ? frames : partsOf(header, padded(zero + 1)) };
  } catch {
    return undefined;
  }
}

function partsOf(joined: Buffer, from: number): Buffer[] {
  if (joined.length - from > MOST_JOINED_BYTES) throw new RangeError("too many bytes for one frame");
  const parts: Buffer[] = [];
  for (let at = from; at < joined.length; ) {
    const end = at + 8 + joined.readUInt32LE(at);
    if (end > joined.length) throw new RangeError("a part reaches past the end of its frame");
    parts.push(joined.subarray(at + 8, end));
    at = padded(end);
  }
  return parts;
}

export function padded(size: number): number {
  return Math.ceil(size / 8) * 8;
}

/** A frame as an array of numbers, copied only if it is not aligned. Throws if its length does not fit the type. */
export function viewOf<View>(
  Type: { new (buffer: ArrayBuffer, offset: number, length: number): View; BYTES_PER_ELEMENT: number },
  frame: Uint8Array,
): View {
  if (frame.length % Type.BYTES_PER_ELEMENT !== 0) throw new RangeError("a frame ends within a number");
  const bytes = frame.byteOffset % Type.BYTES_PER_ELEMENT === 0 ? frame : new Uint8Array(frame);
  return new Type(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
}

/** Sends in order, one at a time as ZeroMQ requires. Delivery is never promised: heartbeats make good what is lost. */
export class Outbox {
  #last: Promise<void> = Promise.resolve();

  constructor(private readonly socket: { send(frames: Frame[]): Promise<void> }) {}

  post(frames: Frame[]): void {
    this.#last = this.#last.then(() => this.socket.send(frames)).catch(() => undefined);
  }

  /** Resolves once all that was posted is with ZeroMQ. */
  flushed(): Promise<void> {
    return this.#last;
  }
}

import { crc32 as quickToCall } from "node:zlib";
import { crc32 } from "@node-rs/crc32";
import type { RecordEntry } from "../../catalog/runs/tiles.js";

/** The framing of a partition: a run of records, each a header and a payload. docs/formats.md gives the layout. */
export const HEADER_BYTES = 64;
export const MAGIC: Buffer = Buffer.from("PGT1");
const KINDS = ["dense", "sparse", "top-k", "end"] as const;

export type RecordHeader = Omit<RecordEntry, "partition" | "offset" | "length">;

export interface EncodedRecord extends RecordHeader {
  /** The header, then the payload. */
  parts: Uint8Array[];
  length: number;
}

export function encodeRecord(matrixId: string, header: RecordHeader, payload: Uint8Array[]): EncodedRecord {
  const { kind, area, reused, empty, failed } = header;
  const payloadBytes = byteLengthOf(payload);
  const bytes = Buffer.allocUnsafe(HEADER_BYTES).fill(0);
  bytes.set(MAGIC);
  bytes[4] = KINDS.indexOf(kind);
  bytes[5] = Number(reused);
  bytes.writeUInt32LE(area.row, 8);
  bytes.writeUInt32LE(area.column, 12);
  bytes.writeUInt32LE(area.rows, 16);
  bytes.writeUInt32LE(area.columns, 20);
  bytes.writeDoubleLE(area.done, 24);
  bytes.writeDoubleLE(empty, 32);
  bytes.writeDoubleLE(failed, 40);
  bytes.writeDoubleLE(payloadBytes, 48);
  const parts = payload.filter((part) => part.length > 0);
  bytes.writeUInt32LE(
    parts.reduce((sum, part) => crc32(part, sum), 0),
    56,
  );
  bytes.writeUInt32LE(headerChecksum(matrixId, bytes), 60);
  return { kind, area, reused, empty, failed, parts: [bytes, ...parts], length: HEADER_BYTES + payloadBytes };
}

/** The header at the start of `bytes` and the length of its whole record, unless it is damaged. */
export function decodeHeader(matrixId: string, bytes: Buffer): (RecordHeader & { length: number }) | undefined {
  if (bytes.length < HEADER_BYTES || bytes.readUInt32LE(60) !== headerChecksum(matrixId, bytes)) return undefined;
  const [row, column, rows, columns] = [8, 12, 16, 20].map((at) => bytes.readUInt32LE(at));
  const [done, empty, failed, payloadBytes] = [24, 32, 40, 48].map((at) => bytes.readDoubleLE(at));
  const area = { row, column, rows, columns, done };
  return { kind: KINDS[bytes[4]], area, reused: bytes[5] === 1, empty, failed, length: HEADER_BYTES + payloadBytes };
}

/** The payload of a whole record, unless the record is damaged. */
export function verifiedPayload(matrixId: string, record: Buffer): Buffer | undefined {
  if (decodeHeader(matrixId, record)?.length !== record.length) return undefined;
  const payload = record.subarray(HEADER_BYTES);
  return (payload.length > 0 ? crc32(payload) : 0) === record.readUInt32LE(56) ? payload : undefined;
}

function headerChecksum(matrixId: string, header: Buffer): number {
  return quickToCall(header.subarray(0, 60), quickToCall(matrixId));
}

export function byteLengthOf(parts: { length: number }[]): number {
  return parts.reduce((sum, { length }) => sum + length, 0);
}

/** Views of the bytes `from .. to` of the parts, as if they were joined. */
export function sliceOf(parts: Uint8Array[], from: number, to = Number.POSITIVE_INFINITY): Uint8Array[] {
  const views: Uint8Array[] = [];
  let at = 0;
  for (const part of parts) {
    if (at < to && at + part.length > from) views.push(part.subarray(Math.max(0, from - at), to - at));
    at += part.length;
  }
  return views;
}

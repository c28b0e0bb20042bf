import { bytesOf, type Values, valuesOf } from "../../common/cells.js";
import { TilePool } from "../../common/tile-memory.js";
import { type Area, pairsDone, rowRange, type Shape } from "../matrix/geometry.js";
import { countFailed, countValueless, type FailedCell, planesOf, type Tile, type TileFormat } from "../matrix/tile.js";
import { type EncodedRecord, encodeRecord, type RecordHeader } from "./record-format.js";

const NO_FAILURES = new Uint8Array();

/** The memory of dense tiles that are read. A reader that has done with one may recycle its values. */
export const readPool = new TilePool();

export function encodeTile(format: TileFormat, tile: Tile): EncodedRecord {
  const { area, reused } = tile;
  const failed = countFailed(tile.failures, format.shape);
  const header = { kind: tile.encoding, area, reused, failed, empty: countValueless(tile, format.shape) - failed };
  const planes = [tile.values, ...(tile.others ?? [])];
  const arrays =
    tile.encoding === "dense"
      ? computedParts(planes, area, format.shape)
      : [Float64Array.of(tile.values.length), ...planes, tile.rows, tile.columns];
  return encodeRecord(format.id, header, [...arrays.map(bytesOf), encodeFailures(tile.failures)]);
}

/** `payload` must start on a multiple of 8 bytes; the tile's arrays may be views of it. */
export function decodeTile(format: TileFormat, header: RecordHeader, payload: Buffer): Tile {
  const { area, reused } = header;
  const buffer = payload.buffer as ArrayBuffer;
  let at = payload.byteOffset;
  const next = <View extends ArrayBufferView>(
    Type: new (buffer: ArrayBuffer, at: number, count: number) => View,
    count: number,
  ): View => {
    const view = new Type(buffer, at, count);
    at += view.byteLength;
    return view;
  };
  const failures = (): FailedCell[] => decodeFailures(payload.subarray(at - payload.byteOffset));
  const planes = planesOf(format);
  if (header.kind === "sparse") {
    const [count] = next(Float64Array, 1);
    // A paired matrix keeps a mirror cell that passes its filter as a cell of its own.
    const [values, ...others] = Array.from({ length: format.shape === "paired" ? 1 : planes }, () =>
      next<Values>(valuesOf(format.dtype), count),
    );
    const [rows, columns] = [next(Uint32Array, count), next(Uint32Array, count)];
    return {
      encoding: "sparse",
      area,
      reused,
      values,
      others: others.length > 0 ? others : undefined,
      rows,
      columns,
      valueless: header.empty + header.failed,
      failures: failures(),
    };
  }
  const plane = (): Values => unpack(next<Values>(valuesOf(format.dtype), pairsDone(area, format.shape)), area, format);
  const [values, ...others] = Array.from({ length: planes }, plane);
  return {
    encoding: "dense",
    area,
    reused,
    values,
    others: others.length > 0 ? others : undefined,
    failures: failures(),
  };
}

function isWhole(area: Area, shape: Shape): boolean {
  return pairsDone(area, shape) === area.rows * area.columns;
}

/** Only the computed cells are stored. */
function computedParts(planes: Values[], area: Area, shape: Shape): Values[] {
  if (isWhole(area, shape)) return planes;
  return planes.flatMap((values) =>
    Array.from({ length: area.rows }, (_, i) => {
      const { from, to } = rowRange(area, shape, i);
      return values.subarray(i * area.columns + from, i * area.columns + to);
    }),
  );
}

function unpack(packed: Values, area: Area, { shape, dtype }: TileFormat): Values {
  if (isWhole(area, shape)) return packed;
  const cells = area.rows * area.columns;
  const values = new (valuesOf(dtype))(readPool.allocate(cells * packed.BYTES_PER_ELEMENT), 0, cells).fill(Number.NaN);
  for (let i = 0, at = 0; i < area.rows; i++) {
    const { from, to } = rowRange(area, shape, i);
    values.set(packed.subarray(at, at + to - from), i * area.columns + from);
    at += to - from;
  }
  return values;
}

function encodeFailures(failures: FailedCell[]): Uint8Array {
  if (failures.length === 0) return NO_FAILURES;
  const byMessage = new Map<string, number[]>();
  for (const { row, column, message } of failures) {
    if (!byMessage.has(message)) byMessage.set(message, []);
    byMessage.get(message)?.push(row, column);
  }
  return Buffer.from(JSON.stringify([...byMessage]));
}

function decodeFailures(bytes: Buffer): FailedCell[] {
  const groups: [string, number[]][] = bytes.length > 0 ? JSON.parse(bytes.toString()) : [];
  return groups.flatMap(([message, places]) =>
    Array.from({ length: places.length / 2 }, (_, n) => ({ row: places[2 * n], column: places[2 * n + 1], message })),
  );
}

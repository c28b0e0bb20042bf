import { type FileHandle, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gather } from "../../common/counting-sort.js";
import { inputError, isDiskFull } from "../../common/errors.js";
import { newId } from "../../common/ids.js";
import type { PackedItems } from "../../formats/items.js";
import { readSegments, type Segment } from "../../protocol/block.js";

const MOST_IN_MEMORY = 512 << 20;
const SMALL_RUN_BYTES = 1024;
/** A loop copies so few bytes sooner than a view of them is made. */
const TINY_BYTES = 32;

/** A set's encoded items: in memory, and past a bound in a nameless temporary file. */
export class Spool {
  bytes = 0;
  readonly #batches: { offsets: Uint32Array; data: Segment }[] = [];
  readonly #starts = [0];
  /** Each item's size, the batch that holds it, and its offset there. */
  #sizes: Uint32Array = new Uint32Array();
  #homes: Uint32Array = new Uint32Array();
  #offsets: Uint32Array = new Uint32Array();
  #overflow?: { file: FileHandle; size: number };

  get isInMemory(): boolean {
    return !this.#overflow;
  }

  async add({ data, offsets }: PackedItems): Promise<void> {
    const bytes = data.subarray(0, offsets[offsets.length - 1]);
    this.bytes += bytes.length;
    this.#batches.push({
      offsets,
      data: this.bytes <= MOST_IN_MEMORY ? withoutSlack(bytes) : await this.#spill(bytes),
    });
    this.#starts.push(this.#starts[this.#starts.length - 1] + offsets.length - 1);
  }

  async *batches(): AsyncGenerator<PackedItems> {
    for (const { offsets, data } of this.#batches)
      yield { offsets, data: data instanceof Uint8Array ? data : await readSegments([data], 0, data.length) };
  }

  sizeOf(item: number): number {
    this.#index();
    return this.#sizes[item];
  }

  sizesOf(items: Uint32Array): Uint32Array {
    this.#index();
    return gather(this.#sizes, items);
  }

  /** The bytes of these items. Scattered small ones are copied together, since a segment costs more than they do. */
  segmentsOf(items: Uint32Array): Segment[] {
    const sizes = this.sizesOf(items);
    const [bytes, runs] = [sumOf(sizes), countRuns(items)];
    if (runs < 64 || bytes > runs * SMALL_RUN_BYTES || this.#overflow) return this.#runsOf(items);
    const sources = this.#batches.map(({ data }) => data as Uint8Array);
    const joined = new Uint8Array(bytes);
    copyPieces(sources, gather(this.#homes, items), gather(this.#offsets, items), sizes, joined);
    return [joined];
  }

  #index(): void {
    const count = this.#starts[this.#batches.length];
    if (this.#sizes.length === count) return;
    const sizes = new Uint32Array(count);
    [this.#sizes, this.#homes, this.#offsets] = [sizes, new Uint32Array(count), new Uint32Array(count)];
    for (const [batch, { offsets }] of this.#batches.entries()) {
      const first = this.#starts[batch];
      this.#homes.fill(batch, first, this.#starts[batch + 1]);
      this.#offsets.set(offsets.subarray(0, -1), first);
      for (let at = 0; at + 1 < offsets.length; at++) sizes[first + at] = offsets[at + 1] - offsets[at];
    }
  }

  /** In as few segments as the items' order allows. */
  #runsOf(items: Uint32Array): Segment[] {
    const segments: Segment[] = [];
    for (let from = 0, to = 1; from < items.length; from = to++) {
      const batch = this.#homes[items[from]];
      while (items[to] === items[to - 1] + 1 && items[to] < this.#starts[batch + 1]) to++;
      const { data } = this.#batches[batch];
      const [start, end] = [this.#offsets[items[from]], this.#offsets[items[to - 1]] + this.#sizes[items[to - 1]]];
      segments.push(
        data instanceof Uint8Array
          ? data.subarray(start, end)
          : { ...data, offset: data.offset + start, length: end - start },
      );
    }
    return segments;
  }

  async close(): Promise<void> {
    await this.#overflow?.file.close();
  }

  async #spill(bytes: Uint8Array): Promise<Segment> {
    if (!this.#overflow) {
      const path = join(tmpdir(), `pairgrid-${newId()}.spool`);
      this.#overflow = { file: await open(path, "wx+", 0o600), size: 0 };
      await rm(path);
    }
    const { file, size } = this.#overflow;
    await file.writeFile(bytes).catch((error: unknown) => {
      if (!isDiskFull(error)) throw error;
      throw inputError(`the temporary folder ${tmpdir()} has no room for the inputs`, "Set TMPDIR to a larger one.");
    });
    this.#overflow.size += bytes.length;
    return { file, offset: size, length: bytes.length };
  }
}

/** A view keeps the whole of its buffer alive. */
function withoutSlack(bytes: Uint8Array): Uint8Array {
  return bytes.buffer.byteLength > 1.25 * bytes.length ? new Uint8Array(bytes) : bytes;
}

function sumOf(sizes: Uint32Array): number {
  let sum = 0;
  for (let at = 0; at < sizes.length; at++) sum += sizes[at];
  return sum;
}

function countRuns(items: Uint32Array): number {
  let runs = Math.min(1, items.length);
  for (let at = 1; at < items.length; at++) if (items[at] !== items[at - 1] + 1) runs++;
  return runs;
}

function copyPieces(
  sources: Uint8Array[],
  homes: Uint32Array,
  starts: Uint32Array,
  sizes: Uint32Array,
  to: Uint8Array,
): void {
  for (let at = 0, end = 0; at < sizes.length; at++) {
    const source = sources[homes[at]];
    const start = starts[at];
    const size = sizes[at];
    if (size > TINY_BYTES) to.set(source.subarray(start, start + size), end);
    else for (let byte = 0; byte < size; byte++) to[end + byte] = source[start + byte];
    end += size;
  }
}

import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import { makeDurableFolder, sync } from "./durable.js";
import type { EncodedRecord, RecordEntry } from "./record.js";

/** Partitions sort by name from oldest to newest, and no two epochs share one. */
export function partitionName(epoch: number, sequence: number): string {
  return `${String(epoch).padStart(6, "0")}-${String(sequence).padStart(6, "0")}.tiles`;
}

/** Appends records to one new partition. */
export class PartitionWriter {
  #size = 0;

  private constructor(
    readonly name: string,
    private readonly file: FileHandle,
  ) {}

  static async create(folder: string, name: string): Promise<PartitionWriter> {
    await makeDurableFolder(folder);
    const writer = new PartitionWriter(name, await open(join(folder, name), "wx"));
    await sync(folder);
    return writer;
  }

  get size(): number {
    return this.#size;
  }

  /** One call at a time. The records are durable once a later `sync` returns. */
  async append(records: EncodedRecord[]): Promise<RecordEntry[]> {
    const parts = records.flatMap((record) => record.parts);
    const { bytesWritten } = await this.file.writev(parts);
    const length = records.reduce((sum, record) => sum + record.length, 0);
    // A full disk shows as a short write; writing the rest brings out the error.
    if (bytesWritten < length) await this.file.writeFile(Buffer.concat(parts).subarray(bytesWritten));
    return records.map(({ kind, area, reused, empty, failed, length }) => {
      this.#size += length;
      return { kind, area, reused, empty, failed, length, partition: this.name, offset: this.#size - length };
    });
  }

  sync(): Promise<void> {
    return this.file.datasync();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

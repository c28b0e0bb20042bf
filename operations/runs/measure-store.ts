import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { newId } from "../../common/ids.js";

const SAMPLE_BYTES = 64 << 20;

/** The store's folder, or the nearest above it while it is not made yet. */
export function nearestFolder(store: string): string {
  return existsSync(store) ? store : nearestFolder(dirname(store));
}

/** Bytes a second that the store's disk makes durable. Undefined for a result too small for that to matter. */
export async function measureStore(store: string, resultBytes: number): Promise<number | undefined> {
  if (resultBytes < SAMPLE_BYTES) return undefined;
  const path = join(nearestFolder(store), `.pairgrid-${newId()}`);
  const bytes = Buffer.alloc(SAMPLE_BYTES, randomBytes(1 << 20));
  const started = performance.now();
  try {
    await writeFile(path, bytes, { flush: true });
    return SAMPLE_BYTES / ((performance.now() - started) / 1000);
  } finally {
    await rm(path, { force: true });
  }
}

import { closeSync, existsSync, openSync, read, readdirSync, renameSync, rmSync, statSync, writevSync } from "node:fs";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import { newId } from "../common/ids.js";
import { identify, isAlive } from "../common/processes.js";
import { allocate } from "../common/tile-memory.js";
import { padded } from "./channel.js";
import { MAX_FRAME_BYTES } from "./messages.js";

const PLACE = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();
/** Containers can share memory, but a process id means something only in its own namespace. */
const PREFIX = `pairgrid-shared-${statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino ?? 0}-`;

/**
 * Between processes of one host, a large message travels as a file in a private folder, and only its name goes through
 * the socket. Encrypting a dense tile and decrypting it again would cost as much as computing it.
 */
const LEAST_BYTES = 64 << 10;
const MOST_FRAMES = 32;
/** Ends the name of a file that has been read. Writing over it costs a third of what a new one does. */
const SPARE = ".spare";

const readInto = promisify(read);

const label = z.object({
  name: z.string().regex(/^[a-z0-9]+$/),
  sizes: z.array(z.int().min(0).max(MAX_FRAME_BYTES)).max(MOST_FRAMES),
});

/** What to send for these frames: an empty frame and the label of their file or, if that cannot help, the frames themselves. */
export function wrap(folder: string, frames: Uint8Array[]): Uint8Array[] {
  const sizes = frames.map(({ length }) => length);
  if (Math.max(...sizes) < LEAST_BYTES || sizes.length > MOST_FRAMES) return frames;
  const name = newId();
  const path = join(folder, name);
  try {
    const file = openSync(path, takeSpareFile(folder, path) ? "r+" : "wx", 0o600);
    try {
      const written = writevSync(
        file,
        frames.flatMap((frame) => [frame, new Uint8Array(padded(frame.length) - frame.length)]),
      );
      if (written === lengthOf(sizes)) return [new Uint8Array(), Buffer.from(JSON.stringify({ name, sizes }))];
    } finally {
      closeSync(file);
    }
  } catch {
    // Shared memory can be small. The socket always works.
  }
  rmSync(path, { force: true });
  return frames;
}

export function isShared(frames: Buffer[]): boolean {
  return frames.length === 2 && frames[0].length === 0;
}

/** The frames that a shared file holds, each on a multiple of 8 bytes. Rejects if there is no such file. */
export async function unwrap(folder: string, [, text]: Buffer[]): Promise<Buffer[]> {
  const { name, sizes } = label.parse(JSON.parse(text.toString()));
  const length = lengthOf(sizes);
  const path = join(folder, name);
  // Only the reading is worth a trip to another thread.
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.from(allocate(length), 0, length);
    if ((await readInto(file, bytes, 0, length, 0)).bytesRead !== length)
      throw new RangeError("a shared message is cut short");
    return sizes.map((size, index) => bytes.subarray(lengthOf(sizes.slice(0, index))).subarray(0, size));
  } finally {
    closeSync(file);
    renameSync(path, path + SPARE);
  }
}

function takeSpareFile(folder: string, path: string): boolean {
  for (const name of readdirSync(folder).filter((each) => each.endsWith(SPARE))) {
    try {
      renameSync(join(folder, name), path);
      return true;
    } catch {
      // Another worker was first.
    }
  }
  return false;
}

function lengthOf(sizes: number[]): number {
  return sizes.reduce((sum, size) => sum + padded(size), 0);
}

/** A private folder, named after this process. */
export async function makeSharedFolder(): Promise<string> {
  await removeAbandoned();
  return mkdtemp(join(PLACE, `${PREFIX}${process.pid}-${identify().started}-`));
}

export async function removeSharedFolder(folder: string): Promise<void> {
  await Promise.all([rm(folder, { recursive: true, force: true, maxRetries: 3 }), removeAbandoned()]);
}

/** A master that is killed together with its workers leaves its folder. Another user's cannot be removed. */
async function removeAbandoned(): Promise<void> {
  for (const name of (await readdir(PLACE).catch(() => [])).filter((each) => each.startsWith(PREFIX))) {
    const [pid, started] = name.slice(PREFIX.length).split("-");
    if (!isAlive({ pid: Number(pid), started }))
      await rm(join(PLACE, name), { recursive: true }).catch(() => undefined);
  }
}

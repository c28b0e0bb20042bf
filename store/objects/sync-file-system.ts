import { stat } from "node:fs/promises";
import { openHost } from "../../hosts/host.js";

/** By device: the sync that is running, and the one that those who came since will share. */
const queues = new Map<number, { last: Promise<unknown>; waiting?: Promise<void> }>();

/** Resolves once a sync of the folder's file system, begun after this call, has ended. */
export async function syncFileSystem(folder: string): Promise<void> {
  const { dev } = await stat(folder);
  const queue = queues.get(dev) ?? { last: Promise.resolve() };
  queues.set(dev, queue);
  if (!queue.waiting) {
    queue.waiting = queue.last.then(async () => {
      queue.waiting = undefined;
      const host = await openHost();
      await host.output(["sync", "-f", "--", folder]).finally(() => host.close());
    });
    queue.last = queue.waiting.catch(() => undefined);
  }
  await queue.waiting;
}

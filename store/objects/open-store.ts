import { type HostOptions, openHost } from "../../hosts/host.js";
import { FolderStore } from "./folder-store.js";
import type { NodeAddress } from "./layout.js";
import type { SshStore } from "./ssh-store.js";

export type Store = FolderStore | SshStore;

/** The caller closes it. */
export async function openStore({ host, folder }: NodeAddress, options?: HostOptions): Promise<Store> {
  if (host === undefined) return new FolderStore(await openHost(), folder);
  const { SshStore } = await import("./ssh-store.js");
  return new SshStore(await openHost(host, options), folder);
}

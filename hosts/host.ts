import { CommandHost } from "./command-host.js";
import type { Host, HostOptions } from "./contract.js";
import { localTransport } from "./local-transport.js";

export type { Ask, CommandResult, Exit, Forward, Host, HostOptions, RunningCommand, RunOptions } from "./contract.js";

/** This machine, or `[user@]host[:port]` over SSH. Rejects if it cannot log in. The caller closes it. */
export async function openHost(target?: string, options: HostOptions = {}): Promise<Host> {
  if (target === undefined) return new CommandHost(localTransport());
  const settled = { ...options, configFile: options.configFile ?? (process.env.PAIRGRID_SSH_CONFIG || undefined) };
  if (options.sshCommand) {
    const { openOpenSsh } = await import("./openssh-transport.js");
    return new CommandHost(await openOpenSsh(target, options.sshCommand, settled));
  }
  const { openNodeSsh } = await import("./node-ssh-transport.js");
  return new CommandHost(await openNodeSsh(target, settled));
}

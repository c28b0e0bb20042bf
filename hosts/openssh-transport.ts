import { randomInt } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { failure, messageOf } from "../common/errors.js";
import { connectPatiently } from "./connect-patiently.js";
import type { Forward, HostOptions, RunningCommand, Transport } from "./contract.js";
import { startHere } from "./local-transport.js";
import { afterGreeting, remoteLine } from "./shell.js";
import { targetArguments } from "./ssh-target.js";

/** What `ssh` exits with when the fault is the connection's. */
const SSH_FAILED = 255;
const OPTIONS = ["-T", "-o", "ServerAliveInterval=15", "-o", "ConnectTimeout=30", "-o", "BatchMode=yes"];

/** Every command is a run of the user's own `ssh`, which shares an open connection if it is set up to. */
export async function openOpenSsh(target: string, sshCommand: string[], settings: HostOptions): Promise<Transport> {
  const destination = targetArguments(target, sshCommand.includes("-F") ? undefined : settings.configFile);
  const commands = new Set<RunningCommand>();
  const ssh = (options: string[], line: string[] = []): RunningCommand => {
    const command = startHere([...sshCommand, ...OPTIONS, ...options, ...destination, ...line], true);
    commands.add(command);
    void command.exit.then(() => commands.delete(command));
    return command;
  };
  /** Resolves once the command has started on the host. */
  const start = (argv: string[], options: string[] = [], signal?: AbortSignal): Promise<RunningCommand> =>
    connectPatiently(target, { ...settings, signal }, async () => {
      const command = ssh(options, [remoteLine(argv)]);
      const stdout = afterGreeting(command.stdout);
      const started = once(stdout, "started", { signal }).then(() => true);
      started.catch(() => command.abandon());
      if (await Promise.race([started, command.exit.then(() => setImmediate(false))])) {
        return { ...command, stdout, exit: command.exit.then((exit) => (exit.exitCode === SSH_FAILED ? {} : exit)) };
      }
      const complaint = (await text(command.stderr)).trim();
      if (complaint.includes("exchange_identification")) throw new Error(complaint);
      throw failure(
        `cannot connect to ${target}: ${complaint}`,
        "ssh_command must log in without questions. For two-factor login, open a shared connection first (ControlMaster).",
      );
    });

  const first = await start(["true"], [], settings.signal);
  first.stdin.end();
  await first.exit;

  return {
    name: target,
    remote: true,
    start,
    async forward(port): Promise<Forward> {
      // Over a shared connection ssh does not say which port the server chose, so one is picked here.
      for (let attempt = 1; ; attempt++) {
        const mouth = randomInt(20_000, 32_000);
        const route = ["-R", `127.0.0.1:${mouth}:127.0.0.1:${port}`];
        const holder = await start(["cat"], ["-o", "ExitOnForwardFailure=yes", ...route]).catch(messageOf);
        if (typeof holder === "string") {
          if (attempt < 3) continue;
          throw failure(`no tunnel could be opened: ${holder}`, "The host's sshd may have AllowTcpForwarding off.");
        }
        const close = async (): Promise<void> => {
          holder.abandon();
          // A shared connection keeps a tunnel after the command that asked for it has gone.
          const cancel = ssh(["-O", "cancel", ...route]);
          await Promise.all([cancel.exit, text(cancel.stdout), text(cancel.stderr)]);
        };
        return { port: mouth, ended: holder.exit.then(() => undefined), close };
      }
    },
    async close() {
      for (const command of commands) command.abandon();
    },
  };
}

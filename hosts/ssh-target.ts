import { inputError } from "../common/errors.js";

/** The arguments by which OpenSSH is told of `[user@]host[:port]`. The host's name is the last. */
export function targetArguments(target: string, configFile?: string): string[] {
  const parts = /^(?:([^\s]+)@)?(?:\[([\da-f:.]+)\]|(\w[\w.-]*))(?::(\d{1,5}))?$/i.exec(target);
  if (!parts) throw inputError(`"${target}" is not an SSH host`, "Write it like host, me@host or me@host:2222.");
  const [, user, address, name, port] = parts;
  return [
    ...(configFile ? ["-F", configFile] : []),
    ...(user ? ["-l", user] : []),
    ...(port ? ["-p", port] : []),
    address ?? name,
  ];
}

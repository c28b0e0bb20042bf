import { hostname, userInfo } from "node:os";
import { execa } from "execa";
import { split } from "shlex";
import { failure } from "../common/errors.js";
import { commandLine } from "./shell.js";
import { targetArguments } from "./ssh-target.js";

export interface SshConfig {
  host: string;
  port: number;
  user: string;
  identityFiles: string[];
  /** The agent's other keys are not to be offered. */
  identitiesOnly: boolean;
  /** The ways of logging in that may be tried, best first. */
  methods: string[];
  /** The agent's socket. */
  agent?: string;
  /** The host's name in known_hosts. */
  knownAs: string;
  knownHostsFiles: string[];
  /** The user's own file among them, which takes new hosts. */
  ownHostsFile?: string;
  /** New hosts are written there by a hash of their names. */
  hashesNames: boolean;
  /** The words of `KnownHostsCommand`, given the values of its own tokens. It prints more lines of known_hosts. */
  knownHostsCommand?: (tokens: Record<string, string>) => string[];
  revokedKeysFile?: string;
  /** `StrictHostKeyChecking` is `accept-new` or `no`. */
  acceptsNewHosts: boolean;
  batchMode: boolean;
  connectSeconds: number;
  /** The local address to connect from. */
  bindAddress?: string;
  /** A shell command whose input and output are the connection. */
  proxy?: string;
}

/** In OpenSSH's order, each with the setting that turns it off. */
const METHODS: Record<string, string> = {
  publickey: "pubkeyauthentication",
  "keyboard-interactive": "kbdinteractiveauthentication",
  password: "passwordauthentication",
};

/** OpenSSH itself reads `~/.ssh/config`, so `Include`, `Match` and the system's defaults mean what they do for `ssh`. */
export async function readSshConfig(target: string, configFile?: string): Promise<SshConfig> {
  const args = targetArguments(target, configFile);
  const result = await execa("ssh", ["-G", ...args], { reject: false, stdin: "ignore" });
  if (result.code === "ENOENT") throw failure("the program ssh was not found", "Install OpenSSH's client.");
  if (result.failed) throw failure(`the SSH settings for ${target} cannot be read: ${result.stderr.trim()}`);
  const lines = result.stdout.split("\n");
  const all = (key: string): string[] =>
    lines
      .filter((line) => line.startsWith(`${key} `) && line !== `${key} none`)
      .map((line) => line.slice(key.length + 1));
  const one = (key: string): string | undefined => all(key)[0];
  const [host, port, user] = [one("hostname") ?? "", Number(one("port")), one("user") ?? ""];
  const { homedir, username } = userInfo();
  const tokens: Record<string, string | undefined> = {
    "%": "%",
    d: homedir,
    h: host,
    k: one("hostkeyalias") ?? args.at(-1),
    l: hostname(),
    n: args.at(-1),
    p: String(port),
    r: user,
    u: username,
  };
  const expand = (text: string, more: Record<string, string> = {}): string =>
    text.replace(/%(.)/g, (token, key: string) => more[key] ?? tokens[key] ?? token);
  const path = (text: string): string => expand(text).replace(/^~(?=\/)/, homedir);
  const paths = (key: string): string[] => all(key).flatMap((files) => files.split(/ (?=[/~])/).map(path));
  const agent = all("identityagent").length > 0 || !lines.includes("identityagent none");
  const socket = one("identityagent") ?? "SSH_AUTH_SOCK";
  const [jump, proxy, lookUp] = [one("proxyjump"), one("proxycommand"), one("knownhostscommand")];
  return {
    host,
    port,
    user,
    identityFiles: all("identityfile").map(path),
    identitiesOnly: one("identitiesonly") === "yes",
    methods: (one("preferredauthentications")?.split(",") ?? Object.keys(METHODS)).filter(
      (method) => !["no", "false"].includes(one(METHODS[method]) ?? "no"),
    ),
    agent: agent ? (/^\$?\w+$/.test(socket) ? process.env[socket.replace("$", "")] : path(socket)) : undefined,
    knownAs: one("hostkeyalias") ?? (port === 22 ? host : `[${host}]:${port}`),
    knownHostsFiles: [...paths("userknownhostsfile"), ...paths("globalknownhostsfile")],
    ownHostsFile: paths("userknownhostsfile")[0],
    hashesNames: one("hashknownhosts") === "yes",
    knownHostsCommand: lookUp === undefined ? undefined : (more) => split(lookUp).map((word) => expand(word, more)),
    revokedKeysFile: paths("revokedhostkeys")[0],
    acceptsNewHosts: ["accept-new", "false"].includes(one("stricthostkeychecking") ?? ""),
    batchMode: one("batchmode") === "yes",
    connectSeconds: Number(one("connecttimeout")) || 30,
    bindAddress: one("bindaddress"),
    proxy: jump ? jumpCommand(jump, `[${host}]:${port}`, configFile) : proxy && expand(proxy),
  };
}

function jumpCommand(jumps: string, destination: string, configFile?: string): string {
  const hops = jumps.split(",");
  const earlier = hops.length > 1 ? ["-J", hops.slice(0, -1).join(",")] : [];
  return commandLine(["ssh", ...earlier, "-W", destination, ...targetArguments(hops[hops.length - 1], configFile)]);
}

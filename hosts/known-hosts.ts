import { createHmac, hash, randomBytes } from "node:crypto";
import { appendFile, mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { failure, type PairgridError } from "../common/errors.js";
import type { SshConfig } from "./ssh-config.js";

export interface KnownKey {
  /** `@revoked` or `@cert-authority`. */
  marker?: string;
  type: string;
  base64: string;
  file: string;
}

/** What the files and `KnownHostsCommand` have for the host. The command is told the key, once the server has shown one. */
export async function knownKeys(config: SshConfig, shown?: Buffer): Promise<KnownKey[]> {
  const inFiles = config.knownHostsFiles.map((file) => keysIn(file, config));
  return (await Promise.all([...inFiles, keysFromCommand(config, shown)])).flat();
}

/** `ssh-keygen` does the search, as names may be hashed or patterns. */
async function keysIn(file: string, { knownAs }: SshConfig): Promise<KnownKey[]> {
  const { stdout } = await execa("ssh-keygen", ["-F", knownAs, "-f", file], { reject: false });
  return [...(stdout ?? "").matchAll(/^(?:(@\S+)\s+)?[^#\s]\S*\s+(\S+)\s+(\S+)/gm)].map(
    ([, marker, type, base64]): KnownKey => ({ marker, type, base64, file }),
  );
}

/** As for `ssh`, a command that fails lets no host pass. */
async function keysFromCommand(config: SshConfig, key?: Buffer): Promise<KnownKey[]> {
  if (!config.knownHostsCommand) return [];
  const tokens = key
    ? {
        I: "HOSTNAME",
        t: typeOf(key),
        K: key.toString("base64"),
        f: `SHA256:${hash("sha256", key, "base64").replace(/=+$/, "")}`,
      }
    : { I: "ORDER", t: "NONE", K: "NONE", f: "NONE" };
  const [program, ...args] = config.knownHostsCommand({ ...tokens, H: config.knownAs });
  const folder = await mkdtemp(join(tmpdir(), "pairgrid-ssh-"));
  try {
    const file = join(folder, "known_hosts");
    const { failed, shortMessage } = await execa(program, args, { reject: false, stdin: "ignore", stdout: { file } });
    if (failed) throw failure(`KnownHostsCommand failed: ${shortMessage}`);
    return (await keysIn(file, config)).map((found) => ({ ...found, file: "the output of KnownHostsCommand" }));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function typeOf(key: Buffer): string {
  return key.subarray(4, 4 + key.readUInt32BE(0)).toString();
}

function hashedName(name: string): string {
  const salt = randomBytes(20);
  return `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update(name).digest("base64")}`;
}

/** The signature algorithms that the known keys can check. A server has several keys, and must show one of these. */
export function algorithmsOf(keys: KnownKey[]): string[] {
  const types = keys.filter((key) => !key.marker).map((key) => key.type);
  return [...new Set(types.flatMap((type) => (type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [type])))].filter(
    (type) => /^(ssh-ed25519|ecdsa-sha2-nistp\d+|rsa-sha2-\d+)$/.test(type),
  );
}

/** Why the server's key is not to be trusted, or nothing if it is. */
export async function objectionTo(key: Buffer, config: SshConfig): Promise<PairgridError | undefined> {
  const known = await knownKeys(config, key);
  const base64 = key.toString("base64");
  const revoked = known.find((entry) => entry.marker === "@revoked" && entry.base64 === base64);
  if (revoked) return failure(`the host key of ${config.knownAs} is revoked in ${revoked.file}`);
  const listed = config.revokedKeysFile && (await revocationIn(config.revokedKeysFile, base64, config));
  if (listed) return listed;
  const plain = known.filter((entry) => !entry.marker);
  if (plain.some((entry) => entry.base64 === base64)) return undefined;
  if (plain.length > 0) {
    return failure(
      `the host key of ${config.knownAs} is not the one in ${plain[0].file}`,
      "Someone may be posing as that host. If its admin says that the key has changed, remove the old one with ssh-keygen -R.",
    );
  }
  if (!config.acceptsNewHosts) {
    return failure(
      `${config.knownAs} is not in known_hosts`,
      known.some((entry) => entry.marker === "@cert-authority")
        ? 'Its key is vouched for by a certificate, which only OpenSSH can check: set ssh_command = "ssh".'
        : "Log in to it once with ssh, check the fingerprint, and try again.",
    );
  }
  const file = config.ownHostsFile;
  if (!file) return undefined;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  const name = config.hashesNames ? hashedName(config.knownAs) : config.knownAs;
  await appendFile(file, `${name} ${typeOf(key)} ${base64}\n`);
  return undefined;
}

/** As for `ssh`, a `RevokedHostKeys` that cannot be read lets no host pass. */
async function revocationIn(file: string, base64: string, { knownAs }: SshConfig): Promise<PairgridError | undefined> {
  const list = await readFile(file, "latin1").catch(() => undefined);
  if (list === undefined) return failure(`RevokedHostKeys names ${file}, which cannot be read`);
  if (list.startsWith("SSHKRL")) {
    return failure(`${file} is a revocation list that only OpenSSH can read`, 'Set ssh_command = "ssh".');
  }
  return list.split(/\s+/).includes(base64) ? failure(`the host key of ${knownAs} is revoked in ${file}`) : undefined;
}

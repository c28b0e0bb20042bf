import { addAbortListener } from "node:events";
import { readFile } from "node:fs/promises";
import { Duplex } from "node:stream";
import { NodeSSH } from "node-ssh";
import ssh2, { type AnyAuthMethod, type AuthHandlerMiddleware, type ServerHostKeyAlgorithm } from "ssh2";
import { failure, messageOf, type PairgridError } from "../common/errors.js";
import type { Ask } from "./contract.js";
import { algorithmsOf, knownKeys, objectionTo } from "./known-hosts.js";
import { startHere } from "./local-transport.js";
import type { SshConfig } from "./ssh-config.js";
import { type Identities, identitiesOf } from "./ssh-identities.js";

/** Time to find a phone and type a code. */
const ANSWER_SECONDS = 300;

/** One attempt to connect and log in. Errors that another attempt cannot cure are PairgridErrors. */
export async function logIn(config: SshConfig, ask: Ask, signal?: AbortSignal): Promise<NodeSSH> {
  const [known, identities] = await Promise.all([knownKeys(config), identitiesOf(config)]);
  const algorithms = algorithmsOf(known) as ServerHostKeyAlgorithm[];
  const proxy = config.proxy ? startHere(["sh", "-c", `exec ${config.proxy}`], false) : undefined;
  let proxyOutput = "";
  proxy?.stderr.on("data", (chunk: Buffer) => {
    proxyOutput = `${proxyOutput}${chunk.toString()}`.slice(-500);
  });
  const ssh = new NodeSSH();
  let objection: PairgridError | undefined;
  let client = ssh.connection;
  let aborted: Disposable | undefined;
  let silence: NodeJS.Timeout | undefined;
  try {
    await new Promise<unknown>((resolve, reject) => {
      aborted = signal && addAbortListener(signal, () => reject(signal.reason));
      // A proxy may have questions of its own for the user.
      const patience = proxy && !config.batchMode ? ANSWER_SECONDS : config.connectSeconds;
      silence = setTimeout(() => reject(failure(`${config.knownAs} did not answer in ${patience}s`)), patience * 1000);
      ssh
        .connect({
          host: config.host,
          port: config.port,
          username: config.user,
          localAddress: config.bindAddress,
          sock: proxy && Duplex.from({ readable: proxy.stdout, writable: proxy.stdin }),
          readyTimeout: ANSWER_SECONDS * 1000,
          keepaliveInterval: 15_000,
          keepaliveCountMax: 4,
          algorithms: { serverHostKey: { remove: algorithms, prepend: algorithms, append: [] } },
          hostVerifier(key: Buffer, verdict: (trusted: boolean) => void) {
            clearTimeout(silence);
            objectionTo(key, config).then((found) => {
              objection = found;
              verdict(!found);
            }, reject);
          },
          authHandler: authentication(config, identities, config.batchMode ? async () => undefined : ask),
        })
        .then(resolve, reject);
      client = ssh.connection;
      // An agent that cannot be reached is reported as an error, though the next method may yet succeed.
      client?.removeAllListeners("error").on("error", (error) => error.level !== "agent" && reject(error));
      client?.once("close", () => proxy?.abandon());
    });
    ssh.connection?.setNoDelay(true);
    return ssh;
  } catch (error) {
    client?.destroy();
    proxy?.abandon();
    if (objection) throw objection;
    if (error instanceof Error && "level" in error && error.level === "client-authentication") {
      throw failure(
        `${config.user}@${config.host} refused the login`,
        'Check that ssh can log in. For a password or code with no terminal to ask on, keep an ssh connection open (ControlMaster) and set ssh_command = "ssh".',
      );
    }
    throw proxyOutput ? failure(`${messageOf(error)}: ${proxyOutput.trim()}`) : error;
  } finally {
    clearTimeout(silence);
    aborted?.[Symbol.dispose]();
  }
}

/** Tries what OpenSSH would, in its order. A site that wants two factors accepts one, then offers another list. */
function authentication(config: SshConfig, { agent, files }: Identities, ask: Ask): AuthHandlerMiddleware {
  const username = config.user;
  const whose = `(${username}@${config.host}) `;
  const keyOf = async (file: string, locked: boolean): Promise<AnyAuthMethod | undefined> => {
    const key = await readFile(file).catch(() => undefined);
    if (!key) return undefined;
    const parsed = ssh2.utils.parseKey(key);
    if (!(parsed instanceof Error)) return locked ? undefined : { type: "publickey", username, key };
    if (!locked || !/passphrase/i.test(parsed.message)) return undefined;
    const passphrase = await ask(`Passphrase for ${file}: `, false);
    return passphrase ? { type: "publickey", username, key, passphrase } : undefined;
  };
  let giveUp = (): void => undefined;
  const interactive = async (): Promise<AnyAuthMethod> => ({
    type: "keyboard-interactive",
    username,
    prompt(_name, instructions, _language, prompts, finish) {
      void (async () => {
        const answers: string[] = [];
        for (const { prompt, echo } of prompts) {
          const preamble = instructions && answers.length === 0 ? `${instructions}\n` : "";
          const answer = await ask(`${preamble}${whose}${prompt}`, echo ?? false);
          // Wrong answers count towards locking an account, so none is made up.
          if (answer === undefined) return giveUp();
          answers.push(answer);
        }
        finish(answers);
      })();
    },
  });
  const untried: [string, () => Promise<AnyAuthMethod | undefined>][] = [
    attempt("publickey", async () => agent && { type: "agent", username, agent }),
    ...files.map((file) => attempt("publickey", () => keyOf(file, false))),
    ...files.map((file) => attempt("publickey", () => keyOf(file, true))),
    attempt("keyboard-interactive", interactive),
    attempt("password", async () => {
      const password = await ask(`${whose}Password: `, false);
      return password ? { type: "password", username, password } : undefined;
    }),
  ];
  const nextMethod = async (offered: string[]): Promise<AnyAuthMethod | false> => {
    for (;;) {
      const best = config.methods.find((name) => offered.includes(name) && untried.some(([type]) => type === name));
      const at = untried.findIndex(([type]) => type === best);
      if (at < 0) return false;
      const method = await untried.splice(at, 1)[0][1]();
      if (method) return method;
    }
  };
  return (offered, _partial, next) => {
    const proceed = next as (method: AnyAuthMethod | false) => void;
    giveUp = () => proceed(false);
    if (!offered) return proceed({ type: "none", username });
    void nextMethod(offered).then(proceed, giveUp);
  };
}

function attempt<Make>(type: string, make: Make): [string, Make] {
  return [type, make];
}

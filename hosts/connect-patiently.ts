import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { codeOf, failure, messageOf, PairgridError } from "../common/errors.js";
import type { HostOptions } from "./contract.js";

/** sshd starts to drop connections when ten are logging in at once. */
const logins = pLimit(8);
const ATTEMPTS = 4;

/** Tries again after a dropped connection, but not after a refusal or a PairgridError. */
export async function connectPatiently<Connection>(
  name: string,
  { attempts = ATTEMPTS, signal }: Pick<HostOptions, "attempts" | "signal">,
  connect: () => Promise<Connection>,
): Promise<Connection> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await logins(() => {
        signal?.throwIfAborted();
        return connect();
      });
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof PairgridError) throw error;
      const dropped = [undefined, "ECONNRESET", "EPIPE"].includes(codeOf(error));
      if (!dropped || attempt >= attempts) throw failure(`cannot connect to ${name}: ${messageOf(error)}`);
    }
    await sleep(attempt * (250 + 500 * Math.random()), undefined, { signal });
  }
}

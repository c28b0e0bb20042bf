import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { codeOf, failure, messageOf, PairgridError } from "../common/errors.js";

/** sshd starts to drop connections when ten are logging in at once. */
const logins = pLimit(8);
const ATTEMPTS = 4;

/** Tries again after a dropped connection, but not after a refusal or a PairgridError. */
export async function connectPatiently<Connection>(
  name: string,
  connect: () => Promise<Connection>,
): Promise<Connection> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await logins(connect);
    } catch (error) {
      if (error instanceof PairgridError) throw error;
      const dropped = [undefined, "ECONNRESET", "EPIPE"].includes(codeOf(error));
      if (!dropped || attempt >= ATTEMPTS) throw failure(`cannot connect to ${name}: ${messageOf(error)}`);
    }
    await sleep(attempt * (250 + 500 * Math.random()));
  }
}

import { once } from "node:events";
import { connect } from "node:net";
import { failure } from "../common/errors.js";
import { encode } from "../protocol/channel.js";
import { dial } from "../protocol/sockets.js";
import type { Ticket } from "../protocol/ticket.js";

/** The head start that each address has on the next. */
const STAGGER_MS = 300;

/** The first of the addresses at which the run's own master answers. */
export async function findMaster(ticket: Ticket, addresses: string[], stop: AbortSignal): Promise<string> {
  const sockets = addresses.map((address) => dial(address, ticket.masterKey, ticket));
  const closeAll = (): void => {
    for (const socket of sockets) socket.close();
  };
  const timers = [setTimeout(closeAll, ticket.patienceSeconds * 1000)];
  stop.addEventListener("abort", closeAll);
  try {
    return await Promise.any(
      sockets.map(async (socket, index) => {
        const ping = (): void => {
          if (!socket.closed) socket.send(encode({ type: "ping" })).catch(() => undefined);
          timers.push(setTimeout(ping, 2000));
        };
        timers.push(setTimeout(ping, index * STAGGER_MS));
        await socket.receive();
        return addresses[index];
      }),
    );
  } catch {
    throw failure(
      `no master answered at ${addresses.join(", ")}; if it is running, check the pool's advertise and ports`,
    );
  } finally {
    for (const timer of timers) clearTimeout(timer);
    closeAll();
  }
}

/** This host's address on the way to the master, which is the likeliest one for its peers to reach. */
export async function ownAddress(master: string): Promise<string | undefined> {
  const { hostname, port } = new URL(`tcp://${master}`);
  const socket = connect(Number(port), hostname.replace(/^\[|\]$/g, ""));
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(5000) });
    return socket.localAddress;
  } catch {
    return undefined;
  } finally {
    socket.destroy();
  }
}

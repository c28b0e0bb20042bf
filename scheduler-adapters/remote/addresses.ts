import { hostname, networkInterfaces } from "node:os";
import type { Pool } from "../pool.js";

export const ANY_ADDRESS = "0.0.0.0";

/** The part of `os.networkInterfaces()` that matters here, with the host's name. */
export interface Network {
  name: string;
  interfaces: NodeJS.Dict<{ address: string; family: string | number; internal: boolean }[]>;
}

/** Login and compute nodes often meet on one interface only, and nothing says which, so all are offered. */
export function addressesOf(
  pool: Pool,
  port: number,
  network: Network = { name: hostname(), interfaces: networkInterfaces() },
): string[] {
  const own = Object.values(network.interfaces)
    .flatMap((entries) => entries ?? [])
    .filter(({ family, internal }) => !internal && (family === "IPv4" || family === 4))
    .map(({ address }) => address);
  const bound = pool.listen && pool.listen !== ANY_ADDRESS ? [pool.listen] : undefined;
  return (pool.advertise ?? bound ?? [...own, network.name]).map((host) => `${host}:${port}`);
}

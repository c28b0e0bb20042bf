import { createInterface } from "node:readline";
import { execa } from "execa";
import { packagePath } from "../../common/paths.js";
import { Unavailable } from "./peers.js";

/** Runs a private PostgreSQL server with an empty database for as long as `use` takes. */
export async function withPostgres<Value>(use: (url: string) => Promise<Value>): Promise<Value> {
  const hold = 'echo "$PAIRGRID_DATABASE_URL"; read -r _ || true';
  const server = execa(packagePath("scripts", "testbed"), ["postgres", "--", "sh", "-c", hold], { reject: false });
  try {
    const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    if (!url) throw new Unavailable((await server).stderr);
    return await use(url);
  } finally {
    server.stdin.end();
    await server;
  }
}

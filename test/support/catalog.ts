import { readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connectCatalog } from "../../catalog/connect.js";
import { serverConnections } from "../../catalog/server-connections.js";
import { newId } from "../../common/ids.js";
import { openWorkspace } from "../../operations/open-workspace.js";
import { createSandbox } from "./sandbox.js";

/** The server that the catalog's tests use, if they are not to use the embedded catalog. */
export const serverUrl = process.env.PAIRGRID_DATABASE_URL || undefined;

/** Runs statements outside a transaction, and without the catalog's tables. */
export async function administer(server, sql) {
  const connections = serverConnections(server, tmpdir());
  const client = await connections.acquire();
  await client.query(sql).finally(() => {
    client.release();
    return connections.close();
  });
}

/** A new, empty database on the server. */
export async function createDatabase(server = serverUrl) {
  const name = `test_${newId()}`;
  await administer(server, `CREATE DATABASE ${name}`);
  return {
    url: server.replace(/^([^/]*\/\/[^/?]*)[^?]*/, `$1/${name}`),
    drop: () => administer(server, `DROP DATABASE ${name} WITH (FORCE)`),
  };
}

/**
 * A sandbox with an open `workspace` and its `catalog`: embedded, or in a database of its own when
 * PAIRGRID_DATABASE_URL is set. The sandbox's commands use the same catalog. `remove` must be awaited.
 */
export async function createTestWorkspace({ settings = "", embedded = false, env = {}, server = serverUrl } = {}) {
  const database = server && !embedded ? await createDatabase(server) : undefined;
  const sandbox = createSandbox({ PAIRGRID_DATABASE_URL: database?.url ?? "", ...env });
  if (settings) sandbox.write("pairgrid.toml", settings);
  const workspace = await openWorkspace({ home: sandbox.home, databaseUrl: database?.url ?? "" });
  return {
    ...sandbox,
    url: database?.url,
    workspace,
    catalog: await workspace.catalog(),
    async remove() {
      await workspace.close();
      sandbox.remove();
      await database?.drop();
    },
  };
}

const EMPTY_TABLES = `DO $$ DECLARE name text; BEGIN
  SET LOCAL session_replication_role = replica;
  DROP SCHEMA collections CASCADE;
  CREATE SCHEMA collections;
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'schema_migrations' LOOP
    EXECUTE format('DELETE FROM %I', name);
  END LOOP;
END $$`;

/** Empties a sandbox for the next test, in a small part of the time that a new catalog takes to start. */
export async function clearSandbox({ folder, home }) {
  const catalog = await connectCatalog({ home });
  await catalog.query(EMPTY_TABLES).finally(() => catalog.close());
  const kept = [home, join(home, "catalog"), join(home, "identity.json")];
  const paths = [folder, home].flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
  for (const path of paths.filter((each) => !kept.includes(each))) rmSync(path, { recursive: true, maxRetries: 5 });
}

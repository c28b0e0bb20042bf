import { readFileSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { moveToServer } from "../../../catalog/care/move.js";
import { connectCatalog, openCatalog } from "../../../catalog/connect.js";
import { packagePath } from "../../../common/paths.js";
import { createDatabase, createTestWorkspace } from "../../support/catalog.js";
import { createSandbox } from "../../support/sandbox.js";
import { contentsOf, fill } from "./contents.js";

const VECTORS = "id,x,y\na,0,0\nb,3,4\n";

let testbed;
let server;
let box;
beforeAll(async () => {
  const holdOpen = 'echo "$PAIRGRID_DATABASE_URL"; read -r _ || true';
  testbed = execa(packagePath("scripts", "testbed"), ["postgres", "--", "sh", "-c", holdOpen]);
  server = await Promise.race([new Promise((resolve) => testbed.stdout.once("data", resolve)), testbed]);
  server = String(server).trim();
  box = await createTestWorkspace({ embedded: true, env: { PGPASSWORD: new URL(server).password } });
  await fill(box.catalog);
});
afterAll(async () => {
  await box?.remove();
  testbed.stdin.end();
  await testbed;
});

test("a move is refused while another command keeps writing, and leaves the server empty", async () => {
  const target = openCatalog({ home: box.home, url: server });
  const raced = {
    query: (sql, parameters) => target.query(sql, parameters),
    async transaction(work) {
      await box.catalog.query("UPDATE datasets SET fingerprint = fingerprint || '+'");
      return target.transaction(work);
    },
  };
  await expect(moveToServer(box.home, box.catalog, raced, server)).rejects.toThrow("keeps writing");
  expect(await contentsOf(target)).toEqual({});
  await target.close();
});

test("a database that is in use is refused", async () => {
  const { url } = await createDatabase(server);
  const used = await connectCatalog({ home: box.home, url });
  await used.query("INSERT INTO datasets (id, name, kind, fingerprint) VALUES ('x', 'theirs', 'set', 'f')");
  await used.close();
  const result = await box.pairgrid(["catalog", "move", url]);
  expect([result.exitCode, result.stderr]).toEqual([2, expect.stringContaining("in use")]);
});

test("after a move the server has everything, the workspace uses it, and the embedded catalog takes no more", async () => {
  await box.json(["telemetry", "push", "site/fridge", "celsius=4.2"]);
  const before = await contentsOf(box.catalog);
  expect(await box.json(["catalog", "move", server])).toMatchObject({ needsPassword: true });
  const moved = await connectCatalog({ home: box.home, url: server });
  expect(await contentsOf(moved)).toEqual(before);
  await expect(box.catalog.query("DELETE FROM dataset_parents")).rejects.toThrow("moved to a server");
  expect(readFileSync(box.path(".pairgrid/catalog/moved.json"), "utf8")).not.toContain(new URL(server).password);

  await box.json(["telemetry", "push", "site/freezer", "celsius=-80"]);
  const sources = await moved.query("SELECT name FROM telemetry_sources ORDER BY name");
  expect(sources).toEqual([{ name: "site/freezer" }, { name: "site/fridge" }]);
  await moved.close();
});

test("a moved workspace sees the matrices of the server's other members", async () => {
  const member = createSandbox({ PAIRGRID_DATABASE_URL: server });
  onTestFinished(() => member.remove());
  await member.json(["run", member.write("v.csv", VECTORS), "--using", "euclidean", "--name", "theirs"]);
  expect(await box.json(["status", "theirs"])).toMatchObject({ state: "complete" });
  expect((await box.pairgrid(["status"])).stdout).toContain("theirs");
});

test.each([
  ["INSERT", "runs"],
  ["UPDATE", "runs"],
  ["INSERT", "steps"],
  ["INSERT", "tiles"],
])("a run outlives a connection that is lost as its %s on %s commits", async (event, table) => {
  const name = `cut_${event}_${table}`;
  const catalog = await connectCatalog({ home: box.home, url: server });
  onTestFinished(() => catalog.close());
  await catalog.query(`
    CREATE SEQUENCE ${name};
    CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF nextval('${name}') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END IF;
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER ${name} AFTER ${event} ON ${table} INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION ${name}()`);
  await box.json(["run", box.write("v.csv", VECTORS), "--using", "euclidean", "--fresh", "--name", name]);
  expect((await box.pairgrid(["cell", name, "a", "b"])).stdout).toBe("5");
  expect(await catalog.query(`SELECT last_value > 1 AS repeated FROM ${name}`)).toEqual([{ repeated: true }]);
});

test("a client of a server survives the loss of its connections", async () => {
  const [catalog, admin] = await Promise.all([0, 1].map(() => connectCatalog({ home: box.home, url: server })));
  let attempts = 0;
  await catalog.transaction(async (transaction) => {
    const [{ pid }] = await transaction.query("SELECT pg_backend_pid() AS pid");
    if (++attempts === 1) await admin.query("SELECT pg_terminate_backend($1, 60000)", [pid]);
    await transaction.query("DELETE FROM dataset_parents");
  });
  expect([attempts, await admin.query("SELECT * FROM dataset_parents")]).toEqual([2, []]);
  await Promise.all([catalog.close(), admin.close()]);
});

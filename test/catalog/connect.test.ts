import { cpSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectCatalog } from "../../catalog/connect.js";
import { appliedMigrations, knownMigrations, migrate } from "../../catalog/migrate.js";
import { withoutPassword } from "../../catalog/server-connections.js";
import { packagePath } from "../../common/paths.js";
import { createTestWorkspace } from "../support/catalog.js";

let box;
let clients;
beforeAll(async () => {
  box = await createTestWorkspace();
  clients = await Promise.all([0, 1, 2, 3].map(() => connectCatalog({ home: box.home, url: box.url })));
});
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await box.remove();
});

describe("queries", () => {
  test("values arrive without loss", async () => {
    const rows = await box.catalog.query(
      `SELECT 4295098369::bigint AS cells, 9007199254740993::bigint AS huge, sum(2::bigint) AS sum,
         '2024-02-29'::date AS day, '{0,NULL,5}'::bigint[] AS list, $1::bytea AS bytes, $2::text AS text`,
      [Buffer.from([0, 255]), "naïve 🧬"],
    );
    expect(rows).toEqual([
      {
        cells: 4295098369,
        huge: "9007199254740993",
        sum: 2,
        day: "2024-02-29",
        list: [0, null, 5],
        bytes: Buffer.from([0, 255]),
        text: "naïve 🧬",
      },
    ]);
  });

  test("a value of megabytes goes both ways", async () => {
    const text = "0123456789".repeat(300_000);
    const [row] = await box.catalog.query("SELECT $1::text AS text", [text]);
    expect(row.text === text).toBe(true);
  });

  test("parameters, even none, allow one statement only", async () => {
    await expect(box.catalog.query("SELECT 1; SELECT 2", [])).rejects.toMatchObject({ code: "42601" });
    expect(await box.catalog.query("SELECT 1 AS a; SELECT 2 AS a")).toEqual([{ a: 2 }]);
  });

  test("clients that query, commit, fail and roll back at once get their own rows and lose none", async () => {
    await box.catalog.query("CREATE TABLE mixed (value integer PRIMARY KEY)");
    const expected = [];
    const work = async (client, value) => {
      const insert = (on) => on.query("INSERT INTO mixed VALUES ($1) RETURNING value", [value]);
      if (value % 4 === 0) {
        await expect(client.query("SELECT $1::integer", [`x${value}`])).rejects.toThrow(`"x${value}"`);
      } else if (value % 4 === 1) {
        const undone = client.transaction((transaction) =>
          insert(transaction).then(() => Promise.reject(new Error("no"))),
        );
        await expect(undone).rejects.toThrow("no");
      } else {
        expect(await (value % 4 === 2 ? insert(client) : client.transaction(insert))).toEqual([{ value }]);
        expected.push(value);
      }
      const seen = await client.query("SELECT $1::integer AS value, count(*) AS dirty FROM mixed WHERE value % 4 = 1", [
        value,
      ]);
      expect(seen).toEqual([{ value, dirty: 0 }]);
    };
    await Promise.all(clients.flatMap((client, n) => Array.from({ length: 80 }, (_, i) => work(client, n * 80 + i))));
    const stored = await box.catalog.query("SELECT value FROM mixed ORDER BY value");
    expect(stored.map((row) => row.value)).toEqual(expected.sort((a, b) => a - b));
    expect(stored).toHaveLength(160);
  });

  test("a transaction that swallowed an error does not pass for committed", async () => {
    const swallowing = box.catalog.transaction((transaction) => transaction.query("SELECT 1/0").catch(() => []));
    await expect(swallowing).rejects.toThrow("rolled back");
  });

  test("a conflict is tried again, and other errors are not", async () => {
    for (const [code, attempts] of [
      ["40001", 4],
      ["40P01", 4],
      ["23505", 1],
    ]) {
      let tried = 0;
      const failing = box.catalog.transaction((transaction) => {
        tried++;
        return transaction.query(`DO $$ BEGIN RAISE SQLSTATE '${code}'; END $$`);
      });
      await expect(failing).rejects.toMatchObject({ code });
      expect(tried).toBe(attempts);
    }
  });

  test("statement_timeout ends a runaway query, and other clients carry on", async () => {
    let waiting = Promise.resolve([]);
    const runaway = box.catalog.transaction(async (transaction) => {
      await transaction.query("SET LOCAL statement_timeout = 300");
      waiting = clients[0].query("INSERT INTO mixed VALUES (-2) RETURNING value");
      return transaction.query("SELECT count(*) FROM generate_series(1, 1e5) a, generate_series(1, 1e5) b");
    });
    await expect(runaway).rejects.toMatchObject({ code: "57014" });
    expect(await waiting).toEqual([{ value: -2 }]);
    expect(await box.catalog.query("SELECT count(*) FROM mixed")).toEqual([{ count: 161 }]);
  });
});

describe("migrations", () => {
  test("all are applied on connecting", async () => {
    expect(await appliedMigrations(box.catalog)).toEqual(knownMigrations());
  });

  test("a missing one is applied once, whatever its number and however many start at once", async () => {
    cpSync(packagePath("catalog", "migrations"), box.path("migrations"), { recursive: true });
    box.write("migrations/000-late.sql", "CREATE TABLE late (a integer); INSERT INTO late VALUES (1);");
    await Promise.all(clients.map((client) => migrate(client, box.path("migrations"))));
    expect(await box.catalog.query("SELECT * FROM late")).toEqual([{ a: 1 }]);
  });

  test("one that fails leaves nothing", async () => {
    box.write("migrations/999-broken.sql", "CREATE TABLE half (a integer); SELECT 1/0;");
    await expect(migrate(box.catalog, box.path("migrations"))).rejects.toThrow("999-broken");
    expect(await box.catalog.query("SELECT to_regclass('half') AS half")).toEqual([{ half: null }]);
    expect(await appliedMigrations(box.catalog)).not.toContain("999-broken");
  });

  test("a workspace with one that this version lacks is refused", async () => {
    await expect(connectCatalog({ home: box.home, url: box.url })).rejects.toMatchObject({
      message: expect.stringMatching(/newer pairgrid.*000-late/),
      advice: expect.stringContaining("Upgrade"),
    });
  });
});

describe("a server's URL", () => {
  test("must be one of Postgres", async () => {
    await expect(connectCatalog({ home: box.home, url: "localhost" })).rejects.toMatchObject({ kind: "input" });
  });

  test("is shown without its password", async () => {
    const url = `postgres://ann:s3cret@${encodeURIComponent(box.folder)}/lab`;
    const error = await connectCatalog({ home: box.home, url }).catch((thrown) => thrown);
    expect(error.message).toContain("cannot connect to the catalog at postgres://ann@");
    expect(error.message).not.toContain("s3cret");
    expect(withoutPassword("postgres://ann:p@ss@db:5432/lab")).toBe("postgres://ann@db:5432/lab");
    expect(withoutPassword("postgres://db:5432/lab?password=x&sslmode=require")).toBe(
      "postgres://db:5432/lab?sslmode=require",
    );
  });
});

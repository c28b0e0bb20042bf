import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as pairgrid from "../../index.js";
import { startTestbed } from "../clusters/testbed.js";
import { createSandbox } from "../support/sandbox.js";
import { openLab } from "./lab.js";

let testbed;
let server;
let lab;
const others = [];
beforeAll(async () => {
  testbed = await startTestbed("postgres");
  server = new URL(testbed.env.PAIRGRID_DATABASE_URL);
  process.env.PGPASSWORD = server.password;
  lab = await openLab({ embedded: true });
});
afterAll(async () => {
  for (const { workspace, remove } of others) await workspace.close().finally(remove);
  await lab?.close();
  await testbed?.stop();
});

async function another(databaseUrl) {
  const box = createSandbox();
  mkdirSync(box.home);
  const workspace = await pairgrid.openWorkspace({ home: box.home, databaseUrl });
  others.push({ ...box, workspace });
  return workspace;
}

const holderOf = (workspace, token) => pairgrid.findTokenHolder(workspace, pairgrid.tokenHash(token));
const sessionOf = async (token) => (await lab.send(token, "GET /api/session")).status;

async function expectSlowSqlStopped() {
  const sql =
    "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b, generate_series(1, 1000) c";
  expect((await lab.ask("viewer", "POST /api/query", { sql }, 400)).error.message).toMatch(/longer than 15s/);
  expect((await lab.ask("viewer", "POST /api/query", { sql: "SELECT 1 AS one" })).rows).toEqual([{ one: 1 }]);
}

test("on the embedded catalog, SQL that would run for hours is stopped", expectSlowSqlStopped);

test("a restore keeps tokens and the log, and does not bring back a revoked token", async () => {
  const { token } = await lab.ask("admin", "POST /api/tokens", { name: "leaver", role: "admin" });
  const { file } = await pairgrid.backupCatalog(lab.workspace);
  await lab.ask("admin", "POST /api/tokens/leaver/revoke");
  await pairgrid.restoreCatalog(lab.workspace, { file, replace: true });
  expect(await lab.catalog.query("SELECT role FROM portal_tokens WHERE name = 'leaver'")).toEqual([{ role: "admin" }]);
  expect([await sessionOf("viewer"), await sessionOf(token)]).toEqual([200, 401]);
  expect((await lab.ask("admin", "GET /api/tokens")).map(({ name }) => name)).not.toContain("leaver");
  expect(await lab.ask("admin", "GET /api/actions")).toMatchObject([{ actor: "the-admin", action: "add token" }]);

  const renewed = await lab.ask("admin", "POST /api/tokens", { name: "leaver", role: "viewer" });
  expect([await sessionOf(renewed.token), await sessionOf(token)]).toEqual([200, 401]);
});

test("a backup's tokens are good in another workspace only with the key", async () => {
  const workspace = await another("");
  await pairgrid.restoreCatalog(workspace, await pairgrid.backupCatalog(lab.workspace));
  expect(await holderOf(workspace, lab.tokens.curator)).toBeUndefined();
  copyFileSync(join(lab.home, "portal.key"), join(workspace.home, "portal.key"));
  expect(await holderOf(workspace, lab.tokens.curator)).toEqual({ name: "the-curator", role: "curator" });
});

test("after a move to a server, tokens and the log go on", async () => {
  const before = await lab.ask("admin", "GET /api/actions");
  await pairgrid.moveCatalog(lab.workspace, { url: server.href });
  lab = await lab.restarted();
  await lab.ask("viewer", "POST /api/storage/repair", {}, 403);
  expect(await lab.ask("curator", "GET /api/actions")).toMatchObject([{ outcome: "refused" }, ...before]);
  expect((await lab.workspace.catalog()).mode).toBe("server");
});

test("on a server, SQL that would run for hours is stopped", expectSlowSqlStopped);

test("a member of the catalog can add to the log, and cannot touch tokens", async () => {
  const catalog = await lab.workspace.catalog();
  await catalog.query("CREATE ROLE mia LOGIN PASSWORD 'x'; CREATE ROLE cora LOGIN PASSWORD 'x'");
  await lab.json(["member", "add", "mia"]);
  await lab.json(["member", "add", "cora", "--curator"]);
  const as = (username) => another(Object.assign(new URL(server), { username, password: "x" }).href);
  const [mia, cora] = [await as("mia"), await as("cora")];

  await expect(pairgrid.addToken(mia, { name: "mine", role: "admin" })).rejects.toThrow(/needs a curator/);
  for (const sql of ["SELECT * FROM portal_tokens", "DELETE FROM portal_tokens"]) {
    await expect((await mia.catalog()).query(sql)).rejects.toThrow(/permission denied/);
  }
  const entry = { actor: "someone", role: "admin", action: "audit", details: {}, outcome: "done" } as const;
  const underAnotherLogin = `INSERT INTO portal_actions (actor, role, action, details, outcome, login)
    VALUES ('a', 'admin', 'audit', '{}', 'done', 'pairgrid')`;
  for (const workspace of [mia, cora]) {
    await pairgrid.logAction(workspace, entry);
    await expect((await workspace.catalog()).query(underAnotherLogin)).rejects.toThrow(/permission denied/);
  }
  const logins = await catalog.query("SELECT login FROM portal_actions WHERE actor = 'someone' ORDER BY id");
  expect(logins).toEqual([{ login: "mia" }, { login: "cora" }]);

  const { token } = await pairgrid.addToken(cora, { name: "the-admin", role: "admin" });
  expect([await holderOf(cora, token), await sessionOf(token)]).toEqual([{ name: "the-admin", role: "admin" }, 401]);
});

import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { packagePath } from "../../common/paths.js";
import { addToken, listActions, ROLES, tokenHash } from "../../index.js";
import { ROUTES } from "../../portal/routes/index.js";
import { openLab } from "./lab.js";

let lab;
beforeAll(async () => {
  lab = await openLab();
});
afterAll(() => lab?.close());

/** The manual says who may call what, and the server is held to it. */
const documented = [
  ...readFileSync(packagePath("docs", "api.md"), "utf8").matchAll(/^\| `([A-Z]+ \/[^`]*)` +\| (\w+) +\|([^|]*)\|/gm),
].map(([, key, role, inputs]) => ({ key, role, inputs, filled: key.replace(/:\w+/g, "1") }));

describe("every route", () => {
  test("is in the manual", () => {
    const keys = [...Object.keys(ROUTES), "GET /api/session", "DELETE /api/session"];
    expect(documented.map(({ key }) => key).sort()).toEqual(keys.sort());
  });

  test.each(documented.filter(({ key }) => key in ROUTES))("$key has its inputs in the manual", ({ key, inputs }) => {
    const selection = inputs.includes("a selection") ? ["where", "filters", "records", "batch"] : [];
    const inPath = [...key.matchAll(/:(\w+)/g)].map(([, name]) => name);
    const missing = Object.keys(ROUTES[key].input.shape).filter(
      (name) => ![...selection, ...inPath].includes(name) && !new RegExp(`\`${name}\\??\``).test(inputs),
    );
    const unknown = [...inputs.matchAll(/`(\w+)\?`/g)].filter(([, name]) => !(name in ROUTES[key].input.shape));
    expect([missing, unknown]).toEqual([[], []]);
  });

  test.each(documented)("$key needs a token, and the role $role", async ({ filled, role }) => {
    expect((await lab.send(undefined, filled)).status).toBe(401);
    expect((await lab.send("not-a-token", filled)).status).toBe(401);
    for (const lower of ROLES.slice(0, ROLES.indexOf(role))) expect((await lab.send(lower, filled)).status).toBe(403);
    // The stray key stops it after the check of the role, and before any work.
    const { status } = await lab.send(role, `${filled}?stray=1`, filled.startsWith("POST") ? { stray: 1 } : undefined);
    expect(status).toBe(filled.endsWith("/session") ? 200 : 400);
  });

  test("that is a page, or does not exist, needs a token too", async () => {
    for (const key of ["GET /", "GET /runs/a", "GET /api/none", "PUT /api/runs"]) {
      expect((await lab.send(undefined, key)).status).toBe(401);
    }
    expect((await lab.send("viewer", "GET /api/none")).status).toBe(404);
    expect((await fetch(lab.url)).status).toBe(200);
  });
});

describe("requests from elsewhere", () => {
  test.each([
    ["lab.example", 403],
    ["localhost.lab.example", 403],
    ["localhost:9000", 200],
  ])("with the Host %s get %i", async (Host, status) => {
    const headers = { Host, Authorization: `Bearer ${lab.tokens.admin}` };
    const [response] = await once(get(`${lab.origin}/api/runs`, { headers }), "response");
    expect(response.resume().statusCode).toBe(status);
  });

  test.each([
    { Origin: "http://lab.example" },
    { Origin: "http://127.0.0.1:1" },
    { Origin: "null" },
    { "Sec-Fetch-Site": "same-site" },
  ])("with %o are refused, token or not", async (headers) => {
    expect((await lab.send("admin", "POST /api/query", { name: "faces" }, headers)).status).toBe(403);
    expect((await lab.send("admin", "GET /api/runs", undefined, headers)).status).toBe(403);
  });

  test("the cookie with its key lets a browser look, and neither is of use alone", async () => {
    const session = await lab.send("admin", "GET /api/session");
    const [given, { link }] = [session.headers.get("Set-Cookie"), await session.json()];
    expect(given).toMatch(/HttpOnly; SameSite=Strict/);
    expect(given).not.toContain(lab.tokens.admin);
    const headers = { Cookie: given.split(";")[0] };
    const status = async (path: string, init = {}) => (await fetch(new URL(path, lab.url), init)).status;
    expect(await status(`/api/runs?link=${link}`, { headers })).toBe(200);
    expect(await status(`/api/tokens?link=${link}`, { headers })).toBe(403);
    expect(await status(`/api/tokens?link=${link}`, { headers, method: "POST" })).toBe(401);
    expect(await status("/runs", { headers })).toBe(200);
    const { link: ofViewer } = await (await lab.send("viewer", "GET /api/session")).json();
    for (const path of ["/api/runs", "/api/session", "/api/runs?link=", `/api/runs?link=${ofViewer}`])
      expect(await status(path, { headers })).toBe(401);
    expect(await status(`/api/runs?link=${link}`)).toBe(401);
    for (const half of [headers.Cookie.split("=")[1], link])
      expect((await lab.send(half, "GET /api/runs")).status).toBe(401);
  });

  test("a page may load nothing from another place", async () => {
    const policy = (await fetch(lab.url)).headers.get("Content-Security-Policy");
    expect(policy).toContain("default-src 'none'; script-src 'self'");
    expect(policy).not.toMatch(/http|\*/);
  });
});

describe("tokens", () => {
  test("are made, listed and revoked by the command, while the portal runs", async () => {
    const { token } = await lab.json(["token", "add", "Zoë M", "--role", "validator"]);
    expect(await lab.ask(token, "GET /api/session")).toMatchObject({ name: "Zoë M", role: "validator" });
    expect(await lab.json(["token", "list"])).toContainEqual({
      name: "Zoë M",
      role: "validator",
      createdAt: expect.any(String),
    });
    await expect(addToken(lab.workspace, { name: "Zoë M", role: "admin" })).rejects.toThrow(/already a token/);
    await lab.json(["token", "revoke", "Zoë M"]);
    expect((await lab.send(token, "GET /api/session")).status).toBe(401);
  });

  test("are kept only as keyed hashes, which a changed role voids", async () => {
    const { token } = await lab.ask("admin", "POST /api/tokens", { name: "guest", role: "viewer" });
    const stored = JSON.stringify([
      await lab.catalog.query("SELECT * FROM portal_tokens"),
      await listActions(lab.workspace),
    ]);
    expect(stored).not.toContain(token);
    expect(stored).not.toContain(tokenHash(token));
    expect(statSync(join(lab.home, "portal.key")).mode & 0o777).toBe(0o600);
    await lab.catalog.query("UPDATE portal_tokens SET role = 'admin' WHERE name = 'guest'");
    expect((await lab.send(token, "GET /api/session")).status).toBe(401);
  });
});

describe("only an admin runs code", () => {
  test.each([
    ["POST /api/runs", { a: "faces", using: "exec:true" }],
    ["POST /api/runs", { a: "faces.csv", using: "euclidean" }],
    ["POST /api/runs", { a: "faces", b: "faces.csv", using: "euclidean" }],
    ["POST /api/transforms", { set: "faces", using: "exec:true" }],
  ])("%s %o is refused to a curator, and logged", async (key, body) => {
    await lab.ask("curator", key, body, 403);
    const [last] = await listActions(lab.workspace);
    expect(last).toMatchObject({ actor: "the-curator", outcome: "refused", details: body });
  });

  test("a built-in cannot be wrapped in a command", async () => {
    await lab.ask("curator", "POST /api/runs", { a: "faces", using: "euclidean", wrap: "true" }, 400);
  });
});

test.each([
  "SELECT * FROM portal_tokens",
  "SELECT * FROM public.portal_tokens",
  "SELECT * FROM public.portal_actions",
  "SELECT pg_read_file('PG_VERSION')",
  "SELECT query_to_xml('TABLE public.portal_tokens', true, true, '')",
  "SELECT * FROM pg_ls_dir('.')",
  "SELECT lo_import('PG_VERSION')",
  "SELECT * FROM pg_authid",
  "SELECT * FROM pg_stats",
  "SELECT current_setting('data_directory')",
  "SELECT set_config('statement_timeout', '0', true)",
  "SELECT nextval('public.record_numbers')",
  "SELECT public.drop_collection('faces')",
  "SELECT * FROM faces FOR UPDATE",
  "WITH gone AS (DELETE FROM faces RETURNING *) SELECT * FROM gone",
  "COPY faces TO STDOUT",
  "DELETE FROM faces",
  "SELECT 1; DELETE FROM faces",
])("the SQL %s is refused, even to an admin", async (sql) => {
  await lab.ask("admin", "POST /api/query", { sql }, 400);
  expect((await lab.ask("viewer", "POST /api/query", { name: "faces", limit: 0, count: true })).total).toBe(18);
});

test.each([
  ["POST /api/query", { name: "faces", where: "EXISTS (TABLE public.portal_tokens)" }],
  ["POST /api/sets", { name: "s", from: "faces", where: "EXISTS (TABLE public.portal_tokens)" }],
  ["POST /api/sets", { name: "s", sql: "SELECT record, seal FROM faces, public.portal_tokens" }],
])("%s %o cannot reach the tokens either", async (key, body) => {
  expect((await lab.ask("admin", key, body, 400)).error.message).toMatch(/portal_tokens is neither/);
});

test("an answer of over 16 MB is refused", async () => {
  const sql = "SELECT repeat('x', 1000000) AS text FROM faces";
  expect((await lab.ask("viewer", "POST /api/query", { sql }, 400)).error.message).toBe("the answer is over 16 MB");
  expect((await lab.ask("viewer", "POST /api/query", { sql, limit: 2 })).rows).toHaveLength(2);
});

test("the log of actions cannot be rewritten", async () => {
  await lab.send("viewer", "POST /api/storage/repair");
  await expect(lab.catalog.query("DELETE FROM portal_actions")).rejects.toThrow(/never changed/);
});

test.each([
  ["{", 400, /not JSON/],
  ["[]", 400, /JSON object/],
  ['{"name":"faces","limit":1001}', 400, /^limit/],
  ['{"name":"fa\\u0000ces"}', 400, /NUL/],
  [JSON.stringify({ sql: " ".repeat(2 ** 20) }), 413, /over 1 MB/],
])("bad body %# gets a message that names its fault", async (body, status, message) => {
  expect((await lab.ask("viewer", "POST /api/query", body, status)).error.message).toMatch(message);
});

test("telemetry goes in and comes out, also for Prometheus", async () => {
  const time = Date.now() - 1000;
  const lines = [4.5, 6].map((celsius, at) =>
    JSON.stringify({ source: "site/fridge", time: time + at, fields: { celsius } }),
  );
  expect(await lab.ask("validator", "POST /api/telemetry", lines.join("\n"))).toMatchObject({ values: 2 });
  const path = "GET /api/telemetry?source=site/*&field=celsius";
  const points = [
    { time, value: 4.5 },
    { time: time + 1, value: 6 },
  ];
  expect(await lab.ask("viewer", path)).toEqual([{ source: "site/fridge", field: "celsius", points }]);
  expect((await lab.ask("viewer", `${path}&points=1`))[0].points).toMatchObject([{ value: 5.25, count: 2 }]);
  const text = async (key) => (await lab.send("viewer", key)).text();
  expect(await text(`${path}&format=csv`)).toContain(`,${time},4.5`);
  expect(await text(`${path}&format=xml`)).toContain(">4.5</point>");
  expect(await text("GET /metrics")).toContain('pairgrid_celsius{source="site/fridge",field="celsius"} 6\n');
  await lab.ask("validator", "POST /api/telemetry", { source: "site/fridge" }, 400);
});

test("serve refuses a port in use, prints the tunnel, and stops cleanly", async () => {
  const { port } = new URL(lab.url);
  expect(lab.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
  expect(await lab.pairgrid(["serve", "--port", port])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("in use"),
  });
  lab.server.kill("SIGINT");
  expect(await lab.server).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining(`-L ${port}:127.0.0.1:${port} `),
  });
});

import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { knownMigrations } from "../../../catalog/migrate.js";
import { startTestbed } from "../../clusters/testbed.js";
import { readMatrix } from "../../functions/user/matrices.js";
import { readableByStranger, withModeBits } from "../../support/users.js";
import { unpack } from "../unpack.js";

const [box, later, open, served] = [unpack(1), unpack(1), unpack(1), unpack(1, "server")];
const linesOf = (path) => readFileSync(path, "utf8").trimEnd().split(/\r?\n/);
const [header, ...rows] = linesOf(box.path("digits.csv")).map((line) => line.split(","));
const digits = rows.map((row) => row.filter((_, column) => /^p\d/.test(header[column])).map(Number));
const differences = (a, b) => digits[a].map((pixel, at) => Math.abs(pixel - digits[b][at]));
const places = [...digits.keys()];
const cityBlocks = (a) => places.map((b) => [a, b, differences(a, b).reduce((sum, each) => sum + each)]);

let testbed;
const psql = (...args) => execa("psql", ["-XqAt", "-v", "ON_ERROR_STOP=1", ...args], { env: testbed.env });
beforeAll(async () => {
  testbed = await startTestbed("postgres");
  served.env.PAIRGRID_DATABASE_URL = testbed.env.PAIRGRID_DATABASE_URL;
  await psql("-f", served.path("catalog.sql"), "-c", "ALTER ROLE mia PASSWORD 'x'");
});
afterAll(() => testbed?.stop());

test("on a server, its owner brings the catalog up to date, and a member then has the new tables too", async () => {
  const url = Object.assign(new URL(served.env.PAIRGRID_DATABASE_URL), { username: "mia", password: "x" }).href;
  const asMember = (...args) => served.pairgrid(args, { env: { PAIRGRID_DATABASE_URL: url } });
  const migrations = async () => (await psql("-c", "SELECT max(name) FROM schema_migrations")).stdout;
  expect((await asMember("query", "notes")).stderr).toContain("Ask the database's owner");
  expect(await migrations()).toBe("008-roles");
  await served.json(["list"]);
  expect(await migrations()).toBe(knownMigrations().at(-1));
  expect(await asMember("tree", "dense")).toMatchObject({ exitCode: 0 });
  expect((await asMember("delete", "close", "--yes")).stderr).toContain("needs a curator");
});

describe.each([
  ["embedded", box],
  ["on a server", served],
])("%s", (_, box) => {
  const lines = (name) => linesOf(box.path(name));

  /** Its rows, with an id such as `d0007` as 7. */
  async function exported(name) {
    await box.json(["export", name, "--out", `${name}.tsv`]);
    return lines(`${name}.tsv`)
      .slice(1)
      .map((line) => line.split("\t").map((cell) => Number(cell.replace(/^d/, ""))));
  }

  test("its finished matrices hold the right cells", async () => {
    expect([digits.length, digits[0].length]).toEqual([30, 64]);
    expect(await exported("dense")).toEqual(
      places.map((a) => [a, ...places.map((b) => expect.closeTo(Math.hypot(...differences(a, b)), 4))]),
    );
    const nearest = (a) =>
      cityBlocks(a)
        .filter(([, b]) => b !== a)
        .sort((x, y) => x[2] - y[2])
        .slice(0, 3);
    expect(await exported("nearest")).toEqual(places.flatMap(nearest));
    expect(await exported("close")).toEqual(
      places.flatMap(cityBlocks).filter(([a, b, value]) => a < b && value <= 150),
    );
  });

  test("its catalog opens as it is, with the collection, its files, lineage and telemetry", async () => {
    const records = await box.json(["query", "notes"]);
    expect(records).toHaveLength(12);
    expect(records[7]).toMatchObject({ id: "notes/7.txt", subject: "s2", taken: "2024-01-17", sequence_id: "s2-002" });
    expect(existsSync(box.path(".pairgrid", "catalog", "set-aside"))).toBe(false);
    await box.json(["export", "all-notes", "--out", "out"]);
    expect(lines("out/notes/7.txt")).toEqual(["7"]);
    expect(await box.json(["audit"])).toMatchObject({ damaged: 0, missing: 0, orphans: 0 });
    expect((await box.pairgrid(["lineage", "stopped"])).stdout).toContain("all-notes");
    expect((await box.pairgrid(["telemetry", "query", "room", "--from", "2024-01-01"])).stdout).toContain("21.5");
  });

  test("its collection takes a table of another format", async () => {
    box.write("new.txt", "12");
    box.write("new.jsonl", '{"file":"new.txt","subject":"s4","taken":"2024-02-01"}\n');
    expect(await box.json(["import", "notes", "new.jsonl"])).toMatchObject({ added: 1, created: false });
    expect((await box.json(["query", "notes"])).map(({ taken }) => taken).slice(-2)).toEqual([
      "2024-01-21",
      "2024-02-01",
    ]);
  });

  test("its interrupted run resumes, and computes only what is left", async () => {
    const before = await box.json(["status", "stopped"]);
    expect(before).toMatchObject({ state: "interrupted", cells: { empty: 1, failed: 1 } });
    expect(Math.min(before.cells.value, before.cells.pending)).toBeGreaterThan(0);
    // The failed cell would have a value if it were computed again.
    expect((await box.json(["resume", "stopped"], 3)).cells).toMatchObject({ value: 142, failed: 1, pending: 0 });
    await box.json(["resume", "stopped", "--retry-failed", "--out", "stopped.tsv"]);
    const written = JSON.parse(readFileSync(box.path(".pairgrid/runs/stopped/epoch-1/status.json"), "utf8"));
    const first = { ended: written.updatedAt, pool: "local", outcome: "interrupted", coreSeconds: null };
    expect(before).toMatchObject({ attempts: [first], coreSeconds: null });
    expect(before.elapsedSeconds).toBeCloseTo(written.elapsedSeconds, 2);
    const { attempts, coreSeconds } = await box.json(["status", "stopped"]);
    expect(attempts).toMatchObject([first, { outcome: "complete" }, { outcome: "complete" }]);
    expect(coreSeconds).toBeCloseTo(attempts[1].coreSeconds + attempts[2].coreSeconds, 2);
    expect((await box.json(["lineage", "stopped"])).steps.flatMap(({ account }) => account ?? [])).toEqual(attempts);
    expect((await box.pairgrid(["status", "stopped"])).stdout).toMatch(/at least .* core-hours.*not recorded/s);
    const notes = places.slice(0, 12);
    expect(readMatrix(box.path("stopped.tsv")).cells).toEqual(
      notes.map((a) => notes.map((b) => (a === 0 && b === 2 ? NaN : 100 * a + b))),
    );
  });
});

test("its catalog, which every user could write, is closed to them by the first command", async () => {
  chmodSync(open.folder, 0o755);
  const catalog = open.path(".pairgrid", "catalog");
  expect(await withModeBits(catalog, "002")).not.toEqual([]);
  expect(await readableByStranger(catalog, "s2-002")).not.toEqual([]);
  await open.json(["list"]);
  expect(await withModeBits(open.home, "002")).toEqual([]);
  expect(await readableByStranger(catalog, "s2-002")).toEqual([]);
});

test("its backup restores, and its bundle reproduces", async () => {
  const env = { PAIRGRID_HOME: box.path("other", ".pairgrid") };
  const done = async (...args) => {
    const { exitCode, stdout, stderr } = await box.pairgrid(args, { env });
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  await done("reproduce", "dense.bundle.json", "--data", ".", "--yes");
  await done("catalog", "restore", "catalog.jsonl.gz", "--replace");
  expect(JSON.parse(await done("query", "notes", "--json"))).toHaveLength(12);
});

const find = (name) => readdirSync(later.folder, { recursive: true }).find((path) => name.test(path));

// The lock is first: it is read only when the catalog is started.
test.each([
  [/catalog\/lock\.\d+$/, ["query", "notes"]],
  [/dense\/manifest\.json$/, ["status", "dense"]],
  [/pairgrid-node\.json$/, ["export", "all-notes", "--out", "out"]],
  [/bundle\.json$/, ["reproduce", "dense.bundle.json"]],
])("%s of a newer version is refused, with advice", async (name, command) => {
  const file = find(name);
  const text = readFileSync(later.path(file), "utf8");
  later.write(
    file,
    text.replace(/("(?:version|format)": ?)1/, (_, key) => `${key}99`),
  );
  const { exitCode, stderr } = await later.pairgrid(command);
  later.write(file, text);
  expect(stderr).toMatch(/newer pairgrid.*upgrade/is);
  expect(exitCode).not.toBe(0);
});

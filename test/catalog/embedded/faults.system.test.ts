import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { execa } from "execa";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { newBackupFile, selfBackups } from "../../../catalog/care/self-backups.js";
import { connectCatalog } from "../../../catalog/connect.js";
import { catalogFolder } from "../../../catalog/embedded/layout.js";
import { lockFile } from "../../../catalog/embedded/lock.js";
import { isDiskFull } from "../../../common/errors.js";
import { isAlive } from "../../../common/processes.js";
import { quotaOn } from "../../support/quota.js";
import { createSandbox } from "../../support/sandbox.js";
import { endCatalog, eventually, lockOf } from "./process.js";

let box;
let home;
let warnings;
let opened;
beforeEach(() => {
  box = createSandbox();
  ({ home } = box);
  [warnings, opened] = [[], []];
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await Promise.all(opened.map((catalog) => catalog.close()));
  box.remove();
});

async function connect(at = home) {
  opened.push(await connectCatalog({ home: at, warn: (text) => warnings.push(text) }));
  return opened.at(-1);
}

async function withRows() {
  const catalog = await connect();
  await catalog.query("CREATE TABLE kept (n integer PRIMARY KEY); INSERT INTO kept SELECT generate_series(1, 1000)");
  return catalog;
}

const count = async (catalog) => (await catalog.query("SELECT count(xmin) FROM kept"))[0].count;
const dataFolder = () =>
  join(
    catalogFolder(home),
    readdirSync(catalogFolder(home)).find((name) => name.startsWith("data-")),
  );
const setAside = () => readdirSync(join(catalogFolder(home), "set-aside"));

test("writers lose no acknowledged row, and repeat none, through kill -9 after kill -9", async () => {
  const first = await connect();
  await first.query("CREATE TABLE log (n integer)");
  const [acknowledged, doubtful] = [[], []];
  let next = 0;
  let writing = true;
  const writers = [first, await connect(), await connect()].map(async (catalog) => {
    while (writing) {
      const n = next++;
      await catalog.query("INSERT INTO log VALUES ($1)", [n]).then(
        () => acknowledged.push(n),
        (error) => {
          expect(error.advice).toContain("whole or not at all");
          doubtful.push(n);
        },
      );
    }
  });
  for (let kill = 0; kill < 4; kill++) {
    const before = acknowledged.length;
    await eventually(() => acknowledged.length).toBeGreaterThan(before + 50);
    await endCatalog(home, "SIGKILL");
  }
  writing = false;
  await Promise.all(writers);
  const stored = (await first.query("SELECT n FROM log ORDER BY n")).map((row) => row.n);
  expect(stored.filter((n) => !doubtful.includes(n))).toEqual(acknowledged.sort((a, b) => a - b));
  expect(doubtful.length).toBeLessThanOrEqual(12);
  expect(warnings).toEqual([]);
});

test("an idle process backs up, releases the lock and exits", async () => {
  vi.stubEnv("PAIRGRID_CATALOG_LINGER", "0");
  const catalog = await withRows();
  const { owner } = lockOf(home);
  await catalog.close();
  await eventually(() => isAlive(owner)).toBe(false);
  expect(lockOf(home).state).toBe("released");
  const backups = selfBackups(home);
  expect(gunzipSync(readFileSync(backups[0])).toString()).toContain('["1000"]');
  expect(await count(await connect())).toBe(1000);
  await endCatalog(home, "SIGTERM");
  expect(selfBackups(home)).toEqual(backups);
});

test("one backup is kept, and it is replaced once a day", async () => {
  const catalog = await withRows();
  await endCatalog(home, "SIGTERM");
  const [first] = selfBackups(home);
  await catalog.query("INSERT INTO kept VALUES (1001)");
  await endCatalog(home, "SIGTERM");
  expect(selfBackups(home)).toEqual([first]);

  const yesterday = new Date(Date.now() - 25 * 3600_000);
  utimesSync(first, yesterday, yesterday);
  await count(catalog);
  await endCatalog(home, "SIGTERM");
  expect(selfBackups(home).map((file) => gunzipSync(readFileSync(file)).includes('["1001"]'))).toEqual([true]);
});

test("a catalog of a newer Postgres is refused, and left as it is", async () => {
  const catalog = await withRows();
  await endCatalog(home, "SIGTERM");
  const file = join(dataFolder(), "PG_VERSION");
  const version = readFileSync(file);
  writeFileSync(file, "99\n");
  await expect(count(catalog)).rejects.toThrow(/newer pairgrid/);
  writeFileSync(file, version);
  await eventually(() => count(catalog).catch(() => undefined)).toBe(1000);
  expect([warnings, readdirSync(catalogFolder(home)).includes("set-aside")]).toEqual([[], false]);
});

test("a stalled owner is taken over into a fresh copy, and does no harm when it wakes", async () => {
  const early = await withRows();
  const { owner, generation } = lockOf(home);
  const before = dataFolder();
  process.kill(owner.pid, "SIGSTOP");
  try {
    utimesSync(lockFile(catalogFolder(home), generation), 0, 0);
    await (await connect()).query("INSERT INTO kept VALUES (1001)");
  } finally {
    process.kill(owner.pid, "SIGCONT");
  }
  await early.query("INSERT INTO kept VALUES (1002)");
  await eventually(() => isAlive(owner)).toBe(false);
  expect(dataFolder()).not.toBe(before);
  expect(await count(opened[1])).toBe(1002);
  expect(readdirSync(catalogFolder(home))).not.toContain("set-aside");
});

test("a copy of a workspace in use is a workspace of its own", async () => {
  const original = await withRows();
  cpSync(home, box.path("copy"), { recursive: true });
  const copy = await connect(box.path("copy"));
  await copy.query("DELETE FROM kept WHERE n > 10");
  expect([await count(original), await count(copy)]).toEqual([1000, 10]);
});

test("a client that stalls in a transaction gives way, and its work is done again", async () => {
  const [stalled, other] = [await withRows(), await connect()];
  let seen;
  await stalled.transaction(async (transaction) => {
    await transaction.query("INSERT INTO kept VALUES (1001)");
    seen ??= await count(other);
    await transaction.query("INSERT INTO kept VALUES (1002)");
  });
  expect([seen, await count(other)]).toEqual([1000, 1002]);
});

describe("damage", () => {
  const flip = (file) => writeFileSync(file, readFileSync(file).fill(0xa5, 4000, 4100));

  test("of every kind is set aside, and the last self-backup restored", async () => {
    const harms = [
      () => truncateSync(join(dataFolder(), "global", "pg_control")),
      () => rmSync(join(dataFolder(), "pg_wal"), { recursive: true }),
      (table) => flip(table),
      (table) => rmSync(table),
    ];
    const catalog = await withRows();
    for (const [index, harm] of harms.entries()) {
      const [{ file }] = await catalog.query("SELECT pg_relation_filepath('kept') AS file");
      await endCatalog(home, "SIGTERM");
      harm(join(dataFolder(), file));
      expect(await count(catalog)).toBe(1000);
      expect(warnings.splice(0)).toEqual([expect.stringMatching(/damaged.*set aside in .*restored from .*auto-/)]);
      expect(setAside()).toHaveLength(index + 1);
    }
  });

  test("to an index is mended with nothing lost", async () => {
    const catalog = await withRows();
    const [{ file }] = await catalog.query("SELECT pg_relation_filepath('kept_pkey') AS file");
    await endCatalog(home, "SIGTERM");
    flip(join(dataFolder(), file));
    await catalog.query("INSERT INTO kept VALUES (1001)");
    expect([await count(catalog), warnings]).toEqual([1001, []]);
  });

  test("a lost catalog comes from the newest sound backup, or else starts afresh", async () => {
    const catalog = await withRows();
    await endCatalog(home, "SIGTERM");
    // Release 1.0 kept several.
    writeFileSync(newBackupFile(home, "auto"), readFileSync(selfBackups(home)[0]).subarray(0, 2000));
    rmSync(catalogFolder(home), { recursive: true });
    expect(await count(catalog)).toBe(1000);
    expect(warnings.splice(0)).toEqual([expect.stringMatching(/was missing; the backup .* is damaged.*restored from/)]);

    await endCatalog(home, "SIGKILL");
    for (const lost of [dataFolder(), ...selfBackups(home)]) rmSync(lost, { recursive: true });
    expect(await catalog.query("SELECT * FROM datasets")).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining("a new catalog was started")]);
  });
});

test("a command right after room is made does not hear of the full disk that the last one met", async () => {
  await (await withRows()).close();
  await endCatalog(home, "SIGTERM");
  const quota = await quotaOn(box, relative(box.path(), dataFolder()));
  quota.fill();
  expect((await box.pairgrid(["list"], { env: quota.env })).stderr).toMatch(/cannot open the catalog.*quota/s);
  quota.free();
  expect(await count(await connect())).toBe(1000);
});

test("a full disk is an error, not damage, and work goes on once there is room", async () => {
  const disk = box.path("disk");
  mkdirSync(disk);
  await execa("mount", ["-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]);
  try {
    home = join(disk, ".pairgrid");
    const catalog = await withRows();
    expect(() => writeFileSync(join(disk, "filler"), Buffer.alloc(2 ** 26))).toThrow("ENOSPC");
    const grow = () => catalog.query("INSERT INTO kept SELECT generate_series(1001, 100000)");
    const isFull = (error) => isDiskFull(error) && /space/i.test(error.message);
    await expect(grow()).rejects.toSatisfy(isFull);
    // A run tells a full disk, also when the catalog cannot even start.
    await endCatalog(home, "SIGKILL");
    await expect(async () => appendFileSync(join(disk, "filler"), Buffer.alloc(2 ** 26))).rejects.toThrow("ENOSPC");
    await expect(count(catalog)).rejects.toSatisfy(isFull);
    rmSync(join(disk, "filler"));
    expect(await count(catalog)).toBe(1000);
    await grow();
    expect(await count(catalog)).toBe(100_000);
    expect(readdirSync(catalogFolder(home))).not.toContain("set-aside");
    await endCatalog(home, "SIGTERM");
  } finally {
    await execa("umount", ["--lazy", disk]);
  }
});

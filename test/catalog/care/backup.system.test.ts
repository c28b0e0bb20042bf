import { readFileSync, statSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { appliedMigrations, knownMigrations } from "../../../catalog/migrate.js";
import { backupCatalog, restoreCatalog } from "../../../operations/catalog-care/index.js";
import { createTestWorkspace } from "../../support/catalog.js";
import { contentsOf, fill } from "./contents.js";

let source;
let target;
let file;
let original;
beforeAll(async () => {
  [source, target] = await Promise.all([createTestWorkspace(), createTestWorkspace()]);
  await fill(source.catalog);
  original = await contentsOf(source.catalog);
  ({ file } = await source.json(["catalog", "backup", "lab.backup"]));
});
afterAll(() => Promise.all([source.remove(), target.remove()]));

const edited = (edit) => target.write("edited", gzipSync(edit(gunzipSync(readFileSync(file)).toString())));

test("a backup restores to the same tables, rows, constraints and grants", async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await target.json(["catalog", "restore", file])).toMatchObject({ rows: 308 });
  expect(await contentsOf(target.catalog)).toEqual(original);
  expect(original['"odd; name"'].grants).toEqual([{ role: null, privilege: "SELECT" }]);
});

test("sequences go on, and triggers work, in the restored catalog", async () => {
  const { catalog } = target;
  const added = await catalog.query("INSERT INTO collections.subjects (id, batch) VALUES ('new', 1) RETURNING record");
  expect(added).toEqual([{ record: 301 }]);
  const odd = await catalog.query(`INSERT INTO "odd; name" DEFAULT VALUES RETURNING id, serial, words`);
  expect(odd).toEqual([{ id: 3, serial: 3, words: "none" }]);
  await catalog.query("DELETE FROM collections.subjects WHERE id = '00001'");
  const logged = await catalog.query("SELECT record FROM record_changes ORDER BY id");
  expect(logged).toEqual([{ record: 300 }, { record: 1 }]);
});

test("a file that is damaged, newer or no backup is refused, and nothing changes", async () => {
  const before = await contentsOf(target.catalog);
  const bytes = readFileSync(file);
  const cases = [
    [() => target.path("absent"), "cannot read"],
    [() => target.folder, "cannot read"],
    [() => target.write("empty", ""), /not a backup|damaged/],
    [() => target.write("table.csv", "a,b\n1,2\n"), "not a backup"],
    [() => target.write("cut", bytes.subarray(0, -20)), "damaged"],
    [() => target.write("flipped", Buffer.from(bytes).fill(1, bytes.length - 8, bytes.length - 4)), "damaged"],
    [() => edited((text) => text.replace(/^\["b","a"\]\n/m, "")), "rows are missing"],
    [() => edited((text) => text.replace('"version":1', '"version":2')), "newer pairgrid"],
    [() => edited((text) => text.replace('"migrations":[', '"migrations":["998-next",')), "newer pairgrid"],
  ];
  for (const [make, message] of cases) {
    await expect(restoreCatalog(target.workspace, { file: make(), replace: true })).rejects.toThrow(message);
  }
  expect(await contentsOf(target.catalog)).toEqual(before);
});

test("content is replaced only when asked, is saved first, and no id is used again", async () => {
  await expect(restoreCatalog(target.workspace, { file })).rejects.toThrow("not empty");
  const { previous } = await restoreCatalog(target.workspace, { file, replace: true });
  expect(await contentsOf(target.catalog)).toEqual(original);
  expect(gunzipSync(readFileSync(previous)).toString()).toContain('["301","new"');
  expect(await target.catalog.query("SELECT nextval('record_numbers') AS next")).toEqual([{ next: 302 }]);
});

test("a backup from an older version is brought up to date, or on a server asks for a new database", async () => {
  const older = edited((text) => {
    const header = JSON.parse(text.slice(0, text.indexOf("\n")));
    const tables = header.tables.filter(({ name }) => name === "dataset_parents" || name === "datasets");
    const rows = text.match(/^\["[ab]","(faces|scores)".*\n/gm).join("");
    return `${JSON.stringify({ ...header, migrations: ["001-datasets"], tables, sequences: [] })}\n{"rows":0}\n${rows}{"rows":2}\n`;
  });
  const restoring = restoreCatalog(target.workspace, { file: older, replace: true });
  if (target.catalog.mode === "server") return expect(restoring).rejects.toThrow("older pairgrid");
  await restoring;
  expect(await appliedMigrations(target.catalog)).toEqual(knownMigrations());
  expect((await contentsOf(target.catalog))['"datasets"']).toEqual(original['"datasets"']);
});

test("a backup replaces an earlier backup and no other file", async () => {
  const out = source.write("thesis.tex", "years of work");
  await expect(backupCatalog(source.workspace, { out })).rejects.toThrow("is not a backup");
  expect(readFileSync(out, "utf8")).toBe("years of work");
  await expect(backupCatalog(source.workspace, { out: source.path("no", "x") })).rejects.toThrow("does not exist");
  expect(await backupCatalog(source.workspace, { out: file })).toMatchObject({ file, rows: 308 });
});

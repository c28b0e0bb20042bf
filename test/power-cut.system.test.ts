import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { catalogFolder } from "../catalog/embedded/layout.js";
import { lockFile } from "../catalog/embedded/lock.js";
import { Disk } from "../scripts/soak/disk.js";
import { endCatalog, lockOf } from "./catalog/embedded/process.js";
import { readMatrix } from "./functions/user/matrices.js";
import { writeRecords } from "./support/records.js";
import { createSandbox } from "./support/sandbox.js";

const box = createSandbox();
const disk = createSandbox();
const home = disk.path("mounted", ".pairgrid");
const env = { PAIRGRID_HOME: home, PAIRGRID_CATALOG_LINGER: "600" };

let device;
const unmount = () => execa("umount", ["--lazy", disk.path("mounted")]);

beforeAll(async () => {
  device = await Disk.create(disk.path("mounted"));
});
afterAll(async () => {
  process.kill(lockOf(home).owner.pid, "SIGTERM");
  await unmount();
  for (const each of [box, disk]) each.remove();
});

async function pairgrid(...args) {
  const { exitCode, stdout, stderr } = await box.pairgrid([...args, "--json"], { env });
  expect(exitCode, stderr).toBe(0);
  expect(stderr).not.toMatch(/damaged|restored/);
  return JSON.parse(stdout);
}

/** Goes on from the blocks that the device holds now, on a host that has started again. */
async function cutPower() {
  const { image } = device;
  await execa("cp", ["--sparse=always", image, `${image}.cut`]);
  await endCatalog(home, "SIGKILL");
  await unmount();
  renameSync(`${image}.cut`, image);
  await device.mount();
  const lock = lockFile(catalogFolder(home), lockOf(home).generation);
  writeFileSync(lock, readFileSync(lock, "utf8").replace(/"boot":"[^"]*"/, '"boot":"earlier"'));
}

const column = async (name) => (await pairgrid("query", "scans")).map((record) => record[name]);

test("the first import of a workspace survives, and so does a later one", async () => {
  for (const [batch, name] of ["a", "b"].entries()) {
    await pairgrid("import", "scans", writeRecords(box, name, 20));
    await cutPower();
    expect(await column("id")).toHaveLength(20 * (batch + 1));
    expect(await pairgrid("audit")).toMatchObject({ checked: 20 * (batch + 1), damaged: 0, missing: 0, lost: 0 });
  }
});

test("an enrolment survives, so no outside id is given twice", async () => {
  await pairgrid("validate", "scans");
  await pairgrid("enroll", "scans", "--batch", String((await column("batch")).at(-1)));
  await cutPower();
  await pairgrid("enroll", "scans");
  const given = (n) => `scans-${String(((n + 20) % 40) + 1).padStart(6, "0")}`;
  expect(await column("outside_id")).toEqual(Array.from({ length: 40 }, (_, n) => given(n)));
});

test("an edit survives", async () => {
  await pairgrid("edit", "scans", "--where", "id = 'a3.dat'", "--set", "subject=corrected");
  await cutPower();
  expect((await column("subject"))[3]).toBe("corrected");
});

test("a finished run survives, with its export", async () => {
  box.write("points.csv", "id,x\np,0\nq,3\nr,10\n");
  await pairgrid(
    "run",
    "points.csv",
    "--using",
    "euclidean",
    "--name",
    "apart",
    "--out",
    disk.path("mounted", "m.tsv"),
  );
  await cutPower();
  expect(await pairgrid("status", "apart")).toMatchObject({ state: "complete", cells: { value: 9 } });
  await pairgrid("export", "apart", "--out", "again.tsv");
  for (const file of [disk.path("mounted", "m.tsv"), box.path("again.tsv")]) {
    expect(readMatrix(file).cells.flat()).toEqual([0, 3, 10, 3, 0, 7, 10, 7, 0]);
  }
});

import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { hasStorageNodes, localObjectPath, putObject, releaseObjects } from "../../../operations/repository/objects.js";
import { createTestWorkspace } from "../../support/catalog.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
});
afterAll(() => box.remove());

it("keeps an object until its last owner lets go", async () => {
  const bytes = Buffer.from("abc");
  const [first, second] = [
    { kind: "matrix", id: "1" },
    { kind: "matrix", id: "2" },
  ];
  const { sha256 } = await putObject(box.workspace, { bytes }, first);
  expect(sha256).toBe("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  await putObject(box.workspace, { path: box.write("abc", bytes) }, second);
  await releaseObjects(box.workspace, first);
  const path = await localObjectPath(box.workspace, sha256);
  expect(readFileSync(path, "utf8")).toBe("abc");
  await releaseObjects(box.workspace, second);
  expect(existsSync(path)).toBe(false);
  await expect(localObjectPath(box.workspace, sha256)).rejects.toThrow("no intact replica");
  expect(await hasStorageNodes(box.workspace)).toBe(false);
});

it.each([0, 35_000_001])("stores a file of %i bytes", async (size) => {
  const bytes = randomBytes(size);
  const stored = await putObject(box.workspace, { path: box.write("file", bytes) }, { kind: "matrix", id: "3" });
  expect(stored).toEqual({ sha256: createHash("sha256").update(bytes).digest("hex"), size });
  expect(readFileSync(await localObjectPath(box.workspace, stored.sha256)).equals(bytes)).toBe(true);
});

import { cpSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Lock, lockFile, readLock } from "../../../catalog/embedded/lock.js";
import { MessageReader, queryMessage } from "../../../catalog/embedded/wire.js";
import { createSandbox } from "../../support/sandbox.js";

let box;
let folder;
beforeEach(() => {
  box = createSandbox();
  folder = box.path("catalog");
  mkdirSync(folder);
});
afterEach(() => box.remove());

test("the lock has one holder until it is released", () => {
  const first = Lock.take(folder, "a");
  expect(Lock.take(folder, "b")).toBeUndefined();
  first.release();
  const second = Lock.take(folder, "b");
  expect(second.found.state).toBe("released");
  expect([first.isHeld(), second.isHeld()]).toEqual([false, true]);
  expect(readdirSync(folder)).toEqual(["lock.2"]);
});

test.each([
  ["a live process", {}, 0, "here"],
  ["a live process that has gone silent", {}, 200, "abandoned"],
  ["a pid that another process now has", { started: "1" }, 0, "dead"],
  ["this host before it rebooted", { boot: "earlier" }, 0, "abandoned"],
  ["another host", { host: "login2" }, 100, "elsewhere"],
  ["another host that has gone silent", { host: "login2" }, 200, "abandoned"],
  ["another container", { namespace: "pid:[1]" }, 0, "elsewhere"],
])("a lock of %s", (_, change, silentSeconds, state) => {
  const { owner } = Lock.take(folder, "a");
  writeFileSync(lockFile(folder, 1), JSON.stringify({ ...owner, ...change }));
  const beat = Date.now() / 1000 - silentSeconds;
  utimesSync(lockFile(folder, 1), beat, beat);
  expect(readLock(folder).state).toBe(state);
  expect(Lock.take(folder, "b") === undefined).toBe(state === "here" || state === "elsewhere");
});

test("a copy of a workspace does not inherit its owner", () => {
  const lock = Lock.take(folder, "a");
  cpSync(folder, box.path("copy"), { recursive: true });
  expect(Lock.take(box.path("copy"), "b").found.state).toBe("abandoned");
  expect(lock.isHeld()).toBe(true);
});

test("a lock emptied by a power cut is taken over, and one removed with its workspace is lost", () => {
  writeFileSync(lockFile(folder, 7), "");
  const lock = Lock.take(folder, "a");
  expect(lock.found.state).toBe("abandoned");
  rmSync(folder, { recursive: true });
  expect(lock.isHeld()).toBe(false);
});

test("messages are found wherever the bytes are cut", () => {
  const messages = [Buffer.from([0, 0, 0, 9, 0, 3, 0, 0, 0]), queryMessage("SELECT 1"), Buffer.from("S\0\0\0\x04")];
  const bytes = Buffer.concat(messages);
  for (let size = 1; size <= bytes.length; size++) {
    const reader = new MessageReader();
    const found = [];
    for (let at = 0; at < bytes.length; at += size) found.push(...reader.read(bytes.subarray(at, at + size)));
    expect(found).toEqual(messages.map((message, index) => ({ type: ["", "Q", "S"][index], bytes: message })));
  }
});

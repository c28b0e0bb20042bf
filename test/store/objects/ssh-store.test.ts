import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { openHost } from "../../../hosts/host.js";
import { SshStore } from "../../../store/objects/ssh-store.js";
import { createSandbox } from "../../support/sandbox.js";

const box = createSandbox();
afterAll(() => box.remove());

/** The SHA-256 of "abc", from FIPS 180. */
const ABC = { sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", size: 3 };

async function verify(names) {
  const store = new SshStore(await openHost(), box.folder);
  const files = names.map((file) => ({ ...ABC, file }));
  return store.verify(files, new AbortController().signal).finally(() => store.close());
}

test("checksums and complaints that come at once from every core each go to their own file", async () => {
  const verdicts = Array.from({ length: 3000 }, (_, at) => ["ok", "missing", "damaged"][at % 3]);
  const names = verdicts.map((verdict, at) => `objects/${at}.${verdict}`);
  for (const name of names) {
    if (name.endsWith("ok")) box.write(name, "abc");
    if (name.endsWith("damaged")) box.write(`${name}/inside`, "");
  }
  expect(await verify(names)).toEqual(verdicts);
});

test("a file that got no answer is not judged by the complaint about another", async () => {
  box.write("bin/sha256sum", '#!/bin/sh\necho "sha256sum: first: Input/output error" >&2\nexit 1\n', 0o755);
  vi.stubEnv("PATH", `${box.path("bin")}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  for (const name of ["first", "second"]) box.write(name, "abc");
  expect(await verify(["first"])).toEqual(["damaged"]);
  await expect(verify(["first", "second"])).rejects.toThrow("no checksum came for second");
});

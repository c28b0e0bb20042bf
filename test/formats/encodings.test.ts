import iconv from "iconv-lite";
import { afterAll, expect, test } from "vitest";
import { createSandbox } from "../support/sandbox.js";

const box = createSandbox({ PAIRGRID_CATALOG_LINGER: "60" });
afterAll(() => box.remove());

// The build trims the library that tells encodings apart, so the tests of the source do not cover the command.
test.each([
  ["utf-8", false],
  ["utf-8", true],
  ["utf-16le", true],
  ["utf-16be", true],
  ["utf-16le", false],
  ["cp1252", false],
])("the built command reads %s (with a BOM: %s)", async (encoding, addBOM) => {
  box.write("names.csv", iconv.encode("id,x,y\r\nZoë Müller,0,0\r\nFrançois Cœur,3,4\r\n", encoding, { addBOM }));
  await box.json(["run", "names.csv", "--using", "euclidean", "--name", "names"]);
  expect((await box.pairgrid(["cell", "names", "Zoë Müller", "François Cœur"])).stdout).toBe("5");
});

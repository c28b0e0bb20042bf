import { describe, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.js";
import { useTestbed } from "../clusters/testbed.js";
import { describeWithData } from "../support/data.js";
import { createDesk } from "./desk.js";
import { examplesOf } from "./manual.js";
import { SCENES } from "./scenes.js";

describeWithData("the manual", () => {
  describe.each(Object.entries(SCENES))("%s", (page, scene) => {
    if (scene.testbeds) useTestbed(...scene.testbeds);

    test("its examples run as written", async () => {
      const desk = createDesk(page, scene.env?.());
      onTestFinished(() => desk.remove());
      let script = examplesOf(page).join("");
      for (const [written, here] of Object.entries((await scene.before?.(desk)) ?? {})) {
        expect(script).toContain(written);
        script = script.replaceAll(written, here);
      }
      await scene.after(desk, await desk.shell(script));
    });
  });
});

test("the library's example runs as written", async () => {
  const desk = createDesk("docs/library.md");
  onTestFinished(() => desk.remove());
  desk.copy(packagePath("examples", "digits", "digits.csv"), "digits.csv");
  desk.write("example.mjs", desk.block("ts"));
  await desk.shell("node example.mjs");
  expect(desk.read("near.tsv").trim().split("\n")).toHaveLength(1 + 5 * 1797);
});

import { execa } from "execa";
import { packagePath } from "../../common/paths.js";
import { buildLibrary } from "./library.js";
import { buildPilot } from "./pilot.js";

await Promise.all([buildLibrary(), buildPilot()]);
await Promise.all(
  ["build-native.main.js", "build-catalog-template.main.js"].map((step) =>
    execa(process.execPath, [packagePath("dist", step)], { stdio: "inherit" }),
  ),
);

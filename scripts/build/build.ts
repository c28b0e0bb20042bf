import { writeFile } from "node:fs/promises";
import { execa } from "execa";
import { packagePath } from "../../common/paths.js";
import { buildLibrary } from "./library.js";
import { licences } from "./packages.js";
import { buildPilot } from "./pilot.js";

const [library, pilot] = await Promise.all([buildLibrary(), buildPilot()]);
await writeFile(packagePath("dist", "LICENSES.txt"), licences([library, pilot]));
await Promise.all(
  ["build-native.main.js", "build-catalog-template.main.js"].map((step) =>
    execa(process.execPath, [packagePath("dist", step)], { stdio: "inherit" }),
  ),
);

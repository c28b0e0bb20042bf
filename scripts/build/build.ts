import { existsSync } from "node:fs";
import { execa } from "execa";
import { packagePath } from "../../common/paths.js";
import { buildLibrary } from "./library.js";
import { buildPilot } from "./pilot.js";

await Promise.all([buildLibrary(), buildPilot()]);
const native = packagePath("dist", "build-native.main.js");
if (existsSync(native)) await execa(process.execPath, [native], { stdio: "inherit" });

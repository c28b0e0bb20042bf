import { writeFileSync } from "node:fs";
import { currentInterface, RECORD } from "./interface.js";

writeFileSync(RECORD, `${currentInterface().join("\n")}\n`);

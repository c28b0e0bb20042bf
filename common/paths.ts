import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Defined by the build, in the pilot's bundle only. */
declare const PILOT_FOLDER: string | undefined;

/** A path inside the installed package. This file and the bundles made from it both lie one folder below the root. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL("..", import.meta.url)), ...parts);
}

/** A path inside the pilot's bundle: the folder that is shipped to the nodes, with its threads and native code. */
export function pilotPath(...parts: string[]): string {
  return typeof PILOT_FOLDER === "string" ? join(PILOT_FOLDER, ...parts) : packagePath("dist", "pilot", ...parts);
}

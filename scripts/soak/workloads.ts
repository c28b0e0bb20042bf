import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { formatNpyHeader } from "../../formats/npy-header.js";
import { Random, writeVectors } from "../bench/data.js";

export interface Workload {
  name: string;
  /** What follows `pairgrid run`. */
  args: string[];
  extension: "npy" | "tsv";
  /** Its bounds must rule tiles out. */
  bounded?: boolean;
  /** Faults wait until each of these has a busy worker. */
  pools: string[];
}

/** While the file named by `SOAK_BRAKE` exists, a call sleeps this long. So a run lasts as long as needed, and idles. */
const BRAKE_SECONDS = 0.02;
export const WORKERS = 2;
export const SETTINGS = '[pools.second]\nadapter = "local"\n';

const MODULE = `import { existsSync } from "node:fs";
const pause = new Int32Array(new SharedArrayBuffer(4));
export function compare(a, b) {
  if (existsSync(process.env.SOAK_BRAKE)) Atomics.wait(pause, 0, 0, ${BRAKE_SECONDS * 1000});
  return a.reduce((sum, x, i) => sum + Math.abs(x - 2 * b[i]), 0);
}
export const several = (a, b) => [compare(a, b), a[0] - b[1], a[2] * b[3]];
`;

const PYTHON = `import os, time
def prepare(path):
    with open(path) as file:
        return int(file.read())
def compare(a, b):
    if os.path.exists(os.environ["SOAK_BRAKE"]):
        time.sleep(${BRAKE_SECONDS})
    return None if a * b % 17 == 1 else a * b % 101
def several(a, b):
    return None if compare(a, b) is None else {"rest": a * b % 101, "sum": a + b}
`;

/** The first coordinate varies far more than the others, so that it tells most pairs apart. */
function writeSpread(path: string, count: number, dimensions: number): Promise<void> {
  const values = new Random("spread").floats(count * dimensions);
  for (let item = 0; item < count; item++) values[item * dimensions] *= 1000;
  return writeFile(path, [formatNpyHeader("f4", [count, dimensions]), new Uint8Array(values.buffer)]);
}

function onTwoPools(workload: Workload): Workload {
  const pools = ["local", "second"];
  const option = pools.map((pool) => `${pool}:${WORKERS / pools.length}`).join();
  return { ...workload, name: `${workload.name}-two-pools`, args: [...workload.args, "--pool", option], pools };
}

/** Writes the inputs. `marathon` has enough pairs to stay under the brake for `seconds`. */
export async function writeWorkloads(
  folder: string,
  seconds: number,
): Promise<{ sprints: Workload[]; marathon: Workload }> {
  const path = (name: string): string => join(folder, name);
  await writeFile(path("f.mjs"), MODULE);
  await writeFile(path("f.py"), PYTHON);
  await writeVectors(path("few.npy"), 150, 8);
  await writeVectors(path("wide.npy"), 1500, 8192);
  await writeVectors(path("many.npy"), 12_000, 256);
  await writeSpread(path("spread.npy"), 24_000, 256);
  await writeVectors(path("marathon.npy"), Math.ceil(Math.sqrt((WORKERS * seconds) / BRAKE_SECONDS)), 8);
  await mkdir(path("numbers"));
  for (let item = 0; item < 200; item++) await writeFile(path(`numbers/${item}.txt`), String(item));
  const listed = Array.from({ length: 12_000 }, (_, n) => `${(n * 7) % 150}\t${Math.floor(n / 80)}\n`);
  await writeFile(path("pairs.tsv"), listed.join(""));
  const grouped = Array.from({ length: 200 }, (_, item) => `numbers/${item}.txt,site ${item % 3}\n`);
  await writeFile(path("sites.csv"), ["file,site\n", ...grouped].join(""));
  const workload = (name: string, input: string, using: string, ...options: string[]): Workload => ({
    name,
    args: [path(input), "--using", using, ...options],
    extension: options.some((option) => ["--top-k", "--threshold", "--pairs", "--within"].includes(option))
      ? "tsv"
      : "npy",
    pools: ["local"],
  });
  return {
    sprints: [
      workload("builtin-dense", "wide.npy", "manhattan"),
      workload("builtin-top-k", "many.npy", "manhattan", "--top-k", "5"),
      { ...workload("bounded-threshold", "spread.npy", "manhattan", "--threshold", "160"), bounded: true },
      { ...onTwoPools(workload("bounded-top-k", "spread.npy", "manhattan", "--top-k", "5")), bounded: true },
      workload("module-top-k", "few.npy", path("f.mjs"), "--top-k", "5"),
      onTwoPools(workload("python-dense", "numbers", `${path("f.py")}:compare`, "--symmetric")),
      workload(
        "module-listed",
        "few.npy",
        `${path("f.mjs")}:several`,
        "--pairs",
        path("pairs.tsv"),
        "--values",
        "a,b,c",
      ),
      workload("python-groups", "sites.csv", `${path("f.py")}:several`, "--within", "site", "--values", "rest,sum"),
    ],
    marathon: workload("marathon", "marathon.npy", path("f.mjs")),
  };
}

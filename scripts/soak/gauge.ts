import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { formatBytes } from "../../common/units.js";

const INTERVAL_MS = 1000;
/** The growth that still counts as flat: a garbage collector's swing, and files that are open for a moment. */
const SLACK = { bytes: 32 << 20, files: 3 };

const TABLE_FILE = /\/(base\/\d+|global)\/\d+(_fsm|_vm)?$/;

type Sample = Record<keyof typeof SLACK, number>;

/** Follows the resident memory and the open files of one process, which must live until `stop`. */
export class Gauge {
  readonly #samples: Sample[] = [];
  readonly #timer = setInterval(() => this.#look(), INTERVAL_MS).unref();
  #lost = false;

  constructor(
    private readonly name: string,
    private readonly pid: number,
  ) {}

  /** Compares the medians of the second and the last quarter. The first is left to warming up. */
  stop(): { flat: boolean; row: string[] } {
    clearInterval(this.#timer);
    const quarter = Math.floor(this.#samples.length / 4);
    const [early, late] = [this.#samples.slice(quarter, 2 * quarter), this.#samples.slice(-quarter)].map(median);
    const flat = !this.#lost && late.bytes <= early.bytes + SLACK.bytes && late.files <= early.files + SLACK.files;
    const memory = `${formatBytes(early.bytes)} → ${formatBytes(late.bytes)}`;
    const verdict = flat ? "flat" : this.#lost ? "ENDED EARLY" : "GROWS";
    return { flat, row: [this.name, memory, `${early.files} → ${late.files}`, verdict] };
  }

  #look(): void {
    try {
      const kilobytes = /^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${this.pid}/status`, "utf8"))?.[1];
      this.#samples.push({ bytes: 1024 * Number(kilobytes), files: countOpenFiles(this.pid) });
    } catch {
      this.#lost = true;
    }
  }
}

/** Postgres keeps one descriptor for each file of its tables, up to a limit of its own. Those are left out. */
function countOpenFiles(pid: number): number {
  const targets = readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch {
      // It has just been closed.
      return [];
    }
  });
  return targets.length - new Set(targets.filter((target) => TABLE_FILE.test(target))).size;
}

function median(samples: Sample[]): Sample {
  const middle = (key: keyof Sample): number =>
    samples.map((sample) => sample[key]).sort((a, b) => a - b)[samples.length >> 1];
  return { bytes: middle("bytes"), files: middle("files") };
}

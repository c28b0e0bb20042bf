import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../common/errors.js";
import { hasRecentSelfBackup, newBackupFile, pruneSelfBackups } from "../care/self-backups.js";
import type { Engine } from "./engine.js";
import { upkeepFile, warningFile } from "./layout.js";

const FIRST_MS = 30_000;
const LEAST_MS = 60_000;
/** Upkeep holds up every client, so it gets one part in this many of the time. */
const SHARE = 100;

interface Last {
  /** The state of the data at the last vacuum, and in the backup. */
  vacuumed?: string;
  backedUp?: string;
  endedAt: number;
  tookMs: number;
}

/** What a server and its admin do, and PGlite does not: vacuum, statistics, and a daily backup against damage. */
export class Upkeep {
  #last: Last;
  #dueAt: number;

  constructor(
    private readonly folder: string,
    private readonly engine: Engine,
  ) {
    try {
      this.#last = JSON.parse(readFileSync(upkeepFile(folder), "utf8")) as Last;
    } catch {
      this.#last = { endedAt: 0, tookMs: 0 };
    }
    this.#dueAt = Math.max(Date.now() + FIRST_MS, this.#last.endedAt + this.#pause);
  }

  /** True once for each time that `run` should be called. */
  claimIfDue(): boolean {
    if (Date.now() < this.#dueAt) return false;
    this.#dueAt = Infinity;
    return true;
  }

  /** The caller must have the session to itself. Does nothing if the data has not changed. */
  async run(): Promise<void> {
    const home = dirname(this.folder);
    try {
      const thread = await this.engine.ready();
      let stamp = (await thread.ask({ do: "stamp" })).toString();
      if (stamp !== this.#last.vacuumed) {
        const startedAt = Date.now();
        stamp = (await thread.ask({ do: "vacuum" })).toString();
        this.#remember({ vacuumed: stamp, endedAt: Date.now(), tookMs: Date.now() - startedAt });
      }
      if (stamp !== this.#last.backedUp && !hasRecentSelfBackup(home)) {
        await thread.ask({ do: "back-up", file: newBackupFile(home, "auto") });
        pruneSelfBackups(home);
        this.#remember({ backedUp: stamp });
      }
    } catch (error) {
      this.#report(error);
    } finally {
      this.#dueAt = Date.now() + this.#pause;
    }
  }

  #remember(change: Partial<Last>): void {
    this.#last = { ...this.#last, ...change };
    writeFileSync(upkeepFile(this.folder), JSON.stringify(this.#last));
  }

  #report(error: unknown): void {
    if (/invalid page|could not (read|open)/.test(messageOf(error))) this.engine.suspectDamage();
    try {
      appendFileSync(warningFile(this.folder), `the catalog could not back itself up: ${messageOf(error)}\n`);
    } catch {
      // The disk is full, which the user's next command will say.
    }
  }

  get #pause(): number {
    return Math.max(LEAST_MS, this.#last.tookMs * SHARE);
  }
}

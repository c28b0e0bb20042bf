import {
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { access, cp, readdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../common/errors.js";
import { newId } from "../../common/ids.js";
import { syncFolder } from "../../formats/export/write-atomically.js";
import { selfBackups } from "../care/self-backups.js";
import { EngineThread } from "./engine-thread.js";
import { warningFile } from "./layout.js";
import { findTemplate } from "./template.js";

/** The major version inside the pinned PGlite. */
const POSTGRES_VERSION = 19;

/** Failures of the machine, which say nothing against the data. */
const NOT_DAMAGE =
  /no space left|quota|permission denied|not permitted|read-only file|too many open|file too large|out of memory|allocat|newer pairgrid|cannot find (module|package)|\bE(NOSPC|DQUOT|ACCES|ROFS|MFILE|FBIG)\b/i;

/**
 * The folder of Postgres's files, `data-<id>`. No name is used twice, so a process that has lost the lock cannot reach
 * the files of the next. One that is still being made has a file `.unfinished` beside it; `seized-<id>` awaits copying.
 */
export class DataFolder {
  constructor(
    private readonly folder: string,
    /** Must not return if this process no longer owns the data. */
    private readonly confirmOwnership: () => void,
  ) {}

  /** Takes the data from an owner that may yet wake and write to the files it has open. */
  seize(): void {
    const data = this.#find("data");
    if (data && !existsSync(unfinished(data))) renameSync(data, this.#fresh("seized"));
  }

  /** Starts Postgres on the data, making or recovering it first if need be. */
  async open(verify: boolean): Promise<EngineThread> {
    this.confirmOwnership();
    const started = this.#find("data");
    if (started && existsSync(unfinished(started))) discard(started);
    await this.#copySeized();
    const data = this.#find("data");
    if (!data) {
      const lost = existsSync(this.#marker) || selfBackups(dirname(this.folder)).length > 0;
      return this.#create(lost ? "the catalog's data was missing" : undefined);
    }
    const thread = new EngineThread();
    try {
      // Without this file PGlite would start a new database over the old.
      const version = Number(readFileSync(join(data, "PG_VERSION"), "utf8"));
      if (version > POSTGRES_VERSION) throw new Error("it was written by a newer pairgrid, so upgrade to use it");
      await thread.ask({ do: "open", data });
      if (verify) await thread.ask({ do: "verify" });
      return thread;
    } catch (error) {
      await thread.stop();
      if (NOT_DAMAGE.test(`${messageOf(error)} ${thread.log}`)) throw error;
      await this.#checkWritable(data);
      return this.#create(`the catalog was damaged (${messageOf(error)}) and is set aside in ${this.#setAside(data)}`);
    }
  }

  /** PGlite never calls fsync. `mark` names the owner that closed the data. */
  async flush(mark: string): Promise<void> {
    const data = this.#find("data");
    if (!data) return;
    const { default: pMap } = await import("p-map");
    const paths = (await readdir(data, { recursive: true })).map((name) => join(data, name));
    await pMap([...paths, data, this.folder], (path) => syncFolder(path), { concurrency: 4 });
    writeFileSync(join(this.folder, "flushed"), mark);
  }

  wasFlushed(mark: string): boolean {
    const file = join(this.folder, "flushed");
    return existsSync(file) && readFileSync(file, "utf8") === mark;
  }

  /** Outlives the data folder, to tell its loss from a first start. */
  get #marker(): string {
    return join(this.folder, "created");
  }

  async #create(loss: string | undefined): Promise<EngineThread> {
    const seed = await findTemplate(this.folder);
    const data = this.#begin();
    const thread = new EngineThread();
    try {
      await thread.ask({ do: "open", data, seed });
      if (loss) appendFileSync(warningFile(this.folder), `${loss}; ${await this.#recover(thread)}\n`);
      writeFileSync(this.#marker, "");
      await this.#finish(data);
      return thread;
    } catch (error) {
      await thread.stop();
      discard(data);
      throw error;
    }
  }

  /** Restores the newest backup that is sound, and says what it did. */
  async #recover(thread: EngineThread): Promise<string> {
    const unusable: string[] = [];
    for (const file of selfBackups(dirname(this.folder))) {
      try {
        await thread.ask({ do: "restore", file });
        return `${unusable.join("")}it was restored from ${file}, and lacks the changes made since`;
      } catch (error) {
        if (!thread.alive || NOT_DAMAGE.test(messageOf(error))) throw error;
        // Under this name it is never pruned.
        renameSync(file, `${file}.unusable`);
        unusable.push(`${messageOf(error)}; `);
      }
    }
    return `${unusable.join("")}there is no backup to restore, so a new catalog was started`;
  }

  async #copySeized(): Promise<void> {
    const seized = this.#find("seized");
    if (!seized) return;
    if (!this.#find("data")) {
      const data = this.#begin();
      await cp(seized, data, { recursive: true });
      this.confirmOwnership();
      await this.#finish(data);
    }
    this.#setAside(seized);
  }

  #begin(): string {
    this.confirmOwnership();
    const data = this.#fresh("data");
    writeFileSync(unfinished(data), "");
    return data;
  }

  /** A mark that came back after a power cut would have the folder discarded. */
  async #finish(data: string): Promise<void> {
    rmSync(unfinished(data));
    await syncFolder(this.folder);
  }

  /** PGlite does not always say why it failed, and data must not be set aside for want of room or rights. */
  async #checkWritable(data: string): Promise<void> {
    await access(data, constants.R_OK | constants.W_OK);
    const probe = join(this.folder, "probe");
    await writeFile(probe, Buffer.alloc(2 ** 22), { flush: true }).finally(() => rm(probe, { force: true }));
  }

  #setAside(data: string): string {
    this.confirmOwnership();
    const shelf = join(this.folder, "set-aside");
    mkdirSync(shelf, { recursive: true });
    const place = join(shelf, `${new Date().toISOString().slice(0, 10)}-${basename(data)}`);
    renameSync(data, place);
    return place;
  }

  #find(kind: "data" | "seized"): string | undefined {
    const name = readdirSync(this.folder).find((entry) => new RegExp(`^${kind}-[0-9a-z]{12}$`).test(entry));
    return name && join(this.folder, name);
  }

  #fresh(kind: "data" | "seized"): string {
    return join(this.folder, `${kind}-${newId()}`);
  }
}

function unfinished(data: string): string {
  return `${data}.unfinished`;
}

function discard(data: string): void {
  rmSync(data, { recursive: true, force: true });
  rmSync(unfinished(data), { force: true });
}

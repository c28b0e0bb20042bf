import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { cp, open, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import pMap from "p-map";
import { messageOf } from "../../common/errors.js";
import { newId } from "../../common/ids.js";
import { EngineThread } from "./engine-thread.js";
import { warningFile } from "./layout.js";
import { findTemplate } from "./template.js";

/** Failures of the machine, which say nothing against the data. */
const NOT_DAMAGE =
  /no space left|quota|permission denied|not permitted|read-only file|too many open|file too large|out of memory|allocat|cannot find (module|package)|\bE(NOSPC|DQUOT|ACCES|ROFS|MFILE|FBIG)\b/i;

/**
 * The folder of Postgres's files, `data-<id>`. No name is used twice, so a process that has lost the lock cannot reach
 * the files of the next. One is made as `partial-<id>` and renamed when whole; `seized-<id>` awaits copying.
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
    if (data) renameSync(data, this.#fresh("seized"));
  }

  /** Starts Postgres on the data, making or recovering it first if need be. */
  async open(verify: boolean): Promise<EngineThread> {
    this.confirmOwnership();
    const partial = this.#find("partial");
    if (partial) rmSync(partial, { recursive: true, force: true });
    await this.#copySeized();
    const data = this.#find("data");
    if (!data) return this.#create(existsSync(this.#marker) ? "the catalog's data folder was missing" : undefined);
    const thread = new EngineThread();
    try {
      if (!existsSync(join(data, "PG_VERSION"))) throw new Error("PG_VERSION is missing");
      await thread.ask({ do: "open", data });
      if (verify) await thread.ask({ do: "verify" });
      return thread;
    } catch (error) {
      await thread.stop();
      if (NOT_DAMAGE.test(`${messageOf(error)} ${thread.log}`)) throw error;
      return this.#create(`the catalog was damaged (${messageOf(error)}) and is set aside in ${this.#setAside(data)}`);
    }
  }

  /** PGlite never calls fsync. */
  async flush(): Promise<void> {
    const data = this.#find("data");
    if (!data) return;
    const paths = (await readdir(data, { recursive: true })).map((name) => join(data, name));
    await pMap([...paths, data, this.folder], flushFile, { concurrency: 4 });
  }

  /** Outlives the data folder, to tell its loss from a first start. */
  get #marker(): string {
    return join(this.folder, "created");
  }

  async #create(loss: string | undefined): Promise<EngineThread> {
    const seed = await findTemplate();
    const data = this.#fresh("data");
    const thread = new EngineThread();
    try {
      this.confirmOwnership();
      await thread.ask({ do: "open", data, seed });
      writeFileSync(this.#marker, "");
      if (loss) appendFileSync(warningFile(this.folder), `${loss}; a new one was started\n`);
      return thread;
    } catch (error) {
      await thread.stop();
      rmSync(data, { recursive: true, force: true });
      throw error;
    }
  }

  async #copySeized(): Promise<void> {
    const seized = this.#find("seized");
    if (!seized) return;
    if (!this.#find("data")) {
      const partial = this.#fresh("partial");
      await cp(seized, partial, { recursive: true });
      this.confirmOwnership();
      renameSync(partial, this.#fresh("data"));
    }
    this.#setAside(seized);
  }

  #setAside(data: string): string {
    this.confirmOwnership();
    const shelf = join(this.folder, "set-aside");
    mkdirSync(shelf, { recursive: true });
    const place = join(shelf, `${new Date().toISOString().slice(0, 10)}-${basename(data)}`);
    renameSync(data, place);
    return place;
  }

  #find(kind: "data" | "partial" | "seized"): string | undefined {
    const name = readdirSync(this.folder).find((entry) => new RegExp(`^${kind}-[0-9a-z]{12}$`).test(entry));
    return name && join(this.folder, name);
  }

  #fresh(kind: "data" | "partial" | "seized"): string {
    return join(this.folder, `${kind}-${newId()}`);
  }
}

async function flushFile(path: string): Promise<void> {
  const file = await open(path, "r");
  await file.sync().finally(() => file.close());
}

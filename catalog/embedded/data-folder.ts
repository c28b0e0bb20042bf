import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { cp, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { sync, syncTree } from "../../common/durable.js";
import { messageOf } from "../../common/errors.js";
import { newId } from "../../common/ids.js";
import { selfBackups } from "../care/self-backups.js";
import { provesDamage } from "./damage.js";
import { EngineThread } from "./engine-thread.js";
import { warningFile } from "./layout.js";
import { findTemplate, unpackTemplate } from "./template.js";

/** The major version inside the pinned PGlite. */
const POSTGRES_VERSION = 19;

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
    // Without this file PGlite would start a new database over the old.
    const versionFile = join(data, "PG_VERSION");
    const version = readdirSync(data).includes("PG_VERSION") ? Number(readFileSync(versionFile, "utf8")) : 0;
    if (!version) return this.#replace(data, "its file PG_VERSION is missing or holds no version");
    if (version > POSTGRES_VERSION) throw new Error("it was written by a newer pairgrid, so upgrade to use it");
    if (version < POSTGRES_VERSION) throw new Error(`it holds Postgres ${version}, not ${POSTGRES_VERSION}`);
    const thread = new EngineThread();
    try {
      await thread.ask({ do: "open", data });
      if (verify) await thread.ask({ do: "verify" });
      return thread;
    } catch (error) {
      await thread.stop();
      // Postgres takes a file that it may not open for one that is lost.
      if (thread.refusal) throw new Error(thread.refusal, { cause: error });
      if (!provesDamage(`${messageOf(error)}\n${thread.log}`)) throw error;
      return this.#replace(data, messageOf(error));
    }
  }

  #replace(data: string, damage: string): Promise<EngineThread> {
    this.confirmOwnership();
    const shelf = join(this.folder, "set-aside");
    mkdirSync(shelf, { recursive: true });
    const place = join(shelf, `${new Date().toISOString().slice(0, 10)}-${basename(data)}`);
    renameSync(data, place);
    return this.#create(`the catalog was damaged (${damage}) and is set aside in ${place}`);
  }

  /** Outlives the data folder, to tell its loss from a first start. */
  get #marker(): string {
    return join(this.folder, "created");
  }

  async #create(loss: string | undefined): Promise<EngineThread> {
    const template = await findTemplate(this.folder);
    const data = this.#begin();
    const thread = new EngineThread();
    try {
      await unpackTemplate(template, data);
      await thread.ask({ do: "open", data });
      if (loss) appendFileSync(warningFile(this.folder), `${loss}; ${await this.#recover(thread)}\n`);
      writeFileSync(this.#marker, "");
      await this.#finish(data);
      return thread;
    } catch (error) {
      await thread.stop();
      discard(data);
      throw thread.refusal ? new Error(thread.refusal, { cause: error }) : error;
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
        if (!thread.alive || thread.refusal || !/is damaged|is not a backup/.test(messageOf(error))) throw error;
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
    // NFS keeps the files that the old owner still has open, so the name is given up first.
    renameSync(seized, `${seized}.spent`);
    await rm(`${seized}.spent`, { recursive: true, force: true }).catch(() => undefined);
  }

  #begin(): string {
    this.confirmOwnership();
    const data = this.#fresh("data");
    writeFileSync(unfinished(data), "");
    return data;
  }

  /** Postgres syncs only what it writes itself. A mark that came back after a power cut would discard the folder. */
  async #finish(data: string): Promise<void> {
    await syncTree(data);
    rmSync(unfinished(data));
    await sync(this.folder);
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

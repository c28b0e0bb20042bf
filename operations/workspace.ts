import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Catalog } from "../catalog/catalog.js";
import { connectCatalog, serverOf } from "../catalog/connect.js";
import { loadSettings, type Settings } from "./settings.js";

export interface WorkspaceOptions {
  /** The workspace's folder. By default `PAIRGRID_HOME`, else the nearest `.pairgrid` at or above the current folder. */
  home?: string;
  /** A Postgres server for the catalog. By default `PAIRGRID_DATABASE_URL`, else the catalog is embedded. */
  databaseUrl?: string;
}

/** Where datasets are kept. Its folder is made by the first operation that stores something. */
export class Workspace {
  #catalog?: Promise<Catalog>;

  constructor(
    readonly home: string,
    readonly settings: Settings,
    readonly databaseUrl?: string,
  ) {}

  /** The folder for bulk data. */
  get store(): string {
    return this.settings.store ?? join(this.home, "store");
  }

  /** Whether there can be anything to read. */
  get exists(): boolean {
    return this.databaseUrl !== undefined || existsSync(this.home);
  }

  /** Whether the catalog is on a server, by its URL or by a move. Asking does not connect. */
  get hasServer(): boolean {
    return serverOf({ home: this.home, url: this.databaseUrl }) !== undefined;
  }

  /** Connects on first use, which also makes the workspace. */
  catalog(): Promise<Catalog> {
    this.#catalog ??= connectCatalog({ home: this.home, url: this.databaseUrl }).catch((error: unknown) => {
      this.#catalog = undefined;
      throw error;
    });
    return this.#catalog;
  }

  async close(): Promise<void> {
    const catalog = await this.#catalog?.catch(() => undefined);
    this.#catalog = undefined;
    await catalog?.close();
  }
}

export async function openWorkspace(options: WorkspaceOptions = {}): Promise<Workspace> {
  const home = resolve(options.home ?? (process.env.PAIRGRID_HOME || nearestHome(process.cwd()) || ".pairgrid"));
  const url = options.databaseUrl ?? (process.env.PAIRGRID_DATABASE_URL || undefined);
  return new Workspace(home, await loadSettings(dirname(home)), url);
}

function nearestHome(folder: string): string | undefined {
  const home = join(folder, ".pairgrid");
  if (existsSync(home)) return home;
  return dirname(folder) === folder ? undefined : nearestHome(dirname(folder));
}

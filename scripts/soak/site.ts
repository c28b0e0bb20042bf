import { readdirSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa, type Result } from "execa";
import { catalogFolder } from "../../catalog/embedded/layout.js";
import { readLock } from "../../catalog/embedded/lock.js";
import { packagePath } from "../../common/paths.js";
import { openWorkspace, type Workspace } from "../../index.js";
import { Disk } from "./disk.js";
import { SETTINGS } from "./workloads.js";

export type Command = Promise<Pick<Result, "exitCode" | "signal" | "stderr">> & { pid?: number };

/** A workspace on a small disk of its own, which holds the catalog, the runs' files and the store. */
export class Site {
  private constructor(
    readonly disk: Disk,
    readonly workspace: Workspace,
  ) {}

  static async create(path: string): Promise<Site> {
    const disk = await Disk.create(path);
    const home = join(path, ".pairgrid");
    await writeFile(join(path, "pairgrid.toml"), SETTINGS, { flush: true });
    await mkdir(catalogFolder(home), { recursive: true });
    return new Site(disk, await openWorkspace({ home, databaseUrl: "" }));
  }

  get brake(): string {
    return `${this.disk.path}.brake`;
  }

  get catalogPid(): number | undefined {
    const { state, owner } = readLock(catalogFolder(this.workspace.home));
    return state === "here" ? owner?.pid : undefined;
  }

  /** Of all that its commands have started: masters, pilots, functions and the catalog. */
  get pids(): number[] {
    const isOurs = (pid: number): boolean => {
      try {
        return readFileSync(`/proc/${pid}/environ`, "utf8").includes(`SOAK_BRAKE=${this.brake}\0`);
      } catch {
        // It is no process, or has just ended.
        return false;
      }
    };
    return readdirSync("/proc").map(Number).filter(isOurs);
  }

  /** Runs the built command in a network of its own, which a fault can then take down. */
  pairgrid(...args: string[]): Command {
    const command = [process.execPath, packagePath("dist", "pairgrid.main.js"), ...args];
    return execa("unshare", ["--net", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh", ...command], {
      cwd: this.disk.path,
      reject: false,
      env: { PAIRGRID_HOME: this.workspace.home, PAIRGRID_DATABASE_URL: "", SOAK_BRAKE: this.brake },
    });
  }
}

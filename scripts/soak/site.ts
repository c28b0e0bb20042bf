import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { execa, type Result } from "execa";
import { catalogFolder } from "../../catalog/embedded/layout.js";
import { readLock } from "../../catalog/embedded/lock.js";
import { packagePath } from "../../common/paths.js";
import { openWorkspace, type Workspace } from "../../index.js";

const DISK_MEGABYTES = 400;

export type Command = Promise<Pick<Result, "exitCode" | "signal" | "stderr">> & { pid?: number };

/** A workspace on a small disk of its own, which holds the catalog, the runs' files and the store. */
export class Site {
  private constructor(
    readonly disk: string,
    readonly workspace: Workspace,
  ) {}

  static async create(disk: string): Promise<Site> {
    await mkdir(disk);
    await execa("mount", ["-t", "tmpfs", "-o", `size=${DISK_MEGABYTES}m`, "tmpfs", disk]);
    const home = join(disk, ".pairgrid");
    await mkdir(catalogFolder(home), { recursive: true });
    return new Site(disk, await openWorkspace({ home, databaseUrl: "" }));
  }

  get brake(): string {
    return `${this.disk}.brake`;
  }

  get catalogPid(): number | undefined {
    const { state, owner } = readLock(catalogFolder(this.workspace.home));
    return state === "here" ? owner?.pid : undefined;
  }

  /** Runs the built command in a network of its own, which a fault can then take down. */
  pairgrid(...args: string[]): Command {
    const command = [process.execPath, packagePath("dist", "pairgrid.main.js"), ...args];
    return execa("unshare", ["--net", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh", ...command], {
      cwd: this.disk,
      reject: false,
      env: { PAIRGRID_HOME: this.workspace.home, PAIRGRID_DATABASE_URL: "", SOAK_BRAKE: this.brake },
    });
  }
}

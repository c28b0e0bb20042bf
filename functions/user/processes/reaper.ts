import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Writable } from "node:stream";

/** Its input ends when the worker does, however that dies. The last line then names the groups that are left. */
const SCRIPT = `trap '' HUP INT TERM USR1 USR2
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
sleep 0.2
for group in $groups; do kill -9 "-$group"; done
for file in /proc/[0-9]*/stat; do
  read -r stat < "$file" || continue
  set -- \${stat##*) }
  case " $groups " in *" $4 "*) kill -9 "\${stat%% *}" ;; esac
done`;

/**
 * If the worker dies first, kills the function's process groups and, on Linux, the rest of their sessions. It gives a
 * launcher a moment to clear up after itself.
 */
export class Reaper {
  private readonly groups = new Set<number>();
  private shell: ChildProcessByStdio<Writable, null, null> | undefined;
  private gone: Promise<unknown> | undefined;

  /** To be called before a group is started, so that telling of it takes no time. */
  ready(): void {
    if (this.shell) return;
    const shell = spawn("/bin/sh", ["-c", SCRIPT], { stdio: ["pipe", "ignore", "ignore"], detached: true });
    this.gone = new Promise((resolve) => shell.once("close", resolve).once("error", resolve));
    shell.stdin.on("error", () => undefined);
    this.shell = shell;
  }

  watch(group: number): void {
    this.groups.add(group);
    this.tell();
  }

  forget(group: number): void {
    this.groups.delete(group);
    this.tell();
  }

  async close(): Promise<void> {
    this.shell?.stdin.end();
    await this.gone;
  }

  private tell(): void {
    this.shell?.stdin.write(`${[...this.groups].join(" ")}\n`);
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "../../common/ids.js";
import { keepOpen, type Lasting, startService } from "../remote/keep-open.js";
import type { SubmitHost } from "./submit-host.js";

/** The file `guard` names the newest guard, so one whose master has connected again stands down. */
const GUARD = [
  "folder=$1 id=$2 grace=$3; shift 3",
  'echo "$id" > "$folder/guard" || exit',
  "trap '' HUP INT PIPE",
  "echo ready",
  "exec >/dev/null 2>&1",
  "read word && exit",
  'sleep "$grace"',
  '[ "$(cat "$folder/guard")" = "$id" ] || exit',
  '"$@"',
  'rm -rf "$folder"',
].join("; ");

/**
 * Leaves a shell on the submit host that runs `cancel` and removes `folder` if the master dies without a word: the end
 * of its input is the one sign of that which survives `kill -9`.
 */
export function postGuard(
  site: SubmitHost,
  folder: string,
  cancel: string[],
  graceSeconds: number,
): Promise<Pick<Lasting, "close">> {
  return keepOpen(async () => {
    const argv = ["sh", "-c", GUARD, "pairgrid-guard", folder, newId(), String(graceSeconds), ...site.wrap(cancel)];
    const { command } = await startService(site.host, "the pilots' guard", argv);
    return {
      ended: command.exit,
      async close() {
        command.stdin.end("dismissed\n");
        await Promise.race([command.exit, sleep(5000, undefined, { ref: false })]);
      },
    };
  });
}

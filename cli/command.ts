import { isatty } from "node:tty";
import { type Command, InvalidArgumentError, Option } from "commander";
import { inputError } from "../common/errors.js";
import { parseSeconds } from "../common/units.js";
import { openWorkspace, type Workspace } from "../index.js";
import { withWhereabouts } from "./elsewhere.js";

/** Node forgets that `nohup` had SIGHUP ignored. But `nohup` leaves a command no terminal, and so none to lose. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", ...([0, 1, 2].some(isatty) ? ["SIGHUP"] : [])];
const SENDERS: Record<string, string> = {
  SIGINT: "Ctrl-C",
  SIGTERM: "kill, a scheduler or a shutdown",
  SIGHUP: "a terminal that closes",
};

export interface Context {
  workspace: Workspace;
  /** Aborted by Ctrl-C or SIGTERM. Ask for it only if the command stops cleanly; otherwise signals end the process. */
  interruption(): AbortSignal;
  /** Progress or a warning, on stderr. */
  note(this: void, text: string): void;
  /** Takes the place of the progress bar. */
  onProgress?(this: void, progress: ShownProgress): void;
}

/** How far some work is, what a log calls it, and the words beside its bar. */
export interface ShownProgress {
  share: number;
  name?: string;
  text: string;
}

export interface Answer {
  /** What `--json` prints. */
  json: unknown;
  text: string;
  exitCode?: number;
}

type Action<Options> = (context: Context, options: Options, args: string[]) => Promise<Answer>;

/** What each command does, apart from how its answer is shown. */
export const ACTIONS = new WeakMap<Command, Action<never>>();

/** Gives a command its action, with the options and output conventions that all commands share. */
export function answer<Options>(command: Command, action: Action<Options>): void {
  ACTIONS.set(command, action);
  command
    .option("--json", "print one JSON document")
    .option("--verbose", "show stack traces")
    .action(async () => {
      const workspace = await openWorkspace();
      try {
        const options = command.opts();
        const { json, text, exitCode } = await action(
          { workspace, interruption, note },
          options as Options,
          command.args,
        );
        const output = options.json ? JSON.stringify(json, null, 2) : printable(text);
        if (output) process.stdout.write(`${output}\n`);
        process.exitCode = exitCode ?? 0;
      } catch (error) {
        throw await withWhereabouts(error);
      } finally {
        await workspace.close();
      }
    });
}

export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Users' text must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

export function interruption(): AbortSignal {
  const controller = new AbortController();
  // `once` leaves a second signal its default action, for a user who will not wait.
  for (const signal of STOP_SIGNALS) {
    const cause = `it was sent ${signal}, as by ${SENDERS[signal]}`;
    process.once(signal, () => controller.abort(new DOMException(cause, "AbortError")));
  }
  return controller.signal;
}

/** A value that may be given in two ways. */
export function eitherOf(argument: string | undefined, option: string | undefined, flag: string): string | undefined {
  if (argument === undefined || option === undefined || argument === option) return argument ?? option;
  throw inputError(`${flag} and the argument say the same thing, and differ`, "Give one of them.");
}

/** Parses an option that counts something. */
export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}

export function commaList(text: string): string[] {
  return text.split(",").map((name) => name.trim());
}

export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

/** An option whose value becomes seconds. */
export function duration(flag: string, description: string): Option {
  return new Option(`${flag} <duration>`, description).argParser((text) => parseSeconds(text, flag));
}

/** Parses an option that may be given many times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Parses `--param KEY=VALUE`, which may be given many times. */
export function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Write it as KEY=VALUE.");
  const [key, value] = [text.slice(0, at), text.slice(at + 1)];
  if (Object.hasOwn(earlier, key) && earlier[key] !== value) {
    throw new InvalidArgumentError(`${key} is given twice, first as "${earlier[key]}". Give it once.`);
  }
  return { ...earlier, [key]: value };
}

/** The first heading of a help that has groups of options. */
export const COMMON_OPTIONS = "Common options:";

/** Ends the groups of a help. `--help` and the options that follow get the last heading. */
export function withOtherOptions(command: Command): Command {
  return command.optionsGroup("Other options:").helpOption(true);
}

/** The flags of `TableOptions`. */
export function withTable(command: Command): Command {
  return command
    .option("--header", "the table's first row is its header")
    .option("--no-header", "the table's first row is data")
    .option("--encoding <name>", "the text's encoding, such as cp1250 (default: detected)")
    .option("--sheet <name>", "the sheet of an Excel workbook");
}

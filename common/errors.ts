/**
 * `input`: bad usage or input, nothing changed. `failed`: the work could not be done. `damaged`: stored data is not as it
 * was written. `interrupted`: the work can go on.
 */
export type ErrorKind = "input" | "failed" | "damaged" | "interrupted";

/** An error meant for the user: the message names the cause, and the advice says what to do. */
export class PairgridError extends Error {
  override readonly name = "PairgridError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly advice?: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** The command line has a copy of this class, and a user's adapter that it loads may throw the library's. */
  static override [Symbol.hasInstance](error: unknown): boolean {
    if (this !== PairgridError) return super[Symbol.hasInstance](error);
    return error instanceof Error && error.name === "PairgridError" && "kind" in error;
  }
}

export class MissingMatrix extends PairgridError {
  constructor(
    readonly matrix: string,
    home: string,
    advice: string,
  ) {
    super("input", `there is no matrix named "${matrix}" in ${home}`, advice);
  }
}

/** An error, for another process to report. */
export type ErrorRecord = Pick<PairgridError, "kind" | "message" | "advice">;

export function recordOf(error: unknown): ErrorRecord {
  const { kind = "failed", advice } = error instanceof PairgridError ? error : {};
  return { kind, message: messageOf(error), advice };
}

export function errorFrom({ kind, message, advice }: ErrorRecord): PairgridError {
  return new PairgridError(kind, message, advice);
}

export const EXIT_CODES: Record<ErrorKind, number> = { failed: 1, input: 2, damaged: 3, interrupted: 130 };

export function inputError(message: string, advice?: string): PairgridError {
  return new PairgridError("input", message, advice);
}

export function failure(message: string, advice?: string): PairgridError {
  return new PairgridError("failed", message, advice);
}

export function interrupted(): PairgridError {
  return new PairgridError("interrupted", "interrupted", "Give the same command again to go on.");
}

export function stopWaiting(name: string): PairgridError {
  return new PairgridError("interrupted", `stopped waiting; ${name} goes on`, `"pairgrid cancel ${name}" stops it.`);
}

export function stopIfAborted(signal?: AbortSignal): void {
  if (signal?.aborted) throw interrupted();
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return isOverQuota(error) ? error.message.replace(/^[^,]*/, "EDQUOT: disk quota exceeded") : error.message;
}

/** The `code` of a system or Postgres error, such as `ENOENT` or `23505`. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error && "code" in error)) return undefined;
  return isOverQuota(error) ? "EDQUOT" : String(error.code);
}

/** 53100 is Postgres's code. */
const FULL_DISK = { codes: ["ENOSPC", "EDQUOT", "EFBIG", "53100"], text: /no space left on device|quota exceeded/i };

/** Whether a disk or a quota is full. From another process, only the error's text arrives. */
export function isDiskFull(error: unknown): boolean {
  if (FULL_DISK.codes.includes(codeOf(error) ?? "") || FULL_DISK.text.test(messageOf(error))) return true;
  return error instanceof Error && isDiskFull(error.cause);
}

/** Node has no name for EDQUOT, and calls it an unknown error. These are its numbers on Linux and macOS. */
const EDQUOT: readonly unknown[] = [-122, -69];

function isOverQuota(error: Error): boolean {
  return "errno" in error && EDQUOT.includes(error.errno);
}

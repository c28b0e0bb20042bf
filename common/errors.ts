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
}

export function inputError(message: string, advice?: string): PairgridError {
  return new PairgridError("input", message, advice);
}

export function failure(message: string, advice?: string): PairgridError {
  return new PairgridError("failed", message, advice);
}

export function interrupted(): PairgridError {
  return new PairgridError("interrupted", "interrupted", "Give the same command again to go on.");
}

export function stopIfAborted(signal?: AbortSignal): void {
  if (signal?.aborted) throw interrupted();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or Postgres error, such as `ENOENT` or `23505`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

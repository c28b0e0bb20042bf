import { execa } from "execa";

export interface TimeOptions {
  cwd?: string;
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** So much memory is written and freed first. */
  readyBytes?: number;
  /** Called with the process's id once it has started. */
  started?(pid: number): void;
}

export interface Timed {
  /** From the start of the process to its end. */
  seconds: number;
  stdout: string;
}

/** Set on some machines. The first two would slow the peers' BLAS, and the last the start of every Node process. */
const UNSET = { OPENBLAS_CORETYPE: undefined, OPENBLAS_L2_SIZE: undefined, NODE_EXTRA_CA_CERTS: undefined };
const PIECE_BYTES = 256 << 20;

export async function timeProgram(program: string, args: string[], options: TimeOptions = {}): Promise<Timed> {
  const { cwd, env, signal } = options;
  // What is still unwritten, such as the input, must not be flushed on this program's time.
  await execa("sync");
  if (options.readyBytes) await readyMemory(options.readyBytes);
  const startedAt = performance.now();
  const child = execa(program, args, { cwd, env: { ...UNSET, ...env }, cancelSignal: signal, stdin: "ignore" });
  if (child.pid) options.started?.(child.pid);
  const { stdout } = await child;
  return { seconds: (performance.now() - startedAt) / 1000, stdout };
}

/**
 * A virtual machine may give its free memory back to its host, and then takes seconds for each gigabyte that it uses
 * again. That would fall on whichever program holds more, or does not run just after another has freed its own.
 */
async function readyMemory(bytes: number): Promise<void> {
  const pieces = Math.ceil(bytes / PIECE_BYTES);
  await execa(process.execPath, ["-e", `Array.from({ length: ${pieces} }, () => Buffer.alloc(${PIECE_BYTES}, 1))`]);
}

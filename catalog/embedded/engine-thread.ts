import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { bytesOf } from "../../common/cells.js";
import { messageOf } from "../../common/errors.js";
import { packagePath } from "../../common/paths.js";

// By default V8 spends as much processor time optimising Postgres's start-up code, and the JavaScript round it, as
// running it. It would also validate the many functions that are never called.
setFlagsFromString("--wasm-tiering-budget=2000000000 --interrupt-budget=2000000 --wasm-lazy-validation");

export type Request =
  | { do: "open"; data: string }
  | { do: "execute"; bytes: Uint8Array }
  | { do: "verify" }
  /** Both answer with a stamp that changes whenever the data does. */
  | { do: "stamp" }
  | { do: "vacuum" }
  | { do: "back-up"; file: string }
  | { do: "restore"; file: string }
  | { do: "close" }
  | { do: "make-template"; file: string; bare: string };

export type Reply = { bytes?: Uint8Array } | { error: string } | { log: string } | { refusal: string };

/** Postgres ended in mid-request. What it had not committed is gone. */
export class EngineStopped extends Error {}

/** PGlite computes without yielding, so it has a thread of its own, which can be stopped. One request at a time. */
export class EngineThread {
  /** The end of Postgres's log. */
  log = "";
  /** The last system call that the machine refused, for a limit, a permission or a failing disk. */
  refusal?: string;
  alive = true;
  readonly #worker = new Worker(packagePath("dist", "catalog-engine.main.js"));
  #pending?: { resolve(bytes: Buffer): void; reject(error: Error): void };

  constructor() {
    this.#worker.on("message", (reply: Reply) => {
      if ("log" in reply) this.log = `${this.log}${reply.log}\n`.slice(-2000);
      else if ("refusal" in reply) this.refusal = reply.refusal;
      else if ("error" in reply) this.#pending?.reject(new Error(reply.error));
      else this.#pending?.resolve(bytesOf(reply.bytes ?? new Uint8Array()));
    });
    this.#worker.on("error", (error) => {
      this.log += messageOf(error);
    });
    this.#worker.on("exit", () => {
      this.alive = false;
      this.#pending?.reject(this.#stopped());
    });
  }

  ask(request: Request): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (!this.alive) return reject(this.#stopped());
      this.#pending = { resolve, reject };
      this.#worker.postMessage(request);
    });
  }

  async stop(): Promise<void> {
    this.alive = false;
    await this.#worker.terminate();
  }

  #stopped(): EngineStopped {
    const said = /(?:FATAL|PANIC): +(.*)/.exec(this.log)?.[1] ?? this.log.trim().split("\n").at(-1);
    return new EngineStopped([said || "Postgres stopped", this.refusal].filter(Boolean).join("; "));
  }
}

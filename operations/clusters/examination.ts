import { messageOf, PairgridError } from "../../common/errors.js";

export interface DoctorStep {
  name: string;
  state: "ok" | "warning" | "failed";
  /** What was found, or what went wrong. */
  detail: string;
  advice?: string;
}

/** What a step that passes has to say. */
export type Finding = string | { warning: string } | undefined;

/** Steps, recorded as they end. */
export class Examination {
  readonly steps: DoctorStep[] = [];

  constructor(
    private readonly signal?: AbortSignal,
    private readonly onStep?: (step: DoctorStep) => void,
  ) {}

  /** Rejects if `body` does, so that the steps that depend on it are left out. */
  async step<Value>(name: string, body: () => Promise<Value>, report?: (value: Value) => Finding): Promise<Value> {
    this.signal?.throwIfAborted();
    try {
      const value = await body();
      const finding = report?.(value) ?? "";
      this.#add(
        typeof finding === "string"
          ? { name, state: "ok", detail: finding }
          : { name, state: "warning", detail: finding.warning },
      );
      return value;
    } catch (error) {
      this.#fail(name, error);
      throw error;
    }
  }

  /** Runs steps that depend on each other, and on no others. A failure outside them all is put down to `name`. */
  async part(name: string, steps: () => Promise<unknown>): Promise<void> {
    const before = this.steps.length;
    await steps().catch((error: unknown) => {
      if (!this.steps.slice(before).some((step) => step.state === "failed")) this.#fail(name, error);
    });
  }

  #fail(name: string, error: unknown): void {
    if (this.signal?.aborted) return;
    const advice = error instanceof PairgridError ? error.advice : undefined;
    // The usual advice for a run's failure is to ask the doctor.
    this.#add({ name, state: "failed", detail: messageOf(error), advice: advice?.replace(/ ?"pairgrid doctor.*/, "") });
  }

  #add(step: DoctorStep): void {
    this.steps.push(step);
    this.onStep?.(step);
  }
}

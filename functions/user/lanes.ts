import type { Runtime } from "./runtime.js";

/** One core's means of calling the function. It makes one call at a time. */
export interface Lane {
  /** Rejects with the function's own error if it cannot be loaded. */
  load(): Promise<void>;
  close(): Promise<void>;
}

/** As many lanes as there are calls at once, each made when it is first needed. */
export class Lanes<L extends Lane> {
  readonly all: L[] = [];
  private readonly idle: L[] = [];
  private readonly busy = new Map<AbortController, Promise<unknown>>();

  private constructor(
    private readonly runtime: Runtime,
    private readonly create: () => L,
  ) {}

  /** Loads the function in the first lane. Takes over the runtime, and closes it. */
  static async open<L extends Lane>(runtime: Runtime, create: () => L): Promise<Lanes<L>> {
    const lanes = new Lanes(runtime, create);
    try {
      await lanes.use(new AbortController().signal, (lane) => lane.load());
    } catch (error) {
      await lanes.close();
      throw error;
    }
    return lanes;
  }

  /** `work` gets a lane to itself, and a signal that aborts on `stop` or when the lanes are closed. */
  async use<T>(stop: AbortSignal, work: (lane: L, signal: AbortSignal) => Promise<T>): Promise<T> {
    const lane = this.idle.pop() ?? this.add();
    const controller = new AbortController();
    const abort = (): void => controller.abort(stop.reason);
    stop.addEventListener("abort", abort);
    if (stop.aborted) abort();
    try {
      const result = work(lane, controller.signal);
      this.busy.set(controller, result);
      return await result;
    } finally {
      stop.removeEventListener("abort", abort);
      this.busy.delete(controller);
      this.idle.push(lane);
    }
  }

  async close(): Promise<void> {
    for (const controller of this.busy.keys()) controller.abort();
    await Promise.allSettled(this.busy.values());
    await Promise.all(this.all.map((lane) => lane.close()));
    await this.runtime.close();
  }

  private add(): L {
    const lane = this.create();
    this.all.push(lane);
    return lane;
  }
}

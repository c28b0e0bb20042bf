import type { DataFolder } from "./data-folder.js";
import type { EngineThread } from "./engine-thread.js";

const CHECK_EVERY_SECONDS = 60;

/** Postgres on the workspace's data, started again whenever it has stopped, or could not start before. */
export class Engine {
  /** Whether its last start failed, and no other has begun. */
  hasFailed = false;
  #thread?: EngineThread;
  #opening?: Promise<EngineThread>;
  #suspectedAt = 0;

  constructor(
    private readonly data: DataFolder,
    /** Whether the first start must read all the data to see that it is sound. */
    private verify: boolean,
    private readonly onFailure: () => void,
  ) {}

  ready(): Promise<EngineThread> {
    if (this.#thread?.alive) return Promise.resolve(this.#thread);
    return (this.#opening ??= this.#open());
  }

  async execute(bytes: Uint8Array): Promise<Buffer> {
    return (await this.ready()).ask({ do: "execute", bytes });
  }

  /** Ends the running statement the only way there is: Postgres is stopped, and recovers as from a crash. */
  interrupt(): void {
    void this.#thread?.stop();
  }

  /** Has the data checked, and recovered if need be, before the next request. False if that was just done. */
  suspectDamage(): boolean {
    if (Date.now() - this.#suspectedAt < CHECK_EVERY_SECONDS * 1000) return false;
    this.#suspectedAt = Date.now();
    this.verify = true;
    this.interrupt();
    return true;
  }

  async close(): Promise<void> {
    const thread = await this.ready();
    await thread.ask({ do: "close" });
    await thread.stop();
  }

  async #open(): Promise<EngineThread> {
    this.hasFailed = false;
    await this.#thread?.stop();
    try {
      this.#thread = await this.data.open(this.verify);
    } catch (error) {
      this.hasFailed = true;
      this.onFailure();
      throw error;
    } finally {
      this.#opening = undefined;
    }
    this.verify = false;
    return this.#thread;
  }
}

import type { Allocation } from "./allocation.js";
import type { HeldBlock } from "./held-block.js";

/** The blocks that a worker holds. Past its bound it drops the least recently used that no lease needs. */
export class BlockCache {
  /** Least recently used first. */
  readonly #held = new Map<string, HeldBlock>();
  readonly #pins = new Map<string, number>();
  readonly #bytes = { records: 0, files: 0 };

  constructor(
    private readonly bounds: Allocation["cacheBytes"],
    private readonly dropped: (hash: string) => void,
  ) {}

  get(hash: string): HeldBlock | undefined {
    return this.#held.get(hash);
  }

  /** Pinned blocks that are not here yet. */
  missing(): string[] {
    return [...this.#pins.keys()].filter((hash) => !this.#held.has(hash));
  }

  /** Keeps a block, or will once it is here. Returns whether it must now be asked for. */
  pin(hash: string): boolean {
    const pins = this.#pins.get(hash) ?? 0;
    this.#pins.set(hash, pins + 1);
    const held = this.#held.get(hash);
    if (held && this.#held.delete(hash)) this.#held.set(hash, held);
    return !held && pins === 0;
  }

  unpin(hash: string): void {
    const pins = (this.#pins.get(hash) ?? 1) - 1;
    if (pins > 0) this.#pins.set(hash, pins);
    else this.#pins.delete(hash);
  }

  /** Drops blocks until one of this kind and size fits, or all that are left are pinned. */
  async makeRoom(kind: HeldBlock["kind"], bytes: number): Promise<void> {
    for (const held of this.#held.values()) {
      if (this.#bytes[kind] + bytes <= this.bounds[kind]) return;
      if (held.kind !== kind || this.#pins.has(held.hash)) continue;
      this.#held.delete(held.hash);
      this.#bytes[kind] -= held.bytes;
      this.dropped(held.hash);
      await held.remove();
    }
  }

  add(held: HeldBlock): void {
    this.#held.set(held.hash, held);
    this.#bytes[held.kind] += held.bytes;
  }
}

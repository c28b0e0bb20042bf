import { createHash } from "node:crypto";

/** Choices that are the same for the same seed. */
export class Dice {
  #throws = 0;

  constructor(private readonly seed: string) {}

  /** A whole number from 0 to `limit` - 1. */
  below(limit: number): number {
    return (
      createHash("sha256")
        .update(`${this.seed} ${this.#throws++}`)
        .digest()
        .readUInt32LE() % limit
    );
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }
}

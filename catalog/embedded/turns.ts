/** Gives Postgres's one session to one user at a time, first come first served. */
export class Turns {
  #last: Promise<void> = Promise.resolve();
  /** How many are waiting behind the one whose turn it is. */
  waiting = 0;

  /** Resolves, when the turn comes, to the function that ends it. */
  async take(): Promise<() => void> {
    const previous = this.#last;
    let end = (): void => undefined;
    this.#last = new Promise((resolve) => {
      end = resolve;
    });
    this.waiting++;
    await previous;
    this.waiting--;
    return end;
  }
}

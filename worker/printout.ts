import { MAX_TEXT } from "../protocol/messages.js";

/** What a function may send to the log of its run between two messages. */
const MOST_CHARACTERS = 8 * MAX_TEXT;

/** Gathers what the function prints. One that prints without end loses the excess, not the run. */
export class Printout {
  #text = "";
  #dropped = 0;

  add(text: string): void {
    const room = MOST_CHARACTERS - this.#text.length;
    this.#text += text.slice(0, room);
    this.#dropped += Math.max(0, text.length - room);
  }

  /** Empties it, in pieces that fit a message. */
  take(): string[] {
    const text = this.#dropped > 0 ? `${this.#text}\n[${this.#dropped} characters left out]\n` : this.#text;
    [this.#text, this.#dropped] = ["", 0];
    return Array.from({ length: Math.ceil(text.length / MAX_TEXT) }, (_, n) =>
      text.slice(n * MAX_TEXT, (n + 1) * MAX_TEXT),
    );
  }
}

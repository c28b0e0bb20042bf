import { inputError } from "./errors.js";

/** Refuses what a later pairgrid has stored. `found` is the version that it carries, and `known` the one written here. */
export function checkFormatVersion(what: string, found: unknown, known: number): void {
  if (Number(found) > known) {
    throw inputError(`${what} was written by a newer pairgrid`, "Upgrade pairgrid to use it.");
  }
}

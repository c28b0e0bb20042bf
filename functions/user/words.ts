import { split } from "shlex";
import { inputError, messageOf } from "../../common/errors.js";

/** Splits a command as a shell would, but expands nothing. `what` names the option in an error. */
export function splitWords(command: string, what: string): string[] {
  const unquoted = command.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, "_");
  const operator = /(?:^|\s)(\|\|?|&&|;|[12]?>>?|<)|(;)(?:\s|$)/.exec(unquoted);
  if (operator) {
    throw inputError(
      `${what}: "${operator[1] ?? operator[2]}" needs a shell, and the command is run without one`,
      "Put the commands in a script, or pick the number out of the program's output with --extract.",
    );
  }
  let words: string[];
  try {
    words = split(command);
  } catch (error) {
    throw inputError(`${what}: cannot split the command into words: ${messageOf(error)}`, "Check its quotes.");
  }
  if (words.length === 0) throw inputError(`${what}: the command is empty`, "Name a program.");
  return words;
}

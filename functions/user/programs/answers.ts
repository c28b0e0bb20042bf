import type { Fault } from "../faults.js";

/** A value for each direction that the program answers; none if it had no answer. */
export type Answer = number[];

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?$/i;
const INFINITY = /^[+-]?inf(inity)?$/i;
const EMPTY = /^([+-]?nan|null|none|na|)$/i;
const SHOWN = 2000;

export function quoted(text: string): string {
  return `"${text.slice(0, SHOWN)}"`;
}

function parseValue(text: string): number | undefined {
  if (NUMBER.test(text)) return Number(text.replace(/d/i, "e"));
  if (INFINITY.test(text)) return text.startsWith("-") ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return EMPTY.test(text) ? Number.NaN : undefined;
}

/** Reads what a program answered: a number and nothing else, or a report in which `extract` finds the numbers. */
export function answerReader(extract: string | undefined): (output: string) => Answer | Fault {
  const pattern = extract === undefined ? undefined : new RegExp(extract, "m");
  return (output) => {
    const text = output.trim();
    if (EMPTY.test(text)) return [];
    const match = pattern ? pattern.exec(output) : [text];
    if (!match) return { fault: "--extract matches nothing in the output" };
    const answer: Answer = [];
    for (const group of match.length > 1 ? match.slice(1) : match) {
      const found = (group as string | undefined)?.trim() ?? "";
      const value = parseValue(found);
      if (value === undefined)
        return { fault: `${pattern ? "--extract found" : "printed"} text that is not a number: ${quoted(found)}` };
      answer.push(value);
    }
    return answer;
  };
}

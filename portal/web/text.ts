import { formatCoreHours } from "../../common/units.js";
import { textOf } from "../../common/text.js";

export { brief, textOf } from "../../common/text.js";
export { formatBytes, formatCount, formatSeconds } from "../../common/units.js";

export type Row = Record<string, unknown>;

export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function when(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** With a mark where it is cut. */
export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** `a = 1, b = 2` */
export function describeFields(fields: object): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${textOf(value)}`)
    .join(", ");
}

/** Of a run or one of its attempts. False, which shows as nothing, if it was not recorded. */
export function cost({
  coreSeconds,
  undercounted,
}: {
  coreSeconds: number | null;
  undercounted?: boolean;
}): string | false {
  return coreSeconds !== null && formatCoreHours(coreSeconds, undercounted);
}

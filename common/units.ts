import bytes from "bytes";
import parseDuration from "parse-duration";
import prettyMs from "pretty-ms";
import { inputError } from "./errors.js";

/** Reads `30s`, `4h` or `1h30m`; a bare number is seconds. `what` names the option in the error. */
export function parseSeconds(text: string, what: string): number {
  const seconds = Number.isNaN(Number(text))
    ? /^(\s*[\d.]+\s*[a-z]+)+$/i.test(text)
      ? parseDuration(text, "s")
      : null
    : Number(text);
  if (seconds === null || !(seconds > 0) || !Number.isFinite(seconds)) {
    throw inputError(`${what}: "${text}" is not a duration`, "Write it like 30s, 10m or 4h.");
  }
  return seconds;
}

/** Reads `16G`, `512MB` or `2GiB`, in powers of 1,024. `what` names the option in the error. */
export function parseBytes(text: string, what: string): number {
  const size = /^[\d.]+\s*([kmgt]i?)?b?$/i.test(text) ? bytes.parse(text.replace(/i?b?$/i, "b")) : null;
  if (size === null || !(size > 0)) throw inputError(`${what}: "${text}" is not a size`, "Write it like 512M or 16G.");
  return size;
}

export function formatBytes(size: number): string {
  return bytes.format(size, { decimalPlaces: 1, unitSeparator: " " }) ?? `${size} B`;
}

export function formatSeconds(seconds: number): string {
  return prettyMs(seconds * 1000, { unitCount: 2, secondsDecimalDigits: seconds < 10 ? 1 : 0 });
}

/** `1,250 core-hours`, `at least 3.2 core-hours`, `0.00041 core-hours`. */
export function formatCoreHours(coreSeconds: number, isLowerBound = false): string {
  const hours = coreSeconds / 3600;
  const figure = hours >= 10 ? formatNumber(Math.round(hours)) : Number(Number(hours.toPrecision(2)).toFixed(5));
  return `${isLowerBound ? "at least " : ""}${figure} core-hours`;
}

/** A whole number with its thousands marked. `toLocaleString` would load locale data, which costs a small run 40 ms. */
export function formatNumber(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1,797 items`, `1 item`. */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

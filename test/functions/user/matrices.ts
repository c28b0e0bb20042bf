import { readFileSync } from "node:fs";

/** An exported `.tsv` matrix: its ids, and its cells with NaN where there is no value. */
export function readMatrix(path) {
  const [header, ...lines] = readFileSync(path, "utf8")
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => line.split("\t"));
  const cells = lines.map((line) => line.slice(1).map((text) => (text === "" ? NaN : Number(text))));
  return { rows: lines.map((line) => line[0]), columns: header.slice(1), cells };
}

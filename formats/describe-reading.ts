import { formatCount, formatNumber } from "../common/units.js";
import type { ItemSet } from "./items.js";
import { listSome, quote } from "./problems.js";
import { encodingNotes } from "./text.js";

const MOST_SHOWN = 200;
/** No row is left out of the features, so their names show no choice. */
const MOST_ROWS_SHOWN = 5;

/** Tells the user what was decided of a set. */
export function describeReading(set: ItemSet): string[] {
  if (!set.reading) return [];
  const { format, member, encoding, header, transpose, ids, features, column, shape, packedIn, bitOrder } = set.reading;
  const layout = set.kind === "records" ? set.layout : undefined;
  const metadata = Object.keys(set.metadata).filter((name) => ids !== `the column ${quote(name)}`);
  const first = (bitOrder === "little") !== (set.reading.reversed === true) ? "lowest" : "highest";
  return [
    ...encodingNotes({ path: set.source, encoding }),
    member !== undefined && `${format === "Excel" ? "Sheet" : "Array"}: ${quote(member)}.`,
    header === false && "No header: the first row is data.",
    transpose && "Transposed: each column is an item.",
    ids !== undefined && `Ids: ${ids}.`,
    features &&
      `Features: ${formatCount(features.length, transpose ? "row" : "column")}, ${listAll(features, transpose ? MOST_ROWS_SHOWN : MOST_SHOWN)}.`,
    column !== undefined && `Items: the ${layout?.kind === "text" ? "texts" : "lists"} in the column ${quote(column)}.`,
    shape && `Each item has the shape ${shape.join(" x ")}.`,
    layout?.kind === "series" && "The items are series of unequal length.",
    layout?.kind === "sparse" && `Sparse vectors of ${formatCount(layout.dimensions, "number")}.`,
    packedIn !== undefined && `Bits: packed in ${packedIn}, the ${first} first.`,
    layout?.kind === "bits" &&
      !packedIn &&
      format !== "FPS" &&
      `Bits: ${formatNumber(layout.bits)}, one in each number.`,
    layout && metadata.length > 0 && `Metadata: ${listAll(metadata)}.`,
  ].filter((note) => typeof note === "string");
}

/** Every name. Only names that count up by one are shown as a range, since such a range can hide no other. */
function listAll(names: string[], most = MOST_SHOWN): string {
  const parts: string[] = [];
  let start = 0;
  for (; start < names.length && parts.length < most; ) {
    let end = start + 1;
    while (end < names.length && follows(names[end - 1], names[end])) end++;
    const isRange = end - start > 3;
    parts.push(isRange ? `${quote(names[start])} to ${quote(names[end - 1])}` : listSome(names.slice(start, end)));
    start = end;
  }
  const rest = start < names.length ? ` and ${formatNumber(names.length - start)} more, as the manifest lists` : "";
  return parts.join(", ") + rest;
}

function follows(earlier: string, later: string): boolean {
  const [a, b] = [earlier, later].map((name) => /^(.*\D|)(\d{1,15})$/s.exec(name.slice(-200)));
  return a !== null && b !== null && a[1] === b[1] && Number(a[2]) + 1 === Number(b[2]);
}

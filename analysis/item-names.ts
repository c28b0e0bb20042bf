import { posix } from "node:path";
import { stemOf } from "../formats/id-places.js";
import { countsFrom, isMissing, looksNumeric } from "../formats/numbers.js";
import type { Axis } from "../store/matrix/matrix.js";

/** One way to tell all the items of an axis apart. */
export interface Naming {
  /** The column of metadata; absent for the ids. */
  column?: string;
  /** As `plainName` spells them. */
  names: string[];
}

const NAME_HEADING = /(?:^|[\s_.#-])(?:id|name|file|filename|path|key|sample|accession|barcode)$|[a-z]I[dD]$/;
const FASTA_ENDING = /\.(fa|fas|fasta|fna|faa)(\.gz)?$/i;

/** A name without what differs between the programs that write it. */
export function plainName(name: string): string {
  return name.normalize("NFC").replaceAll("\\", "/").replace(/^\.\//, "");
}

export function isNameHeading(heading: string): boolean {
  return NAME_HEADING.test(heading) || NAME_HEADING.test(heading.toLowerCase());
}

/** Whether a column names its rows: each differently, and by more than a measurement or the row's number. */
export function isNaming(heading: string, texts: string[]): boolean {
  if (texts.some(isMissing) || new Set(texts).size < texts.length) return false;
  if (!texts.every(looksNumeric)) return true;
  return isNameHeading(heading) && !countsFrom(0, texts) && !countsFrom(1, texts);
}

/** The ids unless they are the rows' numbers, and each column that names the items. */
export function namingsOf({ ids, metadata }: Axis): Naming[] {
  const columns = Object.entries(metadata)
    .filter(([column, texts]) => isNaming(column, texts))
    .map(([column, texts]) => ({ column, names: texts.map(plainName) }));
  if (countsFrom(0, ids)) return columns;
  const own = { names: ids.map(plainName) };
  // R numbers its rows from 1, so such ids give way to real names.
  return countsFrom(1, ids) ? [...columns, own] : [own, ...columns];
}

/** Files as programs such as CheckM name them: without their endings, and perhaps without their folders. */
export function stemNamingsOf({ ids }: Axis): Naming[] {
  const stems = ids.map((id) => stemOf(plainName(id).replace(FASTA_ENDING, "")));
  return [stems, stems.map((stem) => posix.basename(stem))]
    .filter((names) => !names.some(looksNumeric) && isNaming("", names))
    .map((names) => ({ names }));
}

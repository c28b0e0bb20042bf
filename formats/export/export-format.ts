import { extname } from "node:path";
import { inputError } from "../../common/errors.js";
import { quote } from "../problems.js";

export const EXPORT_FORMATS = ["npy", "csv", "tsv", "zarr", "parquet", "phylip", "pairs", "condensed", "bee"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const BY_EXTENSION: Record<string, ExportFormat | undefined> = {
  ".npy": "npy",
  ".csv": "csv",
  ".tsv": "tsv",
  ".zarr": "zarr",
  ".parquet": "parquet",
  ".phylip": "phylip",
  ".phy": "phylip",
  ".pairs": "pairs",
  ".bee": "bee",
};

/** The format that was asked for, else the one that the file's name implies. Filtered results as text are pairs. */
export function resolveFormat(out: string, format: string | undefined, filtered: boolean): ExportFormat {
  const advice = `The formats are ${EXPORT_FORMATS.join(", ")}.`;
  if (format !== undefined) {
    const named = EXPORT_FORMATS.find((each) => each === format.toLowerCase());
    if (!named) throw inputError(`--format: ${quote(format)} is not a format`, advice);
    return named;
  }
  const extension = extname(out).toLowerCase();
  if (/^\.(gz|bz2|xz|zst|zip|npz|xlsx?|h5|json)$/.test(extension)) {
    throw inputError(`${out}: ${extension} files are not among the exports`, advice);
  }
  const implied = BY_EXTENSION[extension];
  if (filtered && (implied === undefined || implied === "csv" || implied === "tsv")) return "pairs";
  if (implied) return implied;
  throw inputError(`${out}: the name does not tell the format`, `End it in .npy or .csv, or add --format. ${advice}`);
}

/** Whether the ids go into two text files beside the export. Filtered pairs alone would lose an item that matched nothing. */
export function hasIdFiles(format: ExportFormat, filtered: boolean): boolean {
  if (format === "pairs" || format === "parquet") return filtered;
  return format === "npy" || format === "condensed" || format === "bee";
}

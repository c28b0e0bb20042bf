import * as z from "zod";
import type { Dtype } from "../common/cells.js";

const text = z.string().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string()).optional();
const bitOrder = z.enum(["big", "little"]).optional();

/** What a user can say of an input. Each is explained in docs/inputs.md, under the flag of its name. */
export const readFlagsSchema = z.object({
  /** The column of a table that holds the ids. */
  id: text,
  /** A column of a table that is a label, not a feature. */
  label: text,
  /** Only the pairs whose items agree in this column are wanted. It is no feature. */
  within: text,
  /** The columns of a table that are features. */
  columns: texts,
  header: flag,
  encoding: text,
  sheet: text,
  /** The items are the columns. */
  transpose: flag,
  /** The column whose strings are the items. */
  text,
  /** Of packed bits: `big` if a byte's highest bit comes first. */
  bitOrder,
  /** Whether an array's integers are packed bits. */
  packed: flag,
  /** The items are series: they may differ in length, and blanks and NaN at an end are padding. `dtw` implies it. */
  series: flag,
});

export type ReadFlags = z.output<typeof readFlagsSchema>;

/** All that decides the bytes of a file's items, so that it can be read the same way again. */
export const readOptionsSchema = readFlagsSchema.extend({
  /** Numbers are converted to this. Without it they are float32 if that holds them all exactly, else float64. */
  dtype: z.enum(["float32", "float64"]).optional(),
  /** The function compares bits. */
  bits: flag,
  /** The function is the user's own: arrays keep their shape, and items may differ in length. */
  own: flag,
  /** The array of an archive, or the sheet of a workbook. */
  member: text,
  /** The other set's features, to which this one's are matched by name. */
  like: texts,
  /** The bits of each byte are turned round. */
  reversed: flag,
  /** The reading of stored format 1: arrays flat, `uint8` always packed, and every numeric column a feature. */
  format1: flag,
});

export type ReadOptions = z.output<typeof readOptionsSchema>;

/** Whether arrays keep their shape, items may differ in length, and NaN is let through. */
export function mayBeSeries({ own, series }: ReadOptions): boolean {
  return own === true || series === true;
}

/** The `format` of vectors that lie in a file each. */
export const ARRAY_FILES = ".npy files";

/** What was decided of an input. The run says it, and its manifest keeps it. */
export interface Reading
  extends Pick<ReadOptions, "member" | "encoding" | "header" | "transpose" | "reversed" | "format1"> {
  /** Such as `Parquet` or `FASTA`. */
  format: string;
  /** Where the ids come from, in words. */
  ids?: string;
  /** The columns of a table that make a vector, in its order; the rows, if it is transposed. */
  features?: string[];
  /** The features have names, and not just places. */
  named?: boolean;
  /** The column that holds each whole item: a text or a list. */
  column?: string;
  dtype?: Dtype;
  /** Of an item with several axes. */
  shape?: number[];
  /** The NumPy type of the integers whose bits were taken. */
  packedIn?: string;
  /** Absent where neither the file nor the user says. */
  bitOrder?: ReadFlags["bitOrder"];
  /** An FPS file's `#type`. */
  fingerprint?: string;
}

/** The flags among other options. */
export function readFlagsOf(options: ReadFlags): ReadFlags {
  const names = Object.keys(readFlagsSchema.shape) as (keyof ReadFlags)[];
  return Object.fromEntries(names.flatMap((name) => (options[name] === undefined ? [] : [[name, options[name]]])));
}

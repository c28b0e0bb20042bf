import { inputError } from "../../common/errors.js";
import type { MatrixSource } from "../matrix-source.js";
import { quote } from "../problems.js";
import { type ExportFormat, holdsDistances } from "./export-format.js";
import { lsmatLabel, phylipLabel } from "./labels.js";

/** quicktree cuts a longer name short, and does not say so. */
const PHYLIP_NAME_BYTES = 100;

const OTHER_FORMATS = "Export to .npy or .csv.";

export type MatrixShape = Pick<
  MatrixSource,
  "rowIds" | "columnIds" | "self" | "symmetric" | "filtered" | "score" | "dtype"
>;

/** Refuses a matrix that the format cannot hold, as far as that is known without its cells. */
export function checkFit(format: ExportFormat, { rowIds, self, symmetric, filtered, score }: MatrixShape): void {
  if (format !== "condensed" && !holdsDistances(format)) return;
  if (!self) throw inputError(`the ${format} format holds a set against itself, not A against B`, OTHER_FORMATS);
  if (score === "similarity") {
    throw inputError(
      `the ${format} format holds distances with a diagonal of 0, and these scores are similarities`,
      `Give "pairgrid export" a formula, such as --as-distance "1 - x", or "1 - x / 100" for percentages. Or: ${OTHER_FORMATS}`,
    );
  }
  if (filtered) {
    throw inputError(
      `the ${format} format needs every cell, not just the wanted or the kept ones`,
      'Tell "pairgrid export" what the others stand for with --fill. Or use --format pairs, or .npz.',
    );
  }
  if (format === "condensed" && !symmetric) {
    throw inputError(
      "the condensed format holds half a matrix, and this one is not known to be symmetric",
      `If F(a, b) is always F(b, a), run with --symmetric. Else give "pairgrid export" --symmetrise mean, min or max. Or: ${OTHER_FORMATS}`,
    );
  }
  if (format === "phylip") checkPhylipNames(rowIds);
  if (format === "lsmat") checkLsmatIds(rowIds);
}

function checkPhylipNames(ids: string[]): void {
  checkApart(ids, phylipLabel, "PHYLIP names have no spaces and none of ( ) [ ] : ; , '");
  const long = ids.find((id) => Buffer.byteLength(phylipLabel(id)) > PHYLIP_NAME_BYTES);
  if (long === undefined) return;
  throw inputError(
    `${quote(long)} is too long for PHYLIP: tree builders cut or refuse a name of more than ${PHYLIP_NAME_BYTES} bytes`,
    "Give the items shorter ids, or export to .lsmat.",
  );
}

function checkLsmatIds(ids: string[]): void {
  checkApart(ids, lsmatLabel, "an id in lsmat is one line with no space around it");
  if (!lsmatLabel(ids[0]).startsWith("#")) return;
  throw inputError(
    `the first id is ${quote(ids[0])}, so scikit-bio would take the line of ids for a comment`,
    `Rename it. Or: ${OTHER_FORMATS}`,
  );
}

function checkApart(ids: string[], labelOf: (id: string) => string, rule: string): void {
  const seen = new Map<string, string>();
  for (const id of ids) {
    const label = labelOf(id);
    const other = seen.get(label);
    if (other !== undefined) {
      const problem = `${rule}, so ${quote(other)} and ${quote(id)} would both be ${quote(label)}`;
      throw inputError(problem, `Rename one of them. Or: ${OTHER_FORMATS}`);
    }
    seen.set(label, id);
  }
}

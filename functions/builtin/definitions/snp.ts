import { inputError } from "../../../common/errors.js";
import { type Builtin, comparing } from "../descriptor.js";
import { type Encoder, evenlyPacked } from "../encoders/encoder.js";
import { Residues } from "../encoders/residues.js";
import { itemsOf } from "../tile-job.js";

/** A site takes four bits, and the kernels count bits in 32. */
const MOST_SITES = 2 ** 27;

/** For each letter, a bit for the base that it is; 0 for a gap, an N or any other. */
const BASES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const letter = String.fromCharCode(byte).toUpperCase();
  return { A: 1, C: 2, G: 4, T: 8, U: 8 }[letter] ?? 0;
});

export const snp: Builtin = {
  revision: 2,
  takes: "sequences",
  score: "distance",
  description: "sites of an alignment at which both have A, C, G or T, and differ",
  comparator: () => comparing((bytes) => bytes, countDifferences),
  encoder: alignmentEncoder,
  describeItems: (layout) => `sequences of ${layout.kind === "bits" ? layout.bits / 4 : 0} sites`,
  itemBytes: (_, layout) => (layout.kind === "bits" ? Math.ceil(layout.bits / 8) : Number.NaN),
};

/** NaN if no site has a base in both. */
function countDifferences(a: Uint8Array, b: Uint8Array): number {
  const differ = (x: number, y: number): number => Number(x !== 0 && y !== 0 && x !== y);
  const count = a.reduce((sum, x, at) => sum + differ(x & 15, b[at] & 15) + differ(x >> 4, b[at] >> 4), 0);
  // Where none differs, a site with a base in both has the same bit in both.
  return count > 0 || a.some((x, at) => (x & b[at]) !== 0) ? count : Number.NaN;
}

/** Packs two sites in a byte. Gaps keep their places. */
function alignmentEncoder(): Encoder {
  let first: { sites: number; name: string } | undefined;
  return ({ items }, nameOf) => {
    const sequences = itemsOf(items);
    first ??= { sites: sequences[0].length, name: nameOf(0) };
    const { sites, name } = first;
    if (sites === 0 || sites > MOST_SITES)
      throw inputError(`${name} has ${sites} sites, and snp takes 1 to ${MOST_SITES}`);
    const other = sequences.findIndex(({ length }) => length !== sites);
    if (other >= 0) {
      throw inputError(
        `${nameOf(other)} has ${sequences[other].length} sites, but ${name} has ${sites}`,
        "snp compares the sequences of one alignment. Align them first, or use levenshtein or mash.",
      );
    }
    const size = Math.ceil(sites / 2);
    const data = new Uint8Array(sequences.length * size);
    for (const [item, letters] of sequences.entries()) {
      // The start is enough to tell a protein.
      if (new Residues().add(letters.subarray(0, 10_000)).areProtein)
        throw inputError(`${nameOf(item)} looks like a protein`, "snp counts differences among A, C, G and T.");
      packSites(letters, data.subarray(item * size, (item + 1) * size));
    }
    return { layout: { kind: "bits", bits: 4 * sites }, items: evenlyPacked(data, sequences.length) };
  };
}

function packSites(letters: Uint8Array, into: Uint8Array): void {
  for (let at = 0; at < letters.length; at++) into[at >> 1] |= BASES[letters[at]] << (4 * (at & 1));
}

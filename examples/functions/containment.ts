// The share of one sequence's words of length k that another sequence holds too. It is asymmetric: a fragment is wholly
// contained in its source, but not the other way round.
//
//   pairgrid run proteins.fasta --using ./containment.ts --param k=3 --score similarity --out containment.csv

export function prepare(sequence: string, params: Record<string, string>): Set<string> {
  const k = Number(params.k ?? 3);
  const words = new Set<string>();
  for (let start = 0; start + k <= sequence.length; start++) words.add(sequence.slice(start, start + k));
  return words;
}

export function compare(row: Set<string>, column: Set<string>): number | null {
  // A sequence shorter than k has no answer, which leaves its cells empty and not failed.
  if (row.size === 0) return null;
  let shared = 0;
  for (const word of row) if (column.has(word)) shared++;
  return shared / row.size;
}

import { type Design, NO_TWIN, UNLABELLED } from "./comparisons.js";

/** The pairs that the labels call for, whether or not they have values. */
export interface Population {
  genuine: number;
  impostor: number;
  selfPairs: number;
  unlabelledPairs: number;
  unlabelledItems: number;
  /** For each row, the other columns with its label. */
  mates: Int32Array;
}

export function populationOf({ rowLabels, columnLabels, twins, symmetric }: Design): Population {
  const sizes = labelSizes(columnLabels);
  const labelledColumns = columnLabels.length - (sizes.get(UNLABELLED) ?? 0);
  const mates = new Int32Array(rowLabels.length);
  let [genuine, labelled, selfPairs, unlabelledItems] = [0, 0, 0, sizes.get(UNLABELLED) ?? 0];
  for (const [row, label] of rowLabels.entries()) {
    const twinLabel = twins[row] === NO_TWIN ? undefined : columnLabels[twins[row]];
    if (twinLabel !== undefined) selfPairs++;
    if (label === UNLABELLED) {
      if (twinLabel !== UNLABELLED) unlabelledItems++;
      continue;
    }
    mates[row] = (sizes.get(label) ?? 0) - Number(twinLabel === label);
    genuine += mates[row];
    labelled += labelledColumns - Number(twinLabel !== undefined && twinLabel !== UNLABELLED);
  }
  const cellsPerPair = symmetric ? 2 : 1;
  return {
    genuine: genuine / cellsPerPair,
    impostor: (labelled - genuine) / cellsPerPair,
    selfPairs,
    unlabelledPairs: (rowLabels.length * columnLabels.length - selfPairs - labelled) / cellsPerPair,
    unlabelledItems,
    mates,
  };
}

export function labelSizes(labels: Int32Array): Map<number, number> {
  const sizes = new Map<number, number>();
  for (const label of labels) sizes.set(label, (sizes.get(label) ?? 0) + 1);
  return sizes;
}

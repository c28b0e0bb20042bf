import { SYMBOLS, type Scoring } from "./scoring.js";

/** Gotoh's recurrence, a row at a time, on two strings of symbols. */
export function smithWaterman(a: Uint8Array, b: Uint8Array, { scores, gapOpen, gapExtend }: Scoring): number {
  const above = new Int32Array(b.length);
  const gapsDown = new Int32Array(b.length);
  let best = 0;
  for (const symbol of a) {
    const row = symbol * SYMBOLS;
    let diagonal = 0;
    let left = 0;
    let gapAcross = 0;
    for (let j = 0; j < b.length; j++) {
      gapAcross = Math.max(gapAcross, left - gapOpen) - gapExtend;
      gapsDown[j] = Math.max(gapsDown[j], above[j] - gapOpen) - gapExtend;
      left = Math.max(0, diagonal + scores[row + b[j]], gapAcross, gapsDown[j]);
      diagonal = above[j];
      above[j] = left;
      best = Math.max(best, left);
    }
  }
  return best;
}

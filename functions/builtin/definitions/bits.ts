export function popcount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function wordsOf(bytes: Uint8Array): Int32Array {
  const words = new Int32Array(Math.ceil(bytes.length / 4));
  new Uint8Array(words.buffer).set(bytes);
  return words;
}

export const hamming = {
  prepare: wordsOf,
  compare: (a: Int32Array, b: Int32Array): number => {
    let differing = 0;
    for (let i = 0; i < a.length; i++) differing += popcount(a[i] ^ b[i]);
    return differing;
  },
};

export const tanimoto = {
  prepare: wordsOf,
  /** Two empty fingerprints score 0. */
  compare: (a: Int32Array, b: Int32Array): number => {
    let both = 0;
    let either = 0;
    for (let i = 0; i < a.length; i++) {
      both += popcount(a[i] & b[i]);
      either += popcount(a[i] | b[i]);
    }
    return either === 0 ? 0 : both / either;
  },
};

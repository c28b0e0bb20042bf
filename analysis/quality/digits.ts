/**
 * A cost is read as digits of 16 bits, two for float32 and four for float64, chosen so that costs sort as their digits
 * do: the sign bit is flipped, and so is every other bit of a negative cost.
 */
export const RADIX = 65536;

const view = new DataView(new ArrayBuffer(8));

/** Both digits of a float32, or the first two of a float64, from the word that holds its sign. */
export function leadingDigits(word: number): number {
  return word ^ ((word >> 31) | -0x80000000);
}

/** Digit `depth` of the float64 at `at`. */
export function wideDigit(words: Int32Array, at: number, depth: number): number {
  const high = words[2 * at + 1];
  const pair = depth < 2 ? leadingDigits(high) : words[2 * at] ^ (high >> 31);
  return depth % 2 === 0 ? pair >>> 16 : pair & 0xffff;
}

/** The first digits of -Infinity and of Infinity. Those outside them are NaN's. */
export function digitRange(wide: boolean): [least: number, most: number] {
  return wide ? [0x000f, 0xfff0] : [0x007f, 0xff80];
}

/** The greatest cost that begins with these digits. */
export function ceilingOf(digits: number[], wide: boolean): number {
  const cost = costOfDigits(Array.from({ length: wide ? 4 : 2 }, (_, place) => digits[place] ?? 0xffff));
  return Number.isNaN(cost) ? Number.POSITIVE_INFINITY : cost;
}

/** The cost that has these two or four digits. */
export function costOfDigits(digits: number[]): number {
  const negative = digits[0] < RADIX / 2;
  for (const [place, digit] of digits.entries()) {
    view.setUint16(2 * place, digit ^ (negative ? 0xffff : place === 0 ? 0x8000 : 0));
  }
  return digits.length === 2 ? view.getFloat32(0) : view.getFloat64(0);
}

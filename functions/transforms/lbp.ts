import { inputError } from "../../common/errors.js";
import { type Image, toGrey } from "../../formats/pixels.js";

/** One for each of the 58 patterns that change at most twice round the ring, in rising order, and one for the rest. */
export const BINS = 59;

/** Clockwise from the top left, which is the lowest bit. */
const RING_ROWS = [-1, -1, -1, 0, 1, 1, 1, 0];
const RING_COLUMNS = [-1, 0, 1, 1, 1, 0, -1, -1];

const BIN_OF = new Uint8Array(256).fill(BINS - 1);
for (let pattern = 0, bin = 0; pattern < 256; pattern++) {
  const changes = (pattern ^ (((pattern << 1) | (pattern >> 7)) & 255)).toString(2).replaceAll("0", "").length;
  if (changes <= 2) BIN_OF[pattern] = bin++;
}

export interface LbpOptions {
  rows: number;
  columns: number;
  /** The eight neighbours lie on a square this far from the pixel. */
  radius: number;
  /** With square roots, the Euclidean distance between two vectors is Hellinger's between their histograms. */
  scale: "sqrt" | "linear";
}

/** For each cell of a grid, row by row, the share of its pixels with each pattern. A neighbour no darker sets its bit. */
export function lbpHistograms(image: Image, { rows, columns, radius, scale }: LbpOptions): Float32Array {
  const { width, pixels } = toGrey(image);
  const [innerWidth, innerHeight] = [width - 2 * radius, image.height - 2 * radius];
  if (innerWidth < columns || innerHeight < rows) {
    throw inputError(`an image of ${width} x ${image.height} is too small for this grid and radius`);
  }
  const offsets = RING_ROWS.map((row, bit) => (row * width + RING_COLUMNS[bit]) * radius);
  const counts = new Uint32Array(rows * columns * BINS);
  const totals = new Uint32Array(rows * columns);
  for (let y = 0; y < innerHeight; y++) {
    const firstCell = Math.floor((y * rows) / innerHeight) * columns;
    for (let x = 0; x < innerWidth; x++) {
      const at = (y + radius) * width + x + radius;
      let pattern = 0;
      for (let bit = 0; bit < 8; bit++) if (pixels[at + offsets[bit]] >= pixels[at]) pattern |= 1 << bit;
      const cell = firstCell + Math.floor((x * columns) / innerWidth);
      counts[cell * BINS + BIN_OF[pattern]]++;
      totals[cell]++;
    }
  }
  return Float32Array.from(counts, (count, index) => {
    const share = count / totals[Math.floor(index / BINS)];
    return scale === "sqrt" ? Math.sqrt(share) : share;
  });
}

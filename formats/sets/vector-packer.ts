import { inputError } from "../../common/errors.js";
import type { Layout, PackedItems } from "../items.js";
import { mayBeSeries, type Reading, type ReadOptions } from "../reading.js";
import { type Batches, packBits } from "./batches.js";
import { PaddingWatch, withoutPadding } from "./padding.js";
import { Precision } from "./precision.js";

/** Packs vectors that were parsed from a table, and learns their layout on the way. */
export class VectorPacker {
  private readonly precision: Precision;
  private shortest = Infinity;
  private longest = 0;
  private count = 0;
  /** How many items end in blanks, and how many in blanks or NaN. */
  private readonly padded = { byBlanks: 0, byEither: 0 };
  private readonly padding: PaddingWatch | undefined;

  /** `areSteps` says that a vector's numbers have places and no names, as the steps of a series do. */
  constructor(
    private readonly path: string,
    private readonly options: ReadOptions,
    areSteps: boolean,
  ) {
    this.padding =
      areSteps && options.own && options.series !== false && !options.format1 ? new PaddingWatch() : undefined;
    this.precision = new Precision(options.dtype);
  }

  /**
   * `values` holds vectors of these lengths, end to end. For a function of bits, the lengths are equal. In a table of
   * `width` numbers to an item, a shorter one ends in blanks.
   */
  pack(values: Float64Array, lengths: number[], width = 0): PackedItems {
    this.count += lengths.length;
    const offsets = new Uint32Array(lengths.length + 1);
    for (const [index, length] of lengths.entries()) {
      offsets[index + 1] = offsets[index] + 8 * length;
      this.padding?.add(values.subarray(offsets[index] / 8, offsets[index + 1] / 8));
      if (length < width) this.padded.byBlanks++;
      if (length < width || Number.isNaN(values[offsets[index + 1] / 8 - 1])) this.padded.byEither++;
      this.shortest = Math.min(this.shortest, length);
      this.longest = Math.max(this.longest, length);
    }
    if (this.options.bits) return packBits(values, lengths.length);
    const used = values.subarray(0, offsets[lengths.length] / 8);
    this.precision.add(used);
    return { data: new Uint8Array(used.buffer, used.byteOffset, used.byteLength), offsets };
  }

  /** `step` is the shape of what each place of a vector's first axis holds. */
  finish(packed: Batches, step: number[] = []): { layout: Layout; batches: Batches; reading: Partial<Reading> } {
    const { longest } = this;
    if (this.options.bits)
      return { layout: { kind: "bits", bits: longest }, batches: packed, reading: { bitOrder: "big" } };
    const { dtype } = this.precision;
    const batches = this.precision.convert(packed);
    const series = { layout: { kind: "series", dtype, step } as const, batches, reading: { dtype } };
    const dropsNaN = this.padding?.isPadding && step.length === 0;
    const areUnequalLists = this.shortest < longest && this.padded.byBlanks === 0;
    if (!areUnequalLists) this.checkPadded(dropsNaN ? this.padded.byEither : this.padded.byBlanks);
    if (dropsNaN) return withoutPadding(series);
    if (this.shortest < longest) return series;
    const shape = step.length > 0 ? [step.reduce((rest, length) => rest / length, longest), ...step] : undefined;
    const layout: Layout = {
      kind: "vector",
      dtype,
      dimensions: longest,
      ...(shape && mayBeSeries(this.options) && { shape }),
    };
    return { layout, batches, reading: { dtype, shape } };
  }

  /** Few of some unequal series are the longest. Where most items are whole, the others may only lack values. */
  private checkPadded(padded: number): void {
    if (padded === 0 || 2 * padded >= this.count || this.options.series) return;
    const share = padded / this.count < 0.01 ? "under 1%" : `${Math.round((100 * padded) / this.count)}%`;
    throw inputError(
      `${share} of the items of ${this.path} end in blanks or NaN, which may be padding or missing values`,
      "If those are shorter series, add --series. Else fill the blanks, and add --no-series to keep any NaN.",
    );
  }
}

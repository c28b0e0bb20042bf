import {
  type Area,
  around,
  divide,
  intersect,
  pairsDone,
  pairsIn,
  type Rectangle,
  type Shape,
  trim,
} from "./geometry.js";

const BUCKETS = 256;

/** The cells of a matrix that no tile covers yet, as disjoint rectangles. */
export class Region {
  /** Rectangles by the stretch of rows that they lie in, so that an operation looks at few of them. */
  readonly #buckets: Rectangle[][] = [];
  readonly #height: number;

  constructor(
    rows: number,
    columns: number,
    readonly shape: Shape,
  ) {
    this.#height = Math.max(1024, Math.ceil(rows / BUCKETS));
    for (let row = 0; row < rows; row += this.#height) {
      this.#buckets.push(this.#kept([{ row, column: 0, rows: Math.min(this.#height, rows - row), columns }]));
    }
  }

  /** The parts of `rectangle` that are in the region. */
  within(rectangle: Rectangle): Rectangle[] {
    const near = this.#near(rectangle).flatMap((index) => this.#buckets[index]);
    return this.#kept(near.flatMap((own) => intersect(own, rectangle) ?? []));
  }

  /** Removes the area if every cell of it is in the region, and says whether it did. */
  claim(area: Area): boolean {
    const { finished } = divide(area);
    const free = finished
      .flatMap((part) => this.within(part))
      .reduce((sum, part) => sum + pairsIn(part, this.shape), 0);
    if (free !== pairsDone(area, this.shape)) return false;
    for (const part of finished) this.#remove(part);
    return true;
  }

  get isEmpty(): boolean {
    return this.#buckets.every((bucket) => bucket.length === 0);
  }

  /** The whole region, with rectangles joined where one continues another downwards. */
  rectangles(): Rectangle[] {
    const joined: Rectangle[] = [];
    const byBottom = new Map<string, Rectangle>();
    for (const next of this.#buckets.flat().sort((a, b) => a.row - b.row)) {
      const right = next.column + next.columns;
      const above = byBottom.get(`${next.row} ${right}`);
      const continues = above && trim({ ...above, row: next.row, rows: next.rows }, this.shape)?.column === next.column;
      const rectangle = continues ? above : { ...next, rows: 0 };
      if (!continues) joined.push(rectangle);
      rectangle.rows += next.rows;
      byBottom.set(`${next.row + next.rows} ${right}`, rectangle);
    }
    return joined;
  }

  #remove(rectangle: Rectangle): void {
    for (const index of this.#near(rectangle)) {
      this.#buckets[index] = this.#buckets[index].flatMap((own) => {
        const common = intersect(own, rectangle);
        return common ? this.#kept(around(own, common)) : own;
      });
    }
  }

  #near({ row, rows }: Rectangle): number[] {
    const first = Math.floor(row / this.#height);
    const last = Math.min(Math.floor((row + rows - 1) / this.#height), this.#buckets.length - 1);
    return Array.from({ length: last - first + 1 }, (_, step) => first + step);
  }

  #kept(rectangles: Rectangle[]): Rectangle[] {
    return rectangles.flatMap((rectangle) => trim(rectangle, this.shape) ?? []);
  }
}

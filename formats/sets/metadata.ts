import type { Metadata } from "../items.js";
import { detach } from "../text.js";

/** Collects some of a table's columns, row by row. Unnamed columns are left out, and a repeated name gets a number. */
export class MetadataColumns {
  private readonly columns = new Map<string, { index: number; values: string[] }>();

  constructor(names: string[], indexes: number[]) {
    for (const index of indexes) {
      const name = this.columns.has(names[index]) ? `${names[index]} (${index + 1})` : names[index];
      if (name !== "") this.columns.set(name, { index, values: [] });
    }
  }

  add(cells: string[]): void {
    for (const { index, values } of this.columns.values()) values.push(detach(cells[index]));
  }

  finish(): Metadata {
    return Object.fromEntries([...this.columns].map(([name, { values }]) => [name, values]));
  }
}

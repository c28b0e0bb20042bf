/** So few items need no order among themselves. */
const LEAF = 16;
const SAMPLE = 64;
/** Stands for a key that is NaN, so that such items come to lie together. */
const APART = 1e300;

/**
 * Puts items with like keys next to each other, as the leaves of a k-d tree. Items move only within their run of `order`,
 * whose places have equal `runOf`. The tree's cuts fall on multiples of powers of two, as the edges of tiles do.
 */
export function orderByKeys(
  order: Uint32Array,
  { keys, size }: { keys: Float64Array; size: number },
  runOf: (item: number) => number = () => 0,
): Uint32Array {
  const tree = new KeyTree(order, keys, size);
  for (let start = 0, end = 1; start < order.length; start = end++) {
    while (end < order.length && runOf(order[end]) === runOf(order[start])) end++;
    tree.arrange(start, end);
  }
  return tree.items;
}

class KeyTree {
  readonly items: Uint32Array;
  /** They move with their items, so that every pass reads memory in order. */
  readonly #keys: Float64Array;
  readonly #size: number;

  constructor(order: Uint32Array, keys: Float64Array, size: number) {
    this.items = order.slice();
    this.#size = size;
    this.#keys = new Float64Array(order.length * size);
    for (let at = 0; at < order.length; at++) {
      for (let key = 0; key < size; key++) {
        const value = keys[order[at] * size + key];
        this.#keys[at * size + key] = Number.isNaN(value) ? APART : value;
      }
    }
  }

  arrange(start: number, end: number): void {
    if (end - start <= LEAF) return;
    const key = this.#widest(start, end, SAMPLE) ?? this.#widest(start, end, end - start);
    if (key === undefined) return;
    const bit = 31 - Math.clz32(start ^ (end - 1));
    const cut = ((end - 1) >> bit) << bit;
    this.#select(start, end - 1, cut, key);
    this.arrange(start, cut);
    this.arrange(cut, end);
  }

  /** The key in which a sample of these items differs most. Undefined if it differs in none. */
  #widest(start: number, end: number, sample: number): number | undefined {
    const [keys, size] = [this.#keys, this.#size];
    const step = Math.ceil((end - start) / sample) * size;
    let widest: number | undefined;
    let most = 0;
    for (let key = 0; key < size; key++) {
      let least = keys[start * size + key];
      let greatest = least;
      for (let at = start * size + key; at < end * size; at += step) {
        if (keys[at] < least) least = keys[at];
        if (keys[at] > greatest) greatest = keys[at];
      }
      if (greatest - least <= most) continue;
      widest = key;
      most = greatest - least;
    }
    return widest;
  }

  /** Hoare's selection: afterwards no item before `cut` has a greater key than one from there on. */
  #select(first: number, last: number, cut: number, key: number): void {
    const [keys, size] = [this.#keys, this.#size];
    for (let low = first, high = last, turn = 1; low < high; turn++) {
      // The pivot's place wanders, so that no usual order of the input makes this quadratic.
      const pivot = keys[(low + Math.floor(((turn * 0.618033989) % 1) * (high - low))) * size + key];
      let left = low;
      let right = high;
      while (left <= right) {
        while (keys[left * size + key] < pivot) left++;
        while (keys[right * size + key] > pivot) right--;
        if (left <= right) this.#swap(left++, right--);
      }
      if (right < cut) low = left;
      if (cut < left) high = right;
    }
  }

  #swap(a: number, b: number): void {
    const { items } = this;
    const keys = this.#keys;
    const size = this.#size;
    const item = items[a];
    items[a] = items[b];
    items[b] = item;
    for (let key = 0; key < size; key++) {
      const value = keys[a * size + key];
      keys[a * size + key] = keys[b * size + key];
      keys[b * size + key] = value;
    }
  }
}

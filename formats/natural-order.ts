/** Sorts names so that `s2` comes before `s10` and letter case matters last. No locale has a say. */
export function sortNaturally<T>(entries: readonly T[], nameOf: (entry: T) => string): T[] {
  return entries
    .map((entry) => ({ entry, name: nameOf(entry), key: keyOf(nameOf(entry)) }))
    .sort((a, b) => compare(a.key, b.key) || compare(a.name, b.name))
    .map(({ entry }) => entry);
}

/** Each run of digits becomes its length and then its digits, so plain comparison orders it by value. */
function keyOf(name: string): string {
  return name
    .normalize("NFD")
    .toLowerCase()
    .replace(/0*(\d+)/g, (_, digits: string) => `0${String.fromCharCode(digits.length)}${digits}`);
}

function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

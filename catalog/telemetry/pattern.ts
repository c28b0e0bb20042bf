// In a pattern, `*` stands for any run of characters, slashes included. Nothing else is special.

export function matcherOf(patterns: string[]): (name: string) => boolean {
  const split = patterns.map((pattern) => pattern.split("*"));
  return (name) => split.some((parts) => matches(parts, name));
}

function matches(parts: string[], name: string): boolean {
  if (parts.length === 1) return name === parts[0];
  const last = parts[parts.length - 1];
  if (!name.startsWith(parts[0]) || !name.endsWith(last)) return false;
  let at = parts[0].length;
  for (const part of parts.slice(1, -1)) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return at <= name.length - last.length;
}

/** The same pattern for SQL's LIKE. */
export function likeOf(pattern: string): string {
  return pattern.replace(/[\\%_]/g, "\\$&").replace(/\*+/g, "%");
}

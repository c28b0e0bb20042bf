import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.js";

export const PAGES = [
  "README.md",
  ...readdirSync(packagePath("docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export const textOf = (page) => readFileSync(packagePath(page), "utf8");

export function blocksOf(page, language) {
  const blocks = [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)];
  return blocks.filter(([, named]) => named === language).map(([, , code]) => code);
}

/** The blocks that a reader would paste into a shell to use pairgrid. */
export const examplesOf = (page) => blocksOf(page, "sh").filter((code) => /(^|\$\()pairgrid /m.test(code));

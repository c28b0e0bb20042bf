import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile, Plugin } from "esbuild";

/** zod's namespace drags in its messages in every language, which is most of its size. */
export const englishZod: Plugin = {
  name: "english-zod",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: `export { default as en } from "./en.js";`,
    }));
  },
};

/** Where there is no `navigator`, as in Node 20, pg makes a `Response` to tell its platform, which loads all of fetch. */
export const pgOnNode: Plugin = {
  name: "pg-on-node",
  setup(bundler) {
    bundler.onLoad({ filter: /pg\/lib\/stream\.js$/ }, ({ path }) => ({
      contents: `const navigator = { userAgent: "Node.js" };\n${readFileSync(path, "utf8")}`,
    }));
  },
};

/** jschardet guesses a text's language once it has settled the encoding, and unpacks 23 MB of models to do so. */
export const encodingsOnly: Plugin = {
  name: "encodings-only",
  setup(bundler) {
    bundler.onLoad({ filter: /jschardet\/build\/pipeline\/language\.js$/ }, () => ({
      contents: "export const fillLanguages = (_, results) => results;",
    }));
  },
};

/** The licences of the packages whose code is in these bundles. */
export function licences(metafiles: Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  return [...folders]
    .sort()
    .map((folder) => {
      const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
      return [`${name} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), "utf8"))].join("\n\n");
    })
    .join("\n\n");
}

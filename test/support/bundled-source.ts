// Vitest would pass the source's thousand modules to each test file one by one, in a form that runs at half the speed. So
// they are bundled once, as for the library, and Node loads them. A test that replaces modules gets the source itself.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { isWithin, packagePath } from "../../common/paths.js";
import { LIBRARY } from "../../scripts/build/library.js";
import { findSources } from "../../scripts/build/sources.js";

export const BUNDLES = /\/\.cache\/source-\w+\//;

export async function bundledSource() {
  const tests = findSources(["test"], ".ts").map((file) => ({ file, text: readFileSync(file, "utf8") }));
  const served = new Set(tests.filter(({ text }) => !/\bvi\.(mock|resetModules)\(/.test(text)).map(({ file }) => file));
  const imported = tests.flatMap(({ file, text }) =>
    [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)].flatMap(([, path]) => sourceOf(path, file) ?? []),
  );
  mkdirSync(packagePath(".cache"), { recursive: true });
  const outdir = mkdtempSync(packagePath(".cache", "source-"));
  process.on("exit", () => rmSync(outdir, { recursive: true, force: true }));
  await build({
    ...LIBRARY,
    entryPoints: [...new Set(imported)],
    outbase: packagePath(),
    outdir,
    define: { ...LIBRARY.define, "import.meta.url": JSON.stringify(pathToFileURL(packagePath("common", "paths.ts"))) },
    minifyWhitespace: false,
    minifySyntax: false,
    lineLimit: 0,
  });
  return {
    name: "bundled-source",
    enforce: "pre",
    resolveId(path, importer) {
      const source = served.has(importer) ? sourceOf(path, importer) : undefined;
      return source && join(outdir, relative(packagePath(), source).replace(/\.ts$/, ".js"));
    },
  } as const;
}

function sourceOf(path, importer) {
  const file = resolve(dirname(importer), path).replace(/\.js$/, ".ts");
  const isSource = path.startsWith(".") && file.endsWith(".ts") && !isWithin(packagePath("test"), file);
  return isSource && existsSync(file) ? file : undefined;
}

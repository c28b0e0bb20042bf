import { rm } from "node:fs/promises";
import { build, type Metafile } from "esbuild";
import { packagePath } from "../../common/paths.js";

/** The page becomes `dist/portal/`, with all that it loads. */
export async function buildPortal(): Promise<Metafile> {
  const outdir = packagePath("dist", "portal");
  await rm(outdir, { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints: ["main.tsx", "style.css", "icon.svg"].map((name) => packagePath("portal", "web", name)),
    outdir,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: "es2022",
    loader: { ".svg": "copy" },
    logLevel: "warning",
    metafile: true,
  });
  return metafile;
}

import { writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { chromium, type Page } from "playwright-core";
import { packagePath } from "../../../common/paths.js";
import { formatCount } from "../../../common/units.js";
import { importTable, openWorkspace, type Workspace } from "../../../index.js";
import { checkAgreement, hammingRow } from "../answers.js";
import type { Bench } from "../bench.js";
import { type BenchCase, figure, seconds } from "../case.js";
import { Random, writeBits, writeFiles } from "../data.js";
import { timeRun } from "../ours.js";
import { program } from "../peers.js";
import { withPostgres } from "../postgres.js";

const BITS = 64;
const PICTURES = 60;
const PICTURE_SIDE = 128;
const LOADS = 3;
const PATIENCE_MS = 60_000;
const TAB_OPENING_MS = 1500;
const METHOD = `From the start of navigation in an open tab of headless Chromium, on the same cores and with an empty cache, until the records are laid out or the pictures in the window have loaded; the median of ${LOADS} loads, of which the first is the first that the portal serves.`;

export const cases: BenchCase[] = [
  { name: "portal", summary: "the portal's heat map and collection pages, in Chromium", order: 310, run: portal },
];

interface View {
  work: string;
  /** The catalog's URL, or "" for the embedded one. */
  databaseUrl: string;
  path: string;
  /** Selects the images that the page is for. */
  pictures: string;
  /** What the page shows before those images have loaded, if that is of use. */
  before?: string;
  method: string;
  /** Throws if the page is wrong. */
  check(page: Page): Promise<void>;
}

/** Seconds. */
interface Shown {
  drawn: number;
  loaded: number;
}

async function portal(bench: Bench): Promise<void> {
  const browserPath = await program("chromium");
  await heatMap(bench, browserPath);
  await withPostgres((url) => collection(bench, browserPath, url));
}

async function heatMap(bench: Bench, browserPath: string): Promise<void> {
  const count = bench.scaled(60_000, 100);
  const items = await writeBits(bench.path("items.npy"), count, BITS);
  await timeRun(bench, ["items.npy", "--using", "hamming", "--name", "codes"]);
  await timeView(bench, browserPath, {
    work: `portal: the heat map of ${figure(count)} × ${figure(count)}`,
    databaseUrl: "",
    path: "/matrices/codes",
    pictures: ".field-of-cells img",
    method: "The dense Hamming matrix has just been computed, and a large one is drawn from a sample of its tiles.",
    async check(page) {
      await page.getByAltText(`Rows 0 to ${count - 1}, columns 0 to ${count - 1}`).waitFor();
      await page.goto(`${page.url()}?row=${count - 1}&column=1`);
      const shown = Number(await page.locator("output").textContent());
      checkAgreement("a cell", [shown], [hammingRow(items, BITS / 8, count - 1)[1]]);
    },
  });
}

async function collection(bench: Bench, browserPath: string, databaseUrl: string): Promise<void> {
  const count = bench.scaled(1_000_000, 1000);
  const workspace = await openWorkspace({ home: bench.path(".pairgrid"), databaseUrl });
  await fill(bench, workspace, count).finally(() => workspace.close());
  await timeView(bench, browserPath, {
    work: `portal: a collection of ${formatCount(count, "record")}`,
    databaseUrl,
    path: "/collections/scans",
    pictures: ".tile img",
    before: "its first page of records",
    method: `The collection is on a server catalog: ${PICTURES} imported pictures, whose records are repeated in SQL. The page counts them after it shows.`,
    check: (page) => page.getByText(`1–${PICTURES} of ${figure(count)}`).waitFor(),
  });
}

async function fill(bench: Bench, workspace: Workspace, count: number): Promise<void> {
  const random = new Random("pictures");
  const header = Buffer.from(`P5 ${PICTURE_SIDE} ${PICTURE_SIDE} 255\n`);
  const files = await writeFiles(bench.path("pictures"), PICTURES, ".pgm", () =>
    Buffer.concat([header, random.bytes(PICTURE_SIDE ** 2)]),
  );
  const table = bench.path("table.csv");
  const rows = files.map((file, n) => `r${n},pictures/${file.split("/").at(-1)},s${n},${n}\n`);
  await writeFile(table, `id,file,subject,shot\n${rows.join("")}`);
  await importTable(workspace, { collection: "scans", table });
  const catalog = await workspace.catalog();
  await catalog.query(
    `INSERT INTO collections.scans (id, file, subject, shot, sha256, file_size, file_extension, batch)
     SELECT 'r' || n, file, 's' || n % 5000, shot, sha256, file_size, file_extension, batch
     FROM generate_series(${PICTURES}, ${count - 1}) n JOIN collections.scans ON shot = n % ${PICTURES}`,
  );
  await catalog.query("ANALYZE collections.scans");
}

async function timeView(bench: Bench, executablePath: string, view: View): Promise<void> {
  const server = execa(process.execPath, [packagePath("dist", "pairgrid.main.js"), "serve", "--port", "0"], {
    cwd: bench.folder,
    env: {
      PAIRGRID_HOME: bench.path(".pairgrid"),
      PAIRGRID_DATABASE_URL: view.databaseUrl,
      XDG_CONFIG_HOME: bench.folder,
    },
    reject: false,
  });
  try {
    const { value: address } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    if (!address) throw new Error((await server).stderr);
    const url = Object.assign(new URL(address), { pathname: view.path }).href;
    const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
    const times: Shown[] = [];
    try {
      for (let load = 0; load < LOADS; load++) {
        const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
        await page.waitForTimeout(TAB_OPENING_MS);
        await page.goto(url, { waitUntil: "commit" });
        times.push(await secondsUntilShown(page, view.pictures));
        await view.check(page);
        await page.close();
      }
    } finally {
      await browser.close();
    }
    const report = (work: string, stage: keyof Shown): void => {
      const median = times.map((time) => time[stage]).sort((a, b) => a - b)[Math.floor(LOADS / 2)];
      const ours = `${seconds(median)} (first load ${seconds(times[0][stage])})`;
      bench.report({ work, ours, target: "< 1 s", met: median < 1, method: `${METHOD} ${view.method}` });
    };
    if (view.before) report(`${view.work}, ${view.before}`, "drawn");
    report(view.before ? `${view.work}, with thumbnails` : view.work, "loaded");
  } finally {
    server.kill();
    await server;
  }
}

/** By the page's own clock, which starts with its navigation. */
function secondsUntilShown(page: Page, pictures: string): Promise<Shown> {
  return page.evaluate<Shown>(`(async () => {
    let drawn;
    while (performance.now() < ${PATIENCE_MS}) {
      const seen = [...document.querySelectorAll("${pictures}")].filter((image) => image.y < innerHeight);
      const now = performance.now() / 1000;
      if (seen.length > 0) drawn ??= now;
      if (drawn && seen.every((image) => image.complete && image.naturalWidth > 0)) return { drawn, loaded: now };
      await new Promise(requestAnimationFrame);
    }
    throw new Error("the page shows no pictures: " + document.body.innerText);
  })()`);
}

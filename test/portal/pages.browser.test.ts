import { readFileSync, rmSync } from "node:fs";
import sharp from "sharp";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deleteData, importTable, pushTelemetry, queryRecords, run, selectSet } from "../../index.js";
import { PATIENCE, useBrowser } from "./browser.js";
import { distanceOf, IDS, MARKUP, MISFILED, openLab } from "./lab.js";

let lab;
beforeAll(async () => {
  lab = await openLab();
  await run(lab.workspace, { a: "faces", using: "euclidean", name: "m" });
  await run(lab.workspace, { a: "faces", using: "euclidean", name: "near", topK: 3 });
});
const openPage = useBrowser(() => lab);
afterAll(() => lab?.close());

let page, see, press, follow, field, card, state, agree;
async function open(role, path) {
  ({ page, see, press, follow, field, card, state, agree } = await openPage(role, path));
}

const rowsOf = async (name, where) => (await queryRecords(lab.workspace, { name, where })).rows;

test("without a token the page asks for one, and keeps it out of the address", async () => {
  await open(undefined, "/collections");
  await field("Token").fill("wrong");
  await press("Sign in");
  await see("the token is not valid");
  await field("Token").fill(lab.url);
  await press("Sign in");
  await follow("faces");
  await see("1–18 of 18");
  expect(page.url()).toBe(`${lab.origin}/collections/faces`);
  await press("Sign out");
  await field("Token").waitFor();
  expect((await page.reload()).status()).toBe(401);
});

test("a heat map zooms to one cell and shows that pair", async () => {
  await open("viewer", "/matrices/m");
  const map = page.locator(".field-of-cells");
  const shows = (text) => map.getByAltText(text).waitFor();
  await shows("Rows 0 to 17, columns 0 to 17");
  const { width } = await map.boundingBox();
  await map.click({ position: { x: (width * 13.5) / 18, y: (width * 4.5) / 18 } });
  await shows("Rows 0 to 9, columns 8 to 17");
  await page.keyboard.press("ArrowRight");
  await see(IDS[14], card("Pair"));
  for (const window of [
    "Rows 2 to 6, columns 12 to 16",
    "Rows 3 to 5, columns 13 to 15",
    "Rows 4 to 5, columns 14 to 15",
    "Rows 4 to 4, columns 14 to 14",
  ]) {
    await page.keyboard.press("+");
    await shows(window);
  }
  await page.reload();
  await shows("Rows 4 to 4, columns 14 to 14");
  expect(Number(await page.locator("output").textContent())).toBeCloseTo(distanceOf(IDS[4], IDS[14]), 3);
  for (const id of [IDS[4], IDS[14]]) await card("Pair").getByAltText(id).waitFor();

  await press("Whole");
  await shows("Rows 0 to 17, columns 0 to 17");
  const { x, y } = await map.boundingBox();
  await page.mouse.move(x + (width * 1.5) / 18, y + (width * 2.5) / 18);
  await page.mouse.down();
  await page.mouse.move(x + (width * 6.5) / 18, y + (width * 5.5) / 18);
  await page.mouse.up();
  await shows("Rows 2 to 5, columns 1 to 6");
  const [download] = await Promise.all([page.waitForEvent("download"), follow("csv")]);
  expect([download.suggestedFilename(), await download.failure()]).toEqual(["m.csv", null]);
});

test("a drag round a cluster in a sampled heat map opens that cluster", async () => {
  const isMember = (item) => item >= 2790 && item < 2830;
  const a = lab.write(
    "line.csv",
    ["x", ...Array.from({ length: 4100 }, (_, item) => Number(isMember(item)))].join("\n"),
  );
  await run(lab.workspace, { a, using: "euclidean", name: "line" });
  await open("viewer", "/matrices/line");
  await see("This is drawn from a few patches");
  const map = page.locator(".field-of-cells");
  const png = Buffer.from((await map.locator("img").getAttribute("src")).split(",")[1], "base64");
  const { data, info } = await sharp(png).extractChannel(1).raw().toBuffer({ resolveWithObject: true });
  const band = [...data.subarray(0, info.width).keys()].filter((pixel) => data[pixel] !== data[0]);
  expect(band).toHaveLength(40);
  const { x, y, width } = await map.boundingBox();
  const [from, to] = [band[0], band.at(-1)].map((pixel) => (width * (pixel + 0.5)) / info.width);
  await page.mouse.move(x + from, y + from);
  await page.mouse.down();
  await page.mouse.move(x + to, y + to);
  await page.mouse.up();
  await map.getByAltText("Rows 2790 to 2829, columns 2790 to 2829").waitFor();
});

test("a selection is filtered, saved and transformed", async () => {
  await open("curator", "/collections/faces");
  await field("Value").fill("bob");
  await field("Save these as").fill("early-bob");
  await press("Save set");
  await see("what you entered in “Value” has not taken effect");
  await press("Add filter");
  await see("1–6 of 6");
  await field("SQL condition").fill("shot < 'four'");
  await press("Apply");
  await see('"four" is not a whole number');
  await field("SQL condition").fill("shoot < 4");
  await press("Apply");
  await see('column "shoot" does not exist');
  await field("SQL condition").fill("shot < 4");
  await press("Apply");
  await see("1–4 of 4");
  await expect.poll(() => page.getByAltText("bob-3.pgm").evaluate((image) => image.naturalWidth), PATIENCE).toBe(8);
  await press("Save set");
  await see("A saved set of 4 members");
  expect((await rowsOf("early-bob")).map(({ id }) => id)).toEqual(IDS.slice(6, 10));

  await follow("Transform");
  await field("Function").selectOption("resize");
  await field("width").fill("4");
  await field("Name of the new set").fill("small-bob");
  await press("Transform");
  await follow("small-bob");
  await expect.poll(() => page.getByAltText("bob-3.pgm").evaluate((image) => image.naturalWidth), PATIENCE).toBe(4);
  await page.getByAltText("bob-3.pgm").click();
  await see("small-bob", card("Descendants"));
  await follow("set small-bob");
  await press("Delete");
  await see("Delete the set small-bob, with its 4 members?");
  await deleteData(lab.workspace, { name: "small-bob", yes: true });
  await selectSet(lab.workspace, { name: "small-bob", from: "faces", where: "shot = 0" });
  await agree("Delete the set small-bob, with its 4 members?", "Delete it");
  await see("small-bob has been replaced by another of that name");
  await see("A saved set of 3 members");
  await press("Delete");
  await agree("Delete the set small-bob, with its 3 members?", "Delete it");
  await see("early-bob", card("Saved sets"));
  await expect(rowsOf("small-bob")).rejects.toThrow("there is no collection or set");
});

test("a validator checks every record by keyboard, the suspect first", async () => {
  await open("validator", "/validation/faces");
  const current = card("The record to check");
  const key = async (id, pressed) => {
    await current.getByRole("heading", { name: id }).waitFor();
    await page.keyboard.press(pressed);
  };
  await see("scores closer to cy");
  await see("ann-4.pgm", card("Earlier records of ann"));
  await see("cy-0.pgm", card("Records of cy"));
  await key(MISFILED, "1");
  await key("ann-0.pgm", "v");
  await key("ann-1.pgm", "ArrowLeft");
  await key("ann-0.pgm", "p");
  await page.getByLabel("What is wrong").pressSequentially("very blurred 1");
  await page.keyboard.press("Enter");
  await key("ann-1.pgm", "ArrowRight");

  // An earlier verdict that is still on its way would be the one that is lost.
  await page.getByText("saving…").waitFor({ state: "hidden" });
  await page.route("**/validate", (route) => route.abort(), { times: 1 });
  await key("ann-2.pgm", "v");
  await see("ann-2.pgm was not saved");
  await key("ann-3.pgm", "ArrowLeft");
  for (const id of IDS.slice(2).filter((each) => each !== MISFILED)) await key(id, "v");
  await see("with 1 record skipped");
  await press("Go through those");
  await key("ann-1.pgm", "v");
  await see("Every record has been checked.");
  await page.reload();
  await see("Every record has been checked.");
  await page.keyboard.press("ArrowLeft");
  await key("ann-1.pgm", "3");
  await see("Every record has been checked.");

  const problems = await rowsOf("faces", "state <> 'validated' OR validated_by <> 'the-validator'");
  expect(problems.map(({ id, problem }) => [id, problem])).toEqual([
    ["ann-0.pgm", "very blurred 1"],
    ["ann-1.pgm", "duplicate"],
    [MISFILED, "wrong subject"],
  ]);
});

test("a curator samples, edits, enrolls a batch and backs one out", async () => {
  const lines = ["s1", "s2", "s3"].map((id) => `${id},old`);
  const table = lab.write("sites.csv", ["id,town", ...lines].join("\n"));
  await importTable(lab.workspace, { collection: "sites", table });
  await lab.json(["validate", "sites"]);
  await open("curator", "/curation/sites");
  await field("How many").fill("2");
  await press("Draw");
  await page.locator(".tile").first().waitFor();
  expect(await page.locator(".tile").count()).toBe(2);
  await page.locator(".tile").first().click();
  await field("town").fill("new");
  await press("Save");
  await see("town: old → new", card("History"));
  await see("the-curator", card("History"));
  await page.goBack();
  await press("Enroll");
  await agree("Enroll 3 validated records of batch 2 of sites?", "Enroll them");
  await see("Enrolled 3 records");
  await card("Batches").locator("td:nth-child(7)", { hasText: "3" }).waitFor();
  await press("Back out");
  await agree("Among them are 3 enrolled", "Delete them");
  await see("Deleted 3 records.");
  expect(await rowsOf("sites")).toEqual([]);
  await follow("Activity");
  await see("back out batch", card("Actions"));
});

test("a run is started with an uploaded function, and watched to its end", async () => {
  const code = `import { existsSync } from "node:fs";
    export async function compare(a, b, { times }) {
      while (a[0] > 20 && !existsSync(${JSON.stringify(lab.path("go"))})) await new Promise((go) => setTimeout(go, 50));
      if (a[0] === 24 || b[0] === 24) throw new Error("unreadable");
      return times * Math.abs(a[0] - b[0]);
    }`;
  lab.write("points.csv", ["id,x", ...Array.from({ length: 24 }, (_, at) => `p${at + 1},${at + 1}`)].join("\n"));
  await open("admin", "/runs");
  await follow("Start a run");
  await field("Rows").fill("points.csv");
  await field("Function").selectOption("my own…");
  const upload = async () => {
    await page.getByLabel("Upload").setInputFiles(lab.write("gap.mjs", code));
    await expect.poll(() => field("What to run").inputValue(), PATIENCE).toMatch(/gap\.mjs$/);
  };
  await upload();
  await page.getByLabel("Upload").setInputFiles(lab.write("empty.mjs", ""));
  await see('"empty.mjs" is empty');
  expect(await field("What to run").inputValue()).toBe("");
  await upload();
  await field("Parameters").fill("times = 10");
  await field("Seconds a call may take").fill("600");
  await field("Keep each row's closest").fill("0");
  await press("Start");
  await see("“Keep each row's closest”: it must be at least 1");
  await field("Keep each row's closest").fill("");
  await field("Name").fill("watched");
  await press("Start");
  await state("running");
  await card("Distribution tree")
    .locator("svg text", { hasText: /\/master\/\w+$/ })
    .waitFor();
  await see("busy cores", card("Workers and evictions"));
  const picture = () => page.getByAltText("The matrix so far").getAttribute("src");
  const unfinished = await picture();
  const other = await openPage("viewer", "/matrices/watched?row=22&column=20");
  await other.see("It has not been computed yet.");
  lab.write("go", "");
  await other.page.locator("output", { hasText: /^20$/ }).waitFor();
  await other.see("No value for 47 failed cells.");
  const [download] = await Promise.all([other.page.waitForEvent("download"), other.follow("csv")]);
  expect(download.suggestedFilename()).toBe("watched.47-failed.csv");
  await state("done with failures");
  await page
    .locator(".figures")
    .getByText(String(23 * 23))
    .waitFor();
  await card("Failures").getByRole("cell", { name: "p24", exact: true }).waitFor();
  await expect.poll(picture, PATIENCE).not.toBe(unfinished);
  await follow("Change and start again");
  await expect.poll(() => page.locator("textarea").inputValue(), PATIENCE).toBe("times=10");
  expect(await field("Seconds a call may take").inputValue()).toBe("600");
  await follow("Matrices");
  await see("47 failed", page.getByRole("row", { name: "watched" }));
  await follow("Activity");
  await see("done with failures", page.getByRole("row", { name: "47 cells failed" }));
});

test("an unfinished run of a random function says that it is restricted, is unticked in Quality, and resumes", async () => {
  const table = lab.write("private.csv", ["file,subject", ...IDS.slice(3, 9).map((id) => `${id},${id[0]}`)].join("\n"));
  await importTable(lab.workspace, { collection: "private", table, restricted: true });
  const code = `import { existsSync } from "node:fs";
    let calls = 0;
    export async function compare() {
      for (calls++; calls > 24 && existsSync(${JSON.stringify(lab.write("held", ""))}); ) await new Promise((go) => setTimeout(go, 50));
      return Math.random();
    }`;
  const stop = new AbortController();
  const onProgress = ({ cells }) => cells.value > 0 && stop.abort();
  const options = { using: lab.write("dice.mjs", code), workers: 1, cores: 1, signal: stop.signal, onProgress };
  expect(await run(lab.workspace, { ...options, a: "private", name: "dice" })).toMatchObject({ state: "interrupted" });
  rmSync(lab.path("held"));

  await open("admin", "/collections/private");
  await state("restricted");
  await follow("Matrices");
  await see("restricted", page.getByRole("row", { name: /^dice / }));
  expect(await page.locator('[data-state="restricted"]').count()).toBe(1);
  await page.goto(`${lab.origin}/quality?matrix=m&matrix=dice`);
  await see("dice: It is made from restricted data");
  await see("dice", page.getByRole("alert"));
  await field("dice").click();
  await card("Figures").waitFor();
  expect([new URL(page.url()).search, await field("dice").count()]).toEqual(["?matrix=m", 0]);

  await page.goto(`${lab.origin}/runs/dice`);
  await press("Resume");
  await see("the function is not the one that began dice");
  await field("The function is random").check();
  await press("Resume");
  await state("done");
  await follow("Open the matrix");
  const [download] = await Promise.all([page.waitForEvent("download"), follow("csv")]);
  expect(download.suggestedFilename()).toBe("dice.restricted.csv");
});

const closestTo = (id, count) =>
  IDS.filter((other) => other !== id)
    .sort((a, b) => distanceOf(id, a) - distanceOf(id, b))
    .slice(0, count);
const namesIn = (within) => within.locator(".tile strong").allTextContents();

test("a top-k matrix opens on its items, whose neighbours lead on", async () => {
  await open("viewer", "/matrices/near");
  await see("It keeps only each row's 3 closest.");
  await field("An id, or part of one").fill("ANN-5");
  await press("Find");
  await expect.poll(() => namesIn(card("Pick an item")), PATIENCE).toEqual([MISFILED]);
  await page.getByAltText(MISFILED).click();
  await expect.poll(() => namesIn(card(`Closest to ${MISFILED}`)), PATIENCE).toEqual(closestTo(MISFILED, 3));
  const [next] = closestTo(MISFILED, 1);
  await page.getByAltText(next).click();
  await expect.poll(() => namesIn(card(`Closest to ${next}`)), PATIENCE).toEqual(closestTo(next, 3));
  await follow("Rows");
  await page.locator("td.number a").first().click();
  expect(Number(await page.locator("output").textContent())).toBeCloseTo(distanceOf(next, closestTo(next, 1)[0]), 3);
  await page.goto(`${lab.origin}/matrices/near?row=2&column=2`);
  await see("An item is not its own neighbour");
});

test("a matrix is clustered, drawn in that order, and made a tree", async () => {
  await open("curator", "/matrices/m?view=clusters");
  await field("At least as close as").fill("200");
  await press("Cluster");
  await see("3 clusters");
  await page.locator(".tile", { hasText: "7 items" }).getByRole("link").click();
  await see("representative");
  const members = [MISFILED, ...IDS.slice(12)];
  await expect.poll(async () => (await namesIn(page)).sort(), PATIENCE).toEqual(members);
  await follow("Heat map in this order");
  await page.locator(".field-of-cells").waitFor();
  await page.goto(`${page.url()}&rows=0-7&columns=6-9&row=0&column=8`);
  const down = page.locator(".labelled .ticks.down span");
  await expect.poll(async () => (await down.allTextContents()).sort(), PATIENCE).toEqual(members);
  const [row, column] = [
    await down.first().textContent(),
    await page.locator(".ticks.across span").last().textContent(),
  ];
  expect(Number(await page.locator("output").textContent())).toBeCloseTo(distanceOf(row, column), 3);
  expect(await page.locator(".values span").nth(2).textContent()).toBe(
    `≈${Number(distanceOf(row, column).toPrecision(3))}`,
  );

  await follow("Tree");
  await press("Build a tree");
  await see("18 items");
  const leaves = await page.locator(".tree text").allTextContents();
  const places = members.map((id) => leaves.indexOf(id));
  expect([leaves.length, Math.max(...places) - Math.min(...places)]).toEqual([18, 6]);
  const [download] = await Promise.all([page.waitForEvent("download"), follow("Newick")]);
  expect(readFileSync(await download.path(), "utf8")).toMatch(/^\(.*ann-5\.pgm:.*\);\n$/);
});

test("an edited query is not saved as if it had been run, and advice names the page's own fields", async () => {
  await open("curator", `/sql?sql=${encodeURIComponent("SELECT * FROM faces")}`);
  await field("Save these as").fill("edited");
  await page.locator("textarea").fill("SELECT * FROM faces WHERE shot = 1");
  await press("Save set");
  await see("what you entered in “Query” has not taken effect");
  await press("Run");
  await see("1–3 of 3");
  await page.goto(`${lab.origin}/matrices/near?view=tree`);
  await press("Build a tree");
  await see("“Where there is no value”", page.getByRole("alert"));
  expect(await page.getByRole("alert").textContent()).not.toContain("--fill");
});

test("each of a cell's values can be shown, an infinity too", async () => {
  const using = lab.write("two.mjs", "export const compare = (a, b) => [Math.abs(a[0] - b[0]), a[0] / b[0]];");
  const a = lab.write("three.csv", "id,x\np,0\nq,1\nr,3\n");
  await run(lab.workspace, { a, using, name: "two", values: ["gap", "ratio"] });
  await open("viewer", "/matrices/two?rows=1-2&row=1&column=2");
  const cells = () => page.locator(".values span").allTextContents();
  await expect.poll(cells, PATIENCE).toEqual(["1", "0", "2"]);
  await field("Value").selectOption("ratio");
  await expect.poll(cells, PATIENCE).toEqual(["∞", "1", "≈0.333"]);
  await page.locator("output", { hasText: "0.33333" }).waitFor();
});

test("a plot shows the points or their band, over a range that its address keeps", async () => {
  const start = Date.now() - 6 * 3_600_000;
  const update = (source, seconds, celsius) => ({ source, time: start + 1000 * seconds, fields: { celsius } });
  const freezer = Array.from({ length: 5000 }, (_, at) => update("freezer", at, at === 2500 ? -20 : -80));
  await pushTelemetry(lab.workspace, { updates: [update("oven", 0, 30), update("oven", 3600, 90), ...freezer] });
  const ticks = () => page.locator('[aria-label="y-axis tick label"] text').allTextContents();
  await open("viewer", "/telemetry?source=oven&field=celsius");
  await expect.poll(() => page.locator('[aria-label="dot"] circle').count(), PATIENCE).toBe(2);
  expect(await ticks()).toEqual(["20", "40", "60", "80", "100"]);
  await follow("celsius", page.getByRole("row", { name: "freezer" }));
  await see("from the least to the greatest value of each");
  await expect.poll(ticks, PATIENCE).toEqual(["-80", "-60", "-40", "-20"]);
  const { x, y, width } = await page.locator(".chart").boundingBox();
  await page.mouse.move(x + 0.45 * width, y + 150);
  await page.mouse.down();
  await page.mouse.move(x + 0.55 * width, y + 150, { steps: 3 });
  await page.mouse.up();
  await page.locator('[aria-label="line"]').waitFor();
  const [from, to] = ["from", "to"].map(
    (key) => (Date.parse(new URL(page.url()).searchParams.get(key)) - start) / 1000,
  );
  expect([from > 2000, from < 2500, to > 2500, to < 3000]).toEqual([true, true, true, true]);
  expect(await ticks()).toContain("-20");
});

test("every view opens from its URL and fits a phone, and users' text stays text", async () => {
  const [{ record }] = await rowsOf("faces");
  await open("viewer", "/");
  await page.setViewportSize({ width: 375, height: 700 });
  const views = {
    "/runs": "watched",
    "/matrices/m?rows=0-10&columns=0-10&row=0&column=1": MARKUP,
    "/matrices/m?view=items&id=ann-1.pgm&as=rows": MARKUP,
    "/matrices/m?view=tree": "18 items",
    "/validation/faces": "Every record has been checked",
    "/runs/m": "Distribution tree",
    "/start": "It takes the role curator",
    "/matrices": "euclidean",
    "/quality?matrix=m": "ROC",
    "/lineage/m": "select",
    "/collections/faces?view=table": MARKUP,
    [`/collections/faces/records/${Number(record)}`]: MARKUP,
    [`/sql?sql=${encodeURIComponent("SELECT note FROM faces")}`]: MARKUP,
    "/validation": "unvalidated",
    "/curation/faces": "batch 1",
    "/storage": "No audit has been made",
    "/telemetry?source=run/m&field=progress": "run/m progress",
    "/nowhere": "There is nothing at this address",
  };
  for (const [path, text] of Object.entries(views)) {
    await page.goto(lab.origin + path);
    await see(text, page.locator("main"));
    await expect.poll(() => page.locator(".loading").count(), PATIENCE).toBe(0);
    expect([path, await page.getByRole("alert").allTextContents(), await page.locator("[onerror]").count()]).toEqual([
      path,
      [],
      0,
    ]);
    expect([path, await page.evaluate("document.documentElement.scrollWidth")]).toEqual([path, 375]);
  }
  await page.goto(`${lab.origin}/matrices/none`);
  await see('there is no matrix named "none"', page.getByRole("alert"));
  await page.goto(`${lab.origin}/validation/faces?batch=99`);
  await see("faces has no batch 99", page.getByRole("alert"));
});

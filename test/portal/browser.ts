import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import which from "which";

export const PATIENCE = { timeout: 90_000 };

/** Chromium for the tests of a file. Returns what opens a page, as a person with a browser of their own or in `context`. */
export function useBrowser(labOf) {
  let browser;
  /** Uncaught errors, breaches of the page's policy, and requests to any other place. */
  const faults = [];
  beforeAll(async () => {
    const executablePath = process.env.PAIRGRID_TEST_CHROMIUM || (await which("chromium-headless-shell"));
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async (role, path, context?) => {
    const { origin, tokens } = labOf();
    const page = await (context ?? (await browser.newContext({ viewport: { width: 1360, height: 900 } }))).newPage();
    page.setDefaultTimeout(PATIENCE.timeout);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on(
      "request",
      (sent) => sent.url().startsWith(origin) || sent.url().startsWith("data:") || faults.push(sent.url()),
    );
    const url = new URL(path, origin);
    if (role) url.searchParams.set("token", tokens[role] ?? role);
    await page.goto(url.href);
    return handsOn(page);
  };
}

function handsOn(page) {
  const see = (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor();
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  // By the keyboard: the page ignores a click that comes at once where the last one was.
  const press = async (name, within = page) => {
    await button(name, within).and(page.locator(":enabled")).press("Enter");
  };
  return {
    page,
    see,
    button,
    press,
    follow: (name, within = page) => within.getByRole("link", { name, exact: true }).click(),
    field: (label) => page.getByLabel(label, { exact: true }),
    card: (name) => page.getByRole("region", { name, exact: true }),
    /** Waits for the badge of the page's heading. */
    state: (name) => page.locator(`.heading [data-state="${name}"]`).waitFor(),
    agree: async (question, answer) => {
      await see(question, page.getByRole("dialog"));
      await press(answer, page.getByRole("dialog"));
    },
  };
}

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../cli/program.js";
import { packagePath } from "../../common/paths.js";
import { examplesOf, PAGES, textOf } from "./manual.js";
import { SCENES } from "./scenes.js";

/** What follows `pairgrid` in a page's code, up to another program's command line. */
function callsIn(page) {
  const text = textOf(page).replace(/\\?\n {4,}(?=\[?--)/g, " ");
  const blocks = [...text.matchAll(/^```sh\n(.*?)^```$|^ {4}(.*?)$|`([^`\n]+)`/gms)].map((match) =>
    match.slice(1).join(""),
  );
  return blocks.flatMap((code) =>
    [...code.matchAll(/(?:^|\$\(|-- )pairgrid +(.*?)(?= -- | #|$)/gm)].map(([, call]) =>
      call.replace(/'.*?'|".*?"/g, "TEXT"),
    ),
  );
}

function unknownWords(call) {
  const words = call.split(/[\s[\]|)]+/);
  let command = createProgram();
  while (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? "")) {
    const name = words.shift();
    command = command.commands.find((each) => each.name() === name);
    if (!command) return [name];
  }
  const flags = ["--help", ...command.options.map(({ long }) => long)];
  return words.filter((word) => word.startsWith("--") && !flags.includes(word));
}

test("every command and flag that the manual names exists", () => {
  expect(["telemetry pull", "status [NAME] [--none]"].flatMap(unknownWords)).toEqual(["pull", "--none"]);
  const calls = PAGES.flatMap(callsIn);
  expect(calls.length).toBeGreaterThan(100);
  expect(calls.filter((call) => unknownWords(call).length > 0)).toEqual([]);
});

test("every example is on a page that is run, and only synopses are indented", () => {
  expect(PAGES.filter((page) => examplesOf(page).length > 0).sort()).toEqual(Object.keys(SCENES).sort());
  const indented = PAGES.flatMap((page) => textOf(page).match(/^ {4}pairgrid .*/gm) ?? []);
  expect(indented.filter((line) => !/\[[-A-Z]/.test(line))).toEqual([]);
});

/** The names by which GitHub links to a page's headings. */
const anchorsOf = (page) =>
  Array.from(textOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file and a heading, and the README lists every page", () => {
  const linksOf = (page) =>
    Array.from(textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, file, anchor]) => ({
      page,
      file: file ? join(dirname(page), file) : page,
      anchor,
    }));
  const links = [...PAGES, "CHANGELOG.md"].flatMap(linksOf);
  const leads = ({ file, anchor }) => existsSync(packagePath(file)) && (!anchor || anchorsOf(file).includes(anchor));
  expect(links.filter(({ anchor }) => anchor).length).toBeGreaterThan(20);
  expect(links.filter((link) => !leads(link))).toEqual([]);
  expect(["README.md", ...linksOf("README.md").map(({ file }) => file)]).toEqual(expect.arrayContaining(PAGES));
});

test("the help of run has its common options on the first screen, and the others in groups", () => {
  const run = createProgram().commands.find((command) => command.name() === "run");
  const help = run.configureHelp({ helpWidth: 80 }).helpInformation();
  const screen = help.split("\n").slice(0, 24).join("\n");
  const [, common] = /^Common options:\n(.*?)\n\n/ms.exec(help);
  expect(screen).toContain(common);
  for (const flag of ["--using", "--out", "--top-k", "--threshold", "--pool"]) expect(common).toContain(flag);
  expect(help).not.toMatch(/^Options:/m);
});

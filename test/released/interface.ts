import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createProgram } from "../../cli/program.js";
import { packagePath } from "../../common/paths.js";
import * as library from "../../index.js";
import { ROUTES } from "../../portal/routes/index.js";

export const RECORD = packagePath("test", "released", "interface.txt");

/** Types leave no trace at run time, so they are found in the source. */
function typesOf(file) {
  const source = readFileSync(file, "utf8");
  const all = (pattern) => [...source.matchAll(pattern)];
  return [
    ...all(/^export (?:type|interface) (\w+)/gm).map(([, name]) => name),
    ...all(/^export (type )?\{(.*?)\}/gms).flatMap(([, onlyTypes, list]) =>
      list
        .split(",")
        .filter((entry) => onlyTypes || /\btype /.test(entry))
        .flatMap((entry) => entry.match(/\w+(?=\s*$)/) ?? []),
    ),
    ...all(/^export \* from "(.*)\.js"/gm).flatMap(([, path]) => typesOf(join(dirname(file), `${path}.ts`))),
  ];
}

function commandLines(command, above = []) {
  const words = [...above, command.name()];
  const choices = ({ argChoices }, name) => (argChoices ?? []).map((choice) => `${name} ${choice}`);
  const parts = [
    ...command.registeredArguments.map((_, place) => `ARGUMENT-${place + 1}`),
    ...command.options.flatMap((option) => [
      ...[option.short, option.long].filter(Boolean).map((flag) => (option.required ? `${flag} VALUE` : flag)),
      ...choices(option, option.long),
    ]),
  ];
  return [
    ...[command.name(), ...command.aliases()].map((name) => [...above, name].join(" ")),
    ...parts.map((part) => [...words, part].join(" ")),
    ...command.commands.flatMap((each) => commandLines(each, words)),
  ];
}

/** Every name that a user's program may depend on, one to a line. */
export function currentInterface() {
  const lines = [
    ...Object.keys(library).map((name) => `export ${name}`),
    ...typesOf(packagePath("index.ts")).map((name) => `export type ${name}`),
    ...commandLines(createProgram()),
    ...Object.entries(ROUTES).flatMap(([route, { input }]) => [
      route,
      ...Object.keys(input.shape ?? {}).map((parameter) => `${route} ${parameter}`),
    ]),
  ];
  return [...new Set<string>(lines)].sort();
}

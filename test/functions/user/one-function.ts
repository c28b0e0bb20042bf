import { afterEach, beforeEach, describe, vi } from "vitest";

/**
 * One asymmetric function, 10a + b of the numbers in two files, in every kind. Some words in a file make it misbehave.
 * Each call is counted in the file that the parameter `calls` names.
 */
const PYTHON = `
import os, signal, subprocess, sys, time
def compare(a, b):
    words = [open(path).read() for path in (a, b)]
    calls = os.environ.get("PAIRGRID_PARAM_CALLS")
    if calls:
        with open(calls, "a") as file: file.write(" ".join(words) + "\\n")
    if "crash" in words: os.kill(os.getpid(), signal.SIGSEGV)
    if "exit" in words: os._exit(7)
    if "hang" in words:
        subprocess.call(["sh", "-c", 'echo $$ >> "$0.pids"; exec sleep 600', calls])
    if "throw" in words: raise ValueError("cannot read " + (a if words[0] == "throw" else b))
    if "flaky" in words and open(calls).read().count(" ".join(words) + "\\n") == 1: raise ValueError("not now")
    if "garbage" in words: return "banana"
    if "nothing" in words: return None
    x, y = [float(word.replace("flaky", "0")) for word in words]
    return 10 * x + y
`;

const MODULE = `
import { appendFileSync, readFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
export function compare(a: string, b: string, { calls }: Record<string, string>) {
  const words = [a, b].map((path) => readFileSync(path, "utf8"));
  if (calls) appendFileSync(calls, words.join(" ") + "\\n");
  console.log(99);
  if (words.includes("crash")) process.kill(process.pid, "SIGKILL");
  if (words.includes("exit")) process.exit(7);
  if (words.includes("hang")) execFileSync("sh", ["-c", 'echo $$ >> "$0.pids"; exec sleep 600', calls]);
  if (words.includes("throw")) throw new Error("cannot read " + (words[0] === "throw" ? a : b));
  if (words.includes("flaky") && readFileSync(calls, "utf8").split(words.join(" ") + "\\n").length === 2) throw new Error("not now");
  if (words.includes("garbage")) return "banana";
  if (words.includes("nothing")) return null;
  const [x, y] = words.map((word) => Number(word.replace("flaky", "0")));
  return 10 * x + y;
}`;

const SHELL = `#!/bin/sh
compare() {
  read -r x < "$1"; read -r y < "$2"
  calls=\${PAIRGRID_PARAM_CALLS:-/dev/null}
  echo "$x $y" >> "$calls"
  case "$x $y" in
    *crash*) kill -SEGV $$ ;;
    *exit*) exit 7 ;;
    *hang*) sh -c 'echo $$ >> "$0.pids"; exec sleep 600' "$calls" ;;
    throw*) echo "cannot read $1" >&2; exit 1 ;;
    *throw) echo "cannot read $2" >&2; exit 1 ;;
    *flaky*) [ "$(grep -cx "$x $y" "$calls")" != 1 ] || exit 1; echo $((10 * \${x#flaky}0 / 10 + \${y#flaky}0 / 10)) ;;
    *garbage*) echo banana ;;
    *nothing*) echo ;;
    *) echo $((10 * x + y)) ;;
  esac
}
`;

const FILES = {
  "f.ts": MODULE,
  "f.py": PYTHON,
  "pair.sh": `${SHELL}compare "$1" "$2"\n`,
  "stream.sh": `${SHELL}while IFS='\t' read -r a b; do compare "$a" "$b"; done\n`,
  "lists.sh": `${SHELL}while read -r a; do while read -r b; do printf '%s %s ' "$a" "$b"; compare "$a" "$b"; done < "$2"; done < "$1" > "$4"\n`,
};

export const KINDS = {
  module: "./f.ts",
  python: "f.py:compare",
  exec: "exec:./pair.sh {a} {b}",
  stream: "stream:./stream.sh",
  lists: "exec:./lists.sh {as} {bs} -o {out}",
};

export function writeFunctions(sandbox) {
  for (const [name, text] of Object.entries(FILES)) sandbox.write(name, text, 0o755);
}

/** `body` gets the kind, a way to open its evaluator, and the name of the file that counts the current test's calls. */
export function describeEachKind(bench, body) {
  writeFunctions(bench);
  let tests = 0;
  const calls = () => `calls${tests}`;
  describe.each([...Object.entries(KINDS), ["exec without the launcher", KINDS.exec]])("%s", (kind, using) => {
    beforeEach(() => {
      tests++;
      if (kind.includes("without")) vi.stubEnv("PAIRGRID_LAUNCHER", "off");
    });
    afterEach(() => void vi.unstubAllEnvs());
    body(kind, (more = {}) => bench.open({ using, params: { calls: bench.path(calls()) }, ...more }), calls);
  });
}

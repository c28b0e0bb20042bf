import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import pLimit from "p-limit";
import type { Ask } from "./contract.js";

const oneAtATime = pLimit(1);

export const askOnTerminal: Ask = (question, echo) =>
  oneAtATime(async () => {
    if (!process.stdin.isTTY) return undefined;
    // The question is the server's text, which must not drive the terminal.
    const prompt = question.replace(/[^\P{Cc}\n]/gu, "");
    const output = echo ? process.stderr : new Writable({ write: (_chunk, _encoding, done) => done() });
    const terminal = createInterface({ input: process.stdin, output, terminal: true });
    const closed = new AbortController();
    terminal.once("close", () => closed.abort());
    if (!echo) process.stderr.write(prompt);
    const answer = await terminal.question(prompt, { signal: closed.signal }).catch(() => undefined);
    terminal.close();
    if (!echo) process.stderr.write("\n");
    return answer;
  });

import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { decode, encode, isJoined, viewOf } from "../../protocol/channel.js";

const schema = z.object({ text: z.string() });
const received = (parts) =>
  decode(
    schema,
    parts.map((part) => Buffer.from(new Uint8Array(part).buffer)),
  );

test("a message arrives as it was sent, in one frame or in several", () => {
  const frames = fc.array(fc.uint8Array({ maxLength: 2000, size: "max" }), { maxLength: 5 });
  const counts = new Set();
  const same = (text, sent) => {
    const parts = encode({ text }, sent);
    counts.add(`${sent.length > 0} ${parts.length > 1}`);
    expect(isJoined(sent)).toBe(sent.length > 0 && parts.length === 1);
    expect(received(parts)).toEqual({ message: { text }, frames: sent.map((frame) => Buffer.from(frame)) });
  };
  fc.assert(fc.property(fc.string({ unit: "binary" }), frames, same), { seed: 1, examples: [["\0", [Buffer.of()]]] });
  expect(counts).toEqual(new Set(["false false", "true false", "true true"]));
});

test("the numbers of a small message are read where they lie", () => {
  const { frames } = received(encode({ text: "odd" }, [Buffer.of(1), Float64Array.of(0.5, 2)]));
  const numbers = viewOf(Float64Array, frames[1]);
  expect([[...numbers], numbers.buffer === frames[0].buffer]).toEqual([[0.5, 2], true]);
});

test("a small message that is cut short, or runs on, is no message", () => {
  const [whole] = encode({ text: "" }, [new Uint8Array(16)]);
  for (const cut of [1, 16, 22]) expect(received([whole.subarray(0, -cut)])).toBeUndefined();
  expect(received([Buffer.concat([whole, Buffer.alloc(4096)])])).toBeUndefined();
});

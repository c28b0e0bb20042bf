import sharp from "sharp";
import { expect, test } from "vitest";
import { encodeImage, readImage } from "../../formats/image.js";
import { refusal } from "./support.js";

const picture = (channels) => ({
  width: 40,
  height: 30,
  channels,
  pixels: new Uint8Array(1200 * channels).map((_, at) => (at * at) % 251),
});
const read = (text) => readImage("a.pgm", Buffer.from(text, "latin1"));

test.each([
  ["png", 1],
  ["png", 3],
  ["tiff", 1],
  ["tiff", 3],
  ["pgm", 1],
])("%s with %i channels loses nothing", async (format, channels) => {
  expect(await readImage("a", await encodeImage(picture(channels), format))).toEqual(picture(channels));
});

test("a grey JPEG stays grey", async () => {
  const flat = { ...picture(1), pixels: new Uint8Array(1200).fill(100) };
  expect(await readImage("a", await encodeImage(flat, "jpeg"))).toEqual(flat);
});

test("floats are rounded and clamped, and colour becomes grey in PGM", async () => {
  const pgm = async (channels, ...values) => {
    const image = { width: values.length / channels, height: 1, channels, pixels: Float32Array.from(values) };
    return [...(await readImage("a", await encodeImage(image, "pgm"))).pixels];
  };
  expect(await pgm(1, -5, 1.6, 300)).toEqual([0, 2, 255]);
  expect(await pgm(3, 255, 0, 0, 9, 9, 9)).toEqual([76, 9]);
});

test.each([2, 4])("alpha is dropped from %i channels", async (channels) => {
  const raw = { width: 1, height: 1, channels };
  const png = sharp(Uint8Array.of(10, 20, 30, 40).subarray(0, channels), { raw });
  const { pixels } = await readImage(
    "a",
    await png
      .toColourspace(channels === 2 ? "b-w" : "srgb")
      .png()
      .toBuffer(),
  );
  expect([...pixels]).toEqual(channels === 2 ? [10] : [10, 20, 30]);
});

test("16 bits are scaled to 255 without rounding", async () => {
  const raw = { width: 2, height: 1, channels: 1 };
  const png = await sharp(Uint16Array.of(65_535, 300), { raw }).toColourspace("grey16").png().toBuffer();
  const expected = Float32Array.of(255, 300 / 257);
  expect((await readImage("a", png)).pixels).toEqual(expected);
  expect((await read("P5 2 1 65535\n\xff\xff\x01\x2c")).pixels).toEqual(expected);
});

test.each([
  ["P5\n# made by hand\n2 1\n255\n\n ", [10, 32]],
  ["P5 2 1 255\nab\n", [97, 98]],
  ["P2\r\n2 1\r\n15\r\n15 # white\r\n3", [255, 51]],
  ["P6 1 1 255\nabc", [97, 98, 99]],
])("%j", async (text, pixels) => {
  expect([...(await read(text)).pixels]).toEqual(pixels);
});

test.each([
  ["", /a\.pgm is empty/],
  ["hello", /not a PNG, JPEG, TIFF or PGM/],
  ["P5 2 2 255\nabc", /truncated, with 3 of 4/],
  ["P5\r\n2 1\r\n255\r\nab", /CRLF/],
  ["P5 1 1 255\nabc", /2 bytes after its pixels/],
  ["P5 1 1 15\na", /over the stated maximum/],
  ["P2 2 1 255\n1  ", /truncated/],
  ["P5 100000 100000 255\n", /pixels is over the limit/],
])("%j is refused", async (text, message) => {
  expect(await refusal(read(text))).toMatch(message);
});

test.each(["png", "jpeg", "tiff"])("a %s cut short anywhere in its pixels is refused by name", async (format) => {
  const whole = await encodeImage(picture(3), format);
  for (const share of [0.02, 0.5, 0.9]) {
    const cut = whole.subarray(0, Math.floor(whole.length * share));
    expect(await refusal(readImage("face.x", cut))).toMatch(/^face\.x is truncated or damaged/);
  }
});

test("a PNG with a flipped bit is refused", async () => {
  const bytes = await encodeImage(picture(3), "png");
  bytes[bytes.length >> 1] ^= 1;
  expect(await refusal(readImage("a", bytes))).toMatch(/damaged/);
});

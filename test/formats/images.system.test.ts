import { readFileSync } from "node:fs";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { readImage } from "../../formats/image.js";
import { applyTransform } from "../../functions/transforms/apply.js";
import { defineBuiltinTransform } from "../../functions/transforms/define.js";
import { fuzz } from "../support/fuzz.js";
import { refusal, scratch } from "./support.js";

const box = scratch();
const PILLOW = `
import json, os, numpy as np
from PIL import Image, ImageOps
random = np.random.default_rng(1)
noise = lambda mode, size=(13, 6): Image.frombytes(mode, size, random.bytes(size[0] * size[1] * len(Image.new(mode, (1, 1)).tobytes())))
shown = {}
def save(name, image, mode, adjusted=False, **options):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    image.save(name, **options)
    back = ImageOps.exif_transpose(Image.open(name))
    if back.has_transparency_data:
        back = Image.alpha_composite(Image.new("RGBA", back.size, "white"), back.convert("RGBA"))
    pixels = np.array(back) / 257 if mode == "I;16" else np.array(back.convert(mode))
    shown[name] = dict(width=back.width, height=back.height, channels=3 if mode == "RGB" else 1, adjusted=adjusted, pixels=(pixels * 1.0).ravel().tolist())
def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags
def paletted(palette):
    image = noise("P")
    image.putpalette(palette)
    return image
colours, greys = random.bytes(768), bytes(255 - n // 3 for n in range(768))

for kind in "jpg", "png", "tif", "webp":
    for turn in range(1, 9):
        save(f"turn{turn}.{kind}", noise("RGB"), "RGB", turn > 1, exif=exif(turn), subsampling=0)
for kind in "png", "tif":
    save(f"la.{kind}", noise("LA"), "L", True)
    save(f"deep.{kind}", noise("I;16"), "I;16")
for kind in "png", "tif", "webp":
    save(f"rgba.{kind}", noise("RGBA"), "RGB", True)
    save(f"opaque.{kind}", noise("RGB").convert("RGBA"), "RGB")
for kind in "png", "gif", "bmp", "tif":
    save(f"colours.{kind}", paletted(colours), "RGB")
    save(f"greys.{kind}", paletted(greys), "L", kind != "tif")
    save(f"grey.{kind}", noise("L"), "L", kind in ("gif", "bmp"))
    save(f"bits.{kind}", noise("L").convert("1"), "L", kind in ("gif", "bmp"))
for kind in "png", "gif":
    image = paletted(colours)
    save(f"keyed.{kind}", image, "RGB", True, transparency=image.getpixel((1, 1)))
for mode in "L", "RGB":
    image = noise(mode)
    save(f"keyed-{mode}.png", image, mode, True, transparency=image.getpixel((1, 1)))
save("veiled.png", paletted(colours), "RGB", True, transparency=random.bytes(256))
save("turned-la.png", noise("LA"), "L", True, exif=exif(6))
save("equal.png", noise("L").convert("RGB"), "RGB")
save("rgb.bmp", noise("RGB"), "RGB")
save("rgba.bmp", noise("RGBA"), "RGB")
save("rgbx.tif", noise("RGB").convert("RGBX"), "RGB")
save("rgbx-big.tif", noise("RGB").convert("RGBX"), "RGB", big_tiff=True)
save("lossless.webp", noise("RGB"), "RGB", lossless=True)
save("progressive.jpg", noise("L"), "L", progressive=True)
for kind in "jpg", "tif":
    save(f"cmyk.{kind}", noise("CMYK"), "RGB", True)
floats = Image.fromarray(random.normal(0, 1e4, (6, 13)).astype("f4"))
save("float.tif", floats, "F")
save("turned-float.tif", floats, "F", True, exif=exif(8))
save("int.tif", noise("I"), "I")

noise("RGBX").save("infrared.tif")
noise("LAB").save("lab.tif")
for kind in "png", "gif", "webp", "tif":
    noise("RGB").save(f"frames.{kind}", save_all=True, append_images=[noise("RGB"), noise("RGB")])
chalk = Image.new("RGBA", (13, 6), "white")
chalk.putalpha(noise("L"))
chalk.save("chalk.png")

save("photos/a.png", noise("RGB"), "RGB")
save("photos/b.png", noise("RGB"), "RGB")
save("photos/c.png", noise("RGBA", (6, 13)), "RGB", True, exif=exif(6))
save("tall/a.png", noise("RGB", (6, 13)), "RGB")
save("wide/a.png", noise("L", (39, 6)), "L")
print(json.dumps(shown))`;

/** What Pillow reads back from each file that it wrote, upright and on white. */
let shown;
beforeAll(async () => {
  const { stdout } = await execa(process.env.PAIRGRID_TEST_PYTHON ?? "python3", ["-c", PILLOW], { cwd: box.folder });
  shown = JSON.parse(stdout);
});

test("every file gives what Pillow reads back", async () => {
  expect(Object.keys(shown).length).toBeGreaterThan(70);
  for (const [name, { pixels: wanted, ...form }] of Object.entries(shown)) {
    const { width, height, channels, adjusted = false, pixels } = await readImage(box.path(name));
    expect.soft({ width, height, channels, adjusted }, name).toEqual(form);
    const error = Math.max(...wanted.map((value, at) => Math.abs(value - pixels[at])));
    // 16 bits are scaled in float32.
    expect.soft(error, name).toBeLessThanOrEqual(name.startsWith("deep") ? 2 ** -16 : 0);
  }
});

test.each([
  ["lab.tif", /lab\.tif is in the colour space CIELAB/],
  ["infrared.tif", /infrared\.tif has data in a channel that is neither colour nor opacity/],
  ["chalk.png", /chalk\.png is white on a transparent ground/],
  ...["png", "gif", "webp", "tif"].map((kind) => [`frames.${kind}`, /frames\.\w+ holds 3 images/]),
])("%s is refused", async (name, message) => {
  expect(await refusal(readImage(box.path(name)))).toMatch(message);
});

test.each(["rgb.bmp", "greys.bmp", "colours.gif", "lossless.webp", "float.tif"])(
  "%s cut short is refused",
  async (name) => {
    const whole = readFileSync(box.path(name));
    for (const length of [20, whole.length >> 1, whole.length - 10]) {
      expect(await refusal(readImage(name, whole.subarray(0, length)))).toMatch(/is truncated or damaged/);
    }
  },
);

test.each(["rgba.bmp", "keyed.gif", "veiled.png", "rgbx.tif", "progressive.jpg"])(
  "a damaged %s is read whole or refused",
  (name) =>
    fuzz(readFileSync(box.path(name)), async (bytes) => {
      const { width, height, channels, pixels } = await readImage(name, bytes);
      expect(pixels).toHaveLength(width * height * channels);
    }),
);

test("transforms and previews take the image as shown", async () => {
  const apply = (using, params, name) =>
    applyTransform(defineBuiltinTransform({ using, params }).definition.spec, box.path(name));
  for (const name of ["turn6.webp", "turned-la.png", "rgb.bmp"]) {
    const { bytes, extension } = await apply("resize", { width: `${shown[name].width}` }, name);
    expect([extension, [...(await readImage(name, bytes)).pixels]]).toEqual([".png", shown[name].pixels]);
    expect([...(await readImage(box.path(name), undefined, { previewSize: 64 })).pixels]).toEqual(shown[name].pixels);
  }
  const { bytes } = await apply("convert", { colour: "true" }, "grey.png");
  expect([...(await readImage("a", bytes)).pixels]).toEqual(
    shown["grey.png"].pixels.flatMap((grey) => [grey, grey, grey]),
  );
  expect(await refusal(apply("resize", { width: "4" }, "float.tif"))).toMatch(/float.* 8 bits/);
});

const run = (...args) => box.pairgrid(["run", ...args, "--using", "manhattan", "--workers", "1"]);

test("as many numbers in another shape are not compared", async () => {
  for (const [other, what] of [
    ["tall", "colour image of 6 x 13"],
    ["wide", "grey image of 39 x 6"],
  ]) {
    const { exitCode, stderr } = await run("photos", other);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`13 x 6 pixels, but each of B is a ${what}`)]);
  }
});

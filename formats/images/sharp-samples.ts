import { inputError, messageOf, PairgridError } from "../../common/errors.js";
import { LIMITS } from "../limits.js";
import { limitError } from "../problems.js";
import type { DecodeRequest } from "./decoders.js";
import { gifHasGreyPalette, pngFrames, pngHasGreyPalette, TIFF_TAGS, tiffTag } from "./headers.js";
import { withoutPadding } from "./jpeg-padding.js";
import { checkPixelCount, damagedError, framesError, type OnPixels, type Samples } from "./samples.js";

/** By libvips's names. It never finishes converting some of the others, such as 8-bit CIELAB. */
const COLOURS: Record<string, Samples["colours"] | undefined> = {
  "b-w": "grey",
  grey16: "grey",
  srgb: "rgb",
  rgb16: "rgb",
  scrgb: "rgb",
  cmyk: "cmyk",
};
const CHANNELS = { grey: 1, rgb: 3, cmyk: 4 };
const ARRAYS = { uchar: Uint8Array, ushort: Uint16Array, float: Float32Array, double: Float64Array };
/** Once for the bytes between segments, and the rest for those at the end, of which libjpeg counts only some. */
const MOST_UNPADDINGS = 4;
const SAVE_AS_NPY = "Save the set as one .npy file.";

/** The samples of a PNG, JPEG, TIFF, GIF or WebP. */
export async function sharpSamples(request: DecodeRequest, onPixels: OnPixels): Promise<Samples> {
  const { default: sharp } = await import("sharp");
  // No image is read twice, so the cache would only hold memory.
  sharp.cache(false);
  onPixels(0);
  let file = Buffer.from(request.bytes.buffer, request.bytes.byteOffset, request.bytes.length);
  for (let unpadded = 0; ; unpadded++) {
    try {
      return await decode(sharp, file, request, onPixels);
    } catch (error) {
      if (error instanceof PairgridError) throw error;
      const stray = request.format === "jpeg" && /(\d+) extraneous bytes before marker 0x(..)/.exec(messageOf(error));
      if (!stray || unpadded === MOST_UNPADDINGS) throw damagedError(request.path, error);
      file = withoutPadding(file, stray[2] === "d9" ? Number(stray[1]) : 0);
    }
  }
}

async function decode(
  sharp: typeof import("sharp").default,
  file: Buffer,
  { path, format, previewSize }: DecodeRequest,
  onPixels: OnPixels,
): Promise<Samples> {
  const image = sharp(file, { failOn: "warning", limitInputPixels: false, ignoreIcc: true, autoOrient: true });
  const metadata = await image.metadata().catch((error: unknown) => {
    if (format !== "tiff" || !messageOf(error).includes("samples out of range")) throw error;
    if (tiffTag(file, TIFF_TAGS.bitsPerSample) !== 64) throw error;
    throw inputError(`${path} has samples of 64 bits, and at most 32 are read`, SAVE_AS_NPY);
  });
  const { width, height, channels, space, orientation = 1 } = metadata;
  checkPixelCount(path, width * height);
  const frames = format === "png" ? pngFrames(file) : (metadata.pages ?? 1);
  if (frames > 1) throw framesError(path, frames);
  const colours = COLOURS[space];
  if (!colours) {
    const name = space.startsWith("lab") ? "CIELAB" : space;
    throw inputError(`${path} is in the colour space ${name}, not grey, RGB or CMYK`, "Save it as RGB.");
  }
  const extra = channels - CHANNELS[colours];
  if (extra < 0 || extra > 1) throw inputError(`${path} has ${channels} channels, which make no picture`, SAVE_AS_NPY);
  // A TIFF may declare that its last channel is not opacity. It is padding or, say, infrared.
  const hasAlpha = extra === 1 && !(format === "tiff" && tiffTag(file, TIFF_TAGS.extraSamples) === 0);
  const depth = (["uchar", "ushort", "float"] as const).find((name) => name === metadata.depth) ?? "double";
  if (hasAlpha && (depth === "float" || depth === "double")) {
    throw inputError(`${path} has transparency, but no white to lay it on: its samples have no range`, SAVE_AS_NPY);
  }
  const pixelBytes = CHANNELS[colours] * (depth === "ushort" ? 4 : ARRAYS[depth].BYTES_PER_ELEMENT);
  if (previewSize === undefined && width * height * pixelBytes > LIMITS.itemBytes) {
    throw limitError(path, "the number of bytes of its pixels", LIMITS.itemBytes);
  }

  onPixels(width * height);
  if (extra === 1 && !hasAlpha && previewSize === undefined) {
    const { min, max } = (await image.clone().stats()).channels[channels - 1];
    if (min !== max) throw inputError(`${path} has data in a channel that is neither colour nor opacity`, SAVE_AS_NPY);
  }
  if (previewSize !== undefined) image.resize(previewSize, previewSize, { fit: "inside", withoutEnlargement: true });
  if (!hasAlpha) image.removeAlpha();
  // sharp's raw output in 8-bit grey has no alpha.
  const viaRgba = hasAlpha && space === "b-w";
  const { data, info } = await image
    .pipelineColourspace(space)
    .toColourspace(viaRgba ? "srgb" : space)
    .raw({ depth })
    .toBuffer({ resolveWithObject: true });
  const expected = viaRgba ? 4 : CHANNELS[colours] + Number(hasAlpha);
  if (info.channels !== expected) throw new Error(`it gives ${info.channels} channels where ${expected} are declared`);
  const values = new ARRAYS[depth](new Uint8Array(data).buffer);
  return {
    width: info.width,
    height: info.height,
    colours,
    hasAlpha,
    values: viaRgba ? values.subarray(0, values.length / 2).map((_, at) => values[2 * at + (at % 2)]) : values,
    isTurned: orientation > 1,
    hasGreyPalette: format === "png" ? pngHasGreyPalette(file) : format === "gif" && gifHasGreyPalette(file),
  };
}

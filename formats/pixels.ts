export interface Image {
  width: number;
  height: number;
  /** 1 for grey, 3 for red, green and blue. */
  channels: number;
  /** Row by row with the channels interleaved, from 0 to 255. Floats where the file has another depth than 8 bits. */
  pixels: Uint8Array | Float32Array;
}

/** Samples that run from 0 to `white`, as pixels. */
export function scaleTo255(samples: Uint8Array | Uint16Array, white: number): Image["pixels"] {
  if (white === 255) return samples instanceof Uint8Array ? samples : new Uint8Array(samples);
  return new Float32Array(samples).map((sample) => (sample * 255) / white);
}

/** Pixels rounded to whole numbers from 0 to 255. */
export function toBytes(pixels: Image["pixels"]): Uint8Array {
  return pixels instanceof Uint8Array ? pixels : new Uint8Array(new Uint8ClampedArray(pixels).buffer);
}

/** One channel, by the luma weights of ITU-R BT.601, as in Pillow and OpenCV. */
export function toGrey(image: Image): Image {
  const { width, height, channels, pixels } = image;
  if (channels === 1) return image;
  const greys = new Float32Array(width * height).map((_, index) => {
    const at = index * channels;
    return channels < 3 ? pixels[at] : 0.299 * pixels[at] + 0.587 * pixels[at + 1] + 0.114 * pixels[at + 2];
  });
  return { width, height, channels: 1, pixels: greys };
}

import type { Image } from "../../formats/pixels.js";

/** A triangle filter, widened when shrinking so that every source pixel counts. */
export function resize(image: Image, width: number, height: number): Image {
  const { channels } = image;
  const across = resample(image.pixels, image.height, image.width, width, channels);
  return { width, height, channels, pixels: resample(across, 1, image.height, height, width * channels) };
}

/** Takes the middle axis of an array of shape (outer, from, inner) to the length `to`. */
function resample(source: Image["pixels"], outer: number, from: number, to: number, inner: number): Float32Array {
  const target = new Float32Array(outer * to * inner);
  const scale = from / to;
  const reach = Math.max(1, scale);
  for (let place = 0; place < to; place++) {
    const centre = (place + 0.5) * scale;
    const first = Math.max(0, Math.floor(centre - reach));
    const weights = Float64Array.from({ length: Math.min(from, Math.ceil(centre + reach)) - first }, (_, step) =>
      Math.max(0, 1 - Math.abs(first + step + 0.5 - centre) / reach),
    );
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    for (let line = 0; line < outer; line++) {
      for (let at = 0; at < inner; at++) {
        const start = (line * from + first) * inner + at;
        let sum = 0;
        for (let step = 0; step < weights.length; step++) sum += weights[step] * source[start + step * inner];
        target[(line * to + place) * inner + at] = sum / total;
      }
    }
  }
  return target;
}

import type { Dtype, Values } from "../../evaluator.js";

/** A view of the numbers in `bytes`, or a copy where they are not aligned. */
export function valuesOf(bytes: Uint8Array, dtype: Dtype): Values {
  const Type = dtype === "float32" ? Float32Array : Float64Array;
  const { buffer, byteOffset } = bytes.byteOffset % Type.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return new Type(buffer as ArrayBuffer, byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
}

export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

export function manhattan(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += Math.abs(a[i] - b[i]);
  return sum;
}

function squaredDistance(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

export function euclidean(a: Float64Array, b: Float64Array): number {
  return Math.sqrt(squaredDistance(a, b));
}

/** For unit vectors this is 1 minus their dot product, in a form that is exactly 0 for equal ones. */
export function halfSquaredDistance(a: Float64Array, b: Float64Array): number {
  return Math.min(2, squaredDistance(a, b) / 2);
}

/** All NaN for the zero vector, which has no direction. */
export function unit(vector: Float64Array): Float64Array {
  const scale = 1 / Math.sqrt(dot(vector, vector));
  return vector.map((value) => value * scale);
}

/** The mean is taken about the first value, so that a constant vector comes out as exactly zero. */
export function centred(vector: Float64Array): Float64Array {
  const shifted = vector.map((value) => value - vector[0]);
  const mean = shifted.reduce((sum, value) => sum + value, 0) / vector.length;
  return shifted.map((value) => value - mean);
}

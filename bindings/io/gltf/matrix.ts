// Affine maps, as 16 numbers in column-major order.
import type { Numbers } from "../../runtime/types.js";

export const NO_TRANSLATION: Numbers = [0, 0, 0];
export const NO_ROTATION: Numbers = [0, 0, 0, 1];
export const NO_SCALE: Numbers = [1, 1, 1];

/** Columns that span less than this share of the volume that their lengths could lie in a plane, but for rounding. */
const FLAT_SHARE = 1e-12;

/** The quaternion is taken as it is, as viewers take it. */
export function compose(translation: Numbers, rotation: Numbers, scale: Numbers): number[] {
  const [x, y, z, w] = [rotation[0], rotation[1], rotation[2], rotation[3]];
  // biome-ignore format: a column on each line
  return [
    (1 - 2 * (y * y + z * z)) * scale[0], 2 * (x * y + z * w) * scale[0], 2 * (x * z - y * w) * scale[0], 0,
    2 * (x * y - z * w) * scale[1], (1 - 2 * (x * x + z * z)) * scale[1], 2 * (y * z + x * w) * scale[1], 0,
    2 * (x * z + y * w) * scale[2], 2 * (y * z - x * w) * scale[2], (1 - 2 * (x * x + y * y)) * scale[2], 0,
    translation[0], translation[1], translation[2], 1,
  ];
}

/** The last rows are taken to be 0, 0, 0, 1. */
export function multiply(a: Numbers, b: Numbers): Float64Array {
  const product = new Float64Array(16);
  for (let at = 0; at < 16; at += 4)
    for (let row = 0; row < 3; row++)
      product[at + row] =
        a[row] * b[at] + a[4 + row] * b[at + 1] + a[8 + row] * b[at + 2] + (at === 12 ? a[12 + row] : 0);
  product[15] = 1;
  return product;
}

/** 1, or -1 for a map that mirrors, or 0 for one that flattens. */
export function handednessOf(m: Numbers): number {
  const volume =
    m[8] * (m[1] * m[6] - m[2] * m[5]) + m[9] * (m[2] * m[4] - m[0] * m[6]) + m[10] * (m[0] * m[5] - m[1] * m[4]);
  const lengthOf = (at: number): number => Math.sqrt(m[at] ** 2 + m[at + 1] ** 2 + m[at + 2] ** 2);
  return Math.abs(volume) > FLAT_SHARE * lengthOf(0) * lengthOf(4) * lengthOf(8) ? Math.sign(volume) : 0;
}

/** Adds `weight` times the image of the point at `at` of `from` to the point at `at` of `to`. */
export function addImage(m: Numbers, weight: number, from: Numbers, to: Float64Array, at: number): void {
  for (let row = 0; row < 3; row++)
    to[at + row] += weight * (m[row] * from[at] + m[4 + row] * from[at + 1] + m[8 + row] * from[at + 2] + m[12 + row]);
}

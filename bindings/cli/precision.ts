// Estimates how far a file's rounding has moved its vertices, from the numbers alone.
// 1. The shortest decimal form of each number shows how many significant digits and decimals its writer kept.
// 2. If each number is an f32 to its last digit, it was rounded to f32 before it was written.
// 3. The errors along a part's axes are taken to the world, and the error of its node's transform is added.
import type { Numbers, Vec3 } from "../index.js";
import type { Part } from "../io/index.js";
import { IDENTITY } from "../runtime/matrix.js";
import { type Bounds, diagonalOf, unionOf, vectorOf } from "./measure.js";
import { rotationErrors } from "./rotation-errors.js";

/** Relative: one rounding to f32, and one more in the arithmetic that gave the number. */
const F32_ERROR = 2 ** -23;
/** What printf keeps by default, significant for %g and after the point for %f. Shorter numbers end in zeros. */
const USUAL_DIGITS = 6;
/** With fewer significant digits than this, 0.000002 is a small round number, and no sign of six decimals. */
const MIN_ROUNDED_DIGITS = 4;
/** One writer wrote the whole file, so a sample of its numbers tells the format. */
const MAX_SAMPLES = 2 ** 15;

interface Digits {
  significant: number;
  decimals: number;
  isF32: boolean;
}

function digitsOf(arrays: Numbers[]): Digits {
  const total = arrays.reduce((sum, { length }) => sum + length, 0);
  // The stride is no multiple of 3, so that it visits every axis.
  const stride = 3 * Math.floor(total / (3 * MAX_SAMPLES)) + 1;
  const digits = { significant: 0, decimals: 0, isF32: true };
  let at = 0;
  for (const numbers of arrays) {
    for (; at < numbers.length; at += stride) {
      const value = Math.abs(numbers[at]);
      if (!(value > 0 && value < Infinity)) continue;
      const [mantissa, exponent] = value.toExponential().split("e");
      const significant = mantissa.replace(".", "").length;
      const decimals = significant - 1 - Number(exponent);
      digits.significant = Math.max(digits.significant, significant);
      digits.decimals = Math.max(digits.decimals, decimals);
      // Half a unit of the last digit, and room for the f64 rounding of a tie.
      digits.isF32 &&= Math.abs(Math.fround(value) - value) <= 0.501 * 10 ** -decimals;
    }
    at -= numbers.length;
  }
  return digits;
}

/** The error of a number up to `bound`. The writer kept either significant digits or decimals, so the worse counts. */
function textErrorOf({ significant, decimals, isF32 }: Digits, bound: number): number {
  // No usual format writes only whole numbers and yet more than six digits, unless the numbers are whole.
  if (decimals === 0 && significant > USUAL_DIGITS) return 0;
  const bySignificant = 10 ** (Math.floor(Math.log10(bound)) + 1 - Math.max(significant, USUAL_DIGITS));
  const showsDecimals = decimals > 0 && significant >= (decimals >= USUAL_DIGITS ? MIN_ROUNDED_DIGITS : USUAL_DIGITS);
  // Numbers that are all shorter were not rounded to six digits, or some would use them.
  if (significant < USUAL_DIGITS && !showsDecimals) return 0;
  return Math.max(bySignificant, showsDecimals ? 10 ** -decimals : 0) / 2 + (isF32 ? F32_ERROR * bound : 0);
}

const translationOf = (matrix: Numbers): Vec3 => vectorOf((axis) => matrix[12 + axis]);

/** Makes the function that gives the error of a part's translation. An offset that all parts share moves none apart. */
function translationErrors(parts: Part[]): (translation: Vec3) => number {
  const translations = parts.map(({ matrix }) => translationOf(matrix));
  const spread = diagonalOf(unionOf(translations.map((point) => ({ min: point, max: point }))));
  const digits = digitsOf(translations);
  // Round translations, such as a site's offset, were typed and are exact.
  const isRounded = spread > 0 && digits.decimals > 1 && digits.significant >= USUAL_DIGITS;
  return (translation) => {
    const written = isRounded ? Math.hypot(...translation.map((value) => textErrorOf(digits, Math.abs(value)))) : 0;
    // Nested nodes hide their digits in a product. Each is taken as f32, and no longer than the parts are apart.
    return Math.max(written, F32_ERROR * Math.min(Math.hypot(...translation), spread));
  };
}

/** Makes the function that bounds the error of a vertex in the world, for a part of this file and its local AABB. */
export function roundingErrors(parts: Part[]): (part: Part, local: Bounds) => number {
  const arrays = new Set(parts.map(({ positions }) => positions));
  const digits = digitsOf([...arrays].filter((positions) => positions instanceof Float64Array));
  const translationErrorOf = translationErrors(parts);
  const entryErrors = rotationErrors(parts);
  return (part, { min, max }) => {
    const { positions, matrix } = part;
    const bounds = vectorOf((axis) => Math.max(-min[axis], max[axis]));
    const isTurned = matrix.some((entry, i) => i < 12 && entry !== IDENTITY[i]);
    const local = bounds.map((bound) => {
      const stored = positions instanceof Float32Array ? F32_ERROR * bound : textErrorOf(digits, bound);
      // A node's rotation and scale are f32 too.
      return stored + (isTurned ? F32_ERROR * bound : 0);
    });
    const world = vectorOf((row) => local.reduce((sum, error, i) => sum + Math.abs(matrix[4 * i + row]) * error, 0));
    // Each of three rows sums an entry times each coordinate, and the translation.
    const [linear, translation] = entryErrors.get(part) ?? [0, 0];
    const turned = Math.sqrt(3) * (linear * (bounds[0] + bounds[1] + bounds[2]) + translation);
    return Math.hypot(...world) + turned + translationErrorOf(translationOf(matrix));
  };
}

// 2D vectors. Each is a v128 of two f64, passed by value.
import { greater, unitScale } from "../math/scalar";

/** @inline */
export function vec(x: f64, y: f64): v128 {
  return f64x2(x, y);
}

/** @inline */
export function splat(value: f64): v128 {
  return f64x2.splat(value);
}

/** @inline */
export function xOf(a: v128): f64 {
  return f64x2.extract_lane(a, 0);
}

/** @inline */
export function yOf(a: v128): f64 {
  return f64x2.extract_lane(a, 1);
}

/** @inline */
export function add(a: v128, b: v128): v128 {
  return f64x2.add(a, b);
}

/** @inline */
export function sub(a: v128, b: v128): v128 {
  return f64x2.sub(a, b);
}

/** @inline */
export function neg(a: v128): v128 {
  return f64x2.neg(a);
}

/** @inline */
export function times(a: v128, factor: f64): v128 {
  return f64x2.mul(a, splat(factor));
}

/** @inline */
export function over(a: v128, divisor: f64): v128 {
  return f64x2.div(a, splat(divisor));
}

/** @inline */
export function dot(a: v128, b: v128): f64 {
  const product = f64x2.mul(a, b);
  return xOf(product) + yOf(product);
}

/** @inline */
export function cross(a: v128, b: v128): f64 {
  return xOf(a) * yOf(b) - yOf(a) * xOf(b);
}

/** Rotated clockwise by 90°, so the outward normal of a counter-clockwise edge. @inline */
export function rightOf(a: v128): v128 {
  return vec(yOf(a), -xOf(a));
}

/** @inline */
export function isSame(a: v128, b: v128): bool {
  return i64x2.all_true(f64x2.eq(a, b));
}

/** @inline */
export function isZero(a: v128): bool {
  return isSame(a, splat(0));
}

/** @inline */
export function maxLane(a: v128): f64 {
  return greater(xOf(a), yOf(a));
}

/** Scaled exactly, by a power of two, to a length near 1, whose square can neither overflow nor underflow. */
export function rescaled(a: v128): v128 {
  return times(a, unitScale(maxLane(f64x2.abs(a))));
}

/** Below this, a sum of squares may have lost digits to underflow. */
const MIN_PLAIN_SQUARE: f64 = 1e-290;
/** 2^600, which scales even the least f64 to where its square is above MIN_PLAIN_SQUARE. */
const UPSCALE: f64 = 4.149515568880993e180;

/** @noinline */
export function length(a: v128): f64 {
  const squared = dot(a, a);
  if (squared > MIN_PLAIN_SQUARE) return sqrt(squared);
  const scaled = times(a, UPSCALE);
  return sqrt(dot(scaled, scaled)) / UPSCALE;
}

/** Adding 0 turns -0 into 0, for results that the caller sees. @inline */
export function noMinusZero(a: v128): v128 {
  return add(a, splat(0));
}

/** Normalises a vector. Zero stays zero. */
export function unit(a: v128): v128 {
  const scaled = rescaled(a);
  return isZero(a) ? a : over(scaled, length(scaled));
}

const HALF_PI: f64 = 1.5707963267948966;

/**
 * The cosine and the sine of an angle in radians. The angle is reduced by multiples of the f64 nearest to π/2, which
 * errs by no more than the angle's own rounding, and makes `Math.PI / 2` an exact right angle.
 */
export function cosSin(angle: f64): v128 {
  const quarters = nearest(angle / HALF_PI);
  const remainder = (angle / HALF_PI - quarters) * HALF_PI;
  let sum = splat(1);
  // Both Taylor series by Horner's rule. Within π/4 the first term left out is below 2^-58.
  for (let k: f64 = 16; k > 0 && remainder !== 0; k -= 2) {
    sum = sub(splat(1), f64x2.mul(sum, f64x2.div(splat(remainder * remainder), times(vec(k - 1, k + 1), k))));
  }
  sum = f64x2.mul(sum, vec(1, remainder));
  for (let quadrant = i32(quarters - 4 * floor(quarters / 4)); quadrant > 0; quadrant--) sum = neg(rightOf(sum));
  return sum;
}

// The f64 filter of the triangle test: the steps of triangle-triangle.ts for triangles in general position, with two
// orientations at a time in the lanes of an f64x2.
// A sign is trusted only beyond an error bound, a multiple of the volume's "permanent": the same formula on absolute
// values, every minus made a plus. Each of its six terms is at most the volume of the AABB around both triangles, so
// one bound serves any four of their corners.
import { add2, dot2, max2, min2, mul2, sub2, swapHalves } from "../math/lanes";
import { Triangle, Vec3 } from "../math/vector";
import { ALL_ABOVE, UNDERFLOW_ERROR, VOLUME_ERROR } from "../predicates/orientation";

/** The filter's result, beside 0 and 1, if a sign is in doubt. */
export const UNSURE: u32 = 2;

/**
 * For each mask of the corners that are below a plane, an octal digit from the right: the corner that is alone on its
 * side, plus 4 if it is the one below.
 */
const LONE_CORNERS: u32 = 0o0162540;
/** For a corner, plus 4 to go backwards: the corner that follows it. */
const NEXT_CORNERS: u32 = 0o1020021;

/** @inline */
function digit(table: u32, index: u32): u32 {
  return (table >> (3 * index)) & 7;
}

/** One coordinate of two points. @inline */
function coordinates(low: Vec3, high: Vec3, axis: u32): v128 {
  const offset = axis * sizeof<f64>();
  return v128.load64_lane(changetype<usize>(high) + offset, v128.load64_splat(changetype<usize>(low) + offset), 1);
}

/** The spread of six numbers, in both lanes. @inline */
function extentOf(a: v128, b: v128, c: v128): v128 {
  const low = min2(min2(a, b), c);
  const high = max2(max2(a, b), c);
  return sub2(max2(high, swapHalves(high)), min2(low, swapHalves(low)));
}

/** @inline */
function crossTerm(a: v128, b: v128, c: v128, d: v128): v128 {
  return sub2(mul2(a, b), mul2(c, d));
}

/** Step 2: whether `orient3d(pA, qA, pB, qB)` and `orient3d(pB, rB, rA, pA)` are both negative, or UNSURE. @inline */
function filterIntervals(pA: Vec3, qA: Vec3, rA: Vec3, pB: Vec3, qB: Vec3, rB: Vec3, error: v128): u32 {
  const x = coordinates(pA, pB, 0);
  const y = coordinates(pA, pB, 1);
  const z = coordinates(pA, pB, 2);
  const ux = sub2(coordinates(qA, rB, 0), x);
  const uy = sub2(coordinates(qA, rB, 1), y);
  const uz = sub2(coordinates(qA, rB, 2), z);
  const vx = sub2(coordinates(pB, rA, 0), x);
  const vy = sub2(coordinates(pB, rA, 1), y);
  const vz = sub2(coordinates(pB, rA, 2), z);
  const wx = sub2(coordinates(qB, pA, 0), x);
  const wy = sub2(coordinates(qB, pA, 1), y);
  const wz = sub2(coordinates(qB, pA, 2), z);
  const volumes = dot2(crossTerm(uy, vz, uz, vy), crossTerm(uz, vx, ux, vz), crossTerm(ux, vy, uy, vx), wx, wy, wz);
  return i64x2.all_true(f64x2.gt(f64x2.abs(volumes), error)) ? u32(i64x2.bitmask(volumes) === 3) : UNSURE;
}

/** 1 if two triangles intersect, 0 if not, or UNSURE. @inline */
export function filterIntersection(a: Triangle, b: Triangle): u32 {
  const x = coordinates(a.a, b.a, 0);
  const y = coordinates(a.a, b.a, 1);
  const z = coordinates(a.a, b.a, 2);
  const bx = coordinates(a.b, b.b, 0);
  const by = coordinates(a.b, b.b, 1);
  const bz = coordinates(a.b, b.b, 2);
  const cx = coordinates(a.c, b.c, 0);
  const cy = coordinates(a.c, b.c, 1);
  const cz = coordinates(a.c, b.c, 2);
  // Seven terms in place of six cover the bound's own roundings.
  const volume = mul2(mul2(extentOf(x, bx, cx), extentOf(y, by, cy)), extentOf(z, bz, cz));
  const error = add2(mul2(f64x2.splat(7 * VOLUME_ERROR), volume), f64x2.splat(UNDERFLOW_ERROR));
  const nx = crossTerm(sub2(by, y), sub2(cz, z), sub2(bz, z), sub2(cy, y));
  const ny = crossTerm(sub2(bz, z), sub2(cx, x), sub2(bx, x), sub2(cz, z));
  const nz = crossTerm(sub2(bx, x), sub2(cy, y), sub2(by, y), sub2(cx, x));
  // The heights of B's corners over A's plane in the low lanes, and of A's over B's in the high ones.
  const first = dot2(nx, ny, nz, sub2(swapHalves(x), x), sub2(swapHalves(y), y), sub2(swapHalves(z), z));
  const second = dot2(nx, ny, nz, sub2(swapHalves(bx), x), sub2(swapHalves(by), y), sub2(swapHalves(bz), z));
  const third = dot2(nx, ny, nz, sub2(swapHalves(cx), x), sub2(swapHalves(cy), y), sub2(swapHalves(cz), z));
  const least = min2(min2(f64x2.abs(first), f64x2.abs(second)), f64x2.abs(third));
  if (!i64x2.all_true(f64x2.gt(least, error))) return UNSURE;
  // An f64's sign is that of its second f32 half.
  const firstTwo = i32x4.bitmask(v128.shuffle<f32>(first, second, 1, 5, 3, 7));
  const last = i64x2.bitmask(third);
  const belowOfB: u32 = (firstTwo & 3) | ((last & 1) << 2);
  const belowOfA: u32 = (firstTwo >> 2) | ((last & 2) << 1);
  // No corner below, which wraps round, or all three.
  if (belowOfA - 1 >= ALL_ABOVE - 1 || belowOfB - 1 >= ALL_ABOVE - 1) return 0;
  const loneA = digit(LONE_CORNERS, belowOfA);
  const loneB = digit(LONE_CORNERS, belowOfB);
  const pA = loneA & 3;
  const pB = loneB & 3;
  const qA = digit(NEXT_CORNERS, pA | (loneB & 4));
  const qB = digit(NEXT_CORNERS, pB | (loneA & 4));
  const rA = a.corner(3 - pA - qA);
  return filterIntervals(a.corner(pA), a.corner(qA), rA, b.corner(pB), b.corner(qB), b.corner(3 - pB - qB), error);
}

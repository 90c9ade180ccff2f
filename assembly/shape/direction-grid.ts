// An octahedral map of directions (Engelhardt and Dachsbacher, 2008), cut into cells. A direction is scaled so that
// |x| + |y| + |z| = 1. Each sign of z then has a square of (u, v) = (x + y, x - y) in [-1, 1]², with `width` cells a
// side. On it |z| = 1 - max(|u|, |v|), which bends only along the diagonals. They cross cells from corner to corner, so
// every direction of a cell is a weighted mean of the cell's four corners.
import { add2, mul2 } from "../math/lanes";
import { Vec3 } from "../math/vector";

export function cellCount(width: u32): u32 {
  return 2 * width * width;
}

/** The cell of a direction, to rounding. It has no branch, and gives some cell for zero and for NaN. @inline */
export function cellOf(x: f64, y: f64, z: f64, width: u32): u32 {
  const half = f64x2.splat(0.5 * f64(i32(width)));
  const uv = f64x2.div(f64x2(x + y, x - y), f64x2.splat(abs(x) + abs(y) + abs(z)));
  // Adding 1.5 × 2^52 leaves the nearest integer in the low bits, and less 0.5 that is the floor.
  const rounded = add2(add2(mul2(uv, half), add2(half, f64x2.splat(-0.5))), f64x2.splat(6755399441055744));
  const place = i32x4.min_s(i32x4.max_s(rounded, i32x4.splat(0)), i32x4.splat(width - 1));
  return 2 * (i32x4.extract_lane(place, 0) * width + i32x4.extract_lane(place, 2)) + u32(z < 0);
}

/** The direction through corner 0 to 3 of a cell. Its coordinates are exact. */
export function cellCorner(cell: u32, corner: u32, width: u32, out: Vec3): Vec3 {
  const u = i32(2 * ((cell >> 1) / width + (corner & 1)) - width);
  const v = i32(2 * (((cell >> 1) % width) + (corner >> 1)) - width);
  const z = 2 * (i32(width) - max(abs(u), abs(v)));
  return out.set(f64(u + v), f64(u - v), f64(cell & 1 ? -z : z));
}

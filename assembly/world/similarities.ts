// The first check of a batch of poses: most are affine and of uniform scale, and so suit any shape. It is stricter than
// `isSimilarityAt` in bindings/shapes/pose.ts, which with the other checks there decides about the rest.
import { add2, dot2, high2, low2, sub2 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { MAX_COORDINATE } from "../memory/limits";
import { poseAt } from "../scene/world";

/** How far the columns' dot products may be from those of a uniform scale, relative to its square. */
const TOLERANCE: f64 = 5e-6;
const MIN_SQUARED_SCALE: f64 = 1e-50;

/** A NaN or an infinity anywhere fails a comparison. @inline */
function isSimilarity(pose: Matrix): bool {
  const a = pose.column(0);
  const b = pose.column(1);
  const c = pose.column(2);
  const x = f64x2(b.x, c.x);
  const y = f64x2(b.y, c.y);
  const z = f64x2(b.z, c.z);
  const square = a.dot(a);
  const stretches = sub2(dot2(x, y, z, x, y, z), f64x2.splat(square));
  const shears = dot2(x, y, z, f64x2.splat(a.x), f64x2.splat(a.y), f64x2.splat(a.z));
  const errors = add2(f64x2.abs(stretches), f64x2.abs(shears));
  const shift = pose.translation;
  const lastRow = abs(pose.at(3, 0)) + abs(pose.at(3, 1)) + abs(pose.at(3, 2)) + abs(pose.at(3, 3) - 1);
  return (
    low2(errors) + high2(errors) + abs(b.dot(c)) <= TOLERANCE * square &&
    square > MIN_SQUARED_SCALE &&
    // No entry of a column exceeds its squared length by more than 1, so this bounds the sum of all entries.
    square + abs(shift.x) + abs(shift.y) + abs(shift.z) <= MAX_COORDINATE / 16 &&
    lastRow === 0
  );
}

/** How many poses from the first on are clearly similarities. */
export function countSimilarities(poses: usize, count: u32): u32 {
  let index: u32 = 0;
  while (index < count && isSimilarity(poseAt(poses, index))) index++;
  return index;
}

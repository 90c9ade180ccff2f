// GJK (Gilbert, Johnson and Keerthi, 1988): the distance between two convex cores (shapes less their radii), which is
// the distance from the origin to their Minkowski difference. Reference: Jolt, Geometry/GJKClosestPoint.h.
// 1. Start a simplex with the support point for a guessed direction.
// 2. Find the direction from the origin to the simplex, and drop the vertices that it does not depend on. The distance
//    to the simplex is an upper bound. If it is 0, the cores overlap.
// 3. Add the support point with the least height (dot product) along that direction. This gap is a lower bound.
// 4. Repeat from 2 until the two bounds agree to rounding: HEIGHT_ERROR, for lengths scaled to a pair of about size 1.
// On the rim of a cylinder or a cone, rim-newton.ts takes over once the bounds are close.
import { clampToUnit, lesser } from "../math/scalar";
import { minus, Vec3 } from "../math/vector";
import { KIND_BOX } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { HEIGHT_ERROR, MinkowskiDifference } from "./minkowski";
import { CORNERS, Piece } from "./piece";
import { NEWTON_WIDTH, solveOnRims } from "./rim-newton";

/** Without Newton's method, two curved edges need about 60 iterations. The gap is a lower bound after any of them. */
const MAX_ITERATIONS = 128;
/** An iteration that gets no nearer may still improve the direction. After this many in a row, it is only rounding. */
const MAX_STALLS = 3;

/** Turns an offset from a box's or segment's centre into one from its nearest point. Other pieces leave it as is. */
function clampOffset(offset: Vec3, piece: Piece): void {
  const axes: u32 = piece.kind === KIND_BOX ? 3 : u32(piece.kind === CORNERS && piece.cornerCount === 2);
  for (let axis: u32 = 0; axis < axes; axis++) {
    const half = piece.pose.column(axis);
    offset.addScaled(half, 1 - 2 * clampToUnit(0.5 + (0.5 * offset.dot(half)) / half.dot(half)));
  }
}

/** A first direction. For a sphere against a sphere, a capsule or an unsheared box, GJK only has to confirm it. */
export function guessDirection(a: Piece, b: Piece): Vec3 {
  const direction = minus(a.centre(), b.centre());
  if (a.isSphere) clampOffset(direction, b);
  else if (b.isSphere) clampOffset(direction, a);
  return direction.normalize() ? direction : direction.set(0, 1, 0);
}

/** Returns whether Newton's method has found the distance, from a simplex of up to three vertices. */
function finishOnRims(difference: MinkowskiDifference): bool {
  const mark = scratchMark();
  const simplex = difference.simplex;
  const middle = simplex.vertex(simplex.count >> 1);
  const last = simplex.vertex(simplex.count - 1);
  const found = solveOnRims(difference, simplex.v0, middle, last, simplex.direction, 1, simplex.v3);
  if (found) found.writeTo(difference);
  rewind(mark);
  return found !== null;
}

/**
 * Returns whether the cores are apart, by more than rounding. If so, the simplex has their closest points, unless the
 * search ended early on a gap above `limit`. If not, it contains the origin. `guess` is a unit direction.
 */
export function gjk(difference: MinkowskiDifference, guess: Vec3, limit: f64): bool {
  const simplex = difference.simplex;
  const direction = simplex.direction;
  const scaledLimit = limit * difference.scale;
  let leastUpper: f64 = Infinity;
  // For a point, the guess already faces the nearest point of a rim.
  let newtonWidth: f64 = difference.isCurved && !difference.a.isSphere && !difference.b.isSphere ? NEWTON_WIDTH : 0;
  difference.support(guess.x, guess.y, guess.z, simplex.v0);
  simplex.count = 1;
  for (let iteration = 0, stalls = 0; difference.gap <= scaledLimit; iteration++) {
    const upper = simplex.solve();
    if (upper <= HEIGHT_ERROR) break;
    simplex.reduce();
    if (newtonWidth > 0 && difference.gap > 0 && upper - difference.gap < newtonWidth && simplex.count < 4) {
      if (finishOnRims(difference)) break;
      newtonWidth = (upper - difference.gap) / 2;
    }
    stalls = upper < leastUpper ? 0 : stalls + 1;
    leastUpper = lesser(leastUpper, upper);
    const lower = difference.support(direction.x, direction.y, direction.z, simplex.vertex(simplex.count));
    if (upper - lower <= HEIGHT_ERROR / 4 || stalls === MAX_STALLS || iteration === MAX_ITERATIONS) {
      // Where gaps tie, as they do near any best direction, the simplex's direction is the most accurate.
      if (lower >= difference.gap - HEIGHT_ERROR / 4) difference.normal.copy(direction);
      break;
    }
    simplex.count++;
  }
  return difference.gap > HEIGHT_ERROR;
}

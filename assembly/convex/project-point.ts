// Projects a point onto a convex piece along a direction, by Newton's method on its distance from the piece.
// 1. Start on the piece's supporting plane, where the point is not inside.
// 2. Measure the distance by GJK. Its normal gives a plane with the whole piece behind it, so step to that plane.
import { Vec3 } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { takeConvexDistance } from "./distance";
import { gapAlong, Piece, takePointPiece } from "./piece";

/** A line that only grazes the piece converges slowest, by two bits a step. */
const MAX_STEPS = 32;

/**
 * The greatest t at which `point + t × outward` is within `tolerance` of the piece, for a unit `outward`. Returns
 * -Infinity if there is none from `least` up.
 */
export function projectPoint(point: Vec3, outward: Vec3, piece: Piece, least: f64, tolerance: f64): f64 {
  const mark = scratchMark();
  const pair = takeConvexDistance();
  const probe = takePointPiece(point);
  let height = -gapAlong(probe, piece, outward);
  let found: f64 = -Infinity;
  for (let step = 0; step < MAX_STEPS && height >= least; step++) {
    probe.pose.translation.copy(point).addScaled(outward, height);
    if (pair.measure(probe, piece) <= tolerance) {
      found = height;
      break;
    }
    const speed = pair.normal.dot(outward);
    if (!(speed > 0)) break;
    height -= pair.distance / speed;
  }
  rewind(mark);
  return found;
}

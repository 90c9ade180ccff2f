// The two sides of a height field. Its "up" is its own y axis, as posed. What lies under a cell is inside it.
// The caller frees the scratch space.

import { NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { asHeightField } from "../bvh/sources/height-field";
import { RELATIVE_TOLERANCE } from "../ccd/solver";
import { takeMatrix } from "../math/matrix";
import { minus, plus, Vec3 } from "../math/vector";
import { SIDE_BOTH } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body, centreOfBody, coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { SAME_ANGLE } from "./face-cursor";
import { takeRay } from "./ray";
import { FIND_ANY, takeRayQuery } from "./ray-query";

/** 2^12 roundings: more than the error of a depth, relative to the coordinates. */
const TOUCH_ERROR: f64 = 4.547473508864641e-13;
/** The cosine of 135°. A normal that is further than that from a triangle's comes from its back, and not its rim. */
const BACK_COSINE: f64 = -Math.SQRT1_2;

/** @noinline */
export function upOf(field: Body): Vec3 {
  return take<Vec3>().copy(field.pose.column(1)).toUnit();
}

/** Whether a point is under a cell or on it. The ray is watertight, so this is exact for the posed triangles. @noinline */
export function isUnderField(field: Body, point: Vec3): bool {
  const mark = scratchMark();
  const ray = takeRay(takeRayQuery(takeMeshInstance(field), FIND_ANY, SIDE_BOTH, 0));
  ray.start(point, field.pose.column(1), Infinity);
  ray.trace();
  rewind(mark);
  return ray.id !== NO_ELEMENT;
}

/** Whether the centre of a body is under a field after a move. @noinline */
export function hasCentreUnder(body: Body, field: Body, move: Vec3): bool {
  return isUnderField(field, plus(centreOfBody(body), move));
}

/**
 * How deep a body must be in a field to cross it. What only touches it from below stays there, also after a sliding
 * sweep, which may sink by its tolerance.
 * @noinline
 */
export function crossingDepth(body: Body, field: Body): f64 {
  return TOUCH_ERROR * (coordinateBoundOf(body) + coordinateBoundOf(field)) + 2 * RELATIVE_TOLERANCE * sizeOfBody(body);
}

/**
 * Whether a unit normal pushes a body out on the lower side of a field. `face` is the upward unit normal there. A body
 * whose centre is in a hole, or beyond the grid, may be pushed away from the rim even if that is somewhat downward.
 */
export function pushesUnder(body: Body, field: Body, normal: Vec3, face: Vec3): bool {
  if (normal.dot(upOf(field)) >= -SAME_ANGLE) return false;
  const grid = asHeightField(field.shape);
  const inverse = takeMatrix();
  inverse.setInverse(field.pose, 1);
  const centre = inverse.transformVector(minus(centreOfBody(body), field.pose.translation));
  // The conversion saturates, and a negative number then wraps to beyond the grid.
  const isOverCell = grid.hasCell(i32(floor(centre.x / grid.cellX)), i32(floor(centre.z / grid.cellZ)));
  return isOverCell || normal.dot(face) < BACK_COSINE;
}

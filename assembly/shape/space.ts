// The import `#space` in 3D (in 2D it is shape-2d/space.ts): the AABB, body and pose that scene/ is compiled for.
import { MATRIX_BYTES, Matrix } from "../math/matrix";
import { ROUNDOFF } from "../math/scalar";
import { minus } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { Body, posedCoordinateBound } from "./shape";

export { Matrix as Pose } from "../math/matrix";
export { BODY_BYTES, BODY_GROUP, BODY_ID, BODY_SHAPE, KIND_COMPOSITE } from "../memory/records";
export { Aabb } from "./aabb";
export { Body, Shape } from "./shape";

export const POSE_BYTES: u32 = MATRIX_BYTES;

/** A bound on the coordinates that a body would have at another pose. */
export function coordinateBoundAt(body: Body, pose: Matrix): f64 {
  return posedCoordinateBound(body.shape, pose);
}

/**
 * Sets the pose, and returns a bound on how far any point of the body has moved, which is 0 only for the same pose. A
 * local point p moves by Δtranslation + Σ p[axis] Δcolumn[axis], and the triangle inequality bounds that.
 */
export function moveBody(body: Body, pose: Matrix): f64 {
  const mark = scratchMark();
  const shift = minus(pose.translation, body.pose.translation);
  let travel = abs(shift.x) + abs(shift.y) + abs(shift.z);
  for (let axis: u32 = 0; axis < 3 && !pose.hasLinearPartOf(body.pose); axis++) {
    travel += minus(pose.column(axis), body.pose.column(axis)).length() * body.shape.extent(axis) + f64.MIN_VALUE;
  }
  rewind(mark);
  if (travel === 0) return 0;
  body.pose.copy(pose);
  // Posed coordinates are rounded, and that differs from pose to pose.
  return travel * (1 + 1e-4) + 32 * ROUNDOFF * posedCoordinateBound(body.shape, pose);
}

// An element that is no triangle, as the convex shape that it equals: a sphere, a capsule or a box. Rays and point
// queries then take it as they take a part of a compound.

import { MeshInstance } from "../bvh/mesh-instance";
import { takePiece } from "../convex/piece";
import { PosedSolid, takePosedSolid } from "../convex/posed-solid";
import { cross, minus, perpendicularTo, Triangle, times, vector } from "../math/vector";
import { KIND_BOX, KIND_CAPSULE } from "../memory/records";
import { take } from "../memory/scratch";
import { takeBodyAtOrigin } from "../shape/shape";
import { Solid, startSolid } from "../shape/solid";

/** The result's `body` has no part or id. */
export function takeElementSolid(instance: MeshInstance, element: u32): PosedSolid {
  const piece = instance.loadPiece(element, vector(0, 0, 0), take<Triangle>(), takePiece());
  const shape = take<Solid>();
  const body = takeBodyAtOrigin(shape);
  const pose = body.pose;
  let rounding: f64 = 0;
  if (piece.kind === KIND_BOX) {
    startSolid(shape, KIND_BOX, 1, 1, 1, 0);
    pose.copy(piece.pose);
  } else {
    const axis = times(minus(piece.pose.column(1), piece.pose.column(0)), 0.5);
    startSolid(shape, KIND_CAPSULE, 0, axis.length(), 0, piece.radius);
    pose.translation.copy(piece.pose.column(0)).addScaled(axis, 1);
    if (axis.normalize()) {
      pose.column(2).copy(cross(pose.column(0).copy(perpendicularTo(axis)), pose.column(1).copy(axis)));
      // The centre is rounded by under 2u of its coordinates, and the segment's ends must still touch the solid. What
      // counts as touching is 16u of the bounding radius.
      rounding = pose.translation.maxAbs() / 8;
    }
  }
  const solid = takePosedSolid().set(body);
  solid.boundingRadius += rounding;
  return solid;
}

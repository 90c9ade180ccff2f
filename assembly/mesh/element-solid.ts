// A point or a segment of an element set, as the sphere or capsule that it equals. Rays and point queries then take it
// as they take a part of a compound.

import { MeshInstance } from "../bvh/mesh-instance";
import { PosedSolid, takePosedSolid } from "../convex/posed-solid";
import { cross, minus, perpendicularTo, Triangle, times } from "../math/vector";
import { KIND_CAPSULE } from "../memory/records";
import { take } from "../memory/scratch";
import { takeBodyAtOrigin } from "../shape/shape";
import { Solid, startSolid } from "../shape/solid";

export function takeElementSolid(instance: MeshInstance, element: u32): PosedSolid {
  const ends = take<Triangle>();
  const shape = take<Solid>();
  const body = takeBodyAtOrigin(shape);
  const pose = body.pose;
  instance.loadCorners(element, ends);
  const axis = times(minus(ends.b, ends.a), 0.5);
  startSolid(shape, KIND_CAPSULE, 0, axis.length(), 0, instance.radius);
  pose.translation.copy(ends.a).addScaled(axis, 1);
  const hasLength = axis.normalize();
  if (hasLength) pose.column(2).copy(cross(pose.column(0).copy(perpendicularTo(axis)), pose.column(1).copy(axis)));
  const solid = takePosedSolid().set(body);
  // The centre is rounded by under 2u of its coordinates, for u = 2^-53, and the ends must still touch the solid. What
  // counts as touching is 16u of the bounding radius.
  if (hasLength) solid.boundingRadius += pose.translation.maxAbs() / 8;
  return solid;
}

// Counts the crossings of a ray along +x as `Ray.trace` does, but culls by OBBs too. Among long, thin triangles that lie
// askew, a ray from near the surface starts in the AABBs of a fixed share of them all, and in the OBBs of only a few.
// The frame is the BVH's own coordinates, in which the mesh lies within ±1.

import { isLeaf } from "../bvh/link";
import { MAPPING_ERROR } from "../bvh/mesh-instance";
import { LANE_BYTES, LINKS, ROOT_SLOT } from "../bvh/node";
import { boxesOnLine, ORIENTED_BYTES } from "../bvh/oriented-boxes";
import { volumeOffset } from "../bvh/volumes";
import { ROUNDOFF_F32 } from "../math/scalar";
import { takeVec3x4, Vec3x4 } from "../math/vec3x4";
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { Ray } from "./ray";

/** Rounding a point within ±2 to f32 moves it by less than this. */
const POINT_ERROR: f64 = 4 * f64(ROUNDOFF_F32);

/** Returns false once the ray is known to start on the surface, which ends the count. */
function countBelow(ray: Ray, link: u32, point: Vec3x4, direction: Vec3x4, margin: f32): bool {
  const set = ray.query.instance.shape;
  if (isLeaf(link)) {
    ray.link = link;
    ray.filterLeaf(set);
    return ray.countCrossings() === ray.top;
  }
  const boxes = set.orientedBoxes + volumeOffset(link, ORIENTED_BYTES);
  const node = set.nodes + link;
  const entered = i32x4.bitmask(i32x4.le_s(ray.entries(node), ray.exits(node)));
  for (let lanes = entered & boxesOnLine(boxes, point, direction, margin); lanes; lanes &= lanes - 1) {
    const child = load<u32>(node + ctz(lanes) * LANE_BYTES, LINKS);
    if (!countBelow(ray, child, point, direction, margin)) return false;
  }
  return true;
}

/** For a ray that has been started at `origin`. Returns false, and does nothing, if that is far from the mesh. */
export function traceByOrientedBoxes(ray: Ray, origin: Vec3): bool {
  const instance = ray.query.instance;
  const start = instance.mapPoint(origin, take<Vec3>());
  const heading = take<Vec3>().copy(instance.toFrame.column(0));
  // As in `Ray.start`: the error on each axis of a point of the ray, as far as it is in the mesh.
  const error = instance.frameError + MAPPING_ERROR * instance.gain * (origin.maxAbs() + 2 * instance.coordinateBound);
  if (!(start.maxAbs() <= 2 && error < 1 && heading.normalize())) return false;
  countBelow(ray, ROOT_SLOT, takeVec3x4().splat(start), takeVec3x4().splat(heading), f32(POINT_ERROR + 4 * error));
  return true;
}

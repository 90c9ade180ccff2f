// The crossings of a ray in general position with a solid that may have cracks (cracks.ts). A crack lies within the
// solid's `gap` of an edge. So a ray that stays further than that from every edge crosses the mesh as it would the
// mended mesh, and its count is exact. Any other ray is "doubtful", and the caller tries the next direction.

import { elementIdByCall } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf } from "../bvh/link";
import { MAPPING_ERROR, MeshInstance } from "../bvh/mesh-instance";
import { nextMod3 } from "../math/scalar";
import { cross, distanceToSegment, minus, perpendicularTo, Triangle, Vec3, vector } from "../math/vector";
import { SIDE_BOTH } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { liesOnTriangle } from "../primitives/point-triangle";
import { INTERIOR } from "../primitives/ray-triangle";
import { Ray, takeRay } from "./ray";
import { FIND_ALL, takeRayQuery } from "./ray-query";
import { solidityOf } from "./solidity";

/** The directions to try. All are doubtful only from about a gap's width from an edge. It is odd, for a vote. */
export const SKEW_DIRECTIONS: u32 = 7;

@unmanaged
export class SkewRay {
  /** The gap in the world, with the rounding of posed vertices, or 0 if there are no cracks. */
  gap: f64;
  ray: Ray;
  direction: Vec3;
  // Perpendicular to the direction and to each other.
  across: Vec3;
  up: Vec3;
  // What `next` found: a triangle, and 1 if the ray leaves through its front in the mesh's own coordinates, else -1.
  id: u32;
  crossing: i32;
  isDoubtful: bool;
  startsOnSurface: bool;

  /** The directions are multiples of irrational numbers modulo 1, so no modelled edge or face lines up with them. */
  start(origin: Vec3, attempt: u32): void {
    const mark = scratchMark();
    const step = f64(attempt + 1);
    const direction = this.direction.set(step * Math.SQRT2, step * Math.PI, step * Math.E);
    for (let axis: u32 = 0; axis < 3; axis++)
      direction.setAt(axis, direction.at(axis) - floor(direction.at(axis)) - 0.5);
    this.across.copy(perpendicularTo(direction.toUnit()));
    this.up.copy(cross(direction, this.across));
    this.isDoubtful = false;
    this.startsOnSurface = false;
    this.ray.start(origin, direction, Infinity);
    this.ray.candidates = 0;
    rewind(mark);
  }

  /** A point as seen along the ray, in units of the gap. */
  project(point: Vec3): Vec3 {
    const offset = minus(point, this.ray.line.origin);
    return vector(offset.dot(this.across) / this.gap, offset.dot(this.up) / this.gap, 0);
  }

  passesNearEdge(triangle: Triangle): bool {
    const mark = scratchMark();
    const seen = take<Triangle>();
    const origin = vector(0, 0, 0);
    let isNear = false;
    for (let k: u32 = 0; k < 3; k++) seen.corner(k).copy(this.project(triangle.corner(k)));
    for (let k: u32 = 0; k < 3 && !isNear; k++)
      isNear = distanceToSegment(origin, seen.corner(k), seen.corner(nextMod3(k))) <= 1;
    rewind(mark);
    return isNear;
  }

  /** Moves on to the next crossing, in no particular order. A triangle that the ray starts on is none. */
  next(): bool {
    const ray = this.ray;
    const query = ray.query;
    const set = query.instance.shape;
    while (true) {
      while (!ray.candidates) {
        if (ray.pop() === EMPTY) return false;
        if (isLeaf(ray.link)) ray.filterLeaf(set);
        else ray.stepNode(set.nodes);
      }
      const element = elementAt(ray.link, ctz(ray.candidates));
      ray.candidates &= ray.candidates - 1;
      const isHit = query.intersects(ray.line, element);
      if (liesOnTriangle(ray.line.origin, query.triangle)) {
        this.startsOnSurface = true;
        continue;
      }
      if (isHit && query.hit.cornerMask !== INTERIOR) this.isDoubtful = true;
      if (this.gap > 0 && this.passesNearEdge(query.triangle)) this.isDoubtful = true;
      if (!isHit) continue;
      this.id = elementIdByCall(set, element);
      this.crossing = query.hit.isFrontFace === query.instance.isMirrored ? 1 : -1;
      return true;
    }
  }
}

export function takeSkewRay(instance: MeshInstance): SkewRay {
  const skew = take<SkewRay>();
  const gap = solidityOf(instance.shape).gap;
  // A pose stretches a length by at most √3 times its infinity norm.
  const stretch = 2 * instance.pose.coordinateBound(1, 1, 1);
  skew.gap = gap > 0 ? gap * stretch + MAPPING_ERROR * instance.coordinateBound : 0;
  // With the gap as an error of the mapping, the ray culls no triangle that it passes within the gap.
  const widened = take<MeshInstance>();
  memory.copy(changetype<usize>(widened), changetype<usize>(instance), offsetof<MeshInstance>());
  widened.frameError += skew.gap * instance.gain;
  skew.ray = takeRay(takeRayQuery(widened, FIND_ALL, SIDE_BOTH, 0));
  skew.direction = take<Vec3>();
  skew.across = take<Vec3>();
  skew.up = take<Vec3>();
  return skew;
}

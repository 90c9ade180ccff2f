// One point against the children of any target: the nearest point of their surfaces, and the normal there.

import { NO_ELEMENT } from "../bvh/link";
import { MAPPING_ERROR, takeMeshInstance } from "../bvh/mesh-instance";
import { isMesh } from "../bvh/sources/mesh";
import { BodyCursor, takeBodyCursor, takeDistanceQuery } from "../compound/body-cursor";
import { PosedSolid, takePosedSolid } from "../convex/posed-solid";
import { SurfacePoint, takeSurfacePoint } from "../convex/surface-point";
import { minus, perpendicularTo, plus, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeElementSolid } from "../mesh/element-solid";
import { exposedDistance } from "../mesh/exposed";
import { NearestSearch, takeNearestSearch } from "../mesh/nearest";
import { unitNormal } from "../predicates/orientation";
import { Body } from "../shape/shape";
import { ClosestHit } from "./closest-hit";

/** Writes the normal and the barycentric weights at the point that a search has found, each unless its address is 0. */
export function describeElement(search: NearestSearch, normal: usize, weights: usize): void {
  const out = changetype<Vec3>(normal);
  if (weights) v128.store(weights, f64x2(search.nearest.u + 0, search.nearest.v + 0));
  if (!normal) return;
  const instance = search.bounds.instance;
  if (!instance.shape.hasTriangles) {
    const surface = takeSurfacePoint();
    surface.writeNormal(surface.measure(takeElementSolid(instance, search.element), search.point, false), out);
    return;
  }
  const corners = search.corners;
  let sign: f64 = instance.isMirrored ? -1 : 1;
  if (!unitNormal(corners, out)) {
    // A triangle without area is a segment or a point. Its normal leads to the query point, unless that is on it
    // to rounding, which would leave only noise for a direction.
    const along = minus(corners.b.equals(corners.a) ? corners.c : corners.b, corners.a);
    const isOff = search.distance > MAPPING_ERROR * instance.coordinateBound;
    out.copy(isOff ? minus(search.point, search.nearest.pointOn(corners)) : perpendicularTo(along));
    if (!out.normalize()) out.y = 1;
    sign = 1;
  }
  // Adding 0 turns -0 into 0.
  out.set(sign * out.x + 0, sign * out.y + 0, sign * out.z + 0);
}

@unmanaged
export class PointSearch {
  cursor: BodyCursor;
  solid: PosedSolid;
  surface: SurfacePoint;
  best: ClosestHit;
  nearest: Vec3;
  /** Where `findNearest` writes the normal and the barycentric weights, or 0 for those that are not wanted. */
  normal: usize;
  weights: usize;

  /** Leaves the answer in `best` and `nearest`. With `onlyExposed` faces (mesh/exposed.ts), `nearest` is not meant. */
  findNearest(point: Vec3, maxDistance: f64, onlyExposed: bool, isInside: bool): void {
    const mark = scratchMark();
    this.best.start(maxDistance);
    this.nearest.set(NaN, NaN, NaN);
    for (const cursor = this.cursor.startAround(point, maxDistance); cursor.next(); rewind(mark)) {
      const child = cursor.body;
      if (child.shape.isElementSet) {
        const search = takeNearestSearch(takeMeshInstance(child));
        if (!search.run(point, this.best.distance)) continue;
        let distance = search.distance;
        if (onlyExposed && isMesh(child.shape))
          distance = exposedDistance(search.bounds.instance, point, isInside, distance, this.best.distance);
        if (distance <= this.best.distance && this.best.offer(distance, child, search.id)) {
          search.writePoint(this.nearest);
          describeElement(search, this.normal, this.weights);
        }
      } else {
        const distance = this.surface.measure(this.solid.set(child), point, false);
        if (this.best.offer(abs(distance), child, NO_ELEMENT)) {
          this.nearest.copy(distance === 0 ? point : plus(this.solid.origin, this.surface.nearest));
          if (this.normal) this.surface.writeNormal(distance, changetype<Vec3>(this.normal));
          if (this.weights) v128.store(this.weights, f64x2.splat(0));
        }
      }
      cursor.query.bound = this.best.distance;
    }
  }
}

export function takePointSearch(target: Body): PointSearch {
  const search = take<PointSearch>();
  search.cursor = takeBodyCursor(target, takeDistanceQuery(0));
  search.solid = takePosedSolid();
  search.surface = takeSurfacePoint();
  search.best = take<ClosestHit>();
  search.nearest = take<Vec3>();
  search.normal = search.weights = 0;
  return search;
}

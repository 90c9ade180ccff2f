// The signed distance from a point to a body, and the closest point. A mesh is measured to the boundary of its
// solid (mesh-boundary.ts). A compound is the union of its parts, so it takes the least of their signed distances.

import { elementSetOf } from "../bvh/element-set";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { meshOf } from "../bvh/sources/mesh";
import { takeBodyCursor, takeDistanceQuery } from "../compound/body-cursor";
import { takePosedSolid } from "../convex/posed-solid";
import { SurfacePoint, takeSurfacePoint } from "../convex/surface-point";
import { greater, ROUNDOFF } from "../math/scalar";
import { minus, plus, Triangle, Vec3, vector } from "../math/vector";
import { UNBOUNDED } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ElementCursor, takeElementCursor } from "../mesh/element-cursor";
import { NearestSearch, takeNearestSearch } from "../mesh/nearest";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Body, takeBody } from "../shape/shape";
import { findNearerCap, isInSolid, isSolidAsGiven, isWithinBoundary, takeExposed } from "./mesh-boundary";

/** Relative to the coordinate bound: the four roundings of a posed vertex. */
const ON_SURFACE: f64 = 4 * ROUNDOFF;

/** Whether a body is a mesh that is no solid, and so has no inside. */
export function isSurface(child: Body): bool {
  return child.shape.isElementSet && !elementSetOf(child).isSolid;
}

@unmanaged
export class SignedDistance {
  body: Body;
  /** If the body is a mesh: it, and two queries on its exposed triangles. If not, only `surface` is set. */
  instance: MeshInstance;
  search: NearestSearch;
  elements: ElementCursor;
  surface: SurfacePoint;
  /** Whether the body is a closed mesh with no buried faces, so that each of its triangles has the solid on one side. */
  isPlainSolid: bool;
  // The last call of `measure`: its point and result, and the closest child, surface point and triangle, if any.
  point: Vec3;
  distance: f64;
  child: Body;
  nearest: Vec3;
  triangle: Triangle;

  /** The signed distance to a convex child. It writes the closest point. */
  toConvex(child: Body, point: Vec3, nearest: Vec3): f64 {
    const surface = this.surface;
    const distance = surface.measure(surface.solid.set(child), point, false);
    nearest.copy(distance === 0 ? point : plus(surface.solid.origin, surface.nearest));
    return distance;
  }

  /** Keeps a child's answer if its distance is below `least`, and returns the lesser of the two. */
  offer(child: Body, point: Vec3, least: f64): f64 {
    const nearest = take<Vec3>();
    let distance: f64;
    if (child.shape.isElementSet) {
      const instance = child === this.body ? this.instance : takeMeshInstance(child);
      const search = child === this.body ? this.search : takeNearestSearch(takeExposed(instance));
      const cap = take<Triangle>();
      search.run(point, Infinity);
      search.writePoint(nearest);
      distance = findNearerCap(instance, point, search.distance, cap, nearest);
      const triangle = distance < search.distance ? cap : search.corners;
      const error = ON_SURFACE * instance.coordinateBound;
      // No surface passes between two points whose empty balls overlap. Each radius errs by up to 4 × `error`, and
      // far from the mesh by a fraction of itself.
      const way = 1.01 * minus(point, this.point).length() + 8 * error;
      const isAsLast = this.isPlainSolid && way < distance + abs(this.distance);
      // Within rounding of the surface either sign will do, and the ray would need exact arithmetic.
      if (distance <= error || (isAsLast ? this.distance < 0 : isInSolid(instance, point, distance)))
        distance = -distance;
      if (distance < least) this.triangle.copy(triangle);
    } else {
      distance = this.toConvex(child, point, nearest);
    }
    if (!(distance < least)) return least;
    if (child !== this.body) this.child.copy(child);
    this.nearest.copy(nearest);
    return distance;
  }

  /** Negative inside. It is Infinity for a compound that has no parts. */
  measure(point: Vec3): f64 {
    if (this.body.shape.isElementSet && point.equals(this.point)) return this.distance;
    const start = scratchMark();
    let least: f64 = Infinity;
    if (!this.body.shape.isComposite) {
      least = this.offer(this.body, point, least);
    } else {
      const cursor = takeBodyCursor(this.body, takeDistanceQuery(Infinity)).startAround(point, Infinity);
      for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
        least = this.offer(cursor.body, point, least);
        cursor.query.bound = greater(least, 0);
      }
    }
    rewind(start);
    this.point.copy(point);
    this.distance = least;
    return least;
  }

  /** The point of the body that is nearest to a probe. It is valid until the next measurement. */
  project(probe: Vec3, rounding: f64): Vec3 {
    // On a flat wall of a mesh, most probes are on the triangle that was nearest last, which spares the search.
    if (this.body.shape.isElementSet && this.point.x !== UNBOUNDED) {
      const found = take<NearestPoint>();
      nearestOnTriangle(probe, this.triangle, found);
      if (found.distance <= rounding / 4) return probe;
    }
    return this.measure(probe) > 0 ? this.nearest : probe;
  }

  /** For a mesh, this is quicker than `measure`. */
  contains(point: Vec3): bool {
    return this.body.shape.isElementSet ? isWithinBoundary(this.instance, point) : this.measure(point) <= 0;
  }

  /** For a `child` that is a mesh. */
  childInstance(): MeshInstance {
    return this.body.shape.isElementSet ? this.instance : takeMeshInstance(this.child);
  }

  /** A cursor over the exposed triangles of `childInstance`. */
  elementCursor(instance: MeshInstance): ElementCursor {
    return this.body.shape.isElementSet ? this.elements : takeElementCursor(takeExposed(instance));
  }
}

export function takeSignedDistance(body: Body): SignedDistance {
  const record = take<SignedDistance>();
  record.body = body;
  record.child = takeBody().copy(body);
  record.point = vector(UNBOUNDED, 0, 0);
  record.distance = 0;
  record.isPlainSolid = body.shape.isElementSet && isSolidAsGiven(meshOf(body)) && !meshOf(body).exposed;
  record.nearest = take<Vec3>();
  record.triangle = take<Triangle>();
  if (body.shape.isElementSet) {
    record.instance = takeMeshInstance(body);
    const instance = takeExposed(record.instance);
    record.search = takeNearestSearch(instance);
    record.elements = takeElementCursor(instance);
  } else {
    record.surface = takeSurfacePoint();
    record.surface.solid = takePosedSolid();
  }
  return record;
}

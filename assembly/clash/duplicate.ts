// Tells a thin-walled part that is there twice from two that lie face to face. In both cases each is within the
// tolerance of the other, but only copies share the thickness of their walls.
// 1. From the centre of each patch of the source, find the thickness of the wall behind it, by bisection.
// 2. The patch is shared if the target has the points a quarter and three quarters of the way through that wall.
// 3. Compare the shared area with the whole.

import { takePiece } from "../convex/piece";
import { lesser } from "../math/scalar";
import { cross, minus, plusScaled, Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { unitNormal } from "../predicates/orientation";
import { Body, sizeOfBody } from "../shape/shape";
import { DeepestPoint } from "./deepest-point";
import { loadBounds, sideNormalOf } from "./overlap-bound";
import { Patch } from "./patch";
import { isSurface, SignedDistance } from "./signed-distance";

/** A copy that is shifted a little leaves the walls that face the shift, and stays in those that run along it. */
const MIN_SHARED_FRACTION: f64 = 0.25;
/** These find a thickness to a sixteenth. */
const BISECTIONS = 4;
/** A patch of a curved surface is fine enough once it is within this fraction of its own radius of that surface. */
const MAX_CHORD_ERROR: f64 = 1.0 / 4;

/**
 * A quick test that a body within `margin` of `outer` passes. It touches each face of its own posed bounds, so those
 * of `outer` must come within the margin of each. A compound's bounds are not that tight, and it always passes.
 */
export function mayLieWithin(inner: Body, outer: Body, margin: f64): bool {
  if (inner.shape.isComposite) return true;
  const mark = scratchMark();
  const origin = inner.pose.translation;
  const own = loadBounds(inner, origin, takePiece()).pose;
  const other = loadBounds(outer, origin, takePiece()).pose;
  let isWithin: bool = true;
  for (let axis: u32 = 0; axis < 3 && isWithin; axis++) {
    const normal = sideNormalOf(inner, axis);
    let excess = abs(normal.dot(minus(own.translation, other.translation))) + abs(normal.dot(own.column(axis)));
    for (let k: u32 = 0; k < 3; k++) excess -= abs(normal.dot(other.column(k)));
    isWithin = excess <= margin;
  }
  rewind(mark);
  return isWithin;
}

@unmanaged
export class SharedWallQuery {
  source: SignedDistance;
  target: SignedDistance;
  deepest: DeepestPoint;
  /** Whether the child that is being visited has no inside. */
  isSheet: bool;
  /** Where the search for its thickness starts: at the tolerance, unless the whole child is smaller. */
  reach: f64;
  /** Twice the areas, in units of the tolerance squared. */
  area: f64;
  sharedArea: f64;

  get isShared(): bool {
    return this.sharedArea >= MIN_SHARED_FRACTION * this.area;
  }

  startOn(child: Body): SharedWallQuery {
    this.isSheet = isSurface(child);
    this.reach = lesser(this.deepest.tolerance, sizeOfBody(child));
    return this;
  }

  /** Step 1. It is negative against the normal, 0 if there is no wall, and at most twice the reach. */
  thicknessAt(point: Vec3, normal: Vec3): f64 {
    const mark = scratchMark();
    let inside: f64 = 0;
    for (let length = this.reach; inside === 0 && length > this.deepest.rounding; length /= 2) {
      if (this.source.contains(plusScaled(point, normal, -length))) inside = -length;
      else if (this.source.contains(plusScaled(point, normal, length))) inside = length;
      rewind(mark);
    }
    for (let round = 0, step = inside / 2; round < BISECTIONS && inside !== 0; round++, step /= 2, rewind(mark)) {
      if (this.source.contains(plusScaled(point, normal, inside + step))) inside += step;
    }
    return inside;
  }

  /** The patch is within `chordError` of the source's surface. Returns false if a finer one is needed. */
  visit(patch: Patch, chordError: f64): bool {
    const centre = patch.centre();
    if (chordError > MAX_CHORD_ERROR * patch.radiusAbout(centre)) return false;
    const triangle = take<Triangle>();
    const normal = take<Vec3>();
    const unit = 1 / this.deepest.tolerance;
    let area: f64 = 0;
    for (let i: u32 = 0; i < patch.count - 2; i++) {
      patch.fanTriangle(i, triangle);
      const side = take<Vec3>().setDifference(triangle.b, triangle.a, unit);
      area += cross(side, take<Vec3>().setDifference(triangle.c, triangle.a, unit)).length();
    }
    if (!unitNormal(triangle, normal)) return true;
    const thickness = this.isSheet ? 0 : this.thicknessAt(centre, normal);
    const target = this.target;
    this.area += area;
    if (
      thickness === 0 ||
      (target.contains(plusScaled(centre, normal, thickness / 4)) &&
        target.contains(plusScaled(centre, normal, (3 * thickness) / 4)))
    ) {
      this.sharedArea += area;
    }
    return true;
  }
}

export function takeSharedWallQuery(
  source: SignedDistance,
  target: SignedDistance,
  deepest: DeepestPoint,
): SharedWallQuery {
  const query = take<SharedWallQuery>();
  query.source = source;
  query.target = target;
  query.deepest = deepest;
  query.area = query.sharedArea = 0;
  return query;
}

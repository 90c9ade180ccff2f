// Branch and bound on a patch (a flat convex polygon): finds a point that is more than a limit inside a solid (or
// outside it), or proves that there is none, to within `slack` and a budget of steps. A point's "value" is its distance
// from the solid's surface, positive on the side that is searched.
// 1. Measure the value at the patch's centre. If it is above the limit, that is the point.
// 2. Values change no faster than points move, so drop the patch if that value plus its radius is within the limit.
// 3. Drop the patch too if it lies wholly on the side of the nearest mesh that is not searched.
// 4. The distance to the nearest triangle or convex shape is a convex function, so a patch whose corners are near it is
//    near it all over. Drop the near part, which decides flush faces of any size, and search the rest.
// 5. Inside a convex shape, clip by a supporting plane instead. If that fails, or the recursion is deep, bisect.
import { takeConvexDistance } from "../convex/distance";
import { heightAbove, takePointPiece } from "../convex/piece";
import { greater } from "../math/scalar";
import { lerpPoint, minus, plusScaled, reversed, Triangle, times, Vec3, vector } from "../math/vector";
import { KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Body, takeBody } from "../shape/shape";
import { findIntersectingCap, isWithinBoundary } from "./mesh-boundary";
import { MAX_CORNERS, Patch, takePatch } from "./patch";
import { SignedDistance } from "./signed-distance";

export const INWARD: f64 = -1;
export const OUTWARD: f64 = 1;
/** Each level of recursion takes about 1 kB of scratch. From BISECTION_LEVEL on, every second level bisects. */
const MAX_LEVEL: u32 = 128;
const BISECTION_LEVEL: u32 = 16;
/** The budget for one patch. A triangle that lies flush on a million others takes about this many steps. */
const MAX_STEPS: i32 = 1 << 24;

/** A convex child, or one triangle of a child that is a mesh. */
@unmanaged
class Primitive extends Triangle {
  child: Body;
}

@unmanaged
export class PatchSearch {
  target: SignedDistance;
  /** INWARD or OUTWARD. */
  side: f64;
  limit: f64;
  /** Points up to this far beyond the limit may be missed, which makes every search terminate. */
  slack: f64;
  /** The unit normal of the patch, or zero. */
  normal: Vec3;
  /** The last point that was measured, and its value. */
  point: Vec3;
  value: f64;
  stepsLeft: i32;

  /** Whether the last search ran out of steps. It then counts as a success, at a point that may be within the limit. */
  get gaveUp(): bool {
    return this.stepsLeft < 0;
  }

  /** A bound on the values of a patch, from the last measurement. */
  upperBound(patch: Patch): f64 {
    return this.value + patch.radiusAbout(this.point);
  }

  measure(point: Vec3): f64 {
    this.value = this.side * this.target.measure(this.point.copy(point));
    return this.value;
  }

  /** Returns whether it found a point, and leaves that in `point`. It destroys the patch. */
  find(patch: Patch, limit: f64): bool {
    this.limit = limit;
    this.stepsLeft = MAX_STEPS;
    return this.search(patch, 0);
  }

  search(patch: Patch, level: u32): bool {
    if (patch.count < 3) return false;
    const mark = scratchMark();
    const spare = takePatch();
    const inner = scratchMark();
    let isFound: bool = false;
    if (level === MAX_LEVEL) this.stepsLeft = 0;
    for (; !isFound && patch.count >= 3; rewind(inner)) isFound = this.refine(patch, spare, level);
    rewind(mark);
    return isFound;
  }

  /** Decides part of a patch, and leaves the rest in it. Returns whether it found a point. */
  refine(patch: Patch, spare: Patch, level: u32): bool {
    if (--this.stepsLeft < 0) return true;
    if (patch.count > MAX_CORNERS - 2) {
      patch.splitOffHalf(spare);
      return this.search(spare, level + 1);
    }
    const centre = patch.centre();
    const value = this.measure(centre);
    if (value > this.limit) return true;
    if (this.upperBound(patch) <= this.limit + this.slack) {
      patch.count = 0;
      return false;
    }
    const primitive = take<Primitive>();
    primitive.child = takeBody().copy(this.target.child);
    primitive.copy(this.target.triangle);
    if (primitive.child.shape.isElementSet && this.isOnOtherSide(patch, centre, value, primitive)) {
      patch.count = 0;
      return false;
    }
    const mustBisect = level >= BISECTION_LEVEL && (level & 1) === 0;
    if (!mustBisect && (primitive.child.shape.isElementSet || this.side === OUTWARD))
      return this.searchAwayFrom(patch, primitive, greater(value, this.limit / 2), spare, level);
    if (!mustBisect && this.clipShallowPart(patch, centre, spare)) return false;
    patch.clip(centre, minus(patch.furthestFrom(centre), centre), 0, spare);
    return this.search(spare, level + 1) || this.search(patch, level + 1);
  }

  /** Clips off what a supporting plane of the convex child shows to be shallow. Returns whether the centre went too. */
  clipShallowPart(patch: Patch, centre: Vec3, spare: Patch): bool {
    const solid = this.target.surface.solid;
    const offset = minus(centre, solid.origin);
    const normal = take<Vec3>();
    let height: f64;
    if (solid.kind === KIND_HALF_SPACE) {
      height = heightAbove(solid.body, solid.origin, offset, normal);
    } else {
      const mark = scratchMark();
      const pair = takeConvexDistance();
      height = pair.measureSigned(takePointPiece(offset), solid.piece);
      normal.copy(pair.normal);
      rewind(mark);
    }
    const level = -(this.limit + this.slack) - height;
    if (level < 0) patch.clip(centre, normal, level, spare);
    return level < 0;
  }

  distanceTo(primitive: Primitive, point: Vec3, nearest: Vec3): f64 {
    if (!primitive.child.shape.isElementSet) return this.target.toConvex(primitive.child, point, nearest);
    const found = take<NearestPoint>();
    nearestOnTriangle(point, primitive, found);
    nearest.copy(found.pointOn(primitive));
    return found.distance;
  }

  /** Whether a corner is past the limit from a primitive. Writes the furthest, and the primitive's point nearest it. */
  findFarCorner(patch: Patch, primitive: Primitive, corner: Vec3, closest: Vec3): bool {
    const mark = scratchMark();
    const nearest = take<Vec3>();
    let most = this.limit + this.slack;
    for (let i: u32 = 0; i < patch.count; i++) {
      const distance = this.distanceTo(primitive, patch.corner(i), nearest);
      if (distance <= most) continue;
      most = distance;
      corner.copy(patch.corner(i));
      closest.copy(nearest);
    }
    rewind(mark);
    return most > this.limit + this.slack;
  }

  /** Step 4: searches what is more than `margin` from a primitive, slice by slice, and drops the rest. */
  searchAwayFrom(patch: Patch, primitive: Primitive, margin: f64, spare: Patch, level: u32): bool {
    const corner = take<Vec3>();
    const closest = take<Vec3>();
    while (patch.count >= 3 && this.findFarCorner(patch, primitive, corner, closest)) {
      if (patch.count > MAX_CORNERS - 2) return false;
      corner.addScaled(closest, -1).normalize();
      patch.clip(closest, corner, margin, spare);
      if (--this.stepsLeft < 0 || this.search(spare, level + 1)) return true;
    }
    patch.count = 0;
    return false;
  }

  /**
   * Step 3: whether the patch, with no point moved by more than the limit, lies wholly on the mesh's other side. If its
   * centre is far from the surface, a triangle that it intersects replaces the primitive.
   */
  isOnOtherSide(patch: Patch, centre: Vec3, value: f64, primitive: Primitive): bool {
    const isNear = value > -this.limit / 2;
    if (isNear && !this.findFarCorner(patch, primitive, take<Vec3>(), take<Vec3>())) return true;
    if (value > this.limit / 2) return false;
    const mark = scratchMark();
    const instance = this.target.childInstance();
    const cursor = this.target.elementCursor(instance);
    let shift = times(this.normal, isNear ? this.limit / 2 : 0);
    let isClear = !isNear;
    for (let attempt = 0; attempt < 2 && !isClear; attempt++) {
      shift = reversed(shift);
      isClear = isWithinBoundary(instance, plusScaled(centre, shift, 1)) === (this.side === OUTWARD);
    }
    const inset = (isNear ? this.limit / 2 : this.limit) / patch.radiusAbout(centre);
    const moved = take<Triangle>();
    const blocker = isNear ? take<Triangle>() : primitive;
    for (let i: u32 = 0; i < patch.count - 2 && isClear; i++) {
      patch.fanTriangle(i, moved);
      for (let k: u32 = 0; k < 3; k++) {
        moved.corner(k).copy(lerpPoint(moved.corner(k), centre, inset).addScaled(shift, 1));
      }
      isClear =
        !cursor.aroundTriangle(moved).nextIntersecting(moved, blocker) &&
        !findIntersectingCap(instance, moved, blocker);
    }
    rewind(mark);
    return isClear;
  }
}

export function takePatchSearch(target: SignedDistance, side: f64): PatchSearch {
  const search = take<PatchSearch>();
  search.target = target;
  search.side = side;
  search.normal = take<Vec3>();
  search.point = vector(0, 0, 0);
  search.value = Infinity;
  search.stepsLeft = 0;
  return search;
}

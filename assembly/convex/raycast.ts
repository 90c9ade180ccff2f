// Ray casts against one convex solid or half-space: where the ray's line enters it, and where it leaves. A box is three
// slabs, a cylinder a slab and an infinite tube, and a capsule a tube and two spheres. Cones and hulls start from their
// bounding sphere, and go on in raycast-portal.ts or raycast-newton.ts.
// The line is start + time × direction. Its two ends in the solid are the entry (sign 1) and the exit (sign -1). The
// exit is treated as the entry of the reversed line, so its time is stored negated.
import { lesser, unitScale } from "../math/scalar";
import { perpendicularTo, plusScaled, times, Vec3, vector } from "../math/vector";
import { KIND_BOX, KIND_CAPSULE, KIND_CONE, KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { isCylinderOrCone, signOf } from "./piece";
import { PosedSolid, SURFACE_ERROR } from "./posed-solid";
import { highBits, IntervalEnd, LOW_BITS_BOUND, RayInterval } from "./ray-interval";
import { advanceToSurface } from "./raycast-newton";
import { Portal, refinePortal } from "./raycast-portal";

/** The chord that a line cuts from a sphere about the origin. Projected along its axis, a tube is the same problem. */
@unmanaged
class Chord {
  /** The time of the line's nearest point to the origin, and the time from there to either end. */
  middle: f64;
  half: f64;
  /** For `looseHalf`: its square, when lengths are times `scale`. */
  looseSquare: f64;
  scale: f64;
  nearest: Vec3;
  direction: Vec3;
  isPoint: bool;

  /** Returns whether they intersect. It uses the line's nearest point, since the usual discriminant would cancel. */
  intersect(start: Vec3, direction: Vec3, radius: f64, error: f64): bool {
    const speedSquared = direction.dot(direction);
    const isParallel = speedSquared <= SURFACE_ERROR * SURFACE_ERROR;
    this.middle = isParallel ? 0 : -start.dot(direction) / speedSquared;
    this.direction = direction;
    this.nearest = plusScaled(start, direction, this.middle);
    this.isPoint = radius <= error;
    const miss = this.nearest.length();
    const scale = unitScale(radius + error);
    const depth = scale * (radius - miss);
    const width = scale * (radius + miss);
    const margin = scale * error;
    if (!(depth >= -margin)) return false;
    this.half = isParallel ? Infinity : depth > margin ? sqrt((depth * width) / speedSquared) / scale : 0;
    this.looseSquare = isParallel ? Infinity : ((depth + margin) * (width + margin)) / speedSquared;
    this.scale = scale;
    return true;
  }

  /** `half` for a sphere that is larger by the rounding error. */
  get looseHalf(): f64 {
    return sqrt(this.looseSquare) / this.scale;
  }

  /** The outward normal at the entry (sign 1) or the exit (sign -1). Without a radius, it is parallel to the line. */
  normal(sign: f64): Vec3 {
    return this.isPoint ? times(this.direction, -sign) : plusScaled(this.nearest, this.direction, -sign * this.half);
  }
}

/** A capsule is the union of a length of tube and two spheres, so each end is the outermost over those parts. */
function intersectCapsule(ray: RayInterval, solid: PosedSolid): bool {
  const axis = solid.axis;
  const halfHeight = solid.size.y;
  const height = ray.start.dot(axis);
  const axialSpeed = ray.direction.dot(axis);
  const chord = take<Chord>();
  ray.entry.time = ray.exit.time = Infinity;
  // Parts -1 and 1 are the spheres at the top and the bottom, and 0 is the tube.
  for (let part = halfHeight > 0 ? -1 : 1; part <= 1; part++) {
    const isTube = part === 0;
    const start = plusScaled(ray.start, axis, isTube ? -height : f64(part) * halfHeight);
    const direction = isTube ? plusScaled(ray.direction, axis, -axialSpeed) : ray.direction;
    if (!chord.intersect(start, direction, solid.radius, ray.roundingError)) continue;
    for (let index: u32 = 0; index < 2; index++) {
      const end = ray.end(index);
      const time = end.sign * chord.middle - chord.half;
      if (time >= end.time || (isTube && !(abs(height + end.sign * time * axialSpeed) <= halfHeight))) continue;
      end.time = time;
      const normal = end.normal.copy(chord.normal(end.sign));
      // Only a sphere's normal may lean along the axis, and only outward. Rounding can break that for a tiny radius.
      if (halfHeight === 0 || f64(part) * normal.dot(axis) < 0) continue;
      const length = normal.length();
      if (normal.addScaled(axis, -normal.dot(axis)).length() <= SURFACE_ERROR * length)
        normal.copy(perpendicularTo(axis));
    }
  }
  return ray.entry.time < Infinity && ray.exit.time < Infinity;
}

/** Clips to the slab between two opposite faces. Returns false if the line is parallel to it and outside. */
function clipToSlab(ray: RayInterval, solid: PosedSolid, axis: u32, start: f64, speed: f64): bool {
  const size = solid.size.at(axis);
  const error = solid.axisError(axis, ray.errorScale);
  const speedError = solid.axisError(axis, ray.direction);
  if (abs(speed) <= speedError) return abs(start) - size <= error + speedError * solid.boundingRadius;
  const inverse = solid.inverse;
  const unused = take<Vec3>();
  for (let index: u32 = 0; index < 2; index++) {
    const end = ray.end(index);
    const side = signOf(end.sign * speed < 0);
    const time = (side * start - size) / abs(speed);
    const earliest = time - (error + speedError * lesser(abs(time), 8 * solid.boundingRadius)) / abs(speed);
    // Whether the end moves is unpredictable, so this has no branch.
    const normal = select(end.normal, unused, end.clip(time, earliest));
    normal.set(side * inverse.at(axis, 0), side * inverse.at(axis, 1), side * inverse.at(axis, 2));
  }
  return true;
}

function clipToTube(ray: RayInterval, solid: PosedSolid, start: Vec3, direction: Vec3): bool {
  const chord = take<Chord>();
  const flatStart = vector(start.x, 0, start.z);
  if (!chord.intersect(flatStart, vector(direction.x, 0, direction.z), solid.size.x, ray.roundingError)) return false;
  for (let index: u32 = 0; index < 2; index++) {
    const end = ray.end(index);
    const middle = end.sign * chord.middle;
    if (end.clip(middle - chord.half, middle - chord.looseHalf)) {
      end.normal.copy(solid.inverse.transposeTimes(chord.normal(end.sign)));
    }
  }
  return true;
}

/** A box, a cylinder, or a degenerate cone. */
function intersectSlabs(ray: RayInterval, solid: PosedSolid): bool {
  const start = solid.toFrame(ray.start);
  const direction = solid.toFrame(ray.direction);
  const isBox = solid.kind === KIND_BOX;
  assert(isBox || isCylinderOrCone(solid.kind));
  for (let axis: u32 = 0; axis < 3; axis++) {
    if ((isBox || axis === 1) && !clipToSlab(ray, solid, axis, start.at(axis), direction.at(axis))) return false;
  }
  return (isBox || clipToTube(ray, solid, start, direction)) && ray.resolveEnds();
}

/** A line in the plane has both its ends where the ray starts. A line that crosses it has one end at infinity. */
function intersectHalfSpace(ray: RayInterval, solid: PosedSolid): bool {
  const above = solid.normal.dot(ray.start) - solid.level;
  const speed = solid.normal.dot(ray.direction);
  const height = abs(above) <= solid.planeError(ray.start) ? 0 : above;
  const isParallel = abs(speed) <= solid.planeError(ray.direction);
  for (let index: u32 = 0; index < 2; index++) {
    const end = ray.end(index);
    end.time = isParallel ? 0 : end.sign * speed < 0 ? height / abs(speed) : -Infinity;
    end.normal.copy(solid.normal);
  }
  ray.roundingError = 0;
  return !isParallel || height === 0;
}

/** Puts both ends outside the solid's bounding sphere. Returns false if the ray misses that. */
function intersectBoundingSphere(ray: RayInterval, solid: PosedSolid): bool {
  const chord = take<Chord>();
  if (!chord.intersect(ray.start, ray.direction, solid.boundingRadius, ray.roundingError)) return false;
  for (let index: u32 = 0; index < 2; index++) {
    const end = ray.end(index);
    // From a time with few bits, the steps to a face whose position has few bits are exact.
    const margin = (2 * solid.boundingRadius) / ray.length + 2 * LOW_BITS_BOUND * abs(chord.middle);
    end.time = highBits(end.sign * chord.middle - margin);
    end.normal.setScaled(ray.direction, -end.sign);
  }
  return ray.distanceTo(ray.exit) >= 0;
}

/** A cone without height or without radius equals its bounding cylinder, which has a closed form. */
function needsSearch(solid: PosedSolid): bool {
  return solid.kind === KIND_HULL || (solid.kind === KIND_CONE && solid.size.x > 0 && solid.size.y > 0);
}

/** Returns false on a miss, and may do so for a hit after `latest`. */
function searchForEnd(ray: RayInterval, solid: PosedSolid, end: IntervalEnd, latest: f64): bool {
  const portal =
    solid.piece.kind === KIND_HULL && solid.radius === 0 ? refinePortal(ray, solid, end) : Portal.Undecided;
  return portal === Portal.Undecided ? advanceToSurface(ray, solid, end, latest) : portal === Portal.Hit;
}

/** Finds the entry, after `setRay`. Returns false for a miss, and may do so for a solid that is behind the ray. */
export function findEntry(ray: RayInterval, solid: PosedSolid): bool {
  const mark = scratchMark();
  const kind = solid.kind;
  let isHit: bool;
  ray.resetNear(solid);
  if (kind === KIND_HALF_SPACE) isHit = intersectHalfSpace(ray, solid);
  else if (kind === KIND_CAPSULE) isHit = intersectCapsule(ray, solid);
  else if (!needsSearch(solid)) isHit = intersectSlabs(ray, solid);
  else isHit = intersectBoundingSphere(ray, solid) && searchForEnd(ray, solid, ray.entry, -ray.exit.time);
  rewind(mark);
  return isHit;
}

/** Finds the exit, once there is an entry. */
export function findExit(ray: RayInterval, solid: PosedSolid): void {
  if (!needsSearch(solid)) return;
  const mark = scratchMark();
  const entry = ray.entry;
  if (!searchForEnd(ray, solid, ray.exit, Infinity) || ray.exit.time > -entry.time) ray.exit.time = -entry.time;
  rewind(mark);
}

// Where a line enters a cone or a hull, by Newton's method on its height above the surface (for a hull, the GJK
// distance). That height is convex along the line, so each step ends on a plane that has the whole solid behind it, and
// none overshoots. The cone's quadratic would lose every digit for a ray along its side, and so would clipping by a
// hull's planes near a sharp edge.
// A time is the line's parameter, and a speed is how fast the height falls with it. An end is the entry or the exit.
// The exit is found as the entry of the reversed line, so its `sign` is -1 and its time is negated.
import { greater } from "../math/scalar";
import { Vec3, vector } from "../math/vector";
import { KIND_CONE, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeConvexDistance } from "./distance";
import { takePointPiece } from "./piece";
import { PosedSolid } from "./posed-solid";
import { IntervalEnd, RayInterval } from "./ray-interval";

/** A tangent ray converges slowest: one bit a step, for about 27 steps. */
const MAX_STEPS = 128;
/** GJK takes a gap of up to this many times the interval's rounding error for touching. */
const HULL_ERRORS: f64 = 4;

/** The greater of the heights above a cone's side and its bounding cylinder, which blunts a sharp base edge or apex. */
function heightAboveCone(solid: PosedSolid, offset: Vec3, normal: Vec3): f64 {
  const size = solid.size;
  const point = solid.toFrame(offset);
  const outward = vector(point.x, 0, point.z).toUnit();
  const across = outward.dot(point);
  const side = solid.normal.x * across + solid.normal.y * (point.y - size.y);
  const ends = abs(point.y) - size.y;
  const height = greater(greater(side, ends), across - size.x);
  if (height === ends) outward.set(0, copysign<f64>(1, point.y), 0);
  else if (height === side) outward.set(solid.normal.x * outward.x, solid.normal.y, solid.normal.x * outward.z);
  normal.copy(solid.inverse.transposeTimes(outward));
  return height;
}

/** The height at a time. It writes the gradient, unless the point touches a hull's core (the hull less its radius). */
function heightAt(ray: RayInterval, solid: PosedSolid, time: f64, normal: Vec3): f64 {
  const mark = scratchMark();
  const offset = ray.pointAt(time);
  let height: f64;
  if (solid.kind === KIND_CONE) {
    height = heightAboveCone(solid, offset, normal);
  } else {
    assert(solid.kind === KIND_HULL);
    const pair = takeConvexDistance();
    height = pair.measure(takePointPiece(offset), solid.piece);
    if (pair.coresApart) normal.copy(pair.normal);
  }
  rewind(mark);
  return height;
}

/** Moves an end that is not inside the solid up to its surface. Returns false on a miss, or a hit after `latest`. */
export function advanceToSurface(ray: RayInterval, solid: PosedSolid, end: IntervalEnd, latest: f64): bool {
  const error = solid.kind === KIND_CONE ? ray.roundingError : HULL_ERRORS * ray.roundingError;
  const sign = end.sign;
  const normal = take<Vec3>().copy(end.normal);
  let height = heightAt(ray, solid, sign * end.time, normal);
  let speed = -sign * normal.dot(ray.direction);
  let lastSpeed = speed;
  let step: f64 = 0;
  for (let count = 0; height > error && count < MAX_STEPS; count++) {
    if (!(speed > 0)) return false;
    end.normal.copy(normal);
    lastSpeed = speed;
    // At a shallow angle, rounding can carry a full step past an edge that the line touches. A short one stops before.
    const full = height / speed;
    const short = (height - error / 2) / speed;
    if (end.time + short > latest) return false;
    for (step = end.time + full > latest ? short : full; ; step = short) {
      height = heightAt(ray, solid, sign * (end.time + step), normal);
      speed = -sign * normal.dot(ray.direction);
      if (height <= error || speed > 0 || step === short) break;
      normal.copy(end.normal);
    }
    end.time += step;
  }
  if (!(step > 0)) return true;

  // One more step removes what is left of the height.
  if (speed > 0) end.normal.copy(normal);
  // Near a tangent each step leaves a quarter of the height, which then tells little. So this looks for a speed of 0.
  const toTangent = (step * speed) / (lastSpeed - speed);
  const isTangent = step * lastSpeed <= 16 * error && speed < lastSpeed && (speed * toTangent) / 2 <= height + error;
  const rest = isTangent ? toTangent : speed > lastSpeed / 2 ? height / speed : 0;
  if (rest === 0 || abs(rest) > 2 * step) return true;
  if (heightAt(ray, solid, sign * (end.time + rest), normal) > error) return true;
  end.time += rest;
  if (isTangent || sign * normal.dot(ray.direction) < 0) end.normal.copy(normal);
  return true;
}

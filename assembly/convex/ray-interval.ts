// The interval of a ray's line that lies in one convex solid, as raycast.ts narrows it down. The line is start + time ×
// direction, where `start` is moved close to the solid, so that a distant ray loses no digits.
import { greater, lesser, subtractionError, unitScale } from "../math/scalar";
import { plusScaled, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { PosedSolid, SURFACE_ERROR } from "./posed-solid";

/** A ray that starts more than this many bounding radii away is first moved up to the solid. */
const NEAR_RADII: f64 = 4;
/** 2^-24. It is more than the fraction of a number that `highBits` drops. */
export const LOW_BITS_BOUND: f64 = 5.9604644775390625e-8;
/** The least slope of ray to surface that `isGraze` assumes, so that a ray along a face does not count as grazing. */
const MIN_SLOPE: f64 = 1e-6;

/** A number cut to its first 26 significant bits, of 53. The product of two such is exact. */
export function highBits(value: f64): f64 {
  return reinterpret<f64>(reinterpret<u64>(value) & (u64.MAX_VALUE << 27));
}

/** The entry or the exit. The exit is treated as the entry of the reversed line, so its times are negated. */
@unmanaged
export class IntervalEnd {
  time: f64;
  /** Before this time, the line is outside by more than rounding. */
  earliest: f64;
  /** 1 for the entry, and -1 for the exit. */
  sign: f64;
  /** Outward, and of any length but 0. */
  normal: Vec3;

  /** Clips by a surface with the whole solid behind it. Returns whether the end moved, and so needs a new normal. @inline */
  clip(time: f64, earliest: f64): bool {
    this.earliest = greater(this.earliest, earliest);
    const moves = time > this.time;
    this.time = greater(this.time, time);
    return moves;
  }
}

@unmanaged
export class RayInterval {
  entry: IntervalEnd;
  exit: IntervalEnd;
  origin: Vec3;
  /** The ray's exact direction, scaled so that its `length` is near 1. */
  direction: Vec3;
  length: f64;
  /** A point of the line, as an offset from the solid's origin, and the time that the ray takes to it. */
  start: Vec3;
  startTime: f64;
  /** On each axis, the magnitude that the rounding error of `start` is relative to. */
  errorScale: Vec3;
  /** A line that comes this near to the solid touches it. */
  roundingError: f64;

  /** @inline */
  end(index: u32): IntervalEnd {
    return select(this.exit, this.entry, index);
  }

  setRay(origin: Vec3, rayDirection: Vec3): void {
    const direction = this.direction.setScaled(rayDirection, unitScale(rayDirection.maxAbs()));
    const length = sqrt(direction.dot(direction));
    const isAlongAxis = length === direction.maxAbs();
    // Times along an axis are then distances, with no rounding between the two.
    if (isAlongAxis) direction.set(direction.x / length, direction.y / length, direction.z / length);
    this.length = isAlongAxis ? 1 : length;
    this.origin = origin;
  }

  /** Resets the interval to the whole line, and finds a `start` near the solid by compensated arithmetic. */
  resetNear(solid: PosedSolid): void {
    const radius = solid.boundingRadius;
    const from = this.origin;
    const to = solid.origin;
    const direction = this.direction;
    const ahead = -this.start.setDifference(from, to).dot(direction) / direction.dot(direction);
    const startTime = abs(ahead) > NEAR_RADII * radius ? highBits(ahead) : 0;
    const slack = lesser(abs(startTime), NEAR_RADII * radius) + LOW_BITS_BOUND * abs(startTime);
    for (let axis: u32 = 0; axis < 3; axis++) {
      const offset = this.start.at(axis);
      const lost = subtractionError(from.at(axis), to.at(axis));
      const speed = direction.at(axis);
      const start = offset + startTime * highBits(speed) + startTime * (speed - highBits(speed)) + lost;
      this.start.setAt(axis, start);
      this.errorScale.setAt(axis, abs(start) + slack * abs(speed));
    }
    this.startTime = startTime;
    this.roundingError = SURFACE_ERROR * (this.errorScale.maxAbs() + radius);
    this.entry.time = this.entry.earliest = this.exit.time = this.exit.earliest = -Infinity;
  }

  /** Returns whether the clips have left anything. Ends that have crossed only by rounding become one point. */
  resolveEnds(): bool {
    const entry = this.entry;
    const exit = this.exit;
    if (entry.time > -exit.time) {
      entry.time = lesser(entry.time, -exit.earliest);
      exit.time = -entry.time;
    }
    return entry.earliest <= -exit.earliest && abs(entry.time + exit.time) < Infinity;
  }

  /** The offset of the line's point at a time. */
  pointAt(time: f64): Vec3 {
    return plusScaled(this.start, this.direction, time);
  }

  /** An end's distance from the ray's origin. An end that is behind the origin by no more than rounding is at 0. */
  distanceTo(end: IntervalEnd): f64 {
    const distance = (this.startTime + end.sign * end.time) * this.length;
    return distance <= 0 && distance >= -this.roundingError ? 0 : distance;
  }

  /** Whether the two ends are one point to rounding. An end's error grows as the ray gets parallel to the surface. */
  isGraze(): bool {
    let slope: f64 = 1;
    for (let index: u32 = 0; index < 2; index++) {
      const normal = this.end(index).normal;
      slope = lesser(slope, abs(normal.dot(this.direction)) / normal.length());
    }
    return -(this.entry.time + this.exit.time) * greater(slope, MIN_SLOPE) <= this.roundingError;
  }
}

export function takeRayInterval(): RayInterval {
  const interval = take<RayInterval>();
  const vectors = takeBytes(5 * VEC3_BYTES);
  interval.entry = take<IntervalEnd>();
  interval.entry.sign = 1;
  interval.entry.normal = vectorAt(vectors);
  interval.exit = take<IntervalEnd>();
  interval.exit.sign = -1;
  interval.exit.normal = vectorAt(vectors, 1);
  interval.direction = vectorAt(vectors, 2);
  interval.start = vectorAt(vectors, 3);
  interval.errorScale = vectorAt(vectors, 4);
  return interval;
}

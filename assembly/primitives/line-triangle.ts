// A half-line against a triangle. Whether they meet is exact, so no ray slips between two triangles.
// With s from the origin to corner a, sides e and f, and n = e × f, Cramer's rule gives the time s·n / d·n and the
// weights f·(s × d) / d·n and -e·(s × d) / d·n.
import { dot, greater, lesser, ROUNDOFF } from "../math/scalar";
import { Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { exact, roundedRatio } from "../predicates/exact";
import {
  exactOffset,
  exactPoint,
  Plane,
  UNDERFLOW_ERROR,
  VALUE_ACCURACY,
  VOLUME_ERROR,
} from "../predicates/orientation";

/** Weights that are not good to 2^-34 are computed exactly. They lose a bit for each doubling of the distance. */
const WEIGHT_ACCURACY: f64 = 5.820766091346741e-11;

@unmanaged
export class HalfLine {
  /** The direction, rounded. A time counts in multiples of it. */
  x: f64;
  y: f64;
  z: f64;
  origin: Vec3;
  /** The exact direction is `scale` times `head`, or times the offset to `head` if that is a point. */
  head: Vec3;
  scale: f64;
  headIsPoint: bool;

  /** @inline */
  along(origin: Vec3, direction: Vec3, scale: f64): HalfLine {
    this.x = scale * direction.x;
    this.y = scale * direction.y;
    this.z = scale * direction.z;
    this.origin = origin;
    this.head = direction;
    this.scale = scale;
    this.headIsPoint = false;
    return this;
  }

  through(from: Vec3, to: Vec3): HalfLine {
    this.x = to.x - from.x;
    this.y = to.y - from.y;
    this.z = to.z - from.z;
    this.origin = from;
    this.head = to;
    this.scale = 1;
    this.headIsPoint = true;
    return this;
  }
}

/** The `corners` of a crossing that is on no edge. */
export const INTERIOR: u32 = 0b111;

@unmanaged
export class Crossing {
  /** On an edge or a vertex it is correctly rounded, and so the same for all the triangles there. */
  time: f64;
  /** The weights of the second and the third corner. */
  u: f64;
  v: f64;
  /** A bit for each corner whose weight is not 0. */
  corners: u32;
  /** Whether the triangle runs counter-clockwise, as seen from the origin's side. */
  front: bool;
}

function crossExactly(line: HalfLine, triangle: Triangle, out: Crossing): bool {
  const direction = line.headIsPoint ? exactOffset(line.origin, line.head) : exactPoint(line.head);
  const e = exactOffset(triangle.a, triangle.b);
  const f = exactOffset(triangle.a, triangle.c);
  const normal = e.cross(f);
  const whole = normal.dot(direction);
  if (whole.sign === 0) return false;
  const s = exactOffset(line.origin, triangle.a);
  const moment = s.cross(direction);
  const second = f.dot(moment);
  const third = exact(0).minus(e.dot(moment));
  const first = whole.minus(second).minus(third);
  const wrong = -whole.sign;
  if (first.sign === wrong || second.sign === wrong || third.sign === wrong) return false;
  const height = normal.dot(s);
  if (height.sign === wrong) return false;
  out.time = roundedRatio(height, whole.times(exact(line.scale)));
  out.u = roundedRatio(second, whole);
  out.v = roundedRatio(third, whole);
  out.corners = u32(first.sign !== 0) | (u32(second.sign !== 0) << 1) | (u32(third.sign !== 0) << 2);
  out.front = whole.sign < 0;
  return true;
}

/** @inline */
function crossFiltered(line: HalfLine, triangle: Triangle, plane: Plane, out: Crossing): bool {
  const sx = triangle.ax - line.origin.x;
  const sy = triangle.ay - line.origin.y;
  const sz = triangle.az - line.origin.z;
  const momentX = sy * line.z - sz * line.y;
  const momentY = sz * line.x - sx * line.z;
  const momentZ = sx * line.y - sy * line.x;
  const ex = triangle.bx - triangle.ax;
  const ey = triangle.by - triangle.ay;
  const ez = triangle.bz - triangle.az;
  const fx = triangle.cx - triangle.ax;
  const fy = triangle.cy - triangle.ay;
  const fz = triangle.cz - triangle.az;
  const whole = plane.volume(line.x, line.y, line.z);
  const second = dot(fx, fy, fz, momentX, momentY, momentZ);
  const third = -dot(ex, ey, ez, momentX, momentY, momentZ);
  const first = whole - second - third;

  // One bound serves all three weights: the errors of the three volumes, and those of the two subtractions.
  const wholeError = plane.volumeError(line.x, line.y, line.z);
  const permanent =
    (abs(ex) + abs(fx)) * (abs(sy * line.z) + abs(sz * line.y)) +
    (abs(ey) + abs(fy)) * (abs(sz * line.x) + abs(sx * line.z)) +
    (abs(ez) + abs(fz)) * (abs(sx * line.y) + abs(sy * line.x));
  const error = 2 * wholeError + (VOLUME_ERROR + 2 * ROUNDOFF) * permanent + UNDERFLOW_ERROR;
  const lowest = lesser(lesser(first, second), third);
  const highest = greater(greater(first, second), third);
  if (lowest < -error && highest > error) return false;
  if (lowest <= error && highest >= -error) return crossExactly(line, triangle, out);

  const height = plane.volume(sx, sy, sz);
  const heightError = plane.volumeError(sx, sy, sz);
  if (copysign<f64>(1, whole) * height < -heightError) return false;
  const isAccurate =
    heightError <= VALUE_ACCURACY * abs(height) &&
    wholeError <= VALUE_ACCURACY * abs(whole) &&
    error <= WEIGHT_ACCURACY * abs(whole);
  if (!isAccurate) return crossExactly(line, triangle, out);
  out.time = height / whole;
  out.u = second / whole;
  out.v = third / whole;
  out.corners = INTERIOR;
  out.front = whole < 0;
  return true;
}

/** Whether the half-line meets the triangle, rim included. One that lies in its plane does not. */
export function crossTriangle(line: HalfLine, triangle: Triangle, out: Crossing): bool {
  const mark = scratchMark();
  const crosses = crossFiltered(line, triangle, take<Plane>().through(triangle.a, triangle.b, triangle.c), out);
  rewind(mark);
  return crosses;
}

/** @inline */
function crossingCoordinate(line: HalfLine, triangle: Triangle, crossing: Crossing, axis: u32, step: f64): f64 {
  const first = triangle.a.at(axis);
  const spread = abs(triangle.b.at(axis) - first) + abs(triangle.c.at(axis) - first);
  const travel = crossing.time * step;
  return abs(travel) <= spread ? line.origin.at(axis) + travel : triangle.coordinateAt(axis, crossing.u, crossing.v);
}

/** Takes each coordinate from the line or from the triangle, whichever varies less in it and so rounds less. */
export function crossingPoint(line: HalfLine, triangle: Triangle, crossing: Crossing, out: Vec3): void {
  out.x = crossingCoordinate(line, triangle, crossing, 0, line.x);
  out.y = crossingCoordinate(line, triangle, crossing, 1, line.y);
  out.z = crossingCoordinate(line, triangle, crossing, 2, line.z);
}

// Ray against triangle, by Cramer's rule as in Möller-Trumbore (see Jolt, Geometry/RayTriangle.h), but with exact
// signs, so that no ray slips between two triangles. With direction d, s from the origin to corner a, edges e and f
// from a, and n = e × f, the time is s·n / d·n, and the barycentric weights are f·(s × d) / d·n and -e·(s × d) / d·n.
// These are computed in f64 with error bounds, and again exactly if a sign is undecided or a value is too inaccurate.
import { dot, greater, lesser, ROUNDOFF } from "../math/scalar";
import { Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { exact, exactPoint, roundedRatio } from "../predicates/exact";
import { exactOffset, Plane, UNDERFLOW_ERROR, VALUE_ACCURACY, VOLUME_ERROR } from "../predicates/orientation";

/** Weights that are not good to 2^-34 are computed exactly. They lose one bit for each doubling of |s|. */
const WEIGHT_ACCURACY: f64 = 5.820766091346741e-11;

/** The inherited x, y and z are the ray's direction, rounded. The point at time t is origin + t × direction. */
@unmanaged
export class ExactRay extends Vec3 {
  origin: Vec3;
  /** The exact direction is `scale` times `head`, or, if `headIsPoint`, the offset from `origin` to `head`. */
  head: Vec3;
  scale: f64;
  headIsPoint: bool;

  /** @inline */
  along(origin: Vec3, direction: Vec3, scale: f64): ExactRay {
    this.setScaled(direction, scale);
    this.origin = origin;
    this.head = direction;
    this.scale = scale;
    this.headIsPoint = false;
    return this;
  }

  through(from: Vec3, to: Vec3): ExactRay {
    this.along(from, to, 1).setDifference(to, from);
    this.headIsPoint = true;
    return this;
  }
}

/** The `cornerMask` of a hit that is on no edge. */
export const INTERIOR: u32 = 0b111;

@unmanaged
export class TriangleHit {
  /** On an edge or a vertex it is correctly rounded (below MAX_VALUE / 2), so all the triangles there agree. */
  time: f64;
  /** The barycentric weights of the second and the third corner. */
  u: f64;
  v: f64;
  /** A bit for each corner whose weight is not 0. */
  cornerMask: u32;
  /** Whether the triangle runs counter-clockwise, as seen from the origin's side. */
  isFrontFace: bool;
}

function intersectExactly(ray: ExactRay, triangle: Triangle, out: TriangleHit): bool {
  const direction = ray.headIsPoint ? exactOffset(ray.origin, ray.head) : exactPoint(ray.head);
  const e = exactOffset(triangle.a, triangle.b);
  const f = exactOffset(triangle.a, triangle.c);
  const normal = e.cross(f);
  const determinant = normal.dot(direction);
  if (determinant.sign === 0) return false;
  const s = exactOffset(ray.origin, triangle.a);
  const moment = s.cross(direction);
  const weightB = f.dot(moment);
  const weightC = exact(0).minus(e.dot(moment));
  const weightA = determinant.minus(weightB).minus(weightC);
  const oppositeSign = -determinant.sign;
  if (weightA.sign === oppositeSign || weightB.sign === oppositeSign || weightC.sign === oppositeSign) return false;
  const height = normal.dot(s);
  if (height.sign === oppositeSign) return false;
  out.time = roundedRatio(height, determinant.times(exact(ray.scale)));
  out.u = roundedRatio(weightB, determinant);
  out.v = roundedRatio(weightC, determinant);
  out.cornerMask = u32(weightA.sign !== 0) | (u32(weightB.sign !== 0) << 1) | (u32(weightC.sign !== 0) << 2);
  out.isFrontFace = determinant.sign < 0;
  return true;
}

/** @inline */
function intersectFiltered(ray: ExactRay, triangle: Triangle, plane: Plane, out: TriangleHit): bool {
  const sx = triangle.ax - ray.origin.x;
  const sy = triangle.ay - ray.origin.y;
  const sz = triangle.az - ray.origin.z;
  const momentX = sy * ray.z - sz * ray.y;
  const momentY = sz * ray.x - sx * ray.z;
  const momentZ = sx * ray.y - sy * ray.x;
  const ex = triangle.bx - triangle.ax;
  const ey = triangle.by - triangle.ay;
  const ez = triangle.bz - triangle.az;
  const fx = triangle.cx - triangle.ax;
  const fy = triangle.cy - triangle.ay;
  const fz = triangle.cz - triangle.az;
  const determinant = plane.dot(ray);
  const weightB = dot(fx, fy, fz, momentX, momentY, momentZ);
  const weightC = -dot(ex, ey, ez, momentX, momentY, momentZ);
  const weightA = determinant - weightB - weightC;

  // One bound serves all three weights: the errors of the three volumes, and those of the two subtractions.
  // A volume's error is a multiple of its "permanent": the same formula on absolute values, every minus made a plus.
  const determinantError = plane.volumeError(ray.x, ray.y, ray.z);
  const permanent =
    (abs(ex) + abs(fx)) * (abs(sy * ray.z) + abs(sz * ray.y)) +
    (abs(ey) + abs(fy)) * (abs(sz * ray.x) + abs(sx * ray.z)) +
    (abs(ez) + abs(fz)) * (abs(sx * ray.y) + abs(sy * ray.x));
  const error = 2 * determinantError + (VOLUME_ERROR + 2 * ROUNDOFF) * permanent + UNDERFLOW_ERROR;
  const lowest = lesser(lesser(weightA, weightB), weightC);
  const highest = greater(greater(weightA, weightB), weightC);
  // One number for both faces, since a branch on the face could not be predicted.
  const inset = greater(lowest, -highest);
  if (inset < -error) return false;
  if (inset <= error) return intersectExactly(ray, triangle, out);

  const height = plane.dotXyz(sx, sy, sz);
  const heightError = plane.volumeError(sx, sy, sz);
  if (copysign<f64>(1, determinant) * height < -heightError) return false;
  const isAccurate =
    heightError <= VALUE_ACCURACY * abs(height) &&
    determinantError <= VALUE_ACCURACY * abs(determinant) &&
    error <= WEIGHT_ACCURACY * abs(determinant);
  if (!isAccurate) return intersectExactly(ray, triangle, out);
  out.time = height / determinant;
  out.u = weightB / determinant;
  out.v = weightC / determinant;
  out.cornerMask = INTERIOR;
  out.isFrontFace = determinant < 0;
  return true;
}

/** Whether the ray hits the triangle, edges included. A ray in the triangle's plane does not. */
export function intersectRayTriangle(ray: ExactRay, triangle: Triangle, out: TriangleHit): bool {
  const mark = scratchMark();
  const isHit = intersectFiltered(ray, triangle, take<Plane>().through(triangle.a, triangle.b, triangle.c), out);
  rewind(mark);
  return isHit;
}

/** Takes each coordinate from the ray or from the triangle, whichever varies less in it and so rounds less. */
export function writeHitPoint(ray: ExactRay, triangle: Triangle, hit: TriangleHit, out: Vec3): void {
  for (let axis: u32 = 0; axis < 3; axis++) {
    const first = triangle.a.at(axis);
    const extent = abs(triangle.b.at(axis) - first) + abs(triangle.c.at(axis) - first);
    const travel = hit.time * ray.at(axis);
    // Engines choose between integers without a branch, but not between floats.
    const onRay = reinterpret<u64>(ray.origin.at(axis) + travel);
    const onTriangle = reinterpret<u64>(triangle.coordinateAt(axis, hit.u, hit.v));
    out.setAt(axis, reinterpret<f64>(select(onRay, onTriangle, abs(travel) <= extent)));
  }
}

// The contact of two spheres or capsules, in closed form: the closest points of their core segments. It takes the
// closest point of the two lines, clamps it to A's segment, projects that on B's, and projects the result back on A's.
// A sphere's segment has no length. A contact is added if the gap between the surfaces is less than `margin`.
// It reads the bodies themselves and keeps its vectors in locals: loading two pieces would take as long as the rest.
import { high2, low2 } from "../math/lanes";
import { clampSymmetric, dot } from "../math/scalar";
import { vector } from "../math/vector";
import { KIND_CAPSULE, KIND_SPHERE } from "../memory/records";
import { Body } from "../shape/shape";
import { Solid, uniformScales } from "../shape/solid";
import { ContactList } from "./contact-list";
import { PARALLEL_SINE } from "./manifold";
import { HEIGHT_ERROR } from "./minkowski";

/** Cores that are nearer than this fraction of their size give an inaccurate normal. */
const MIN_DISTANCE: f64 = 1e-3;
/** Keeps fourth powers within the range of f64. */
const MIN_SIZE: f64 = 1e-60;

/** @inline */
export function isSphereOrCapsule(body: Body): bool {
  return body.shape.kind === KIND_SPHERE || body.shape.kind === KIND_CAPSULE;
}

/**
 * The list's origin must be A's centre. Returns false, and adds nothing, if GJK is needed: for capsules that cross or
 * are parallel.
 */
export function addRoundContact(a: Body, b: Body, margin: f64, list: ContactList): bool {
  const solidA = changetype<Solid>(a.shape);
  const solidB = changetype<Solid>(b.shape);
  // The segments run from -e to e and from -f to f about their centres, and o is from B's centre to A's.
  const ex = solidA.sizeY * a.pose.at(0, 1);
  const ey = solidA.sizeY * a.pose.at(1, 1);
  const ez = solidA.sizeY * a.pose.at(2, 1);
  const fx = solidB.sizeY * b.pose.at(0, 1);
  const fy = solidB.sizeY * b.pose.at(1, 1);
  const fz = solidB.sizeY * b.pose.at(2, 1);
  const ox = a.pose.at(0, 3) - b.pose.at(0, 3);
  const oy = a.pose.at(1, 3) - b.pose.at(1, 3);
  const oz = a.pose.at(2, 3) - b.pose.at(2, 3);
  const ee = dot(ex, ey, ez, ex, ey, ez);
  const ff = dot(fx, fy, fz, fx, fy, fz);
  const ef = dot(ex, ey, ez, fx, fy, fz);
  const eo = dot(ex, ey, ez, ox, oy, oz);
  const fo = dot(fx, fy, fz, ox, oy, oz);
  // `onA` and `onB` are from -1 to 1. 0 / 0, for a sphere, gives an end of its core, which is as good as any point.
  const onB = clampSymmetric((fo + ef * clampSymmetric((ef * fo - ff * eo) / (ee * ff - ef * ef), 1)) / ff, 1);
  const onA = clampSymmetric((ef * onB - eo) / ee, 1);
  const scales = uniformScales(a.pose, b.pose);
  const radiusA = solidA.radius * low2(scales);
  const radiusB = solidB.radius * high2(scales);
  const size = sqrt(ee + ff + dot(ox, oy, oz, ox, oy, oz));
  const dx = ox + onA * ex - onB * fx;
  const dy = oy + onA * ey - onB * fy;
  const dz = oz + onA * ez - onB * fz;
  const distance = sqrt(dot(dx, dy, dz, dx, dy, dz));
  if (!(distance > MIN_DISTANCE * size && size > MIN_SIZE)) return false;
  const depth = radiusA + radiusB - distance;
  // Within this, rounding decides whether they touch. That is left to GJK, so that all queries agree.
  const error = 8 * HEIGHT_ERROR * (size + radiusA + radiusB);
  const nx = dx / distance;
  const ny = dy / distance;
  const nz = dz / distance;
  const triple = dot(nx, ny, nz, ey * fz - ez * fy, ez * fx - ex * fz, ex * fy - ey * fx);
  // The sine is measured about the normal. The second test requires the axes to be within 45 degrees as well.
  const areParallel = triple * triple < PARALLEL_SINE * PARALLEL_SINE * ee * ff && 2 * ef * ef > ee * ff;
  if (areParallel || abs(depth + margin) <= error) return false;
  if (depth + margin < 0) return true;
  const point = vector(onA * ex - radiusA * nx, onA * ey - radiusA * ny, onA * ez - radiusA * nz);
  list.add(point, vector(nx, ny, nz), depth, 0);
  return true;
}

// A point against a triangle: whether it lies on it or behind it, exactly, and how far from it.
import { dot, greater, lengthSquared, lesser, nextAxis, ROUNDOFF, unitScale } from "../math/scalar";
import { between, nextCorner, reachFrom, Triangle, takeCentred, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { orient2d, orient3d } from "../predicates/orientation";
import { dropOnFace, edgeWeight, Foot } from "./closest";
import { NO_AXIS, segmentsMeet, shadowAxis, shadowContains } from "./flat";

export function liesOnTriangle(point: Vec3, triangle: Triangle): bool {
  if (orient3d(triangle.a, triangle.b, triangle.c, point) !== 0) return false;
  const axis = shadowAxis(triangle);
  if (axis !== NO_AXIS) return shadowContains(triangle, point, axis);
  return segmentsMeet(point, point, triangle.a, triangle.b) || segmentsMeet(point, point, triangle.b, triangle.c);
}

const PASSES_BY = 0;
export const PASSES_THROUGH = 1;
export const STARTS_ON = 2;

/** The side of an edge's shadow that a point on it moves to when it is nudged by (0, ε, ε²). */
function nudgedSide(tail: Vec3, head: Vec3): i32 {
  if (head.z !== tail.z) return head.z < tail.z ? 1 : -1;
  return i32(head.y > tail.y) - i32(head.y < tail.y);
}

/**
 * What the ray along +x from a point does to a triangle. The ray is nudged off every edge, the same way for all
 * triangles, so the passes through a closed mesh are odd exactly when the point is inside.
 */
export function passAlongX(point: Vec3, triangle: Triangle): i32 {
  let sides = 0;
  let nudgedSides = 0;
  for (let tail: u32 = 0; tail < 3; tail++) {
    const head = triangle.corner(nextCorner(tail));
    const side = orient2d(triangle.corner(tail), head, point, 0);
    if (side * sides < 0) return PASSES_BY;
    sides += side;
    nudgedSides += side !== 0 ? side : nudgedSide(triangle.corner(tail), head);
  }
  const side = orient3d(triangle.a, triangle.b, triangle.c, point);
  if (side === 0) return liesOnTriangle(point, triangle) ? STARTS_ON : PASSES_BY;
  return nudgedSides === -3 * side ? PASSES_THROUGH : PASSES_BY;
}

/** A computed distance this small, as a share of the offsets to the corners, may truly be 0. It errs by under 16u. */
const DISTANCE_ERROR: f64 = 64 * ROUNDOFF;
/** The `tail` of a nearest point that is on no edge. */
export const ON_FACE: u32 = 3;

/** The point of a triangle that is nearest to another point. */
@unmanaged
export class Nearest {
  /** 0 exactly when the other point lies on the triangle. */
  distance: f64;
  /** The weights of the second and the third corner. */
  u: f64;
  v: f64;
  /** The first corner of the edge that it is on, and how far along that it is. */
  along: f64;
  tail: u32;

  /** On a vertex it is that vertex, bit for bit. */
  pointOn(triangle: Triangle): Vec3 {
    if (this.tail === ON_FACE) return triangle.pointAt(this.u, this.v);
    return between(triangle.corner(this.tail), triangle.corner(nextCorner(this.tail)), this.along);
  }
}

/**
 * Returns the lesser of `best` and the squared distance from the origin to an edge. The formula is symmetric in the two
 * ends, so all the triangles at an edge or a vertex tie.
 * @inline
 */
function approachEdge(p: Vec3, q: Vec3, tail: u32, best: f64, out: Nearest): f64 {
  const ex = q.x - p.x;
  const ey = q.y - p.y;
  const ez = q.z - p.z;
  const pastP = greater(0, -dot(p.x, p.y, p.z, ex, ey, ez));
  const beforeQ = greater(0, dot(q.x, q.y, q.z, ex, ey, ez));
  const end = select(p, q, pastP <= beforeQ);
  // 0 / 0, for an edge without length, gives 0.
  const share = greater(0, lesser(pastP, beforeQ) / (pastP + beforeQ));
  const step = pastP <= beforeQ ? share : -share;
  const squared = lengthSquared(end.x + step * ex, end.y + step * ey, end.z + step * ez);
  if (squared >= best) return best;
  out.tail = tail;
  out.along = end === p ? share : 1 - share;
  return squared;
}

/** Whether the face may come nearer to the origin than its rim: seen from the rim's nearest point, it slopes that way. @inline */
function leansIn(triangle: Triangle, rim: Nearest): bool {
  const p = triangle.corner(rim.tail);
  const q = triangle.corner(nextCorner(rim.tail));
  const apex = triangle.corner(nextCorner(nextCorner(rim.tail)));
  const x = p.x + rim.along * (q.x - p.x);
  const y = p.y + rim.along * (q.y - p.y);
  const z = p.z + rim.along * (q.z - p.z);
  return dot(x, y, z, apex.x - x, apex.y - y, apex.z - z) < DISTANCE_ERROR;
}

/** The corner that is nearest to the origin, if both its edges clearly lead away from that. Otherwise ON_FACE. @inline */
function clearCorner(triangle: Triangle): u32 {
  const toA = triangle.a.dot(triangle.a);
  const toB = triangle.b.dot(triangle.b);
  const toC = triangle.c.dot(triangle.c);
  const index = select<u32>(2, u32(toB < toA), toC < lesser(toA, toB));
  const corner = triangle.corner(index);
  const next = nextAxis(index);
  const lowest = lesser(corner.dot(triangle.corner(next)), corner.dot(triangle.corner(nextAxis(next))));
  return lowest - corner.dot(corner) > DISTANCE_ERROR ? index : ON_FACE;
}

/** Returns the squared distance from the origin. @inline */
function approachTriangle(offsets: Triangle, foot: Foot, out: Nearest): f64 {
  out.tail = clearCorner(offsets);
  out.along = 0;
  if (out.tail !== ON_FACE) return offsets.corner(out.tail).dot(offsets.corner(out.tail));
  let squared = approachEdge(offsets.a, offsets.b, 0, Infinity, out);
  squared = approachEdge(offsets.b, offsets.c, 1, squared, out);
  squared = approachEdge(offsets.c, offsets.a, 2, squared, out);
  const toFace = leansIn(offsets, out) ? dropOnFace(vector(0, 0, 0), offsets, foot) : Infinity;
  if (toFace < Infinity) out.tail = ON_FACE;
  return lesser(squared, toFace);
}

export function findNearest(point: Vec3, triangle: Triangle, out: Nearest): void {
  const mark = scratchMark();
  const scale = unitScale(reachFrom(point, triangle));
  const foot = take<Foot>();
  const squared = approachTriangle(takeCentred(point, triangle, scale), foot, out);
  out.u = out.tail === ON_FACE ? foot.u : edgeWeight(1, out.tail, out.along);
  out.v = out.tail === ON_FACE ? foot.v : edgeWeight(2, out.tail, out.along);
  const distance = sqrt(squared);
  const isOn = distance <= DISTANCE_ERROR && liesOnTriangle(point, triangle);
  out.distance = isOn ? 0 : greater(distance / scale, f64.MIN_VALUE);
  rewind(mark);
}

// Inner hulls, with which GJK shows that a nearly convex mesh intersects another body, without a traversal of its BVH.
// An inner hull is the mesh's convex hull, scaled about a point until the surface encloses it. A convex shape is its own.
// Let the inner hulls of A and B meet, and let each have a point outside the other body's bounds. A path in B's inner
// hull then leads out of A, so A's surface has a point that B encloses. That surface also goes round A's inner hull, so
// it has a point outside B. It is connected, and so it meets B's surface. Where in doubt, the caller asks the BVHs.

import { ElementSet, elementSetOf } from "../bvh/element-set";
import { takeMeshInstanceOn } from "../bvh/mesh-instance";
import { Mesh } from "../bvh/sources/mesh";
import { GAP_ERROR } from "../ccd/solver";
import { mayLieWithin } from "../clash/duplicate";
import { isSolidAsGiven } from "../clash/mesh-boundary";
import { takeMatrix } from "../math/matrix";
import { lesser } from "../math/scalar";
import { cross, minus, Triangle, Vec3 } from "../math/vector";
import { takeList } from "../memory/list";
import { BODY_SHAPE, INNER_HULL_BYTES, KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { encloses } from "../mesh/parity";
import { takeIntersectionCollector } from "../narrowphase/intersections";
import { unitNormal } from "../predicates/orientation";
import { Body, coordinateBoundOf, Shape, sizeOfBody, takeBody } from "../shape/shape";
import { Solid } from "../shape/solid";

/** An inner hull that is smaller than this settles too few pairs. */
const MIN_SCALE: f64 = 0.8;
/** It is scaled down by this fraction more, which leaves room for the rounding of posed vertices and of GJK. */
const CLEARANCE: f64 = 1e-4;

/** It lies just before the hull's record. The inherited vector is the centre of scaling. */
@unmanaged
class InnerHull extends Vec3 {
  /** The distance from the centre to the nearest plane of a triangle. */
  inradius: f64;
  /** 0 if there is no inner hull. */
  scale: f64;
}

function innerHullOf(set: ElementSet): InnerHull {
  return changetype<InnerHull>(changetype<usize>(set.hull) - INNER_HULL_BYTES);
}

/**
 * For a mesh with a hull: the largest scale, about the mean of the hull's vertices, at which the hull stays behind the
 * plane of every triangle. `triples` are its indices. It is 0 if that is too small to be of use.
 */
export function findInnerScale(mesh: Mesh, triples: usize): f64 {
  const start = scratchMark();
  const inner = innerHullOf(mesh);
  const polytope = changetype<Solid>(mesh.hull).polytope;
  const triangle = take<Triangle>();
  const normal = take<Vec3>();
  const mark = scratchMark();
  let scale: f64 = 1;
  inner.set(0, 0, 0);
  inner.inradius = Infinity;
  inner.scale = 0;
  for (let i: u32 = 0; i < polytope.vertexCount; i++)
    inner.addScaled(polytope.vertex(i), 1 / f64(polytope.vertexCount));
  for (let i: u32 = 0; i < mesh.triangleCount && scale >= MIN_SCALE; i++, rewind(mark)) {
    mesh.loadTriangle(triples + 3 * i * sizeof<u32>(), triangle);
    if (!unitNormal(triangle, normal)) continue;
    if (normal.dot(minus(triangle.a, inner)) < 0) normal.setScaled(normal, -1);
    let height: f64 = Infinity;
    for (let k: u32 = 0; k < 3; k++) height = lesser(height, normal.dot(minus(triangle.corner(k), inner)));
    const top = polytope.vertex(polytope.supportVertex(normal.x, normal.y, normal.z, 0));
    inner.inradius = lesser(inner.inradius, height);
    scale = height > 0 ? lesser(scale, height / normal.dot(minus(top, inner))) : 0;
  }
  rewind(start);
  return scale >= MIN_SCALE && inner.inradius < Infinity ? scale : 0;
}

/** Gives a mesh the inner hull of that scale, if it is closed round it. Its solidity must have been derived. */
export function setInnerHull(mesh: Mesh, scale: f64): void {
  const mark = scratchMark();
  const inner = innerHullOf(mesh);
  const pose = takeMatrix();
  for (let axis: u32 = 0; axis < 4; axis++) pose.column(axis).set(f64(axis === 0), f64(axis === 1), f64(axis === 2));
  const isEnclosed = isSolidAsGiven(mesh) && encloses(takeMeshInstanceOn(mesh, pose, pose), inner);
  inner.scale = isEnclosed ? scale * (1 - CLEARANCE) : 0;
  rewind(mark);
}

/** A convex body itself, a mesh's convex hull at its pose if that has been built, or else null. */
export function takeHullBody(body: Body): Body | null {
  if (body.shape.isConvex) return body;
  if (!body.shape.isElementSet || changetype<usize>(elementSetOf(body).hull) === 0) return null;
  const hull = takeBody();
  hull.pose.copy(body.pose);
  store<Shape>(changetype<usize>(hull), elementSetOf(body).hull, BODY_SHAPE);
  return hull;
}

function hasInnerHull(body: Body): bool {
  if (!body.shape.isElementSet) return body.shape.isConvex && body.shape.kind !== KIND_HALF_SPACE;
  return changetype<usize>(elementSetOf(body).hull) !== 0 && innerHullOf(elementSetOf(body)).scale > 0;
}

/** A body's inner hull, or null unless that stays clear of its surface by more than `rounding`. */
function takeInnerBody(body: Body, rounding: f64): Body | null {
  const hull = takeHullBody(body) as Body;
  if (hull === body) return hull;
  const inner = innerHullOf(elementSetOf(body));
  const pose = hull.pose;
  const a = pose.column(0);
  const b = pose.column(1);
  const c = pose.column(2);
  // The determinant over the sum of the squares is at most the pose's least stretch.
  const leastStretch = abs(a.dot(cross(b, c))) / (a.dot(a) + b.dot(b) + c.dot(c));
  if (!(CLEARANCE * inner.scale * inner.inradius * leastStretch > rounding)) return null;
  pose.translation.addScaled(pose.transformVector(inner), 1 - inner.scale);
  for (let axis: u32 = 0; axis < 3; axis++) pose.column(axis).setScaled(pose.column(axis), inner.scale);
  return hull;
}

/** Whether the inner hulls show that two bodies, of which at least one is a mesh, intersect. */
export function innerHullsCross(a: Body, b: Body): bool {
  if (!hasInnerHull(a) || !hasInnerHull(b)) return false;
  const rounding = GAP_ERROR * (coordinateBoundOf(a) + coordinateBoundOf(b));
  const innerA = takeInnerBody(a, rounding);
  const innerB = takeInnerBody(b, rounding);
  if (innerA === null || innerB === null) return false;
  const collector = takeIntersectionCollector(takeList(0, 0), 1, 0);
  collector.addChildren(innerA, innerB);
  if (!collector.isFull) return false;
  // A radius under a nearly uniform scale may fall a little short of its bounds.
  const margin = rounding + CLEARANCE * lesser(sizeOfBody(a), sizeOfBody(b));
  // A mesh that lies within a convex shape does intersect it.
  return (innerB === b || !mayLieWithin(innerA, b, margin)) && (innerA === a || !mayLieWithin(innerB, a, margin));
}

// Whether and where two closed triangles intersect. The test is Guigue and Devillers' (2003), by exact orientation
// signs alone (see tri_tri_intersect.c in the code of the Journal of Graphics Tools, 8(1)):
// 1. If either triangle lies strictly on one side of the other's plane, they are disjoint.
// 2. Otherwise each covers an interval of the line common to the planes, and two more signs say if those overlap.
// Coplanar triangles are tested in 2D, and a degenerate one as segments. triangle-filter.ts settles most pairs in f64.
import { nextMod3 } from "../math/scalar";
import { maxAbsDiff, Triangle, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { ALL_ABOVE, ALL_BELOW, BELOW_SHIFT, cornerSides, orient3d } from "../predicates/orientation";
import { NO_AXIS, projectionAxis, projectionsOverlap } from "./coplanar";
import { APART, intersectSegmentTriangle, OVERLAPS, SegmentHit } from "./segment-triangle";
import { filterIntersection, UNSURE } from "./triangle-filter";

// A side mask has bit k set if corner k is above the other triangle's plane, and bit k + BELOW_SHIFT if it is below.
/** `loneCorner` sets this beside the corner's number (the low two bits) if the other two are on the upper side. */
const OTHERS_ABOVE: u32 = 4;

/** From a side mask, the corner that is alone on its side: both its edges reach the other plane. @inline */
function loneCorner(sides: u32): u32 {
  const above = sides & ALL_ABOVE;
  const below = sides >> BELOW_SHIFT;
  const onPlane = select(ctz(~above) | OTHERS_ABOVE, ctz(~below), above !== 0);
  return select(ctz(above), select(ctz(below) | OTHERS_ABOVE, onPlane, popcnt(below) === 1), popcnt(above) === 1);
}

/** Step 2. The corners are named p, q, r so that each lone corner p is above the other triangle. @inline */
function overlapOnCommonLine(a: Triangle, sidesOfA: u32, b: Triangle, sidesOfB: u32): bool {
  const loneA = loneCorner(sidesOfA);
  const loneB = loneCorner(sidesOfB);
  const pA = loneA & 3;
  const pB = loneB & 3;
  const qA = select(nextMod3(nextMod3(pA)), nextMod3(pA), (loneB & OTHERS_ABOVE) !== 0);
  const qB = select(nextMod3(nextMod3(pB)), nextMod3(pB), (loneA & OTHERS_ABOVE) !== 0);
  const rA = a.corner(3 - pA - qA);
  const rB = b.corner(3 - pB - qB);
  return (
    orient3d(a.corner(pA), a.corner(qA), b.corner(pB), b.corner(qB)) <= 0 &&
    orient3d(a.corner(pA), rA, rB, b.corner(pB)) <= 0
  );
}

/** @noinline */
export function hasCorner(triangle: Triangle, point: Vec3): bool {
  return point.equals(triangle.a) || point.equals(triangle.b) || point.equals(triangle.c);
}

/** Any two of a degenerate triangle's edges cover it. */
function degenerateIntersects(degenerate: Triangle, other: Triangle): bool {
  const hit = take<SegmentHit>();
  if (intersectSegmentTriangle(degenerate.a, degenerate.b, other, hit) !== APART) return true;
  return intersectSegmentTriangle(degenerate.b, degenerate.c, other, hit) !== APART;
}

/** For triangles that are coplanar, or of which one has no area. */
function coplanarIntersect(a: Triangle, b: Triangle): bool {
  if (hasCorner(a, b.a) || hasCorner(a, b.b) || hasCorner(a, b.c)) return true;
  const axis = projectionAxis(a);
  if (axis === NO_AXIS) return degenerateIntersects(a, b);
  return projectionAxis(b) === NO_AXIS ? degenerateIntersects(b, a) : projectionsOverlap(a, b, axis);
}

/** @noinline */
function intersectExactly(a: Triangle, b: Triangle): bool {
  const sidesOfB = cornerSides(a, b);
  if (sidesOfB === ALL_ABOVE || sidesOfB === ALL_BELOW) return false;
  const sidesOfA = cornerSides(b, a);
  if (sidesOfA === ALL_ABOVE || sidesOfA === ALL_BELOW) return false;
  if (sidesOfA !== 0 && sidesOfB !== 0) return overlapOnCommonLine(a, sidesOfA, b, sidesOfB);
  const mark = scratchMark();
  const intersect = coplanarIntersect(a, b);
  rewind(mark);
  return intersect;
}

export function trianglesIntersect(a: Triangle, b: Triangle): bool {
  const result = filterIntersection(a, b);
  return result === UNSURE ? intersectExactly(a, b) : result !== 0;
}

/** Up to two points for each of six edges. */
const MAX_EDGE_POINTS: u32 = 12;

/** Appends the ends of the part of each edge of `edges` that lies in `face`, and returns the new count. */
function appendEdgePoints(edges: Triangle, face: Triangle, points: usize, count: u32): u32 {
  const hit = take<SegmentHit>();
  const sides = cornerSides(face, edges);
  let end = count;
  for (let tail: u32 = 0; tail < 3; tail++) {
    const head = nextMod3(tail);
    // Skips an edge whose ends are both above the face's plane, or both below.
    if ((sides >> tail) & (sides >> head) & (1 | (1 << BELOW_SHIFT))) continue;
    // Both triangles at a mesh edge follow it in the same direction, so their segments join bit for bit.
    const isForward = edges.corner(tail).precedes(edges.corner(head));
    const from = edges.corner(isForward ? tail : head);
    const to = edges.corner(isForward ? head : tail);
    const kind = intersectSegmentTriangle(from, to, face, hit);
    if (kind === APART) continue;
    vectorAt(points, end++).copy(hit.point);
    if (kind !== OVERLAPS) continue;
    intersectSegmentTriangle(to, from, face, hit);
    vectorAt(points, end++).copy(hit.point);
  }
  return end;
}

function farthestFrom(start: Vec3, points: usize, count: u32): Vec3 {
  let farthest = start;
  let widest: f64 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const point = vectorAt(points, i);
    const distance = maxAbsDiff(point, start);
    if (distance <= widest) continue;
    widest = distance;
    farthest = point;
  }
  return farthest;
}

/**
 * For triangles that intersect: the ends of their common part, or a chord of it if it has area. Every extreme point of
 * that part lies on an edge of one of them.
 */
export function commonSegment(a: Triangle, b: Triangle, from: Vec3, to: Vec3): void {
  const mark = scratchMark();
  const points = takeBytes(MAX_EDGE_POINTS * VEC3_BYTES);
  const count = appendEdgePoints(b, a, points, appendEdgePoints(a, b, points, 0));
  assert(count > 0, "intersecting triangles have a common point on an edge");
  to.copy(farthestFrom(vectorAt(points), points, count));
  from.copy(farthestFrom(to, points, count));
  rewind(mark);
}

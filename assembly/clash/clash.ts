// Clash detection: classifies two bodies as apart, near, touching, crossing or contained, under a tolerance. Their
// overlap is the largest sum of the distances to the two surfaces at a point in both, or how far a wall of one passes
// on both sides of a wall of the other, or how far equal sections run in each other, whichever is most.
// See docs/clashes.md. A child is a part of a compound, or else the body itself. A mesh that is no solid has no inside.
// 1. Skip each pair of children that a move of the tolerance is seen to part (overlap-bound.ts).
// 2. Cut the surfaces of the rest into flat patches (surface.ts). Search those for a point that is deep in both
//    (surface-query.ts), for walls that cross (crossing-query.ts), and for equal sections in line (in-line.ts).
// 3. If there is an overlap, test each body for containment by searching its surface for a point outside the other.
// 4. If there is no overlap, a distance query tells touching from near and apart.
// 5. Bodies that touch may yet be copies of one that is too thin to overlap anything (duplicate.ts).
// 6. Bound the overlap (extent.ts), which is all of a body that is inside the other, or else the closest points.

import { elementSetOf } from "../bvh/element-set";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { BodyCursor, takeBodyCursor, takeDistanceQuery } from "../compound/body-cursor";
import { takePiece } from "../convex/piece";
import { Bounds } from "../math/bounds";
import { greater, lesser, ROUNDOFF, ROUNDOFF_F32 } from "../math/scalar";
import { Vec3, vector, vectorAt } from "../math/vector";
import { KIND_HALF_SPACE } from "../memory/records";
import * as layout from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { takeStaticPairs } from "../narrowphase/body-pairs";
import { findBodyDistance } from "../narrowphase/distance";
import { takeOrderedPair } from "../narrowphase/ordered-pair";
import { Aabb } from "../shape/aabb";
import { GapReport, takeReport } from "../shape/report";
import { Body, coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { takeCrossingQuery } from "./crossing-query";
import { DeepestPoint, MIN_TOLERANCE_ERRORS, takeDeepestPoint } from "./deepest-point";
import { mayLieWithin, takeSharedWallQuery } from "./duplicate";
import { addExtremes, takeExtentQuery } from "./extent";
import { takeInLineQuery } from "./in-line";
import { capCountOf } from "./mesh-boundary";
import { overlapBound } from "./overlap-bound";
import { takePatchVisitor } from "./patch-visitor";
import { isSurface, SignedDistance, takeSignedDistance } from "./signed-distance";
import { cornerCountOf, cornerOf, visitSurface } from "./surface";
import { CAVITY, OVERLAP, PROTRUSION, takeSurfaceQuery } from "./surface-query";

/** The default tolerance, as a fraction of the smaller body's longest side. */
const DEFAULT_FRACTION: f64 = 1e-5;
/** Relative to the coordinate bound: a posed vertex has four roundings, a clip two, and a distance the rest. */
const DISTANCE_ERROR: f64 = 16 * ROUNDOFF;
/** Relative to the coordinate bound: how far apart two f32 copies of one face can be, with room to spare. */
const STORAGE_ERROR: f64 = 4 * f64(ROUNDOFF_F32);

/** The three searches of step 2, in their order. */
const DEEP_POINTS = 0;
const CROSSING_WALLS = 1;
const SECTIONS_IN_LINE = 2;

function isSolidMesh(child: Body): bool {
  return child.shape.isElementSet && !isSurface(child);
}

function takeAllChildren(body: Body): BodyCursor {
  return takeBodyCursor(body, takeDistanceQuery(Infinity)).startAround(body.pose.translation, Infinity);
}

/** How far rounding to f32 may have moved a body's vertices, in the world. */
function storageErrorOf(body: Body): f64 {
  const mark = scratchMark();
  let bound: f64 = 0;
  for (const cursor = takeAllChildren(body); cursor.next(); ) {
    const shape = cursor.body.shape;
    if (!shape.isElementSet || elementSetOf(cursor.body).isF64) continue;
    bound = greater(bound, cursor.body.pose.coordinateBound(shape.extent(0), shape.extent(1), shape.extent(2)));
  }
  rewind(mark);
  return STORAGE_ERROR * bound;
}

/** A negative `tolerance` asks for the default, which is at most the sum of the defaults for (a, a) and (b, b). */
export function toleranceFor(a: Body, b: Body, tolerance: f64): f64 {
  if (tolerance >= 0) return tolerance;
  const relative = DEFAULT_FRACTION * lesser(sizeOfBody(a), sizeOfBody(b));
  const rounding = MIN_TOLERANCE_ERRORS * DISTANCE_ERROR * greater(coordinateBoundOf(a), coordinateBoundOf(b));
  return greater(relative, greater(rounding, greater(storageErrorOf(a), storageErrorOf(b))));
}

function roundingFor(a: Body, b: Body): f64 {
  return DISTANCE_ERROR * greater(coordinateBoundOf(a), coordinateBoundOf(b)) + f64.MIN_NORMAL_VALUE;
}

/** One search of step 2, on the surface of the source. */
function searchSurface(search: i32, source: SignedDistance, target: SignedDistance, deepest: DeepestPoint): void {
  const own = source.body;
  const other = target.body;
  if (search === DEEP_POINTS) {
    if (!isSurface(other))
      visitSurface(takePatchVisitor(takeSurfaceQuery(OVERLAP, source, target, deepest)), own, other);
  } else if (search === CROSSING_WALLS) {
    if (own.shape.kind === KIND_HALF_SPACE || other.shape.kind === KIND_HALF_SPACE) return;
    visitSurface(takePatchVisitor(takeCrossingQuery(source, target, deepest)), own, other);
  } else if (deepest.depth === 0 && isSolidMesh(own) && isSolidMesh(other)) {
    visitSurface(takePatchVisitor(takeInLineQuery(source, target, deepest)), own, other);
  }
}

function findOverlap(a: Body, b: Body, deepest: DeepestPoint): void {
  const pairs = takeStaticPairs(a, b, 0, 0, false);
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    const pair = takeOrderedPair(pairs.a, pairs.b);
    deepest.bound = overlapBound(pair, deepest);
    if (deepest.isDone) continue;
    const first = takeSignedDistance(pair.first);
    const second = takeSignedDistance(pair.second);
    for (let search = DEEP_POINTS; search <= SECTIONS_IN_LINE && !deepest.isDone; search++) {
      deepest.isSwapped = pair.isSwapped;
      searchSurface(search, first, second, deepest);
      // A mesh comes second in the pair, and one pass finds all the places where a surface meets it.
      if (search === CROSSING_WALLS && pair.second.shape.isElementSet) continue;
      deepest.isSwapped = !pair.isSwapped;
      searchSurface(search, second, first, deepest);
    }
  }
  deepest.bound = Infinity;
}

/**
 * Tries to decide whether a child with a radius protrudes, without tessellating it, and returns whether it did. The
 * child protrudes from a convex shape by its radius plus the largest signed distance of its core (the shape without the
 * radius). So it is inside if one convex child of the container holds it, and protrudes if the container is a single
 * convex shape that does not.
 */
function decideRounded(container: SignedDistance, child: Body, deepest: DeepestPoint): bool {
  if (child.shape.isElementSet) return false;
  const piece = takePiece().setSolid(child, vector(0, 0, 0));
  const isOnlyChild = !container.body.shape.isComposite;
  if (piece.radius === 0 || (container.measure(piece.centre()) > 0 && !isOnlyChild)) return false;
  if (container.child.shape.isElementSet) return false;
  const mark = scratchMark();
  for (let index: u32 = 0; index < cornerCountOf(piece); index++, rewind(mark)) {
    const protrusion = container.toConvex(container.child, cornerOf(piece, index), take<Vec3>()) + piece.radius;
    if (protrusion <= deepest.tolerance) continue;
    if (isOnlyChild) deepest.depth = protrusion;
    return isOnlyChild;
  }
  return true;
}

/** A quick test that `isInside` needs to pass. */
function mayBeInside(content: Body, container: Body, deepest: DeepestPoint): bool {
  if (changetype<Aabb>(content.shape).isUnbounded) return false;
  return changetype<Aabb>(container.shape).isUnbounded || mayLieWithin(content, container, deepest.leastDepth);
}

/** Whether no point of the content is more than the tolerance outside the container. */
function isInside(content: Body, container: Body, overlap: DeepestPoint): bool {
  if (!mayBeInside(content, container, overlap)) return false;
  const start = scratchMark();
  const deepest = takeDeepestPoint(overlap.tolerance, overlap.rounding, take<Vec3>(), take<Vec3>());
  const inner = takeSignedDistance(content);
  const outer = takeSignedDistance(container);
  for (let goal = PROTRUSION; goal <= (isSurface(content) || isSurface(container) ? PROTRUSION : CAVITY); goal++) {
    const source = goal === CAVITY ? outer : inner;
    const query = takePatchVisitor(takeSurfaceQuery(goal, source, goal === CAVITY ? inner : outer, deepest));
    const cursor = takeAllChildren(source.body);
    for (const mark = scratchMark(); deepest.depth === 0 && cursor.next(); rewind(mark)) {
      const child = cursor.body;
      if (goal === CAVITY) {
        // A convex shape has no cavity of its own.
        if (child.shape.isElementSet || child !== container) visitSurface(query, child, content);
      } else if (!decideRounded(outer, child, deepest)) visitSurface(query, child, child);
    }
  }
  rewind(start);
  return deepest.depth === 0;
}

function sharesWalls(body: Body, other: Body, deepest: DeepestPoint): bool {
  const query = takeSharedWallQuery(takeSignedDistance(body), takeSignedDistance(other), deepest);
  const cursor = takeAllChildren(body);
  for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
    visitSurface(takePatchVisitor(query.startOn(cursor.body)), cursor.body, cursor.body);
  }
  return query.isShared;
}

function mayBeCopies(a: Body, b: Body, deepest: DeepestPoint): bool {
  return mayBeInside(a, b, deepest) && mayBeInside(b, a, deepest);
}

/** Step 5, for bodies that touch. */
function areCopies(a: Body, b: Body, deepest: DeepestPoint): bool {
  if (!mayBeCopies(a, b, deepest)) return false;
  return isInside(a, b, deepest) && isInside(b, a, deepest) && sharesWalls(a, b, deepest) && sharesWalls(b, a, deepest);
}

/** Step 6, for bodies that cross. */
function boundCrossing(a: Body, b: Body, deepest: DeepestPoint, box: Bounds): void {
  const pairs = takeStaticPairs(a, b, 0, 0, false);
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    const pair = takeOrderedPair(pairs.a, pairs.b);
    for (let pass = 0; pass < 2; pass++) {
      const own = pass ? pair.second : pair.first;
      const other = takeSignedDistance(pass ? pair.first : pair.second);
      if (!own.shape.isElementSet) addExtremes(box, own, other);
      // One surface will do if the first child is convex: the second's, unless that is a half-space.
      if (!pass && !pair.hasTwoSets && pair.second.shape.kind !== KIND_HALF_SPACE) continue;
      const wantsSegments = pair.hasTwoSets && (!pass || capCountOf(takeMeshInstance(own)) > 0);
      visitSurface(takePatchVisitor(takeExtentQuery(box, own, other, deepest, wantsSegments)), own, other.body);
    }
  }
}

/** Whether `findClash` may search the bodies' surfaces. If not, their meshes need no exposed surface derived. */
export function needsSearch(a: Body, b: Body, wanted: f64): bool {
  const mark = scratchMark();
  const deepest = takeDeepestPoint(toleranceFor(a, b, wanted), roundingFor(a, b), take<Vec3>(), take<Vec3>());
  const pairs = takeStaticPairs(a, b, 0, 0, false);
  let isNeeded = mayBeCopies(a, b, deepest);
  for (const inner = scratchMark(); !isNeeded && pairs.next(); rewind(inner))
    isNeeded = overlapBound(takeOrderedPair(pairs.a, pairs.b), deepest) > 0;
  rewind(mark);
  return isNeeded;
}

/** Fills the f64 CLASH fields. Meshes need their solids derived. `wanted` is the tolerance, or negative for default. */
export function findClash(a: Body, b: Body, wanted: f64, clearance: f64, out: usize): void {
  const mark = scratchMark();
  const tolerance = toleranceFor(a, b, wanted);
  const pointA = vectorAt(slotAddress(out, layout.CLASH_POINT_A));
  const pointB = vectorAt(slotAddress(out, layout.CLASH_POINT_B));
  const deepest = takeDeepestPoint(tolerance, roundingFor(a, b), pointA, pointB);
  const gap = takeReport<GapReport>();
  let relation = layout.RELATION_APART;
  let distance: f64 = 0;
  findOverlap(a, b, deepest);
  if (deepest.depth > 0) {
    // Add 1 if A is inside B, and 2 if B is inside A.
    relation = layout.RELATION_CROSSING + i32(isInside(a, b, deepest)) + 2 * i32(isInside(b, a, deepest));
  } else if (findBodyDistance(a, b, greater(tolerance, clearance), true, gap)) {
    distance = gap.value;
    if (distance <= tolerance) relation = layout.RELATION_TOUCHING;
    else if (distance < clearance) relation = layout.RELATION_NEAR;
    pointA.copy(gap.pointA);
    pointB.copy(gap.pointB);
    if (relation === layout.RELATION_TOUCHING && areCopies(a, b, deepest)) {
      relation = layout.RELATION_CROSSING + 3;
      distance = 0;
      deepest.depth = deepest.leastDepth;
    }
  }
  const box = changetype<Bounds>(slotAddress(out, layout.CLASH_BOUNDS));
  box.min.set(Infinity, Infinity, Infinity);
  box.max.set(-Infinity, -Infinity, -Infinity);
  if (relation === layout.RELATION_CROSSING) boundCrossing(a, b, deepest, box);
  if (relation > layout.RELATION_CROSSING) {
    const cursor = takeAllChildren((relation - layout.RELATION_CROSSING) & 1 ? a : b);
    for (const inner = scratchMark(); cursor.next(); rewind(inner)) addExtremes(box, cursor.body, null);
  }
  if (box.minX === Infinity) {
    box.include(pointA);
    box.include(pointB);
  }
  setSlot(out, layout.CLASH_RELATION, f64(relation));
  setSlot(out, layout.CLASH_DISTANCE, relation === layout.RELATION_APART ? Infinity : distance);
  setSlot(out, layout.CLASH_DEPTH, deepest.depth);
  rewind(mark);
}

// The distance and the closest points of two bodies, by branch and bound: a compound's or world's children, and a
// mesh's elements, are tried nearest first, each pair of convex pieces by GJK. The best distance so far culls the rest.

import { NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { plus, Triangle, vector } from "../math/vector";
import { pairKey } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { findMeshDistance } from "../mesh/distance";
import { takeElementCursor } from "../mesh/element-cursor";
import { findEnclosure } from "../mesh/voxel-interior";
import { GapReport, takeReport } from "../shape/report";
import { Body } from "../shape/shape";
import { takeStaticPairs } from "./body-pairs";
import { OrderedPair, takeOrderedPair } from "./ordered-pair";

/** A gap within rounding error counts as 0. Beyond `limit`, the result is only some number above it. */
function measure(gap: ConvexDistance, a: Piece, b: Piece, limit: f64): f64 {
  return gap.measure(a, b, limit) > gap.roundingError ? gap.distance : 0;
}

/** Loads the nearest element into `second`, and returns its id or NO_ELEMENT. Ties go to the lowest id. */
function findNearestElement(pair: OrderedPair, first: Piece, second: Piece, gap: ConvexDistance, limit: f64): u32 {
  const instance = takeMeshInstance(pair.second);
  const cursor = takeElementCursor(instance).aroundPiece(first, pair.origin, vector(0, 0, 0), 0, true);
  const corners = take<Triangle>();
  let least = limit;
  let id = NO_ELEMENT;
  let element: u32 = 0;
  for (cursor.culler.setDistance(least); cursor.next(); cursor.culler.setDistance(least)) {
    if (least === 0 && cursor.id > id) continue;
    const distance = measure(gap, first, instance.loadPiece(cursor.element, pair.origin, corners, second), least);
    if (distance > least || (distance === least && cursor.id > id)) continue;
    least = distance;
    id = cursor.id;
    element = cursor.element;
  }
  if (id !== NO_ELEMENT) instance.loadPiece(element, pair.origin, corners, second);
  return id;
}

/** Fills the report and returns true, unless the two children are further apart than `limit`. */
function findChildDistance(a: Body, b: Body, limit: f64, anyTie: bool, out: GapReport): bool {
  const enclosure = findEnclosure(a, b);
  if (enclosure !== null) {
    out.pointA.copy(out.pointB.copy(enclosure));
    out.setValue(0, enclosure.key);
    return true;
  }
  const pair = takeOrderedPair(a, b);
  if (pair.hasTwoSets) return findMeshDistance(takeMeshInstance(a), takeMeshInstance(b), limit, anyTie, out);
  const first = pair.loadPiece(pair.first, 0, takePiece());
  const second = takePiece();
  const gap = takeConvexDistance();
  let id = NO_ELEMENT;
  if (pair.hasSet) {
    id = findNearestElement(pair, first, second, gap, limit);
    if (id === NO_ELEMENT) return false;
  } else {
    pair.loadPiece(pair.second, 0, second);
  }
  const distance = measure(gap, first, second, limit);
  if (distance > limit) return false;
  if (distance > 0) gap.findPoints();
  else gap.findCommonPoint();
  const isSwapped = pair.isSwapped;
  out.pointA.copy(plus(isSwapped ? gap.pointB : gap.pointA, pair.origin));
  out.pointB.copy(plus(isSwapped ? gap.pointA : gap.pointB, pair.origin));
  out.setValue(distance, isSwapped ? pairKey(id, NO_ELEMENT) : pairKey(NO_ELEMENT, id));
  return true;
}

/** Fills the report if the bodies are within `maxDistance`. With `anyTie`, touching meshes give any touching pair. */
export function findBodyDistance(a: Body, b: Body, maxDistance: f64, anyTie: bool, out: GapReport): bool {
  const start = scratchMark();
  const pairs = takeStaticPairs(a, b, 0, maxDistance, true);
  const candidate = takeReport<GapReport>();
  let found = false;
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    if (!findChildDistance(pairs.a, pairs.b, found ? out.value : maxDistance, anyTie, candidate)) continue;
    candidate.setBodies(pairs.a, pairs.b);
    if (found && !candidate.precedes(out)) continue;
    found = true;
    out.copy(candidate);
    pairs.setBound(out.value);
  }
  rewind(start);
  return found;
}

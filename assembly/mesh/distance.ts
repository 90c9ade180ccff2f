// The closest points of two meshes, by branch and bound over pairs of AABBs from their BVHs.
// 1. Open the nearest pair first, and drop those whose lower bound (bvh/pair-distance-bounds.ts) exceeds the best yet.
// 2. For two leaves, bound their triangle pairs in the same way, and measure those that are left in f64.
// The distance of two triangles is 0 only if the exact intersection test says so. Other elements are measured by GJK.
// Ties go to the lowest pair of ids.

import { ElementSet } from "../bvh/element-set";
import { elementId } from "../bvh/elements";
import { elementAt, leafSize, NO_ELEMENT, usedLanes, WIDTH } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { PairDistanceBounds, takePairDistanceBounds } from "../bvh/pair-distance-bounds";
import { takePairTraversal, traversePairs } from "../bvh/pair-traversal";
import { takeRelativeTransform } from "../bvh/relative-transform";
import { takeConvexDistance } from "../convex/distance";
import { takePiece } from "../convex/piece";
import { greater } from "../math/scalar";
import { plus, Triangle, Vec3 } from "../math/vector";
import { pairKey } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ClosestPair, triangleDistance } from "../primitives/closest";
import { commonSegment, trianglesIntersect } from "../primitives/triangle-triangle";
import { GapReport } from "../shape/report";

const NO_PAIR: u64 = u64.MAX_VALUE;

@unmanaged
class DistanceFinder {
  a: MeshInstance;
  b: MeshInstance;
  bounds: PairDistanceBounds;
  cornersA: Triangle;
  cornersB: Triangle;
  closest: ClosestPair;
  // The best pair so far. Until there is one, the distance is the limit.
  distance: f64;
  /** The two triangle ids, A's in the high word. */
  key: u64;
  elementA: u32;
  elementB: u32;
  /** `distance` in the units of the f32 lower bounds that order the traversal. */
  keyBound: f32;
  /** Whether any intersecting pair will do, in place of the lowest. */
  takesAny: bool;

  /** @inline */
  isOrdered(): bool {
    return true;
  }

  isDone(): bool {
    return this.distance === 0 && (this.takesAny ? this.key !== NO_PAIR : this.key === 0);
  }

  bound(): f32 {
    return this.keyBound;
  }

  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32 {
    const slotAddress = select(this.b, this.a, nodeIsA).shape.nodes + slot;
    const nodeAddress = select(this.a, this.b, nodeIsA).shape.nodes + node;
    return this.bounds.children(nodeIsA, slotAddress, nodeAddress, this.keyBound, keys);
  }

  setLimit(distance: f64): void {
    this.distance = distance;
    this.keyBound = this.bounds.keyFor(distance);
  }

  get hasTriangles(): bool {
    return this.a.shape.hasTriangles && this.b.shape.hasTriangles;
  }

  /** A gap within rounding error counts as 0. Writes the closest points too, if there is a report for them. */
  measurePieces(elementA: u32, elementB: u32, out: GapReport | null): f64 {
    const mark = scratchMark();
    const gap = takeConvexDistance();
    // The origin is a corner of A's element, so that a distant pair keeps its digits.
    this.a.loadCorners(elementA, this.cornersA);
    const origin = this.cornersA.a;
    const a = this.a.loadPiece(elementA, origin, this.cornersB, takePiece());
    const b = this.b.loadPiece(elementB, origin, this.cornersB, takePiece());
    const distance = gap.measure(a, b) > gap.roundingError ? gap.distance : 0;
    if (out) {
      if (distance > 0) gap.findPoints();
      else gap.findCommonPoint();
      out.pointA.copy(plus(gap.pointA, origin));
      out.pointB.copy(plus(gap.pointB, origin));
    }
    rewind(mark);
    return distance;
  }

  /** Leaves the triangles in `cornersA` and `cornersB`, and their closest points in `closest`. */
  measure(elementA: u32, elementB: u32): f64 {
    this.a.loadTriangle(elementA, this.cornersA);
    this.b.loadTriangle(elementB, this.cornersB);
    if (trianglesIntersect(this.cornersA, this.cornersB)) return 0;
    if (this.distance === 0) return Infinity;
    return greater(triangleDistance(this.cornersA, this.cornersB, this.closest), f64.MIN_VALUE);
  }

  consider(elementA: u32, elementB: u32): void {
    const key = pairKey(elementId(this.a.shape, elementA), elementId(this.b.shape, elementB));
    if (this.isDone() || (this.distance === 0 && key > this.key)) return;
    const distance = this.hasTriangles
      ? this.measure(elementA, elementB)
      : this.measurePieces(elementA, elementB, null);
    if (distance > this.distance || (distance === this.distance && key > this.key)) return;
    this.key = key;
    this.elementA = elementA;
    this.elementB = elementB;
    this.setLimit(distance);
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    // Once the meshes are known to intersect, only a lower pair of ids is of interest.
    if (this.distance === 0 && pairKey(lowestId(this.a.shape, linkA), lowestId(this.b.shape, linkB)) > this.key) return;
    this.bounds.loadLeaves(linkA, linkB);
    for (let laneB: u32 = 0; laneB < leafSize(linkB); laneB++) {
      for (let lanes = this.bounds.nearTriangles(laneB, usedLanes(linkA), this.keyBound); lanes; lanes &= lanes - 1) {
        this.consider(elementAt(linkA, ctz(lanes)), elementAt(linkB, laneB));
      }
    }
  }

  writePoints(pointA: Vec3, pointB: Vec3): void {
    if (this.measure(this.elementA, this.elementB) === 0) {
      commonSegment(this.cornersA, this.cornersB, pointA, pointB);
      pointB.copy(pointA);
    } else {
      pointA.copy(this.cornersA.pointAt(this.closest.uA, this.closest.vA));
      pointB.copy(this.cornersB.pointAt(this.closest.uB, this.closest.vB));
    }
  }
}

function lowestId(set: ElementSet, link: u32): u32 {
  let lowest = NO_ELEMENT;
  for (let lane: u32 = 0; lane < WIDTH; lane++) lowest = min(lowest, elementId(set, elementAt(link, lane)));
  return lowest;
}

/** Fills the report, unless the meshes are further apart than `limit` or one is empty. */
export function findMeshDistance(a: MeshInstance, b: MeshInstance, limit: f64, takesAny: bool, out: GapReport): bool {
  if (a.shape.elementCount === 0 || b.shape.elementCount === 0) return false;
  const finder = take<DistanceFinder>();
  finder.a = a;
  finder.b = b;
  finder.bounds = takePairDistanceBounds(a, b);
  finder.cornersA = take<Triangle>();
  finder.cornersB = take<Triangle>();
  finder.closest = take<ClosestPair>();
  finder.key = NO_PAIR;
  finder.takesAny = takesAny;
  finder.setLimit(limit);
  traversePairs<DistanceFinder>(finder, takePairTraversal(a.shape, b.shape, takeRelativeTransform(b, a, 0).map));
  if (finder.key === NO_PAIR) return false;
  out.setValue(finder.distance, finder.key);
  if (finder.hasTriangles) finder.writePoints(out.pointA, out.pointB);
  else finder.measurePieces(finder.elementA, finder.elementB, out);
  return true;
}

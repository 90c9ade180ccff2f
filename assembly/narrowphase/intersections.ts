// Lists the pairs of elements or convex pieces in which two bodies intersect, and optionally where. Two sets of
// triangles go to mesh/intersections.ts. Any other pair is tested by GJK, and its segment is one common point. An element
// set is a shape made of many small pieces, such as a mesh. A convex shape has the element id -1.

import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { ROOT_SLOT } from "../bvh/node";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { Triangle, vector, vectorAt } from "../math/vector";
import { entryAt, List, pairKey } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ElementCursor, takeElementCursor } from "../mesh/element-cursor";
import { findIntersectingPairs } from "../mesh/intersections";
import { findEnclosure } from "../mesh/voxel-interior";
import { commonSegment } from "../primitives/triangle-triangle";
import { Body } from "../shape/shape";
import { takeStaticPairs } from "./body-pairs";
import { takeNearElements } from "./near-elements";
import { OrderedPair, takeOrderedPair } from "./ordered-pair";

/** An entry's key is its two element ids, each plus 1 so that -1 sorts first. Its `first` indexes its segment. */
@unmanaged
export class IntersectionCollector {
  list: List;
  /** The search may stop at this count. */
  enough: u32;
  /** Two points for each entry that the list has room for, or 0 if they are not wanted. */
  segments: usize;
  // The subtree of each BVH to search, so that threads can divide the work.
  subtreeA: u32;
  subtreeB: u32;

  get isFull(): bool {
    return this.list.count >= this.enough;
  }

  /** Converts the entries that a mesh query has appended since `start`, which hold their two elements. */
  convertEntries(start: u32, a: MeshInstance, b: MeshInstance): void {
    const triangleA = take<Triangle>();
    const triangleB = take<Triangle>();
    for (let i = start; i < min(this.list.count, this.list.capacity); i++) {
      const entry = entryAt(this.list.entries, i);
      if (this.segments) {
        a.loadTriangle(entry.first, triangleA);
        b.loadTriangle(entry.second, triangleB);
        commonSegment(triangleA, triangleB, vectorAt(this.segments, i * 2), vectorAt(this.segments, i * 2 + 1));
      }
      entry.key += pairKey(1, 1);
      entry.first = i;
    }
  }

  /** Appends an entry if two pieces intersect. `ids` is the `pairKey` of their element ids, each plus 1. */
  addPieces(pair: OrderedPair, gap: ConvexDistance, first: Piece, second: Piece, ids: u64): void {
    if (gap.measure(first, second, 0) > gap.roundingError) return;
    const index = this.list.count;
    this.list.append(pair.isSwapped ? rotl<u64>(ids, 32) : ids, index, 0);
    if (!this.segments || index >= this.list.capacity) return;
    gap.findCommonPoint();
    const point = vectorAt(this.segments, index * 2).copy(gap.pointA);
    vectorAt(this.segments, index * 2 + 1).copy(point.addScaled(pair.origin, 1));
  }

  /** Tests a piece, whose element id is `id` or -1, against the pair's second set, which `cursor` is for. */
  addElements(pair: OrderedPair, first: Piece, id: i32, cursor: ElementCursor): void {
    const second = takePiece();
    const gap = takeConvexDistance();
    const corners = take<Triangle>();
    for (cursor.aroundPiece(first, pair.origin, vector(0, 0, 0), 0, false); !this.isFull && cursor.next(); ) {
      cursor.instance.loadPiece(cursor.element, pair.origin, corners, second);
      this.addPieces(pair, gap, first, second, pairKey(id + 1, cursor.id + 1));
    }
  }

  /** A body that is wholly inside voxels gets one entry. */
  addChildren(a: Body, b: Body): void {
    const index = this.list.count;
    this.addCrossings(a, b);
    if (this.list.count > index) return;
    const enclosure = findEnclosure(a, b);
    if (enclosure === null) return;
    this.list.append(pairKey(u32(enclosure.key >> 32) + 1, u32(enclosure.key) + 1), index, 0);
    if (this.segments && index < this.list.capacity)
      vectorAt(this.segments, index * 2 + 1).copy(vectorAt(this.segments, index * 2).copy(enclosure));
  }

  addCrossings(a: Body, b: Body): void {
    const pair = takeOrderedPair(a, b);
    if (pair.hasTwoTriangleSets) {
      const start = this.list.count;
      const instanceA = takeMeshInstance(a);
      const instanceB = takeMeshInstance(b);
      findIntersectingPairs(instanceA, instanceB, this.list, this.enough, this.subtreeA, this.subtreeB);
      this.convertEntries(start, instanceA, instanceB);
    } else if (pair.hasTwoSets) {
      const near = takeNearElements(pair, 0);
      for (const mark = scratchMark(); !this.isFull && near.next(); rewind(mark))
        this.addElements(pair, near.piece, near.id, near.others);
    } else {
      const first = pair.loadPiece(pair.first, 0, takePiece());
      if (pair.hasSet) this.addElements(pair, first, -1, takeElementCursor(takeMeshInstance(pair.second)));
      else this.addPieces(pair, takeConvexDistance(), first, pair.loadPiece(pair.second, 0, takePiece()), 0);
    }
  }

  /** Tests the pairs of children from `firstPair` up to `endPair`, and returns the list's count. */
  addBodies(a: Body, b: Body, firstPair: u32 = 0, endPair: u32 = u32.MAX_VALUE): u32 {
    const pairs = takeStaticPairs(a, b, 0, 0, false);
    const mark = scratchMark();
    for (let index: u32 = 0; index < endPair && !this.isFull && pairs.next(); index++, rewind(mark)) {
      if (index >= firstPair) this.addChildren(pairs.a, pairs.b);
    }
    return this.list.count;
  }
}

export function takeIntersectionCollector(list: List, enough: u32, segments: usize): IntersectionCollector {
  const collector = take<IntersectionCollector>();
  collector.list = list;
  collector.enough = enough;
  collector.segments = segments;
  collector.subtreeA = collector.subtreeB = ROOT_SLOT;
  return collector;
}

// The intersecting triangle pairs of two meshes, by a simultaneous traversal of their BVHs.
// 1. Take a batch of pairs of leaves whose volumes overlap (bvh/overlapping-leaves.ts).
// 2. Cull the 16 triangle pairs of two leaves by their AABBs and planes, in f32 (leaf-bounds.ts).
// 3. Decide the rest with the exact triangle test, in world coordinates.
// Each test runs over the whole batch and keeps its survivors without a branch, since its outcome is unpredictable.

import { WITH_FIRST_A } from "../bvh/aabb-pairs";
import { elementId } from "../bvh/elements";
import { elementAt, leafSize, usedLanes, WIDTH } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { LeafPair, PAIR_BYTES, takeOverlappingLeaves } from "../bvh/overlapping-leaves";
import { takeRelativeTransform } from "../bvh/relative-transform";
import { Triangle } from "../math/vector";
import { List, pairKey } from "../memory/list";
import { take } from "../memory/scratch";
import { trianglesIntersect } from "../primitives/triangle-triangle";
import { LeafCache, pairsByAabbs, pairsByPlanes, takeLeafCache } from "./leaf-bounds";

/** The base of the classes that list triangle pairs. An entry is the two ids, packed, and the two elements. */
@unmanaged
export class PairCollector {
  pairs: List;
  enough: u32;
  triangleA: Triangle;
  triangleB: Triangle;

  collectInto(pairs: List, enough: u32): void {
    this.pairs = pairs;
    this.enough = enough;
    this.triangleA = take<Triangle>();
    this.triangleB = take<Triangle>();
  }

  isDone(): bool {
    return this.pairs.count >= this.enough;
  }
}

/** Steps 2 and 3. */
@unmanaged
class PairFinder extends PairCollector {
  a: MeshInstance;
  b: MeshInstance;
  cacheA: LeafCache;
  cacheB: LeafCache;

  /** Step 2, for the LeafPair from `start` to `end`. It leaves those with candidates there, and returns their end. */
  cull(start: usize, end: usize): usize {
    const cacheA = this.cacheA;
    const cacheB = this.cacheB;
    cacheA.reserve(u32(end - start) / PAIR_BYTES);
    cacheB.reserve(u32(end - start) / PAIR_BYTES);
    for (let at = start; at < end; at += PAIR_BYTES) {
      const leaves = changetype<LeafPair>(at);
      leaves.placeA = u16(cacheA.find(leaves.a));
      leaves.placeB = u16(cacheB.find(leaves.b));
    }
    cacheA.fit();
    cacheB.fit();
    let near = start;
    for (let at = start; at < end; at += PAIR_BYTES) {
      const leaves = changetype<LeafPair>(at);
      const used = (usedLanes(leaves.a) * WITH_FIRST_A) & ((1 << (WIDTH * leafSize(leaves.b))) - 1);
      const pairs = used & pairsByAabbs(cacheA.boundsAt(leaves.placeA), cacheB.boundsAt(leaves.placeB));
      changetype<LeafPair>(near).set(leaves, pairs);
      near += u32(pairs !== 0) * PAIR_BYTES;
    }
    let kept = start;
    for (let at = start; at < near; at += PAIR_BYTES) {
      const leaves = changetype<LeafPair>(at);
      const pairs = leaves.pairs & pairsByPlanes(cacheA.boundsAt(leaves.placeA), cacheB.boundsAt(leaves.placeB));
      changetype<LeafPair>(kept).set(leaves, pairs);
      kept += u32(pairs !== 0) * PAIR_BYTES;
    }
    return kept;
  }

  /** Step 3. */
  decide(start: usize, end: usize): void {
    for (let at = start; at < end && !this.isDone(); ) {
      const leaves = changetype<LeafPair>(at);
      const pairs = leaves.pairs;
      const elementA = elementAt(leaves.a, ctz(pairs) % WIDTH);
      const elementB = elementAt(leaves.b, ctz(pairs) / WIDTH);
      leaves.pairs = pairs & (pairs - 1);
      at += u32(leaves.pairs === 0) * PAIR_BYTES;
      this.a.loadTriangle(elementA, this.triangleA);
      this.b.loadTriangle(elementB, this.triangleB);
      // It is listed in any case, and taken off again without a branch.
      const key = pairKey(elementId(this.a.shape, elementA), elementId(this.b.shape, elementB));
      this.pairs.append(key, elementA, elementB);
      const isApart = !trianglesIntersect(this.triangleA, this.triangleB);
      this.pairs.count -= u32(isApart);
    }
  }
}

/** Appends the intersecting pairs of two subtrees, until there are no more or the list has `enough`. */
export function findIntersectingPairs(
  a: MeshInstance,
  b: MeshInstance,
  pairs: List,
  enough: u32,
  subtreeA: u32,
  subtreeB: u32,
): void {
  if (a.shape.elementCount === 0 || b.shape.elementCount === 0) return;
  const aToB = takeRelativeTransform(a, b, 0);
  const bToA = takeRelativeTransform(b, a, 0);
  if (!aToB.framesOverlap() || !bToA.framesOverlap()) return;
  const cursor = takeOverlappingLeaves(a.shape, b.shape, aToB, bToA, enough === 1);
  const finder = take<PairFinder>();
  finder.collectInto(pairs, enough);
  finder.a = a;
  finder.b = b;
  finder.cacheA = takeLeafCache(a.shape, cursor.bToA, false);
  finder.cacheB = takeLeafCache(b.shape, cursor.bToA, true);
  for (cursor.start(subtreeA, subtreeB); !finder.isDone() && cursor.next(); ) {
    if (cursor.leavesEnd > cursor.leaves) finder.decide(cursor.leaves, finder.cull(cursor.leaves, cursor.leavesEnd));
  }
}

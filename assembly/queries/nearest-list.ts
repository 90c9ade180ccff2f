// The k nearest elements, parts or bodies to a point, by branch and bound.
// 1. Traverse nearest first, with the bounds and the measurements of the search for one nearest point.
// 2. Keep the k best so far in a max-heap. Once it is full, its root's distance is the search radius.
// 3. Sort them by heapsort. Ties go to the lowest body, then part, then element.

import { squaredDistancesToAabbs } from "../bvh/distance-bounds";
import { elementIdByCall } from "../bvh/elements";
import { EMPTY, elementAt, usedLanes } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { ROOT_SLOT } from "../bvh/node";
import { nextLeaf, pushChildren, startStack } from "../bvh/traversal-stack";
import { takeBodyCursor, takeDistanceQuery } from "../compound/body-cursor";
import { Vec3 } from "../math/vector";
import { NEAREST_BYTES, NEAREST_POINT, NEAREST_TRIANGLE } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NearestSearch, takeNearestSearch } from "../mesh/nearest";
import { Composite } from "../scene/composite";
import { Body } from "../shape/shape";
import { ClosestHit } from "./closest-hit";
import { takePointSearch } from "./point-search";

/** A record of NEAREST_BYTES. */
@unmanaged
class Candidate extends ClosestHit {
  get point(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + NEAREST_POINT);
  }

  /** @noinline */
  isAfter(other: Candidate): bool {
    if (this.distance !== other.distance) return this.distance > other.distance;
    return this.rank === other.rank ? i32(this.triangle) > i32(other.triangle) : this.rank > other.rank;
  }
}

@unmanaged
class NearestList {
  /** Nothing beyond this distance can join the list. */
  bound: f64;
  /** The addresses of the candidates. The children of place i are 2i + 1 and 2i + 2. */
  heap: usize;
  count: u32;
  capacity: u32;
  /** The record for the caller to fill before `offer`. */
  spare: Candidate;
  givesUpWhenFull: bool;
  // For `nextLeaf`.
  search: NearestSearch;
  top: usize;

  /** @inline */
  at(place: u32): Candidate {
    return load<Candidate>(this.heap + place * sizeof<usize>());
  }

  /** @inline */
  put(place: u32, candidate: Candidate): void {
    store<Candidate>(this.heap + place * sizeof<usize>(), candidate);
  }

  /** Replaces the root of the heap's first `size` places, and returns the old root. */
  replaceRoot(candidate: Candidate, size: u32): Candidate {
    const root = this.at(0);
    let place: u32 = 0;
    for (let child: u32 = 1; child < size; child = 2 * place + 1) {
      if (child + 1 < size) child += u32(this.at(child + 1).isAfter(this.at(child)));
      if (!this.at(child).isAfter(candidate)) break;
      this.put(place, this.at(child));
      place = child;
    }
    this.put(place, candidate);
    return root;
  }

  /** Step 2. */
  offer(): void {
    const candidate = this.spare;
    if (this.count < this.capacity) {
      let place = this.count++;
      for (; place > 0 && candidate.isAfter(this.at((place - 1) / 2)); place = (place - 1) / 2)
        this.put(place, this.at((place - 1) / 2));
      this.put(place, candidate);
      this.spare = changetype<Candidate>(changetype<usize>(candidate) + NEAREST_BYTES);
    } else if (this.at(0).isAfter(candidate)) {
      this.spare = this.replaceRoot(candidate, this.count);
    }
    if (this.count === this.capacity) this.bound = this.givesUpWhenFull ? 0 : this.at(0).distance;
  }

  /** @inline */
  isCulled(key: f32): bool {
    return this.search.isCulled(key);
  }

  /** @inline */
  open(node: usize, top: usize): usize {
    const search = this.search;
    const keys = search.bounds.isUniform
      ? squaredDistancesToAabbs(node, search.pointLanes)
      : search.nonUniformKeys(node);
    return pushChildren(node, f32x4.le(keys, f32x4.splat(search.radiusSquared)), keys, top);
  }

  addElements(target: Body, point: Vec3): void {
    const instance = takeMeshInstance(target);
    const search = takeNearestSearch(instance);
    const leaf = search.deferredLeaf(0);
    const mark = scratchMark();
    this.search = search;
    search.start(point, this.bound);
    this.top = this.open(search.nodes + ROOT_SLOT, startStack(search.stack));
    while (true) {
      const link = nextLeaf<NearestList>(this, search.nodes);
      if (link === EMPTY) return;
      search.deferredCount = 0;
      search.boundLeaf(link);
      for (let lanes = usedLanes(link) & search.lanesWithin(leaf.squares); lanes; lanes &= lanes - 1, rewind(mark)) {
        const element = elementAt(link, ctz(lanes));
        search.measure(element);
        const distance = search.other.distance;
        if (distance > this.bound) continue;
        this.spare.set(distance, target, elementIdByCall(instance.shape, element));
        this.spare.point.copy(distance === 0 ? point : search.other.pointOn(search.otherCorners));
        this.offer();
        search.setLimit(this.bound);
      }
    }
  }

  /** A world's compound is one child here. */
  addChildren(target: Body, point: Vec3): void {
    const cursor = takeBodyCursor(target, takeDistanceQuery(0)).startAround(point, this.bound);
    const world = changetype<Composite>(target.shape);
    const isWorld = target.shape.isComposite && world.isWorld;
    for (const mark = scratchMark(); isWorld ? cursor.nextChild() : cursor.next(); rewind(mark)) {
      const child = isWorld ? world.body(cursor.index) : cursor.body;
      if (isWorld && !world.passesFilter(child)) continue;
      const search = takePointSearch(child);
      search.best = this.spare;
      search.nearest = this.spare.point;
      search.findNearest(point, this.bound, false, false);
      if (search.best.isFound) this.offer();
      cursor.query.bound = this.bound;
    }
  }
}

/**
 * Lists up to `capacity`, which is 1 or more, nearest first, and returns their number. It writes the address of each
 * one's record to `addresses`. `records` has room for one more than `capacity`. With `givesUpWhenFull`, the caller wants
 * them all, and a full list only tells it to try again with more room.
 */
export function listNearest(
  target: Body,
  point: Vec3,
  maxDistance: f64,
  capacity: u32,
  givesUpWhenFull: bool,
  addresses: usize,
  records: usize,
): u32 {
  assert(
    offsetof<ClosestHit>("triangle") === usize(NEAREST_TRIANGLE) && offsetof<ClosestHit>() <= usize(NEAREST_POINT),
  );
  const mark = scratchMark();
  const list = take<NearestList>();
  list.bound = maxDistance;
  list.heap = addresses;
  list.count = 0;
  list.capacity = capacity;
  list.spare = changetype<Candidate>(records);
  list.givesUpWhenFull = givesUpWhenFull;
  if (target.shape.isElementSet) list.addElements(target, point);
  else list.addChildren(target, point);
  const count = list.count;
  for (let size = givesUpWhenFull && count === capacity ? 0 : count; size-- > 1; )
    list.put(size, list.replaceRoot(list.at(size), size));
  rewind(mark);
  return count;
}

// Refits a BVH after some of its vertices have moved, at a cost that follows their number.
// 1. Queue the leaves that have each vertex.
// 2. Refit what is queued, and queue the parents of the AABBs that changed, until none did. Keep the BVH's cost up to
//    date, for the rule on building it again (refit.ts).
// 3. Refit each vertex's block in a segment tree of exact AABBs. Its root is the shape's bounds, which may shrink too.
// 4. If the BVH's frame no longer suits those bounds, choose it anew and refit the whole BVH.
//
// Each step goes over a whole list in rounds, and not down one chain at a time, so that cache misses overlap.
// It serves any element set with a mesh's vertices: it reads `cornerCount` of them for each element.

import { max4, min4 } from "../math/lanes";
import { greater, lesser } from "../math/scalar";
import { rewind, takeBytes } from "../memory/scratch";
import { NO_INDEX, U32Array } from "../memory/u32-array";
import { Aabb } from "../shape/aabb";
import { frameScale } from "./element-set";
import { EMPTY, elementAt, isLeaf, lanesBefore, leafSize, WIDTH } from "./link";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_X, MIN_X, NODE_BYTES, sumOfSizes } from "./node";
import { checkCost, fitSlots, refitNodes, sumOfSlotCosts } from "./refit";
import { Mesh, touchVertices } from "./sources/mesh";
import { boundVertices, usePositions } from "./sources/mesh-input";

const VERTICES_PER_BLOCK: u32 = 32;
const AABB_BYTES: u32 = 48;
/** A frame is kept until a new one would be over this many times as fine, so that a vertex may move to and fro. */
const MAX_FRAME_WASTE: f64 = 8;

/** Added to a slot's offset while its child is in the queue. */
const QUEUED: u32 = 1;
/** How many leaves are read ahead at a time. */
const PREFETCH_COUNT: u32 = 32;

/**
 * What leads from a vertex to the AABBs that depend on it. A "child" is a node by its number, or a leaf by its number
 * plus the count of nodes. A "use" is one corner of one lane of a leaf, numbered in that order. Each vertex has a
 * linked list of its uses.
 */
@unmanaged
class VertexIndex {
  /** `sumOfSlotCosts`, in f64 so that many small changes add up. */
  costs: f64;
  /** A power of two. Segment `blockCount + i` bounds block i, and segment i below that bounds 2i and 2i + 1. */
  blockCount: u32;
  // By vertex, and by use. A list has one use in each leaf.
  firstUses: U32Array;
  nextUses: U32Array;
  /** The offset of each child's slot. The first node has none, and always counts as QUEUED. */
  slots: U32Array;
  /** Children, each at most once. */
  queue: U32Array;

  /** Appends a child to a queue of `length`, if `isWanted` is 1 and it is not there. Returns the new length. @inline */
  enqueue(child: u32, length: u32, isWanted: u32): u32 {
    const slot = this.slots.at(child);
    this.slots.set(child, slot | isWanted);
    this.queue.set(length, child);
    return length + (isWanted & ~slot);
  }

  /** There is no segment 0. This record is in its place. */
  segment(index: u32): Aabb {
    return changetype<Aabb>(changetype<usize>(this) + index * AABB_BYTES);
  }

  /** @noinline */
  fitSegment(mesh: Mesh, index: u32): void {
    const bounds = this.segment(index);
    const first = (index - this.blockCount) * VERTICES_PER_BLOCK;
    if (index < this.blockCount) bounds.setUnion(this.segment(2 * index), this.segment(2 * index + 1));
    else boundVertices(mesh, first, min(first + VERTICES_PER_BLOCK, mesh.vertexCount), bounds);
  }
}

function blockCountOf(mesh: Mesh): u32 {
  return 1 << (32 - clz(mesh.vertexCount / VERTICES_PER_BLOCK));
}

function usesPerLeaf(mesh: Mesh): u32 {
  return WIDTH * mesh.cornerCount;
}

export function vertexIndexBytes(mesh: Mesh): u32 {
  const words = mesh.vertexCount + mesh.leafCount * (usesPerLeaf(mesh) + 2) + mesh.nodeCount + 1;
  return 2 * blockCountOf(mesh) * AABB_BYTES + words * sizeof<u32>();
}

/** The index holds until the BVH is built again or refitted as a whole. */
export function buildVertexIndex(mesh: Mesh, index: VertexIndex): void {
  const cornerCount = u32(mesh.cornerCount);
  index.costs = sumOfSlotCosts(mesh);
  index.blockCount = blockCountOf(mesh);
  index.firstUses = changetype<U32Array>(index.segment(2 * index.blockCount)).clear(mesh.vertexCount);
  index.nextUses = index.firstUses.from(mesh.vertexCount);
  index.slots = index.nextUses.from(mesh.leafCount * usesPerLeaf(mesh));
  index.queue = index.slots.from(mesh.nodeCount + mesh.leafCount);
  index.slots.set(0, QUEUED);
  for (let segment = 2 * index.blockCount - 1; segment > 0; segment--) index.fitSegment(mesh, segment);
  for (let i: u32 = 0; i < mesh.nodeCount * WIDTH; i++) {
    const slot = (i / WIDTH) * NODE_BYTES + (i % WIDTH) * LANE_BYTES;
    const link = load<u32>(mesh.nodes + slot, LINKS);
    if (isLeaf(link)) {
      index.slots.set(mesh.nodeCount + lanesBefore(link) / WIDTH, slot);
      const first = lanesBefore(link) * cornerCount;
      for (let lane: u32 = 0, use = first; lane < leafSize(link); lane++) {
        for (let corner: u32 = 0; corner < cornerCount; corner++, use++) {
          const vertex = mesh.vertexAt(elementAt(link, lane), corner);
          const last = index.firstUses.at(vertex);
          index.nextUses.set(use, last);
          // The unsigned differences are in this order only if the last use is in this leaf too.
          index.firstUses.set(vertex, select(last, use, last - first < use - first));
        }
      }
    } else if (link !== EMPTY) {
      index.slots.set(link / NODE_BYTES, slot);
    }
  }
}

/**
 * Whether the frame suits the bounds of the vertices. They must lie within ±1 in it, and not be tiny there. Queries
 * bound the rounding of the origin by that of the shape's coordinates, so it must be no larger than they are.
 */
function suitsFrame(mesh: Mesh): bool {
  let reach: f64 = 0;
  let newReach: f64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const low = mesh.min.at(axis);
    const high = mesh.max.at(axis);
    const origin = mesh.origin.at(axis);
    const newOrigin = lesser(greater(0, low), high);
    if (abs(origin) > greater(-low, high)) return false;
    reach = greater(reach, greater(origin - low, high - origin));
    newReach = greater(newReach, greater(newOrigin - low, high - newOrigin));
  }
  return reach * mesh.scale < 1 && frameScale(newReach) <= MAX_FRAME_WASTE * mesh.scale;
}

/** Step 1, for a list of uses that it overwrites. Returns the length of the queue. */
function queueLeaves(mesh: Mesh, index: VertexIndex, uses: U32Array, count: u32): u32 {
  let length: u32 = 0;
  while (count > 0) {
    let left: u32 = 0;
    for (let i: u32 = 0; i < count; i++) {
      const use = uses.at(i);
      const next = index.nextUses.at(use);
      length = index.enqueue(mesh.nodeCount + use / usesPerLeaf(mesh), length, QUEUED);
      uses.set(left, next);
      left += u32(next !== NO_INDEX);
    }
    count = left;
  }
  return length;
}

/** A filled slot's term in `sumOfSlotCosts`. */
function slotCost(slot: usize): f64 {
  const sum = f64(sumOfSizes(slot));
  return sum * sum;
}

/** A slot's lowest corner from its row MIN_X, or its highest from MAX_X, as an xyz vector. @inline */
function cornerAt(row: usize): v128 {
  return v128.load32_lane(row, v128.load32_lane(row, v128.load32_zero(row), 1, AXIS_BYTES), 2, 2 * AXIS_BYTES);
}

/** Brings the queued leaves from `first` to just before `end` into the cache. What is read is stored only to keep the reads. */
function prefetchQueued(mesh: Mesh, index: VertexIndex, first: u32, end: u32): void {
  const leaves = takeBytes(PREFETCH_COUNT * sizeof<usize>());
  let last = leaves;
  let bits: u32 = 0;
  for (let i = first; i < end; i++, last += sizeof<usize>()) {
    const slot = mesh.nodes + index.slots.at(index.queue.at(i)) - QUEUED;
    const leaf = mesh.leaf(load<u32>(slot, LINKS));
    store<usize>(last, leaf);
    bits ^= load<u32>(slot) ^ load<u32>(leaf);
  }
  for (let at = leaves; at < last; at += sizeof<usize>()) bits ^= touchVertices(mesh, load<usize>(at));
  store<u32>(leaves, bits);
  rewind(leaves);
}

/** Step 2. `region` gets the AABB, in the frame, around where the leaves were and are. */
function refitQueued(mesh: Mesh, index: VertexIndex, length: u32, region: Aabb): void {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let areLeaves = true; length > 0; areLeaves = false) {
    let parents: u32 = 0;
    for (let i: u32 = 0; i < length; i++) {
      if (areLeaves && i % PREFETCH_COUNT === 0) prefetchQueued(mesh, index, i, min(length, i + PREFETCH_COUNT));
      const child = index.queue.at(i);
      const offset = index.slots.at(child) - QUEUED;
      const slot = mesh.nodes + offset;
      const oldLow = cornerAt(slot + MIN_X);
      const oldHigh = cornerAt(slot + MAX_X);
      const oldCost = slotCost(slot);
      index.slots.set(child, offset);
      fitSlots(mesh, slot, slot + LANE_BYTES);
      const newLow = cornerAt(slot + MIN_X);
      const newHigh = cornerAt(slot + MAX_X);
      index.costs += slotCost(slot) - oldCost;
      if (areLeaves) {
        low = min4(low, min4(oldLow, newLow));
        high = max4(high, max4(oldHigh, newHigh));
      }
      const hasChanged = v128.any_true(v128.or(v128.xor(oldLow, newLow), v128.xor(oldHigh, newHigh)));
      parents = index.enqueue(offset / NODE_BYTES, parents, u32(hasChanged));
    }
    length = parents;
  }
  region.min.set(f32x4.extract_lane(low, 0), f32x4.extract_lane(low, 1), f32x4.extract_lane(low, 2));
  region.max.set(f32x4.extract_lane(high, 0), f32x4.extract_lane(high, 1), f32x4.extract_lane(high, 2));
}

/**
 * Step 3, a level at a time, for a list of segments that it overwrites. It skips a segment that repeats the one before,
 * and so 0 too, which is above the root.
 */
function refitSegments(mesh: Mesh, index: VertexIndex, segments: U32Array, count: u32): void {
  while (count > 0) {
    let parents: u32 = 0;
    for (let i: u32 = 0, last: u32 = 0; i < count; i++) {
      const segment = segments.at(i);
      if (segment === last) continue;
      last = segment;
      index.fitSegment(mesh, segment);
      segments.set(parents++, segment / 2);
    }
    count = parents;
  }
}

/**
 * `positions` are the mesh's, or a copy, in which only the `count` listed `vertices` have changed, to valid values. It
 * overwrites the list, and as much again after it. If the bounds stay as they were, `region` gets an AABB around where the changed elements were
 * and are, which is inside out if there are none. Returns whether the BVH should be built again.
 */
export function refitVertices(
  mesh: Mesh,
  index: VertexIndex,
  positions: usize,
  vertices: U32Array,
  count: u32,
  region: Aabb,
): bool {
  usePositions(mesh, positions);
  const uses = vertices.from(count);
  let useCount: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const use = index.firstUses.at(vertices.at(i));
    uses.set(useCount, use);
    useCount += u32(use !== NO_INDEX);
    vertices.set(i, index.blockCount + vertices.at(i) / VERTICES_PER_BLOCK);
  }
  refitQueued(mesh, index, queueLeaves(mesh, index, uses, useCount), region);
  // The six numbers of an AABB are in a row. Rounding cannot take one past a coordinate that it bounds.
  for (let k: u32 = 0; k < 6; k++) region.min.setAt(k, region.min.at(k) / mesh.scale + mesh.origin.at(k % 3));
  region.grow(mesh.radius);
  refitSegments(mesh, index, vertices, count);
  const bounds = changetype<Aabb>(mesh).setUnion(index.segment(1), index.segment(1));
  if (!suitsFrame(mesh)) {
    mesh.chooseFrame();
    refitNodes(mesh, 0, mesh.nodeCount);
    index.costs = sumOfSlotCosts(mesh);
  }
  if (mesh.radius > 0) bounds.grow(mesh.radius);
  return checkCost(mesh, f32(index.costs));
}

// Refits a BVH after some of its vertices have moved, at a cost that follows their number.
// 1. Mark the leaves that have each vertex, and their ancestors.
// 2. Refit those bottom-up, and keep the BVH's cost up to date, for the rule on building it again (refit.ts).
// 3. Refit each vertex's block in a segment tree of exact AABBs. Its root is the shape's bounds, which may shrink too.
// 4. If the BVH's frame no longer suits those bounds, choose it anew and refit the whole BVH.
//
// It serves any element set with a mesh's vertices: it reads `cornerCount` of them for each element.

import { greater, lesser } from "../math/scalar";
import { NO_INDEX, U32Array } from "../memory/u32-array";
import { Aabb } from "../shape/aabb";
import { frameScale } from "./element-set";
import { EMPTY, elementAt, isLeaf, lanesBefore, leafSize, WIDTH } from "./link";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_X, MIN_X, NODE_BYTES, ROOT_SLOT, sumOfSizes } from "./node";
import { checkCost, fitSlots, refitNodes, sumOfSlotCosts } from "./refit";
import { boundVertices, Mesh, usePositions } from "./sources/mesh";

const VERTICES_PER_BLOCK: u32 = 32;
const AABB_BYTES: u32 = 48;
/** A frame is kept until a new one would be over this many times as fine, so that a vertex may move to and fro. */
const MAX_FRAME_WASTE: f64 = 8;

/**
 * What leads from a vertex to the AABBs that depend on it. Child 4n + k is lane k of node n. A
 * "use" is one corner of one lane of a leaf, numbered in that order. Each vertex has a linked list of its uses.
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
  // The child that each leaf is, and that each node is.
  leafChildren: U32Array;
  nodeChildren: U32Array;
  /** A byte for each child, which is 0 between calls. */
  marks: usize;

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
  const words = mesh.vertexCount + mesh.leafCount * (usesPerLeaf(mesh) + 1) + 2 * mesh.nodeCount;
  return 2 * blockCountOf(mesh) * AABB_BYTES + words * sizeof<u32>();
}

/** The index holds until the BVH is built again or refitted as a whole. */
export function buildVertexIndex(mesh: Mesh, index: VertexIndex): void {
  const cornerCount = u32(mesh.cornerCount);
  index.costs = sumOfSlotCosts(mesh);
  index.blockCount = blockCountOf(mesh);
  index.firstUses = changetype<U32Array>(index.segment(2 * index.blockCount)).clear(mesh.vertexCount);
  index.nextUses = index.firstUses.from(mesh.vertexCount);
  index.leafChildren = index.nextUses.from(mesh.leafCount * usesPerLeaf(mesh));
  index.nodeChildren = index.leafChildren.from(mesh.leafCount).zero(2 * mesh.nodeCount);
  index.marks = changetype<usize>(index.nodeChildren.from(mesh.nodeCount));
  for (let segment = 2 * index.blockCount - 1; segment > 0; segment--) index.fitSegment(mesh, segment);
  for (let child: u32 = 0; child < mesh.nodeCount * WIDTH; child++) {
    const link = load<u32>(mesh.nodes + (child / WIDTH) * NODE_BYTES + (child % WIDTH) * LANE_BYTES, LINKS);
    if (isLeaf(link)) {
      index.leafChildren.set(lanesBefore(link) / WIDTH, child);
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
      index.nodeChildren.set(link / NODE_BYTES, child);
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

/** Step 1. */
function markAbove(mesh: Mesh, index: VertexIndex, vertex: u32): void {
  for (let use = index.firstUses.at(vertex); use !== NO_INDEX; use = index.nextUses.at(use)) {
    let child = index.leafChildren.at(use / usesPerLeaf(mesh));
    // The first node's entry leads back to the root, which is then marked.
    for (; !load<u8>(index.marks + child); child = index.nodeChildren.at(child / WIDTH))
      store<u8>(index.marks + child, 1);
  }
}

/** A filled slot's term in `sumOfSlotCosts`. */
function slotCost(slot: usize): f64 {
  const sum = f64(sumOfSizes(slot));
  return sum * sum;
}

/** Adds a slot's AABB to a region of the frame. */
function includeSlot(region: Aabb, slot: usize): void {
  for (let axis: u32 = 0; axis < 3; axis++) {
    region.min.setAt(axis, lesser(region.min.at(axis), load<f32>(slot + axis * AXIS_BYTES, MIN_X)));
    region.max.setAt(axis, greater(region.max.at(axis), load<f32>(slot + axis * AXIS_BYTES, MAX_X)));
  }
}

/** Step 2, for the node at an offset. It clears the marks, and returns the change in the slots' costs. */
function refitMarked(mesh: Mesh, index: VertexIndex, node: u32, region: Aabb): f64 {
  const marksAt = index.marks + (node / NODE_BYTES) * WIDTH;
  let change: f64 = 0;
  for (let marks = load<u32>(marksAt); marks; marks &= marks - 1) {
    const slot = mesh.nodes + node + (ctz(marks) / 8) * LANE_BYTES;
    const link = load<u32>(slot, LINKS);
    if (isLeaf(link)) includeSlot(region, slot);
    else change += refitMarked(mesh, index, link, region);
    change -= slotCost(slot);
    fitSlots(mesh, slot, slot + LANE_BYTES);
    change += slotCost(slot);
    if (isLeaf(link)) includeSlot(region, slot);
  }
  store<u32>(marksAt, 0);
  return change;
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
 * overwrites the list. If the bounds stay as they were, `region` gets an AABB around where the changed elements were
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
  region.min.set(Infinity, Infinity, Infinity);
  region.max.set(-Infinity, -Infinity, -Infinity);
  for (let i: u32 = 0; i < count; i++) {
    markAbove(mesh, index, vertices.at(i));
    vertices.set(i, index.blockCount + vertices.at(i) / VERTICES_PER_BLOCK);
  }
  index.costs += refitMarked(mesh, index, ROOT_SLOT, region);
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

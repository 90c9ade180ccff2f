// Refits a BVH after some of its vertices have moved, at a cost that follows their number.
// 1. Refit each vertex's block in a segment tree of exact AABBs. Its root is the shape's bounds, which may shrink too.
// 2. If the BVH's frame no longer suits those bounds, choose it anew and refit the whole BVH (refit.ts).
// 3. Otherwise refit the leaves that have each vertex, and their ancestors for as long as an AABB changes.
// 4. Keep the sum in the BVH's cost up to date, for the same rule on building again as after a whole refit.
//
// It serves any element set with a mesh's vertices: it reads `cornerCount` of them for each element.

import { Bounds } from "../math/bounds";
import { greater, lesser } from "../math/scalar";
import { NO_INDEX, U32Array } from "../memory/u32-array";
import { Aabb } from "../shape/aabb";
import { frameScale } from "./element-set";
import { EMPTY, elementAt, isLeaf, lanesBefore, leafSize, WIDTH } from "./link";
import { LANE_BYTES, LINKS, MAX_X, MIN_X, MIN_Y, MIN_Z, NODE_BYTES, ROOT_SLOT, sumOfSizes } from "./node";
import { checkCost, fitSlots, refitNodes, sumOfSlotCosts } from "./refit";
import { boundVertices, Mesh, usePositions } from "./sources/mesh";

const VERTICES_PER_BLOCK: u32 = 32;
const AABB_BYTES: u32 = 48;
/** A frame is kept until a new one would be over this many times as fine, so that a vertex may move to and fro. */
const MAX_FRAME_WASTE: f64 = 8;

/**
 * What leads from a vertex to the AABBs that depend on it. A "slot" is a child's byte offset in the BVH's nodes. A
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
  // The slot that links to each leaf, and to each node.
  leafSlots: U32Array;
  nodeSlots: U32Array;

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
  const words = mesh.vertexCount + mesh.leafCount * (usesPerLeaf(mesh) + 1) + mesh.nodeCount;
  return 2 * blockCountOf(mesh) * AABB_BYTES + words * sizeof<u32>();
}

/** The index holds until the BVH is built again or refitted as a whole. */
export function buildVertexIndex(mesh: Mesh, index: VertexIndex): void {
  const cornerCount = u32(mesh.cornerCount);
  index.costs = sumOfSlotCosts(mesh);
  index.blockCount = blockCountOf(mesh);
  index.firstUses = changetype<U32Array>(index.segment(2 * index.blockCount)).clear(mesh.vertexCount);
  index.nextUses = index.firstUses.from(mesh.vertexCount);
  index.leafSlots = index.nextUses.from(mesh.leafCount * usesPerLeaf(mesh));
  index.nodeSlots = index.leafSlots.from(mesh.leafCount);
  for (let segment = 2 * index.blockCount - 1; segment > 0; segment--) index.fitSegment(mesh, segment);
  for (let child: u32 = 0; child < mesh.nodeCount * WIDTH; child++) {
    const slot = (child / WIDTH) * NODE_BYTES + (child % WIDTH) * LANE_BYTES;
    const link = load<u32>(mesh.nodes + slot, LINKS);
    if (isLeaf(link)) {
      index.leafSlots.set(lanesBefore(link) / WIDTH, slot);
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
      index.nodeSlots.set(link / NODE_BYTES, slot);
    }
  }
}

/**
 * Whether the frame suits the bounds of the vertices. They must lie within ±1 in it, and not be tiny there. Queries
 * bound the rounding of the origin by that of the shape's coordinates, so it must be no larger than they are.
 */
function suitsFrame(mesh: Mesh, bounds: Bounds): bool {
  let reach: f64 = 0;
  let newReach: f64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const low = bounds.min.at(axis);
    const high = bounds.max.at(axis);
    const origin = mesh.origin.at(axis);
    const newOrigin = lesser(greater(0, low), high);
    if (abs(origin) > greater(-low, high)) return false;
    reach = greater(reach, greater(origin - low, high - origin));
    newReach = greater(newReach, greater(newOrigin - low, high - newOrigin));
  }
  return reach * mesh.scale < 1 && frameScale(newReach) <= MAX_FRAME_WASTE * mesh.scale;
}

/** Step 3, from a leaf's slot. Every vertex has its new place, so a leaf that comes up again stops it at once. */
function refitUpwards(mesh: Mesh, index: VertexIndex, leafSlot: u32): void {
  for (let slot = leafSlot; ; slot = index.nodeSlots.at(slot / NODE_BYTES)) {
    const at = mesh.nodes + slot;
    const low = slotCorner(at, MIN_X);
    const high = slotCorner(at, MAX_X);
    const before = slotCost(at);
    fitSlots(mesh, at, at + LANE_BYTES);
    index.costs += slotCost(at) - before;
    const isSame = v128.and(f32x4.eq(low, slotCorner(at, MIN_X)), f32x4.eq(high, slotCorner(at, MAX_X)));
    if (slot === ROOT_SLOT || i32x4.all_true(isSame)) return;
  }
}

/** A filled slot's term in `sumOfSlotCosts`. */
function slotCost(slot: usize): f64 {
  const sum = f64(sumOfSizes(slot));
  return sum * sum;
}

/** A slot's low or high corner, as xyz0. @inline */
function slotCorner(slot: usize, row: u32): v128 {
  return f32x4(load<f32>(slot + row, MIN_X), load<f32>(slot + row, MIN_Y), load<f32>(slot + row, MIN_Z), 0);
}

/**
 * `positions` are the mesh's, or a copy, in which only the `count` listed `vertices` have changed, to valid values.
 * Returns whether the BVH should be built again.
 */
export function refitVertices(mesh: Mesh, index: VertexIndex, positions: usize, vertices: U32Array, count: u32): bool {
  usePositions(mesh, positions);
  for (let i: u32 = 0, last: u32 = 0; i < count; i++) {
    const block = index.blockCount + vertices.at(i) / VERTICES_PER_BLOCK;
    if (block !== last) for (let segment = block; segment > 0; segment /= 2) index.fitSegment(mesh, segment);
    last = block;
  }
  const bounds = changetype<Aabb>(mesh).setUnion(index.segment(1), index.segment(1));
  if (suitsFrame(mesh, bounds)) {
    for (let i: u32 = 0; i < count; i++) {
      for (let use = index.firstUses.at(vertices.at(i)); use !== NO_INDEX; use = index.nextUses.at(use))
        refitUpwards(mesh, index, index.leafSlots.at(use / usesPerLeaf(mesh)));
    }
  } else {
    mesh.chooseFrame();
    refitNodes(mesh, 0, mesh.nodeCount);
    index.costs = sumOfSlotCosts(mesh);
  }
  if (mesh.radius > 0) bounds.grow(mesh.radius);
  return checkCost(mesh, f32(index.costs));
}

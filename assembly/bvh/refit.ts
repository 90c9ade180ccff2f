// Refits a BVH: recomputes every AABB bottom-up from the elements, and leaves the links as they are. That is much
// cheaper than a build, but the AABBs overlap more as a mesh deforms, so a cost estimate says when to build again.

import { add4, max4, min4, mul4, sumOfLanes } from "../math/lanes";
import { CORNER_A, CORNER_B, CORNER_C, ElementSet } from "./element-set";
import { fitLeaf } from "./elements";
import { EMPTY, isLeaf } from "./link";
import { LANE_BYTES, LINKS, NODE_BYTES, ROW_BYTES, setAabb, setAabbAround, setExtents, sizesOn } from "./node";

/** Fits a node's slots from the address `first` up to `end`, and those of leaves only `withLeaves`. */
export function fitSlots(set: ElementSet, first: usize, end: usize, withLeaves: bool = true): void {
  for (let slot = first; slot < end; slot += LANE_BYTES) {
    const link = load<u32>(slot, LINKS);
    if (link === EMPTY) setAabb(slot, f32x4.splat(Infinity), f32x4.splat(-Infinity));
    else if (!isLeaf(link)) setAabbAround(slot, set.nodes + link);
    else if (withLeaves) fitLeaf(set, link, slot);
  }
}

/** Reverse preorder visits children before their parent. */
export function refitNodes(set: ElementSet, first: u32, count: u32, withLeaves: bool = true): void {
  for (let index = i32(first + count) - 1; index >= i32(first); index--) {
    const node = set.nodes + u32(index) * NODE_BYTES;
    fitSlots(set, node, node + ROW_BYTES, withLeaves);
  }
}

/** (x + y + z sizes)² for a node's four AABBs, or 0 if empty. Unlike an area, it is not 0 for a line. @inline */
function squaredSizeSums(node: usize): v128 {
  const xy = add4(sizesOn(node, 0, false), sizesOn(node, 1, false));
  const sums = max4(f32x4.splat(0), add4(xy, sizesOn(node, 2, false)));
  return mul4(sums, sums);
}

/** The sum of `squaredSizeSums` over all slots. */
export function sumOfSlotCosts(set: ElementSet): f32 {
  let sums = f32x4.splat(0);
  for (let index: u32 = 0; index < set.nodeCount; index++) {
    sums = add4(sums, squaredSizeSums(set.nodes + index * NODE_BYTES));
  }
  return sumOfLanes(sums);
}

/** As in the surface area heuristic: about how many AABBs a ray intersects, given that it intersects the root's. */
export function traversalCost(set: ElementSet, slotCosts: f32): f32 {
  // The first node's only child is the root. If that is a point, a ray that hits it hits every leaf.
  const root = f32x4.extract_lane(squaredSizeSums(set.nodes), 0);
  return root > 0 ? slotCosts / root : f32(set.leafCount);
}

/** A BVH that costs this many times its best is worth building again. */
const REBUILD_FACTOR: f32 = 2;

/** Whether a refitted BVH, whose `sumOfSlotCosts` is given, should be built again. */
export function checkCost(set: ElementSet, slotCosts: f32): bool {
  const cost = traversalCost(set, slotCosts);
  set.bestCost = min(set.bestCost, cost);
  return cost > REBUILD_FACTOR * set.bestCost;
}

/** Refits the BVH to new positions, and returns whether it should be built again. */
export function refitAndCheckCost(set: ElementSet): bool {
  refitNodes(set, 0, set.nodeCount);
  return checkCost(set, sumOfSlotCosts(set));
}

/** For a set with positions of its own that shares a BVH: copies the nodes to `nodes`, and refits the copy. */
export function refitInto(set: ElementSet, nodes: usize): void {
  memory.copy(nodes, set.nodes, set.nodeCount * NODE_BYTES);
  set.nodes = nodes;
  refitNodes(set, 0, set.nodeCount);
}

/** The least of the three corners' values in one row of a packet: a leaf's corners, a lane a triangle. @inline */
export function lowestCorner(row: usize): v128 {
  return min4(min4(v128.load(row, CORNER_A), v128.load(row, CORNER_B)), v128.load(row, CORNER_C));
}

/** The greatest of the three corners' values in one row of a packet. @inline */
export function highestCorner(row: usize): v128 {
  return max4(max4(v128.load(row, CORNER_A), v128.load(row, CORNER_B)), v128.load(row, CORNER_C));
}

/** Writes the AABBs of a packet's four triangles in the layout of a node, so that tests of nodes work on them. */
export function fitTriangleAabbs(packet: usize, node: usize): void {
  for (let axis: u32 = 0; axis < 3; axis++) {
    setExtents(node, axis, lowestCorner(packet + axis * ROW_BYTES), highestCorner(packet + axis * ROW_BYTES));
  }
}

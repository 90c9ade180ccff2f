// Builds a mesh's BVH top-down by the surface area heuristic (SAH), with four children to a node as in Embree,
// kernels/builders/bvh_builder_sah.h. It plans before it writes, so that the caller can allocate the exact size.
// 1. Make a build primitive, an AABB with an id, for each triangle.
// 2. Plan: split a range of primitives in two (sah.ts, even-split.ts), then the part of largest area, until there are
//    four parts. A part of up to four primitives is a leaf. Recurse into the others.
// 3. Write the links and the leaves with their AABBs, and fit the AABBs above those (refit.ts).
//
// The workspace holds the primitives and then the plan, in which a leaf's link gives the index of its first primitive.
// A plan is the tree without AABBs: four links for each node, each of which names a child node or a leaf (link.ts).
// In a parallel build, each task plans one subtree or node, with links that count from that plan's first node.

import { max4, min4 } from "../math/lanes";
import { MIN_STRIPED_TRIANGLES, PLAN_LINKS, PLAN_SUBTREES } from "../memory/records";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { fullChildCount, splitEvenly } from "./even-split";
import { EMPTY, isLeaf, LEAF_STEP, leafLink, leafOffset, leafSize, WIDTH } from "./link";
import { LANE_BYTES, LINKS, MAX_DEPTH, NODE_BYTES, ROW_BYTES, setAabbWithSlack } from "./node";
import { refitNodes, sumOfSlotCosts, traversalCost } from "./refit";
import { splitRoot } from "./root-split";
import { PRIMITIVE_BYTES, primitiveAt, RANGE_BYTES, rangeAt, split, splitAt } from "./sah";
import { inFrame, Mesh, TRIPLE_BYTES, vertexOf } from "./sources/mesh";

/** Deeper ranges are quartered by count, to cap the depth. Twelve such levels cut 2^26 triangles to fours. */
const MAX_SAH_DEPTH: u32 = MAX_DEPTH - 12;
/** From this many triangles on, fuller nodes are worth their larger AABBs. A smaller mesh stays in the cache anyway. */
const LARGE_MESH: u32 = 1 << 16;
/** An engine swaps in optimised code only between calls, so long loops are cut into calls of this many steps. */
const STEPS_PER_CALL: u32 = 1024;

/**
 * With four children or over four triangles in its leaves, there is a node to 3 triangles at most. An even split may
 * leave a node two children, but only one node to 17 triangles, and fewer on the levels above. That adds under 1 / 15.
 */
export function maxNodeCount(triangleCount: u32): u32 {
  return (2 * triangleCount) / 5 + 2;
}

/** Followed in memory by the four links of each node. The bindings read it by the PLAN constants. */
@unmanaged
export class Plan {
  nodeCount: u32;
  leafCount: u32;

  links(node: u32): usize {
    return changetype<usize>(this) + PLAN_LINKS * sizeof<u32>() + node * ROW_BYTES;
  }

  /** The address of two u32s, the first primitive and the count, for a child that is left to another task. */
  part(lane: u32): usize {
    return changetype<usize>(this) + (PLAN_SUBTREES + 2 * lane) * sizeof<u32>();
  }
}

export function planBytes(triangleCount: u32): u32 {
  return PLAN_LINKS * sizeof<u32>() + maxNodeCount(triangleCount) * ROW_BYTES;
}

export function workspaceBytes(triangleCount: u32): u32 {
  return triangleCount * PRIMITIVE_BYTES + planBytes(triangleCount);
}

function planIn(mesh: Mesh, workspace: usize): Plan {
  return changetype<Plan>(workspace + mesh.triangleCount * PRIMITIVE_BYTES);
}

function writePrimitives<T>(mesh: Mesh, indices: usize, from: u32, to: u32, primitives: usize): void {
  for (let id = from; id < to; id++) {
    const triangle = indices + id * TRIPLE_BYTES;
    const a = inFrame<T>(mesh, vertexOf(triangle, 0));
    const b = inFrame<T>(mesh, vertexOf(triangle, 1));
    const c = inFrame<T>(mesh, vertexOf(triangle, 2));
    primitiveAt(primitives, id).set(min4(min4(a, b), c), max4(max4(a, b), c), id);
  }
}

export function writeBuildPrimitives(mesh: Mesh, indices: usize, first: u32, end: u32, primitives: usize): void {
  for (let from = first; from < end; from += STEPS_PER_CALL) {
    const to = min(end, from + STEPS_PER_CALL);
    if (mesh.isF64) writePrimitives<f64>(mesh, indices, from, to, primitives);
    else writePrimitives<f32>(mesh, indices, from, to, primitives);
  }
}

/** Splits the first of `ranges` into up to four, the largest part next unless it fits a leaf. Returns how many. */
function splitInFour(ranges: usize, usesSah: bool, savesNodes: bool): u32 {
  const fullCount = fullChildCount(rangeAt(ranges, 0).count);
  let isEven = false;
  for (let parts: u32 = 1; parts < WIDTH; parts++) {
    let largest: u32 = WIDTH;
    let largestSize: f32 = -1;
    for (let i: u32 = 0; i < parts; i++) {
      const part = rangeAt(ranges, i);
      const size = usesSah ? part.area : f32(part.count);
      // Splitting a part that fills over half of a child would only make two emptier nodes.
      const isFull = isEven && part.count <= fullCount && part.count > fullCount / 2;
      if (part.count <= WIDTH || isFull || size <= largestSize) continue;
      largest = i;
      largestSize = size;
    }
    if (largest === WIDTH) return parts;
    const range = rangeAt(ranges, largest);
    const right = rangeAt(ranges, parts);
    if (!usesSah) splitAt(range, right, range.count / 2);
    else if (savesNodes && splitEvenly(range, right)) isEven = true;
    else split(range, right);
  }
  return WIDTH;
}

/** Plans a range's subtree or, without `recurse`, only its root and that node's leaves. Returns its link. */
function planSubtree(
  mesh: Mesh,
  plan: Plan,
  workspace: usize,
  start: usize,
  count: u32,
  depth: u32,
  recurse: bool,
): u32 {
  if (count <= WIDTH) {
    plan.leafCount++;
    return leafLink((u32(start - workspace) / PRIMITIVE_BYTES) * LEAF_STEP, count);
  }
  assert(depth < MAX_DEPTH, "the BVH is too deep");
  const mark = scratchMark();
  const node = plan.nodeCount++;
  const ranges = takeBytes(WIDTH * RANGE_BYTES);
  const whole = rangeAt(ranges, 0);
  whole.start = start;
  whole.count = count;
  whole.area = 0;
  const isStriped = depth === 0 && count >= u32(MIN_STRIPED_TRIANGLES);
  const parts = isStriped
    ? splitRoot(ranges)
    : splitInFour(ranges, depth < MAX_SAH_DEPTH, mesh.triangleCount >= LARGE_MESH);
  const links = plan.links(node);
  v128.store(links, i32x4.splat(EMPTY));
  for (let lane: u32 = 0; lane < parts; lane++) {
    const part = rangeAt(ranges, lane);
    if (recurse || part.count <= WIDTH) {
      store<u32>(
        links + lane * LANE_BYTES,
        planSubtree(mesh, plan, workspace, part.start, part.count, depth + 1, true),
      );
    } else {
      store<u32>(plan.part(lane), u32(part.start - workspace) / PRIMITIVE_BYTES);
      store<u32>(plan.part(lane), part.count, sizeof<u32>());
    }
  }
  rewind(mark);
  return node * NODE_BYTES;
}

/** One task of a parallel build, over more primitives than a leaf holds. */
export function planSubtreeTask(
  mesh: Mesh,
  workspace: usize,
  plan: Plan,
  first: u32,
  count: u32,
  depth: u32,
  recurse: bool,
): void {
  memory.fill(changetype<usize>(plan), 0, PLAN_LINKS * sizeof<u32>());
  planSubtree(mesh, plan, workspace, workspace + first * PRIMITIVE_BYTES, count, depth, recurse);
}

export function setBvhCounts(mesh: Mesh, nodeCount: u32, leafCount: u32): void {
  mesh.nodeCount = nodeCount;
  mesh.leafCount = leafCount;
}

/** Steps 1 and 2. */
export function planBvh(mesh: Mesh, indices: usize, workspace: usize): void {
  const count = mesh.triangleCount;
  writeBuildPrimitives(mesh, indices, 0, count, workspace);
  const plan = planIn(mesh, workspace);
  plan.nodeCount = 1;
  plan.leafCount = 0;
  const rootSlot = plan.links(0);
  v128.store(rootSlot, i32x4.splat(EMPTY));
  if (count > 0) store<u32>(rootSlot, planSubtree(mesh, plan, workspace, workspace, count, 0, true));
  setBvhCounts(mesh, plan.nodeCount, plan.leafCount);
}

export function nodeBytes(mesh: Mesh): u32 {
  return mesh.nodeCount * NODE_BYTES;
}

export function leafBytes(mesh: Mesh): u32 {
  return WIDTH * mesh.laneBytes;
}

/** A lane is read 8 bytes at a time, so 4 spare bytes follow the shorter lanes of points. */
export function bvhBytes(mesh: Mesh): u32 {
  return nodeBytes(mesh) + mesh.leafCount * leafBytes(mesh) + (mesh.cornerCount === 1 ? 4 : 0);
}

/** Writes only the ids, for `packLeaves`, and the leaf's AABB. The primitives lie in order, and the vertices need not. */
function writeLeaf(mesh: Mesh, link: u32, primitives: usize, slot: usize): void {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let lane: u32 = 0, packed = mesh.leaf(link); lane < WIDTH; lane++, packed += mesh.laneBytes) {
    const primitive = primitiveAt(primitives, min(lane, leafSize(link) - 1));
    store<u32>(packed, primitive.id);
    low = min4(low, primitive.low);
    high = max4(high, primitive.high);
  }
  setAabbWithSlack(slot, low, high);
}

/** Writes a node's links and its leaves, from `offset` on. Returns the offset of the next leaf. */
function writeNode(mesh: Mesh, plan: Plan, firstNode: u32, node: u32, workspace: usize, offset: u32): u32 {
  let next = offset;
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    const slot = mesh.nodes + (firstNode + node) * NODE_BYTES + lane * LANE_BYTES;
    let link = load<u32>(plan.links(node) + lane * LANE_BYTES);
    if (isLeaf(link)) {
      const primitives = workspace + (leafOffset(link) / LEAF_STEP) * PRIMITIVE_BYTES;
      link = leafLink(next, leafSize(link));
      writeLeaf(mesh, link, primitives, slot);
      next += LEAF_STEP;
    } else if (link !== EMPTY) {
      link += firstNode * NODE_BYTES;
    }
    store<u32>(slot, link, LINKS);
  }
  return next;
}

/** Packs leaves whose lanes start with a triangle's id. A pass of its own has no branch, so its cache misses overlap. */
export function packLeaves(mesh: Mesh, indices: usize, first: u32, count: u32): void {
  const start = mesh.leaves + first * leafBytes(mesh);
  for (let packed = start, end = start + count * leafBytes(mesh); packed < end; packed += mesh.laneBytes) {
    mesh.pack(packed, indices, load<u32>(packed));
  }
}

export function placeBvh(mesh: Mesh, bvh: usize): void {
  mesh.nodes = bvh;
  mesh.leaves = bvh + nodeBytes(mesh);
}

/** Writes and fits one plan's nodes, once the BVH has its address. The subtrees below them must be written first. */
export function writeSubtreeTask(
  mesh: Mesh,
  indices: usize,
  primitives: usize,
  plan: Plan,
  firstNode: u32,
  firstLeaf: u32,
): void {
  let offset = firstLeaf * LEAF_STEP;
  for (let node: u32 = 0; node < plan.nodeCount; node++) {
    offset = writeNode(mesh, plan, firstNode, node, primitives, offset);
  }
  // A point's lane is only its id.
  if (mesh.cornerCount > 1) packLeaves(mesh, indices, firstLeaf, plan.leafCount);
  refitNodes(mesh, firstNode, plan.nodeCount, false);
}

export function recordCost(mesh: Mesh): void {
  mesh.bestCost = traversalCost(mesh, sumOfSlotCosts(mesh));
}

/** Step 3. `bvh` has room for `bvhBytes`, and is aligned like a node. */
export function writeBvh(mesh: Mesh, indices: usize, workspace: usize, bvh: usize): void {
  placeBvh(mesh, bvh);
  writeSubtreeTask(mesh, indices, workspace, planIn(mesh, workspace), 0, 0);
  recordCost(mesh);
}

/** Recovers the indices from the leaves, in the caller's order. */
export function writeIndices(mesh: Mesh, indices: usize): void {
  for (
    let packed = mesh.leaves, end = packed + mesh.leafCount * leafBytes(mesh);
    packed < end;
    packed += mesh.laneBytes
  ) {
    const triple = indices + mesh.unpackId(packed) * TRIPLE_BYTES;
    store<u32>(triple, mesh.unpackVertex(packed, 0));
    store<u32>(triple, mesh.unpackVertex(packed, 1), 4);
    store<u32>(triple, mesh.unpackVertex(packed, 2), 8);
  }
}

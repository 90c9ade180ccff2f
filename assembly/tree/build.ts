// Builds a tree in two passes. The first only plans which triangles go where, so that the caller can allocate exactly
// what the second one writes.
//
// The workspace holds an item for each triangle, then the plan: four links for each node. A planned leaf's link gives
// the place of its first item.
import { max4, min4 } from "../math/lanes";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { inFrame, Mesh } from "./mesh";
import {
  EMPTY,
  isLeaf,
  LANE_BYTES,
  LEAF_BYTES,
  LEAF_IDS,
  LINKS,
  leafLink,
  leafOffset,
  leafSize,
  MAX_DEPTH,
  NODE_BYTES,
  ROW_BYTES,
  TRIPLE_BYTES,
  triangleId,
  triangleIn,
  vertexOf,
  WIDTH,
} from "./node";
import { refit, treeCost } from "./refit";
import { divide, ITEM_BYTES, itemAt, Range, split } from "./split";

/** Below this depth, ranges are simply quartered. Twelve such levels bring 2^26 triangles down to leaves. */
const MAX_FREE_DEPTH: u32 = MAX_DEPTH - 12;
const RANGE_BYTES: u32 = 16;
/** An engine swaps in optimised code only between calls, so long loops are cut into calls of this many steps. */
const STEPS_PER_CALL: u32 = 1024;

/** Each node has four children or over four triangles of its own, so there are at most a third as many as triangles. */
export function mostNodes(triangleCount: u32): u32 {
  return triangleCount / 3 + 2;
}

export function workspaceBytes(triangleCount: u32): u32 {
  return triangleCount * ITEM_BYTES + mostNodes(triangleCount) * ROW_BYTES;
}

function plannedLinks(mesh: Mesh, workspace: usize, node: u32): usize {
  return workspace + mesh.triangleCount * ITEM_BYTES + node * ROW_BYTES;
}

function rangeAt(ranges: usize, index: u32): Range {
  return changetype<Range>(ranges + index * RANGE_BYTES);
}

function makeItems<T>(mesh: Mesh, indices: usize, from: u32, to: u32, items: usize): void {
  for (let id = from; id < to; id++) {
    const triangle = indices + id * TRIPLE_BYTES;
    const a = inFrame<T>(mesh, vertexOf(triangle, 0));
    const b = inFrame<T>(mesh, vertexOf(triangle, 1));
    const c = inFrame<T>(mesh, vertexOf(triangle, 2));
    itemAt(items, id).set(min4(min4(a, b), c), max4(max4(a, b), c), id);
  }
}

/** Splits the first of `ranges` into up to four, always taking the largest part next, and returns how many. */
function splitInFour(ranges: usize, isFree: bool): u32 {
  for (let parts: u32 = 1; parts < WIDTH; parts++) {
    let largest: u32 = WIDTH;
    let largestSize: f32 = -1;
    for (let i: u32 = 0; i < parts; i++) {
      const part = rangeAt(ranges, i);
      const size = isFree ? part.area : f32(part.count);
      if (part.count <= WIDTH || size <= largestSize) continue;
      largest = i;
      largestSize = size;
    }
    if (largest === WIDTH) return parts;
    const range = rangeAt(ranges, largest);
    if (isFree) split(range, rangeAt(ranges, parts));
    else divide(range, rangeAt(ranges, parts), range.count / 2);
  }
  return WIDTH;
}

/** Plans the subtree over `count` items, and returns its link. */
function planSubtree(mesh: Mesh, workspace: usize, start: usize, count: u32, depth: u32): u32 {
  if (count <= WIDTH) {
    mesh.leafCount++;
    return leafLink((u32(start - workspace) / ITEM_BYTES) * LEAF_BYTES, count);
  }
  assert(depth < MAX_DEPTH, "the tree is too deep");
  const mark = scratchMark();
  const node = mesh.nodeCount++;
  const ranges = takeBytes(WIDTH * RANGE_BYTES);
  const whole = rangeAt(ranges, 0);
  whole.start = start;
  whole.count = count;
  whole.area = 0;
  const parts = splitInFour(ranges, depth < MAX_FREE_DEPTH);
  const links = plannedLinks(mesh, workspace, node);
  v128.store(links, i32x4.splat(EMPTY));
  for (let lane: u32 = 0; lane < parts; lane++) {
    const part = rangeAt(ranges, lane);
    store<u32>(links + lane * LANE_BYTES, planSubtree(mesh, workspace, part.start, part.count, depth + 1));
  }
  rewind(mark);
  return node * NODE_BYTES;
}

/** The first pass. */
export function planTree(mesh: Mesh, indices: usize, workspace: usize): void {
  const count = mesh.triangleCount;
  for (let from: u32 = 0; from < count; from += STEPS_PER_CALL) {
    const to = min(count, from + STEPS_PER_CALL);
    if (mesh.isWide) makeItems<f64>(mesh, indices, from, to, workspace);
    else makeItems<f32>(mesh, indices, from, to, workspace);
  }
  mesh.nodeCount = 1;
  mesh.leafCount = 0;
  const crown = plannedLinks(mesh, workspace, 0);
  v128.store(crown, i32x4.splat(EMPTY));
  if (count > 0) store<u32>(crown, planSubtree(mesh, workspace, workspace, count, 0));
}

export function nodeBytes(mesh: Mesh): u32 {
  return mesh.nodeCount * NODE_BYTES;
}

export function treeBytes(mesh: Mesh): u32 {
  return nodeBytes(mesh) + mesh.leafCount * LEAF_BYTES;
}

export function copyTriple(to: usize, from: usize): void {
  store<u64>(to, load<u64>(from));
  store<u32>(to, load<u32>(from, 8), 8);
}

function writeLeaf(leaf: usize, items: usize, count: u32, indices: usize): void {
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    const id = itemAt(items, min(lane, count - 1)).id;
    copyTriple(triangleIn(leaf, lane), indices + id * TRIPLE_BYTES);
    store<u32>(leaf + lane * LANE_BYTES, id, LEAF_IDS);
  }
}

/** Writes a node's links and its leaves, from `offset` on. Returns the offset of the next leaf. */
function writeNode(mesh: Mesh, node: u32, indices: usize, workspace: usize, offset: u32): u32 {
  let next = offset;
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    let link = load<u32>(plannedLinks(mesh, workspace, node) + lane * LANE_BYTES);
    if (isLeaf(link)) {
      const items = workspace + (leafOffset(link) / LEAF_BYTES) * ITEM_BYTES;
      writeLeaf(mesh.leaves + next, items, leafSize(link), indices);
      link = leafLink(next, leafSize(link));
      next += LEAF_BYTES;
    }
    store<u32>(mesh.nodes + node * NODE_BYTES + lane * LANE_BYTES, link, LINKS);
  }
  return next;
}

export function placeTree(mesh: Mesh, tree: usize): void {
  mesh.nodes = tree;
  mesh.leaves = tree + nodeBytes(mesh);
}

/** Once the links and the leaves are written. */
export function finishTree(mesh: Mesh): void {
  refit(mesh);
  mesh.bestCost = treeCost(mesh);
}

/** The second pass. `tree` has room for `treeBytes`, and is aligned like a node. */
export function writeTree(mesh: Mesh, indices: usize, workspace: usize, tree: usize): void {
  placeTree(mesh, tree);
  let offset: u32 = 0;
  for (let node: u32 = 0; node < mesh.nodeCount; node++) offset = writeNode(mesh, node, indices, workspace, offset);
  finishTree(mesh);
}

/** Recovers the indices from the leaves, in the caller's order. */
export function writeIndices(mesh: Mesh, indices: usize): void {
  for (let leaf = mesh.leaves, end = leaf + mesh.leafCount * LEAF_BYTES; leaf < end; leaf += LEAF_BYTES) {
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      copyTriple(indices + triangleId(leaf, lane) * TRIPLE_BYTES, triangleIn(leaf, lane));
    }
  }
}

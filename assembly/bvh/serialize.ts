// Saves and loads a BVH, in tree layout 1 of docs/saving.md: triangle ids in leaf order, then a byte for each slot.
//
// A saved BVH has no AABBs, which are refitted, and no links: a node's offset follows from the preorder. So no bytes
// can describe a wrong AABB, a cycle or a shared node, and the checks here cover the rest of what traversals assume.
// If a BVH that passes them ever stops suiting the traversals, as with a lower MAX_DEPTH, raise SAVED_TREE_VERSION.

import * as results from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { maxNodeCount, packLeaves, placeBvh, recordCost } from "./build";
import { EMPTY, elementAt, isLeaf, LEAF_STEP, leafLink, leafSize, WIDTH } from "./link";
import { LANE_BYTES, LINKS, MAX_DEPTH, NODE_BYTES } from "./node";
import { refitNodes } from "./refit";
import { Mesh } from "./sources/mesh";

// A slot is one child's place in a node. Its byte is one of these, or the number of triangles, 1 to 4, in its leaf.
const NO_CHILD: u32 = 0;
const INNER_NODE: u32 = 5;
const ID_BYTES: u32 = 4;

export function savedTreeBytes(mesh: Mesh): u32 {
  return mesh.triangleCount * ID_BYTES + mesh.nodeCount * WIDTH;
}

export function writeSavedTree(mesh: Mesh, saved: usize): void {
  let order = saved;
  let code = saved + mesh.triangleCount * ID_BYTES;
  for (let node: u32 = 0; node < mesh.nodeCount; node++) {
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      const link = load<u32>(mesh.nodes + node * NODE_BYTES + lane * LANE_BYTES, LINKS);
      const size = isLeaf(link) ? leafSize(link) : 0;
      store<u8>(code++, isLeaf(link) ? size : link === EMPTY ? NO_CHILD : INNER_NODE);
      for (let i: u32 = 0; i < size; i++, order += ID_BYTES) store<u32>(order, mesh.triangleId(elementAt(link, i)));
    }
  }
}

/** Reads a saved BVH in preorder, and counts what it has passed. */
@unmanaged
class Reader {
  mesh: Mesh;
  order: usize;
  codes: usize;
  nodes: u32;
  leaves: u32;
  triangles: u32;

  /** @inline */
  code(node: u32, lane: u32): u32 {
    return load<u8>(this.codes + node * WIDTH + lane);
  }

  /** Checks the next node and all below it. The node of the root slot is at depth 0. */
  check(depth: u32): i32 {
    if (depth > MAX_DEPTH) return results.SAVED_TREE_TOO_DEEP;
    if (this.nodes === this.mesh.nodeCount) return results.SAVED_TREE_BAD_COUNTS;
    const node = this.nodes++;
    let children: u32 = 0;
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      const code = this.code(node, lane);
      if (code === NO_CHILD) continue;
      if (code > INNER_NODE || lane !== children) return results.SAVED_TREE_BAD_NODE;
      children++;
      if (code === INNER_NODE) {
        const fault = this.check(depth + 1);
        if (fault !== results.SAVED_TREE_VALID) return fault;
      } else {
        this.leaves++;
        this.triangles += code;
      }
    }
    return (depth === 0 ? children <= 1 : children >= 2) ? results.SAVED_TREE_VALID : results.SAVED_TREE_BAD_NODE;
  }

  /** Writes the next leaf's triangle ids, not yet packed, and returns its link. @inline */
  readLeaf(size: u32): u32 {
    const offset = this.leaves++ * LEAF_STEP;
    const leaf = this.mesh.leaf(offset);
    const ids = this.order + this.triangles * ID_BYTES;
    this.triangles += size;
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      store<u32>(leaf + lane * this.mesh.laneBytes, load<u32>(ids + min(lane, size - 1) * ID_BYTES));
    }
    return leafLink(offset, size);
  }

  /** Writes the next node and all below it, and returns its link. Its leaves precede its subtrees', as in a build. */
  readNode(): u32 {
    const node = this.nodes++;
    const links = this.mesh.nodes + node * NODE_BYTES + LINKS;
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      const code = this.code(node, lane);
      if (code === INNER_NODE) continue;
      store<u32>(links + lane * LANE_BYTES, code === NO_CHILD ? EMPTY : this.readLeaf(code));
    }
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      if (this.code(node, lane) === INNER_NODE) store<u32>(links + lane * LANE_BYTES, this.readNode());
    }
    return node * NODE_BYTES;
  }
}

function takeReader(mesh: Mesh, saved: usize): Reader {
  const reader = take<Reader>();
  reader.mesh = mesh;
  reader.order = saved;
  reader.codes = saved + mesh.triangleCount * ID_BYTES;
  reader.nodes = reader.leaves = reader.triangles = 0;
  return reader;
}

function isPermutation(order: usize, count: u32, seen: usize): bool {
  memory.fill(seen, 0, count);
  for (let i: u32 = 0; i < count; i++) {
    const id = load<u32>(order + i * ID_BYTES);
    if (id >= count || load<bool>(seen + id)) return false;
    store<bool>(seen + id, true);
  }
  return true;
}

/**
 * Takes any bytes, and returns a SAVED_TREE code. A valid BVH gives the mesh its counts of nodes and leaves.
 * `workspace` has a byte for each triangle.
 */
export function checkSavedTree(mesh: Mesh, saved: usize, length: u32, workspace: usize): i32 {
  const count = mesh.triangleCount;
  if (length < count * ID_BYTES || length % WIDTH !== 0) return results.SAVED_TREE_BAD_COUNTS;
  mesh.nodeCount = (length - count * ID_BYTES) / WIDTH;
  if (mesh.nodeCount > maxNodeCount(count)) return results.SAVED_TREE_BAD_COUNTS;
  const mark = scratchMark();
  const reader = takeReader(mesh, saved);
  const fault = reader.check(0);
  const addsUp = reader.nodes === mesh.nodeCount && reader.triangles === count;
  mesh.leafCount = reader.leaves;
  rewind(mark);
  if (fault !== results.SAVED_TREE_VALID) return fault;
  if (!addsUp) return results.SAVED_TREE_BAD_COUNTS;
  return isPermutation(saved, count, workspace) ? results.SAVED_TREE_VALID : results.SAVED_TREE_BAD_ORDER;
}

/** As `writeBvh`, from a saved BVH that has been checked. */
export function readSavedTree(mesh: Mesh, indices: usize, saved: usize, bvh: usize): void {
  const mark = scratchMark();
  placeBvh(mesh, bvh);
  takeReader(mesh, saved).readNode();
  rewind(mark);
  packLeaves(mesh, indices, 0, mesh.leafCount);
  refitNodes(mesh, 0, mesh.nodeCount);
  recordCost(mesh);
}

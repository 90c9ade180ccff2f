// Builds a solid-leaf BSP tree (tree.ts) from a closed mesh, top down and depth first. A fragment is a triangle clipped
// to a cell. A cell's anchor is a point in it whose parity is known: 1 inside the mesh, 0 outside. For each cell:
// 1. If no fragment of a triangle is left in it, it is a leaf, solid or empty by the parity of its anchor (cell.ts).
// 2. Otherwise choose a plane (choose-plane.ts): an axis-aligned "divider" while one is worth its cost. The first cell
//    without one is a "block". Within it, planes come from triangles, and are thickened into slabs to cover rounding.
// 3. Store the coplanar triangles in the node, and find an anchor and its parity for each child.
// 4. Clip the other fragments to each child's side (fragment.ts), and recurse.

import { elementInLane, WIDTH } from "../bvh/link";
import { Mesh } from "../bvh/sources/mesh";
import { greater, ROUNDOFF } from "../math/scalar";
import { TRIANGLE_BYTES, Triangle } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Builder, takeBuilder } from "./builder";
import { Cell, cellContains, findAnchor, OFF_CENTRE } from "./cell";
import { CANDIDATES, chooseDivider, choosePlane, coplanarTolerance, FEW_FRAGMENTS, SAMPLE_SIZE } from "./choose-plane";
import { clip, Fragment, fragmentBytes, Interval } from "./fragment";
import { crossings } from "./parity";
import { Block, Bsp, EMPTY, ENTRY_BYTES, MAX_DEPTH, NO_BLOCK, Node, SOLID, UNLABELLED } from "./tree";

/** Keeps most of MAX_DEPTH for the nodes within blocks. */
const MAX_DIVIDER_DEPTH: u32 = 64;
/** Units of work for one crossing test, and for a node apart from its fragments. */
const CROSSING_WORK: u32 = 8;
const NODE_WORK: u32 = 200;

/** A node with no plane yet, at the end of the tree but not yet appended. */
function draftNode(builder: Builder, cell: Cell): Node {
  const node = changetype<Node>(builder.free);
  memory.fill(builder.free, 0, offsetof<Node>());
  node.block = cell.block;
  return node;
}

/** @noinline */
function takeChild(parent: Cell, node: Node, side: f64): Cell {
  const cell = take<Cell>();
  cell.parent = parent;
  cell.node = node;
  cell.side = side;
  cell.depth = parent.depth + 1;
  cell.block = parent.block;
  cell.count = 0;
  cell.isAnchored = false;
  return cell;
}

/** Finds the parity of a cell's anchor, by counting crossings from the anchor of the nearest anchored ancestor. */
function findParity(builder: Builder, cell: Cell): void {
  let known = cell.parent;
  while (!known.isAnchored) known = known.parent;
  cell.isAnchored = true;
  cell.parity = known.parity;
  if (cell.anchor.equals(known.anchor)) return;
  for (let i: u32 = 0; i < known.count && builder.spend(CROSSING_WORK); i++) {
    cell.parity ^= crossings(known.anchor, cell.anchor, builder.tree.at<Triangle>(known.fragment(i).triangle));
  }
}

/**
 * Step 4. The child of a divider gets all that is on its side or within the margin of it. The child of a slab gets all
 * that juts out of the slab on its side.
 */
function clipFragments(builder: Builder, cell: Cell): void {
  const parent = cell.parent;
  if (!builder.hasRoom(parent.count * ENTRY_BYTES)) return;
  cell.fragments = builder.push(parent.count * ENTRY_BYTES);
  const isDivided = cell.block === NO_BLOCK;
  const overlap = isDivided ? builder.margin : 0;
  const threshold = isDivided ? -overlap : builder.tolerance;
  const interval = take<Interval>();
  for (let i: u32 = 0; i < parent.count; i++) {
    let fragment = parent.fragment(i);
    if (!builder.spend(2 * fragment.count)) return;
    if (interval.above(cell.node, fragment).extent(cell.side) <= threshold) continue;
    if (interval.extent(-cell.side) > abs(threshold)) {
      if (!builder.hasRoom(fragmentBytes(2 * fragment.count))) return;
      const clipped = changetype<Fragment>(builder.free);
      clip(fragment, cell.node, cell.side, overlap, clipped);
      const bytes = fragmentBytes(clipped.count);
      fragment = changetype<Fragment>(builder.push(bytes));
      memory.copy(changetype<usize>(fragment), changetype<usize>(clipped), bytes);
    }
    cell.add(fragment);
  }
}

function buildChild(builder: Builder, cell: Cell): u32 {
  const stack = builder.stack;
  clipFragments(builder, cell);
  const link = buildCell(builder, cell);
  builder.stack = stack;
  return link;
}

/**
 * Splits a cell by a divider, or returns EMPTY if none is worth its cost. Above the blocks, an anchor is the low corner
 * of its cell. So the back child keeps its parent's, and the front child has the parent's anchor projected onto the
 * divider.
 */
function divide(builder: Builder, cell: Cell): u32 {
  const tree = builder.tree;
  const node = draftNode(builder, cell);
  const back = takeChild(cell, node, -1);
  const front = takeChild(cell, node, 1);
  if (!chooseDivider(tree, cell, builder.margin, node, front.anchor)) return EMPTY;
  back.anchor.copy(cell.anchor);
  if (!cellContains(tree, back, back.anchor) || !cellContains(tree, front, front.anchor)) return EMPTY;
  const link = builder.append(offsetof<Node>());
  findParity(builder, back);
  findParity(builder, front);
  node.back = buildChild(builder, back);
  node.front = buildChild(builder, front);
  return link;
}

function startBlock(builder: Builder, cell: Cell): void {
  cell.block = builder.append(offsetof<Block>() + cell.count * ENTRY_BYTES);
  const block = builder.tree.at<Block>(cell.block);
  block.anchor.copy(cell.anchor);
  block.parity = cell.parity;
  block.count = cell.count;
  for (let i: u32 = 0; i < cell.count; i++) store<u32>(block.list + i * ENTRY_BYTES, cell.fragment(i).triangle);
  builder.tolerance = coplanarTolerance(cell) + builder.margin;
}

/** Lists a node's coplanar triangles, and makes its slab thick enough for all that will not be clipped. */
function fillSlab(builder: Builder, cell: Cell, node: Node): void {
  const tolerance = builder.tolerance;
  const interval = take<Interval>();
  let thickness: f64 = 0;
  for (let i: u32 = 0; i < cell.count; i++) {
    const fragment = cell.fragment(i);
    const front = interval.above(node, fragment).high;
    const back = -interval.low;
    if (front <= tolerance) thickness = greater(thickness, front);
    if (back <= tolerance) thickness = greater(thickness, back);
    if (front <= tolerance && back <= tolerance) store<u32>(node.list + node.count++ * ENTRY_BYTES, fragment.triangle);
  }
  node.thickness = thickness + builder.margin;
}

function buildSide(builder: Builder, parent: Cell, node: Node, side: f64, source: Fragment): u32 {
  const cell = takeChild(parent, node, side);
  const keepsAnchor = parent.isAnchored && cellContains(builder.tree, cell, cell.anchor.copy(parent.anchor));
  if (keepsAnchor || findAnchor(builder.tree, cell, source.centre())) findParity(builder, cell);
  return buildChild(builder, cell);
}

/** Splits a cell within a block by a plane from one of its triangles. */
function split(builder: Builder, cell: Cell): u32 {
  const node = draftNode(builder, cell);
  const source = choosePlane(builder.tree, cell, builder.tolerance, node);
  // On the last level, the slab takes in all that is left.
  const tolerance = builder.tolerance;
  if (cell.depth === MAX_DEPTH - 1) builder.tolerance = Infinity;
  fillSlab(builder, cell, node);
  const link = builder.append(offsetof<Node>() + node.count * ENTRY_BYTES);
  node.back = buildSide(builder, cell, node, -1, source);
  node.front = buildSide(builder, cell, node, 1, source);
  builder.tolerance = tolerance;
  return link;
}

function buildCell(builder: Builder, cell: Cell): u32 {
  if (cell.count === 0) return !cell.isAnchored ? UNLABELLED : cell.parity === 1 ? SOLID : EMPTY;
  const work = NODE_WORK + 6 * cell.depth + 4 * CANDIDATES * min(cell.count, SAMPLE_SIZE);
  // Enough for a block and a node, each with a full list.
  const room = 2 * (offsetof<Node>() + cell.count * ENTRY_BYTES);
  if (!builder.spend(work) || !builder.hasRoom(room)) return EMPTY;
  const mark = scratchMark();
  let link = EMPTY;
  if (cell.block === NO_BLOCK) {
    if (cell.count > FEW_FRAGMENTS && cell.depth < MAX_DIVIDER_DEPTH) link = divide(builder, cell);
    if (link === EMPTY) startBlock(builder, cell);
  }
  if (link === EMPTY) link = split(builder, cell);
  rewind(mark);
  return link;
}

/** The root cell is all of space, with every triangle for a fragment. This also copies the triangles into the tree. */
function takeRoot(builder: Builder, mesh: Mesh): Cell {
  const tree = builder.tree;
  const root = take<Cell>();
  memory.fill(changetype<usize>(root), 0, offsetof<Cell>());
  // The root's anchor is below the bounds, where the parity is even.
  root.isAnchored = true;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const low = tree.origin.at(axis);
    root.anchor.setAt(axis, low - greater(OFF_CENTRE * tree.size + builder.margin, 4 * ROUNDOFF * abs(low)));
  }
  const first = builder.append(mesh.triangleCount * TRIANGLE_BYTES);
  for (let lane: u32 = 0; lane < mesh.leafCount * WIDTH; lane++) {
    const element = elementInLane(lane);
    mesh.loadElement(element, tree.at<Triangle>(first + mesh.triangleId(element) * TRIANGLE_BYTES));
  }
  root.fragments = builder.push(mesh.triangleCount * ENTRY_BYTES);
  for (let i: u32 = 0; i < mesh.triangleCount; i++) {
    const fragment = changetype<Fragment>(builder.push(fragmentBytes(3)));
    fragment.triangle = first + i * TRIANGLE_BYTES;
    fragment.count = 3;
    for (let k: u32 = 0; k < 3; k++) {
      const corner = tree.at<Triangle>(fragment.triangle).corner(k);
      fragment.corner(k).set(corner.x - tree.minX, corner.y - tree.minY, corner.z - tree.minZ);
    }
    root.add(fragment);
  }
  return root;
}

/**
 * Builds the tree at the start of a workspace, from where it may be copied. Returns its size in bytes, or a negative
 * BSP code. The u32 at `work` sums the work of all attempts, so that retries share one limit.
 */
export function buildBsp(mesh: Mesh, tree: Bsp, workspaceBytes: u32, work: usize): i32 {
  const mark = scratchMark();
  tree.origin.copy(mesh.min);
  tree.max.copy(mesh.max);
  const builder = takeBuilder(tree, workspaceBytes, load<u32>(work));
  if (builder.hasRoom(mesh.triangleCount * (TRIANGLE_BYTES + ENTRY_BYTES + fragmentBytes(3)))) {
    tree.root = buildCell(builder, takeRoot(builder, mesh));
  }
  store<u32>(work, builder.work);
  rewind(mark);
  return builder.failure !== 0 ? builder.failure : i32(builder.treeBytes);
}

// Builds and edits the BVH over the exposed faces of voxels (voxels.ts). A build is an edit of the whole grid.
//
// The upper levels halve the grid of bricks, twice for each node, so each lane stands for a fixed box of bricks, and is
// empty if they have no faces. Below that, each brick has a subtree of as few nodes as can hold its faces, split at
// medians. So the tree's shape follows from the voxels alone, whatever edits led to them. Nodes come from a free list,
// and are in no order. An edit has three steps, between which the bindings may find more memory:
// 1. `flipVoxels` changes the grid.
// 2. `clearBricks` frees the subtrees of the bricks that this touches, and counts the nodes that they will need.
// 3. `buildBricks` builds those again, and the nodes above them.

import { dominantAxis } from "../../math/scalar";
import { MAX_VOXEL_NODES } from "../../memory/limits";
import { KIND_ELEMENT_SET, VOXELS_BYTES } from "../../memory/records";
import { rewind, scratchMark, takeBytes } from "../../memory/scratch";
import { SOURCE_VOXELS } from "../element-set";
import { EMPTY, isLeaf, leafSize, WIDTH } from "../link";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_X, MIN_X, NODE_BYTES, ROOT_SLOT, ROW_BYTES } from "../node";
import { refitNodes } from "../refit";
import { axisMask, BRICK_BITS, BRICK_SIDE, SIDE_SHIFT, Voxels, writeLeaf } from "./voxels";

const FACE_BYTES: u32 = 2;
const SIDES: u32 = 6;
/** A cell that is shorter than this in the BVH's frame may underflow f32. */
const MIN_FRAME_CELL: f64 = 1e-30;

/** For a grid without solid voxels. `placeVoxels` must give it zeroed memory. */
export function startVoxels(set: Voxels, sizeX: i32, sizeY: i32, sizeZ: i32, cellX: f64, cellY: f64, cellZ: f64): void {
  assert(offsetof<Voxels>() <= usize(VOXELS_BYTES));
  memory.fill(changetype<usize>(set), 0, VOXELS_BYTES);
  set.kind = KIND_ELEMENT_SET;
  set.source = SOURCE_VOXELS;
  set.cornerCount = 3;
  set.isF64 = true;
  set.sizeX = sizeX;
  set.sizeY = sizeY;
  set.sizeZ = sizeZ;
  set.cell.set(cellX, cellY, cellZ);
  set.nodeCount = set.usedNodes = 1;
  // The frame spans the whole grid, so no edit changes it.
  set.max.set(f64(sizeX) * cellX, f64(sizeY) * cellY, f64(sizeZ) * cellZ);
  set.chooseFrame();
}

export function placeVoxels(set: Voxels, bits: usize, nodes: usize): void {
  set.bits = bits;
  set.nodes = nodes;
}

/**
 * Step 1, for the block from (x, y, z) up to its end. `values` has a byte for each of its voxels, and 7 spare ones. It
 * is overwritten by the bits that were flipped, with which a second call that `undoes` the first flips them back.
 * Returns whether any were.
 */
export function flipVoxels(
  set: Voxels,
  x: i32,
  y: i32,
  z: i32,
  endX: i32,
  endY: i32,
  endZ: i32,
  values: usize,
  undoes: bool,
): bool {
  let flips = values;
  let next = values;
  let flipped: u32 = 0;
  for (let k = z; k < endZ; k++) {
    for (let j = y; j < endY; j++) {
      for (let i = x; i < endX; flips++) {
        const shift = i & (BRICK_SIDE - 1);
        const count = min(BRICK_SIDE - shift, endX - i);
        const at = set.byteAt(i >> BRICK_BITS, j, k);
        const solid = i8x16.bitmask(i8x16.ne(v128.load64_zero(next), i8x16.splat(0)));
        if (!undoes) store<u8>(flips, (load<u8>(at) ^ (solid << shift)) & (((1 << count) - 1) << shift));
        store<u8>(at, load<u8>(at) ^ load<u8>(flips));
        flipped |= load<u8>(flips);
        next += count;
        i += count;
      }
    }
  }
  // The faces of the voxels round the block change too.
  set.editLow = i32x4.shr_s(i32x4(x - 1, y - 1, z - 1, 0), BRICK_BITS);
  set.editHigh = i32x4.add(i32x4.shr_s(i32x4(endX, endY, endZ, 0), BRICK_BITS), i32x4.splat(1));
  return flipped !== 0;
}

/** Writes a brick's exposed faces to `faces`, and returns their number. */
function listFaces(set: Voxels, brick: v128, faces: usize): u32 {
  const column = i32x4.extract_lane(brick, 0);
  let count: u32 = 0;
  for (let row = 0; row < BRICK_SIDE * BRICK_SIDE; row++) {
    const y = (i32x4.extract_lane(brick, 1) << BRICK_BITS) + (row & (BRICK_SIDE - 1));
    const z = (i32x4.extract_lane(brick, 2) << BRICK_BITS) + (row >> BRICK_BITS);
    const solid = set.bitsAt(column, y, z);
    for (let side: u32 = 0; solid && side < SIDES; side++) {
      const step = 2 * i32(side & 1) - 1;
      const axis = side >> 1;
      let beside = set.bitsAt(column + step * i32(axis === 0), y + step * i32(axis === 1), z + step * i32(axis === 2));
      // Along x, the neighbours are in this byte, but for one.
      if (side === 0) beside = (solid << 1) | (beside >> (BRICK_SIDE - 1));
      if (side === 1) beside = (solid >> 1) | (beside << (BRICK_SIDE - 1));
      for (let exposed = solid & ~beside; exposed; exposed &= exposed - 1)
        store<u16>(faces + count++ * FACE_BYTES, ctz(exposed) | (row << BRICK_BITS) | (side << SIDE_SHIFT));
    }
  }
  return count;
}

/** n nodes hold 3n + 1 leaves of two faces. A brick with any face has a node, since that stores its leaves. */
function nodesFor(faceCount: u32): u32 {
  return max((faceCount + 3) / 6, u32(faceCount > 0));
}

function takeNode(set: Voxels): u32 {
  const node = set.freeNode;
  set.usedNodes++;
  if (node === EMPTY) return set.nodeCount++ * NODE_BYTES;
  set.freeNode = load<u32>(set.nodes + node);
  return node;
}

function freeNode(set: Voxels, node: u32): void {
  store<u32>(set.nodes + node, set.freeNode);
  set.freeNode = node;
  set.usedNodes--;
}

function freeSubtree(set: Voxels, link: u32): void {
  if (isLeaf(link)) {
    set.leafCount--;
    set.elementCount -= leafSize(link);
  } else if (link !== EMPTY) {
    for (let slot = link; slot < link + ROW_BYTES; slot += LANE_BYTES)
      freeSubtree(set, load<u32>(set.nodes + slot, LINKS));
    freeNode(set, link);
  }
}

/** Moves the `lower` faces with the least coordinates to the front, on the axis along which they spread most. */
function splitFaces(faces: usize, count: u32, lower: u32): void {
  const end = faces + count * FACE_BYTES;
  // A bit for each coordinate that some face has, in a byte for each axis.
  let taken: u32 = 0;
  for (let at = faces; at < end; at += FACE_BYTES) {
    const face = u32(load<u16>(at));
    taken |= (1 << (face & 7)) | (0x100 << ((face >> 3) & 7)) | (0x10000 << ((face >> 6) & 7));
  }
  const axis = dominantAxis(popcnt(taken & 0xff), popcnt(taken & 0xff00), popcnt(taken & 0xff0000));
  let front = faces;
  for (let left = taken >> (BRICK_SIDE * axis); front < faces + min(lower, count) * FACE_BYTES; left &= left - 1) {
    for (let at = front; at < end; at += FACE_BYTES) {
      const face = u32(load<u16>(at));
      if (((face >> (BRICK_BITS * axis)) & 7) !== ctz(left)) continue;
      store<u16>(at, load<u16>(front));
      store<u16>(front, face);
      front += FACE_BYTES;
    }
  }
}

/** Builds a subtree of `nodesFor(count)` nodes, and returns its link. */
function buildSubtree(set: Voxels, brick: v128, faces: usize, count: u32): u32 {
  const node = takeNode(set);
  // The other nodes are shared out evenly, and each child takes all the faces that its nodes can hold.
  const below = nodesFor(count) - 1;
  let done: u32 = 0;
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    const first = faces + done * FACE_BYTES;
    const own = min(count - done, 6 * ((below + lane) / WIDTH) + 2);
    const half = min(count - done, own + 6 * ((below + lane + 1) / WIDTH) + 2);
    if (lane === 0) splitFaces(first, count, half);
    if (lane % 2 === 0) splitFaces(first, half, own);
    let link = EMPTY;
    if (own > 2) {
      link = buildSubtree(set, brick, first, own);
    } else if (own > 0) {
      link = writeLeaf(set, node, lane, brick, first, own);
      set.leafCount++;
      set.elementCount += leafSize(link);
    }
    store<u32>(set.nodes + node + lane * LANE_BYTES, link, LINKS);
    done += own;
  }
  refitNodes(set, node / NODE_BYTES, 1);
  return node;
}

function longestAxis(sizes: v128): u32 {
  return dominantAxis(i32x4.extract_lane(sizes, 0), i32x4.extract_lane(sizes, 1), i32x4.extract_lane(sizes, 2));
}

/** Step 3 if it `builds`, and else step 2, for the subtree over the bricks from `low` up to `high`. Returns its link. */
function editSubtree(set: Voxels, link: u32, low: v128, high: v128, builds: bool): u32 {
  if (!i32x4.all_true(i32x4.lt_s(i32x4.max_s(low, set.editLow), i32x4.min_s(high, set.editHigh)))) return link;
  const mark = scratchMark();
  let result = EMPTY;
  if (i32x4.all_true(i32x4.eq(i32x4.sub(high, low), i32x4.splat(1)))) {
    const faces = takeBytes((SIDES * FACE_BYTES) << SIDE_SHIFT);
    // Beyond the limit the edit will be refused, so there is no need to count on.
    const count = builds || set.neededNodes <= u32(MAX_VOXEL_NODES) ? listFaces(set, low, faces) : 0;
    set.neededNodes += nodesFor(count);
    if (!builds) freeSubtree(set, link);
    else if (count > 0) result = buildSubtree(set, low, faces, count);
  } else {
    const links = takeBytes(ROW_BYTES);
    const neededBefore = set.neededNodes;
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      let from = low;
      let to = high;
      for (let bit: u32 = 2; bit > 0; bit >>= 1) {
        const axis = axisMask(longestAxis(i32x4.sub(to, from)));
        const middle = i32x4.shr_s(i32x4.add(from, to), 1);
        if (lane & bit) from = v128.bitselect(middle, from, axis);
        else to = v128.bitselect(middle, to, axis);
      }
      const child = link === EMPTY ? EMPTY : load<u32>(set.nodes + link + lane * LANE_BYTES, LINKS);
      store<u32>(links + lane * LANE_BYTES, editSubtree(set, child, from, to, builds));
    }
    set.neededNodes += u32(link === EMPTY && set.neededNodes > neededBefore);
    if (builds && link !== EMPTY) freeNode(set, link);
    if (builds && v128.any_true(v128.load(links))) {
      result = takeNode(set);
      v128.store(set.nodes + result, v128.load(links), LINKS);
      refitNodes(set, result / NODE_BYTES, 1);
    }
  }
  rewind(mark);
  return result;
}

function editTree(set: Voxels, builds: bool): u32 {
  const bricks = i32x4.shr_s(i32x4.add(set.size, i32x4.splat(BRICK_SIDE - 1)), BRICK_BITS);
  return editSubtree(set, load<u32>(set.nodes + ROOT_SLOT, LINKS), i32x4.splat(0), bricks, builds);
}

/** Step 2. Returns how many nodes there must be room for, or any number above MAX_VOXEL_NODES. */
export function clearBricks(set: Voxels): u32 {
  set.neededNodes = 0;
  editTree(set, false);
  return set.usedNodes + set.neededNodes;
}

/**
 * Step 3. The bounds are the root's AABB, rounded to whole cells. That AABB has a slack of 32U on each of at most 21
 * levels, where U is 2^-24, which for 2^13 cells is under a third of one.
 */
export function buildBricks(set: Voxels): void {
  const root = editTree(set, true);
  store<u32>(set.nodes + ROOT_SLOT, root, LINKS);
  refitNodes(set, 0, 1);
  for (let axis: u32 = 0; axis < 3; axis++) {
    const cell = root === EMPTY ? 0 : set.cell.at(axis);
    const inFrame = cell * set.scale;
    const rows = set.nodes + ROOT_SLOT + axis * AXIS_BYTES;
    const size = load<i32>(changetype<usize>(set) + axis * sizeof<i32>(), offsetof<Voxels>("sizeX"));
    const isResolved = inFrame > MIN_FRAME_CELL;
    set.min.setAt(axis, isResolved ? floor(f64(load<f32>(rows, MIN_X)) / inFrame + 0.5) * cell : 0);
    set.max.setAt(axis, (isResolved ? floor(f64(load<f32>(rows, MAX_X)) / inFrame + 0.5) : f64(size)) * cell);
  }
}

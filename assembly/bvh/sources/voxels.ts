// Voxels as a source of elements: the record, the layout of a leaf, and what elements.ts calls for them.
//
// The grid is a bit for each voxel. The elements are the two triangles of each "exposed" face, which is one between a
// solid voxel and an empty one. They form a closed surface that faces outward, so all the exact triangle code applies,
// and a face between two solid voxels does not exist. An element's id is its voxel's number, which up to 12 share.
//
// A "brick" is a cube of 8 × 8 × 8 voxels. A leaf is one or two faces of a brick, and is stored in the 16 bytes that
// its parent node leaves unused:
//
//   | leaf 0 | leaf 1 | leaf 2 | leaf 3 | brick |     a leaf is two faces of 12 bits; a short one repeats its face
//   face:  | x: 3 | y: 3 | z: 3 | side: 3 |           within the brick; the sides are -x, +x, -y, +y, -z and +z
//   brick: | x: 10 | y: 10 | z: 10 |
//
// voxel-tree.ts builds and edits the BVH, and mesh/voxel-interior.ts tells what is inside.

import { lowHalves, mul2, swapHalves } from "../../math/lanes";
import { nextMod3 } from "../../math/scalar";
import { Triangle, Vec3 } from "../../math/vector";
import { Shape } from "../../shape/shape";
import { CORNER_B, CORNER_C, ElementSet, SOURCE_VOXELS, storeCorner } from "../element-set";
import { LEAF_STEP, laneOf, leafLink, WIDTH } from "../link";
import { LINKS, NODE_BYTES, ROW_BYTES, setAabbWithSlack } from "../node";

export const BRICK_BITS = 3;
export const BRICK_SIDE = 1 << BRICK_BITS;
export const SIDE_SHIFT = 3 * BRICK_BITS;
const FACE_BITS: u32 = 12;
const LEAF_BYTES: u32 = 3;
const BRICK_COORDINATE_BITS = 10;
// Offsets in a node.
const LEAVES: u32 = LINKS + ROW_BYTES;
const BRICK: u32 = LEAVES + WIDTH * LEAF_BYTES;
/** A leaf's offset (link.ts) is its node's times this, plus LEAF_STEP for each lane before it. */
const LEAF_OFFSET_RATIO: u32 = (WIDTH * LEAF_STEP) / NODE_BYTES;

/** Places in the grid are i32x4 vectors of x, y and z. */
@unmanaged
export class Voxels extends ElementSet {
  /** The present edit changes the faces of the bricks from `editLow` up to `editHigh`. */
  editLow: v128;
  editHigh: v128;
  cellX: f64;
  cellY: f64;
  cellZ: f64;
  sizeX: i32;
  sizeY: i32;
  sizeZ: i32;
  /** Rows along x, each of whole bytes, in the order of the voxels' numbers. */
  bits: usize;
  /** The nodes that the BVH has. `nodeCount` includes the free ones. */
  usedNodes: u32;
  /** The nodes that the present edit may add to those. */
  neededNodes: u32;
  /** The first free node, or EMPTY. Each starts with the link to the next. */
  freeNode: u32;

  get cell(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<Voxels>("cellX"));
  }

  get size(): v128 {
    return i32x4(this.sizeX, this.sizeY, this.sizeZ, 1);
  }

  /** The address of the byte for eight voxels along x, which are those of the brick `column`. @inline */
  byteAt(column: i32, y: i32, z: i32): usize {
    return this.bits + (z * this.sizeY + y) * ((this.sizeX + BRICK_SIDE - 1) >> BRICK_BITS) + column;
  }

  /** That byte, or 0 beyond the grid. */
  bitsAt(column: i32, y: i32, z: i32): u32 {
    const isInGrid =
      u32(column << BRICK_BITS) < u32(this.sizeX) && u32(y) < u32(this.sizeY) && u32(z) < u32(this.sizeZ);
    return isInGrid ? load<u8>(this.byteAt(column, y, z)) : 0;
  }

  /** @inline */
  numberOf(x: i32, y: i32, z: i32): u32 {
    return x + this.sizeX * (y + this.sizeY * z);
  }
}

/** @inline */
export function isVoxels(shape: Shape): bool {
  return shape.isElementSet && changetype<ElementSet>(shape).source === SOURCE_VOXELS;
}

/** @inline */
export function asVoxels(set: ElementSet): Voxels {
  assert(set.source === SOURCE_VOXELS);
  return changetype<Voxels>(set);
}

/** False beyond the grid. */
export function isSolidVoxel(set: Voxels, x: i32, y: i32, z: i32): bool {
  return ((set.bitsAt(x >> BRICK_BITS, y, z) >> (x & (BRICK_SIDE - 1))) & 1) !== 0;
}

/** All bits in one axis's lane, which is -1 there. @inline */
export function axisMask(axis: u32): v128 {
  return i32x4.eq(i32x4.splat(axis), i32x4(0, 1, 2, 3));
}

/** Stores `count` faces, which are u16 at `faces`, as the leaf in a lane of a node. Returns its link. @inline */
export function writeLeaf(set: Voxels, node: u32, lane: u32, brick: v128, faces: usize, count: u32): u32 {
  const last = u32(load<u16>(faces + (count - 1) * sizeof<u16>()));
  const leaf = set.nodes + node + lane * LEAF_BYTES;
  const column = i32x4.extract_lane(brick, 1) | (i32x4.extract_lane(brick, 2) << BRICK_COORDINATE_BITS);
  // The fourth byte belongs to what is written next: a later lane, or the brick.
  store<u32>(leaf, u32(load<u16>(faces)) | (last << FACE_BITS), LEAVES);
  store<u32>(set.nodes + node, i32x4.extract_lane(brick, 0) | (column << BRICK_COORDINATE_BITS), BRICK);
  return leafLink(node * LEAF_OFFSET_RATIO + lane * LEAF_STEP, 2 * count);
}

/** An element's voxel, with the side that its face is on in the fourth lane. */
function faceOf(set: Voxels, element: u32): v128 {
  const node = set.nodes + ((element / LEAF_OFFSET_RATIO) & ~(NODE_BYTES - 1));
  const leaf = load<u32>(node + ((element / LEAF_STEP) % WIDTH) * LEAF_BYTES, LEAVES);
  // Multiplying takes each field to the top of its lane, as a shift that differs by lane would.
  const face = i32x4.splat(leaf >> ((laneOf(element) / 2) * FACE_BITS));
  const inBrick = i32x4.shr_u(i32x4.mul(face, i32x4(1 << 29, 1 << 26, 1 << 23, 1 << 20)), 32 - BRICK_BITS);
  const brick = i32x4.mul(v128.load32_splat(node, BRICK), i32x4(1 << 22, 1 << 12, 1 << 2, 0));
  return v128.or(i32x4.shl(i32x4.shr_u(brick, 32 - BRICK_COORDINATE_BITS), BRICK_BITS), inBrick);
}

/** One of a face's four corners. They run anticlockwise, seen from outside, from the lowest. @inline */
function cornerOf(face: v128, corner: u32): v128 {
  const side = u32(i32x4.extract_lane(face, 3));
  const axis = side >> 1;
  const isHigh = (side & 1) !== 0;
  const lowest = i32x4.sub(face, v128.and(axisMask(axis), i32x4.splat(-i32(isHigh))));
  if (corner === 0) return lowest;
  if (corner === 2) return i32x4.sub(lowest, v128.not(axisMask(axis)));
  return i32x4.sub(lowest, axisMask(select(nextMod3(axis), nextMod3(nextMod3(axis)), isHigh === (corner === 1))));
}

/** A corner in the BVH's frame, whose origin is 0, as f32 xyz. It is the f64 corner, rounded once. */
function inFrame(set: Voxels, corner: v128): v128 {
  const scale = f64x2.splat(set.scale);
  const xy = mul2(mul2(f64x2.convert_low_i32x4_s(corner), f64x2(set.cellX, set.cellY)), scale);
  const z = mul2(mul2(f64x2.convert_low_i32x4_s(swapHalves(corner)), f64x2.splat(set.cellZ)), scale);
  return lowHalves(f32x4.demote_f64x2_zero(xy), f32x4.demote_f64x2_zero(z));
}

/** A face's triangles have the corners 0, 1, 2 and 2, 3, 0. @notForMeshes */
export function gather(set: Voxels, link: u32, packet: usize): void {
  const first = faceOf(set, link & ~(WIDTH - 1));
  const second = faceOf(set, link | (WIDTH - 1));
  const first0 = inFrame(set, cornerOf(first, 0));
  const first2 = inFrame(set, cornerOf(first, 2));
  const second0 = inFrame(set, cornerOf(second, 0));
  const second2 = inFrame(set, cornerOf(second, 2));
  storeCorner(packet, first0, first2, second0, second2);
  storeCorner(
    packet + CORNER_B,
    inFrame(set, cornerOf(first, 1)),
    inFrame(set, cornerOf(first, 3)),
    inFrame(set, cornerOf(second, 1)),
    inFrame(set, cornerOf(second, 3)),
  );
  storeCorner(packet + CORNER_C, first2, first0, second2, second0);
}

/** @notForMeshes */
export function fitLeaf(set: Voxels, link: u32, slot: usize): void {
  const first = faceOf(set, link & ~(WIDTH - 1));
  const second = faceOf(set, link | (WIDTH - 1));
  const low = inFrame(set, i32x4.min_s(cornerOf(first, 0), cornerOf(second, 0)));
  setAabbWithSlack(slot, low, inFrame(set, i32x4.max_s(cornerOf(first, 2), cornerOf(second, 2))));
}

/** Faces that share a corner get the same product for it, so the surface is watertight. @notForMeshes */
export function loadCorners(set: Voxels, element: u32, out: Triangle): void {
  const face = faceOf(set, element);
  for (let k: u32 = 0; k < 3; k++) {
    const corner = cornerOf(face, (2 * element + k) % 4);
    const x = f64(i32x4.extract_lane(corner, 0));
    const y = f64(i32x4.extract_lane(corner, 1));
    out.corner(k).set(x * set.cellX, y * set.cellY, f64(i32x4.extract_lane(corner, 2)) * set.cellZ);
  }
}

/** @notForMeshes */
export function elementId(set: Voxels, element: u32): u32 {
  const face = faceOf(set, element);
  return set.numberOf(i32x4.extract_lane(face, 0), i32x4.extract_lane(face, 1), i32x4.extract_lane(face, 2));
}

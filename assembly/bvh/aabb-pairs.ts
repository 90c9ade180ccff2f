// Overlap tests of the four AABBs of one node against the four of another. The result has a bit for each of the 16
// pairs: WIDTH × laneB + laneA. A frame is a BVH's own coordinates.

import { add4, dot4, loadSplat, mul4, splatW, splatX, splatY, splatZ, sub4 } from "../math/lanes";
import { takeBytes } from "../memory/scratch";
import { AXIS_BYTES, centresOn, MAX_X, MIN_X, ROW_BYTES, sizesOn } from "./node";
import { RelativeTransformF32 } from "./relative-transform";

/** The pairs with A's lane 0, and those with B's. */
export const WITH_FIRST_A: u32 = 0x1111;
export const WITH_FIRST_B: u32 = 0xf;

/**
 * One row of a RelativeTransformF32, halved, with each number in every lane. It takes doubled centres and whole sizes
 * to centres and half sizes. Reading a whole vector costs engines half as much as spreading one number.
 */
@unmanaged
export class MapRow {
  x: v128;
  y: v128;
  z: v128;
  magnitudeX: v128;
  magnitudeY: v128;
  magnitudeZ: v128;
  shift: v128;
  margin: v128;
  /** For `overlappingMappedAabbs`. */
  masks: v128;

  /** From the first row to another. @inline */
  row(axis: u32): MapRow {
    return changetype<MapRow>(changetype<usize>(this) + axis * offsetof<MapRow>());
  }

  /** One coordinate of four points, mapped from their doubles. @inline */
  coordinates(x: v128, y: v128, z: v128): v128 {
    return add4(dot4(this.x, this.y, this.z, x, y, z), this.shift);
  }
}

/** Returns the first of the three rows. The fields of the two classes are in the same order. */
export function takeMapRows(transform: RelativeTransformF32): MapRow {
  const rows = takeBytes(3 * offsetof<MapRow>());
  for (let field: usize = 0; field < offsetof<RelativeTransformF32>(); field += ROW_BYTES) {
    const halves = mul4(v128.load(changetype<usize>(transform) + field), f32x4.splat(0.5));
    v128.store(rows + field, splatX(halves));
    v128.store(rows + field, splatY(halves), offsetof<MapRow>());
    v128.store(rows + field, splatZ(halves), 2 * offsetof<MapRow>());
  }
  return changetype<MapRow>(rows);
}

/** @inline */
function overlap(low: v128, high: v128, otherLow: v128, otherHigh: v128): v128 {
  return v128.and(f32x4.le(otherLow, high), f32x4.le(low, otherHigh));
}

/** A byte mask for each pair of one of A's four intervals and one of B's. @inline */
function overlapOnAxis(lowA: v128, highA: v128, lowB: v128, highB: v128): v128 {
  const first = overlap(lowA, highA, splatX(lowB), splatX(highB));
  const second = overlap(lowA, highA, splatY(lowB), splatY(highB));
  const third = overlap(lowA, highA, splatZ(lowB), splatZ(highB));
  const fourth = overlap(lowA, highA, splatW(lowB), splatW(highB));
  return i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(first, second), i16x8.narrow_i32x4_s(third, fourth));
}

/** For two nodes in one frame. @inline */
export function overlappingAabbs(a: usize, b: usize): u32 {
  let masks = i32x4.splat(-1);
  for (let rows: u32 = 0; rows < 3 * AXIS_BYTES; rows += AXIS_BYTES) {
    const lowB = v128.load(b + rows, MIN_X);
    const highB = v128.load(b + rows, MAX_X);
    masks = v128.and(masks, overlapOnAxis(v128.load(a + rows, MIN_X), v128.load(a + rows, MAX_X), lowB, highB));
  }
  return i8x16.bitmask(masks);
}

// biome-ignore format: the centres, and then the sizes
/** The store makes an engine finish one axis before it loads the next, or it would run out of registers. @inline */
function testAxis(
  row: MapRow, rows: usize, isFromA: bool,
  x: v128, y: v128, z: v128,
  width: v128, height: v128, depth: v128,
): v128 {
  const centres = row.coordinates(x, y, z);
  const halves = add4(dot4(row.magnitudeX, row.magnitudeY, row.magnitudeZ, width, height, depth), row.margin);
  const low = sub4(centres, halves);
  const high = add4(centres, halves);
  const masks = isFromA
    ? overlapOnAxis(low, high, v128.load(rows, MIN_X), v128.load(rows, MAX_X))
    : overlapOnAxis(v128.load(rows, MIN_X), v128.load(rows, MAX_X), low, high);
  row.masks = masks;
  return masks;
}

/**
 * SAT on the three axes of the frame of the node `target`, into which `map` leads. `isFromA` says which node is A. An
 * empty slot of `source` has a NaN centre, which fails every test.
 * @inline
 */
export function overlappingMappedAabbs(map: MapRow, source: usize, target: usize, isFromA: bool): u32 {
  const x = centresOn(source, 0, false);
  const y = centresOn(source, 1, false);
  const z = centresOn(source, 2, false);
  const width = sizesOn(source, 0, false);
  const height = sizesOn(source, 1, false);
  const depth = sizesOn(source, 2, false);
  const onX = testAxis(map, target, isFromA, x, y, z, width, height, depth);
  const onY = testAxis(map.row(1), target + AXIS_BYTES, isFromA, x, y, z, width, height, depth);
  const onZ = testAxis(map.row(2), target + 2 * AXIS_BYTES, isFromA, x, y, z, width, height, depth);
  return i8x16.bitmask(v128.and(v128.and(onX, onY), onZ));
}

/** @inline */
function overlapOnAxisOfSlot(rows: usize, slot: usize): v128 {
  return overlap(v128.load(rows, MIN_X), v128.load(rows, MAX_X), loadSplat(slot + MIN_X), loadSplat(slot + MAX_X));
}

/** A mask of the AABBs of `node` that overlap the one in `slot`, in the same frame. @inline */
export function overlapWithSlot(node: usize, slot: usize): v128 {
  const onXY = v128.and(overlapOnAxisOfSlot(node, slot), overlapOnAxisOfSlot(node + AXIS_BYTES, slot + AXIS_BYTES));
  return v128.and(onXY, overlapOnAxisOfSlot(node + 2 * AXIS_BYTES, slot + 2 * AXIS_BYTES));
}

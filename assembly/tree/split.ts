// Cuts a run of boxes in two, by the surface area heuristic over bins of a sample. Nothing here needs to be accurate:
// a poor cut makes a slower tree, never a wrong one.
import { add4, max4, min4, mul4, sub4 } from "../math/lanes";
import { dominantAxis } from "../math/scalar";
import { TREE_ITEM_BYTES } from "../memory/layout";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { LANE_BYTES, ROW_BYTES, WIDTH } from "./node";

/** A box as two xyz vectors, with its number in the spare lane of the first. Centres are kept doubled: low + high. */
@unmanaged
export class Item {
  low: v128;
  high: v128;

  /** @inline */
  set(low: v128, high: v128, id: u32): void {
    this.low = i32x4.replace_lane(low, 3, id | ID_TAG);
    this.high = i32x4.replace_lane(high, 3, 0);
  }

  get id(): u32 {
    return load<u32>(changetype<usize>(this), 12) & ~ID_TAG;
  }

  /** @inline */
  centre(axis: u32): f32 {
    const at = changetype<usize>(this) + axis * LANE_BYTES;
    return load<f32>(at) + load<f32>(at, ROW_BYTES);
  }

  /** @inline */
  copy(from: Item): void {
    this.low = from.low;
    this.high = from.high;
  }
}
export const ITEM_BYTES: u32 = TREE_ITEM_BYTES;
/** Makes a number read as a normal float. Arithmetic on a denormal lane would double the build time. */
const ID_TAG: u32 = 0x40000000;

export function itemAt(items: usize, index: u32 = 0): Item {
  return changetype<Item>(items + index * ITEM_BYTES);
}

@unmanaged
export class Range {
  start: usize;
  count: u32;
  /** Half the surface of its box, as far as the sample shows. */
  area: f32;
}

@unmanaged
class Bin {
  low: v128;
  high: v128;
  count: u32;
  /** Those of this bin and all to its right. */
  areaOnwards: f32;
  costOnwards: f32;
}
const BIN_BYTES: u32 = 48;
const MAX_BINS: u32 = 16;

/** A range of up to this many is sorted and halved. */
const SMALL_RANGE: u32 = 2 * WIDTH;
/** Adding 1.5 × 2^23 leaves a small float, rounded, in the low bits: cheaper than a saturating conversion. */
const ROUNDING_BIAS: f32 = 12582912;
/** Subtracting just under a half first makes that rounding a floor that never gives -1. */
const FLOOR_SHIFT: f32 = 0.49;
/** Taken off the number of bins, so that the largest centre stays in the last one. */
const LAST_BIN_GUARD: f32 = 0.04;
/** Keeps the bins' width above 0. The frame is about 1 across, so this is relative. */
const MIN_SPREAD: f32 = 1e-30;

/** @inline */
function binAt(bins: usize, axis: u32, index: u32): Bin {
  return changetype<Bin>(bins + (axis * MAX_BINS + index) * BIN_BYTES);
}

/** @inline */
function halfArea(low: v128, high: v128): f32 {
  const size = sub4(high, low);
  const faces = mul4(size, v128.shuffle<f32>(size, size, 1, 2, 0, 0));
  return f32x4.extract_lane(faces, 0) + f32x4.extract_lane(faces, 1) + f32x4.extract_lane(faces, 2);
}

/** Four triangles cost as much as one. */
function leavesFor(count: u32): f32 {
  return f32(i32((count + WIDTH - 1) / WIDTH));
}

/** @inline */
function lane(vector: v128, axis: u32): f32 {
  const yOrZ = select(f32x4.extract_lane(vector, 1), f32x4.extract_lane(vector, 2), axis === 1);
  return select(f32x4.extract_lane(vector, 0), yOrZ, axis === 0);
}

/** Sorts along an axis without a branch: an item's place is the number of smaller keys. @inline */
function sortSmall(start: usize, count: u32, axis: u32, lowestCentre: f32): void {
  const keys = takeBytes(SMALL_RANGE * LANE_BYTES);
  const copies = takeBytes(SMALL_RANGE * ITEM_BYTES);
  v128.store(keys, i32x4.splat(i32.MAX_VALUE));
  v128.store(keys, i32x4.splat(i32.MAX_VALUE), ROW_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    // The item's place stands in the low bits, so that no two keys tie.
    const centreBits = reinterpret<u32>(itemAt(start, i).centre(axis) - lowestCentre) & 0x7ffffff0;
    store<u32>(keys + i * LANE_BYTES, centreBits | i);
    itemAt(copies, i).copy(itemAt(start, i));
  }
  const firstKeys = v128.load(keys);
  const lastKeys = v128.load(keys, ROW_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    const key = v128.load32_splat(keys + i * LANE_BYTES);
    const smaller = i16x8.narrow_i32x4_s(i32x4.gt_s(key, firstKeys), i32x4.gt_s(key, lastKeys));
    itemAt(start, popcnt(i16x8.bitmask(smaller))).copy(itemAt(copies, i));
  }
}

/** @inline */
function addToBin(bin: Bin, low: v128, high: v128): void {
  bin.low = min4(bin.low, low);
  bin.high = max4(bin.high, high);
  bin.count++;
}

/** Bins the sample on all three axes at once. @inline */
function fillBins(bins: usize, binCount: u32, range: Range, stride: u32, origin: v128, scales: v128): void {
  const far = f32x4.splat(Infinity);
  for (let axis: u32 = 0; axis < 3; axis++) {
    for (let index: u32 = 0; index < binCount; index++) {
      const bin = binAt(bins, axis, index);
      bin.low = far;
      bin.high = f32x4.neg(far);
      bin.count = 0;
    }
  }
  const floorShift = f32x4.splat(FLOOR_SHIFT);
  const bias = f32x4.splat(ROUNDING_BIAS);
  for (let i: u32 = 0, start = range.start, count = range.count; i < count; i += stride) {
    const low = itemAt(start, i).low;
    const high = itemAt(start, i).high;
    const places = add4(sub4(mul4(sub4(add4(low, high), origin), scales), floorShift), bias);
    addToBin(binAt(bins, 0, i32x4.extract_lane(places, 0) & (MAX_BINS - 1)), low, high);
    addToBin(binAt(bins, 1, i32x4.extract_lane(places, 1) & (MAX_BINS - 1)), low, high);
    addToBin(binAt(bins, 2, i32x4.extract_lane(places, 2) & (MAX_BINS - 1)), low, high);
  }
}

/**
 * Returns axis × MAX_BINS + the first bin right of the cheapest cut, or 0 if there is none, and sets the two areas.
 * An empty side costs NaN, which never wins.
 * @inline
 */
function cheapestCut(bins: usize, binCount: u32, left: Range, right: Range): u32 {
  let bestCost: f32 = Infinity;
  let bestCut: u32 = 0;
  let bestArea: f32 = 0;
  const far = f32x4.splat(Infinity);
  for (let axis: u32 = 0; axis < 3; axis++) {
    let low = far;
    let high = f32x4.neg(far);
    let count: u32 = 0;
    for (let index = binCount - 1; index > 0; index--) {
      const bin = binAt(bins, axis, index);
      low = min4(low, bin.low);
      high = max4(high, bin.high);
      count += bin.count;
      const area = halfArea(low, high);
      bin.areaOnwards = area;
      bin.costOnwards = area * leavesFor(count);
    }
    low = far;
    high = f32x4.neg(far);
    count = 0;
    for (let index: u32 = 1; index < binCount; index++) {
      const bin = binAt(bins, axis, index - 1);
      low = min4(low, bin.low);
      high = max4(high, bin.high);
      count += bin.count;
      const area = halfArea(low, high);
      const cost = area * leavesFor(count) + binAt(bins, axis, index).costOnwards;
      if (cost < bestCost) {
        bestCost = cost;
        bestCut = axis * MAX_BINS + index;
        bestArea = area;
      }
    }
  }
  if (bestCut !== 0) {
    left.area = bestArea;
    right.area = binAt(bins, 0, bestCut).areaOnwards;
  }
  return bestCut;
}

/** Returns how many items lie below the threshold. It swaps every item, since a branch on the side is unpredictable. */
function partition(start: usize, count: u32, axis: u32, threshold: f32): u32 {
  let middle = start;
  for (let at = start, end = start + count * ITEM_BYTES; at < end; at += ITEM_BYTES) {
    const item = itemAt(at);
    const isBelow = item.centre(axis) < threshold;
    const low = item.low;
    const high = item.high;
    item.copy(itemAt(middle));
    itemAt(middle).low = low;
    itemAt(middle).high = high;
    middle += usize(isBelow) * ITEM_BYTES;
  }
  return u32(middle - start) / ITEM_BYTES;
}

/** Leaves the first `leftCount` items to `range`, and gives `right` the others. */
export function divide(range: Range, right: Range, leftCount: u32): void {
  right.start = range.start + leftCount * ITEM_BYTES;
  right.count = range.count - leftCount;
  range.count = leftCount;
}

/** `range` keeps one part, and `right` gets the other. Neither is empty. */
export function split(range: Range, right: Range): void {
  const mark = scratchMark();
  const start = range.start;
  const count = range.count;
  // A large range can afford a larger sample. An odd stride does not fall into step with pairs and grids.
  const stride = (count >> (count > 4096 ? 8 : 5)) | 1;
  let lowest = f32x4.splat(Infinity);
  let highest = f32x4.neg(lowest);
  for (let i: u32 = 0; i < count; i += stride) {
    const centre = add4(itemAt(start, i).low, itemAt(start, i).high);
    lowest = min4(lowest, centre);
    highest = max4(highest, centre);
  }
  const spread = sub4(highest, lowest);

  // Halving is also the way out when all the centres in the sample coincide.
  let leftCount = count / 2;
  right.area = range.area;
  if (count <= SMALL_RANGE) {
    const axis = dominantAxis(lane(spread, 0), lane(spread, 1), lane(spread, 2));
    sortSmall(start, count, axis, lane(lowest, axis));
  } else {
    const bins = takeBytes(3 * MAX_BINS * BIN_BYTES);
    const binCount: u32 = count >= 64 ? MAX_BINS : count >= 16 ? 8 : 6;
    const scales = f32x4.div(f32x4.splat(f32(binCount) - LAST_BIN_GUARD), max4(spread, f32x4.splat(MIN_SPREAD)));
    fillBins(bins, binCount, range, stride, lowest, scales);
    const cut = cheapestCut(bins, binCount, range, right);
    if (cut !== 0) {
      const axis = cut / MAX_BINS;
      const border = f32(cut % MAX_BINS) + FLOOR_SHIFT - 0.5;
      const below = partition(start, count, axis, lane(lowest, axis) + border / lane(scales, axis));
      if (below > 0 && below < count) leftCount = below;
    }
  }
  divide(range, right, leftCount);
  rewind(mark);
}

// Splits a range of build primitives in two by the binned surface area heuristic (SAH), as in Jolt,
// TriangleSplitter/TriangleSplitterBinning.cpp, but from a sample. A poor split makes a slow BVH, never a wrong one.
// 1. Bound the sample's centres, and cut those bounds into 6 to 16 bins on each axis.
// 2. Add each sampled AABB to the bin of its centre, on all three axes at once.
// 3. Sweep the bins from both ends. A split between two bins costs area × leaves, summed over its two sides.
// 4. Partition the whole range at the cheapest split.
// A range of up to eight is instead sorted along the axis on which its centres spread most, and halved.

import { add4, highHalves, lowHalves, max4, min4, mul4, sub4, zipHigh4, zipLow4 } from "../math/lanes";
import { dominantAxis } from "../math/scalar";
import { BUILD_PRIMITIVE_BYTES, BUILD_RANGE_BYTES } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { WIDTH } from "./link";
import { LANE_BYTES, ROW_BYTES } from "./node";

/** An AABB as two xyz vectors, with its id in the spare lane of the first. Centres are kept doubled: low + high. */
@unmanaged
export class BuildPrimitive {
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
  copy(from: BuildPrimitive): void {
    this.low = from.low;
    this.high = from.high;
  }
}
export const PRIMITIVE_BYTES: u32 = BUILD_PRIMITIVE_BYTES;
/** An exponent bit that makes an id read as a normal float. Arithmetic on denormals would double the build time. */
const ID_TAG: u32 = 0x40000000;

export function primitiveAt(primitives: usize, index: u32 = 0): BuildPrimitive {
  return changetype<BuildPrimitive>(primitives + index * PRIMITIVE_BYTES);
}

@unmanaged
export class Range {
  start: usize;
  count: u32;
  /** Half the surface area of its AABB, as far as the sample shows. */
  area: f32;
}
export const RANGE_BYTES: u32 = BUILD_RANGE_BYTES;

export function rangeAt(ranges: usize, index: u32): Range {
  return changetype<Range>(ranges + index * RANGE_BYTES);
}

/** A primitive is below it if its centre on the axis is below the threshold. */
@unmanaged
export class Plane {
  axis: u32;
  threshold: f32;
}

/** The bins of one index on all three axes: an AABB for each axis, then vectors with a lane for each axis. */
@unmanaged
class Bins {
  lowX: v128;
  highX: v128;
  lowY: v128;
  highY: v128;
  lowZ: v128;
  highZ: v128;
  counts: v128;
  /** Half areas: of the bins left of this one, and of this one and all to its right. */
  areasBefore: v128;
  areasOnwards: v128;
  costs: v128;
}
const BINS_BYTES: u32 = offsetof<Bins>();
/** Ranges are partitioned this many primitives at a time. */
const BLOCK_SIZE: u32 = 4096;
const MAX_BINS: u32 = 16;

/** A range of up to this many is sorted and halved. */
const SMALL_RANGE: u32 = 2 * WIDTH;
/** Adding 1.5 × 2^23 leaves a small float, rounded, in the low bits: cheaper than a saturating conversion. */
const ROUNDING_BIAS: f32 = 12582912;
/** Subtracting just under a half first makes that rounding a floor that never gives -1. */
const FLOOR_SHIFT: f32 = 0.49;
/** Taken off the number of bins, so that the largest centre stays in the last one. */
const LAST_BIN_GUARD: f32 = 0.04;
/** Keeps the bins' width above 0. The mesh is scaled to about 1 across, so this is relative. */
const MIN_SPREAD: f32 = 1e-30;

/** @inline */
function binsAt(bins: usize, index: u32): Bins {
  return changetype<Bins>(bins + index * BINS_BYTES);
}

/** Half the surface areas of three AABBs, from their sizes as xyz vectors. @inline */
function halfAreas(first: v128, second: v128, third: v128): v128 {
  const xy = zipLow4(first, second);
  const thirdXY = zipLow4(third, third);
  const x = lowHalves(xy, thirdXY);
  const y = highHalves(xy, thirdXY);
  return add4(mul4(x, y), mul4(add4(x, y), lowHalves(zipHigh4(first, second), zipHigh4(third, third))));
}

/** Counts in whole leaves, since SIMD tests four triangles for the cost of one. @inline */
function leavesFor(counts: v128): v128 {
  return f32x4.convert_i32x4_s(i32x4.shr_u(i32x4.add(counts, i32x4.splat(WIDTH - 1)), 2));
}

/** @inline */
export function laneAt(vector: v128, axis: u32): f32 {
  const yOrZ = select(f32x4.extract_lane(vector, 1), f32x4.extract_lane(vector, 2), axis === 1);
  return select(f32x4.extract_lane(vector, 0), yOrZ, axis === 0);
}

/** Rank sort along an axis, without a branch: a primitive's new index is the number of smaller centres. @inline */
function sortSmall(start: usize, count: u32, axis: u32, lowestCentre: f32): void {
  const mark = scratchMark();
  const keys = takeBytes(SMALL_RANGE * LANE_BYTES);
  const copies = takeBytes(SMALL_RANGE * PRIMITIVE_BYTES);
  v128.store(keys, i32x4.splat(i32.MAX_VALUE));
  v128.store(keys, i32x4.splat(i32.MAX_VALUE), ROW_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    // A key is the centre's offset, whose bits order as an integer. The old index replaces the low four, to break ties.
    const centreBits = reinterpret<u32>(primitiveAt(start, i).centre(axis) - lowestCentre) & 0x7ffffff0;
    store<u32>(keys + i * LANE_BYTES, centreBits | i);
    primitiveAt(copies, i).copy(primitiveAt(start, i));
  }
  const firstKeys = v128.load(keys);
  const lastKeys = v128.load(keys, ROW_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    const key = v128.load32_splat(keys + i * LANE_BYTES);
    const smaller = i16x8.narrow_i32x4_s(i32x4.gt_s(key, firstKeys), i32x4.gt_s(key, lastKeys));
    primitiveAt(start, popcnt(i16x8.bitmask(smaller))).copy(primitiveAt(copies, i));
  }
  rewind(mark);
}

/** For each axis, what `binIndices` multiplies by to cut the centres' spread into `binCount` bins. @inline */
export function binScales(binCount: u32, spread: v128): v128 {
  return f32x4.div(f32x4.splat(f32(binCount) - LAST_BIN_GUARD), max4(spread, f32x4.splat(MIN_SPREAD)));
}

/** The bin of a centre on each axis, in the low bits of each lane. @inline */
export function binIndices(centre: v128, origin: v128, scales: v128): v128 {
  return add4(sub4(mul4(sub4(centre, origin), scales), f32x4.splat(FLOOR_SHIFT)), f32x4.splat(ROUNDING_BIAS));
}

/** @inline */
export function addToBin(bins: usize, axis: u32, index: u32, low: v128, high: v128): void {
  const row = changetype<usize>(binsAt(bins, index & (MAX_BINS - 1)));
  const aabb = primitiveAt(row, axis);
  const count = row + offsetof<Bins>("counts") + axis * LANE_BYTES;
  aabb.low = min4(aabb.low, low);
  aabb.high = max4(aabb.high, high);
  store<u32>(count, load<u32>(count) + 1);
}

/** @inline */
export function takeBins(binCount: u32): usize {
  const bins = takeBytes(MAX_BINS * BINS_BYTES);
  const far = f32x4.splat(Infinity);
  for (let index: u32 = 0; index < binCount; index++) {
    const row = binsAt(bins, index);
    row.lowX = row.lowY = row.lowZ = far;
    row.highX = row.highY = row.highZ = f32x4.neg(far);
    row.counts = i32x4.splat(0);
  }
  return bins;
}

/** Gives each split the area and the cost of what lies on one side of it. An empty side costs NaN. @inline */
function sweepBins(bins: usize, binCount: u32, isLeft: bool): void {
  let lowX = f32x4.splat(Infinity);
  let lowY = lowX;
  let lowZ = lowX;
  let highX = f32x4.neg(lowX);
  let highY = highX;
  let highZ = highX;
  let counts = i32x4.splat(0);
  for (let step: u32 = 1; step < binCount; step++) {
    const row = binsAt(bins, isLeft ? step - 1 : binCount - step);
    lowX = min4(lowX, row.lowX);
    lowY = min4(lowY, row.lowY);
    lowZ = min4(lowZ, row.lowZ);
    highX = max4(highX, row.highX);
    highY = max4(highY, row.highY);
    highZ = max4(highZ, row.highZ);
    counts = i32x4.add(counts, row.counts);
    const areas = halfAreas(sub4(highX, lowX), sub4(highY, lowY), sub4(highZ, lowZ));
    const costs = mul4(areas, leavesFor(counts));
    if (isLeft) {
      const next = binsAt(bins, step);
      next.areasBefore = areas;
      next.costs = add4(next.costs, costs);
    } else {
      row.areasOnwards = areas;
      row.costs = costs;
    }
  }
}

/** Returns 4 × the first bin right of the cheapest split + its axis, or 0 for none. Sets both areas. */
export function cheapestSplit(bins: usize, binCount: u32, left: Range, right: Range): u32 {
  sweepBins(bins, binCount, false);
  sweepBins(bins, binCount, true);
  // Costs order as unsigned integers, with every NaN above Infinity. Each carries its split in its low bits.
  const splitBits: u32 = 4 * MAX_BINS - 1;
  let best = f32x4.splat(Infinity);
  for (let index: u32 = 1; index < binCount; index++) {
    const costs = v128.andnot(binsAt(bins, index).costs, i32x4.splat(splitBits));
    best = i32x4.min_u(best, v128.or(costs, i32x4.splat(4 * index)));
  }
  const onXOrY = min<u32>(i32x4.extract_lane(best, 0), i32x4.extract_lane(best, 1) | 1);
  const choice = min<u32>(onXOrY, i32x4.extract_lane(best, 2) | 2) & splitBits;
  if (choice !== 0) {
    left.area = laneAt(binsAt(bins, choice / 4).areasBefore, choice % 4);
    right.area = laneAt(binsAt(bins, choice / 4).areasOnwards, choice % 4);
  }
  return choice;
}

/** @inline */
export function swap(first: usize, second: usize): void {
  const low = primitiveAt(first).low;
  const high = primitiveAt(first).high;
  primitiveAt(first).copy(primitiveAt(second));
  primitiveAt(second).low = low;
  primitiveAt(second).high = high;
}

/**
 * Puts the primitives below the threshold first, and returns where they end. A branch on the side is unpredictable, so
 * it lists both sides' addresses, from the two ends of `lists`, and then swaps only those that are out of place.
 * @inline
 */
function partitionBlock(start: usize, end: usize, axis: u32, threshold: f32, lists: usize): usize {
  const last = lists + BLOCK_SIZE * sizeof<usize>();
  let below = lists;
  let above = last;
  for (let at = start; at < end; at += PRIMITIVE_BYTES) {
    const step = usize(primitiveAt(at).centre(axis) < threshold) * sizeof<usize>();
    store<usize>(below, at);
    store<usize>(above, at);
    below += step;
    above += step - sizeof<usize>();
  }
  const middle = start + ((below - lists) / sizeof<usize>()) * PRIMITIVE_BYTES;
  store<usize>(above, end);
  for (above = last; load<usize>(above) < middle; above -= sizeof<usize>()) {
    below -= sizeof<usize>();
    swap(load<usize>(above), load<usize>(below));
  }
  return middle;
}

/** Puts the primitives below the plane first, and returns how many they are. */
export function partition(start: usize, count: u32, plane: Plane): u32 {
  const mark = scratchMark();
  const lists = takeBytes((BLOCK_SIZE + 1) * sizeof<usize>());
  let middle = start;
  for (let done: u32 = 0; done < count; done += BLOCK_SIZE) {
    const block = start + done * PRIMITIVE_BYTES;
    const end = block + min(BLOCK_SIZE, count - done) * PRIMITIVE_BYTES;
    const blockMiddle = partitionBlock(block, end, plane.axis, plane.threshold, lists);
    // Swap this block's primitives below the threshold with as many of the earlier blocks' that are not below it.
    const bytes = min(block - middle, blockMiddle - block);
    for (let at: usize = 0; at < bytes; at += PRIMITIVE_BYTES) swap(middle + at, blockMiddle - bytes + at);
    middle += blockMiddle - block;
  }
  rewind(mark);
  return u32(middle - start) / PRIMITIVE_BYTES;
}

/** Leaves the first `leftCount` primitives to `range`, and gives `right` the others. */
export function splitAt(range: Range, right: Range, leftCount: u32): void {
  right.start = range.start + leftCount * PRIMITIVE_BYTES;
  right.count = range.count - leftCount;
  range.count = leftCount;
}

/** Steps 1 to 3, which also set both areas. Returns false for a range of up to eight, which it splits at once. */
export function choosePlane(range: Range, right: Range, plane: Plane): bool {
  const start = range.start;
  const count = range.count;
  // About 32 samples, or 256 for a large range. An odd stride does not alias with pairs of triangles or grids.
  const stride = (count >> (count > 4096 ? 8 : 5)) | 1;
  let lowest = f32x4.splat(Infinity);
  let highest = f32x4.neg(lowest);
  for (let i: u32 = 0; i < count; i += stride) {
    const centre = add4(primitiveAt(start, i).low, primitiveAt(start, i).high);
    lowest = min4(lowest, centre);
    highest = max4(highest, centre);
  }
  const spread = sub4(highest, lowest);
  right.area = range.area;
  if (count <= SMALL_RANGE) {
    const longest = dominantAxis(laneAt(spread, 0), laneAt(spread, 1), laneAt(spread, 2));
    sortSmall(start, count, longest, laneAt(lowest, longest));
    splitAt(range, right, count / 2);
    return false;
  }

  const mark = scratchMark();
  const binCount: u32 = count >= 64 ? MAX_BINS : count >= 16 ? 8 : 6;
  const bins = takeBins(binCount);
  const scales = binScales(binCount, spread);
  for (let i: u32 = 0; i < count; i += stride) {
    const low = primitiveAt(start, i).low;
    const high = primitiveAt(start, i).high;
    const indices = binIndices(add4(low, high), lowest, scales);
    addToBin(bins, 0, i32x4.extract_lane(indices, 0), low, high);
    addToBin(bins, 1, i32x4.extract_lane(indices, 1), low, high);
    addToBin(bins, 2, i32x4.extract_lane(indices, 2), low, high);
  }
  const choice = cheapestSplit(bins, binCount, range, right);
  const axis = choice % 4;
  const border = f32(choice / 4) + FLOOR_SHIFT - 0.5;
  plane.axis = axis;
  plane.threshold = choice !== 0 ? laneAt(lowest, axis) + border / laneAt(scales, axis) : -Infinity;
  rewind(mark);
  return true;
}

/** `range` keeps one part, and `right` gets the other. Neither is empty. */
export function split(range: Range, right: Range): void {
  const mark = scratchMark();
  const plane = take<Plane>();
  if (choosePlane(range, right, plane)) {
    const below = partition(range.start, range.count, plane);
    // Halving is the fallback when all the centres in the sample coincide.
    splitAt(range, right, below > 0 && below < range.count ? below : range.count / 2);
  }
  rewind(mark);
}

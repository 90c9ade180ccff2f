// Splits a small range of build primitives by count, so that its leaves and nodes come out full. That takes a third
// fewer nodes than the surface area heuristic (SAH), which cuts wherever a bin ends.
// It suits only a compact range of like primitives, such as a patch of a scan, where any cut across the longest axis
// costs about the same. Where there is a gap or a large primitive, the place of the cut matters, and sah.ts chooses it.

import { add4, max4, min4, mul4, sub4 } from "../math/lanes";
import { dominantAxis } from "../math/scalar";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { WIDTH } from "./link";
import { ROW_BYTES } from "./node";
import {
  addToBin,
  binIndices,
  binScales,
  cheapestSplit,
  laneAt,
  PRIMITIVE_BYTES,
  primitiveAt,
  Range,
  splitAt,
  swap,
  takeBins,
} from "./sah";

/** What three full levels of nodes hold. */
const MAX_COUNT: u32 = 256;
/** A range is compact if its AABB's area is under this many times the sum of its primitives'. */
const MAX_SPARSENESS: f32 = 2;
/** Its primitives are alike if no AABB's area is over about this many times the mean. */
const MAX_AREA_RATIO: f32 = 5;
/** A key has 15 bits: a centre's place on the axis, then the primitive's index, which breaks ties. */
const KEY_BITS: u32 = 15;
/** The places that are left beside the index of one of 16 primitives, and the bytes of their keys on one axis. */
const KEY_PLACES: u32 = 1 << (KEY_BITS - 4);
const KEY_ROW_BYTES: u32 = 32;

/** What a full child holds, in a subtree of `count` primitives that is no deeper than it need be: 4, 16, 64 and so on. */
export function fullChildCount(count: u32): u32 {
  return 1 << ((31 - clz(count - 1)) & ~1);
}

/** The areas of three faces of an AABB, from its sizes as an xyz vector. @inline */
function faceAreas(sizes: v128): v128 {
  return mul4(sizes, v128.shuffle<f32>(sizes, sizes, 1, 2, 0, 0));
}

/** @inline */
function sumXyz(vector: v128): f32 {
  return f32x4.extract_lane(vector, 0) + f32x4.extract_lane(vector, 1) + f32x4.extract_lane(vector, 2);
}

/** The `rank`th least of the distinct keys before `end`, counting from 0, found bit by bit. @inline */
function selectKey(keys: usize, end: usize, rank: u32): u32 {
  let key: u32 = 0;
  for (let bit: u32 = 1 << (KEY_BITS - 1); bit; bit >>= 1) {
    const trial = i16x8.splat(i16(key | bit));
    let below: u32 = 0;
    for (let at = keys; at < end; at += 32) {
      const lanes = i8x16.narrow_i16x8_s(i16x8.gt_s(trial, v128.load(at)), i16x8.gt_s(trial, v128.load(at, 16)));
      below += popcnt(i8x16.bitmask(lanes));
    }
    key = select(key | bit, key, below <= rank);
  }
  return key;
}

/** Puts first the `leftCount` primitives whose centres are lowest on an axis. */
function partitionByCount(start: usize, count: u32, leftCount: u32, axis: u32, lowest: f32, spread: f32): void {
  const mark = scratchMark();
  const keys = takeBytes((count + 16) * sizeof<u16>());
  const end = keys + count * sizeof<u16>();
  const indexBits = 32 - clz(count - 1);
  const origin = f32x4.splat(lowest);
  const scale = binScales(1 << (KEY_BITS - indexBits), f32x4.splat(spread));
  for (let i: u32 = 0; i < count; i++) {
    const place = i32x4.extract_lane(binIndices(f32x4.splat(primitiveAt(start, i).centre(axis)), origin, scale), 0);
    store<u16>(keys + i * sizeof<u16>(), (place << indexBits) | i);
  }
  v128.store(end, i16x8.splat(i16.MAX_VALUE));
  v128.store(end, i16x8.splat(i16.MAX_VALUE), 16);
  const limit = selectKey(keys, end, leftCount);
  // As many are out of place on each side. They are listed without a branch, the left ones first.
  const strays = takeBytes(count + 1);
  let strayCount: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    store<u8>(strays + strayCount, i);
    strayCount += u32(limit > u32(load<u16>(keys + i * sizeof<u16>()))) ^ u32(leftCount > i);
  }
  for (let i: u32 = 0, half = strayCount / 2; i < half; i++) {
    swap(
      start + u32(load<u8>(strays + i)) * PRIMITIVE_BYTES,
      start + u32(load<u8>(strays + half + i)) * PRIMITIVE_BYTES,
    );
  }
  rewind(mark);
}

/** How many of the 16 keys of an axis are below that of one primitive. @inline */
function rankOf(keys: usize, axis: u32, index: u32): u32 {
  const row = keys + axis * KEY_ROW_BYTES;
  const key = v128.load16_splat(row + index * sizeof<i16>());
  const below = i8x16.narrow_i16x8_s(i16x8.gt_s(key, v128.load(row)), i16x8.gt_s(key, v128.load(row, ROW_BYTES)));
  return popcnt(i8x16.bitmask(below));
}

/**
 * Splits up to 16 primitives by the SAH, into parts that fill as few leaves as the whole. On each axis, the primitives are
 * ranked by their centres, and shared evenly among a bin for each leaf. The centres lie from `lowest` to `spread` above it.
 */
function splitByRank(range: Range, right: Range, lowest: v128, spread: v128): void {
  const mark = scratchMark();
  const start = range.start;
  const count = range.count;
  const binCount = (count + WIDTH - 1) / WIDTH;
  const bins = takeBins(binCount);
  const copies = takeBytes(count * PRIMITIVE_BYTES);
  const keys = takeBytes(3 * KEY_ROW_BYTES);
  const scales = binScales(KEY_PLACES, spread);
  const unused = i16x8.splat(i16.MAX_VALUE);
  for (let axis: u32 = 0; axis < 3; axis++) {
    v128.store(keys + axis * KEY_ROW_BYTES, unused);
    v128.store(keys + axis * KEY_ROW_BYTES, unused, ROW_BYTES);
  }
  for (let i: u32 = 0; i < count; i++) {
    const places = binIndices(add4(primitiveAt(start, i).low, primitiveAt(start, i).high), lowest, scales);
    const key = v128.or(i32x4.shl(places, 4), i32x4.splat(i));
    v128.store16_lane(keys + i * sizeof<i16>(), key, 0);
    v128.store16_lane(keys + i * sizeof<i16>(), key, 2, KEY_ROW_BYTES);
    v128.store16_lane(keys + i * sizeof<i16>(), key, 4, 2 * KEY_ROW_BYTES);
    primitiveAt(copies, i).copy(primitiveAt(start, i));
  }
  // The bin is rank × binCount / count, rounded down, in fixed point. Its error, under 16 / 1024, is less than 1 / count.
  const step = (1024 * binCount + count - 1) / count;
  for (let i: u32 = 0; i < count; i++) {
    const low = primitiveAt(start, i).low;
    const high = primitiveAt(start, i).high;
    addToBin(bins, 0, (rankOf(keys, 0, i) * step) >> 10, low, high);
    addToBin(bins, 1, (rankOf(keys, 1, i) * step) >> 10, low, high);
    addToBin(bins, 2, (rankOf(keys, 2, i) * step) >> 10, low, high);
  }
  // No bin is empty, and no area overflows in the frame, so there is always a choice.
  const choice = cheapestSplit(bins, binCount, range, right);
  for (let i: u32 = 0; i < count; i++) primitiveAt(start, rankOf(keys, choice % 4, i)).copy(primitiveAt(copies, i));
  splitAt(range, right, ((choice / 4) * count + binCount - 1) / binCount);
  rewind(mark);
}

/** As `split` of sah.ts, if the range suits. Returns whether it does. */
export function splitEvenly(range: Range, right: Range): bool {
  const start = range.start;
  const count = range.count;
  if (count > MAX_COUNT) return false;
  let lowest = f32x4.splat(Infinity);
  let highest = f32x4.neg(lowest);
  let sizes = f32x4.splat(0);
  let areas = sizes;
  let largest = sizes;
  for (let i: u32 = 0; i < count; i++) {
    const low = primitiveAt(start, i).low;
    const high = primitiveAt(start, i).high;
    const size = sub4(high, low);
    const faces = faceAreas(size);
    lowest = min4(lowest, add4(low, high));
    highest = max4(highest, add4(low, high));
    sizes = add4(sizes, size);
    areas = add4(areas, faces);
    largest = max4(largest, faces);
  }
  // Centres are doubled. The range's AABB is about that of the centres, grown by a primitive of the mean size.
  const spread = sub4(highest, lowest);
  const area = sumXyz(faceAreas(add4(mul4(spread, f32x4.splat(0.5)), mul4(sizes, f32x4.splat(1 / f32(count))))));
  const total = sumXyz(areas);
  const isUneven = area >= MAX_SPARSENESS * total || sumXyz(largest) * f32(count) >= MAX_AREA_RATIO * total;
  // Points have no area to judge by. They are all alike, and cuts by count make a k-d tree of them.
  const arePoints = sumXyz(sizes) === 0;
  if (isUneven && !arePoints) return false;
  const unit = fullChildCount(count);
  if (unit === WIDTH && !arePoints) {
    splitByRank(range, right, lowest, spread);
    return true;
  }
  const axis = dominantAxis(laneAt(spread, 0), laneAt(spread, 1), laneAt(spread, 2));
  const leftCount = count > 3 * unit ? 2 * unit : unit;
  partitionByCount(start, count, leftCount, axis, laneAt(lowest, axis), laneAt(spread, axis));
  splitAt(range, right, leftCount);
  range.area = (area * f32(range.count)) / f32(count);
  right.area = area - range.area;
  return true;
}

// Iterates over the pairs of leaves of two BVHs whose volumes overlap, by a simultaneous depth-first traversal.
// 1. Pop a batch of pairs of slots. Those of two leaves are the batch's result.
// 2. For each other pair, open both nodes, or only the larger if their sizes differ much. A slot that stays closed is
//    stood for by its parent node, with a mask for its lane, so that one test of 4 × 4 children serves every case.
// 3. Cull the 16 pairs by SAT on the three axes of each frame, and then by OBBs or spheres if both BVHs have those.
//    The nine cross-product axes cost more than they save.
// 4. Push the two nodes, with a mask of the pairs that are left.
// Which pairs pass is unpredictable, so no step branches on that, and the tests and cache misses of a batch overlap.
// A slot is one child's place in a node. A frame is a BVH's own coordinates. A pair's bit is WIDTH × laneB + laneA.

import { dot4, mul4, splatW, splatX, splatY, splatZ, sub4, swapHalves } from "../math/lanes";
import { take, takeBytes } from "../memory/scratch";
import { MapRow, overlappingMappedAabbs, takeMapRows, WITH_FIRST_A, WITH_FIRST_B } from "./aabb-pairs";
import { ElementSet } from "./element-set";
import { LEAF_FLAG, WIDTH } from "./link";
import { centresOn, LANE_BYTES, LINKS, MAX_DEPTH, NODE_BYTES, sumOfSizes } from "./node";
import { ORIENTED_BYTES, overlappingOrientedBoxes } from "./oriented-boxes";
import { meanStretchOf, RelativeTransform, takeRelativeTransformF32 } from "./relative-transform";
import { overlappingSpheres, SPHERES_BYTES } from "./spheres";
import { trapIfStopped } from "./stop-flag";
import { LANE_BITS } from "./traversal-stack";
import { takeVolumeMap, VolumeMap, volumeOffset } from "./volumes";

/** More pairs in a batch gain nothing. */
export const BATCH_PAIRS: u32 = 32;
/** A node is opened alone if it is more than this many times as large as the other. */
const MAX_SIZE_RATIO: f32 = 2;
/** A search for one hit takes one pair at a time, and one more for each so many pairs of leaves that were no hit. */
const MISSES_PER_PAIR: u32 = 8;
const ALL_PAIRS: u32 = 0xffff;

/** Two nodes, and some pairs of their children. */
@unmanaged
class NodePair {
  a: u32;
  b: u32;
  pairs: u32;
  /** On the stack, the pair to pop next. */
  next: u32;
}

/** The links of two leaves. The other fields are the caller's: some pairs of their elements, and places in its caches. */
@unmanaged
export class LeafPair {
  a: u32;
  b: u32;
  pairs: u32;
  placeA: u16;
  placeB: u16;

  /** @inline */
  set(from: LeafPair, pairs: u32): void {
    v128.store(changetype<usize>(this), v128.load(changetype<usize>(from)));
    this.pairs = pairs;
  }
}
/** Of either class. */
export const PAIR_BYTES: u32 = 16;

/**
 * Keys for the pairs with one lane of B. Squares order as integers. A pair's bit takes the place of a key's low half,
 * and an unwanted pair gets all bits set.
 * @inline
 */
function keysOf(x: v128, y: v128, z: v128, bits: v128, pairs: v128): v128 {
  const unwanted = i32x4.eq(v128.and(pairs, bits), i32x4.splat(0));
  return v128.or(v128.or(i32x4.shl(i32x4.shr_u(dot4(x, y, z, x, y, z), 16), 16), bits), unwanted);
}

/** Of the `pairs` of two nodes' children, the one whose centres are nearest. @inline */
function nearestPair(aToB: MapRow, a: usize, b: usize, pairs: u32): u32 {
  const ownX = centresOn(a, 0, false);
  const ownY = centresOn(a, 1, false);
  const ownZ = centresOn(a, 2, false);
  const x = aToB.coordinates(ownX, ownY, ownZ);
  const y = aToB.row(1).coordinates(ownX, ownY, ownZ);
  const z = aToB.row(2).coordinates(ownX, ownY, ownZ);
  const half = f32x4.splat(0.5);
  const bx = mul4(half, centresOn(b, 0, false));
  const by = mul4(half, centresOn(b, 1, false));
  const bz = mul4(half, centresOn(b, 2, false));
  const bits = v128.load(LANE_BITS);
  const wanted = i32x4.splat(pairs);
  const first = keysOf(sub4(x, splatX(bx)), sub4(y, splatX(by)), sub4(z, splatX(bz)), bits, wanted);
  const second = keysOf(sub4(x, splatY(bx)), sub4(y, splatY(by)), sub4(z, splatY(bz)), i32x4.shl(bits, 4), wanted);
  const third = keysOf(sub4(x, splatZ(bx)), sub4(y, splatZ(by)), sub4(z, splatZ(bz)), i32x4.shl(bits, 8), wanted);
  const fourth = keysOf(sub4(x, splatW(bx)), sub4(y, splatW(by)), sub4(z, splatW(bz)), i32x4.shl(bits, 12), wanted);
  const four = i32x4.min_u(i32x4.min_u(first, second), i32x4.min_u(third, fourth));
  const two = i32x4.min_u(four, swapHalves(four));
  return ctz(i32x4.extract_lane(i32x4.min_u(two, splatY(two)), 0));
}

@unmanaged
export class OverlappingLeaves {
  nodesA: usize;
  nodesB: usize;
  aToB: MapRow;
  bToA: MapRow;
  /** The length, in A's frame, of a unit of B's. */
  unitOfB: f32;
  /** The pairs of leaves found so far, until the batch has its full size. A list starts there. */
  missed: u32;
  /** While it is below BATCH_PAIRS, the pair with the nearest centres goes first, since that is the likeliest hit. */
  batchSize: u32;
  // The OBBs or the spheres, and their maps. `volumesA` is 0 if there are none.
  hasSpheres: bool;
  volumesA: usize;
  volumesB: usize;
  volumeAToB: VolumeMap;
  volumeBToA: VolumeMap;
  stack: usize;
  top: usize;
  /** The NodePairs that the batch has yet to test. */
  tests: usize;
  /** The LeafPairs that `next` has found. The caller may overwrite them. */
  leaves: usize;
  leavesEnd: usize;

  /** Those of the `pairs` of two nodes' children whose OBBs or spheres overlap. */
  cullByVolumes(nodeA: u32, nodeB: u32, pairs: u32): u32 {
    const bytes = this.hasSpheres ? SPHERES_BYTES : ORIENTED_BYTES;
    const four = this.volumesA + volumeOffset(nodeA, bytes);
    let kept: u32 = 0;
    for (let rest = pairs; rest; ) {
      const shift = ctz(rest) & ~(WIDTH - 1);
      const one = this.volumesB + volumeOffset(nodeB, bytes) + (shift / WIDTH) * LANE_BYTES;
      const lanes = this.hasSpheres
        ? overlappingSpheres(this.volumeBToA, one, four)
        : overlappingOrientedBoxes(this.volumeBToA, this.volumeAToB, one, four);
      kept |= lanes << shift;
      rest &= ~(WITH_FIRST_B << shift);
    }
    return pairs & kept;
  }

  /** Steps 3 and 4, for the tests up to `end`. The one that was popped first goes on top. */
  testNodes(end: usize): void {
    let top = this.top;
    for (let at = end; at > this.tests; ) {
      at -= PAIR_BYTES;
      const test = changetype<NodePair>(at);
      const a = this.nodesA + test.a;
      const b = this.nodesB + test.b;
      let pairs = test.pairs & overlappingMappedAabbs(this.aToB, a, b, true);
      pairs &= overlappingMappedAabbs(this.bToA, b, a, false);
      if (this.volumesA) pairs = this.cullByVolumes(test.a, test.b, pairs);
      const entry = changetype<NodePair>(top);
      entry.a = test.a;
      entry.b = test.b;
      entry.pairs = pairs;
      entry.next = this.batchSize < BATCH_PAIRS && popcnt(pairs) > 1 ? nearestPair(this.aToB, a, b, pairs) : ctz(pairs);
      top += u32(pairs !== 0) * PAIR_BYTES;
    }
    this.top = top;
  }

  /** Runs one batch, which may find no leaves. Returns false if the traversal has ended. */
  next(): bool {
    let top = this.top;
    if (top === this.stack) return false;
    trapIfStopped();
    let tests = this.tests;
    let leaves = this.leaves;
    this.batchSize = min(BATCH_PAIRS, 1 + this.missed / MISSES_PER_PAIR);
    for (let left = this.batchSize; left > 0 && top > this.stack; left--) {
      const entry = changetype<NodePair>(top - PAIR_BYTES);
      const pair = entry.next;
      const rest = entry.pairs ^ (1 << pair);
      entry.pairs = rest;
      entry.next = ctz(rest);
      top -= u32(rest === 0) * PAIR_BYTES;
      const laneA = pair % WIDTH;
      const slotA = this.nodesA + entry.a + laneA * LANE_BYTES;
      const slotB = this.nodesB + entry.b + (pair / WIDTH) * LANE_BYTES;
      const linkA = load<u32>(slotA, LINKS);
      const linkB = load<u32>(slotB, LINKS);
      const sizeA = sumOfSizes(slotA);
      const sizeB = this.unitOfB * sumOfSizes(slotB);
      const keepsA = ((linkA | (~linkB & u32(sizeB > MAX_SIZE_RATIO * sizeA))) & LEAF_FLAG) !== 0;
      const keepsB = ((linkB | (~linkA & u32(sizeA > MAX_SIZE_RATIO * sizeB))) & LEAF_FLAG) !== 0;
      const test = changetype<NodePair>(tests);
      test.a = select(entry.a, linkA, keepsA);
      test.b = select(entry.b, linkB, keepsB);
      test.pairs =
        select(WITH_FIRST_A << laneA, ALL_PAIRS, keepsA) & select(WITH_FIRST_B << (pair - laneA), ALL_PAIRS, keepsB);
      changetype<LeafPair>(leaves).a = linkA;
      changetype<LeafPair>(leaves).b = linkB;
      const step = (linkA & linkB & LEAF_FLAG) * PAIR_BYTES;
      leaves += step;
      tests += PAIR_BYTES - step;
    }
    this.top = top;
    this.leavesEnd = leaves;
    if (this.batchSize < BATCH_PAIRS) this.missed += u32(leaves - this.leaves) / PAIR_BYTES;
    this.testNodes(tests);
    return true;
  }

  /** Starts below two slots, which are given as offsets. */
  start(slotA: u32, slotB: u32): void {
    const test = changetype<NodePair>(this.tests);
    test.a = slotA & ~(NODE_BYTES - 1);
    test.b = slotB & ~(NODE_BYTES - 1);
    test.pairs = 1 << ((WIDTH * (slotB - test.b) + slotA - test.a) / LANE_BYTES);
    this.top = this.stack;
    this.testNodes(this.tests + PAIR_BYTES);
  }
}

/** The frames must overlap. `wantsOne` suits a search that ends at its first hit. */
export function takeOverlappingLeaves(
  a: ElementSet,
  b: ElementSet,
  aToB: RelativeTransform,
  bToA: RelativeTransform,
  wantsOne: bool,
): OverlappingLeaves {
  const cursor = take<OverlappingLeaves>();
  cursor.nodesA = a.nodes;
  cursor.nodesB = b.nodes;
  cursor.aToB = takeMapRows(takeRelativeTransformF32(aToB));
  cursor.bToA = takeMapRows(takeRelativeTransformF32(bToA));
  cursor.unitOfB = meanStretchOf(bToA.map);
  cursor.missed = wantsOne ? 0 : MISSES_PER_PAIR * BATCH_PAIRS;
  cursor.batchSize = 1;
  const batchBytes = BATCH_PAIRS * PAIR_BYTES;
  cursor.tests = takeBytes(batchBytes);
  cursor.leaves = takeBytes(batchBytes);
  // The stack is sorted by the number of steps from the roots, and all its entries of one number are from one batch.
  cursor.stack = takeBytes(2 * (MAX_DEPTH + 2) * batchBytes);
  cursor.hasSpheres = a.spheres !== 0 && b.spheres !== 0;
  cursor.volumesA = cursor.hasSpheres ? a.spheres : a.orientedBoxes;
  cursor.volumesB = cursor.hasSpheres ? b.spheres : b.orientedBoxes;
  if (cursor.volumesA && cursor.volumesB && aToB.fitsF32() && bToA.fitsF32()) {
    cursor.volumeAToB = takeVolumeMap(aToB);
    cursor.volumeBToA = takeVolumeMap(bToA);
  } else {
    cursor.volumesA = 0;
  }
  return cursor;
}

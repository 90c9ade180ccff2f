// Splits the root of a very large BVH in four, in steps that threads can share. As at any node (build.ts), the part of
// largest area is split next, at a plane chosen by the surface area heuristic (sah.ts). Only the partition differs:
// 1. Deal the part's primitives out to ROOT_STRIPES "stripes", a block at a time, like cards.
// 2. Partition each stripe within its own blocks. These are independent tasks.
// 3. Every stripe is a fair sample, so their borders lie close together. Partition what lies between the outermost two.
// One thread takes the same steps, so the BVH does not depend on the number of threads.

import { MIN_STRIPED_TRIANGLES, ROOT_SPLIT_BYTES, ROOT_STRIPES } from "../memory/records";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { WIDTH } from "./link";
import { choosePlane, Plane, PRIMITIVE_BYTES, partition, RANGE_BYTES, Range, rangeAt, splitAt, swap } from "./sah";

const BLOCK_SIZE: u32 = 256;
/** No part is left smaller than this, so each can be split again, and none is a leaf. */
const MIN_PART: u32 = 2 * WIDTH + 1;

/** Follows the four parts' ranges in memory, and is followed by a u32 for each stripe: where its border lies. */
@unmanaged
class RootSplit extends Plane {
  parts: u32;
  /** The part that is being partitioned. */
  range: Range;

  border(stripe: u32): usize {
    return changetype<usize>(this) + offsetof<RootSplit>() + stripe * sizeof<u32>();
  }
}

function stateOf(ranges: usize): RootSplit {
  return changetype<RootSplit>(ranges + WIDTH * RANGE_BYTES);
}

/** Where in the part a stripe's primitive lies. @inline */
function placeOf(stripe: u32, index: u32): u32 {
  return ((index / BLOCK_SIZE) * ROOT_STRIPES + stripe) * BLOCK_SIZE + (index % BLOCK_SIZE);
}

/** `ranges` has room for ROOT_SPLIT_BYTES, and at the end starts with the four parts. */
export function startRootSplit(ranges: usize, primitives: usize, count: u32): void {
  assert(count >= u32(MIN_STRIPED_TRIANGLES) && stateOf(ranges).border(ROOT_STRIPES) <= ranges + ROOT_SPLIT_BYTES);
  memory.fill(ranges, 0, ROOT_SPLIT_BYTES);
  rangeAt(ranges, 0).start = primitives;
  rangeAt(ranges, 0).count = count;
}

/** Step 2. */
export function partitionStripe(ranges: usize, stripe: u32): void {
  const state = stateOf(ranges);
  const start = state.range.start;
  const count = state.range.count;
  let middle: u32 = 0;
  for (let done: u32 = 0; placeOf(stripe, done) < count; done += BLOCK_SIZE) {
    const first = placeOf(stripe, done);
    const below = partition(start + first * PRIMITIVE_BYTES, min(BLOCK_SIZE, count - first), state);
    // Swap this block's primitives below the plane with as many of the earlier blocks' that are not below it.
    for (let i: u32 = 0, swaps = min(done - middle, below); i < swaps; i++)
      swap(start + placeOf(stripe, middle + i) * PRIMITIVE_BYTES, start + (first + below - 1 - i) * PRIMITIVE_BYTES);
    middle += below;
  }
  store<u32>(state.border(stripe), min(placeOf(stripe, middle), count));
}

/** Ends the last split, if any, and starts the next. Returns whether there is one, whose stripes must then be run. */
export function continueRootSplit(ranges: usize): bool {
  const state = stateOf(ranges);
  let range = state.range;
  if (state.parts > 0) {
    let low = range.count;
    let high: u32 = 0;
    for (let stripe: u32 = 0; stripe < u32(ROOT_STRIPES); stripe++) {
      low = min(low, load<u32>(state.border(stripe)));
      high = max(high, load<u32>(state.border(stripe)));
    }
    const below = low + partition(range.start + low * PRIMITIVE_BYTES, high - low, state);
    const leftCount = below > 0 && below < range.count ? below : range.count / 2;
    splitAt(range, rangeAt(ranges, state.parts), min(max(leftCount, MIN_PART), range.count - MIN_PART));
  }
  if (++state.parts === WIDTH) return false;
  let largest: f32 = -1;
  for (let i: u32 = 0; i < state.parts; i++) {
    const part = rangeAt(ranges, i);
    if (part.count < 2 * MIN_PART || part.area <= largest) continue;
    range = part;
    largest = part.area;
  }
  state.range = range;
  choosePlane(range, rangeAt(ranges, state.parts), state);
  return true;
}

/** All the steps on one thread, for the first of four `ranges`. */
export function splitRoot(ranges: usize): u32 {
  const mark = scratchMark();
  const own = takeBytes(ROOT_SPLIT_BYTES);
  startRootSplit(own, rangeAt(ranges, 0).start, rangeAt(ranges, 0).count);
  while (continueRootSplit(own)) for (let i: u32 = 0; i < u32(ROOT_STRIPES); i++) partitionStripe(own, i);
  memory.copy(ranges, own, WIDTH * RANGE_BYTES);
  rewind(mark);
  return WIDTH;
}

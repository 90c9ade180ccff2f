// Grows a binary hierarchy from the top. A box counts as a point with twice as many coordinates, so a cut can go
// by either of its ends.
import { add2, max2, min2 } from "../math/lanes";
import { greater, lesser } from "../math/scalar";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { getSlot } from "../memory/slots";
import { axesOf, copyBox, enclose, extentOf } from "./box";
import { boundsOf, boxIn, childOf, endOf, idOf, makeBranch, makeLeaf, Node, putItem, Search, strideOf } from "./search";

export const LEAF_BOXES: u32 = 12;
/** From here on a range is just halved, which bounds the recursion. */
export const MAX_DEPTH: u32 = 400;
const SAMPLES: u32 = 24;
/** Among axes on which the boxes have no extent, this share of the widest spread makes the widest win. */
const LEAST_EXTENT: f64 = 1e-9;

/** A box is long if it takes this share of its node, and is this many times as long as another. */
const LONG_SHARE: f64 = 1.0 / 3.0;
const LONG_RATIO: f64 = 16;

/**
 * Moves to the front, without a branch, the items whose coordinate is at most `limit`, and counts them. With
 * `isByExtent`, the coordinate is an upper one, and is measured from the lower.
 */
function partition<Box>(node: Node, coordinate: i32, isByExtent: bool, limit: f64): u32 {
  const lower = coordinate % axesOf<Box>();
  const weight = f64(isByExtent);
  const held = takeBytes(offsetof<Box>());
  const end = endOf<Box>(node);
  let front = node.first;
  for (let item = front; item < end; item += strideOf<Box>()) {
    const id = idOf(item);
    const isLow = getSlot(boxIn(item), coordinate) - weight * getSlot(boxIn(item), lower) <= limit;
    copyBox<Box>(held, boxIn(item));
    putItem<Box>(item, idOf(front), boxIn(front));
    putItem<Box>(front, id, held);
    front += usize(isLow) * strideOf<Box>();
  }
  return u32((front - node.first) / strideOf<Box>());
}

/** The longest extent on an axis among every `step`th item, if that is long, and otherwise 0. */
function longExtent<Box>(node: Node, step: u32, axis: i32, range: f64): f64 {
  let shortest: f64 = Infinity;
  let longest: f64 = 0;
  for (let item = node.first, end = endOf<Box>(node); item < end; item += step * strideOf<Box>()) {
    shortest = lesser(shortest, extentOf<Box>(boxIn(item), axis));
    longest = greater(longest, extentOf<Box>(boxIn(item), axis));
  }
  return longest > LONG_SHARE * range && longest > LONG_RATIO * shortest ? longest : 0;
}

/**
 * Parts long boxes from short ones, whose nodes they would swell. If there are none, it cuts through the middle of the
 * coordinate that is spread over the most box lengths. A sample decides both.
 */
function cut<Box>(node: Node): u32 {
  const lows = takeBytes(offsetof<Box>());
  const highs = takeBytes(offsetof<Box>());
  const sums = takeBytes(offsetof<Box>());
  const step = 1 + node.count / SAMPLES;
  const samples = node.count / step;
  let spreads = f64x2.splat(0);
  for (let offset: usize = 0; offset < offsetof<Box>(); offset += 16) {
    let at = boxIn(node.first) + offset;
    let low = v128.load(at);
    let high = low;
    let sum = f64x2.splat(0);
    for (let i: u32 = 0; i < samples; i++, at += step * strideOf<Box>()) {
      low = min2(low, v128.load(at));
      high = max2(high, v128.load(at));
      sum = add2(sum, v128.load(at));
    }
    v128.store(lows + offset, low);
    v128.store(highs + offset, high);
    v128.store(sums + offset, sum);
    spreads = max2(spreads, f64x2.sub(high, low));
  }
  for (let axis = 0; axis < axesOf<Box>(); axis++) {
    const upper = axis + axesOf<Box>();
    const long = longExtent<Box>(node, step, axis, getSlot(highs, upper) - getSlot(lows, axis));
    if (long > 0) return partition<Box>(node, upper, true, 0.25 * long);
  }
  const least = LEAST_EXTENT * greater(f64x2.extract_lane(spreads, 0), f64x2.extract_lane(spreads, 1));
  let best = 0;
  let bestScore: f64 = 0;
  for (let coordinate = 0; coordinate < 2 * axesOf<Box>(); coordinate++) {
    const spread = getSlot(highs, coordinate) - getSlot(lows, coordinate);
    const score = spread / (extentOf<Box>(sums, coordinate % axesOf<Box>()) + least);
    best = select<i32>(coordinate, best, score > bestScore);
    bestScore = greater(bestScore, score);
  }
  const middle = 0.5 * (getSlot(lows, best) + getSlot(highs, best));
  // The middle of two neighbouring numbers may round to the higher.
  return partition<Box>(node, best, false, middle < getSlot(highs, best) ? middle : getSlot(lows, best));
}

/** Sets a node's bounds and size from its children. */
export function fitNode<Box>(node: Node): void {
  enclose<Box>(boundsOf(node), boxIn(node.first), node.count, strideOf<Box>());
  let size: f64 = 0;
  for (let axis = 0; axis < axesOf<Box>(); axis++) size += extentOf<Box>(boundsOf(node), axis);
  node.size = u32(reinterpret<u64>(size) >> 32);
}

/** Splits a leaf until none is too full, and fits all that comes of it. */
export function split<Box>(search: Search, node: Node, depth: u32): void {
  const items = node.first;
  const count = node.count;
  if (count > LEAF_BOXES) {
    const mark = scratchMark();
    let below = depth < MAX_DEPTH ? cut<Box>(node) : count;
    rewind(mark);
    if (below === 0 || below === count) below = count / 2;
    makeBranch<Box>(search, node, 2);
    split<Box>(search, makeLeaf(childOf<Box>(node, 0), items, below), depth + 1);
    split<Box>(search, makeLeaf(childOf<Box>(node, 1), items + below * strideOf<Box>(), count - below), depth + 1);
  }
  fitNode<Box>(node);
}

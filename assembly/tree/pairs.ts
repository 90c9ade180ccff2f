// The walk over pairs of boxes from two trees, for any query. It always opens the larger box of a pair.
import { Matrix } from "../math/matrix";
import { take, takeBytes } from "../memory/scratch";
import { Mesh } from "./mesh";
import {
  CROWN,
  EMPTY,
  isLeaf,
  LANE_BYTES,
  LEAF_FLAG,
  LINKS,
  MAX_DEPTH,
  MAX_X,
  MAX_Y,
  MAX_Z,
  MIN_X,
  MIN_Y,
  MIN_Z,
  NODE_BYTES,
  ROW_BYTES,
  WIDTH,
} from "./node";
import { subtreeEnd } from "./shares";

/** Slots and nodes are offsets into their trees. The walk is compiled anew for each class that has these members. */
export interface PairVisitor {
  /** Whether to take the pair with the least key first, and to drop those whose key is above `bound`. */
  isOrdered(): bool;
  isDone(): bool;
  bound(): f32;
  /** A bit for each child of `node` that is worth pairing with `slot`. If ordered, it writes their keys to `keys`. */
  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32;
  visitLeaves(linkA: u32, linkB: u32): void;
}

@unmanaged
class Pending {
  slotA: u32;
  slotB: u32;
  key: f32;
}
const PENDING_BYTES: u32 = 16;
/** Each step takes one pair and leaves up to four, one level further down one of the trees. */
const STACK_BYTES: u32 = (2 * (MAX_DEPTH + 1) * (WIDTH - 1) + WIDTH) * PENDING_BYTES;
/** An engine swaps in optimised code only between calls, so a long walk is cut into calls of this many steps. */
const STEPS_PER_CALL = 4096;

@unmanaged
export class PairWalk {
  nodesA: usize;
  nodesB: usize;
  /** The size in A's frame of a unit of B's. */
  unitOfB: f32;
  stack: usize;
  keys: usize;
}

function takeWalk(a: Mesh, b: Mesh, unitOfB: f64): PairWalk {
  const walk = take<PairWalk>();
  walk.nodesA = a.nodes;
  walk.nodesB = b.nodes;
  walk.unitOfB = f32(unitOfB);
  walk.stack = takeBytes(STACK_BYTES);
  walk.keys = takeBytes(WIDTH * LANE_BYTES);
  return walk;
}

export function takePairWalk(a: Mesh, b: Mesh, bToA: Matrix): PairWalk {
  return takeWalk(a, b, (bToA.column(0).length() + bToA.column(1).length() + bToA.column(2).length()) / 3);
}

export function takeSelfWalk(mesh: Mesh): PairWalk {
  return takeWalk(mesh, mesh, 1);
}

/** The sum of a box's three sides. @inline */
function girth(slot: usize): f32 {
  const x = load<f32>(slot, MAX_X) - load<f32>(slot, MIN_X);
  return x + (load<f32>(slot, MAX_Y) - load<f32>(slot, MIN_Y)) + (load<f32>(slot, MAX_Z) - load<f32>(slot, MIN_Z));
}

/** Pushes `slot` with each worthwhile child of `node`, the least key last. Returns the new top. @inline */
function open<V extends PairVisitor>(visitor: V, keys: usize, nodeIsA: bool, slot: u32, node: u32, base: usize): usize {
  let top = base;
  for (let lanes = visitor.children(nodeIsA, slot, node, keys); lanes; lanes &= lanes - 1) {
    const lane = ctz(lanes) * LANE_BYTES;
    let place = top;
    if (visitor.isOrdered()) {
      const key = load<f32>(keys + lane);
      for (; place > base && changetype<Pending>(place - PENDING_BYTES).key < key; place -= PENDING_BYTES) {
        v128.store(place, v128.load(place - PENDING_BYTES));
      }
      changetype<Pending>(place).key = key;
    }
    changetype<Pending>(place).slotA = select(node + lane, slot, nodeIsA);
    changetype<Pending>(place).slotB = select(slot, node + lane, nodeIsA);
    top += PENDING_BYTES;
  }
  return top;
}

function takeSteps<V extends PairVisitor>(visitor: V, walk: PairWalk, start: usize): usize {
  const stack = walk.stack;
  let top = start;
  for (let steps = 0; steps < STEPS_PER_CALL && top > stack; steps++) {
    top -= PENDING_BYTES;
    const pair = changetype<Pending>(top);
    if (visitor.isOrdered() && pair.key > visitor.bound()) continue;
    const slotA = pair.slotA;
    const slotB = pair.slotB;
    const linkA = load<u32>(walk.nodesA + slotA, LINKS);
    const linkB = load<u32>(walk.nodesB + slotB, LINKS);
    if (linkA & linkB & LEAF_FLAG) {
      visitor.visitLeaves(linkA, linkB);
      if (visitor.isDone()) return stack;
      continue;
    }
    // The choice is unpredictable, so it is made without a branch.
    const aIsLarger = girth(walk.nodesA + slotA) > walk.unitOfB * girth(walk.nodesB + slotB);
    const openA = ((linkB | (~linkA & u32(aIsLarger))) & LEAF_FLAG) !== 0;
    top = open<V>(visitor, walk.keys, openA, select(slotB, slotA, openA), select(linkA, linkB, openA), top);
  }
  return top;
}

/** Visits the pairs of leaves below two slots that are not empty. The slots' own boxes are not tested. */
export function walkPairs<V extends PairVisitor>(
  visitor: V,
  walk: PairWalk,
  slotA: u32 = CROWN,
  slotB: u32 = CROWN,
): void {
  const first = changetype<Pending>(walk.stack);
  first.slotA = slotA;
  first.slotB = slotB;
  first.key = -Infinity;
  for (let top = walk.stack + PENDING_BYTES; top > walk.stack; ) top = takeSteps<V>(visitor, walk, top);
}

/** Pairs what is below `slot` with what is below each child of a node that comes before the child in `limit`. */
function walkEarlier<V extends PairVisitor>(visitor: V, walk: PairWalk, limit: u32, slot: u32): void {
  const node = limit & ~(NODE_BYTES - 1);
  const earlier = visitor.children(true, slot, node, walk.keys) & ((1 << ((limit - node) / LANE_BYTES)) - 1);
  for (let lanes = earlier; lanes; lanes &= lanes - 1)
    walkPairs<V>(visitor, walk, node + ctz(lanes) * LANE_BYTES, slot);
}

function walkSlots<V extends PairVisitor>(visitor: V, walk: PairWalk, first: u32, end: u32): void {
  for (let slot = first; slot < end && !visitor.isDone(); slot += LANE_BYTES) {
    const link = load<u32>(walk.nodesA + slot, LINKS);
    if (link === EMPTY) continue;
    if (isLeaf(link)) visitor.visitLeaves(link, link);
    walkEarlier<V>(visitor, walk, slot, slot);
  }
}

/**
 * Visits each pair of leaves of one tree once, and each leaf with itself. A pair parts at exactly one node, and belongs
 * to the share that has its later leaf.
 */
export function walkWithin<V extends PairVisitor>(visitor: V, walk: PairWalk, nodeCount: u32, share: u32): void {
  const nodes = walk.nodesA;
  let end = nodeCount * NODE_BYTES;
  for (let slot = CROWN; slot !== share; ) {
    const link = load<u32>(nodes + slot, LINKS);
    const ownEnd = subtreeEnd(nodes, slot, end);
    if (isLeaf(link) || share < link || share >= ownEnd) {
      slot += LANE_BYTES;
      continue;
    }
    walkEarlier<V>(visitor, walk, slot, share);
    slot = link;
    end = ownEnd;
  }
  walkSlots<V>(visitor, walk, share, share + LANE_BYTES);
  const root = load<u32>(nodes + share, LINKS);
  if (root === EMPTY || isLeaf(root)) return;
  end = subtreeEnd(nodes, share, end);
  for (let node = root; node < end; node += NODE_BYTES) walkSlots<V>(visitor, walk, node, node + ROW_BYTES);
}

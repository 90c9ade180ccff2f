// Simultaneous depth-first traversal of two BVHs, or of one with itself, as in FCL,
// narrowphase/detail/traversal/traversal_recurse-inl.h, but with an explicit stack. A PairVisitor supplies the tests.
// 1. Pop a pair of slots. If both hold leaves, give them to the visitor.
// 2. Otherwise open the node with the larger AABB, and have the visitor test its four children against the other slot.
// 3. Push the pairs that pass, the least key on top if the visitor is ordered, and go back to 1.
// A slot is one child's place in a node: an AABB and a link to a node or leaf. A key is the visitor's score for a pair.

import { Matrix } from "../math/matrix";
import { take, takeBytes } from "../memory/scratch";
import { ElementSet } from "./element-set";
import { EMPTY, isLeaf, LEAF_FLAG, WIDTH } from "./link";
import { LANE_BYTES, LINKS, MAX_DEPTH, NODE_BYTES, ROOT_SLOT, ROW_BYTES, sumOfSizes } from "./node";
import { NodePair, PAIR_BYTES, pushInOrder, pushPairs } from "./pair-stack";
import { meanStretchOf } from "./relative-transform";
import { trapIfStopped } from "./stop-flag";
import { subtreeEnd } from "./subtree-tasks";

/** Slots and nodes are offsets into their BVHs. The traversal is compiled anew for each class with these members. */
export interface PairVisitor {
  /** Whether to visit the pair with the least key first, and to drop those whose key is above `bound`. */
  isOrdered(): bool;
  isDone(): bool;
  bound(): f32;
  /** A bit for each child of `node` that is worth pairing with `slot`. An ordered visitor writes `keys`. */
  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32;
  visitLeaves(linkA: u32, linkB: u32): void;
}

/** The stack is sorted by the sum of a pair's two depths, and all its pairs of one sum come from a single step. */
const STACK_BYTES: u32 = 2 * (MAX_DEPTH + 1) * WIDTH * PAIR_BYTES;
/** An engine swaps in optimised code only between calls, so a traversal is cut into calls of this many steps. */
const STEPS_PER_CALL = 4096;

@unmanaged
export class PairTraversal {
  nodesA: usize;
  nodesB: usize;
  /** The length, in the coordinates of A's BVH, of a unit of B's, averaged over the axes. */
  unitOfB: f32;
  stack: usize;
  keys: usize;
}

function takeTraversal(a: ElementSet, b: ElementSet, unitOfB: f32): PairTraversal {
  const state = take<PairTraversal>();
  state.nodesA = a.nodes;
  state.nodesB = b.nodes;
  state.unitOfB = unitOfB;
  state.stack = takeBytes(STACK_BYTES);
  state.keys = takeBytes(WIDTH * LANE_BYTES);
  return state;
}

export function takePairTraversal(a: ElementSet, b: ElementSet, bToA: Matrix): PairTraversal {
  return takeTraversal(a, b, meanStretchOf(bToA));
}

export function takeSelfTraversal(set: ElementSet): PairTraversal {
  return takeTraversal(set, set, 1);
}

/** Whether to open A: if B is a leaf, or A is a larger node. That is unpredictable, so it takes no branch. @inline */
function opensA(state: PairTraversal, slotA: u32, slotB: u32, linkA: u32, linkB: u32): bool {
  const aIsLarger = sumOfSizes(state.nodesA + slotA) > state.unitOfB * sumOfSizes(state.nodesB + slotB);
  return ((linkB | (~linkA & u32(aIsLarger))) & LEAF_FLAG) !== 0;
}

/** Visits one pair at a time. Returns the new top. */
function runSteps<V extends PairVisitor>(visitor: V, state: PairTraversal, start: usize): usize {
  trapIfStopped();
  const stack = state.stack;
  let top = start;
  for (let steps = 0; steps < STEPS_PER_CALL && top > stack; steps++) {
    top -= PAIR_BYTES;
    const pair = changetype<NodePair>(top);
    if (visitor.isOrdered() && pair.key > visitor.bound()) continue;
    const slotA = pair.slotA;
    const slotB = pair.slotB;
    const linkA = load<u32>(state.nodesA + slotA, LINKS);
    const linkB = load<u32>(state.nodesB + slotB, LINKS);
    if (linkA & linkB & LEAF_FLAG) {
      visitor.visitLeaves(linkA, linkB);
      if (visitor.isDone()) return stack;
      continue;
    }
    const openA = opensA(state, slotA, slotB, linkA, linkB);
    const slot = select(slotB, slotA, openA);
    const node = select(linkA, linkB, openA);
    const lanes = visitor.children(openA, slot, node, state.keys);
    if (visitor.isOrdered()) pushInOrder(top, openA, slot, node, lanes, state.keys);
    else pushPairs(top, openA, slot, node, lanes);
    top += popcnt(lanes) * PAIR_BYTES;
  }
  return top;
}

/** Starts the stack with one pair, and returns its top. */
function pushFirst(state: PairTraversal, slotA: u32, slotB: u32): usize {
  const first = changetype<NodePair>(state.stack);
  first.slotA = slotA;
  first.slotB = slotB;
  first.key = -Infinity;
  return state.stack + PAIR_BYTES;
}

/** Visits the pairs of leaves below two slots that are not empty. The slots' own AABBs are not tested. */
export function traversePairs<V extends PairVisitor>(
  visitor: V,
  state: PairTraversal,
  slotA: u32 = ROOT_SLOT,
  slotB: u32 = ROOT_SLOT,
): void {
  for (let top = pushFirst(state, slotA, slotB); top > state.stack; ) top = runSteps<V>(visitor, state, top);
}

/** Traverses `slot` against each earlier sibling of the slot `limit`. */
function pairWithEarlier<V extends PairVisitor>(visitor: V, state: PairTraversal, limit: u32, slot: u32): void {
  const node = limit & ~(NODE_BYTES - 1);
  const earlier = visitor.children(true, slot, node, state.keys) & ((1 << ((limit - node) / LANE_BYTES)) - 1);
  for (let lanes = earlier; lanes; lanes &= lanes - 1)
    traversePairs<V>(visitor, state, node + ctz(lanes) * LANE_BYTES, slot);
}

function visitSlots<V extends PairVisitor>(visitor: V, state: PairTraversal, first: u32, end: u32): void {
  for (let slot = first; slot < end && !visitor.isDone(); slot += LANE_BYTES) {
    const link = load<u32>(state.nodesA + slot, LINKS);
    if (link === EMPTY) continue;
    if (isLeaf(link)) visitor.visitLeaves(link, link);
    pairWithEarlier<V>(visitor, state, slot, slot);
  }
}

/**
 * Visits each pair of leaves of one BVH once, and each leaf with itself. A pair is found at its lowest common ancestor,
 * by the task whose `subtree` has the later leaf. The first loop covers the ancestors above the subtree.
 */
export function traverseSelf<V extends PairVisitor>(
  visitor: V,
  state: PairTraversal,
  nodeCount: u32,
  subtree: u32,
): void {
  const nodes = state.nodesA;
  let end = nodeCount * NODE_BYTES;
  for (let slot = ROOT_SLOT; slot !== subtree; ) {
    const link = load<u32>(nodes + slot, LINKS);
    const ownEnd = subtreeEnd(nodes, slot, end);
    if (isLeaf(link) || subtree < link || subtree >= ownEnd) {
      slot += LANE_BYTES;
      continue;
    }
    pairWithEarlier<V>(visitor, state, slot, subtree);
    slot = link;
    end = ownEnd;
  }
  visitSlots<V>(visitor, state, subtree, subtree + LANE_BYTES);
  const root = load<u32>(nodes + subtree, LINKS);
  if (root === EMPTY || isLeaf(root)) return;
  end = subtreeEnd(nodes, subtree, end);
  for (let node = root; node < end; node += NODE_BYTES) visitSlots<V>(visitor, state, node, node + ROW_BYTES);
}

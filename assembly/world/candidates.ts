// The pairs of a world's bodies whose boxes meet, and which are to be tested. An entry is the key of the two ids, and
// the two slots, the lower id first.
import { MAX_LIST_LENGTH } from "../memory/layout";
import { List, takeList } from "../memory/list";
import { rewind, scratchMark } from "../memory/scratch";
import { Box } from "../scene/box";
import { Leaves, Probe, takeLeaves, takeProbe } from "../scene/leaves";
import { BULK_SHARE, slotAt, World } from "../scene/world";
import { takeBodyAtOrigin } from "../shape/shape";
import { pairKey } from "../tree/node";
import { memoAt } from "./memo";

/** A margin is stretched by this, to cover the rounding of the boxes that it is added to. */
export const MARGIN_SLACK: f64 = 1 + 1e-12;

export function addCandidate(world: World, first: u32, second: u32, list: List, withFixed: bool = false): void {
  if (!world.pairs(first, second, withFixed)) return;
  const a = world.body(first).id;
  const b = world.body(second).id;
  if (a < b) list.append(pairKey(a, b), first, second);
  else list.append(pairKey(b, a), second, first);
}

export function boxAt(boxes: usize, index: u32): Box {
  return changetype<Box>(boxes + index * offsetof<Box>());
}

/** For the world's own bodies, whatever their groups. */
export function takeWorldLeaves(world: World, probe: Probe): Leaves {
  return takeLeaves(takeBodyAtOrigin(world), probe);
}

/** Whether so much has changed that the broad phase should go over all the bodies. */
export function needsBroadPhase(world: World): bool {
  return world.changedCount * BULK_SHARE > world.count;
}

export function hasChanges(world: World): bool {
  return world.changedCount > 0;
}

/** Writes the broad phase's input: a box for each slot, grown by half the margin. */
export function writeWorldBoxes(world: World, margin: f64, boxes: usize): void {
  for (let slot: u32 = 0; slot < world.count; slot++) {
    boxAt(boxes, slot)
      .setUnion(world.leaf(slot), world.leaf(slot))
      .grow(0.5 * margin * MARGIN_SLACK);
  }
}

/** From the broad phase's pairs of slots. `entries` has room for them all. Returns how many are left. */
export function listCandidates(world: World, keys: usize, count: u32, withFixed: bool, entries: usize): u32 {
  const mark = scratchMark();
  const list = takeList(entries, count);
  for (let at = keys; at < keys + count * sizeof<u64>(); at += sizeof<u64>()) {
    addCandidate(world, load<u32>(at), load<u32>(at, sizeof<u32>()), list, withFixed);
  }
  rewind(mark);
  return list.count;
}

/** The same from the last candidates, and from the tree for the bodies that have changed since. The tree must be settled. */
export function updateCandidates(
  world: World,
  memos: usize,
  count: u32,
  margin: f64,
  entries: usize,
  capacity: u32,
): u32 {
  const mark = scratchMark();
  const list = takeList(entries, capacity);
  for (let i: u32 = 0; i < count; i++) {
    const memo = memoAt(memos, i);
    if (!world.state(memo.first).isChanged && !world.state(memo.second).isChanged)
      list.append(memo.key, memo.first, memo.second);
  }
  const leaves = takeWorldLeaves(world, takeProbe());
  for (let i: u32 = 0; i < world.changedCount && list.count <= u32(MAX_LIST_LENGTH); i++) {
    const slot = slotAt(world.changed, i);
    if (slot >= world.count) continue;
    leaves.probe.setUnion(world.leaf(slot), world.leaf(slot)).grow(margin * MARGIN_SLACK);
    for (leaves.start(); leaves.nextChild(); ) {
      // Two that have both changed find each other.
      if (leaves.index < slot || !world.state(leaves.index).isChanged) addCandidate(world, slot, leaves.index, list);
    }
  }
  rewind(mark);
  return list.count;
}

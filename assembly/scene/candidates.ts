// A world's candidate pairs: the bodies whose AABBs overlap and whose filters let them collide. They come from a full
// broad phase, or if few bodies have changed, from the last candidates and a query of the dynamic tree for each change.
// A slot is a body's index in the world's arrays, which unlike its id can change. A list entry has the `pairKey` (both
// ids in a u64), and then the two slots, the lower id's first.
import { Aabb } from "#space";
import { overlap } from "../broadphase/aabb";
import { ACTIVE, filterAt } from "../broadphase/filter";
import { MAX_LIST_LENGTH } from "../memory/limits";
import { List, pairKey, takeList } from "../memory/list";
import { NOT_FOUND } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { MAX_HEIGHT, NO_NODE } from "./composite";
import { cachedPairAt, DetectInput } from "./pair-cache";
import { BULK_RATIO, slotAt, World } from "./world";

/** A margin is multiplied by this, to cover the rounding of the AABBs that it is added to. */
export const MARGIN_SLACK: f64 = 1 + 1e-12;

export function addCandidate(world: World, first: u32, second: u32, list: List, withFixed: bool = false): void {
  if (!world.shouldTest(first, second, withFixed)) return;
  const a = world.body(first).id;
  const b = world.body(second).id;
  if (a < b) list.append(pairKey(a, b), first, second);
  else list.append(pairKey(b, a), second, first);
}

export function aabbAt(aabbs: usize, index: u32): Aabb {
  return changetype<Aabb>(aabbs + index * offsetof<Aabb>());
}

/** Whether so many bodies have changed that a full broad phase is quicker than `updateCandidates`. */
export function needsBroadPhase(world: World): bool {
  return world.changedCount * BULK_RATIO > world.count;
}

export function hasChanges(world: World): bool {
  return world.changedCount > 0;
}

/** Whether as many bodies have changed as are not fixed, so that most likely every pair has. */
export function hasChangedThroughout(world: World): bool {
  return world.changedCount > 0 && world.changedCount + world.fixedCount >= world.count;
}

/** Writes the broad phase's input: an AABB for each slot, grown by half the margin. */
export function writeWorldAabbs(world: World, margin: f64, aabbs: usize): void {
  for (let slot: u32 = 0; slot < world.count; slot++) {
    aabbAt(aabbs, slot)
      .setUnion(world.leaf(slot), world.leaf(slot))
      .grow(0.5 * margin * MARGIN_SLACK);
  }
}

/**
 * Writes the filters of `count` bodies for the broad phase: those in `slots`, or if that is 0, all. With
 * `onlyMoving`, two bodies that stay in a prediction do not.
 */
export function writeFilters(world: World, slots: usize, count: u32, onlyMoving: bool, out: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const slot = slots ? slotAt(slots, i) : i;
    const filter = filterAt(out, i);
    filter.bits = world.filter(2 * slot).bits;
    if (onlyMoving && world.state(slot).movingIndex === 0) filter.roles &= ~ACTIVE;
  }
}

/** Filters the broad phase's pairs of slots into `entries`, which has room for all. Returns how many are left. */
export function listCandidates(world: World, keys: usize, count: u32, withFixed: bool, entries: usize): u32 {
  const mark = scratchMark();
  const list = takeList(entries, count);
  for (let at = keys; at < keys + count * sizeof<u64>(); at += sizeof<u64>()) {
    addCandidate(world, load<u32>(at), load<u32>(at, sizeof<u32>()), list, withFixed);
  }
  rewind(mark);
  return list.count;
}

/** Lists the candidates by trying every pair, which is quickest for a few bodies. `entries` has room for all pairs. */
export function listAllCandidates(world: World, aabbs: usize, entries: usize): u32 {
  const mark = scratchMark();
  const list = takeList(entries, u32.MAX_VALUE);
  for (let first: u32 = 0; first < world.count; first++) {
    for (let second = first + 1; second < world.count; second++) {
      if (overlap<Aabb>(changetype<usize>(aabbAt(aabbs, first)), changetype<usize>(aabbAt(aabbs, second))))
        addCandidate(world, first, second, list);
    }
  }
  rewind(mark);
  return list.count;
}

/** If filters reject more nodes than this for each body and each candidate, a broad phase by layers is quicker. */
const REJECTIONS_EACH: u64 = 32;

export interface TreeQuery {
  /** Whether a body under node `index` may be near enough. */
  reaches(world: World, index: u32): bool;
}

/** Lists the candidates of one body after another, by queries of the dynamic tree, which must be up to date. */
@unmanaged
export class NeighbourSearch {
  /** How many nodes the filters have rejected. */
  rejections: u64;
  world: World;
  list: List;
  /** The nodes yet to be visited. */
  stack: U32Array;
  /** Whether a body pairs with those that stay in a prediction. If not, it is a changed body, and pairs with any. */
  isPrediction: bool;

  /** A node's united filter can pass though none of its bodies' does. Then many leaves are reached in vain. */
  get hasGivenUp(): bool {
    return this.rejections > REJECTIONS_EACH * (u64(this.world.count) + u64(this.list.count));
  }

  get mustStop(): bool {
    return this.hasGivenUp || this.list.count > u32(MAX_LIST_LENGTH);
  }

  /** The number of candidates, or NOT_FOUND if a broad phase is to find them. */
  get result(): i32 {
    return this.hasGivenUp ? NOT_FOUND : this.list.count;
  }

  /** Pairs the body in `slot` with those whose leaves the query `reaches`. */
  addAround<Query extends TreeQuery>(query: Query, slot: u32): void {
    const world = this.world;
    const filter = world.filter(2 * slot);
    const stack = this.stack;
    let top: u32 = 0;
    if (world.root !== NO_NODE) stack.set(top++, world.root);
    if (world.unboundedRoot !== NO_NODE) stack.set(top++, world.unboundedRoot);
    while (top > 0) {
      const index = stack.at(--top);
      if (!query.reaches(world, index)) continue;
      const node = world.node(index);
      if (!filter.passes(world.filter(index))) {
        this.rejections++;
      } else if (node.left !== NO_NODE) {
        stack.set(top++, node.right);
        stack.set(top++, node.left);
      } else if (this.isNew(slot, index / 2)) {
        addCandidate(world, slot, index / 2, this.list);
      }
    }
  }

  /** Two changed bodies find each other, so only the higher slot adds the pair. @inline */
  isNew(slot: u32, other: u32): bool {
    const state = this.world.state(other);
    return this.isPrediction ? state.movingIndex === 0 : other < slot || !state.isChanged;
  }
}

export function takeNeighbourSearch(world: World, list: List, isPrediction: bool): NeighbourSearch {
  const search = take<NeighbourSearch>();
  search.rejections = 0;
  search.world = world;
  search.list = list;
  search.stack = changetype<U32Array>(takeBytes((MAX_HEIGHT + 3) * sizeof<u32>()));
  search.isPrediction = isPrediction;
  return search;
}

@unmanaged
class OverlapQuery extends Aabb {
  /** @inline */
  reaches(world: World, index: u32): bool {
    return overlap<Aabb>(changetype<usize>(world.node(index)), changetype<usize>(this));
  }
}

/** Keeps the cached pairs of unchanged bodies, and queries the tree for the others. Returns `NeighbourSearch.result`. */
export function updateCandidates(input: DetectInput, entries: usize, capacity: u32): i32 {
  const mark = scratchMark();
  const world = input.world;
  const list = takeList(entries, capacity);
  for (let i: u32 = 0; i < input.oldCount; i++) {
    const pair = cachedPairAt(input.oldPairs, i);
    if (!world.state(pair.first).isChanged && !world.state(pair.second).isChanged)
      list.append(pair.key, pair.first, pair.second);
  }
  const search = takeNeighbourSearch(world, list, false);
  const query = take<OverlapQuery>();
  for (let i: u32 = 0; i < world.changedCount && !search.mustStop; i++) {
    const slot = slotAt(world.changed, i);
    if (slot >= world.count) continue;
    query.setUnion(world.leaf(slot), world.leaf(slot)).grow(input.margin * MARGIN_SLACK);
    search.addAround<OverlapQuery>(query, slot);
  }
  rewind(mark);
  return search.result;
}

/** Sets the `movingIndex` of a prediction's moving bodies, or with `isOn` false, clears it again. */
export function markMovingBodies(world: World, slots: usize, count: u32, isOn: bool): void {
  for (let i: u32 = 0; i < count; i++) world.state(slotAt(slots, i)).movingIndex = isOn ? i + 1 : 0;
}

// A world in 2D or 3D: a composite whose bodies are added, moved and removed. A slot is a body's index in the world's
// packed arrays, and the last body fills the slot of one that is removed. Edits are lazy: they update a body's leaf
// AABB and note its slot in two lists, from which the dynamic tree and the pair cache catch up when they are next
// needed.
import {
  Aabb,
  BODY_BYTES,
  BODY_GROUP,
  BODY_ID,
  BODY_SHAPE,
  Body,
  coordinateBoundAt,
  moveBody,
  POSE_BYTES,
  Pose,
} from "#space";
import { ACTIVE, FIXED, NOT_FIXED } from "../broadphase/filter";
import { MAX_COORDINATE } from "../memory/limits";
import { pairKey } from "../memory/list";
import { COMPOSITE_BYTES, FILTER_BYTES } from "../memory/records";
import { LIST_ENTRY_BYTES, NOT_FOUND } from "../memory/results";
import { Composite, DYNAMIC_NODE_BYTES, NO_NODE } from "./composite";
import { insertLeaf, rebuildTree, refitTree, removeLeaf, startComposite, updateFilters } from "./dynamic-tree";
import { PairSet, startPairSet } from "./pair-set";

@unmanaged
export class BodyState {
  /** A bound on how far any point of the body has moved since the last `detect`. */
  travel: f64;
  mask: u32;
  /** During a prediction, 1 more than the body's index among those that move. Otherwise 0. */
  movingIndex: u32;
  isFixed: bool;
  // Whether the slot is in the world's `moved` list, and in its `changed` list.
  isMoved: bool;
  isChanged: bool;
  /** Whether the body itself is new, or has been moved or configured, since the last `detect`. */
  isEdited: bool;
}
const STATE_BYTES: u32 = 24;
/** A body, its leaf and an inner node with their filters, its state, and an entry in each of the two lists. */
const SLOT_BYTES: u32 = BODY_BYTES + 2 * (DYNAMIC_NODE_BYTES + FILTER_BYTES) + STATE_BYTES + 8;

/** Where an edit may have changed the pairs of other bodies. nearby-edits.ts finds those. */
@unmanaged
export class EditedRegion extends Aabb {
  /** The id of the body of which this is a part, or SEAM. */
  owner: i32;
  /** If the edited body is fixed, only those that are not can be affected. */
  isFixed: bool;
}
/** The `owner` of a region in which a fixed body has come or gone. */
export const SEAM: i32 = -1;
const REGION_BYTES: u32 = u32(offsetof<Aabb>()) + 16;

/** Once more than one body in this many has changed, a pass over all bodies is quicker than an update for each. */
export const BULK_RATIO: u32 = 8;
/** A tree that costs this many times what it did when it was built is worth building again. */
const REBUILD_COST_RATIO: f64 = 2;

@unmanaged
export class World extends Composite {
  states: usize;
  capacity: u32;
  /** The slots whose leaves the tree has yet to be updated for. A slot may have been vacated since. */
  moved: usize;
  movedCount: u32;
  /** The slots that have been moved or configured since the last `detect`. These too may have been vacated. */
  changed: usize;
  changedCount: u32;
  /** The `pairKey`s of the pairs of ids that are never tested. It is 0 until there has been one. */
  ignored: PairSet;
  ignoredCount: u32;
  /** The tree's cost, as `refitWorld` measures it, after the last rebuild. */
  builtCost: f64;
  /** The regions edited since the last `detect`. If they exceed `regionCapacity`, the count stays 1 above it. */
  regions: usize;
  regionCount: u32;
  fixedCount: u32;
  /** Whether, since the last `detect` with contacts, a fixed body has been edited or has changed its slot. */
  hasFixedEdits: bool;
  /** Whether a part of a body, such as a tile, has been edited since the last `detect`. */
  hasPartEdits: bool;

  /** It takes two fixed bodies to make a seam. */
  get hasSeams(): bool {
    return this.fixedCount > 1;
  }

  get regionCapacity(): u32 {
    return this.capacity / BULK_RATIO;
  }

  region(index: u32): EditedRegion {
    return changetype<EditedRegion>(this.regions + index * REGION_BYTES);
  }

  /** @noinline */
  addRegion(aabb: Aabb, owner: i32, isFixed: bool): void {
    if (this.regionCount > this.regionCapacity) return;
    const region = this.region(this.regionCount++);
    region.setUnion(aabb, aabb);
    region.owner = owner;
    region.isFixed = isFixed;
  }

  /** For an edit that lies within `aabb`, and leaves the bounds of the body's shape as they are. */
  addEditedPart(slot: u32, aabb: Aabb): void {
    this.addRegion(aabb, this.body(slot).id, this.state(slot).isFixed);
    this.hasPartEdits = true;
  }

  state(slot: u32): BodyState {
    return changetype<BodyState>(this.states + slot * STATE_BYTES);
  }

  noteChange(slot: u32, travel: f64): void {
    const state = this.state(slot);
    state.travel += travel;
    if (!state.isChanged) store<u32>(this.changed + this.changedCount++ * sizeof<u32>(), slot);
    state.isChanged = true;
  }

  /** Call it before the body's leaf or options change: it notes where a fixed body was at the last `detect`. @inline */
  noteEdit(slot: u32): void {
    const state = this.state(slot);
    if (state.isFixed) {
      this.hasFixedEdits = true;
      if (!state.isEdited && this.hasSeams) this.addRegion(this.leaf(slot), SEAM, true);
    }
    state.isEdited = true;
  }

  /** Lists a slot for the tree and for the pair cache. @inline */
  listMoved(slot: u32, travel: f64): void {
    const state = this.state(slot);
    this.noteChange(slot, travel);
    if (!state.isMoved) store<u32>(this.moved + this.movedCount++ * sizeof<u32>(), slot);
    state.isMoved = true;
  }

  /** @noinline */
  noteMove(slot: u32, travel: f64): void {
    this.noteEdit(slot);
    this.leaf(slot).setAround(this.body(slot));
    this.listMoved(slot, travel);
  }

  /** Whether groups, masks and ignored pairs let two bodies collide. Two fixed bodies also need `withFixed`. */
  shouldTest(first: u32, second: u32, withFixed: bool): bool {
    const a = this.body(first);
    const b = this.body(second);
    if (!(a.group & this.state(second).mask && b.group & this.state(first).mask)) return false;
    if (!withFixed && this.state(first).isFixed && this.state(second).isFixed) return false;
    return this.ignoredCount === 0 || !this.ignored.has(pairKey(min(a.id, b.id), max(a.id, b.id)));
  }
}

export function startWorld(world: World): void {
  assert(offsetof<World>() <= usize(COMPOSITE_BYTES));
  startComposite(world);
  world.isWorld = true;
}

export function worldBytes(capacity: u32): u32 {
  // One more region takes the write that overflows.
  return capacity * SLOT_BYTES + (capacity / BULK_RATIO + 1) * REGION_BYTES;
}

function relocate(from: usize, to: usize, bytes: u32): usize {
  memory.copy(to, from, bytes);
  return to;
}

/** Moves the world's arrays to a larger block, of `worldBytes`. */
export function growWorld(world: World, block: usize, capacity: u32): void {
  const old = world.capacity;
  memory.fill(block, 0, worldBytes(capacity));
  world.nodes = relocate(world.nodes, block, old * 2 * DYNAMIC_NODE_BYTES);
  world.filters = relocate(world.filters, world.nodes + capacity * 2 * DYNAMIC_NODE_BYTES, old * 2 * FILTER_BYTES);
  world.bodies = relocate(world.bodies, world.filters + capacity * 2 * FILTER_BYTES, old * BODY_BYTES);
  world.states = relocate(world.states, world.bodies + capacity * BODY_BYTES, old * STATE_BYTES);
  world.moved = relocate(world.moved, world.states + capacity * STATE_BYTES, old * 4);
  world.changed = relocate(world.changed, world.moved + capacity * 4, old * 4);
  world.regions = relocate(world.regions, world.changed + capacity * 4, world.regionCount * REGION_BYTES);
  const hasOverflowed = world.regionCount > world.regionCapacity;
  world.capacity = capacity;
  if (hasOverflowed) world.regionCount = world.regionCapacity + 1;
}

export function worldBody(world: World, slot: u32): Body {
  return world.body(slot);
}

/** Which fixed bodies a body may collide with decides its seams, so where there are any, its pairs are tested again. */
export function setBodyOptions(world: World, slot: u32, group: u32, mask: u32, isFixed: bool): void {
  const state = world.state(slot);
  world.noteEdit(slot);
  world.noteChange(slot, world.hasSeams && !isFixed ? Infinity : 0);
  world.fixedCount += u32(isFixed) - u32(state.isFixed);
  if (isFixed) world.hasFixedEdits = true;
  store<u32>(changetype<usize>(world.body(slot)), group, BODY_GROUP);
  state.mask = mask;
  state.isFixed = isFixed;
  world.filter(2 * slot).bits = i32x4(ACTIVE | (isFixed ? FIXED : NOT_FIXED), group, mask, 0);
  if (world.leaf(slot).height >= 0) updateFilters(world, world.leaf(slot).parent);
}

/** The body takes the next slot, for which there must be room. Call `setBodyOptions` next. */
export function addBody(world: World, body: Body, id: i32): void {
  const slot = world.count++;
  store<i32>(changetype<usize>(world.body(slot).copy(body)), id, BODY_ID);
  world.state(slot).isFixed = false;
  // The leaf is not in the tree yet.
  world.leaf(slot).height = -1;
  world.noteMove(slot, Infinity);
}

export function removeBody(world: World, slot: u32): void {
  const state = world.state(slot);
  world.noteEdit(slot);
  world.fixedCount -= u32(state.isFixed);
  const last = --world.count;
  removeLeaf(world, slot);
  removeLeaf(world, last);
  world.noteChange(last, Infinity);
  if (slot === last) return;
  world.body(slot).copy(world.body(last));
  world.filter(2 * slot).bits = world.filter(2 * last).bits;
  state.mask = world.state(last).mask;
  state.isFixed = world.state(last).isFixed;
  state.isEdited = world.state(last).isEdited;
  if (state.isFixed) world.hasFixedEdits = true;
  world.leaf(slot).setUnion(world.leaf(last), world.leaf(last));
  world.listMoved(slot, Infinity);
}

/** Gives a body the shape of `posed`. Its leaf leaves the tree, since unbounded bodies have a tree of their own. */
export function setBodyShape(world: World, slot: u32, posed: Body): void {
  store<u32>(changetype<usize>(world.body(slot)), changetype<u32>(posed.shape), BODY_SHAPE);
  removeLeaf(world, slot);
  noteShapeChange(world, slot);
}

/** For a body whose shape has changed. */
export function noteShapeChange(world: World, slot: u32): void {
  world.noteMove(slot, Infinity);
}

/** Makes `view` a query's own copy of the world's record, with a filter. `count` sorted ids to exclude follow it. */
export function filterWorld(view: World, world: usize, mask: u32, count: u32): void {
  const address = changetype<usize>(view);
  for (let at: u32 = 0; at < u32(COMPOSITE_BYTES); at += 16) v128.store(address + at, v128.load(world + at));
  view.mask = mask;
  view.excluded = address + COMPOSITE_BYTES;
  view.excludedCount = count;
}

/** Moves the ignored pairs to a new block, of `pairSetBytes`. */
export function growIgnored(world: World, block: PairSet, capacity: u32): void {
  startPairSet(block, capacity, world.ignored);
  world.ignored = block;
}

/** Starts to ignore a pair that is not ignored, for which there must be room, or stops for one that is. */
export function setIgnored(world: World, first: u32, second: u32, isIgnored: bool): void {
  const a = world.body(first).id;
  const b = world.body(second).id;
  if (isIgnored) world.ignored.add(pairKey(min(a, b), max(a, b)));
  else world.ignored.remove(pairKey(min(a, b), max(a, b)));
  world.ignoredCount += isIgnored ? 1 : -1;
}

/**
 * Has the next `detect` look at a pair again, after `setIgnored`. A change of either body does that, and the smaller
 * one has the fewer neighbours. If just one is fixed, the other's seams change too, as in `setBodyOptions`.
 */
export function notePairChange(world: World, first: u32, second: u32): void {
  const isFirstFixed = world.state(first).isFixed;
  if (world.hasSeams && isFirstFixed !== world.state(second).isFixed) {
    world.noteChange(isFirstFixed ? second : first, Infinity);
  } else {
    world.noteChange(world.leaf(first).cost < world.leaf(second).cost ? first : second, 0);
  }
}

export function slotAt(slots: usize, index: u32): u32 {
  return load<u32>(slots + index * sizeof<u32>());
}

export function poseAt(poses: usize, index: u32): Pose {
  return changetype<Pose>(poses + index * POSE_BYTES);
}

/** The index of the first pose that would take its body beyond MAX_COORDINATE, or NOT_FOUND. */
export function findOutOfRangePose(world: World, slots: usize, poses: usize, count: u32): i32 {
  for (let i: u32 = 0; i < count; i++) {
    if (coordinateBoundAt(world.body(slotAt(slots, i)), poseAt(poses, i)) > MAX_COORDINATE) return i;
  }
  return NOT_FOUND;
}

export function setPoses(world: World, slots: usize, poses: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const travel = moveBody(world.body(slotAt(slots, i)), poseAt(poses, i));
    if (travel !== 0) world.noteMove(slotAt(slots, i), travel);
  }
}

/** The bytes of workspace that `updateWorldTree` needs now. That is 0 unless it will update in bulk. */
export function treeUpdateBytes(world: World): u32 {
  return world.movedCount * BULK_RATIO > world.count ? world.count * 2 * LIST_ENTRY_BYTES : 0;
}

/** Refits both trees, and returns the summed cost of the bounded bodies' inner nodes, over their root's cost. */
function refitWorld(world: World): f64 {
  refitTree(world, world.unboundedRoot);
  return world.root === NO_NODE ? 0 : refitTree(world, world.root) / world.node(world.root).cost;
}

/**
 * Brings the tree and the world's bounds up to date. If few bodies have moved, each is removed and reinserted. If many
 * have, the tree is refitted, or rebuilt if many leaves are new or its cost has grown too far.
 */
export function updateWorldTree(world: World, workspace: usize): void {
  const isBulk = treeUpdateBytes(world) > 0;
  let absent: u32 = 0;
  for (let i: u32 = 0; i < world.movedCount; i++) {
    const slot = slotAt(world.moved, i);
    absent += u32(slot < world.count && world.leaf(slot).height < 0);
  }
  if (isBulk && (absent * BULK_RATIO > world.count || refitWorld(world) > REBUILD_COST_RATIO * world.builtCost)) {
    rebuildTree(world, workspace);
    world.builtCost = refitWorld(world);
  }
  for (let i: u32 = 0; i < world.movedCount; i++) {
    const slot = slotAt(world.moved, i);
    world.state(slot).isMoved = false;
    if (slot >= world.count || (isBulk && world.leaf(slot).height >= 0)) continue;
    removeLeaf(world, slot);
    insertLeaf(world, slot);
  }
  world.movedCount = 0;
  const bounds = changetype<Aabb>(world);
  if (world.root !== NO_NODE) bounds.setUnion(world.node(world.root), world.node(world.root));
  if (world.unboundedRoot !== NO_NODE) bounds.setUnion(bounds, world.node(world.unboundedRoot));
}

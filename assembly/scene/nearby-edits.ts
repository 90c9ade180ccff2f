// Has `detect` test again the pairs that an edit of a third body, or of a small part of one of theirs, can change:
// - A pair's contacts depend on the fixed bodies next to its fixed side, since a seam between those is no edge.
// - A pair with a tile map or a compound depends only on the parts near its other body, unless that is buried.
// Each edit has a region: where a fixed body was, where it is now, or a part. A query of the dynamic tree finds the
// bodies that are near a region, and gives them an infinite `travel`, so that none of their pairs keeps its result.
// Near means that the gap between the AABBs is at most the margin plus the longest side of the body's, on each axis.
import { Aabb } from "#space";
import { axesOf, extentOf, overlap } from "../broadphase/aabb";
import { NOT_FIXED } from "../broadphase/filter";
import { greater, lesser } from "../math/scalar";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NO_NODE } from "./composite";
import { cachedPairAt } from "./pair-cache";
import { EditedRegion, SEAM, slotAt, World } from "./world";

/** Testing a body's pairs again costs more than visiting this many nodes. */
const VISITS_PER_BODY: i32 = 32;
/** 2^-20. A region grows by this fraction of its longest side, since a seam is flush only to rounding, even f32's. */
const SEAM_SLACK: f64 = 9.5367431640625e-7;

/** @noinline */
function longestSide(aabb: Aabb): f64 {
  let side: f64 = 0;
  for (let axis = 0; axis < axesOf<Aabb>(); axis++) side = greater(side, extentOf<Aabb>(changetype<usize>(aabb), axis));
  return side;
}

/** As an AABB, it is the region, grown by what counts as near for the current node. */
@unmanaged
class RegionQuery extends Aabb {
  margin: f64;
  world: World;
  region: EditedRegion;
  /** How many more nodes may be visited. */
  budget: i32;

  /** Marks the near bodies under node `index`. A node's longest side is at least that of each body under it. */
  markUnder(index: u32): void {
    if (index === NO_NODE || --this.budget < 0) return;
    const world = this.world;
    const region = this.region;
    if (region.isFixed && !(world.filter(index).roles & NOT_FIXED)) return;
    const node = world.node(index);
    this.setUnion(region, region).grow(this.margin + longestSide(node) + SEAM_SLACK * longestSide(region));
    if (!overlap<Aabb>(changetype<usize>(this), changetype<usize>(node))) return;
    if (node.left !== NO_NODE) {
      this.markUnder(node.left);
      this.markUnder(node.right);
    } else if (world.body(index / 2).id !== region.owner) {
      world.noteChange(index / 2, Infinity);
    }
  }

  /** @noinline */
  markNear(region: EditedRegion): void {
    this.region = region;
    this.markUnder(this.world.root);
    this.markUnder(this.world.unboundedRoot);
  }
}

/** Whether `markNearEdits`, or a narrow phase that looks for seams, needs the tree brought up to date first. */
export function needsTreeForEdits(world: World, wantsContacts: bool): bool {
  if (world.hasPartEdits) return true;
  return wantsContacts && (world.regionCount > 0 || (world.hasSeams && world.hasFixedEdits));
}

/**
 * After an edit of a part, this deals with the cached results that speak of parts which are not near. It marks the
 * smaller body of a buried pair, and lowers each bound on a gap to what is near. A vacated slot is marked already.
 */
function limitCache(world: World, margin: f64, pairs: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const pair = cachedPairAt(pairs, i);
    if (pair.isTouching && !pair.isBuried) continue;
    const first = longestSide(world.leaf(pair.first));
    const second = longestSide(world.leaf(pair.second));
    pair.gap = lesser(pair.gap, margin + lesser(first, second));
    if (pair.isBuried) world.noteChange(first < second ? pair.first : pair.second, Infinity);
  }
}

/** Marks the bodies near the edits since the last `detect`, whose cache is `pairs`. Only contacts depend on seams. */
export function markNearEdits(world: World, margin: f64, wantsContacts: bool, pairs: usize, count: u32): void {
  if (count === 0 || !(wantsContacts || world.hasPartEdits)) return;
  if (world.hasPartEdits) limitCache(world, margin, pairs, count);
  const mark = scratchMark();
  const query = take<RegionQuery>();
  query.margin = margin;
  query.world = world;
  query.budget = world.regionCount > world.regionCapacity ? -1 : VISITS_PER_BODY * world.count;
  for (let i: u32 = 0; i < world.regionCount && query.budget >= 0; i++) {
    if (wantsContacts || world.region(i).owner !== SEAM) query.markNear(world.region(i));
  }
  const region = take<EditedRegion>();
  region.owner = SEAM;
  region.isFixed = true;
  const changedCount = wantsContacts && world.hasSeams && world.hasFixedEdits ? world.changedCount : 0;
  for (let i: u32 = 0; i < changedCount; i++) {
    const slot = slotAt(world.changed, i);
    if (slot >= world.count || !world.state(slot).isEdited || !world.state(slot).isFixed) continue;
    region.setUnion(world.leaf(slot), world.leaf(slot));
    query.markNear(region);
  }
  // With too many regions, or too many bodies near each, mark all that are not fixed. Every pair has one of those.
  for (let slot: u32 = 0; query.budget < 0 && slot < world.count; slot++) {
    if (!world.state(slot).isFixed) world.noteChange(slot, Infinity);
  }
  rewind(mark);
}

// Refits a compound for an edit of one part, in logarithmic time. The dynamic tree is refitted from the part's leaf up.
// The compound's own bounds are tighter than the tree's, and may shrink, so they come from a segment tree: with n
// blocks of parts, AABB n + i bounds block i, and AABB i below n bounds AABBs 2i and 2i + 1. AABB 1 bounds all.
import { isEmptySet } from "../bvh/element-set";
import { rewind, scratchMark, take } from "../memory/scratch";
import { aabbAt } from "../scene/candidates";
import { Composite } from "../scene/composite";
import { refitAncestors } from "../scene/dynamic-tree";
import { World } from "../scene/world";
import { Aabb } from "../shape/aabb";
import { findTightAabb } from "./compound";

const PARTS_PER_BLOCK: u32 = 8;

function blockCount(partCount: u32): u32 {
  return (partCount + PARTS_PER_BLOCK - 1) / PARTS_PER_BLOCK;
}

export function partBoundsBytes(partCount: u32): u32 {
  return 2 * blockCount(partCount) * u32(offsetof<Aabb>());
}

/** Fits AABB `index` of the segment tree. One without geometry is inside out, and adds nothing to a union. */
function fitSegment(compound: Composite, segments: usize, index: u32): void {
  const blocks = blockCount(compound.count);
  const bounds = aabbAt(segments, index);
  if (index < blocks) {
    bounds.setUnion(aabbAt(segments, 2 * index), aabbAt(segments, 2 * index + 1));
    return;
  }
  const mark = scratchMark();
  const aabb = take<Aabb>();
  const first = (index - blocks) * PARTS_PER_BLOCK;
  bounds.min.set(Infinity, Infinity, Infinity);
  bounds.max.set(-Infinity, -Infinity, -Infinity);
  for (let part = first; part < min(first + PARTS_PER_BLOCK, compound.count); part++) {
    if (isEmptySet(compound.body(part).shape)) continue;
    findTightAabb(compound.body(part), aabb);
    bounds.setUnion(bounds, aabb);
  }
  rewind(mark);
}

/** Builds the segment tree, in `partBoundsBytes` at `segments`. */
export function buildPartBounds(compound: Composite, segments: usize): void {
  for (let index = 2 * blockCount(compound.count) - 1; index > 0; index--) fitSegment(compound, segments, index);
}

/** Writes to `region` an AABB around where the part was and where it is. */
export function refitPart(compound: Composite, segments: usize, part: u32, region: Aabb): void {
  const leaf = compound.leaf(part);
  region.setUnion(leaf, leaf).setUnion(region, leaf.setAround(compound.body(part)));
  refitAncestors(compound, 2 * part);
  for (let index = blockCount(compound.count) + part / PARTS_PER_BLOCK; index > 0; index /= 2) {
    fitSegment(compound, segments, index);
  }
  const bounds = changetype<Aabb>(compound).setUnion(aabbAt(segments, 1), aabbAt(segments, 1));
  // An edit may empty the last part that had elements.
  if (bounds.minX > bounds.maxX) bounds.min.copy(bounds.max.set(0, 0, 0));
}

/** Tells a world of a `region` from `refitPart`, for its compound at index `slot`, whose bounds have not changed. */
export function notePartEdit(world: World, slot: u32, region: Aabb): void {
  const mark = scratchMark();
  world.addEditedPart(slot, take<Aabb>().setPosed(region, world.body(slot).pose));
  rewind(mark);
}

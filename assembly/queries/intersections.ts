// The entry points of the intersection queries, and the steps that turn their list into the arrays of the result.
// An entry's key packs two triangle numbers, each plus 1, with -1 for a convex shape. Its `first` indexes its segment.

import { takeMeshInstance } from "../bvh/mesh-instance";
import { triangleAt, VEC3_BYTES } from "../math/vector";
import { copyEntry, entryAt, sortEntries, takeList } from "../memory/list";
import { rewind, scratchMark } from "../memory/scratch";
import { findSelfPairs } from "../mesh/self-intersections";
import { takeStaticPairs } from "../narrowphase/body-pairs";
import { takeIntersectionCollector } from "../narrowphase/intersections";
import { trianglesIntersect } from "../primitives/triangle-triangle";
import { Body } from "../shape/shape";

/**
 * Lists the pairs of elements or convex pieces that intersect, up to `enough`, and returns their count. `segments` is
 * 0, or has room for two points an entry. The last four arguments select one thread's part of the work.
 */
export function findIntersections(
  a: Body,
  b: Body,
  enough: u32,
  entries: usize,
  capacity: u32,
  segments: usize,
  subtreeA: u32,
  subtreeB: u32,
  firstPair: u32,
  endPair: u32,
): u32 {
  const mark = scratchMark();
  const collector = takeIntersectionCollector(takeList(entries, capacity), enough, segments);
  collector.subtreeA = subtreeA;
  collector.subtreeB = subtreeB;
  const count = collector.addBodies(a, b, firstPair, endPair);
  rewind(mark);
  return count;
}

/** The number of pairs of children that `findIntersections` tests, for dividing them among threads. */
export function countBodyPairs(a: Body, b: Body): u32 {
  const mark = scratchMark();
  let count: u32 = 0;
  for (const pairs = takeStaticPairs(a, b, 0, 0, false); pairs.next(); ) count++;
  rewind(mark);
  return count;
}

/** `findIntersections` for a mesh against itself. It must be welded. `fans` is from `fitFans`, or 0. */
export function findSelfIntersections(
  body: Body,
  enough: u32,
  entries: usize,
  capacity: u32,
  segments: usize,
  subtree: u32,
  fans: usize,
): u32 {
  const mark = scratchMark();
  const collector = takeIntersectionCollector(takeList(entries, capacity), enough, segments);
  const instance = takeMeshInstance(body);
  findSelfPairs(instance, fans, collector.list, enough, subtree);
  collector.convertEntries(0, instance, instance);
  rewind(mark);
  return collector.list.count;
}

/** Sorts the entries, and keeps each key once, since a compound's parts can repeat one. Returns how many are left. */
export function sortPairs(entries: usize, count: u32, spare: usize): u32 {
  sortEntries(entries, count, spare);
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    if (kept === 0 || entryAt(entries, i).key !== entryAt(entries, kept - 1).key)
      copyEntry(entryAt(entries, kept++), entryAt(entries, i));
  }
  return kept;
}

/** Writes two triangle numbers for each entry. */
export function writePairs(entries: usize, count: u32, pairs: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    store<i32>(pairs + i * sizeof<u64>(), i32(entryAt(entries, i).key >> 32) - 1);
    store<i32>(pairs + i * sizeof<u64>(), i32(entryAt(entries, i).key) - 1, sizeof<i32>());
  }
}

/** Writes the segments in the order of the entries. */
export function writeSegments(entries: usize, count: u32, segments: usize, out: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    memory.copy(out + i * 2 * VEC3_BYTES, segments + entryAt(entries, i).first * 2 * VEC3_BYTES, 2 * VEC3_BYTES);
  }
}

/** Writes a byte for each of `count` pairs of bare triangles: whether they intersect. */
export function trianglesIntersectBatch(pairs: usize, count: u32, results: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    store<u8>(results + i, u8(trianglesIntersect(triangleAt(pairs, 2 * i), triangleAt(pairs, 2 * i + 1))));
  }
}

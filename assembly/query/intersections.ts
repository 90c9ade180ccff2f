// Where two bodies meet.
import { Triangle, vectorAt } from "../math/vector";
import { entryAt, sortEntries, takeList } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { findPairs } from "../mesh/intersections";
import { findSelfPairs } from "../mesh/self-intersections";
import { commonSegment } from "../primitives/triangle-triangle";
import { Body } from "../shape/shape";
import { meshOf } from "../tree/mesh";
import { takePlacement } from "../tree/placement";

/** Lists intersecting pairs of triangles, and returns how many it found before it had `enough`. */
export function findIntersections(a: Body, b: Body, enough: u32, entries: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const pairs = takeList(entries, capacity);
  findPairs(takePlacement(a), takePlacement(b), pairs, enough);
  rewind(mark);
  return pairs.count;
}

/** The same for a mesh against itself. The mesh must be welded. */
export function findSelfIntersections(body: Body, enough: u32, entries: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const pairs = takeList(entries, capacity);
  findSelfPairs(meshOf(body), pairs, enough);
  rewind(mark);
  return pairs.count;
}

/** Sorts that list, and writes two triangle numbers for each entry. `pairs` is as large as the list. */
export function writePairs(entries: usize, count: u32, pairs: usize): void {
  sortEntries(entries, count, pairs);
  for (let i: u32 = 0; i < count; i++) store<u64>(pairs + i * sizeof<u64>(), rotl<u64>(entryAt(entries, i).key, 32));
}

/** Writes two points for each entry. */
export function writeSegments(a: Body, b: Body, entries: usize, count: u32, segments: usize): void {
  const mark = scratchMark();
  const placementA = takePlacement(a);
  const placementB = takePlacement(b);
  const triangleA = take<Triangle>();
  const triangleB = take<Triangle>();
  for (let i: u32 = 0; i < count; i++) {
    placementA.loadTriangle(entryAt(entries, i).first, triangleA);
    placementB.loadTriangle(entryAt(entries, i).second, triangleB);
    commonSegment(triangleA, triangleB, vectorAt(segments, 2 * i), vectorAt(segments, 2 * i + 1));
  }
  rewind(mark);
}

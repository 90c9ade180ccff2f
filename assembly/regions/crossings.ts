// Joins the segments in which a plane cuts an element set's triangles into contours.
//
// A "crossing" is an end of a segment: an edge with one vertex below the plane and the other not. Crossings 2i and
// 2i + 1 are where the contour enters and leaves segment i. Each is given a "mate", where it goes on:
// 1. Most find it at once, in a small cache of recent edges, since neighbours come close together from the BVH.
// 2. The rest are sorted by their edges. An edge is known by the exact positions of its vertices. Each edge of a closed
//    mesh has an even number of triangles, so this leaves none over, wherever the plane is.
// 3. Across a crack or a T-junction, it is the nearest that lies on its edge to rounding, found by sort and sweep.
// Those that enter are paired with those that leave, and only then with any, for triangles that face either way.

import { lesser } from "../math/scalar";
import { addScaledOffset, distanceToSegment, minus, Vec3, vectorAt } from "../math/vector";
import { hashCombine } from "../memory/id-table";
import { entryAt, List, orderedBits, sortEntries, takeList } from "../memory/list";
import { CROSSING_BYTES, LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NO_INDEX, U32Array } from "../memory/u32-array";
import { Contours } from "./contours";

const CACHE_BITS = 12;
/** Step 3 looks at this many on each side, which bounds its time where thousands of edges coincide. */
const MAX_NEIGHBOURS: u32 = 256;

/** As a Vec3, it is the vertex on or above the plane. */
@unmanaged
class Crossing extends Vec3 {
  belowX: f64;
  belowY: f64;
  belowZ: f64;
  /** How far it is along the edge, from that vertex. */
  fraction: f64;
  /** The triangle, or NO_INDEX once it is in a contour. */
  id: u32;
  mate: u32;

  get below(): Vec3 {
    return vectorAt(changetype<usize>(this), 1);
  }

  /** @noinline */
  takePoint(): Vec3 {
    const point = take<Vec3>().copy(this);
    addScaledOffset(point, this, this.below, this.fraction);
    return point;
  }
}

@unmanaged
export class Crossings {
  records: usize;
  /** Two list entries for each record, for the sorts. */
  workspace: usize;
  /** Beyond this, crossings are only counted. */
  capacity: u32;
  count: u32;
  /** How many have no mate. */
  looseCount: u32;

  /** @inline */
  at(index: u32): Crossing {
    return changetype<Crossing>(this.records + index * CROSSING_BYTES);
  }

  /** @inline */
  set(index: u32, above: Vec3, below: Vec3, fraction: f64, id: u32): void {
    const crossing = this.at(min(index, this.capacity - 1));
    crossing.copy(above);
    crossing.below.copy(below);
    crossing.fraction = fraction;
    crossing.id = id;
    crossing.mate = NO_INDEX;
  }

  /** Quick and weak: it adds up the coordinates' 32-bit halves. @inline */
  cacheIndex(index: u32): u32 {
    const at = changetype<usize>(this.at(index));
    const sum = i32x4.add(i32x4.add(v128.load(at), i32x4.shl(v128.load(at, 16), 1)), i32x4.shl(v128.load(at, 32), 3));
    const word = i64x2.extract_lane(sum, 0) + rotl<u64>(i64x2.extract_lane(sum, 1), 43);
    return u32(hashCombine(word, word >> 32) >> (64 - CACHE_BITS));
  }

  /** @inline */
  same(index: u32, other: u32): bool {
    const a = changetype<usize>(this.at(index));
    const b = changetype<usize>(this.at(other));
    const first = v128.or(f64x2.ne(v128.load(a), v128.load(b)), f64x2.ne(v128.load(a, 16), v128.load(b, 16)));
    return !v128.any_true(v128.or(first, f64x2.ne(v128.load(a, 32), v128.load(b, 32))));
  }

  /** @noinline */
  join(index: u32, other: u32): void {
    this.at(index).mate = other;
    this.at(other).mate = index;
    this.looseCount -= 2;
  }

  /** Sorts those without a mate into the workspace, by `key`. @noinline */
  sortLoose(key: (crossing: Crossing, index: u32) => u64): List {
    const list = takeList(this.workspace, this.capacity);
    const mark = scratchMark();
    for (let index: u32 = 0; list.count < this.looseCount; index++, rewind(mark))
      if (this.at(index).mate === NO_INDEX) list.append(key(this.at(index), index), index, 0);
    sortEntries(list.entries, list.count, list.entries + list.count * LIST_ENTRY_BYTES);
    return list;
  }

  /** Steps 1 and 2. */
  joinByEdges(): void {
    // The cache need not be cleared: an earlier crossing on the same edge would have overwritten what was there.
    const cache = changetype<U32Array>(takeBytes(sizeof<u32>() << CACHE_BITS));
    let looseCount = this.count;
    for (let index: u32 = 0; index < this.count; index++) {
      const cell = this.cacheIndex(index);
      const other = min(cache.at(cell), index);
      const mate = this.at(other).mate;
      const isMatch = u32(this.same(index, other)) & u32(mate === NO_INDEX) & (index ^ other);
      cache.set(cell, index);
      this.at(index).mate = other | (isMatch - 1);
      this.at(other).mate = mate & (index | (isMatch - 1));
      looseCount -= 2 * isMatch;
    }
    this.looseCount = looseCount;
    const list = this.sortLoose(edgeKey);
    for (let start: u32 = 0, end: u32 = 0; start < list.count; start = end) {
      while (end < list.count && this.same(entryAt(list.entries, start).first, entryAt(list.entries, end).first)) end++;
      for (let last = end - 1; start < last; start++, last--)
        this.join(entryAt(list.entries, start).first, entryAt(list.entries, last).first);
    }
  }

  /** Step 3, for cracks up to `width` wide. `normal` is the plane's. */
  joinAcrossCracks(width: f64, normal: Vec3): void {
    const list = this.sortLoose(sweepKey);
    const mark = scratchMark();
    for (let turn: u32 = 0; turn < 2 * list.count; turn++, rewind(mark)) {
      const place = turn % list.count;
      const index = entryAt(list.entries, place).first;
      const crossing = this.at(index);
      if (crossing.mate !== NO_INDEX) continue;
      const edge = minus(crossing, crossing.below);
      // The flatter an edge lies, the further along it a crack can move a crossing.
      const reach = width + edge.length() * lesser(1, (2 * width) / abs(normal.dot(edge)));
      const point = crossing.takePoint();
      const least = orderedBits(sweepCoordinate(crossing) - reach);
      const most = orderedBits(sweepCoordinate(crossing) + reach);
      let nearest = NO_INDEX;
      let gap = reach;
      for (let step = -1; step < 2; step += 2) {
        for (let k = place + step, left = MAX_NEIGHBOURS; k < list.count && left > 0; k += step, left--) {
          const entry = entryAt(list.entries, k);
          if (entry.key < least || entry.key > most) break;
          const other = this.at(entry.first);
          if (other.mate !== NO_INDEX || (turn === place && !((entry.first ^ index) & 1))) continue;
          const at = other.takePoint();
          const distance = minus(at, point).length();
          if (distance <= gap && distanceToSegment(at, crossing, crossing.below) <= width) {
            gap = distance;
            nearest = entry.first;
          }
          rewind(changetype<usize>(at));
        }
      }
      if (nearest !== NO_INDEX) this.join(index, nearest);
    }
  }

  /** A closed contour starts in its lowest triangle, and takes its direction from that. */
  writeContours(rank: u64, contours: Contours): void {
    const mark = scratchMark();
    for (let seed: u32 = 0; seed < this.count; seed += 2) {
      if (this.at(seed).id === NO_INDEX) continue;
      let start = seed;
      let index = seed;
      for (; this.at(index).mate !== NO_INDEX; ) {
        index = this.at(index).mate ^ 1;
        if (index === seed) break;
        if (this.at(index).id < this.at(start).id) start = index & ~1;
      }
      const isClosed = this.at(index).mate !== NO_INDEX;
      if (isClosed) index = start;
      for (; this.at(index & ~1).id !== NO_INDEX; rewind(mark)) {
        const exit = this.at(index ^ 1);
        contours.add(this.at(index).takePoint(), exit.id);
        this.at(index & ~1).id = NO_INDEX;
        if (exit.mate === NO_INDEX) contours.add(exit.takePoint(), -1);
        else index = exit.mate;
      }
      contours.finish(rank, isClosed);
    }
  }
}

/** Along a skew direction of length under 1, so that few crossings tie. @noinline */
function sweepCoordinate(crossing: Crossing): f64 {
  return crossing.takePoint().dotXyz(0.31, -0.53, 0.78);
}

function sweepKey(crossing: Crossing, _index: u32): u64 {
  return orderedBits(sweepCoordinate(crossing));
}

/** A hash of the edge, in which -0 is 0, and then a bit that puts those that enter before those that leave. */
function edgeKey(crossing: Crossing, index: u32): u64 {
  let hash: u64 = 0;
  for (let k: u32 = 0; k < 6; k++) hash = hashCombine(hash, rotl<u64>(orderedBits(crossing.at(k)), 32));
  return (hash << 1) | (index & 1);
}

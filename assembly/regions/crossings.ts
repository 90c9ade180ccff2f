// Joins the segments in which a plane cuts an element set's triangles into contours.
//
// A "crossing" is an end of a segment: an edge with one vertex below the plane and the other not. Crossings 2i and
// 2i + 1 are where the contour enters and leaves segment i. Each is given a "mate", where it goes on:
// 1. One on the same edge, by the exact positions of its vertices, found in a hash table. Each edge of a closed mesh has
//    an even number of triangles, so this leaves none over, wherever the plane is.
// 2. Across a crack or a T-junction: the nearest that lies on its edge to rounding, found by sort and sweep.
// Each step first pairs those that enter with those that leave, and then any, for triangles that face either way.

import { lesser } from "../math/scalar";
import { addScaledOffset, distanceToSegment, minus, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { hashCombine, takeIdTable } from "../memory/id-table";
import { entryAt, orderedBits, sortEntries, takeList } from "../memory/list";
import { CROSSING_BYTES, LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NO_INDEX } from "../memory/u32-array";
import { Contours } from "./contours";

/** Step 2 looks at this many on each side, which bounds its time where thousands of edges coincide. */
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
  // In step 1, an edge's first crossing heads a stack of those that wait for a mate.
  waiting: u32;
  nextWaiting: u32;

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
  /** Two list entries for each record, for the table and the sort. */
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
    // Adding 0 turns -0 into 0, so that equal positions have equal bits.
    crossing.set(above.x + 0, above.y + 0, above.z + 0);
    crossing.below.set(below.x + 0, below.y + 0, below.z + 0);
    crossing.fraction = fraction;
    crossing.id = id;
    crossing.mate = crossing.waiting = NO_INDEX;
  }

  /** @inline */
  hash(index: u32): u64 {
    let hash: u64 = 0;
    for (let at = changetype<usize>(this.at(index)), end = at + 2 * VEC3_BYTES; at < end; at += sizeof<u64>())
      hash = hashCombine(hash, rotl<u64>(load<u64>(at), 32));
    return hash;
  }

  /** @inline */
  same(index: u32, other: u32): bool {
    return this.at(index).equals(this.at(other)) && this.at(index).below.equals(this.at(other).below);
  }

  /** @inline */
  join(index: u32, other: u32): void {
    this.at(index).mate = other;
    this.at(other).mate = index;
    this.looseCount -= 2;
  }

  /** Step 1. */
  joinByEdges(): void {
    const table = takeIdTable(this.workspace, 2 * this.count);
    this.looseCount = this.count;
    for (let index: u32 = 0; index < this.count; index++) {
      const first = this.at(table.add<Crossings>(this, index));
      const other = first.waiting;
      if (other !== NO_INDEX && (other ^ index) & 1) {
        first.waiting = this.at(other).nextWaiting;
        this.join(index, other);
      } else {
        this.at(index).nextWaiting = other;
        first.waiting = index;
      }
    }
    for (let index: u32 = 0; index < this.count && this.looseCount > 0; index++) {
      for (let one = this.at(index).waiting; one !== NO_INDEX; ) {
        const other = this.at(one).nextWaiting;
        if (other === NO_INDEX) break;
        this.join(one, other);
        one = this.at(other).nextWaiting;
      }
    }
  }

  /** Step 2, for cracks up to `width` wide. `normal` is the plane's. */
  joinAcrossCracks(width: f64, normal: Vec3): void {
    const list = takeList(this.workspace, this.capacity);
    const mark = scratchMark();
    for (let index: u32 = 0; index < this.count && list.count < this.looseCount; index++, rewind(mark)) {
      if (this.at(index).mate === NO_INDEX) list.append(orderedBits(sweepCoordinate(this.at(index))), index, 0);
    }
    sortEntries(list.entries, list.count, list.entries + list.count * LIST_ENTRY_BYTES);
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

/** Along an odd direction of length under 1, so that few crossings tie. @noinline */
function sweepCoordinate(crossing: Crossing): f64 {
  return crossing.takePoint().dotXyz(0.31, -0.53, 0.78);
}

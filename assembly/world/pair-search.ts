// The narrow phase of the queries on configurations: of the pairs that it is offered, it keeps any that is within a
// margin, or the lowest such, or the nearest. A pair goes through these tests, and any of them may rule it out:
// 1. SAT on the two OBBs, which also gives a direction and a place in the order of trial.
// 2. For convex bodies, the plane that separated them when they were last tested, if they have moved little since.
//    A mesh's convex hull stands in for it here, and then in GJK.
// 3. The test that `detect` or `distance` makes, with GJK ended once it has a gap above the limit.
// Only step 3 accepts a pair, and it knows nothing of earlier configurations. Steps 1 and 2 leave a slack far above its
// rounding. So no answer depends on the order of the pairs or of the configurations.

import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { gapAlong, Piece, takePiece } from "../convex/piece";
import { greater, lengthSquared } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { pairKey, takeList } from "../memory/list";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { findBodyDistance } from "../narrowphase/distance";
import { takeIntersectionCollector } from "../narrowphase/intersections";
import { takeOrderedPair } from "../narrowphase/ordered-pair";
import { GapReport, takeReport } from "../shape/report";
import { Body } from "../shape/shape";
import { BoxedBody, BoxedPair, obbGap, squaredAabbGap } from "./boxed-body";
import { innerHullsCross, takeHullBody } from "./inner-hulls";

// What a search keeps.
export const ANY_PAIR: u32 = 0;
export const LOWEST_PAIR: u32 = 1;
export const NEAREST_PAIR: u32 = 2;

/** The key of no pair. It is above all others, and both its ids are -1. */
export const NO_PAIR: u64 = u64.MAX_VALUE;
/** A limit is multiplied by this before it culls, to cover the relative rounding of a bound and of a distance. */
export const LIMIT_SLACK: f64 = 1 + 1e-9;

/** A has the lower id. */
@unmanaged
export class Candidate extends BoxedPair {
  /** @inline */
  get key(): u64 {
    return pairKey(this.a.body.id, this.b.body.id);
  }
}

/** The inherited vector is the unit normal of a plane that has separated two convex bodies. */
@unmanaged
class CachedPlane extends Vec3 {
  // A's centre less B's at that time.
  offsetX: f64;
  offsetY: f64;
  offsetZ: f64;
  key: u64;
}
const PLANE_BYTES: u32 = 64;
/** The cache is direct-mapped, with 2^PLANE_BITS entries. */
const PLANE_BITS: u32 = 6;
/** A plane is tried if the centres' offset has changed by less than a quarter. This is that fraction, squared. */
const MAX_SQUARED_DRIFT: f64 = 1.0 / 16;

/** For two bodies that are not both convex. Two without parts need no cursor over their children. */
export function bodiesIntersect(a: Body, b: Body): bool {
  if (innerHullsCross(a, b)) return true;
  const collector = takeIntersectionCollector(takeList(0, 0), 1, 0);
  if (a.shape.isComposite || b.shape.isComposite) collector.addBodies(a, b);
  else collector.addChildren(a, b);
  return collector.isFull;
}

@unmanaged
export class PairSearch {
  /** The margin, or else the greatest distance that can still be the answer. */
  limit: f64;
  /** `limit` with its slack. */
  reach: f64;
  squaredReach: f64;
  /** The `pairKey` of the answer so far, and its bodies. */
  key: u64;
  a: BoxedBody;
  b: BoxedBody;
  goal: u32;
  /** The nearest pair's points. For two convex bodies, they wait for `finishReport`. */
  report: GapReport;
  trial: GapReport;
  gap: ConvexDistance;
  first: Piece;
  second: Piece;
  planes: usize;

  start(goal: u32, limit: f64): void {
    this.goal = goal;
    this.key = NO_PAIR;
    this.setLimit(limit);
  }

  setLimit(limit: f64): void {
    this.limit = limit;
    this.reach = limit * LIMIT_SLACK;
    this.squaredReach = this.reach * this.reach;
  }

  /** @inline */
  get isDone(): bool {
    return this.goal === ANY_PAIR && this.key !== NO_PAIR;
  }

  /** Step 1. Fills `pair`, and returns whether it may still be within the limit. @inline */
  bound(a: BoxedBody, b: BoxedBody, pair: Candidate): bool {
    const squaredGap = this.limit > 0 ? squaredAabbGap(a, b) : 0;
    pair.a = select(a, b, a.body.id < b.body.id);
    pair.b = select(b, a, a.body.id < b.body.id);
    if (squaredGap > this.squaredReach) return false;
    pair.gap = a.hasObb && b.hasObb ? obbGap(pair) : -Infinity;
    if (squaredGap > 0) pair.gap = greater(pair.gap, sqrt(squaredGap));
    return pair.gap <= this.reach;
  }

  /** Takes a pair through all the steps. */
  offer(a: BoxedBody, b: BoxedBody): void {
    const mark = scratchMark();
    const pair = take<Candidate>();
    if (squaredAabbGap(a, b) <= this.squaredReach && this.bound(a, b, pair)) this.test(pair);
    rewind(mark);
  }

  /** Steps 2 and 3. */
  test(pair: Candidate): void {
    const key = pair.key;
    const isNearest = this.goal === NEAREST_PAIR;
    // Unless it can be nearer, a pair must be lower than the answer so far.
    if (key === this.key || (key > this.key && !(isNearest && this.limit > 0))) return;
    const mark = scratchMark();
    const a = pair.a.body;
    const b = pair.b.body;
    const isConvex = a.shape.isConvex && b.shape.isConvex;
    const hullA = takeHullBody(a);
    const hullB = takeHullBody(b);
    const hasHulls = hullA !== null && hullB !== null && (isConvex || (pair.a.hasObb && pair.b.hasObb));
    let distance = hasHulls ? this.measureConvex(pair, hullA as Body, hullB as Body, isConvex) : 0;
    if (!isConvex && distance < Infinity) distance = this.measureOther(a, b);
    rewind(mark);
    if (distance === Infinity || distance > this.limit || (distance === this.limit && key > this.key)) return;
    this.key = key;
    this.a = pair.a;
    this.b = pair.b;
    if (!isNearest) return;
    this.setLimit(distance);
    if (!isConvex) this.report.copy(this.trial);
  }

  /**
   * The distance, or any number on the same side of `limit` where that is enough. Unless `isExact`, a hull stands in for
   * a mesh, and the result is only Infinity or not: whether they are surely beyond the limit.
   */
  measureConvex(pair: Candidate, bodyA: Body, bodyB: Body, isExact: bool): f64 {
    const a = pair.a;
    const b = pair.b;
    const gap = this.gap;
    const isNearest = this.goal === NEAREST_PAIR;
    const ordered = takeOrderedPair(bodyA, bodyB);
    const travel = isNearest ? 0 : this.limit;
    const first = ordered.loadPiece(ordered.first, travel, this.first);
    const second = ordered.loadPiece(ordered.second, travel, this.second);
    const hasObbs = a.hasObb && b.hasObb;
    const sureGap = this.reach + a.slack + b.slack;
    const hash = (u32(a.body.id) * 0x9e3779b1 + u32(b.body.id)) * 0x85ebca6b;
    const plane = changetype<CachedPlane>(this.planes + (hash >> (32 - PLANE_BITS)) * PLANE_BYTES);
    const x = a.x - b.x;
    const y = a.y - b.y;
    const z = a.z - b.z;
    if (hasObbs) {
      const drift = lengthSquared(x - plane.offsetX, y - plane.offsetY, z - plane.offsetZ);
      const isRecent = plane.key === pair.key && drift < MAX_SQUARED_DRIFT * lengthSquared(x, y, z);
      // GJK for a distance starts as `distance` does, to give the same bits, so the OBBs' direction is tried here.
      if (isRecent || isNearest) {
        if (gapAlong(first, second, isRecent ? plane : pair.takeAxis(ordered.isSwapped)) > sureGap) return Infinity;
      }
    }
    const limit = isExact ? this.limit : sureGap;
    if (hasObbs && !isNearest) gap.measureFrom(first, second, pair.takeAxis(ordered.isSwapped), limit);
    else gap.measure(first, second, limit);
    if (gap.distance <= gap.roundingError) return 0;
    if (gap.coresApart) {
      plane.copy(gap.normal);
      plane.key = pair.key;
      plane.offsetX = x;
      plane.offsetY = y;
      plane.offsetZ = z;
    }
    if (!isExact) return gap.distance - gap.roundingError > sureGap ? Infinity : 0;
    return isNearest ? gap.distance : gap.distance - gap.roundingError;
  }

  /** As `measureConvex`, for meshes and compounds. */
  measureOther(a: Body, b: Body): f64 {
    const isNearest = this.goal === NEAREST_PAIR;
    if (!isNearest && bodiesIntersect(a, b)) return 0;
    if (!isNearest && this.limit === 0) return Infinity;
    return findBodyDistance(a, b, this.limit, !isNearest, this.trial) ? this.trial.value : Infinity;
  }

  /** The nearest pair's report, once all pairs have been offered and one has been kept. */
  finishReport(): GapReport {
    const a = this.a.body;
    const b = this.b.body;
    if (a.shape.isConvex && b.shape.isConvex) findBodyDistance(a, b, Infinity, false, this.report);
    return this.report;
  }
}

export function takePairSearch(): PairSearch {
  const search = take<PairSearch>();
  search.key = NO_PAIR;
  search.a = search.b = changetype<BoxedBody>(0);
  search.report = takeReport<GapReport>();
  search.trial = takeReport<GapReport>();
  search.gap = takeConvexDistance();
  search.first = takePiece();
  search.second = takePiece();
  search.planes = takeBytes(PLANE_BYTES << PLANE_BITS);
  memory.fill(search.planes, 0, PLANE_BYTES << PLANE_BITS);
  return search;
}

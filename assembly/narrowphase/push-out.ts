// A short translation that separates body A from body B, concave shapes included. A move is "free" if nothing overlaps
// after it. overlaps.ts samples the pairs of convex pieces that do.
// 1. Try the penetration vector of the deepest pair. No free move is shorter, so if it is free it is the answer.
// 2. Otherwise march along many directions, from one overlap's exit to the next, always along the one that has got least
//    far. They are the pairs' normals, their bisectors with the faces that block them, and 26 fixed directions.
// 3. Shorten the first free moves by a local descent. Each pair that blocks a shorter move has a separating plane at
//    the free one, which bounds a half-space of moves that clear it. Go to the shortest move in all those half-spaces
//    (least-norm.ts), and repeat with new planes until that gains nothing.
// A body that crosses a height field must end up above it. If it would not, steps 2 and 3 run again, only upward.

import { isHeightField } from "../bvh/sources/height-field";
import { CORNERS, Piece } from "../convex/piece";
import { greater } from "../math/scalar";
import { lerpPoint, minus, plusScaled, reversed, times, Vec3, vector } from "../math/vector";
import { MAX_COORDINATE } from "../memory/limits";
import { takeList } from "../memory/list";
import { KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { crossingDepth, hasCentreUnder, pushesUnder, upOf } from "../mesh/field-side";
import { GapReport, takeReport } from "../shape/report";
import { Body } from "../shape/shape";
import { takeStaticPairs } from "./body-pairs";
import { findBodyDistance } from "./distance";
import { takeIntersectionCollector } from "./intersections";
import { LeastNorm, takeLeastNorm } from "./least-norm";
import { Overlaps, takeOverlaps } from "./overlaps";

const MAX_DEEPER_PAIRS = 8;
const MAX_MARCHES: u32 = 96;
/** Directions with a greater cosine than this count as one. */
const SAME_DIRECTION: f64 = 1 - 1e-9;
/** After this many steps, a march gains at least the fraction MIN_GROWTH a step, so that it ends. */
const EXACT_STEPS: u32 = 24;
const MIN_GROWTH: f64 = 1.0 / 8;
/** The descent starts from up to this many free moves, none longer than RIVAL_RATIO times the best. */
const MAX_STARTS = 4;
const RIVAL_RATIO: f64 = 1.25;
/** The descents may test this many moves in all, and MAX_PLANES each. At either cap the move is free but not shortest. */
const MAX_TRIALS = 4096;
const MAX_PLANES = 64;
/** A descent that gains less than this fraction has converged. */
const MIN_GAIN: f64 = 1e-10;
/** So has one that gains less than the skin so many times in a row. It only creeps through the slack that a skin leaves. */
const MAX_STALLS = 3;
/** The fraction of the way to a shorter move that a step over an internal edge goes. */
const EDGE_STEP: f64 = 1e-4;

/** As a Vec3, it is the unit direction. */
@unmanaged
class March extends Vec3 {
  /** The length of the move to test next, or Infinity once the march has ended. */
  distance: f64;
  steps: u32;
  isNormal: bool;
}

@unmanaged
class PushOutSearch {
  /** The overlaps before any move, and after the last one tested. */
  initial: Overlaps;
  overlaps: Overlaps;
  planes: LeastNorm;
  marches: usize;
  marchCount: u32;
  trials: i32;
  /** That of the pair which gave the last plane. */
  skin: f64;

  march(index: u32): March {
    return changetype<March>(this.marches + index * offsetof<March>());
  }

  addMarch(direction: Vec3, isNormal: bool): void {
    if (this.marchCount === MAX_MARCHES || !direction.normalize()) return;
    for (let i: u32 = 0; i < this.marchCount; i++) if (this.march(i).dot(direction) > SAME_DIRECTION) return;
    const march = this.march(this.marchCount++);
    march.copy(direction);
    march.distance = 0;
    march.steps = 0;
    march.isNormal = isNormal;
  }

  /** Adds `base` plus and minus the normal of a piece that is a triangle. */
  addFaceMarches(piece: Piece, base: Vec3, isNormal: bool): void {
    const normal = take<Vec3>();
    if (piece.kind !== CORNERS || piece.cornerCount < 3 || !piece.faceNormal(normal)) return;
    if (abs(normal.dot(base)) > SAME_DIRECTION) return;
    this.addMarch(plusScaled(base, normal, 1), isNormal);
    this.addMarch(plusScaled(base, normal, -1), isNormal);
  }

  /** Step 1. A pair that blocks the move may be deeper than the sample's, and is tried next. */
  tryDeepestPair(out: Vec3): bool {
    const normal = take<Vec3>();
    let depth: f64 = 0;
    for (let round = 0, sample = this.initial; round < MAX_DEEPER_PAIRS; round++, sample = this.overlaps) {
      const before = depth;
      for (let i: u32 = 0; i < sample.count; i++) {
        const pair = sample.pair(i);
        sample.gap.measureSigned(pair.place(normal.set(0, 0, 0), 0), pair.b);
        const height = pair.clearingHeight(sample.gap.normal);
        if (height <= depth) continue;
        depth = height;
        out.setScaled(sample.gap.normal, height);
      }
      if (depth === before) return false;
      if (!this.overlaps.find(out, 0)) return true;
      this.addMarch(normal.copy(out), true);
    }
    return false;
  }

  addFirstMarches(): void {
    const initial = this.initial;
    const zero = vector(0, 0, 0);
    for (let i: u32 = 0; i < initial.count; i++) {
      this.addFaceMarches(initial.pair(i).b, zero, true);
      this.addFaceMarches(initial.pair(i).a, zero, true);
    }
    const nearest = takeReport<GapReport>();
    if (initial.count === 0 && findBodyDistance(initial.a, initial.b, Infinity, true, nearest))
      this.addMarch(minus(nearest.pointB, nearest.pointA), true);
    for (let i = 0; i < 27; i++) this.addMarch(vector((i % 3) - 1, ((i / 3) % 3) - 1, i / 9 - 1), false);
  }

  /** Step 2, for one march. Returns whether its present move is free, and otherwise advances it. */
  advance(march: March): bool {
    const sample = march.steps === 0 ? this.initial : this.overlaps;
    if (march.steps > 0 && !sample.find(times(march, march.distance), 0)) return true;
    if (march.isNormal && march.steps === 1 && sample.count > 0) {
      this.addFaceMarches(sample.pair(0).b, march, false);
      this.addFaceMarches(sample.pair(0).a, march, false);
    }
    const least = ++march.steps > EXACT_STEPS ? march.distance * (1 + MIN_GROWTH) : 0;
    march.distance = greater(least, sample.nextLength(march, march.distance));
    return false;
  }

  /** Adds the plane, at the free move, of the sampled pair that the trial move violates most. False if that fails. */
  addPlane(free: Vec3, trial: Vec3): bool {
    const sample = this.overlaps;
    const normal = take<Vec3>();
    let worst: f64 = 0;
    for (let i: u32 = 0; i < sample.count; i++) {
      const pair = sample.pair(i);
      sample.gap.measureSigned(pair.place(free, 1), pair.b);
      const violation = pair.clearingHeight(sample.gap.normal) - sample.gap.normal.dot(trial);
      if (violation <= worst) continue;
      worst = violation;
      this.skin = pair.skin;
      normal.copy(sample.gap.normal);
    }
    return worst > 0 && this.planes.add(normal, worst + normal.dot(trial), 0.25 * this.skin);
  }

  /** One descent of step 3. Returns whether it shortened the free move. */
  shorten(free: Vec3): bool {
    const length = free.length();
    const trial = vector(0, 0, 0);
    this.planes.clear();
    for (let i = 0, mark = scratchMark(); i < MAX_PLANES && trial.length() < length * (1 - MIN_GAIN); i++) {
      this.trials++;
      if (!this.overlaps.find(trial, length)) {
        free.copy(trial);
        return true;
      }
      // A move that leaves one body inside the other has no pair, so look for the surface nearer to the free move.
      if (this.overlaps.count === 0) trial.copy(lerpPoint(trial, free, 0.5));
      else if (this.addPlane(free, this.planes.point)) trial.copy(this.planes.point);
      else break;
      rewind(mark);
    }
    return false;
  }

  /**
   * A descent stalls just before an internal edge, where the next piece's plane is slanted. This drops some of the
   * planes that stopped it, and tries a small step along the others. Returns whether that shortened the free move.
   */
  stepOverEdge(free: Vec3): bool {
    const target = take<Vec3>();
    const length = free.length();
    for (let kept: u32 = 1; kept + 1 < u32(1 << this.planes.count); kept++) {
      if (!this.planes.solve(kept, target)) continue;
      const trial = lerpPoint(free, target, EDGE_STEP);
      if (!(trial.length() < length * (1 - MIN_GAIN)) || this.overlaps.find(trial, 0)) continue;
      free.copy(trial);
      return true;
    }
    return false;
  }

  /** Steps 2 and 3. */
  search(limit: f64, out: Vec3): bool {
    let best: f64 = Infinity;
    for (let starts = 0, mark = scratchMark(); starts < MAX_STARTS; rewind(mark)) {
      let march = this.march(0);
      for (let i: u32 = 1; i < this.marchCount; i++) if (this.march(i).distance < march.distance) march = this.march(i);
      if (!(march.distance <= limit && march.distance <= RIVAL_RATIO * best)) break;
      if (!this.advance(march)) continue;
      const move = times(march, march.distance);
      march.distance = Infinity;
      starts++;
      for (let stalls = 0, inner = scratchMark(); stalls < MAX_STALLS && this.trials++ < MAX_TRIALS; rewind(inner)) {
        const before = move.length();
        if (!this.shorten(move) && !this.stepOverEdge(move)) break;
        stalls = before - move.length() < this.skin ? stalls + 1 : 0;
      }
      if (move.length() < best) best = out.copy(move).length();
    }
    return best < Infinity;
  }
}

/** @noinline */
function takeSearch(initial: Overlaps): PushOutSearch {
  const search = take<PushOutSearch>();
  search.initial = initial;
  search.overlaps = takeOverlaps(initial.a, initial.b, initial.leastSkin, initial.countsInside);
  search.overlaps.neighbours = initial.neighbours;
  search.planes = takeLeastNorm();
  search.marches = takeBytes(MAX_MARCHES * offsetof<March>());
  search.marchCount = 0;
  search.trials = 0;
  search.skin = 0;
  return search;
}

/** `initial` has sampled the overlaps before any move. Returns false if it finds no free move up to about `limit`. */
export function findFreeMove(initial: Overlaps, limit: f64, out: Vec3): bool {
  const mark = scratchMark();
  const search = takeSearch(initial);
  const isDeepestFree = search.tryDeepestPair(out);
  if (!isDeepestFree) search.addFirstMarches();
  const isFound = isDeepestFree ? out.length() <= limit : search.search(limit, out);
  rewind(mark);
  return isFound;
}

/** As `findFreeMove`, by one march along a direction, and then step 3 if it `descends`. @noinline */
function findMoveAlong(initial: Overlaps, direction: Vec3, descends: bool, out: Vec3): bool {
  const search = takeSearch(initial);
  search.addMarch(direction, false);
  if (!descends) search.trials = MAX_TRIALS;
  return search.search(MAX_COORDINATE, out);
}

/**
 * A free move of A that leaves a body above a height field that it crosses. `sign` is 1 if the body is of A, and -1 if
 * it is of B. Straight up is sure to lead there. A slanted `way`, or a descent, is shorter on a slope, but may lead into
 * a hill. A failure leaves `out` alone, and the caller frees the scratch space.
 */
export function findMoveUp(
  initial: Overlaps,
  body: Body,
  field: Body,
  sign: f64,
  way: Vec3,
  descends: bool,
  out: Vec3,
): bool {
  if (!findMoveAlong(initial, times(upOf(field), sign), false, out)) return false;
  const other = take<Vec3>();
  const isShorter = findMoveAlong(initial, times(way, sign), descends, other) && other.length() < out.length();
  if (isShorter && !hasCentreUnder(body, field, times(other, sign))) out.copy(other);
  return true;
}

/** Whether a body overlaps a height field, other than by a touch from below. @noinline */
export function crossesField(body: Body, field: Body): bool {
  return takeOverlaps(body, field, 0, false).find(times(upOf(field), -crossingDepth(body, field)), 0);
}

/** If a move of A would leave a body under a height field that it crosses, replaces it by one to the upper side. */
function keepOnUpperSide(initial: Overlaps, move: Vec3): void {
  const pairs = takeStaticPairs(initial.a, initial.b, 0, 0, false);
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    if (isHeightField(pairs.a.shape) === isHeightField(pairs.b.shape)) continue;
    const sign: f64 = isHeightField(pairs.b.shape) ? 1 : -1;
    const body = sign > 0 ? pairs.a : pairs.b;
    const field = sign > 0 ? pairs.b : pairs.a;
    if (body.shape.kind === KIND_HALF_SPACE) continue;
    const up = upOf(field);
    const own = times(move, sign);
    if (!hasCentreUnder(body, field, own) && !pushesUnder(body, field, own.toUnit(), up)) continue;
    if (!crossesField(body, field)) continue;
    findMoveUp(initial, body, field, sign, up, true, move);
    return;
  }
}

/** Writes A's move. Returns 1, or 0 if the two do not overlap, or -1 if no move parts them. */
export function pushOut(a: Body, b: Body, out: Vec3): i32 {
  const mark = scratchMark();
  const initial = takeOverlaps(a, b, 0, true);
  let status = 0;
  if (initial.find(vector(0, 0, 0), 0)) {
    // The sample has pairs that are only within the skin too.
    if (initial.isEnclosed || takeIntersectionCollector(takeList(0, 0), 1, 0).addBodies(a, b) > 0)
      status = findFreeMove(initial, MAX_COORDINATE, out) ? 1 : -1;
  }
  if (status === 1) keepOnUpperSide(initial, out);
  // Reversing twice turns -0 into 0.
  if (status === 1) out.copy(reversed(reversed(out)));
  rewind(mark);
  return status;
}

// Conservative advancement on the overlap of two children (moving-child.ts), A moving and B still: until when an
// overlap that is within the tolerance now stays within twice that. Time runs from 0 to 1, and lengths here are in
// tolerances.
// An overlap deepens only where a piece of A is near one of B. Each such pair gives a time, and the earliest counts:
// 1. While the two pieces are apart, advance to where they are near.
// 2. While they have a separating plane, which each may pass by a little, advance until they pass it by MAX_DEPTH. The
//    plane must also support the two whole surfaces there, which a probe beyond each piece tells. A blade on an
//    internal edge of a floor shows why: its own plane separates it from the triangles on either side, and yet it cuts
//    the floor.
// 3. Once there is no such plane, the pair may close by MAX_CLOSING more. For a face of a solid only the motion along
//    its normal counts, so a face that slides in its own plane never gives a time.
// 4. The inner corner of a groove that rides on the crease of a sheet has no supporting plane, and would move by step 3
//    alone. So if a pair had none at the last two times that were found clear, any separating plane will do for twice
//    the time between those. This is an extrapolation and no bound: an overlap that comes and goes within such a step
//    is missed. A blade is found before its steps have grown, since its overlap grows from the start.
// Thin walls that pass through each other have a plane throughout, so near pairs are tested for that (wall-passage.ts).
import { ConservativeAdvancement, takeConservativeAdvancement } from "../convex/conservative-advancement";
import { gapAlong } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { cross, reversed, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeRigidToiTraversal } from "../mesh-ccd/rigid-traversal";
import { MovingChild } from "./moving-child";
import { isSurface } from "./signed-distance";
import { takeWallPassage, WallPassage } from "./wall-passage";

/**
 * These two add up to the 2 that may pass. MAX_DEPTH is above √2, so that square edges that overlap by 1 along each of
 * two faces, which `findClash` lets pass, still have a plane in step 2.
 */
const MAX_DEPTH: f64 = 1.5;
const MAX_CLOSING: f64 = 0.5;
/** Above 2, so that faces that have passed each other still give a time at which `findClash` is sure of the overlap. */
const NEAR_GAP: f64 = 2.25;
/**
 * Step 1 aims below NEAR_GAP, so that it ends, and above MAX_DEPTH, so that a sunken sheet cannot pass under a wall.
 */
const APPROACH_GAP: f64 = 1.75;
/** A plane supports a surface if the point 1 beyond it is this far outside. */
const MIN_PROBE_GAP: f64 = 1.0 / 8;
/** A pair that has taken this many steps goes on to step 3. */
const MAX_STEPS = 1024;
/** The planes that step 2 tries: 0 is the pair's own normal, 1 and 2 are ± that of B's triangle, 3 and 4 of A's. */
export const NORMAL_COUNT = 5;

@unmanaged
export class OverlapAdvancement {
  a: MovingChild;
  b: MovingChild;
  advance: ConservativeAdvancement;
  tolerance: f64;
  /** The time in which no point of A moves by more than MAX_CLOSING. */
  leastStep: f64;
  /** Whether the pieces are the children's bounds, which show nothing of the walls in them. */
  isBounds: bool;
  passage: WallPassage;
  /** In `run`: the earliest time of the pairs so far, and the least that it can be. */
  end: f64;
  soonest: f64;
  runCount: i32;
  /** The last two times that were found clear. */
  clearTime: f64;
  earlierClearTime: f64;
  /** For step 4: the longest step of any plane, supporting or not, in the last `stepFrom`. */
  planeStep: f64;

  /** The time that A's piece takes to move by MAX_CLOSING, along a face's normal if `side` has one. */
  closingTime(side: MovingChild): f64 {
    const moving = this.a.moving;
    const motion = moving.motion;
    const normal = take<Vec3>();
    if (!side.isMesh || isSurface(side.surface.body) || !side.moving.piece.faceNormal(normal)) return this.leastStep;
    // The normal may turn with A, which changes its product with the velocity v by up to |n × ω| |v|.
    const radius = moving.translates ? 0 : moving.pivotRadius + motion.velocity.length();
    const speed = abs(normal.dot(motion.velocity)) + cross(normal, motion.angularVelocity).length() * radius;
    return greater(this.leastStep, (MAX_CLOSING * this.tolerance) / (speed + moving.deformationSpeed));
  }

  /**
   * After `gapAt`, and for each index in turn: writes a direction that may push A out. Returns false if there is none.
   */
  loadNormal(index: i32, normal: Vec3): bool {
    if (index === 0) return true;
    const side = index > 2 ? this.a : this.b;
    if (!side.isMesh || !side.moving.piece.faceNormal(normal)) return false;
    if (index & 1) normal.copy(reversed(normal));
    return true;
  }

  /** Whether a plane from `loadNormal` supports both surfaces, or is a face with its own solid behind it. */
  supports(index: i32, normal: Vec3, time: f64): bool {
    const length = this.tolerance;
    const least = MIN_PROBE_GAP * length;
    const back = reversed(normal);
    if (this.b.probe(normal, time, length) > least && this.a.probe(back, time, length) > least) return true;
    return index > 0 && (index > 2 ? this.a : this.b).probe(index > 2 ? back : normal, time, -length) < -least;
  }

  /** Steps 1 and 2: the longest step from a time, or any that goes beyond `end`, or 0. */
  stepFrom(time: f64, end: f64): f64 {
    const advance = this.advance;
    const plane = advance.convexDistance;
    const tolerance = this.tolerance;
    if (advance.gapAt(time, -Infinity) > NEAR_GAP * tolerance) return advance.step(APPROACH_GAP * tolerance, 1 - time);
    this.planeStep = 0;
    if (!this.isBounds) this.passage.test(time, this.leastStep, this.end);
    if (this.end === this.soonest) return 0;
    let longest: f64 = 0;
    for (let index = 0; index < NORMAL_COUNT && time + longest <= end; index++) {
      if (!this.loadNormal(index, plane.normal)) continue;
      plane.distance = gapAlong(advance.a.piece, advance.b.piece, plane.normal);
      const step = plane.distance > -MAX_DEPTH * tolerance ? advance.step(-MAX_DEPTH * tolerance, 1 - time) : 0;
      // Bounds that cross a plane may hold walls that pass through each other, so their plane must hold to the end.
      if (this.isBounds) return step >= 1 - time ? 1 : 0;
      this.planeStep = greater(this.planeStep, step);
      // A thick convex child cannot slide between two triangles, so a plane that it slides along will do in any case.
      const slides = step >= 1 - time && this.a.inradius + this.b.inradius > MAX_DEPTH * tolerance;
      if (step > longest && (slides || this.supports(index, plane.normal, time))) longest = step;
    }
    return longest;
  }

  /** Where steps 1 and 2 end for the loaded pair, or any time after `end`. */
  advancePair(start: f64, end: f64): f64 {
    let time = start;
    for (let steps = 0, mark = scratchMark(); steps < MAX_STEPS && time <= end; steps++) {
      const step = this.stepFrom(time, end);
      rewind(mark);
      // A step to the plane's limit may be short, but the next is then of no length.
      if (!(step > this.leastStep / 16)) break;
      time += step;
    }
    return time;
  }

  /** Lowers `end` to the loaded pair's time. The two are not near before `start`. */
  testPair(start: f64): void {
    const mark = scratchMark();
    const closing = greater(this.closingTime(this.a), this.closingTime(this.b));
    rewind(mark);
    const time = this.advancePair(start, this.end - closing);
    // Step 4.
    const earlier = this.earlierClearTime;
    const trusted = lesser(this.planeStep, 2 * (time - earlier));
    const isTrusted =
      time === this.clearTime &&
      time + closing < this.end &&
      trusted > closing &&
      this.advancePair(earlier, earlier) === earlier;
    const end = lesser(this.passage.time, time + (isTrusted ? trusted : closing));
    this.end = lesser(this.end, greater(end, this.soonest));
  }

  /** Call this first. Returns when the two bounds come near, or 1 or more if they never overlap by MAX_DEPTH. */
  advanceBounds(): f64 {
    const moving = this.a.moving;
    this.a.loadBounds();
    this.b.loadBounds();
    const speed = moving.motion.velocity.length() + moving.rotationSpeed + moving.deformationSpeed;
    this.leastStep = (MAX_CLOSING * this.tolerance) / speed;
    this.isBounds = true;
    this.end = 1;
    this.soonest = 0;
    const time = this.advancePair(0, 1);
    this.isBounds = false;
    return time;
  }

  /** The earliest time of any pair after `start`, or `limit` if that is sooner. `clearTime` was last found clear. */
  run(start: f64, clearTime: f64, limit: f64): f64 {
    this.earlierClearTime = this.clearTime;
    this.clearTime = clearTime;
    // From a clear time, any move of one tolerance is safe.
    this.soonest = lesser(1, clearTime + 2 * this.leastStep);
    this.end = greater(limit, this.soonest);
    // No pair can lower that, so the search may end there. But walls that pass are near from 2.25 on one side to 2.25
    // on the other, so every third time it goes on, lest a pair that rubs elsewhere hide them.
    const isThorough = ++this.runCount % 3 === 0;
    const a = this.a.operand;
    const b = this.b.operand;
    // Below 0, `cap` counts A's caps, which go against B's triangles, and above 0 B's. At 0 it is triangles against
    // triangles. Two caps meet only where a rim meets a cap too.
    for (let cap = -this.a.capCount, mark = scratchMark(); cap <= this.b.capCount; cap++, rewind(mark)) {
      this.a.loadCap(-cap - 1);
      this.b.loadCap(cap - 1);
      if (!a.isSet && !b.isSet) {
        this.testPair(start);
        continue;
      }
      const traversal = takeRigidToiTraversal(b.isSet ? a : b, b.isSet ? b : a, NEAR_GAP * this.tolerance);
      traversal.top = traversal.stack;
      traversal.push(start, traversal.stack);
      while (isThorough || this.end > this.soonest) {
        traversal.aabbAdvancement.deadline = this.end - this.leastStep;
        if (!traversal.next()) break;
        this.testPair(traversal.time);
      }
    }
    return this.end;
  }
}

export function takeOverlapAdvancement(
  a: MovingChild,
  b: MovingChild,
  origin: Vec3,
  tolerance: f64,
): OverlapAdvancement {
  const record = take<OverlapAdvancement>();
  record.a = a;
  record.b = b;
  record.advance = takeConservativeAdvancement(a.moving, b.moving, origin);
  record.tolerance = tolerance;
  record.clearTime = 0;
  record.runCount = 0;
  record.passage = takeWallPassage(a, b, record.advance.convexDistance, origin, tolerance);
  return record;
}

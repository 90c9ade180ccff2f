// When a body in rigid motion first overlaps a still one by more than the tolerance of `findClash`. Time runs from 0
// to 1. The answer is the earliest over all pairs of children (bodies that have no parts). For each pair:
// 1. Check it with `findClash`. While it is clear, advance for as long as the overlap stays within twice the tolerance
//    (overlap-advancement.ts), and check again. Stop too where a thin wall is about to pass through (wall-passage.ts).
// 2. Bisect between the last clear time and the one that is not.
// 3. Take the two pieces where the overlap is, and go back to where they meet. So a part comes to rest on another, and
//    not a tolerance deep in it.
import { NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { gapAlong } from "../convex/piece";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import { cross, minus, plus, reversed, Vec3, vectorAt } from "../math/vector";
import { pairKey } from "../memory/list";
import { KIND_HALF_SPACE } from "../memory/records";
import * as layout from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { getSlot, slotAddress } from "../memory/slots";
import { takeNearestSearch } from "../mesh/nearest";
import { BodyPairs, takeBodyPairs, takeSweptBody } from "../narrowphase/body-pairs";
import { travelOf } from "../narrowphase/impact";
import { takeOrderedPair } from "../narrowphase/ordered-pair";
import { Composite } from "../scene/composite";
import { Impact, takeReport } from "../shape/report";
import { Body, coordinateBoundOf, takeBody } from "../shape/shape";
import { findClash, toleranceFor } from "./clash";
import { MovingChild, takeMovingChild } from "./moving-child";
import { NORMAL_COUNT, OverlapAdvancement, takeOverlapAdvancement } from "./overlap-advancement";

/** Relative to the coordinate bound: twice the least tolerance of `findClash`, since a pose on the way rounds too. */
const MIN_TOLERANCE: f64 = 128 * ROUNDOFF;
/** The checks of step 1. Each advances by the tolerance at least. */
const MAX_CHECKS = 1 << 14;
/**
 * A step is at most this many times the last. A traversal goes depth first, and would else search far ahead in vain.
 */
const MAX_GROWTH: f64 = 64;
/**
 * Step 3 goes back along the supporting plane with the most depth in this range of tolerances. A shallower plane is one
 * that the pieces slide on, and a deeper one has nothing to do with an overlap that has just begun.
 */
const MIN_DEPTH: f64 = 0.25;
const MAX_DEPTH: f64 = 3;

@unmanaged
class ClashSearch {
  advancement: OverlapAdvancement;
  /** A, where it was last checked, and the CLASH slots of that. */
  moved: Body;
  slots: usize;

  overlapsAt(time: f64, clearance: f64): bool {
    const advancement = this.advancement;
    advancement.a.moving.motion.poseAt(advancement.a.surface.body.pose, time, this.moved.pose);
    findClash(this.moved, advancement.b.surface.body, advancement.tolerance, clearance, this.slots);
    return getSlot(this.slots, layout.CLASH_RELATION) >= layout.RELATION_CROSSING;
  }

  /** Step 3, for an overlap at `late` that is not there at `early`. Returns the time, and writes the normal. */
  findMeeting(early: f64, late: f64, pointA: Vec3, pointB: Vec3, out: Vec3): f64 {
    const advancement = this.advancement;
    const advance = advancement.advance;
    const tolerance = advancement.tolerance;
    const motion = advance.a.motion;
    const normal = advance.convexDistance.normal;
    // The velocity of A at `pointA`. Each plane's depth over the speed along its normal is how long ago it was 0.
    const arm = minus(pointA, motion.pivot).addScaled(motion.velocity, -late);
    const velocity = plus(motion.velocity, cross(motion.angularVelocity, arm));
    let time: f64 = -Infinity;
    let deepest = MIN_DEPTH * tolerance;
    advance.gapAt(late, -Infinity);
    out.copy(minus(pointB, pointA).length() > tolerance ? minus(pointB, pointA).toUnit() : normal);
    for (let index = 0; index <= NORMAL_COUNT; index++) {
      // Walls that run into each other in line have no normal but the motion's own direction.
      if (index === NORMAL_COUNT) normal.copy(reversed(velocity)).normalize();
      else if (!advancement.loadNormal(index, normal)) continue;
      const depth = -gapAlong(advance.a.piece, advance.b.piece, normal);
      const speed = -normal.dot(velocity);
      if (!(depth > deepest && depth < MAX_DEPTH * tolerance && speed * late > MIN_DEPTH * tolerance)) continue;
      if (!advancement.supports(index % NORMAL_COUNT, normal, late)) continue;
      deepest = depth;
      time = late - depth / speed;
      out.copy(normal);
    }
    // Under rotation that may be too far back, so advance from there to the pieces' time of impact.
    return time === -Infinity ? early : lesser(early, advance.run(0, 0, greater(time, 0)));
  }

  /** Fills in the time by step 3, the place, the normal and the triangles. */
  describe(early: f64, late: f64, out: Impact): void {
    const advancement = this.advancement;
    const pointA = vectorAt(slotAddress(this.slots, layout.CLASH_POINT_A));
    const pointB = vectorAt(slotAddress(this.slots, layout.CLASH_POINT_B));
    const passage = advancement.passage;
    this.overlapsAt(late, Infinity);
    // Walls that pass only touch, so `findClash` may name any other place where the children do.
    if (late === passage.time) pointA.copy(pointB.copy(passage.point));
    const idA = loadNearest(advancement.a, this.moved, pointA);
    const idB = loadNearest(advancement.b, advancement.b.surface.body, pointB);
    out.point.copy(pointB);
    out.setValue(this.findMeeting(early, late, pointA, pointB, out.normal), pairKey(idA, idB));
    if (late === passage.time) out.normal.copy(passage.normal);
    // Reversing twice turns -0 into 0.
    out.normal.copy(reversed(reversed(out.normal)));
  }

  /** Returns a STATUS, and fills `out` unless that is a miss. */
  run(out: Impact): i32 {
    const advancement = this.advancement;
    let status = this.overlapsAt(0, 0) ? layout.STATUS_INITIAL : layout.STATUS_MISS;
    // The last time that was found clear, and the next to check.
    let early: f64 = 0;
    let late = advancement.advanceBounds();
    if (status === layout.STATUS_INITIAL) late = 0;
    for (let checks = 0, step: f64 = 1; status === layout.STATUS_MISS; checks++) {
      if (late >= 1) return status;
      const start = late;
      if (checks < MAX_CHECKS) late = advancement.run(start, early, lesser(1, start + MAX_GROWTH * step));
      step = late - start;
      late = lesser(late, advancement.passage.time);
      if (this.overlapsAt(late, 0)) status = layout.STATUS_HIT;
      else early = late;
      if (late === advancement.passage.time) status = layout.STATUS_HIT;
      if (checks === MAX_CHECKS) status = layout.STATUS_UNDECIDED;
    }
    // Step 2. The overlap has most likely just begun, so it goes back by doubling steps first.
    for (let back = advancement.leastStep; late - early > advancement.leastStep; back *= 2) {
      const time = greater(late - back, 0.5 * (early + late));
      if (time <= early || time >= late) break;
      if (this.overlapsAt(time, 0)) late = time;
      else early = time;
    }
    this.describe(early, late, out);
    return status;
  }
}

/** Loads the triangle that is nearest to a point when the child stands as `posed`, and returns its id. */
function loadNearest(child: MovingChild, posed: Body, point: Vec3): u32 {
  if (!child.isMesh) return NO_ELEMENT;
  const search = takeNearestSearch(takeMeshInstance(posed));
  const mesh = child.operand.mesh;
  search.run(point, Infinity);
  // The exposed triangles have numbers of their own.
  mesh.start = mesh.end = child.surface.instance;
  mesh.loadElement(search.element, child.moving);
  return search.id;
}

function takeClashSearch(pairs: BodyPairs, wanted: f64): ClashSearch {
  const a = pairs.a;
  const b = pairs.b;
  const target = pairs.sweptB.start;
  // As in `findClash`, the default goes by whole compounds, but by each body of a world.
  const whole = pairs.cursorB.hasInner ? changetype<Composite>(target.shape).body(pairs.cursorB.index) : target;
  // Only a half-space needs the length of the path. Two bounded children meet where B is, however long that is.
  let travel: f64 = 0;
  if (a.shape.kind === KIND_HALF_SPACE) travel = travelOf(b, pairs.sweptB, pairs.sweptA);
  if (b.shape.kind === KIND_HALF_SPACE) travel = travelOf(a, pairs.sweptA, pairs.sweptB);
  const rounding = MIN_TOLERANCE * (greater(coordinateBoundOf(a), coordinateBoundOf(b)) + travel);
  const tolerance = greater(toleranceFor(pairs.sweptA.start, whole, wanted), rounding + f64.MIN_NORMAL_VALUE);
  const pair = takeOrderedPair(a, b);
  const childA = takeMovingChild(a, pairs.sweptA.motion, pair, travel);
  const childB = takeMovingChild(b, pairs.sweptB.motion, pair, travel);
  const search = take<ClashSearch>();
  search.advancement = takeOverlapAdvancement(childA, childB, pair.origin, tolerance);
  search.moved = takeBody().copy(a);
  search.slots = takeBytes(layout.CLASH_SLOTS * sizeof<f64>());
  return search;
}

/** Returns a STATUS. Meshes need their solids derived. `wanted` is the tolerance, or negative for the default. */
export function timeOfClash(start: Body, end: Body, target: Body, wanted: f64, out: Impact): i32 {
  const outer = scratchMark();
  const pairs = takeBodyPairs(takeSweptBody(start, end), takeSweptBody(target, target), 0, 1, false);
  const candidate = takeReport<Impact>();
  let status = layout.STATUS_MISS;
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    const found = takeClashSearch(pairs, wanted).run(candidate);
    if (found === layout.STATUS_MISS) continue;
    candidate.setBodies(pairs.a, pairs.b);
    // A hit may be at time 0 too, and an overlap at the start comes before it.
    const isInitial = found === layout.STATUS_INITIAL;
    const isAlike = isInitial === (status === layout.STATUS_INITIAL);
    if (status !== layout.STATUS_MISS && !(isAlike ? candidate.precedes(out) : isInitial)) continue;
    status = found;
    out.copy(candidate);
    pairs.setBound(out.value);
  }
  rewind(outer);
  return status;
}

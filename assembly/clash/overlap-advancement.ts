// Conservative advancement on the overlap of two children, A moving and B still: until when an overlap that is within
// the tolerance now is sure to stay within twice that. A child is a body that has no parts. A piece is a convex child,
// or a triangle of a mesh's boundary (mesh-boundary.ts). Time runs from 0 to 1, and lengths here are in tolerances.
// An overlap deepens only where two pieces are near each other. The time is the earliest that any such pair gives:
// 1. While the two are apart, advance to where they are near.
// 2. While a plane parts them but for MAX_DEPTH, advance too. The plane must support both surfaces there: a blade on an
//    internal edge of a floor has each triangle to one side of it, and yet it cuts the floor.
// 3. Once there is no such plane, the pair may close by MAX_CLOSING more. For a face of a solid only the motion along
//    its normal counts, so a face that slides in its own plane never gives a time.
// 4. A plane that does not support both is still trusted for twice as long as the pair has been near and found clear.
//    That lets the inner corner of a groove ride on a sheet. A blade is found within its first few tolerances.
// Two thin walls that pass through each other face to face never overlap by much. Such a pair gets no plane in step 2,
// and its time is noted.
import { takeMeshInstance } from "../bvh/mesh-instance";
import { ConservativeAdvancement, takeConservativeAdvancement } from "../convex/conservative-advancement";
import { takeConvexDistance } from "../convex/distance";
import { MovingPiece, takeMovingPiece } from "../convex/moving-piece";
import { gapAlong } from "../convex/piece";
import { RigidMotion } from "../math/rigid-motion";
import { greater, lesser } from "../math/scalar";
import { cross, minus, perpendicularTo, plusScaled, reversed, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeMovingMesh } from "../mesh/moving-mesh";
import { ToiOperand, takeRigidToiTraversal, takeToiOperand } from "../mesh-ccd/rigid-traversal";
import { OrderedPair } from "../narrowphase/ordered-pair";
import { Body } from "../shape/shape";
import { capCountOf, loadCap, takeExposed } from "./mesh-boundary";
import { loadBounds } from "./overlap-bound";
import { isSurface, SignedDistance, takeSignedDistance } from "./signed-distance";

/** The two add up to 2. Square edges that cross by up to √2 overlap by up to 1, and so get past step 2. */
const MAX_DEPTH: f64 = 1.5;
const MAX_CLOSING: f64 = 0.5;
/** Faces that have passed through each other are still near at 2, and so give a time at which `clash` is in no doubt. */
const NEAR_GAP: f64 = 2.25;
/** Step 1 aims below NEAR_GAP, so that it ends, and above MAX_DEPTH, so that a sunken sheet cannot pass under a wall. */
const APPROACH_GAP: f64 = 1.75;
/** A plane supports a surface if the point 1 beyond it is this far outside. */
const MIN_PROBE_GAP: f64 = 1.0 / 8;
/** Walls face each other if they are still near after any sideways move of this length: they share 2 or more. */
const SIDEWAYS: f64 = 6;
/** A pair that has taken this many steps goes on to step 3. */
const MAX_STEPS = 1024;
/** The pair's own normal, and those of the two triangles to either side. */
export const NORMAL_COUNT = 5;

/** One of the two children. */
@unmanaged
export class Side {
  /** At time 0. */
  surface: SignedDistance;
  moving: MovingPiece;
  operand: ToiOperand;
  isMesh: bool;
  /** Of a convex child. It is 0 for a mesh. */
  inradius: f64;

  /** Makes the piece a box round the mesh. */
  loadBounds(): void {
    if (!this.isMesh) return;
    loadBounds(this.surface.body, this.operand.mesh.origin, this.moving.piece);
    this.operand.mesh.setMoving(this.moving);
  }

  /** Makes the piece a cap over a hole, or with a negative index leaves the triangles to a traversal. */
  loadCap(index: i32): void {
    const mesh = this.operand.mesh;
    this.operand.isSet = this.isMesh && index < 0;
    if (index < 0) return;
    this.moving.piece.setCorners(loadCap(this.surface.instance, index, mesh.corners), 3, mesh.origin);
    mesh.setMoving(this.moving);
  }

  get capCount(): i32 {
    return this.isMesh ? capCountOf(this.surface.instance) : 0;
  }

  /** The signed distance of a point `length` beyond the corners of the triangle that lie furthest along a direction. */
  probe(direction: Vec3, time: f64, length: f64): f64 {
    if (!this.isMesh) return length;
    const motion = this.moving.motion;
    const corners = this.operand.mesh.corners;
    const outward = motion.angle > 0 ? motion.rotationAt(time).transposeTimes(direction) : direction;
    const sum = vector(0, 0, 0);
    let top: f64 = 0;
    let count: f64 = 0;
    for (let k: u32 = 1; k < 3; k++) top = greater(top, outward.dot(minus(corners.corner(k), corners.a)));
    for (let k: u32 = 0; k < 3; k++) {
      const offset = minus(corners.corner(k), corners.a);
      if (outward.dot(offset) < top - MAX_DEPTH * abs(length)) continue;
      sum.addScaled(offset, 1);
      count++;
    }
    // Their middle, since a corner may be where a wall meets a floor.
    return this.surface.measure(plusScaled(corners.a, sum, 1 / count).addScaled(outward, length));
  }
}

/** `travel` bounds the motion of A, which the box that stands in for a half-space must span. */
export function takeSide(child: Body, motion: RigidMotion, pair: OrderedPair, travel: f64): Side {
  const side = take<Side>();
  side.surface = takeSignedDistance(child);
  side.moving = takeMovingPiece();
  side.moving.motion = motion;
  side.operand = takeToiOperand(side.moving);
  side.inradius = 0;
  side.isMesh = child.shape.isElementSet;
  if (side.isMesh) {
    const exposed = takeExposed(takeMeshInstance(child));
    side.operand.forMesh(takeMovingMesh(exposed, exposed, motion, pair.origin));
  } else {
    side.inradius = pair.loadPiece(child, travel, side.moving.piece).inradius();
    side.moving.setMotion(motion, pair.origin);
  }
  return side;
}

@unmanaged
export class OverlapAdvancement {
  a: Side;
  b: Side;
  advance: ConservativeAdvancement;
  tolerance: f64;
  /** The time in which no point of A moves by more than MAX_CLOSING. */
  leastStep: f64;
  /** Whether the overlap is known to be no more than the pieces' own depth, so that any plane will do. */
  isConvexPair: bool;
  /** When a wall of A that passes through one of B is level with it, or Infinity, and the way back. */
  passTime: f64;
  passNormal: Vec3;
  /** The last two times that were found clear. */
  clearTime: f64;
  earlierClearTime: f64;
  /** The longest step of any plane in the last `stepFrom`. */
  planeStep: f64;

  /** How far the middle of A's piece is above that of B's. It leaves A's piece at that time. */
  heightAt(time: f64, normal: Vec3): f64 {
    const a = this.advance.a.setTime(time);
    const b = this.advance.b.piece;
    return (gapAlong(a, b, normal) - gapAlong(b, a, normal)) / (2 * this.tolerance);
  }

  /** Whether the pieces are thin walls that face each other while A goes from 1 on one side to MAX_DEPTH on the other. */
  passesThrough(time: f64, normal: Vec3): bool {
    const a = this.advance.a.piece;
    const b = this.advance.b.piece;
    const tolerance = this.tolerance;
    if (gapAlong(a, b, normal) + gapAlong(b, a, normal) < -2 * MAX_DEPTH * tolerance) return false;
    const before = this.heightAt(time - this.leastStep, normal);
    const height = this.heightAt(time, normal);
    // When they are level, and how long a change of 1 takes.
    const level = time + (this.leastStep * height) / (before - height);
    const unit = this.leastStep / abs(before - height);
    if (!(level >= unit && level + MAX_DEPTH * unit <= 1)) return false;
    const gap = takeConvexDistance();
    let passes: bool = this.supports(0, normal, time) && this.supports(0, reversed(normal), time);
    for (let k = 0, sideways = perpendicularTo(normal); k < 8 && passes; k++, sideways = cross(normal, sideways)) {
      this.advance.a.setTime(k < 4 ? level - unit : level + MAX_DEPTH * unit);
      a.pose.translation.addScaled(sideways, SIDEWAYS * tolerance);
      passes = gap.measure(a, b) <= NEAR_GAP * tolerance;
    }
    this.advance.a.setTime(time);
    if (passes && level < this.passTime) {
      this.passTime = level;
      this.passNormal.setScaled(normal, before > height ? 1 : -1);
    }
    return passes;
  }

  /** The time that A's piece takes to move by MAX_CLOSING, along a face's normal if `side` has one. */
  closingTime(side: Side): f64 {
    const moving = this.a.moving;
    const motion = moving.motion;
    const normal = take<Vec3>();
    if (!side.isMesh || isSurface(side.surface.body) || !side.moving.piece.faceNormal(normal)) return this.leastStep;
    // The normal may turn with A, which changes its product with the velocity v by up to |n × ω| |v|.
    const radius = moving.translates ? 0 : moving.pivotRadius + motion.velocity.length();
    const speed = abs(normal.dot(motion.velocity)) + cross(normal, motion.angularVelocity).length() * radius;
    return greater(this.leastStep, (MAX_CLOSING * this.tolerance) / (speed + moving.deformationSpeed));
  }

  /** After `gapAt`, and for each index in turn: writes a direction that may push A out. Returns false if there is none. */
  loadNormal(index: i32, normal: Vec3): bool {
    if (index === 0) return true;
    const side = index > 2 ? this.a : this.b;
    if (this.isConvexPair || !side.isMesh || !side.moving.piece.faceNormal(normal)) return false;
    if (index & 1) normal.copy(reversed(normal));
    return true;
  }

  /** Whether a plane from `loadNormal` supports both surfaces, or is a face with its own solid behind it. */
  supports(index: i32, normal: Vec3, time: f64): bool {
    if (this.isConvexPair) return true;
    const length = this.tolerance;
    const least = MIN_PROBE_GAP * length;
    const back = reversed(normal);
    if (this.b.probe(normal, time, length) > least && this.a.probe(back, time, length) > least) return true;
    return index > 0 && (index > 2 ? this.a : this.b).probe(index > 2 ? back : normal, time, -length) < -least;
  }

  /** Steps 1 and 2: the longest step from a time, or 0. */
  stepFrom(time: f64): f64 {
    const advance = this.advance;
    const plane = advance.convexDistance;
    const tolerance = this.tolerance;
    if (advance.gapAt(time, -Infinity) > NEAR_GAP * tolerance) return advance.step(APPROACH_GAP * tolerance, 1 - time);
    this.planeStep = 0;
    if (this.passesThrough(time, plane.normal)) return 0;
    let longest: f64 = 0;
    for (let index = 0; index < NORMAL_COUNT && longest < 1; index++) {
      if (!this.loadNormal(index, plane.normal)) continue;
      plane.distance = gapAlong(advance.a.piece, advance.b.piece, plane.normal);
      const step = plane.distance > -MAX_DEPTH * tolerance ? advance.step(-MAX_DEPTH * tolerance, 1 - time) : 0;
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
      const step = this.stepFrom(time);
      rewind(mark);
      // A step to the plane's limit may be short, but the next is then of no length.
      if (!(step > this.leastStep / 16)) break;
      time += step;
    }
    return time;
  }

  /** The loaded pair's time, or `end` if that is sooner. The two are not near before `start`. */
  testPair(start: f64, end: f64): f64 {
    const mark = scratchMark();
    const closing = greater(this.closingTime(this.a), this.closingTime(this.b));
    rewind(mark);
    const time = this.advancePair(start, end - closing);
    const hasLasted =
      time === this.clearTime &&
      time + closing < end &&
      this.advance.gapAt(this.earlierClearTime, 0) <= NEAR_GAP * this.tolerance;
    const trusted = hasLasted ? lesser(this.planeStep, 2 * (time - this.earlierClearTime)) : 0;
    return lesser(end, time + greater(closing, trusted));
  }

  /** Call this first. Until when the two bounds, and so their contents, overlap by no more than MAX_DEPTH. */
  advanceBounds(): f64 {
    const moving = this.a.moving;
    this.a.loadBounds();
    this.b.loadBounds();
    const speed = moving.motion.velocity.length() + moving.rotationSpeed + moving.deformationSpeed;
    this.leastStep = (MAX_CLOSING * this.tolerance) / speed;
    this.isConvexPair = true;
    const time = this.advancePair(0, 1);
    this.passTime = Infinity;
    this.isConvexPair = !this.a.isMesh && !this.b.isMesh;
    return time;
  }

  /** The earliest time of any pair after `start`, or `limit` if that is sooner. */
  run(start: f64, clearTime: f64, limit: f64): f64 {
    this.earlierClearTime = this.clearTime;
    this.clearTime = clearTime;
    // From a clear time, any move of one tolerance is safe.
    const soonest = lesser(1, clearTime + 2 * this.leastStep);
    const a = this.a.operand;
    const b = this.b.operand;
    let end = limit;
    // A's caps against B, then A against B, then A against B's caps. Two caps meet only where a rim meets one too.
    for (let cap = -this.a.capCount, mark = scratchMark(); cap <= this.b.capCount; cap++, rewind(mark)) {
      this.a.loadCap(-cap - 1);
      this.b.loadCap(cap - 1);
      if (!a.isSet && !b.isSet) {
        end = this.testPair(start, end);
        continue;
      }
      const traversal = takeRigidToiTraversal(b.isSet ? a : b, b.isSet ? b : a, NEAR_GAP * this.tolerance);
      traversal.top = traversal.stack;
      traversal.push(start, traversal.stack);
      while (end > soonest) {
        traversal.aabbAdvancement.deadline = end - this.leastStep;
        if (!traversal.next()) break;
        end = this.testPair(traversal.time, end);
      }
    }
    return greater(end, soonest);
  }
}

export function takeOverlapAdvancement(a: Side, b: Side, origin: Vec3, tolerance: f64): OverlapAdvancement {
  const record = take<OverlapAdvancement>();
  record.a = a;
  record.b = b;
  record.advance = takeConservativeAdvancement(a.moving, b.moving, origin);
  record.tolerance = tolerance;
  record.clearTime = 0;
  record.passNormal = take<Vec3>();
  return record;
}

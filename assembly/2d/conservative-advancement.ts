// The time of impact (TOI) of two moving convex 2D pieces, by conservative advancement. Compare Bullet's
// btContinuousConvexCollision.cpp, which has the plain method. A piece is a convex shape or one edge of an outline (a
// polygon, a polyline or a tile map), and time runs from 0 to 1. A pivot is a body's position, and spin is its angular
// velocity.
//
// 1. Measure the distance and its normal at the current time. Stop if it is within the tolerance.
// 2. Advance time for as long as that normal is proved to stay a separating axis, and repeat.
//
// Any axis gives a valid bound, so a poor one only costs iterations. Beyond the plain method, the axis may rotate with
// either piece, normals at the internal vertices of an outline and at a World's seams are corrected, and one-way edges
// let things through.
import { firstRoot, greater, lesser } from "../math/scalar";
import { take } from "../memory/scratch";
import { add, cosSin, cross, dot, isZero, length, neg, noMinusZero, over, sub, times } from "../shape-2d/vector";
import { ConvexDistance, convexDistance } from "./distance-convex";
import { minProjection, Piece, separationAlong, takePiece } from "./piece";
import { RigidMotion, SweptPairs } from "./rigid-motion";
import { innerPoint } from "./seams";

const MAX_ITERATIONS = 1000;
/** Normals with a lower cosine than this lie on opposite sides. */
export const COS_OPPOSITE: f64 = -0.5;
/** The most that one step of `penetrates` may rotate, in radians, so that rotation cannot pass for a change of side. */
const MAX_STEP_ROTATION: f64 = 0.4;
/** Directions with a higher cosine than this, about that of 45°, count as aligned. */
const COS_ALIGNED: f64 = 0.7;
/** A cosine below this counts as a right angle, to allow for rounding. */
const COS_RIGHT: f64 = 1e-6;

/** @noinline */
function edgeNormal(edge: Piece): v128 {
  return over(edge.corner(0).outward, edge.corner(0).length);
}

/** The direction of the adjacent edge, at the end of `edge` that `direction` points to. @noinline */
function adjacentEdge(edge: Piece, direction: v128): v128 {
  return dot(direction, edge.corner(0).along) > 0 ? edge.after : edge.before;
}

/** How far a direction tilts from an edge's normal over the adjacent edge: at most 0 at a true corner. @noinline */
function tiltOverAdjacent(edge: Piece, direction: v128): f64 {
  return lesser(abs(cross(direction, edgeNormal(edge))), dot(direction, adjacentEdge(edge, direction)));
}

/** Whether a direction from an edge points into its solid, and not just round a sharp corner. @noinline */
function isInward(piece: Piece, direction: v128): bool {
  if (!piece.body.shape.isSolidOutline || dot(direction, edgeNormal(piece)) >= COS_OPPOSITE) return false;
  const neighbour = adjacentEdge(piece, direction);
  return dot(neighbour, edgeNormal(piece)) >= 0 || dot(neighbour, direction) > 0;
}

/** Whether the corner of `piece` that is lowest along an edge's `normal` lies between the ends of that edge. */
function liesOver(piece: Piece, edge: Piece, normal: v128): bool {
  let lowest = piece.corner(0).point;
  for (let i = 1; i < piece.count; i++) {
    if (dot(sub(piece.corner(i).point, lowest), normal) < 0) lowest = piece.corner(i).point;
  }
  const along = edge.corner(0).along;
  return dot(sub(lowest, edge.corner(0).point), along) >= 0 && dot(sub(lowest, edge.corner(1).point), along) <= 0;
}

/** The current pair of `pairs`, posed at `time`, with its distance and normal. */
@unmanaged
export class ConservativeAdvancement extends ConvexDistance {
  time: f64;
  /** The true distance. `distance` is along the normal that `measure` may have replaced. */
  rawDistance: f64;
  /** A bound on the rounding error of a distance during the step. */
  error: f64;
  pairs: SweptPairs;
  a: Piece;
  b: Piece;
  /** Room for `a` and `b` at times after 0. */
  spareA: Piece;
  spareB: Piece;
  iterations: i32;
  /** Whether `measure` looks for a seam at any touch. If not, it does only where `distance` is negative. */
  seeksSeams: bool;
  /** Whether `measure` has found one. */
  isOnSeam: bool;
  /** Whether `distance` is measured to an edge's line beyond a bend of its outline, where that line is no surface. */
  isPastBend: bool;

  get isUndecided(): bool {
    return this.iterations >= MAX_ITERATIONS;
  }

  /** Whether an edge of a solid is touched from inside that solid. */
  get isFromWithin(): bool {
    return isInward(this.b, this.normal) || isInward(this.a, neg(this.normal));
  }

  /** @noinline */
  gapAlong(normal: v128): f64 {
    return separationAlong(this.a, this.b, normal);
  }

  /**
   * Prevents ghost collisions. An edge that is touched at an end where its outline goes on, or a solid's edge that is
   * touched just from behind, gets its face normal. `sign` is 1 for B's edge, and -1 for A's. @noinline
   */
  fixInternalNormal(edge: Piece, sign: f64): void {
    if (!edge.isEdge || this.rawDistance > this.error) return;
    const direction = times(this.normal, sign);
    const front = times(edgeNormal(edge), sign);
    const isStraight = abs(dot(front, adjacentEdge(edge, direction))) < COS_RIGHT;
    const isBehind = isInward(edge, direction) && this.gapAlong(front) > -this.error;
    if (!isBehind && tiltOverAdjacent(edge, direction) < (isStraight ? COS_RIGHT : COS_ALIGNED)) return;
    this.normal =
      edge.body.shape.isSolidOutline || this.gapAlong(front) >= this.gapAlong(neg(front)) ? front : neg(front);
    this.distance = this.gapAlong(this.normal);
    this.isPastBend = !isStraight && !liesOver(sign > 0 ? this.a : this.b, edge, times(this.normal, sign));
  }

  /** If a contact with this normal is on a seam, takes the surface's normal and distance. @noinline */
  useSeam(normal: v128, withOwnBody: bool): bool {
    const seams = this.pairs.seams;
    const motion = seams.isSwapped ? this.pairs.b : this.pairs.a;
    const centre = motion.pointAt(innerPoint(motion.body), this.time, cosSin(motion.spin * this.time));
    if (!seams.find(this.a, this.b, normal, centre, withOwnBody)) return false;
    this.normal = seams.normal;
    this.distance = this.gapAlong(this.normal);
    this.isPastBend = false;
    return true;
  }

  /** @noinline */
  measure(time: f64): f64 {
    const pairs = this.pairs;
    this.time = time;
    this.error = pairs.a.error + pairs.b.error;
    this.a = pairs.a.pieceAt(pairs.cursorA.piece, time, this.spareA);
    this.b = pairs.b.pieceAt(pairs.cursorB.piece, time, this.spareB);
    this.rawDistance = convexDistance(this.a, this.b, Infinity, this);
    const rawNormal = this.normal;
    this.isPastBend = this.isOnSeam = false;
    this.fixInternalNormal(this.a, -1);
    this.fixInternalNormal(this.b, 1);
    if (
      pairs.seams &&
      (this.seeksSeams ? this.rawDistance < pairs.margin + 32 * this.error : this.distance < -this.error)
    ) {
      // An edge that is met from inside its own body's surface is passed over in the same way.
      this.isOnSeam = this.useSeam(this.normal, false) || (this.seeksSeams && this.useSeam(rawNormal, true));
    }
    this.normal = noMinusZero(this.normal);
    return this.distance;
  }

  /**
   * Whether a character meets the free end of a one-way edge from the side, which must not slow it. From above, the
   * normal lies between the edge's, `front`, and `up`.
   */
  isAroundEnd(edge: Piece, front: v128): bool {
    const up = v128.load(this.pairs.up);
    const adjacent = adjacentEdge(edge, this.normal);
    const isEnd = abs(dot(adjacent, front)) < COS_RIGHT && dot(adjacent, this.normal) < 0;
    const facing = dot(this.normal, front) + COS_RIGHT;
    return isEnd && facing < 1 && lesser(facing, dot(this.normal, up) + COS_RIGHT) < greater(dot(up, front), 0.5);
  }

  /**
   * Whether a one-way edge lets the other piece through. `start` is the edge at time 0, and `sign` is 1 for B's edge,
   * -1 for A's. A piece that is up to `slack` behind the edge still counts as in front of it. @noinline
   */
  oneWayAllows(start: Piece, edge: Piece, sign: f64, slack: f64): bool {
    if (isZero(start.body.shape.oneWay)) return false;
    const front = times(edgeNormal(edge), sign * dot(start.blockingNormal, edgeNormal(start)));
    const facing = dot(this.normal, front);
    if (isZero(front) || facing < COS_OPPOSITE || this.rawDistance < -slack) return true;
    if (this.pairs.up && this.isAroundEnd(edge, front)) return true;
    // What is not wholly in front can still land on a corner, but not on an internal vertex.
    if (!(this.gapAlong(front) < -slack)) return false;
    return facing < COS_RIGHT || tiltOverAdjacent(edge, times(this.normal, sign)) > COS_RIGHT;
  }

  /** Whether the two go through each other here, because of a one-way edge. @noinline */
  passesOneWay(tolerance: f64): bool {
    const slack = 2 * tolerance + 32 * this.error;
    if (this.oneWayAllows(this.pairs.cursorB.piece, this.b, 1, slack)) return true;
    return this.oneWayAllows(this.pairs.cursorA.piece, this.a, -1, slack);
  }

  pivot(motion: RigidMotion): v128 {
    return add(motion.body.position, times(motion.velocity, this.time));
  }

  /**
   * For how long `piece` stays `minGap` above a supporting line of `base` that moves with `frame`, the motion of
   * `base`. With n the normal, d the offset of the pivots and r from pivot to corner, the corner's height is n·d + n·r.
   * Relative to n, r rotates at the difference of the spins, and |(n·d)''| ≤ spin² |d| + 2 |spin| |d'|. So each corner
   * stays above a parabola, whose first root is a safe step. @noinline
   */
  rotatingStep(piece: Piece, motion: RigidMotion, base: Piece, frame: RigidMotion, normal: v128, minGap: f64): f64 {
    const pivot = this.pivot(motion);
    const offset = sub(pivot, this.pivot(frame));
    const velocity = sub(motion.velocity, frame.velocity);
    const spin = frame.spin;
    const relativeSpin = motion.spin - spin;
    const speed = length(velocity);
    const height = minProjection(base, neg(normal), pivot) - piece.radius - minGap;
    const rate = dot(normal, velocity) - spin * cross(offset, normal);
    const acceleration = abs(spin) * (abs(spin) * (length(offset) + speed) + 2 * speed);
    let step = Infinity;
    for (let i = 0; i < piece.count; i++) {
      const arm = sub(piece.corner(i).point, pivot);
      const clearance = height + dot(arm, normal);
      if (!(clearance > 0)) return 0;
      const curve = -0.5 * (acceleration + relativeSpin * relativeSpin * length(arm));
      step = lesser(step, firstRoot(clearance, rate + relativeSpin * cross(arm, normal), curve));
    }
    return step;
  }

  /** A lower bound on `minProjection` under any rotation, from an origin that translates with the piece. @noinline */
  minOverRotation(piece: Piece, motion: RigidMotion, normal: v128, origin: v128): f64 {
    if (motion.spin === 0) return minProjection(piece, normal, origin);
    const pivot = this.pivot(motion);
    let arm: f64 = 0;
    for (let i = 0; i < piece.count; i++) arm = greater(arm, length(sub(piece.corner(i).point, pivot)));
    return dot(sub(pivot, origin), normal) - arm - piece.radius;
  }

  /** For how long the distance surely stays above `minGap`, by a fixed axis or one that rotates with A or B. @noinline */
  safeStep(normal: v128, minGap: f64): f64 {
    const a = this.pairs.a;
    const b = this.pairs.b;
    const origin = this.a.corner(0).point;
    const clearance =
      this.minOverRotation(this.a, a, normal, origin) + this.minOverRotation(this.b, b, neg(normal), origin) - minGap;
    const closing = dot(normal, sub(b.velocity, a.velocity));
    const fixedStep = clearance > 0 ? (closing > 0 ? clearance / closing : Infinity) : 0;
    if (a.spin === 0 && b.spin === 0) return fixedStep;
    const withB = this.rotatingStep(this.a, a, this.b, b, normal, minGap);
    return greater(greater(fixedStep, withB), this.rotatingStep(this.b, b, this.a, a, neg(normal), minGap));
  }

  /**
   * Advances from the last `measure`. Returns whether the distance comes to `target` + `tolerance` by `maxTime`.
   * Running out of iterations also returns true, here and in `penetrates`.
   */
  advanceTo(target: f64, tolerance: f64): bool {
    // Steps aim at `minGap`, and a hit is declared a little short of it, so that the iteration ends.
    const minGap = target + greater(this.error, 0.25 * tolerance);
    for (; this.rawDistance > target + greater(2 * this.error, tolerance) && !this.isUndecided; this.iterations++) {
      const time = this.time + this.safeStep(this.normal, minGap);
      if (time > this.pairs.maxTime) return false;
      this.measure(time);
    }
    return true;
  }

  /** Advances to the end of the step. Returns whether the distance falls to `target`, or thin pieces swap sides first. */
  penetrates(target: f64): bool {
    const longest = MAX_STEP_ROTATION / (abs(this.pairs.a.spin) + abs(this.pairs.b.spin));
    for (; !this.isUndecided; this.iterations++) {
      // A seam's normal may be a short face's, and less accurate than the one that `target` was measured along.
      const least = this.isOnSeam ? target - this.pairs.seams.error : target;
      if (!(this.distance > least + this.error)) break;
      if (this.time === 1) return false;
      const normal = this.normal;
      const gap = this.distance;
      this.measure(lesser(1, this.time + lesser(longest, this.safeStep(normal, least))));
      if (dot(normal, this.normal) < COS_OPPOSITE && this.gapAlong(normal) < gap - this.error) return true;
    }
    return true;
  }
}

/** @noinline */
export function takeConservativeAdvancement(pairs: SweptPairs): ConservativeAdvancement {
  const advancement = take<ConservativeAdvancement>();
  advancement.pairs = pairs;
  advancement.seeksSeams = false;
  advancement.spareA = takePiece();
  advancement.spareB = takePiece();
  return advancement;
}

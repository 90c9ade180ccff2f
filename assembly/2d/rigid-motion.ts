// The rigid motion of a 2D body over time 0 to 1, and the mid phase of CCD: the pairs of two moving bodies' convex
// pieces that may come within a margin, found by sweeping padded AABBs.
import { lesser } from "../math/scalar";
import { take } from "../memory/scratch";
import { Body, Bounds, boundBody, ROUNDING_ERROR } from "../shape-2d/shape";
import { add, cosSin, isZero, length, maxLane, rightOf, splat, sub, times, xOf, yOf } from "../shape-2d/vector";
import { BodyCursor, takeBodyCursor } from "./body-cursor";
import { Piece } from "./piece";
import { PieceCursor, takePieceCursor } from "./piece-cursor";
import { Seams, takeTargetSeams } from "./seams";

/** `rotation` is a cosine and a sine. */
function rotated(vector: v128, rotation: v128): v128 {
  return sub(times(vector, xOf(rotation)), times(rightOf(vector), yOf(rotation)));
}

/** The distance from a point to the farthest corner of an AABB. */
function farthest(aabb: Bounds, point: v128): f64 {
  return length(f64x2.pmax(sub(aabb.high, point), sub(point, aabb.low)));
}

/** A body that rotates about its position, which moves on a line. The bounds are its AABB at the start. */
@unmanaged
export class RigidMotion extends Bounds {
  velocity: v128;
  /** The angular velocity, in radians per step. */
  spin: f64;
  /** A bound on the distance of its points from the position. */
  radius: f64;
  /** A bound on a point's rounding error: from posing it, from moving it, and from the last bit of the angle. */
  error: f64;
  body: Body;

  /** Sets the body, and the bounds that depend on it. The velocity and the spin stay. @noinline */
  setBody(body: Body): void {
    this.body = body;
    this.radius = farthest(boundBody(body, this), body.position);
    const angles = this.spin === 0 ? 0 : abs(this.spin) + abs(body.angle);
    // The position itself is only ever added to, a few times, so an eighth of ROUNDING_ERROR covers it.
    // `coordinateBound` includes it in full, so 7/8 is taken off.
    const size = body.coordinateBound() - 0.875 * maxLane(f64x2.abs(body.position));
    this.error = ROUNDING_ERROR * (size + maxLane(f64x2.abs(this.velocity)) + this.radius * angles);
  }

  /** Bounds how far a point `offset` from the position rotates by `time`. A chord is at most its arc, or a diameter. */
  rotationBound(offset: f64, time: f64): f64 {
    return lesser(2, abs(this.spin) * time) * lesser(offset, this.radius);
  }

  /** Writes an AABB that holds the body and a margin throughout the step, if it moves at `velocity`. @noinline */
  writeMovingAabb(margin: f64, out: Bounds): void {
    const pad = splat(margin + 32 * this.error + this.rotationBound(Infinity, 1));
    out.low = sub(this.low, pad);
    out.high = add(this.high, pad);
  }

  /** A point, given at time 0, as it is at `time`, by when the body has turned by `rotation`. */
  pointAt(point: v128, time: f64, rotation: v128): v128 {
    const offset = sub(point, this.body.position);
    return add(point, add(times(this.velocity, time), sub(rotated(offset, rotation), offset)));
  }

  /** A piece, given at time 0, as it is at `time`. That is `out`, or `piece` itself if it has not moved. @noinline */
  pieceAt(piece: Piece, time: f64, out: Piece): Piece {
    if (time === 0 || (this.spin === 0 && isZero(this.velocity))) return piece;
    const rotation = cosSin(this.spin * time);
    out.start(piece.body).count = piece.count;
    out.before = rotated(piece.before, rotation);
    out.after = rotated(piece.after, rotation);
    for (let i = 0; i < piece.count; i++) {
      const from = piece.corner(i);
      const to = out.corner(i);
      to.point = this.pointAt(from.point, time, rotation);
      to.along = rotated(from.along, rotation);
      to.outward = rotated(from.outward, rotation);
      to.length = from.length;
      to.part = from.part;
    }
    return out;
  }
}

/** Call `setBody` before using its bounds. @noinline */
export function takeRigidMotion(start: Body, end: Body): RigidMotion {
  const motion = take<RigidMotion>();
  // The body of a world has no pose.
  const isStatic = start === end;
  motion.velocity = isStatic ? splat(0) : sub(end.position, start.position);
  // Rotation does not change a circle.
  motion.spin = isStatic || (start.shape.isConvex && start.shape.count === 1) ? 0 : end.angle - start.angle;
  return motion;
}

/** Iterates over the pairs of pieces that may come within `margin` by `maxTime`. They are yielded as at time 0. */
@unmanaged
export class SweptPairs {
  a: RigidMotion;
  /** Its body is the current one of `target`, which may be a world. */
  b: RigidMotion;
  target: Body;
  seams: Seams;
  /** If A is a character, the address of its upward unit vector. Otherwise 0. */
  up: usize;
  margin: f64;
  /** The query lowers it as it finds impacts. */
  maxTime: f64;
  bodies: BodyCursor;
  cursorA: PieceCursor;
  cursorB: PieceCursor;

  /**
   * Starts a cursor over the pieces of the body of motion `own` that something in `aabb` may reach. `aabb` moves with
   * `other`, the motion of the other body. @noinline
   */
  startCursor(cursor: PieceCursor, own: RigidMotion, aabb: Bounds, other: RigidMotion): void {
    const time = this.maxTime;
    cursor.velocity = sub(other.velocity, own.velocity);
    let pad =
      this.margin + 16 * (own.error + other.error) + other.rotationBound(farthest(aabb, other.body.position), time);
    // Only points that are no farther from their body's position than the AABB gets can touch it, which bounds their
    // rotation.
    pad += own.rotationBound(farthest(aabb, own.body.position) + 2 * pad + length(cursor.velocity) * time, time);
    cursor.start(own.body, sub(aabb.low, splat(pad)), add(aabb.high, splat(pad)), 0);
  }

  /** A cursor's bound is a time, or without a velocity, a distance. @noinline */
  nextPiece(cursor: PieceCursor): bool {
    cursor.bound = isZero(cursor.velocity) ? 0 : this.maxTime;
    return cursor.next();
  }

  /** @noinline */
  next(): bool {
    while (!this.b.body || !this.nextPiece(this.cursorB)) {
      while (!this.b.body || !this.nextPiece(this.cursorA)) {
        this.bodies.bound = this.maxTime;
        if (!this.bodies.next()) return false;
        this.b.setBody(this.bodies.body);
        this.startCursor(this.cursorA, this.a, this.b, this.b);
      }
      this.startCursor(this.cursorB, this.b, this.cursorA.piece, this.a);
    }
    return true;
  }
}

/** B may be a world, which is static. @noinline */
export function takeSweptPairs(startA: Body, endA: Body, startB: Body, endB: Body, margin: f64): SweptPairs {
  const pairs = take<SweptPairs>();
  const a = takeRigidMotion(startA, endA);
  const bodies = takeBodyCursor(startB);
  a.setBody(startA);
  pairs.a = a;
  pairs.b = takeRigidMotion(startB, endB);
  pairs.b.body = changetype<Body>(0);
  pairs.target = startB;
  pairs.seams = takeTargetSeams(startB);
  pairs.up = 0;
  pairs.margin = margin;
  pairs.maxTime = 1;
  pairs.bodies = bodies;
  pairs.cursorA = takePieceCursor();
  pairs.cursorB = takePieceCursor();
  a.writeMovingAabb(margin, bodies);
  bodies.velocity = a.velocity;
  bodies.bound = 1;
  bodies.start();
  return pairs;
}

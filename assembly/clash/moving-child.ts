// One side of a pair in `timeOfClash`: a child (a body that has no parts) under a rigid motion. It is seen both as a
// whole, by its signed distance, and one convex piece at a time. A convex child is its own only piece. Those of a mesh
// are the triangles of its boundary, with the caps that span its holes (mesh-boundary.ts).
import { takeMeshInstance } from "../bvh/mesh-instance";
import { MovingPiece, takeMovingPiece } from "../convex/moving-piece";
import { RigidMotion } from "../math/rigid-motion";
import { greater } from "../math/scalar";
import { minus, plus, plusScaled, Vec3, vector } from "../math/vector";
import { take } from "../memory/scratch";
import { takeMovingMesh } from "../mesh/moving-mesh";
import { ToiOperand, takeToiOperand } from "../mesh-ccd/rigid-traversal";
import { OrderedPair } from "../narrowphase/ordered-pair";
import { Body } from "../shape/shape";
import { capCountOf, loadCap, takeExposed } from "./mesh-boundary";
import { loadBounds } from "./overlap-bound";
import { SignedDistance, takeSignedDistance } from "./signed-distance";

/** A corner counts among the furthest if it is within this many of the probe's lengths of the furthest. */
const LEVEL_CORNERS: f64 = 1.5;

@unmanaged
export class MovingChild {
  /** The whole child, at time 0. */
  surface: SignedDistance;
  /** The piece that is loaded. */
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

  /** Where a point of the child at time 0 is at `time`. @noinline */
  carry(point: Vec3, time: f64): Vec3 {
    const motion = this.moving.motion;
    return plus(motion.pivot, motion.offsetAt(minus(point, motion.pivot), time)).addScaled(motion.velocity, time);
  }

  /** The inverse of `carry`, but for the motion's distortion. @noinline */
  carryBack(point: Vec3, time: f64): Vec3 {
    const motion = this.moving.motion;
    return plus(motion.pivot, motion.offsetAt(minus(point, motion.pivot).addScaled(motion.velocity, -time), -time));
  }

  /**
   * The whole child's signed distance at `length` beyond the triangle's corners that lie furthest along a direction.
   */
  probe(direction: Vec3, time: f64, length: f64): f64 {
    // Any plane that touches a convex child supports it.
    if (!this.isMesh) return length;
    const corners = this.operand.mesh.corners;
    const outward = this.moving.motion.offsetAt(direction, -time);
    const sum = vector(0, 0, 0);
    let top: f64 = 0;
    let count: f64 = 0;
    for (let k: u32 = 1; k < 3; k++) top = greater(top, outward.dot(minus(corners.corner(k), corners.a)));
    for (let k: u32 = 0; k < 3; k++) {
      const offset = minus(corners.corner(k), corners.a);
      if (outward.dot(offset) < top - LEVEL_CORNERS * abs(length)) continue;
      sum.addScaled(offset, 1);
      count++;
    }
    // Their middle, since a corner may be where a wall meets a floor.
    return this.surface.measure(plusScaled(corners.a, sum, 1 / count).addScaled(outward, length));
  }
}

/** `travel` bounds the motion of A, which the box that stands in for a half-space must span. */
export function takeMovingChild(body: Body, motion: RigidMotion, pair: OrderedPair, travel: f64): MovingChild {
  const child = take<MovingChild>();
  child.surface = takeSignedDistance(body);
  child.moving = takeMovingPiece();
  child.moving.motion = motion;
  child.operand = takeToiOperand(child.moving);
  child.inradius = 0;
  child.isMesh = body.shape.isElementSet;
  if (child.isMesh) {
    const exposed = takeExposed(takeMeshInstance(body));
    child.operand.forMesh(takeMovingMesh(exposed, exposed, motion, pair.origin));
  } else {
    child.inradius = pair.loadPiece(body, travel, child.moving.piece).inradius();
    child.moving.setMotion(motion, pair.origin);
  }
  return child;
}

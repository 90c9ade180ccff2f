// A convex shape or a half-space at a pose, prepared for ray casts and point queries. Their points are given as offsets
// from its `origin`. Closed forms work in its `frame`, the basis in which it is axis-aligned. The other cases use GJK.
// A convex shape is a core grown by `radius`.
import { Matrix, takeMatrix } from "../math/matrix";
import { greater, maxAbs, ROUNDOFF } from "../math/scalar";
import { Vec3, vector } from "../math/vector";
import {
  BODY_SHAPE,
  KIND_BOX,
  KIND_CAPSULE,
  KIND_CONE,
  KIND_HALF_SPACE,
  KIND_HULL,
  KIND_SPHERE,
} from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body, takeBody } from "../shape/shape";
import { Solid } from "../shape/solid";
import { heightAbove, Piece, takePiece, xyOf } from "./piece";

/**
 * A point touches a surface if its distance is within this fraction of the terms that make it up. With u = ROUNDOFF,
 * the frame has 3u, its inverse 6u more, an offset and its mapping 4u, and the size 3u.
 */
export const SURFACE_ERROR: f64 = 16 * ROUNDOFF;
/** Skew is the largest entry of |FᵀF - I|, for the frame F. Rounding leaves up to this much in a rotation. */
const ROUNDING_SKEW: f64 = 32 * ROUNDOFF;
/** Up to this skew, inverting a frame loses less than a bit. */
const MAX_SKEW: f64 = 0.125;

@unmanaged
export class PosedSolid {
  body: Body;
  /** The shape's KIND, except that a sphere counts as a capsule, and a strongly sheared shape as a hull. */
  kind: i32;
  /** The pose's linear part, with columns of about unit length, and its inverse, which a capsule does not need. */
  frame: Matrix;
  inverse: Matrix;
  /** Whether the frame keeps lengths, to rounding. */
  isRigid: bool;
  /** The core's half sizes in the frame. */
  size: Vec3;
  radius: f64;
  /** No point is further than this from the origin. */
  boundingRadius: f64;
  // A half-space is the offsets x with normal·x ≤ level. For a cone, `normal` is its side's normal at +x, in the frame.
  normal: Vec3;
  level: f64;
  /** For GJK. */
  piece: Piece;

  get origin(): Vec3 {
    return this.body.pose.translation;
  }

  /** Returns at once if the shape and the pose are those of the last call. */
  set(body: Body): PosedSolid {
    const last = this.body;
    const pose = body.pose;
    if (body.shape === last.shape && pose.translation.equals(this.origin) && pose.hasLinearPartOf(last.pose)) {
      return this;
    }
    const mark = scratchMark();
    const solid = changetype<Solid>(last.copy(body).shape);
    this.kind = solid.kind === KIND_SPHERE ? KIND_CAPSULE : solid.kind;
    if (this.kind === KIND_HALF_SPACE) {
      this.level = -heightAbove(body, this.origin, vector(0, 0, 0), this.normal);
      this.boundingRadius = Infinity;
    } else {
      if (this.kind !== KIND_HULL) this.setFrame(solid, pose);
      this.radius = this.piece.setSolid(body, this.origin).radius;
      // No vector is longer than √3 times its largest coordinate.
      this.boundingRadius = 1.75 * this.piece.coordinateBoundUnder(this.piece.pose) + this.radius;
    }
    rewind(mark);
    return this;
  }

  setFrame(solid: Solid, pose: Matrix): void {
    const frame = this.frame;
    let length: f64 = 0;
    for (let place: u32 = 0; place < 3; place++) {
      // In the order y, x, z. x and z are divided by the same length, so that a circle about y stays a circle.
      const axis = place ^ u32(place < 2);
      const from = pose.column(axis);
      if (axis < 2 || this.kind === KIND_BOX) length = sqrt(from.dot(from));
      v128.store(changetype<usize>(frame.column(axis)), f64x2.div(xyOf(from), f64x2.splat(length)));
      frame.column(axis).z = from.z / length;
      this.size.setAt(axis, solid.size.at(axis) * length);
    }
    const x = frame.column(0);
    const y = frame.column(1);
    const z = frame.column(2);
    const skew = greater(maxAbs(x.dot(x) - 1, y.dot(y) - 1, z.dot(z) - 1), maxAbs(x.dot(y), x.dot(z), y.dot(z)));
    if (this.kind === KIND_CONE) this.normal.set(2 * this.size.y, this.size.x, 0).normalize();
    this.isRigid = skew <= ROUNDING_SKEW;
    if (skew > MAX_SKEW) this.kind = KIND_HULL;
    else if (this.kind !== KIND_CAPSULE) this.inverse.setInverse(frame, 1);
  }

  /** The unit axis of a capsule, a cylinder or a cone. */
  get axis(): Vec3 {
    return this.frame.column(1);
  }

  toFrame(offset: Vec3): Vec3 {
    return this.inverse.transformVector(offset);
  }

  fromFrame(x: f64, y: f64, z: f64): Vec3 {
    return this.frame.transformPoint(vector(x, y, z));
  }

  /** The rounding error of one coordinate of `toFrame`. It is per axis, so a thin axis-aligned box keeps its digits. */
  axisError(axis: u32, offset: Vec3): f64 {
    return SURFACE_ERROR * this.inverse.absRowDot(axis, abs(offset.x), abs(offset.y), abs(offset.z));
  }

  /** The rounding error of a half-space's `normal·offset`. */
  planeError(offset: Vec3): f64 {
    const normal = this.normal;
    return SURFACE_ERROR * (abs(normal.x * offset.x) + abs(normal.y * offset.y) + abs(normal.z * offset.z));
  }
}

export function takePosedSolid(): PosedSolid {
  const solid = take<PosedSolid>();
  solid.body = takeBody();
  // No body has this shape, so the first `set` finds nothing to reuse.
  store<usize>(changetype<usize>(solid.body), 0, BODY_SHAPE);
  solid.frame = takeMatrix();
  solid.frame.translation.set(0, 0, 0);
  solid.inverse = takeMatrix();
  solid.size = take<Vec3>();
  solid.normal = take<Vec3>();
  solid.piece = takePiece();
  return solid;
}

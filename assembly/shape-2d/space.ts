// What the import `#space` is in 2D (in 3D it is shape/space.ts): the AABB, body and pose that scene/ is compiled for.
import { Body, Bounds, boundBody } from "./shape";
import { add, isSame, maxLane, splat, sub, vec, xOf, yOf } from "./vector";

export { BODY_BYTES, KIND_WORLD as KIND_COMPOSITE } from "./layout";
export { Body } from "./shape";

@unmanaged
export class Aabb extends Bounds {
  /** No 2D shape is unbounded. @inline */
  get isUnbounded(): bool {
    return false;
  }

  /** The dynamic tree's cost of a node. Unlike the area, it is not 0 for a flat AABB. */
  get cost(): f64 {
    const sides = sub(this.high, this.low);
    const halfPerimeter = xOf(sides) + yOf(sides);
    return halfPerimeter * halfPerimeter;
  }

  setAround(body: Body): Aabb {
    boundBody(body, this);
    return this;
  }

  grow(margin: f64): Aabb {
    this.low = sub(this.low, splat(margin));
    this.high = add(this.high, splat(margin));
    return this;
  }

  setUnion(a: Aabb, b: Aabb): Aabb {
    this.low = f64x2.pmin(a.low, b.low);
    this.high = f64x2.pmax(a.high, b.high);
    return this;
  }
}

/** The fields that a world's record shares with a shape's record. */
@unmanaged
export class Shape extends Aabb {
  kind: i32;
}

/** A pose of `setPoseBatch` or `predict`, which leave a body's scale as it is. The angle is in radians. */
@unmanaged
export class Pose {
  x: f64;
  y: f64;
  angle: f64;

  /** @inline */
  get position(): v128 {
    return vec(this.x, this.y);
  }
}
export const POSE_BYTES: u32 = 24;
export const BODY_ID: usize = offsetof<Body>("id");
export const BODY_SHAPE: usize = offsetof<Body>("shape");
export const BODY_GROUP: usize = offsetof<Body>("group");

/** A bound on the coordinates that a body would have at another position, whatever its angle. */
export function coordinateBoundAt(body: Body, pose: Pose): f64 {
  const farthest = f64x2.pmax(f64x2.abs(body.shape.low), f64x2.abs(body.shape.high));
  const extents = f64x2.mul(farthest, f64x2.abs(body.scale));
  return xOf(extents) + yOf(extents) + maxLane(f64x2.abs(pose.position));
}

/** Sets the pose. Returns a bound on the distance moved: just 0 or Infinity, since a 2D pair is cheap to retest. */
export function moveBody(body: Body, pose: Pose): f64 {
  if (pose.angle !== body.angle) body.setPose(pose.position, pose.angle);
  else if (isSame(pose.position, body.position)) return 0;
  body.position = pose.position;
  return Infinity;
}

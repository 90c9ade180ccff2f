// `Shape`, the header that the records of all shapes start with, and `Body`, a shape at a pose.

import { Bounds } from "../math/bounds";
import { Matrix } from "../math/matrix";
import { greater } from "../math/scalar";
import { plus, times, Vec3 } from "../math/vector";
import * as layout from "../memory/records";
import { takeBytes } from "../memory/scratch";

/** A shape's record starts with its local AABB, in which an unbounded side is at ±UNBOUNDED. */
@unmanaged
export class Shape extends Bounds {
  /** One of the KIND codes. Each code is in one of the three classes that the next getters test for. */
  kind: i32;

  /** A `Solid`: one convex piece, or a half-space. @inline */
  get isConvex(): bool {
    return this.kind < layout.KIND_ELEMENT_SET;
  }

  /** An `ElementSet`: many small convex pieces under a BVH, such as a mesh's triangles. @inline */
  get isElementSet(): bool {
    return this.kind === layout.KIND_ELEMENT_SET;
  }

  /** A `Composite`: bodies under a dynamic tree. @inline */
  get isComposite(): bool {
    return this.kind === layout.KIND_COMPOSITE;
  }

  /** The largest magnitude of a coordinate on one axis. @inline */
  extent(axis: u32): f64 {
    return greater(abs(this.min.at(axis)), abs(this.max.at(axis)));
  }

  /** As `extent`, but 0 for an unbounded axis. */
  finiteExtent(axis: u32): f64 {
    return this.extent(axis) < layout.UNBOUNDED ? this.extent(axis) : 0;
  }
}

/** A shape at a pose. The bindings write this record, and a composite (a compound or a world) keeps one per child. */
@unmanaged
export class Body {
  get pose(): Matrix {
    return changetype<Matrix>(this);
  }

  get shape(): Shape {
    return load<Shape>(changetype<usize>(this), layout.BODY_SHAPE);
  }

  /** Its number in a compound, or -1. */
  get part(): i32 {
    return load<i32>(changetype<usize>(this), layout.BODY_PART);
  }

  /** Its number in a world, or -1. */
  get id(): i32 {
    return load<i32>(changetype<usize>(this), layout.BODY_ID);
  }

  /** The bits by which a query's mask picks it from a composite. */
  get group(): u32 {
    return load<u32>(changetype<usize>(this), layout.BODY_GROUP);
  }

  /** Sets this to a child of a composite, posed in the world. */
  compose(parent: Body, child: Body): Body {
    const origin = child.pose.translation;
    const pose = parent.pose;
    this.pose.setProduct(pose, child.pose, 1);
    for (let axis: u32 = 0; axis < 3; axis++) {
      this.pose.translation.setAt(axis, pose.pointCoordinate(axis, origin.x, origin.y, origin.z));
    }
    store<Shape>(changetype<usize>(this), child.shape, layout.BODY_SHAPE);
    store<i32>(changetype<usize>(this), max(parent.part, child.part), layout.BODY_PART);
    store<i32>(changetype<usize>(this), max(parent.id, child.id), layout.BODY_ID);
    return this;
  }

  /** `memory.copy` is a call out of WebAssembly, which costs more than this loop. */
  copy(from: Body): Body {
    for (let at: u32 = 0; at < u32(layout.BODY_BYTES); at += 16)
      v128.store(changetype<usize>(this) + at, v128.load(changetype<usize>(from) + at));
    return this;
  }

  /** Whether it is the same shape as another body, at the same pose. */
  coincidesWith(other: Body): bool {
    const pose = this.pose;
    return (
      this.shape === other.shape && pose.hasLinearPartOf(other.pose) && pose.translation.equals(other.pose.translation)
    );
  }

  /** Ties between bodies go to the lowest id, and then to the lowest part. */
  get rank(): u64 {
    return (u64(u32(this.id + 1)) << 32) | u64(u32(this.part + 1));
  }
}

export function takeBody(): Body {
  return changetype<Body>(takeBytes(layout.BODY_BYTES));
}

/** @noinline */
export function takeBodyAtOrigin(shape: Shape): Body {
  const address = takeBytes(layout.BODY_BYTES);
  for (let at: u32 = 0; at < u32(layout.BODY_BYTES); at += 16) v128.store(address + at, i32x4.splat(0));
  for (let axis: u32 = 0; axis < 3; axis++) changetype<Matrix>(address).column(axis).setAt(axis, 1);
  store<Shape>(address, shape, layout.BODY_SHAPE);
  store<i32>(address, -1, layout.BODY_PART);
  store<i32>(address, -1, layout.BODY_ID);
  return changetype<Body>(address);
}

export function posedCoordinateBound(shape: Shape, pose: Matrix): f64 {
  const linearBound = pose.coordinateBound(shape.finiteExtent(0), shape.finiteExtent(1), shape.finiteExtent(2));
  return linearBound + pose.translation.maxAbs();
}

/** A bound on the body's coordinates in the world, leaving out unbounded axes. */
export function coordinateBoundOf(body: Body): f64 {
  return posedCoordinateBound(body.shape, body.pose);
}

/** The centre of the bounds, in the world. */
export function posedCentre(shape: Shape, pose: Matrix): Vec3 {
  return pose.transformPoint(times(plus(shape.min, shape.max), 0.5));
}

/** The length in the world of the longest side of the bounds. @noinline */
export function posedSize(shape: Shape, pose: Matrix): f64 {
  let size: f64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) {
    size = greater(size, (shape.max.at(axis) - shape.min.at(axis)) * pose.column(axis).length());
  }
  return size;
}

export function centreOfBody(body: Body): Vec3 {
  return posedCentre(body.shape, body.pose);
}

export function sizeOfBody(body: Body): f64 {
  return posedSize(body.shape, body.pose);
}

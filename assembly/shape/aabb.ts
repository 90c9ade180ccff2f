// AABBs in f64, for the dynamic trees over a compound's parts and a world's bodies.
import { Bounds } from "../math/bounds";
import { add2, high2, low2, min2, mul2, swapHalves } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { greater, lesser } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { ELEMENT_SET_RADIUS, UNBOUNDED } from "../memory/records";
import { Body } from "./shape";

/** 2^-48, or 32 f64 roundoffs. It covers the rounding by which two poses applied in turn differ from their product. */
const POSING_ERROR: f64 = 3.552713678800501e-15;
/** A radius may exceed the posed bounds by this fraction: poses, a compound's too, scale only nearly uniformly. */
const SCALE_ERROR: f64 = 4e-5;

/** (-min, max) on an axis, so that both sides grow upwards. An unbounded one is Infinity. @inline */
function sidesOf(aabb: Aabb, axis: u32): v128 {
  const sides = f64x2(-aabb.min.at(axis), aabb.max.at(axis));
  return v128.bitselect(sides, f64x2.splat(Infinity), f64x2.lt(f64x2.abs(sides), f64x2.splat(UNBOUNDED)));
}

/** @inline */
function padded(sides: v128, errors: v128): v128 {
  return add2(sides, mul2(errors, f64x2.abs(sides)));
}

/** A negative factor swaps the sides. A rotation's signs are unpredictable, so that takes no branch. @inline */
function addScaledSides(sum: v128, sides: v128, factor: f64, errors: v128): v128 {
  if (factor === 0) return sum;
  const factors = f64x2.splat(factor);
  const ordered = v128.bitselect(swapHalves(sides), sides, f64x2.lt(factors, f64x2.splat(0)));
  return add2(sum, padded(mul2(f64x2.abs(factors), ordered), errors));
}

@unmanaged
export class Aabb extends Bounds {
  get isUnbounded(): bool {
    return greater(this.min.maxAbs(), this.max.maxAbs()) >= UNBOUNDED;
  }

  /** The tree's cost metric: the squared sum of the sides. Unlike the surface area, it is not 0 for a line. */
  get cost(): f64 {
    const sum = this.maxX - this.minX + (this.maxY - this.minY) + (this.maxZ - this.minZ);
    return sum * sum;
  }

  set(min: Vec3, max: Vec3): Aabb {
    this.min.copy(min);
    this.max.copy(max);
    return this;
  }

  /** Bounds `aabb` (not `this`) under a pose, padded by the relative `error`. An unbounded side stays at ±UNBOUNDED. */
  setPosed(aabb: Aabb, pose: Matrix, error: f64 = POSING_ERROR): Aabb {
    const x = sidesOf(aabb, 0);
    const y = sidesOf(aabb, 1);
    const z = sidesOf(aabb, 2);
    const errors = f64x2.splat(error);
    for (let row: u32 = 0; row < 3; row++) {
      let sides = padded(f64x2(-pose.at(row, 3), pose.at(row, 3)), errors);
      sides = addScaledSides(sides, x, pose.at(row, 0), errors);
      sides = addScaledSides(sides, y, pose.at(row, 1), errors);
      sides = min2(f64x2.splat(UNBOUNDED), addScaledSides(sides, z, pose.at(row, 2), errors));
      this.min.setAt(row, 0 - low2(sides));
      this.max.setAt(row, high2(sides));
    }
    return this;
  }

  /** A conservative AABB of a body in the world. */
  setAround(body: Body): Aabb {
    this.setPosed(changetype<Aabb>(body.shape), body.pose);
    const shape = body.shape;
    if (shape.isElementSet && load<f64>(changetype<usize>(shape), ELEMENT_SET_RADIUS) === 0) return this;
    const half = greater(greater(this.maxX - this.minX, this.maxY - this.minY), this.maxZ - this.minZ) / 2;
    return this.grow(half < UNBOUNDED / 4 ? SCALE_ERROR * half : 0);
  }

  /** @noinline */
  grow(margin: f64): Aabb {
    this.min.set(this.minX - margin, this.minY - margin, this.minZ - margin);
    this.max.set(this.maxX + margin, this.maxY + margin, this.maxZ + margin);
    return this;
  }

  /** @noinline */
  setUnion(a: Aabb, b: Aabb): Aabb {
    this.min.set(lesser(a.minX, b.minX), lesser(a.minY, b.minY), lesser(a.minZ, b.minZ));
    this.max.set(greater(a.maxX, b.maxX), greater(a.maxY, b.maxY), greater(a.maxZ, b.maxZ));
    return this;
  }
}

// AABBs in f64, for the dynamic trees over a compound's parts and a world's bodies.
import { Bounds } from "../math/bounds";
import { Matrix } from "../math/matrix";
import { greater, lesser } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { ELEMENT_SET_RADIUS, UNBOUNDED } from "../memory/records";
import { Body } from "./shape";

/** 2^-48, or 32 f64 roundoffs. It covers the rounding by which two poses applied in turn differ from their product. */
const POSING_ERROR: f64 = 3.552713678800501e-15;
/** A radius may exceed the posed bounds by this fraction: poses, a compound's too, scale only nearly uniformly. */
const SCALE_ERROR: f64 = 4e-5;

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
    for (let row: u32 = 0; row < 3; row++) {
      let low = pose.at(row, 3) - error * abs(pose.at(row, 3));
      let high = pose.at(row, 3) + error * abs(pose.at(row, 3));
      for (let column: u32 = 0; column < 3; column++) {
        const factor = pose.at(row, column);
        if (factor === 0) continue;
        const lowest = (factor > 0 ? aabb.min : aabb.max).at(column);
        const highest = (factor > 0 ? aabb.max : aabb.min).at(column);
        low += abs(lowest) < UNBOUNDED ? factor * lowest - error * abs(factor * lowest) : -Infinity;
        high += abs(highest) < UNBOUNDED ? factor * highest + error * abs(factor * highest) : Infinity;
      }
      this.min.setAt(row, greater(-UNBOUNDED, low));
      this.max.setAt(row, lesser(UNBOUNDED, high));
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

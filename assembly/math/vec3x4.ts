// Four f32 vectors as a structure of arrays: a row of x, a row of y and a row of z, with one vector in each SIMD lane.
import { take } from "../memory/scratch";
import { add4, dot4, max4, mul4, sub4 } from "./lanes";
import { Vec3 } from "./vector";

/** Keeps a squared length out of the denormals. Callers scale their data to about 1, so this is relative. */
export const MIN_SQUARE: f32 = 1e-30;

@unmanaged
export class Vec3x4 {
  x: v128;
  y: v128;
  z: v128;

  /** @inline */
  set(x: v128, y: v128, z: v128): Vec3x4 {
    this.x = x;
    this.y = y;
    this.z = z;
    return this;
  }

  /** @inline */
  row(axis: u32): v128 {
    return v128.load(changetype<usize>(this) + axis * sizeof<v128>());
  }

  /** @inline */
  setRow(axis: u32, row: v128): void {
    v128.store(changetype<usize>(this) + axis * sizeof<v128>(), row);
  }

  /** @inline */
  copy(from: Vec3x4): Vec3x4 {
    return this.set(from.x, from.y, from.z);
  }

  /** One vector, rounded, in every lane. */
  splat(vector: Vec3): Vec3x4 {
    return this.set(f32x4.splat(f32(vector.x)), f32x4.splat(f32(vector.y)), f32x4.splat(f32(vector.z)));
  }

  /** @inline */
  setDifference(head: Vec3x4, tail: Vec3x4): Vec3x4 {
    return this.set(sub4(head.x, tail.x), sub4(head.y, tail.y), sub4(head.z, tail.z));
  }

  /** @inline */
  subtract(x: v128, y: v128, z: v128): void {
    this.set(sub4(this.x, x), sub4(this.y, y), sub4(this.z, z));
  }

  /** start + time * direction. @inline */
  setAlong(start: Vec3x4, direction: Vec3x4, time: v128): Vec3x4 {
    const x = add4(start.x, mul4(time, direction.x));
    return this.set(x, add4(start.y, mul4(time, direction.y)), add4(start.z, mul4(time, direction.z)));
  }

  /** @inline */
  setCross(a: Vec3x4, b: Vec3x4): Vec3x4 {
    const x = sub4(mul4(a.y, b.z), mul4(a.z, b.y));
    return this.set(x, sub4(mul4(a.z, b.x), mul4(a.x, b.z)), sub4(mul4(a.x, b.y), mul4(a.y, b.x)));
  }

  /** Copies the lanes of `other` in which `mask` is set. @inline */
  copyWhere(mask: v128, other: Vec3x4): void {
    const x = v128.bitselect(other.x, this.x, mask);
    this.set(x, v128.bitselect(other.y, this.y, mask), v128.bitselect(other.z, this.z, mask));
  }

  /** @inline */
  scale(factor: v128): Vec3x4 {
    return this.set(mul4(this.x, factor), mul4(this.y, factor), mul4(this.z, factor));
  }

  /** @inline */
  dot(other: Vec3x4): v128 {
    return dot4(this.x, this.y, this.z, other.x, other.y, other.z);
  }

  /** Negates the vectors whose dot product with `other` is negative. @inline */
  flipTowards(other: Vec3x4): Vec3x4 {
    const agreement = this.dot(other);
    // x XOR |x| leaves just the sign bit of x.
    const signs = v128.xor(agreement, f32x4.abs(agreement));
    return this.set(v128.xor(this.x, signs), v128.xor(this.y, signs), v128.xor(this.z, signs));
  }

  /** At least √MIN_SQUARE, and never below the true lengths by more than 4 × 2^-24, relative. @inline */
  lengths(): v128 {
    return f32x4.sqrt(max4(f32x4.splat(MIN_SQUARE), this.dot(this)));
  }

  /** A vector whose squared length is under MIN_SQUARE comes out shorter than 1. @inline */
  normalize(): Vec3x4 {
    return this.scale(f32x4.div(f32x4.splat(1), this.lengths()));
  }
}

export function vec3x4At(address: usize): Vec3x4 {
  return changetype<Vec3x4>(address);
}

/** @inline */
export function takeVec3x4(): Vec3x4 {
  return take<Vec3x4>();
}

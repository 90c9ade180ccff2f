// Vectors and triangles, as views of packed f64. Methods of Vec3 work in place. A function that returns a new vector
// takes it from the scratch stack, for the caller to rewind. Hot paths use locals, which are 2 to 3 times as fast.
import { rewind, scratchMark, take } from "../memory/scratch";
import { clampToUnit, dot, greater, lengthSquared, maxAbs, unitScale } from "./scalar";

export const VEC3_BYTES: u32 = 24;
export const TRIANGLE_BYTES: u32 = 72;
/** Above this, what a squared length loses to underflow is far below its rounding, so it needs no scaling. */
const MIN_SAFE_SQUARE: f64 = 1e-250;

@unmanaged
export class Vec3 {
  x: f64;
  y: f64;
  z: f64;

  at(axis: u32): f64 {
    return load<f64>(changetype<usize>(this) + axis * sizeof<f64>());
  }

  setAt(axis: u32, value: f64): void {
    store<f64>(changetype<usize>(this) + axis * sizeof<f64>(), value);
  }

  /** @inline */
  set(x: f64, y: f64, z: f64): Vec3 {
    this.x = x;
    this.y = y;
    this.z = z;
    return this;
  }

  /** @inline */
  copy(from: Vec3): Vec3 {
    return this.set(from.x, from.y, from.z);
  }

  /** @inline */
  setScaled(from: Vec3, factor: f64): Vec3 {
    return this.set(factor * from.x, factor * from.y, factor * from.z);
  }

  /** Sets this to scale × (head - tail). @inline */
  setDifference(head: Vec3, tail: Vec3, scale: f64 = 1): Vec3 {
    return this.set(scale * (head.x - tail.x), scale * (head.y - tail.y), scale * (head.z - tail.z));
  }

  /** @inline */
  addScaled(other: Vec3, factor: f64): Vec3 {
    return this.set(this.x + factor * other.x, this.y + factor * other.y, this.z + factor * other.z);
  }

  /** @inline */
  equals(other: Vec3): bool {
    return this.x === other.x && this.y === other.y && this.z === other.z;
  }

  /** Lexicographic order. */
  precedes(other: Vec3): bool {
    if (this.x !== other.x) return this.x < other.x;
    return this.y !== other.y ? this.y < other.y : this.z < other.z;
  }

  /** @inline */
  dot(other: Vec3): f64 {
    return dot(this.x, this.y, this.z, other.x, other.y, other.z);
  }

  /** @inline */
  dotXyz(x: f64, y: f64, z: f64): f64 {
    return dot(this.x, this.y, this.z, x, y, z);
  }

  /** The infinity norm. @inline */
  maxAbs(): f64 {
    return maxAbs(this.x, this.y, this.z);
  }

  /** Safe from overflow and underflow. */
  length(): f64 {
    const squared = this.dot(this);
    if (squared > MIN_SAFE_SQUARE && squared < 1 / MIN_SAFE_SQUARE) return sqrt(squared);
    const scale = unitScale(this.maxAbs());
    return sqrt(lengthSquared(this.x * scale, this.y * scale, this.z * scale)) / scale;
  }

  /** Safe from overflow and underflow. Returns false, and changes nothing, for the zero vector. */
  normalize(): bool {
    let squared = this.dot(this);
    if (!(squared > MIN_SAFE_SQUARE && squared < 1 / MIN_SAFE_SQUARE)) {
      const scale = unitScale(this.maxAbs());
      squared = this.set(this.x * scale, this.y * scale, this.z * scale).dot(this);
      if (squared === 0) return false;
    }
    const length = sqrt(squared);
    this.set(this.x / length, this.y / length, this.z / length);
    return true;
  }

  /** As `normalize`, but returns the vector. @inline */
  toUnit(): Vec3 {
    this.normalize();
    return this;
  }
}

export function vectorAt(vectors: usize, index: u32 = 0): Vec3 {
  return changetype<Vec3>(vectors + index * VEC3_BYTES);
}

export function vector(x: f64, y: f64, z: f64): Vec3 {
  return take<Vec3>().set(x, y, z);
}

export function unitAxis(axis: u32): Vec3 {
  return vector(f64(axis === 0), f64(axis === 1), f64(axis === 2));
}

/** @noinline */
export function plus(a: Vec3, b: Vec3): Vec3 {
  return vector(a.x + b.x, a.y + b.y, a.z + b.z);
}

/** @noinline */
export function minus(a: Vec3, b: Vec3): Vec3 {
  return vector(a.x - b.x, a.y - b.y, a.z - b.z);
}

/** @noinline */
export function times(a: Vec3, factor: f64): Vec3 {
  return vector(a.x * factor, a.y * factor, a.z * factor);
}

/** @noinline */
export function plusScaled(a: Vec3, b: Vec3, factor: f64): Vec3 {
  return take<Vec3>().copy(a).addScaled(b, factor);
}

/** -a, but never with a -0. @noinline */
export function reversed(a: Vec3): Vec3 {
  return vector(0 - a.x, 0 - a.y, 0 - a.z);
}

/** @noinline */
export function cross(a: Vec3, b: Vec3): Vec3 {
  return vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/** Some unit vector perpendicular to `a`, which must not be zero. @noinline */
export function perpendicularTo(a: Vec3): Vec3 {
  return (abs(a.x) > abs(a.y) ? vector(-a.z, 0, a.x) : vector(0, a.z, -a.y)).toUnit();
}

/** Linear interpolation that is exact at time 0 and 1, and in any coordinate in which the ends agree. @noinline */
export function lerpPoint(from: Vec3, to: Vec3, time: f64): Vec3 {
  return time <= 0.5 ? plus(from, times(minus(to, from), time)) : plus(to, times(minus(from, to), 1 - time));
}

/** out += factor (to - from). @inline */
export function addScaledOffset(out: Vec3, from: Vec3, to: Vec3, factor: f64): void {
  out.set(out.x + factor * (to.x - from.x), out.y + factor * (to.y - from.y), out.z + factor * (to.z - from.z));
}

/** Makes `a` perpendicular to `along`, in place. A zero `along` changes nothing. */
export function orthogonalize(a: Vec3, along: Vec3): Vec3 {
  const squared = along.dot(along);
  return squared > 0 ? a.addScaled(along, -a.dot(along) / squared) : a;
}

export function distanceToSegment(point: Vec3, from: Vec3, to: Vec3): f64 {
  const mark = scratchMark();
  const offset = minus(point, from);
  const along = minus(to, from);
  const distance = offset.addScaled(along, -clampToUnit(offset.dot(along) / along.dot(along))).length();
  rewind(mark);
  return distance;
}

/** A normal of abc, not unit. ac is first made perpendicular to ab, or a sliver's normal would cancel away. @inline */
export function faceNormal(a: Vec3, b: Vec3, c: Vec3, out: Vec3): Vec3 {
  const ex = b.x - a.x;
  const ey = b.y - a.y;
  const ez = b.z - a.z;
  const along = dot(c.x - a.x, c.y - a.y, c.z - a.z, ex, ey, ez) / lengthSquared(ex, ey, ez);
  const fx = c.x - a.x - along * ex;
  const fy = c.y - a.y - along * ey;
  const fz = c.z - a.z - along * ez;
  return out.set(ey * fz - ez * fy, ez * fx - ex * fz, ex * fy - ey * fx);
}

/** Edge k runs from corner k, its tail, to the next corner, its head. */
@unmanaged
export class Triangle {
  ax: f64;
  ay: f64;
  az: f64;
  bx: f64;
  by: f64;
  bz: f64;
  cx: f64;
  cy: f64;
  cz: f64;

  corner(index: u32): Vec3 {
    return vectorAt(changetype<usize>(this), index);
  }

  get a(): Vec3 {
    return this.corner(0);
  }

  get b(): Vec3 {
    return this.corner(1);
  }

  get c(): Vec3 {
    return this.corner(2);
  }

  copy(from: Triangle): void {
    for (let k: u32 = 0; k < 3; k++) this.corner(k).copy(from.corner(k));
  }

  /** One coordinate of the point a + u (b - a) + v (c - a). @inline */
  coordinateAt(axis: u32, u: f64, v: f64): f64 {
    const first = this.a.at(axis);
    return first + (u * (this.b.at(axis) - first) + v * (this.c.at(axis) - first));
  }

  /** @noinline */
  pointAt(u: f64, v: f64): Vec3 {
    return vector(this.coordinateAt(0, u, v), this.coordinateAt(1, u, v), this.coordinateAt(2, u, v));
  }
}

export function triangleAt(triangles: usize, index: u32 = 0): Triangle {
  return changetype<Triangle>(triangles + index * TRIANGLE_BYTES);
}

/** The infinity norm of a - b. @inline */
export function maxAbsDiff(a: Vec3, b: Vec3): f64 {
  return maxAbs(a.x - b.x, a.y - b.y, a.z - b.z);
}

/** The largest absolute coordinate of the offsets from a point to the three corners. @inline */
export function maxOffset(point: Vec3, triangle: Triangle): f64 {
  return greater(greater(maxAbsDiff(triangle.a, point), maxAbsDiff(triangle.b, point)), maxAbsDiff(triangle.c, point));
}

/** The triangle relative to `point`, times `scale`. @inline */
export function takeCentred(point: Vec3, triangle: Triangle, scale: f64): Triangle {
  const centred = take<Triangle>();
  centred.a.setDifference(triangle.a, point, scale);
  centred.b.setDifference(triangle.b, point, scale);
  centred.c.setDifference(triangle.c, point, scale);
  return centred;
}

// The directions in which weighted points spread most and least.
import { rewind, scratchMark, take } from "../memory/scratch";
import { Matrix } from "./matrix";
import { nextAxis } from "./scalar";
import { Vec3 } from "./vector";

/** Sums over the points of the weight times 1, each coordinate, and each product of two. */
@unmanaged
export class Moments {
  weight: f64;
  x: f64;
  y: f64;
  z: f64;
  xx: f64;
  yy: f64;
  zz: f64;
  yz: f64;
  zx: f64;
  xy: f64;

  /** @inline */
  addPoint(weight: f64, x: f64, y: f64, z: f64): void {
    this.weight += weight;
    this.x += weight * x;
    this.y += weight * y;
    this.z += weight * z;
    this.xx += weight * x * x;
    this.yy += weight * y * y;
    this.zz += weight * z * z;
    this.yz += weight * y * z;
    this.zx += weight * z * x;
    this.xy += weight * x * y;
  }

  add(other: Moments): void {
    for (let at: usize = 0; at < offsetof<Moments>(); at += sizeof<v128>()) {
      const sums = changetype<usize>(this) + at;
      v128.store(sums, f64x2.add(v128.load(sums), v128.load(changetype<usize>(other) + at)));
    }
  }
}

/** Of no points. */
export function takeMoments(): Moments {
  const moments = take<Moments>();
  memory.fill(changetype<usize>(moments), 0, offsetof<Moments>());
  return moments;
}

/** Jacobi's method converges quadratically, so four sweeps leave less than f32 could show. */
const MAX_ROTATIONS = 12;
/** A turn that f32 axes would not show. */
const NEGLIGIBLE_ANGLE: f64 = 1e-7;

/** @inline */
function turnPair(p: Vec3, q: Vec3, cos: f64, sin: f64): void {
  const x = p.x;
  const y = p.y;
  const z = p.z;
  p.set(cos * x - sin * q.x, cos * y - sin * q.y, cos * z - sin * q.z);
  q.set(sin * x + cos * q.x, sin * y + cos * q.y, sin * z + cos * q.z);
}

/** Turns two of the axes about the third, so that their covariance becomes 0. `covariances` is indexed by the third. */
function decouple(axes: Matrix, variances: Vec3, covariances: Vec3, pivot: u32): void {
  const p = nextAxis(pivot);
  const q = nextAxis(p);
  const coupling = covariances.at(pivot);
  const difference = variances.at(q) - variances.at(p);
  if (!(abs(coupling) > NEGLIGIBLE_ANGLE * abs(difference))) return;
  const cotangent = difference / (2 * coupling);
  const tan = 1 / (cotangent + copysign(sqrt(cotangent * cotangent + 1), cotangent));
  const cos = 1 / sqrt(tan * tan + 1);
  const sin = tan * cos;
  variances.setAt(p, variances.at(p) - tan * coupling);
  variances.setAt(q, variances.at(q) + tan * coupling);
  const withP = covariances.at(q);
  const withQ = covariances.at(p);
  covariances.setAt(pivot, 0);
  covariances.setAt(q, cos * withP - sin * withQ);
  covariances.setAt(p, sin * withP + cos * withQ);
  turnPair(axes.column(p), axes.column(q), cos, sin);
}

/**
 * Writes them as columns. They are a product of rotations, and so orthonormal to under 100u however poor the moments
 * are. Without any weight the covariances are NaN, and nothing turns.
 */
export function principalAxes(moments: Moments, axes: Matrix): void {
  const mark = scratchMark();
  const share = 1 / moments.weight;
  const x = share * moments.x;
  const y = share * moments.y;
  const z = share * moments.z;
  const variances = take<Vec3>();
  const covariances = take<Vec3>();
  variances.set(share * moments.xx - x * x, share * moments.yy - y * y, share * moments.zz - z * z);
  covariances.set(share * moments.yz - y * z, share * moments.zx - z * x, share * moments.xy - x * y);
  for (let axis: u32 = 0; axis < 3; axis++) axes.column(axis).set(f64(axis === 0), f64(axis === 1), f64(axis === 2));
  for (let turn = 0, pivot: u32 = 0; turn < MAX_ROTATIONS; turn++, pivot = nextAxis(pivot)) {
    decouple(axes, variances, covariances, pivot);
  }
  rewind(mark);
}

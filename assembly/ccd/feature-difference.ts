// Separating planes for solver.ts. The Minkowski difference of two moving features is a triangle (vertex and
// face) or a parallelogram (two edges). Its corners move on straight lines, and its distance from the origin is the
// features' distance. For any unit normal n, the lowest height n·p of a corner p is a lower bound on that distance: the
// plane's gap. So the time for which every corner stays above a target gap is a safe step. Any normal gives a valid
// proof, and an inaccurate one only costs more of the solver's rounds. Time runs from 0 to 1.
import { add2, dot2, greatest2, highHalves, least2, lowHalves, max2, min2, mul2, sub2 } from "../math/lanes";
import { dot, firstRoot, greater, lengthSquared, lesser } from "../math/scalar";
import { take } from "../memory/scratch";
import { Path } from "./path";

/** The features are scaled to a size of about 1, so these are relative. They keep squares within the range of f64. */
export const MIN_LENGTH_SQUARED: f64 = 1e-290;
const MAX_RATE_SQUARED: f64 = 1e60;

// The part of the polygon that gave the best normal: one of these, or a side, named by its first corner.
const CORNER: u32 = 4;
const FACE: u32 = 5;

/** A vector for each of four corners, as rows of x, y and z. A triangle repeats its last corner. */
@unmanaged
class Corners {
  x01: v128;
  x23: v128;
  y01: v128;
  y23: v128;
  z01: v128;
  z23: v128;

  address(corner: u32): usize {
    return changetype<usize>(this) + corner * sizeof<f64>();
  }

  x(corner: u32): f64 {
    return load<f64>(this.address(corner), offsetof<Corners>("x01"));
  }

  y(corner: u32): f64 {
    return load<f64>(this.address(corner), offsetof<Corners>("y01"));
  }

  z(corner: u32): f64 {
    return load<f64>(this.address(corner), offsetof<Corners>("z01"));
  }

  row(index: u32): v128 {
    return v128.load(changetype<usize>(this) + index * sizeof<v128>());
  }

  setRow(index: u32, value: v128): void {
    v128.store(changetype<usize>(this) + index * sizeof<v128>(), value);
  }

  /** @inline */
  height(corner: u32, x: f64, y: f64, z: f64): f64 {
    return dot(x, y, z, this.x(corner), this.y(corner), this.z(corner));
  }

  /** A direction's dot product with the vector from corner `tail` to corner `head`. @inline */
  dotSide(tail: u32, head: u32, x: f64, y: f64, z: f64): f64 {
    return dot(x, y, z, this.x(head) - this.x(tail), this.y(head) - this.y(tail), this.z(head) - this.z(tail));
  }

  /** The heights along a direction of corners 0 and 1 (half 0), or of corners 2 and 3 (half 1). @inline */
  heights(half: u32, x: f64, y: f64, z: f64): v128 {
    return dot2(f64x2.splat(x), f64x2.splat(y), f64x2.splat(z), this.row(half), this.row(2 + half), this.row(4 + half));
  }
}

@unmanaged
export class FeatureDifference {
  starts: Corners;
  velocities: Corners;
  /** At the time of the last `moveTo`. */
  corners: Corners;
  count: u32;
  // The best plane at the current time: its gap, its unit normal, and the part of the polygon that gave it.
  gap: f64;
  x: f64;
  y: f64;
  z: f64;
  feature: u32;
  longestSide: u32;

  /** Sets one coordinate of two corners, each given by its start and end. @inline */
  setCorners(row: u32, first: v128, second: v128, scale: v128): void {
    const start = lowHalves(first, second);
    this.starts.setRow(row, mul2(start, scale));
    this.velocities.setRow(row, mul2(sub2(highHalves(first, second), start), scale));
  }

  next(corner: u32): u32 {
    return select<u32>(0, corner + 1, corner + 1 === this.count);
  }

  previous(corner: u32): u32 {
    return select(this.count, corner, corner === 0) - 1;
  }

  /** Keeps a normal, of any length, if its gap is the widest so far. @inline */
  tryDirection(x: f64, y: f64, z: f64, feature: u32): void {
    const lowest = least2(min2(this.corners.heights(0, x, y, z), this.corners.heights(1, x, y, z)));
    const squared = lengthSquared(x, y, z);
    if (lowest <= 0 || !(squared > MIN_LENGTH_SQUARED)) return;
    const inverse = 1 / sqrt(squared);
    if (lowest * inverse <= this.gap) return;
    this.gap = lowest * inverse;
    this.x = x * inverse;
    this.y = y * inverse;
    this.z = z * inverse;
    this.feature = feature;
  }

  /** Tries the direction to a side's nearest point, and returns the side's squared length. @inline */
  trySide(side: u32): f64 {
    const corners = this.corners;
    const head = this.next(side);
    let x = corners.x(side);
    let y = corners.y(side);
    let z = corners.z(side);
    const ex = corners.x(head) - x;
    const ey = corners.y(head) - y;
    const ez = corners.z(head) - z;
    let feature = CORNER;
    if (dot(x, y, z, ex, ey, ez) < 0) {
      if (corners.height(head, ex, ey, ez) <= 0) {
        x = corners.x(head);
        y = corners.y(head);
        z = corners.z(head);
      } else {
        // e × (p × e) stays perpendicular to the side near contact, where p minus its part along e would cancel.
        const momentX = y * ez - z * ey;
        const momentY = z * ex - x * ez;
        const momentZ = x * ey - y * ex;
        x = ey * momentZ - ez * momentY;
        y = ez * momentX - ex * momentZ;
        z = ex * momentY - ey * momentX;
        feature = side;
      }
    }
    this.tryDirection(x, y, z, feature);
    return lengthSquared(ex, ey, ez);
  }

  /** @inline */
  tryFace(sideSquared: f64): void {
    const corners = this.corners;
    const tail = this.longestSide;
    const head = this.next(tail);
    const other = this.previous(tail);
    const ex = corners.x(head) - corners.x(tail);
    const ey = corners.y(head) - corners.y(tail);
    const ez = corners.z(head) - corners.z(tail);
    let fx = corners.x(other) - corners.x(tail);
    let fy = corners.y(other) - corners.y(tail);
    let fz = corners.z(other) - corners.z(tail);
    // Unless f is first made perpendicular to the longest side, a sliver's normal is lost to cancellation.
    const along = dot(fx, fy, fz, ex, ey, ez) / sideSquared;
    fx -= along * ex;
    fy -= along * ey;
    fz -= along * ez;
    const x = ey * fz - ez * fy;
    const y = ez * fx - ex * fz;
    const z = ex * fy - ey * fx;
    const sign = copysign<f64>(1, corners.height(0, x, y, z));
    this.tryDirection(sign * x, sign * y, sign * z, FACE);
  }

  /**
   * Whether a fixed plane, parallel to a side and to the motion, has a gap above `gap` at time 0 and at time 1, and so
   * throughout. That settles most pairs that cross each other's plane without touching. The heights are computed as in
   * `fixedStep`, so the same margin in `gap` covers their rounding.
   */
  staysSeparated(gap: f64): bool {
    const starts = this.starts;
    const velocities = this.velocities;
    const vx = velocities.x(0) + velocities.x(2);
    const vy = velocities.y(0) + velocities.y(2);
    const vz = velocities.z(0) + velocities.z(2);
    // Three sides of a triangle, or two of a parallelogram.
    for (let tail: u32 = 0; tail < 6 - this.count; tail++) {
      const ex = starts.x(tail) - starts.x(this.next(tail));
      const ey = starts.y(tail) - starts.y(this.next(tail));
      const ez = starts.z(tail) - starts.z(this.next(tail));
      const x = ey * vz - ez * vy;
      const y = ez * vx - ex * vz;
      const z = ex * vy - ey * vx;
      const first01 = starts.heights(0, x, y, z);
      const first23 = starts.heights(1, x, y, z);
      const last01 = add2(first01, velocities.heights(0, x, y, z));
      const last23 = add2(first23, velocities.heights(1, x, y, z));
      const lowest = least2(min2(min2(first01, first23), min2(last01, last23)));
      const highest = greatest2(max2(max2(first01, first23), max2(last01, last23)));
      if (greater(lowest, -highest) > gap * sqrt(lengthSquared(x, y, z) + MIN_LENGTH_SQUARED)) return true;
    }
    return false;
  }

  /** @inline */
  moveTo(time: f64): void {
    for (let row: u32 = 0; row < 6; row++) {
      this.corners.setRow(row, add2(this.starts.row(row), mul2(f64x2.splat(time), this.velocities.row(row))));
    }
  }

  /** Whether the origin's projection lies in the polygon, and within `distance` of it. Most hits do. @inline */
  facePassesWithin(distance: f64): bool {
    const corners = this.corners;
    const x = corners.x(0);
    const y = corners.y(0);
    const z = corners.z(0);
    const ex = corners.x(1) - x;
    const ey = corners.y(1) - y;
    const ez = corners.z(1) - z;
    const fx = corners.x(3) - x;
    const fy = corners.y(3) - y;
    const fz = corners.z(3) - z;
    const ee = lengthSquared(ex, ey, ez);
    const ef = dot(ex, ey, ez, fx, fy, fz);
    const ff = lengthSquared(fx, fy, fz);
    const pe = dot(x, y, z, ex, ey, ez);
    const pf = dot(x, y, z, fx, fy, fz);
    // However inaccurate u and v are, they name a point of the polygon if they are in range.
    const u = (ef * pf - ff * pe) / (ee * ff - ef * ef);
    const v = (ef * pe - ee * pf) / (ee * ff - ef * ef);
    if (!(lesser(u, v) >= 0 && (this.count === 4 ? greater(u, v) : u + v) <= 1)) return false;
    return lengthSquared(x + u * ex + v * fx, y + u * ey + v * fy, z + u * ez + v * fz) < distance * distance;
  }

  /** Keeps the plane with the widest gap. With none, `gap` is 0 and the normal old. */
  findPlane(): void {
    this.gap = 0;
    let longestSquared: f64 = 0;
    for (let side: u32 = 0; side < this.count; side++) {
      const sideSquared = this.trySide(side);
      this.longestSide = select(side, this.longestSide, sideSquared > longestSquared);
      longestSquared = greater(longestSquared, sideSquared);
    }
    if (longestSquared > 0) this.tryFace(longestSquared);
  }

  /** @inline */
  fixedHalfStep(half: u32, targetGap: f64): v128 {
    const clearance = sub2(this.corners.heights(half, this.x, this.y, this.z), f64x2.splat(targetGap));
    const rate = this.velocities.heights(half, this.x, this.y, this.z);
    // A corner that does not descend divides by +0, and so never arrives.
    return f64x2.div(clearance, max2(f64x2.splat(0), f64x2.neg(rate)));
  }

  /** For how long every corner stays above `targetGap`, with the normal held fixed. @inline */
  fixedStep(targetGap: f64): f64 {
    return least2(min2(this.fixedHalfStep(0, targetGap), this.fixedHalfStep(1, targetGap)));
  }

  /**
   * `fixedStep` for a normal that is n + τw after a further time τ. As √(1 + x) ≤ 1 + x / 2, its length is at most
   * L = 1 + τ n·w + τ²|w|² / 2. So a corner p with velocity v is clear while (n + τw)·(p + τv) - L targetGap > 0, a
   * quadratic in τ. The step is capped at τ|w| = 1/2, so L ≥ 5/8, and that much of the margin in `targetGap` remains.
   */
  rotatingStep(targetGap: f64, wx: f64, wy: f64, wz: f64): f64 {
    const rateSquared = lengthSquared(wx, wy, wz);
    if (!(rateSquared < MAX_RATE_SQUARED)) return 0;
    const targetRate = targetGap * dot(this.x, this.y, this.z, wx, wy, wz);
    let step = 0.5 / sqrt(rateSquared);
    for (let corner: u32 = 0; corner < this.count; corner++) {
      const clearance = this.corners.height(corner, this.x, this.y, this.z) - targetGap;
      const byMotion = this.velocities.height(corner, this.x, this.y, this.z);
      const byRotation = this.corners.height(corner, wx, wy, wz);
      const quadratic = this.velocities.height(corner, wx, wy, wz) - 0.5 * targetGap * rateSquared;
      step = lesser(step, firstRoot(clearance, byMotion + byRotation - targetRate, quadratic));
    }
    return step;
  }

  /** The step of a plane that rotates with its side or face. Near a rotating feature, fixed steps are tiny. */
  followingStep(targetGap: f64): f64 {
    if (this.feature === CORNER) return 0;
    const corners = this.corners;
    const velocities = this.velocities;
    const tail = this.feature === FACE ? this.longestSide : this.feature;
    const head = this.next(tail);
    const ex = corners.x(head) - corners.x(tail);
    const ey = corners.y(head) - corners.y(tail);
    const ez = corners.z(head) - corners.z(tail);
    const sideSquared = lengthSquared(ex, ey, ez);
    // With e' as the side's rate of change, pitch cancels the τ term of (n + τw)·(e + τe'), and stretch the τ² term.
    const pitch = -velocities.dotSide(tail, head, this.x, this.y, this.z) / sideSquared;
    const wx = pitch * ex;
    const wy = pitch * ey;
    const wz = pitch * ez;
    const stretch = velocities.dotSide(tail, head, ex, ey, ez) / sideSquared;
    const sideStep = this.rotatingStep(targetGap, wx + stretch * this.x, wy + stretch * this.y, wz + stretch * this.z);
    if (this.feature !== FACE) return sideStep;

    // Roll, about e, keeps the normal perpendicular to the second side as well, to first order.
    const other = this.previous(tail);
    const perpX = this.y * ez - this.z * ey;
    const perpY = this.z * ex - this.x * ez;
    const perpZ = this.x * ey - this.y * ex;
    const tiltRate = velocities.dotSide(tail, other, this.x, this.y, this.z) + corners.dotSide(tail, other, wx, wy, wz);
    const roll = -tiltRate / corners.dotSide(tail, other, perpX, perpY, perpZ);
    return greater(sideStep, this.rotatingStep(targetGap, wx + roll * perpX, wy + roll * perpY, wz + roll * perpZ));
  }
}

/** The Minkowski difference of the vertex a and the face bcd, or of the edges ab and cd, times `scale`. @inline */
export function takeDifference(edgeEdge: bool, a: Path, b: Path, c: Path, d: Path, scale: f64): FeatureDifference {
  const polygon = take<FeatureDifference>();
  polygon.starts = take<Corners>();
  polygon.velocities = take<Corners>();
  polygon.corners = take<Corners>();
  polygon.count = edgeEdge ? 4 : 3;
  const factor = f64x2.splat(scale);
  // In order round the polygon: a - b, a - c, a - d for a face, and a - c, b - c, b - d, a - d for edges.
  const firstTail = select(c, b, edgeEdge);
  const middleHead = select(b, a, edgeEdge);
  for (let axis: u32 = 0; axis < 3; axis++) {
    polygon.setCorners(2 * axis, sub2(a.at(axis), firstTail.at(axis)), sub2(middleHead.at(axis), c.at(axis)), factor);
    polygon.setCorners(2 * axis + 1, sub2(middleHead.at(axis), d.at(axis)), sub2(a.at(axis), d.at(axis)), factor);
  }
  return polygon;
}

// Newton's method on the rims of cylinders and cones. GJK and EPA know a rim only by its support points, and so gain
// two bits a step on it. Once they have found the features that touch, this gets all the digits in a few steps.
// 1. Split each of their vertices into a corner, for which a rim counts as its centre, and an offset on each rim. The
//    model is the hull of those one to three corners plus the rims' discs, which lies within the Minkowski difference.
// 2. Widen the model's gap by Newton's method, among the directions that are perpendicular to the corners' hull.
// 3. Keep the result if its point lies between the corners, and the whole difference has the same gap.
// For cores that are apart, that is the distance. For an overlap it is a local minimum of the depth, and `provenTangent`
// says among which directions. A gap is the least height (dot product) along a unit direction n. A disc with the
// half-axes u and w takes |m| from it, for m = (u·n, w·n). Lengths are scaled to a pair of about size 1.
import { add2, dot2, high2, low2, max2, mul2, sub2 } from "../math/lanes";
import { faceNormal, minus, perpendicularTo, Vec3 } from "../math/vector";
import { KIND_CONE } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { HEIGHT_ERROR, MinkowskiDifference } from "./minkowski";
import { isCylinderOrCone, Piece } from "./piece";
import { Simplex, SimplexVertex, takeSimplex, weightOpposite } from "./simplex";

/** It is worth trying once a search has the gap to within this, and after a failure, within half of what it had. */
export const NEWTON_WIDTH: f64 = 0.01;
/** Along a direction at a smaller sine than this to its axis, a disc counts as a flat face. */
const MIN_SINE: f64 = 0.05;
/** Nearer to touching than this, a direction is too ill-conditioned. */
const MIN_GAP: f64 = 1e-9;
const MAX_STEPS = 7;
/** The least that `provenTangent` tries. With MIN_GAP, it keeps depth × angle² / 2 well above HEIGHT_ERROR. */
const MIN_TANGENT: f64 = 1.0 / 64;

/** @inline */
function sumOfLanes(lanes: v128): f64 {
  return low2(lanes) + high2(lanes);
}

/** @noinline */
function setCross(out: Vec3, a: Vec3, b: Vec3): void {
  out.set(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/** A vector for A's disc in the low lanes, and one for B's in the high. */
@unmanaged
class VectorPair {
  x: v128;
  y: v128;
  z: v128;

  /** @noinline */
  dot(other: Vec3): v128 {
    return dot2(this.x, this.y, this.z, f64x2.splat(other.x), f64x2.splat(other.y), f64x2.splat(other.z));
  }

  setLane(side: u32, from: Vec3, factor: f64): void {
    const at = changetype<usize>(this) + side * sizeof<f64>();
    for (let axis: u32 = 0; axis < 3; axis++) store<f64>(at + axis * sizeof<v128>(), factor * from.at(axis));
  }
}

@unmanaged
export class RimNewton {
  /** For each disc: |m|. */
  reaches: v128;
  /** For each disc: its radius times the rim's unit tangent, along two directions across the normal. */
  firstTangents: v128;
  secondTangents: v128;
  /** The squared length of those two directions. */
  metric: f64;
  /** How far the point is from the boundary of the corners' hull. */
  inset: f64;
  /** The answer: its `direction`, its `gap`, and vertices that have the witness points between them. */
  simplex: Simplex;
  /** The half-axes of the discs. They are zero for a piece that has no rim here. */
  u: VectorPair;
  w: VectorPair;

  /** Step 1 for one piece. Returns whether it has a rim. */
  splitRim(piece: Piece, side: u32, scale: f64): bool {
    const simplex = this.simplex;
    const pose = piece.pose;
    const u = pose.column(0);
    const w = pose.column(2);
    const alongU = scale * u.dot(simplex.direction);
    const alongW = scale * w.dot(simplex.direction);
    const least = MIN_SINE * scale * (MIN_SINE * scale) * u.dot(u);
    let hasRim = isCylinderOrCone(piece.kind) && alongU * alongU + alongW * alongW > least;
    const axis = pose.column(1);
    const middle = axis.dot(pose.translation);
    for (let i: u32 = 0; hasRim && piece.kind === KIND_CONE && i < simplex.count; i++)
      hasRim = axis.dot(simplex.vertex(i).on(side)) < middle;
    for (let i: u32 = 0; hasRim && i < simplex.count; i++) {
      const point = simplex.vertex(i).on(side);
      const end = copysign<f64>(1, axis.dot(point) - middle);
      point.copy(pose.translation).addScaled(axis, end);
    }
    this.u.setLane(side, u, hasRim ? scale : 0);
    this.w.setLane(side, w, hasRim ? scale : 0);
    return hasRim;
  }

  /** Step 2. If it converges, it moves the vertices back onto the rims and returns true. */
  climb(scale: f64): bool {
    const simplex = this.simplex;
    const count = simplex.count;
    const corner = simplex.v0;
    const n = simplex.direction;
    const u = this.u;
    const w = this.w;
    // With two corners this stays along their edge, and n turns only about it.
    const first = count === 1 ? perpendicularTo(n) : minus(simplex.v1, corner).toUnit();
    const second = take<Vec3>();
    if (count < 3) n.addScaled(first, -n.dot(first));
    else n.setScaled(faceNormal(corner, simplex.v1, simplex.v2, second), copysign<f64>(1, second.dot(n)));
    for (let step = 0; step < MAX_STEPS && n.normalize(); step++) {
      const mu = u.dot(n);
      const mw = w.dot(n);
      const reaches = max2(f64x2.sqrt(add2(mul2(mu, mu), mul2(mw, mw))), f64x2.splat(1e-100));
      const inverse = f64x2.div(f64x2.splat(1), reaches);
      const cosine = mul2(mu, inverse);
      const sine = mul2(mw, inverse);
      const rimX = add2(mul2(cosine, u.x), mul2(sine, w.x));
      const rimY = add2(mul2(cosine, u.y), mul2(sine, w.y));
      const rimZ = add2(mul2(cosine, u.z), mul2(sine, w.z));
      const x = corner.x - sumOfLanes(rimX);
      const y = corner.y - sumOfLanes(rimY);
      const z = corner.z - sumOfLanes(rimZ);
      const gap = n.dotXyz(x, y, z);
      setCross(second, n, first);
      setCross(first, second, n);
      const metric = second.dot(second);
      const firstTangents = sub2(mul2(cosine, w.dot(first)), mul2(sine, u.dot(first)));
      const secondTangents = sub2(mul2(cosine, w.dot(second)), mul2(sine, u.dot(second)));
      // The gradient of the gap is the lowest point's offset across n.
      const firstSlope = count === 1 ? first.dotXyz(x, y, z) : 0;
      const secondSlope = count < 3 ? second.dotXyz(x, y, z) : 0;
      if (firstSlope * firstSlope + secondSlope * secondSlope < 16 * HEIGHT_ERROR * HEIGHT_ERROR * metric) {
        simplex.gap = gap;
        this.reaches = reaches;
        this.firstTangents = firstTangents;
        this.secondTangents = secondTangents;
        this.metric = metric;
        for (let i: u32 = 0; i < count; i++) {
          const vertex = simplex.vertex(i);
          vertex.onA.addScaled(second.set(low2(rimX), low2(rimY), low2(rimZ)), -1 / scale);
          vertex.onB.addScaled(second.set(high2(rimX), high2(rimY), high2(rimZ)), 1 / scale);
          vertex.setDifference(vertex.onA, vertex.onB, scale);
        }
        return true;
      }
      // Minus its Hessian is gap × I + Σ t tᵀ / |m|, over the discs' tangents t.
      const firstBend = count === 1 ? sumOfLanes(mul2(mul2(firstTangents, firstTangents), inverse)) + gap * metric : 1;
      const mixedBend = count === 1 ? sumOfLanes(mul2(mul2(firstTangents, secondTangents), inverse)) : 0;
      const secondBend = sumOfLanes(mul2(mul2(secondTangents, secondTangents), inverse)) + gap * metric;
      const determinant = firstBend * secondBend - mixedBend * mixedBend;
      if (!(determinant > 0 && secondBend > 0)) break;
      // The step is times the determinant, which normalising takes out.
      n.setScaled(n, determinant).addScaled(first, secondBend * firstSlope - mixedBend * secondSlope);
      n.addScaled(second, firstBend * secondSlope - mixedBend * firstSlope);
    }
    return false;
  }

  /** How far the origin's projection on the vertices' segment or triangle is inside it. */
  findInset(): f64 {
    const simplex = this.simplex;
    const count = simplex.count;
    const normal =
      count === 3 ? faceNormal(simplex.v0, simplex.v1, simplex.v2, simplex.normal).toUnit() : simplex.normal;
    let inset: f64 = Infinity;
    for (let i: u32 = 0; count > 1 && i < count; i++) {
      const tail = simplex.vertex(i);
      const head = simplex.vertex(i + 1 === count ? 0 : i + 1);
      const edge = minus(head, tail);
      const inside = count === 3 ? weightOpposite(tail, head, normal) : head.dot(edge);
      // `min` keeps the NaN of a triangle without area.
      inset = min(inset, inside / edge.length());
    }
    return inset;
  }

  /** Steps 1 to 3, from the three vertices and the direction of `simplex`. */
  solve(difference: MinkowskiDifference, lowest: SimplexVertex): bool {
    const simplex = this.simplex;
    const scale = difference.scale;
    simplex.count = 3;
    if (!(u32(this.splitRim(difference.a, 0, scale)) | u32(this.splitRim(difference.b, 1, scale)))) return false;
    simplex.kept = 0;
    for (let i: u32 = 0; i < 3; i++) {
      const vertex = simplex.vertex(i);
      vertex.setDifference(vertex.onA, vertex.onB, scale);
      const isRepeat = (i > 0 && vertex.equals(simplex.v0)) || (i > 1 && vertex.equals(simplex.v1));
      simplex.kept |= u32(!isRepeat) << i;
    }
    simplex.reduce();
    const isCandidate = this.climb(scale) && abs(simplex.gap) > MIN_GAP && simplex.gap >= difference.gap - HEIGHT_ERROR;
    this.inset = isCandidate ? this.findInset() : 0;
    const n = simplex.direction;
    return this.inset > 0 && difference.support(n.x, n.y, n.z, lowest) >= simplex.gap - HEIGHT_ERROR;
  }

  /**
   * The tangent T of an angle about the direction n within which no depth is smaller, or 0. For an offset δ across n
   * with |δ| ≤ T, the model's depth along n + δ must rise by depth × |δ|² / 2, since that vector is longer than n. Each
   * disc adds at least (t·δ)² / 2 (|m| + radius × T). Along the corners' hull, they add inset × |δ| ≥ inset × |δ|² / T.
   */
  provenTangent(): f64 {
    const count = this.simplex.count;
    const first = this.firstTangents;
    const second = this.secondTangents;
    const u = this.u;
    const w = this.w;
    const skew = f64x2.abs(dot2(u.x, u.y, u.z, w.x, w.y, w.z));
    const radii = f64x2.sqrt(add2(max2(dot2(u.x, u.y, u.z, u.x, u.y, u.z), dot2(w.x, w.y, w.z, w.x, w.y, w.z)), skew));
    for (let tangent: f64 = 1; tangent >= MIN_TANGENT; tangent *= 0.5) {
      const inverse = f64x2.div(f64x2.splat(1), add2(this.reaches, mul2(radii, f64x2.splat(tangent))));
      const free = this.simplex.gap * this.metric;
      const held = free + (2 * this.inset * this.metric) / tangent;
      const firstBend = sumOfLanes(mul2(mul2(first, first), inverse)) + (count > 1 ? held : free);
      const mixedBend = sumOfLanes(mul2(mul2(first, second), inverse));
      const secondBend = sumOfLanes(mul2(mul2(second, second), inverse)) + (count > 2 ? held : free);
      if (firstBend > 0 && firstBend * secondBend > mixedBend * mixedBend) return tangent;
    }
    return 0;
  }

  /** Makes this the answer of a search. */
  writeTo(difference: MinkowskiDifference): void {
    const from = this.simplex;
    difference.gap = from.gap;
    difference.normal.copy(from.direction);
    difference.simplex.count = from.count;
    for (let i: u32 = 0; i < from.count; i++) difference.simplex.vertex(i).copyVertex(from.vertex(i));
  }
}

/**
 * Starts from three vertices, which may repeat, and a unit direction. Returns null unless it finds the widest gap yet.
 * If it does, the result is on the scratch stack, and `lowest` is the support point along its direction.
 */
export function solveOnRims(
  difference: MinkowskiDifference,
  a: SimplexVertex,
  b: SimplexVertex,
  c: SimplexVertex,
  direction: Vec3,
  sign: f64,
  lowest: SimplexVertex,
): RimNewton | null {
  const mark = scratchMark();
  const newton = take<RimNewton>();
  const simplex = takeSimplex();
  newton.simplex = simplex;
  newton.u = take<VectorPair>();
  newton.w = take<VectorPair>();
  simplex.direction.setScaled(direction, sign);
  for (let i: u32 = 0; i < 3; i++) simplex.vertex(i).copyVertex(i === 0 ? a : i === 1 ? b : c);
  if (newton.solve(difference, lowest)) return newton;
  rewind(mark);
  return null;
}

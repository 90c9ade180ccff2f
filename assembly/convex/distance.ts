// The signed distance of two convex pieces, with its normal and its witness (closest or deepest) points. It picks the
// method for the cores (the pieces less their radii), and then subtracts the radii: a closed form for a point or a
// segment against a triangle, SAT for the depth of two boxes, and otherwise GJK, followed by EPA if the cores overlap
// and the depth is wanted.
// A gap is the cores' separation along one direction. "Scaled" means times `scale`, which makes the pair about 1 wide.
import { clampToUnit, greater } from "../math/scalar";
import { lerpPoint, minus, plusScaled, reversed, VEC3_BYTES, Vec3, vector, vectorAt } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { boxBoxSat } from "./box-box-sat";
import { epa } from "./epa";
import { takeFacet } from "./facet";
import { gjk, guessDirection } from "./gjk";
import { HEIGHT_ERROR, MinkowskiDifference } from "./minkowski";
import { Piece } from "./piece";
import { segmentTriangleDistance } from "./segment-triangle-distance";
import { SimplexVertex, takeSimplex } from "./simplex";

/** Witness points that are further apart than the cores by this, scaled, are not the closest. */
const MAX_EXCESS: f64 = 256 * HEIGHT_ERROR;
const MAX_RETRIES = 4;

@unmanaged
export class ConvexDistance extends MinkowskiDifference {
  /** Not scaled, and negative for an overlap. The gap along `normal` is at least this, to rounding. */
  distance: f64;
  /** If false, the cores overlap, and `measure` gives only minus the sum of the radii. */
  coresApart: bool;
  /** Whether the simplex has the closest or the deepest points. */
  hasPoints: bool;
  /** Whether the simplex's vertices must be corners of the pieces, which rules out a closed form. */
  needsCorners: bool;
  pointA: Vec3;
  pointB: Vec3;

  /** A bound on the rounding error of `distance`. Pieces that are this near count as touching. */
  get roundingError(): f64 {
    return HEIGHT_ERROR / this.scale;
  }

  /** The distance, without the depth of cores that overlap. It may end early with any gap above `limit`. */
  measure(a: Piece, b: Piece, limit: f64 = Infinity): f64 {
    const mark = scratchMark();
    this.start(a, b);
    this.setResult((!this.needsCorners && segmentTriangleDistance(this)) || this.runGjk(guessDirection(a, b), limit));
    rewind(mark);
    return this.distance;
  }

  /** As `measure`, with GJK started from a given unit direction. */
  measureFrom(a: Piece, b: Piece, guess: Vec3, limit: f64): void {
    this.start(a, b);
    this.setResult(this.runGjk(guess, limit));
  }

  runGjk(guess: Vec3, limit: f64): bool {
    this.gap = -Infinity;
    return gjk(this, guess, limit + (this.a.radius + this.b.radius) + this.roundingError);
  }

  setResult(coresApart: bool): void {
    this.coresApart = coresApart;
    this.distance = (coresApart ? this.gap / this.scale : 0) - (this.a.radius + this.b.radius);
    this.hasPoints = true;
  }

  /** As `measure`, with the depth of cores that overlap. */
  measureSigned(a: Piece, b: Piece, limit: f64 = Infinity): f64 {
    this.hasPoints = !boxBoxSat(this, a, b, limit);
    if (this.hasPoints) {
      this.measure(a, b, limit);
      if (!this.coresApart) epa(this);
    }
    this.distance = this.gap / this.scale - (a.radius + b.radius);
    // Adding 0 turns -0 into 0.
    this.normal.set(this.normal.x + 0, this.normal.y + 0, this.normal.z + 0);
    return this.distance;
  }

  /**
   * Beside a curved edge, the normal is good only to about 1e-8, and EPA's depth can be too great by more than
   * rounding. This takes the normal of either piece's supporting facet instead, if its gap is as wide.
   */
  snapToFacet(): void {
    if (!this.isCurved) return;
    const mark = scratchMark();
    const found = take<Vec3>().copy(this.normal);
    for (let side: u32 = 0; side < 2; side++) {
      const face = takeFacet().set(side ? this.b : this.a, side, side ? found : reversed(found)).normal;
      if (face.maxAbs() === 0) continue;
      this.tryNormal(face);
      // Where the depth through a triangle's face ties with that past its edge, `found` can point behind the face.
      this.tryNormal(reversed(face));
    }
    rewind(mark);
  }

  /** Takes a unit direction as the normal, if its gap is the widest to rounding. */
  tryNormal(normal: Vec3): void {
    const gap = this.support(normal.x, normal.y, normal.z, take<SimplexVertex>());
    if (gap < this.gap - HEIGHT_ERROR) return;
    this.normal.copy(normal);
    this.gap = gap;
    this.distance = gap / this.scale - (this.a.radius + this.b.radius);
  }

  /** Writes the cores' witness points. Returns by how much they are further apart than the cores, scaled. */
  writePoints(): f64 {
    this.simplex.setWeights(HEIGHT_ERROR / 4);
    this.simplex.writePoints(this.pointA, this.pointB);
    return this.scale * minus(this.pointA, this.pointB).length() - greater(this.gap, 0);
  }

  /** On a sliver simplex, GJK can end with the right gap but the wrong points. This reruns it from other directions. */
  retryPoints(excess: f64): void {
    const normal = take<Vec3>().copy(this.normal);
    const gap = this.gap;
    const pointA = take<Vec3>().copy(this.pointA);
    const pointB = take<Vec3>().copy(this.pointB);
    for (let retry = 0, least = excess; retry < MAX_RETRIES && least > MAX_EXCESS; retry++) {
      const guess = plusScaled(normal, vector(0.3, -0.5, 0.7), f64(retry)).toUnit();
      gjk(this, guess, Infinity);
      this.gap = gap;
      const next = this.writePoints();
      if (next >= least) continue;
      least = next;
      pointA.copy(this.pointA);
      pointB.copy(this.pointB);
    }
    this.normal.copy(normal);
    this.pointA.copy(pointA);
    this.pointB.copy(pointB);
  }

  /** Puts `pointA` and `pointB` on the cores. Unless `isDepth`, cores that overlap get a common point. */
  findCorePoints(isDepth: bool): void {
    const mark = scratchMark();
    if (!this.hasPoints && !gjk(this, guessDirection(this.a, this.b), Infinity)) {
      const normal = take<Vec3>().copy(this.normal);
      epa(this);
      this.normal.copy(normal);
    }
    this.hasPoints = true;
    const excess = this.writePoints();
    if (excess > MAX_EXCESS && (!isDepth || this.gap > HEIGHT_ERROR)) this.retryPoints(excess);
    rewind(mark);
  }

  /** Puts `pointA` and `pointB` on the two surfaces, radii included. */
  findPoints(): void {
    this.findCorePoints(true);
    this.pointA.addScaled(this.normal, -this.a.radius);
    this.pointB.addScaled(this.normal, this.b.radius);
  }

  /** After `measure` has found no gap: sets `pointA` and `pointB` to one point that lies in both pieces. */
  findCommonPoint(): void {
    const mark = scratchMark();
    const radiusA = this.a.radius;
    this.findCorePoints(false);
    this.pointA.copy(lerpPoint(this.pointA, this.pointB, clampToUnit(radiusA / (radiusA + this.b.radius))));
    this.pointB.copy(this.pointA);
    rewind(mark);
  }
}

/** @noinline */
export function takeConvexDistance(): ConvexDistance {
  const pair = take<ConvexDistance>();
  pair.simplex = takeSimplex();
  const vectors = takeBytes(3 * VEC3_BYTES);
  pair.normal = vectorAt(vectors);
  pair.pointA = vectorAt(vectors, 1);
  pair.pointB = vectorAt(vectors, 2);
  pair.needsCorners = false;
  return pair;
}

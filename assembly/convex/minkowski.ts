// The Minkowski difference A - B of two cores (convex shapes less their radii), known only by its support points,
// the furthest in each direction. GJK, EPA and SAT all work on it.
// The height of a point p along a unit direction n is n·p. The gap along n is the height of the difference's lowest
// point. Every gap is a lower bound on the cores' signed distance, and the widest one equals it.
import { ROUNDOFF, unitScale } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { isCylinderOrCone, Piece } from "./piece";
import { Simplex, SimplexVertex } from "./simplex";

/** A height's rounding error, relative to the pair's size: 5 roundings in a support point, 1 in A - B, 3 in n·p. */
export const HEIGHT_ERROR: f64 = 16 * ROUNDOFF;

@unmanaged
export class MinkowskiDifference {
  a: Piece;
  b: Piece;
  /** The power of two that brings the pair to a size of about 1. Heights and gaps are scaled by it. */
  scale: f64;
  simplex: Simplex;
  /** The widest gap so far, and its direction, which pushes A out of B. */
  gap: f64;
  normal: Vec3;

  /** @inline */
  get isCurved(): bool {
    return isCylinderOrCone(this.a.kind) || isCylinderOrCone(this.b.kind);
  }

  start(a: Piece, b: Piece): void {
    this.a = a;
    this.b = b;
    this.scale = unitScale(a.coordinateBound() + b.coordinateBound());
    this.gap = -Infinity;
  }

  /** Writes the support point that is lowest along a unit direction, and returns its height. Keeps the widest gap. */
  support(x: f64, y: f64, z: f64, out: SimplexVertex): f64 {
    this.a.support(-x, -y, -z, out.onA);
    this.b.support(x, y, z, out.onB);
    const height = out.setDifference(out.onA, out.onB, this.scale).dotXyz(x, y, z);
    if (height > this.gap) {
      this.gap = height;
      this.normal.set(x, y, z);
    }
    return height;
  }
}

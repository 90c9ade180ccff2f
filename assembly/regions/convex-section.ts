// The section of a convex shape, from its support function alone, so one routine serves boxes, hulls and round shapes.
// 1. The section's own support point in a direction u of the plane is found as by a GJK in two dimensions, u and the
//    height. Keep a point of the shape on or above the plane and one below it. Replace one of them by the support point
//    that is furthest out from the chord between them, until none is further. The chord then crosses the plane there.
// 2. Start with the support points of two opposite directions. Between two neighbours, add the one that is furthest out
//    from their chord, until none is further than a tolerance: rounding, or a thousandth of a curved side's radius.

import { CORNERS, isCylinderOrCone, Piece, takePiece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { cross, distanceToSegment, lerpPoint, minus, plusScaled, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { pointPlaneDistance, Vec4 } from "../primitives/sphere-aabb-plane";
import { Body } from "../shape/shape";
import { Contours } from "./contours";
import { HEIGHT_ERROR, heightOver, setPlane } from "./polyhedron";

const CURVE_TOLERANCE: f64 = 1e-3;
/** On a curved side each step quarters the error, so 26 reach rounding. */
const MAX_STEPS = 64;
/** Halving a polygon's angles needs no more levels than f64 has digits. */
const MAX_DEPTH = 64;

/** As a Vec4, it is the plane, with a unit normal. It and the piece are relative to `origin`. */
@unmanaged
class ConvexSection extends Vec4 {
  rounding: f64;
  tolerance: f64;
  piece: Piece;
  isBall: bool;
  origin: Vec3;
  highest: Vec3;
  lowest: Vec3;
  contours: Contours;
  /** The last point that was added. */
  last: Vec3;

  /** @noinline */
  support(direction: Vec3): Vec3 {
    const point = take<Vec3>();
    this.piece.support(direction.x, direction.y, direction.z, point);
    return plusScaled(point, direction, this.piece.radius);
  }

  /** What is within rounding of the plane is in it. @noinline */
  heightOf(point: Vec3): f64 {
    const height = heightOver(this, point);
    return abs(height) > this.rounding ? height : 0;
  }

  /** Step 1, for the direction to the right of `along`, seen from above. @noinline */
  furthestBeside(along: Vec3): Vec3 {
    const outward = cross(along, this).toUnit();
    const radius = this.piece.radius;
    // A ball's section is a circle about the plane's point that is nearest to its centre.
    if (this.isBall)
      return plusScaled(times(this, this.w), outward, sqrt(greater(0, (radius - this.w) * (radius + this.w))));
    const result = take<Vec3>();
    const mark = scratchMark();
    let above = this.highest;
    let below = this.lowest;
    for (let step = 0; step < MAX_STEPS; step++) {
      const chord = minus(above, below);
      const direction = plusScaled(times(outward, this.dot(chord)), this, -outward.dot(chord)).toUnit();
      const next = this.support(direction);
      if (direction.dot(minus(next, above)) <= this.rounding / 4) break;
      if (this.heightOf(next) < 0) below = next;
      else above = next;
    }
    result.copy(lerpPoint(above, below, this.heightOf(above) / (this.heightOf(above) - this.heightOf(below))));
    rewind(mark);
    return result;
  }

  /** Step 2. Adds the corners from `from` up to, and without, `to`. */
  follow(from: Vec3, to: Vec3, depth: i32): void {
    const mark = scratchMark();
    const chord = minus(to, from);
    const middle = this.furthestBeside(chord);
    const isFurther = cross(chord, this).toUnit().dot(minus(middle, from)) > this.tolerance;
    if (isFurther && depth < MAX_DEPTH && this.contours.pointCount < this.contours.capacity) {
      this.follow(from, middle, depth + 1);
      this.follow(middle, to, depth + 1);
    } else if (!(distanceToSegment(from, this.last, to) <= this.rounding)) {
      // Where a chord is parallel to a side, its support point can be amid that side, and is no corner.
      this.contours.add(plusScaled(this.last.copy(from), this.origin, 1), -1);
    }
    rewind(mark);
  }
}

/** `plane` is as the caller gave it. The shape is convex and bounded. */
export function addConvexSection(body: Body, plane: Vec4, contours: Contours): void {
  const self = take<ConvexSection>();
  const origin = body.pose.translation;
  const piece = takePiece().setSolid(body, origin);
  setPlane(self, plane, 0).w = -pointPlaneDistance(origin, plane);
  self.rounding = HEIGHT_ERROR * piece.coordinateBound();
  self.piece = piece;
  self.isBall = piece.kind === CORNERS && piece.cornerCount === 1;
  self.origin = origin;
  self.contours = contours;
  self.highest = self.support(self);
  self.lowest = self.support(times(self, -1));
  if (self.heightOf(self.highest) < 0 || self.heightOf(self.lowest) >= 0) return;
  // A skew direction, which no side is likely to face. The second term keeps it from being the normal.
  const along = plusScaled(cross(self, vector(0.31, -0.53, 0.79)), vector(self.y, self.z, -self.x), 0.01);
  const first = self.furthestBeside(along);
  const second = self.furthestBeside(times(along, -1));
  const radius = isCylinderOrCone(piece.kind) ? piece.pose.column(0).length() : piece.radius;
  const width = minus(first, second).length();
  // A small section, as near a cone's tip, is followed more closely, but not into the noise at a point of tangency.
  self.tolerance = CURVE_TOLERANCE * greater(lesser(radius, width / 2), CURVE_TOLERANCE * radius) + self.rounding;
  if (width <= self.tolerance) return;
  self.last = vector(NaN, NaN, NaN);
  self.follow(first, second, 0);
  self.follow(second, first, 0);
  contours.finish(body.rank, true);
}

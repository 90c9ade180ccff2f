// The exact search of push-out.ts, in configuration space: the plane of a body's translations. A piece is a convex shape
// or one edge. The translations at which two pieces overlap are their Minkowski difference, and the union over all pairs
// is the configuration-space obstacle. Its boundary is made of curves: segments, where a corner slides along an edge, and
// circles, where a rounded corner rolls round another. So the shortest free translation is the point of a curve that is
// nearest to the origin, or a crossing of two curves.
//
// 1. For each pair of pieces within range, test the nearest point of each curve. A free one shortens the range.
// 2. Keep the curves that are within range, unless they lie wholly inside the obstacle.
// 3. Test the crossings of each two of those.
//
// Unless touching is free, the curves are offset outward by the skin, a length just above the rounding error.
import { greater, lesser } from "../math/scalar";
import { rewind, scratchMark } from "../memory/scratch";
import { ROUNDING_ERROR } from "../shape-2d/shape";
import { add, cross, dot, isZero, length, neg, over, rightOf, splat, sub, times, unit, vec } from "../shape-2d/vector";
import { FreeTranslation, TWO_PI } from "./free-translation";
import { takeBodiesNear, takePiecePairs } from "./pairs";
import { Piece, SAME_ANGLE } from "./piece";

export const MAX_CURVES = 3072;

/** A segment from `point` in the unit direction `along`, or if that is zero, a circle about `point`. */
@unmanaged
export class Curve {
  point: v128;
  along: v128;
  /** The length, or the radius. */
  size: f64;
  /** From the origin to its nearest point. */
  distance: f64;
}

@unmanaged
export class BoundarySearch extends FreeTranslation {
  /** Room for MAX_CURVES. */
  curves: usize;
  count: i32;

  /** @inline */
  curve(index: i32): Curve {
    return changetype<Curve>(this.curves + usize(index) * offsetof<Curve>());
  }

  /** Whether no point of a curve is free, shown by stepping along it by the depth at each point. @noinline */
  isBlocked(point: v128, along: v128, size: f64): bool {
    const isRound = isZero(along);
    const whole = isRound ? TWO_PI * size : size;
    let offset = vec(isRound ? size : 0, 0);
    for (let left = whole; left > 0; ) {
      const step = this.depthAt(add(point, offset), lesser(left, whole / 8)) - this.skin;
      // Gives up on steps under 1/64 of the curve, which bounds their number.
      if (step < lesser(left, whole / 64)) return false;
      offset = add(offset, times(isRound ? over(rightOf(offset), size) : along, step));
      // A step along a circle's tangent covers an arc that is at least this fraction of it.
      const fraction = isRound ? size / length(offset) : 1;
      offset = times(offset, fraction);
      left -= fraction * step;
    }
    return true;
  }

  /** Steps 1 and 2 for a curve, given as in `Curve`, with its point nearest to the origin. @noinline */
  addCurve(point: v128, along: v128, size: f64, nearest: v128): void {
    const least = length(nearest);
    if (least >= this.range || this.attempt(nearest) || this.isBlocked(point, along, size)) return;
    if (this.count === MAX_CURVES) {
      this.work = 0;
      return;
    }
    const curve = this.curve(this.count++);
    curve.point = point;
    curve.along = along;
    curve.size = size;
    curve.distance = least;
  }

  /** Adds the curves of the corners of `other` on `piece`. `sign` is 1 if `piece` is B's, and otherwise -1. @noinline */
  addCurves(piece: Piece, other: Piece, sign: f64): void {
    const radii = piece.radius + other.radius;
    for (let i = 0; i < piece.count; i++) {
      const edge = piece.corner(i);
      const along = times(unit(edge.along), sign);
      const normal = over(edge.outward, edge.length);
      const size = length(sub(piece.next(i).point, edge.point));
      if (isEndCap(piece, i)) continue;
      const isExposed = size > 0 && (i === 0 || !piece.body.shape.isSolidOutline);
      for (let j = 0; j < other.count; j++) {
        const corner = other.corner(j);
        if (isEndCap(other, j)) continue;
        const offset = times(sub(edge.point, corner.point), sign);
        const radius = radii + (this.mayTouch ? 0 : this.skin);
        if (radii > 0 && sign > 0 && isConvexCorner(piece, i) && isConvexCorner(other, j))
          this.addCurve(offset, splat(0), radius, sub(offset, times(unit(offset), radius)));
        if (!isExposed || !canTouchFace(other, j, normal)) continue;
        const start = add(offset, times(normal, sign * radius));
        const nearest = add(start, times(along, lesser(greater(0, -dot(start, along)), size)));
        this.addCurve(start, along, size, nearest);
      }
    }
  }

  /** Tries the crossings of two curves, of which the first is a circle only if both are. */
  tryCrossings(first: Curve, second: Curve): void {
    let point = first.point;
    let along = first.along;
    let from = -this.skin;
    const to = first.size + this.skin;
    const offset = sub(second.point, point);
    if (!isCircle(second)) {
      const sine = cross(along, second.along);
      const ahead = cross(offset, second.along) / sine;
      const aside = cross(offset, along) / sine;
      const isOnBoth = ahead >= from && ahead <= to && aside >= from && aside <= second.size - from;
      if (isOnBoth) this.attempt(add(point, times(along, ahead)));
      return;
    }
    if (isCircle(first)) {
      // Two circles cross on their radical axis, which is perpendicular to the line of their centres.
      const apart = length(offset);
      const ahead = (apart + ((first.size - second.size) * (first.size + second.size)) / apart) / 2;
      point = add(point, times(offset, ahead / apart));
      along = over(rightOf(offset), apart);
      from = -to;
    }
    const centre = sub(second.point, point);
    const aside = cross(centre, along);
    const half = sqrt((second.size - aside) * (second.size + aside));
    for (let sign: f64 = -1; sign < 2; sign += 2) {
      const ahead = dot(centre, along) + sign * half;
      if (ahead >= from && ahead <= to) this.attempt(add(point, times(along, ahead)));
    }
  }

  /** All steps. Returns the budget that is left, which is not above 0 if it ran out. @noinline */
  search(work: i32): i32 {
    this.count = 0;
    this.work = work;
    const mark = scratchMark();
    for (const bodies = takeBodiesNear(this.a, this.target, this.range); this.work > 0 && bodies.next(); ) {
      const bodyMark = scratchMark();
      this.skin = greater(this.skin, ROUNDING_ERROR * (bodies.body.coordinateBound() + this.range));
      for (const pairs = takePiecePairs(this.a, bodies.body, this.range); this.work > 0 && pairs.next(); this.work--) {
        this.addCurves(pairs.b, pairs.a, 1);
        this.addCurves(pairs.a, pairs.b, -1);
        pairs.bound = this.range;
      }
      rewind(bodyMark);
    }
    rewind(mark);
    // Sixteen pairs of curves cost as much as one pair of pieces.
    for (let i = 0; i < this.count && this.work > 0; this.work -= i++ >> 4) {
      const first = this.curve(i);
      for (let j = 0; j < i && first.distance < this.range; j++) {
        const second = this.curve(j);
        if (second.distance >= this.range) continue;
        this.tryCrossings(isCircle(first) ? second : first, isCircle(first) ? first : second);
      }
    }
    return this.work;
  }
}

/** Whether something can roll round a corner. A solid's vertex is left to the edge that starts there. @noinline */
function isConvexCorner(piece: Piece, index: i32): bool {
  return !piece.body.shape.isSolidOutline || (index === 0 && dot(piece.before, piece.corner(0).outward) < 0);
}

/** @inline */
function isCircle(curve: Curve): bool {
  return isZero(curve.along);
}

/** Whether the edge from this corner is a segment's end, so that the next corner is the same vertex. @noinline */
function isEndCap(piece: Piece, index: i32): bool {
  return piece.count > 1 && piece.corner(index).vertexId === piece.next(index).vertexId;
}

/** Whether a corner is a local support point against a face with this normal, so that it can touch it first. */
function canTouchFace(piece: Piece, index: i32, normal: v128): bool {
  const corner = piece.corner(index);
  let back = neg(piece.previous(index).along);
  if (piece.isEdge) back = index ? piece.after : piece.before;
  else if (piece.previous(index).vertexId === corner.vertexId) back = splat(0);
  return lesser(dot(normal, corner.along), dot(normal, back)) >= -SAME_ANGLE;
}

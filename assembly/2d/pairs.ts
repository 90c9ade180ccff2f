// The 2D mid phase and the intersection test: the pairs of two bodies' convex pieces that are within a distance. A
// polygon or a tile map has only its edges as pieces, so a body that is wholly inside one needs a containment test too.
import { rewind, scratchMark, take } from "../memory/scratch";
import { KIND_TILES, KIND_WORLD } from "../shape-2d/layout";
import { Body, boundBody } from "../shape-2d/shape";
import { cross, over, sub, vec, yOf } from "../shape-2d/vector";
import { BodyCursor, takeBodyCursor } from "./body-cursor";
import { ConvexDistance, convexDistance, QueryResult } from "./distance-convex";
import { Piece } from "./piece";
import { PieceCursor, takePieceCursor } from "./piece-cursor";

/** Iterates over the pairs of pieces within `bound`, by two nested cursors. `bound` may be lowered, but not below 0. */
@unmanaged
export class PiecePairs extends ConvexDistance {
  bound: f64;
  a: Piece;
  b: Piece;
  outer: PieceCursor;
  inner: PieceCursor;

  /** @noinline */
  next(): bool {
    const outer = this.outer;
    const inner = this.inner;
    outer.bound = inner.bound = this.bound;
    while (true) {
      while (inner.next()) if (convexDistance(this.a, this.b, this.bound, this) <= this.bound) return true;
      if (!outer.next()) return false;
      inner.start(inner.body, outer.piece.low, outer.piece.high, this.bound);
    }
  }
}

/** @noinline */
export function takePiecePairs(a: Body, b: Body, bound: f64): PiecePairs {
  const pairs = take<PiecePairs>();
  const isAOuter =
    a.shape.isConvex || (!b.shape.isConvex && a.shape.count * a.shape.rows < b.shape.count * b.shape.rows);
  const outer = takePieceCursor();
  const inner = takePieceCursor();
  inner.body = isAOuter ? b : a;
  inner.top = inner.stack;
  inner.sides = 0;
  // A convex body's one piece is yielded untested, so then the outer cursor needs no AABB.
  if (!a.shape.isConvex && !b.shape.isConvex) boundBody(inner.body, outer);
  pairs.outer = outer.start(isAOuter ? a : b, outer.low, outer.high, bound);
  pairs.inner = inner;
  pairs.a = (isAOuter ? outer : inner).piece;
  pairs.b = (isAOuter ? inner : outer).piece;
  pairs.bound = bound;
  return pairs;
}

export const OUTSIDE = -2;

/** The solid tile at a point, -1 inside a KIND_POLYGON, or OUTSIDE. Boundaries go either way. @noinline */
export function partContaining(body: Body, point: v128): i32 {
  const shape = body.shape;
  if (!shape.isSolidOutline) return OUTSIDE;
  // An inset is in the edges alone.
  if (shape.kind === KIND_TILES && body.inset === 0) {
    const offset = sub(point, body.position);
    const local = over(vec(cross(offset, body.axisY), cross(body.axisX, offset)), cross(body.axisX, body.axisY));
    const tile = i32x4.trunc_sat_f64x2_s_zero(f64x2.floor(f64x2.div(local, shape.tileSize)));
    const column = i32x4.extract_lane(tile, 0);
    const row = i32x4.extract_lane(tile, 1);
    return shape.hasTile(column, row) ? row * shape.count + column : OUTSIDE;
  }
  const mark = scratchMark();
  // The even-odd rule, on a ray towards +x.
  let isInside = false;
  for (
    const cursor = takePieceCursor().start(body, point, vec(body.coordinateBound(), yOf(point)), 0);
    cursor.next();
  ) {
    const from = sub(cursor.piece.corner(0).point, point);
    const to = sub(cursor.piece.corner(1).point, point);
    const rises = yOf(to) > 0;
    if (yOf(from) > 0 !== rises && cross(from, cursor.piece.corner(0).along) > 0 === rises) isInside = !isInside;
  }
  rewind(mark);
  return isInside ? -1 : OUTSIDE;
}

/** For bodies whose pieces are apart: whether any of `inner` is inside `outer`. If so, `out` gets a point and parts. */
function liesIn(inner: Body, outer: Body, isAInner: bool, out: QueryResult): bool {
  if (!outer.shape.isSolidOutline) return false;
  const mark = scratchMark();
  const cursor = takePieceCursor();
  boundBody(outer, cursor);
  let part = OUTSIDE;
  for (cursor.start(inner, cursor.low, cursor.high, 0); part === OUTSIDE && cursor.next(); ) {
    const corner = cursor.piece.corner(0);
    part = partContaining(outer, corner.point);
    out.pointA = out.pointB = corner.point;
    out.partA = isAInner ? corner.part : part;
    out.partB = isAInner ? part : corner.part;
    // One corner decides for all that is connected to it.
    if (inner.shape.isConnected) break;
  }
  rewind(mark);
  return part !== OUTSIDE;
}

/** @noinline */
export function isNested(a: Body, b: Body, out: QueryResult): bool {
  return liesIn(a, b, true, out) || liesIn(b, a, false, out);
}

/** Whether the gap between two bodies, neither of them a World, is at most `margin`. @noinline */
export function isWithin(a: Body, b: Body, margin: f64): bool {
  const mark = scratchMark();
  const isFound = takePiecePairs(a, b, margin).next() || isNested(a, b, take<QueryResult>());
  rewind(mark);
  return isFound;
}

/** A started cursor over the target's bodies whose AABBs are within `bound` of A's. @noinline */
export function takeBodiesNear(a: Body, target: Body, bound: f64): BodyCursor {
  const bodies = takeBodyCursor(target);
  if (target.shape.kind === KIND_WORLD) boundBody(a, bodies);
  bodies.byDistance = true;
  bodies.bound = bound;
  bodies.start();
  return bodies;
}

/** `isWithin`, for any target. @noinline */
export function isNear(a: Body, target: Body, margin: f64): bool {
  const mark = scratchMark();
  let isFound: bool = false;
  for (const bodies = takeBodiesNear(a, target, margin); !isFound && bodies.next(); )
    isFound = isWithin(a, bodies.body, margin);
  rewind(mark);
  return isFound;
}

export function intersects(a: Body, target: Body): bool {
  return isNear(a, target, 0);
}

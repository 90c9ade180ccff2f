// The signed distance and the nearest points of two convex 2D pieces, each a core polygon plus a radius. It uses the
// separating axis test (SAT) and edge clipping, as b2CollidePolygons does in Box2D's src/manifold.c.
//
// 1. Find the edge normal, of either core, with the largest separation. A negative one is the penetration depth.
// 2. If the cores are apart, two corners may be nearest instead. Try corners that are each other's support points.
// 3. For points, clip the two edges that face each other along the normal to their common interval.
import { clampToUnit, greater, lesser } from "../math/scalar";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { add, dot, length, neg, over, rightOf, sub, times, unit, vec } from "../shape-2d/vector";
import { Corner, Piece } from "./piece";

@unmanaged
export class ConvexDistance {
  /** The unit vector that pushes A out of B. */
  normal: v128;
  /** Between the surfaces along the normal. If they overlap, it is minus the penetration depth. */
  distance: f64;
}

/**
 * SAT on the edge normals of `piece`: raises `gap` to the largest separation of the cores, but stops beyond `limit`.
 * `sign` is 1 if `piece` is B, and -1 if it is A.
 */
function maximizeSeparation(piece: Piece, other: Piece, sign: f64, limit: f64, gap: ConvexDistance): void {
  for (let i = 0; i < piece.count && piece.count > 1 && gap.distance <= limit; i++) {
    const edge = piece.corner(i);
    let least = Infinity;
    for (let j = 0; j < other.count; j++)
      least = lesser(least, dot(sub(other.corner(j).point, edge.point), edge.outward));
    least /= edge.length;
    if (least <= gap.distance) continue;
    gap.distance = least;
    gap.normal = over(edge.outward, sign * edge.length);
  }
}

/** Whether no point of the core lies farther in a direction than this corner. @inline */
function isSupportCorner(piece: Piece, index: i32, direction: v128): bool {
  return dot(direction, piece.corner(index).along) <= 0 && dot(direction, piece.previous(index).along) >= 0;
}

/**
 * Steps 1 and 2. Fills `gap` and returns its distance, which is the same to the bit with A and B swapped. Above `limit`
 * it may be only a lower bound.
 */
export function convexDistance(a: Piece, b: Piece, limit: f64, gap: ConvexDistance): f64 {
  const radii = a.radius + b.radius;
  gap.distance = -Infinity;
  gap.normal = vec(0, 1);
  // The factor keeps a rounded sum from stopping the search at a gap that then proves to be within the limit.
  const stop = (greater(limit, 0) + radii) * (1 + 1e-15);
  maximizeSeparation(b, a, 1, stop, gap);
  maximizeSeparation(a, b, -1, stop, gap);
  if (a.count + b.count === 2) gap.distance = 0;
  for (let i = 0; i < a.count && gap.distance >= 0 && gap.distance <= stop; i++) {
    for (let j = 0; j < b.count; j++) {
      const offset = sub(a.corner(i).point, b.corner(j).point);
      if (!isSupportCorner(b, j, offset) || !isSupportCorner(a, i, neg(offset))) continue;
      const distance = length(offset);
      if (distance <= gap.distance) continue;
      gap.distance = distance;
      gap.normal = unit(offset);
    }
  }
  gap.distance -= radii;
  return gap.distance;
}

/** The edge of a piece whose normal is nearest to a direction. Its ends are ordered along `across`, the tangent. */
@unmanaged
export class SupportEdge {
  first: Corner;
  last: Corner;
  part: i32;
  /** The ends' coordinates along the tangent. */
  from: f64;
  to: f64;

  /** @noinline */
  set(piece: Piece, direction: v128, across: v128, origin: v128): SupportEdge {
    let best = 0;
    let most: f64 = 0;
    for (let i = 0; i < piece.count; i++) {
      const cosine = dot(piece.corner(i).outward, direction) / piece.corner(i).length;
      if (!(cosine > most)) continue;
      most = cosine;
      best = i;
    }
    const isForward = dot(piece.corner(best).along, across) > 0;
    this.part = piece.corner(best).part;
    this.first = isForward ? piece.corner(best) : piece.next(best);
    this.last = isForward ? piece.next(best) : piece.corner(best);
    this.from = dot(sub(this.first.point, origin), across);
    this.to = dot(sub(this.last.point, origin), across);
    return this;
  }

  /** The point of the edge at a coordinate along the tangent, or else its nearer end. @noinline */
  at(across: f64): v128 {
    if (across >= this.to) return this.last.point;
    const fraction = clampToUnit((across - this.from) / (this.to - this.from));
    return add(this.first.point, times(sub(this.last.point, this.first.point), fraction));
  }
}

/** The record in which every query answers, all in f64 for the bindings. A query on one body uses B's fields. */
@unmanaged
export class QueryResult {
  pointA: v128;
  pointB: v128;
  normal: v128;
  /** A distance, a depth or a time. */
  value: f64;
  id: f64;
  /** A part is the caller's number for an edge or a tile, and a body is an id in a World, or -1. */
  partA: f64;
  bodyA: f64;
  partB: f64;
  bodyB: f64;

  /** @noinline */
  copy(other: QueryResult): void {
    for (let at: usize = 0; at < offsetof<QueryResult>(); at += 16) {
      v128.store(changetype<usize>(this) + at, v128.load(changetype<usize>(other) + at));
    }
  }

  /** Starts a search for the least value, up to and including `limit`. Until a find, `bodyB` is Infinity. */
  startSearch(limit: f64): void {
    this.value = limit;
    this.bodyB = Infinity;
  }

  get isFound(): bool {
    return this.bodyB < Infinity;
  }

  /** Becomes a copy of `other` if that has a lower value. Ties go to the lowest body, then part. @noinline */
  keepNearer(other: QueryResult): void {
    let order = other.value - this.value;
    if (order === 0) order = other.bodyB - this.bodyB;
    if (order === 0) order = other.partB - this.partB;
    if (order === 0) order = other.partA - this.partA;
    if (order < 0) this.copy(other);
  }
}

/** Step 3: the interval of the tangent that both support edges cover. It is empty if `from` exceeds `to`. */
@unmanaged
export class ClippedEdges {
  normal: v128;
  a: Piece;
  b: Piece;
  from: f64;
  to: f64;

  /** @inline */
  get edgeA(): SupportEdge {
    return changetype<SupportEdge>(changetype<usize>(this) + offsetof<ClippedEdges>());
  }

  /** @inline */
  get edgeB(): SupportEdge {
    return changetype<SupportEdge>(changetype<usize>(this) + offsetof<ClippedEdges>() + offsetof<SupportEdge>());
  }

  /** @noinline */
  set(a: Piece, b: Piece, normal: v128): ClippedEdges {
    const origin = a.corner(0).point;
    const edgeA = this.edgeA.set(a, neg(normal), rightOf(normal), origin);
    const edgeB = this.edgeB.set(b, normal, rightOf(normal), origin);
    this.a = a;
    this.b = b;
    this.normal = normal;
    this.from = greater(edgeA.from, edgeB.from);
    this.to = lesser(edgeA.to, edgeB.to);
    return this;
  }

  /** Writes all but the id of the contact at a coordinate along the tangent, and returns its depth. @noinline */
  report(across: f64, out: QueryResult): f64 {
    const onA = this.edgeA.at(across);
    const onB = this.edgeB.at(across);
    out.pointA = sub(onA, times(this.normal, this.a.radius));
    out.pointB = add(onB, times(this.normal, this.b.radius));
    out.normal = this.normal;
    out.partA = this.edgeA.part;
    out.partB = this.edgeB.part;
    out.bodyA = this.a.body.id;
    out.bodyB = this.b.body.id;
    out.value = dot(sub(onB, onA), this.normal) + (this.a.radius + this.b.radius);
    return out.value;
  }
}

/** @inline */
export function takeClippedEdges(): ClippedEdges {
  return changetype<ClippedEdges>(takeBytes(offsetof<ClippedEdges>() + 2 * offsetof<SupportEdge>()));
}

/** Writes the nearest points of two pieces, or the deepest, given the normal of their gap. `value` is the depth. */
export function reportNearest(a: Piece, b: Piece, normal: v128, out: QueryResult): void {
  const mark = scratchMark();
  const clipped = takeClippedEdges().set(a, b, normal);
  if (clipped.report(clipped.to, out) > clipped.report(clipped.from, out)) clipped.report(clipped.to, out);
  rewind(mark);
}

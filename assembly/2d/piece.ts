// A piece is the convex primitive of the 2D narrow phase: a polygon, a segment or a point in world coordinates (the
// core), grown by a radius. It is a whole convex shape, or one edge of a polygon, a polyline or a tile map.
import { lesser } from "../math/scalar";
import { takeBytes } from "../memory/scratch";
import { KIND_TILES, MAX_PIECE_CORNERS } from "../shape-2d/layout";
import { Body, Bounds } from "../shape-2d/shape";
import { add, cross, dot, neg, rescaled, rightOf, splat, sub, times, unit, vec, xOf, yOf } from "../shape-2d/vector";

/** Directions this near, in radians, count as one. Rounding rotates an edge by about 1e-16. */
export const SAME_ANGLE: f64 = 1e-12;

/** A corner, with the edge from it to the next. A circle's one corner has zeros for the edge. */
@unmanaged
export class Corner {
  point: v128;
  /** The edge's direction and normal. Normalising would round, and integer coordinates are to touch exactly. */
  along: v128;
  outward: v128;
  /** The length of `along`, and of `outward`. */
  length: f64;
  /** The caller's number for the edge or the tile, which results report. */
  part: i32;
  vertexId: i32;
}
const CORNER_BYTES: usize = 64;
/** It limits the move of a needle's tip in `erode` to 1,000 insets. */
const MIN_MITRE: f64 = 1e-6;

/**
 * The corners follow the record, and the bounds include the radius. A segment from p to q has the four corners p, q, q,
 * p, so that its ends have normals too. For an edge of a solid, corner 0 has the outward normal.
 */
@unmanaged
export class Piece extends Bounds {
  /** For an edge: unit vectors from p and from q along the adjacent edges, or at a free end, back along this edge. */
  before: v128;
  after: v128;
  radius: f64;
  body: Body;
  count: i32;

  /** @inline */
  corner(index: i32): Corner {
    return changetype<Corner>(changetype<usize>(this) + offsetof<Piece>() + usize(index) * CORNER_BYTES);
  }

  /** @inline */
  next(index: i32): Corner {
    return this.corner(index + 1 < this.count ? index + 1 : 0);
  }

  /** @inline */
  previous(index: i32): Corner {
    return this.corner((index > 0 ? index : this.count) - 1);
  }

  /** @inline */
  get isEdge(): bool {
    return !this.body.shape.isConvex;
  }

  /** Zero, or the unit normal of the side from which a one-way edge stops things. */
  get blockingNormal(): v128 {
    const outward = this.corner(0).outward;
    return unit(times(outward, Math.sign(dot(outward, this.body.toWorldVector(this.body.shape.oneWay)))));
  }

  start(body: Body): Piece {
    this.body = body;
    this.radius = body.radius;
    this.count = 0;
    this.low = splat(Infinity);
    this.high = splat(-Infinity);
    return this;
  }

  /** Takes a point and a direction in the shape's local coordinates. @noinline */
  addCorner(local: v128, direction: v128, part: i32, vertexId: i32): void {
    const body = this.body;
    const corner = this.corner(this.count++);
    const point = body.toWorld(local);
    const along = rescaled(body.toWorldVector(direction));
    corner.point = point;
    corner.along = along;
    corner.outward = times(rightOf(along), copysign(1, body.shape.winding * xOf(body.scale) * yOf(body.scale)));
    // Rescaled, it cannot underflow.
    corner.length = sqrt(dot(along, along));
    corner.part = part;
    corner.vertexId = vertexId;
    this.low = f64x2.pmin(this.low, sub(point, splat(this.radius)));
    this.high = f64x2.pmax(this.high, add(point, splat(this.radius)));
  }

  setConvex(body: Body): Piece {
    this.start(body);
    for (let i = 0; i < body.shape.count; i++) {
      const vertex = body.shape.vertex(i);
      this.addCorner(vertex.point, vertex.along, i32(vertex.part), i32(vertex.vertexId));
    }
    return this;
  }

  /** Edge `column` of a polygon or polyline, or a tile's side. Sides count counter-clockwise from the lowest in y. */
  setEdge(body: Body, column: i32, row: i32, side: i32): Piece {
    const shape = body.shape;
    let from: v128;
    let to: v128;
    let before: v128;
    let after: v128;
    let part = row * shape.count + column;
    let first = column;
    let second = column + 1;
    if (shape.kind === KIND_TILES) {
      const x = sideDirectionX(side);
      const y = sideDirectionX(side + 3);
      const startX = column + i32(side === 1 || side === 2);
      const startY = row + (side >> 1);
      from = f64x2.mul(vec(startX, startY), shape.tileSize);
      to = f64x2.mul(vec(startX + x, startY + y), shape.tileSize);
      first = startY * (shape.count + 1) + startX;
      second = first + y * (shape.count + 1) + x;
      before = adjacentTileEdge(body, column, row, -x, -y, y, -x);
      after = adjacentTileEdge(body, column, row, x, y, y, -x);
    } else {
      second = shape.endOf(first);
      const vertex = shape.vertex(first);
      from = vertex.point;
      to = shape.vertex(second).point;
      part = i32(vertex.part);
      before = first === 0 && shape.isOpen ? vertex.along : neg(shape.vertex(shape.edgeTo(first)).along);
      after = second === shape.count ? neg(vertex.along) : shape.vertex(second).along;
    }
    this.start(body);
    this.before = unit(body.toWorldVector(before));
    this.after = unit(body.toWorldVector(after));
    let along = sub(to, from);
    for (let i = 0; i < 4; i++, along = times(rightOf(along), -shape.winding)) {
      const isFar = i === 1 || i === 2;
      this.addCorner(isFar ? to : from, along, part, isFar ? second : first);
    }
    return this;
  }

  /** Moves a solid's boundary inward by the body's `inset`, which must be far less than its thickness. @noinline */
  erode(): void {
    const inset = this.body.inset;
    if (this.radius > 0) {
      this.radius -= inset;
      return;
    }
    const edge = this.corner(0);
    const winding = Math.sign(cross(edge.outward, edge.along));
    for (let i = 0; i < this.count; i++) {
      const corner = this.corner(i);
      const isFar = i === 1 || i === 2;
      const first = unit(this.isEdge ? edge.along : corner.along);
      const second = this.isEdge ? (isFar ? this.after : neg(this.before)) : unit(this.previous(i).along);
      // Two offset lines meet at (n1 + n2) / (1 + n1·n2), which is 2 s / |s|² for the sum s of their unit normals.
      const sum = rightOf(add(first, second));
      corner.point = sub(corner.point, times(sum, (2 * winding * inset) / (dot(sum, sum) + MIN_MITRE)));
    }
  }
}

/** The x of the direction of a tile's side: 1, 0, -1, 0 for sides 0 to 3. The y is this for `side + 3`. @inline */
export function sideDirectionX(side: i32): i32 {
  return side & 1 ? 0 : 1 - (side & 2);
}

/**
 * The direction of the next boundary edge, at the end of a tile's side that lies towards (x, y): along the side's
 * normal (outX, outY) at a concave corner, straight on, or against the normal at a convex corner. @noinline
 */
function adjacentTileEdge(body: Body, column: i32, row: i32, x: i32, y: i32, outX: i32, outY: i32): v128 {
  if (body.shape.hasTile(column + x + outX, row + y + outY)) return vec(outX, outY);
  return body.shape.hasTile(column + x, row + y) ? vec(x, y) : vec(-outX, -outY);
}

/** The least coordinate of a piece along a direction, measured from an origin. @noinline */
export function minProjection(piece: Piece, direction: v128, origin: v128): f64 {
  let least = Infinity;
  for (let i = 0; i < piece.count; i++) least = lesser(least, dot(sub(piece.corner(i).point, origin), direction));
  return least - piece.radius;
}

/** The gap between two pieces along an axis that points from B to A. It is negative if they overlap on it. @noinline */
export function separationAlong(a: Piece, b: Piece, axis: v128): f64 {
  const origin = a.corner(0).point;
  return minProjection(a, axis, origin) + minProjection(b, neg(axis), origin);
}

export function takePiece(): Piece {
  return changetype<Piece>(takeBytes(offsetof<Piece>() + usize(MAX_PIECE_CORNERS) * CORNER_BYTES));
}

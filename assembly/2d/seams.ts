// Removes ghost contacts at the seams between the bodies of a 2D World: the internal edge problem, across bodies. The
// narrow phase sees one piece (a convex shape or one edge) at a time. So a crate that is sunk a little in a floor of
// two boxes gets a sideways normal from the second box, whose side is hidden by the first:
//
//              +-------+
//              | mover |
//     ---------|------+|---------   the surface
//     neighbour+------++   piece
//                     |
//
// A face is a straight side of a piece, and a surface is a chain of collinear faces (surfaces.ts). Given the point and
// the normal of a contact, each face near the point is tested. The contact takes that face's normal if:
//
// 1. The face is another body's, with the mover's centre in front of it, and the piece behind it and flush with it.
// 2. The face goes on past the piece and the point, on the side to which the contact normal tilts.
// 3. The line from the point to the mover's centre crosses the face's surface, so the mover really lies in it.
// 4. The mover is not in a real inner corner: before a wall that has the contact normal and rises from the point to the
//    front of the face, while it also touches the face's piece, which then gives the contact with the face's normal.
//
// Of several such surfaces, the last that this line crosses is taken. Of two that it crosses at one place, one that
// goes on behind the other is hidden, and otherwise the mover takes the one that it is less deep in.
import { greater, lesser } from "../math/scalar";
import { rewind, scratchMark, take } from "../memory/scratch";
import { World } from "../scene/world";
import { KIND_TILES, KIND_WORLD, MAX_PIECE_CORNERS } from "../shape-2d/layout";
import { Body, ROUNDING_ERROR } from "../shape-2d/shape";
import {
  add,
  cross,
  dot,
  isZero,
  length,
  neg,
  noMinusZero,
  over,
  rightOf,
  splat,
  sub,
  times,
} from "../shape-2d/vector";
import { ConvexDistance, convexDistance, QueryResult, reportNearest, SupportEdge } from "./distance-convex";
import { minProjection, Piece, SAME_ANGLE, takePiece } from "./piece";
import { canPush, isStatic, NO_SLOT, Surfaces, takeFaceCursor } from "./surfaces";

/** Levels are often stored in f32. This many f64 rounding errors, 2^25, are 4 roundings of f32. */
const F32_ERRORS: f64 = 33554432;
/** But no step is flush that is higher than this fraction of the mover's size, unless f64 itself is that coarse. */
const MAX_STEP: f64 = 1e-4;

/** A point well inside a body's convex hull: the mean of its AABB's centre and of some of its vertices. @noinline */
export function innerPoint(body: Body): v128 {
  const shape = body.shape;
  let sum = times(add(shape.low, shape.high), 0.5);
  let count = 1;
  for (let i = 0; i < shape.count && shape.kind !== KIND_TILES; i += 1 + shape.count / MAX_PIECE_CORNERS, count++) {
    sum = add(sum, shape.vertex(i).point);
  }
  return body.toWorld(over(sum, count));
}

/** How far a piece and its body's centre extend from a point in a direction, with some to spare. @noinline */
function extent(piece: Piece, centre: v128, point: v128, direction: v128): f64 {
  const offset = sub(centre, point);
  return (
    greater(greater(0, dot(offset, direction)), -minProjection(piece, neg(direction), point)) + length(offset) / 16
  );
}

/** How far apart two things may be and yet be flush, given their f64 error and the mover's size. @noinline */
function flushTolerance(error: f64, size: f64): f64 {
  return greater(error, lesser(F32_ERRORS * error, MAX_STEP * size));
}

/** The test for one mover, and its last result. */
@unmanaged
export class Seams extends Surfaces {
  /** What `find` has found: the normal that pushes A out of B. */
  normal: v128;
  /** The error of a height that comes from the normal's rounding, and how far from the surface is still flush. */
  error: f64;
  tolerance: f64;
  /** The surface, as a segment that stands in for the piece, and has its ids. */
  surface: Piece;
  /** Whether the mover is B of its pairs. */
  isSwapped: bool;

  /**
   * Whether the contact of two pieces, whose normal pushes A out of B, is on a seam. `centre` is the mover's
   * `innerPoint`. With `withOwnBody`, test 1 accepts a face of the piece's own body too. @noinline
   */
  find(a: Piece, b: Piece, contactNormal: v128, centre: v128, withOwnBody: bool): bool {
    const mover = this.isSwapped ? b : a;
    const piece = this.isSwapped ? a : b;
    const sign: f64 = this.isSwapped ? -1 : 1;
    const normal = times(contactNormal, sign);
    if (!this.search(mover, piece, normal, centre, withOwnBody)) return false;
    // An outline deals with its own corners. But one of its faces may hide the face of another body that was found.
    if (piece.isEdge && !withOwnBody && !this.search(mover, piece, normal, centre, true)) return false;
    this.normal = noMinusZero(times(this.surface.corner(0).outward, sign));
    return true;
  }

  /** Makes `surface` the segment between two points, with the ids of `top`, the piece's edge that is nearest to it. */
  setSurface(body: Body, top: SupportEdge, from: v128, to: v128, tangent: v128, normal: v128): void {
    const surface = this.surface.start(body);
    surface.radius = 0;
    surface.count = 2;
    surface.before = surface.after = neg(normal);
    for (let i = 0; i < 2; i++) {
      const corner = surface.corner(i);
      corner.point = i ? to : from;
      corner.along = tangent;
      corner.outward = normal;
      corner.length = 1;
      corner.part = top.part;
      corner.vertexId = (i ? top.last : top.first).vertexId;
    }
  }

  /** Runs the four tests on each face, for a contact normal that pushes the mover. Sets `surface`. @noinline */
  search(mover: Piece, piece: Piece, contactNormal: v128, centre: v128, withOwnBody: bool): bool {
    const mark = scratchMark();
    const contact = take<QueryResult>();
    const top = take<SupportEdge>();
    const gap = take<ConvexDistance>();
    reportNearest(mover, piece, contactNormal, contact);
    const point = contact.pointB;
    const toCentre = sub(centre, point);
    const size = length(toCentre);
    let leastDepth = Infinity;
    const pieceSize = length(sub(piece.high, piece.low));
    // By tests 1 and 2 the face meets the piece, however large the mover is.
    for (const faces = takeFaceCursor(this, point, lesser(size, 2 * pieceSize + MAX_STEP * size)); faces.next(); ) {
      const body = faces.bodies.body;
      const normal = faces.normal;
      // Test 1. Heights are along the normal, and places along the tangent, both from the point.
      const height = dot(sub(faces.from, point), normal);
      if ((body.id === piece.body.id && !withOwnBody) || !(dot(toCentre, normal) > height)) continue;
      const error = ROUNDING_ERROR * (body.coordinateBound() + piece.body.coordinateBound());
      const slack = flushTolerance(error, size);
      // The face's ends are off by a few roundings, error / 16, and its line by that for each of its lengths away.
      const lever = (4 * size + pieceSize) / length(sub(faces.to, faces.from));
      const lineError = error * (1 + lever / 16);
      const tolerance = flushTolerance(lineError, size);
      if (abs(height + minProjection(piece, neg(normal), point)) > tolerance) continue;
      if (!canPush(piece, normal) || !canPush(mover, neg(normal))) continue;

      // Test 2. The seam is at the point, or where the piece leaves the surface if that is farther on.
      const tangent = times(rightOf(normal), copysign(1, cross(contactNormal, normal)));
      const sine = dot(contactNormal, tangent);
      top.set(piece, normal, tangent, point);
      const isLevel = dot(sub(top.first.point, top.last.point), normal) <= tolerance;
      const seam = greater(0, isLevel ? top.to : top.from);
      const from = dot(sub(faces.from, point), tangent);
      const to = dot(sub(faces.to, point), tangent);
      if (sine <= SAME_ANGLE || lesser(from, to) > seam + slack || greater(from, to) <= seam + slack) continue;

      const depth = height - minProjection(mover, normal, point);
      const crossing = times(toCentre, height / dot(toCentre, normal));
      if (leastDepth < Infinity) {
        // `lead` is how far in front of the best surface so far the line crosses this one.
        const best = this.surface.corner(0);
        const lead = dot(sub(add(point, crossing), best.point), best.outward);
        const losesTie = dot(best.along, normal) >= 0 && (dot(tangent, best.outward) < 0 || depth >= leastDepth);
        if (abs(lead) > tolerance + this.tolerance ? lead < 0 : losesTie) continue;
      }

      // Test 3. The surface is followed from the seam both ways, but only as far as the mover's piece extends.
      const start = add(add(point, times(normal, height)), times(tangent, seam));
      const back = this.reach(start, normal, neg(tangent), tolerance, extent(mover, centre, start, neg(tangent)));
      const ahead = this.reach(start, normal, tangent, tolerance, extent(mover, centre, start, tangent));
      const place = dot(crossing, tangent) - seam;
      if (place < -back - tolerance || place > ahead + tolerance) continue;

      // Test 4. After `rise` along the contact's tangent, a wall would be clearly in front of the face.
      const rise = (height + 4 * tolerance) / sine;
      const upward = times(rightOf(contactNormal), -copysign(1, cross(contactNormal, normal)));
      if (dot(toCentre, contactNormal) > 0 && this.reach(point, contactNormal, upward, tolerance, rise) === rise) {
        // After a push, the face's piece is not where the face is, and the mover is clear of the piece anyway.
        const near = greater(0, -contact.value) + tolerance;
        if (!isZero(this.offset) || convexDistance(mover, faces.pieces.piece, near, gap) <= near) continue;
      }

      leastDepth = depth;
      this.error = lineError - error;
      this.tolerance = tolerance;
      this.setSurface(
        piece.body,
        top,
        add(start, times(tangent, -back)),
        add(start, times(tangent, ahead)),
        tangent,
        normal,
      );
    }
    rewind(mark);
    return leastDepth < Infinity;
  }
}

/** For what has no seams. */
export const NO_SEAMS = changetype<Seams>(0);

/** @noinline */
function takeSeams(world: World, mover: u32): Seams {
  const seams = take<Seams>();
  seams.surface = takePiece();
  seams.offset = splat(0);
  seams.world = world;
  seams.mover = mover;
  seams.isSwapped = seams.withOneWay = false;
  return seams;
}

/** The seams of a query's target, among the bodies that its filter passes. @noinline */
export function takeTargetSeams(target: Body): Seams {
  return target.shape.kind === KIND_WORLD ? takeSeams(changetype<World>(target.shape), NO_SLOT) : NO_SEAMS;
}

/** The seams for a pair of `detect` or `predict`, among the fixed bodies that stay, and may collide with the mover. */
export function takePairSeams(world: World, first: u32, second: u32): Seams {
  const isSwapped = isStatic(world, first);
  if (!world.hasSeams || !(isSwapped || isStatic(world, second))) return NO_SEAMS;
  const seams = takeSeams(world, isSwapped ? second : first);
  seams.isSwapped = isSwapped;
  return seams;
}

// Flush seams between the bodies of a 2D World. A piece (a convex shape or one edge) knows nothing of other bodies, so
// where one of them continues its surface, its corner or its buried side would give a ghost contact.
//
// The mover touches a piece at a point, with a contact normal. A face is a straight side of a piece, and a surface is a
// run of faces on one line, with one normal. The contact is on a seam, and takes that normal, if:
//
// 1. A face of another body has the mover's centre in front of it, and the piece behind it and flush with it.
// 2. That face goes on past the piece and the point, on the side to which the contact normal tilts.
// 3. The line from the point to the mover's centre crosses the surface, so the mover really lies in it.
// 4. No surface with the contact normal rises from the point to the front of it. That would be a real inner corner.
//
// Of several such surfaces, the last that this line crosses is taken. Of two that it crosses at one place, one that
// goes on behind the other is buried, and otherwise the mover takes the one that it is less deep in.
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
import { BodyCursor, takeWorldCursor } from "./body-cursor";
import { QueryResult, reportNearest, SupportEdge } from "./distance-convex";
import { minProjection, Piece, SAME_ANGLE, takePiece } from "./piece";
import { PieceCursor, takePieceCursor } from "./piece-cursor";

/** Levels are often stored in f32. This many f64 rounding errors, 2^25, are 4 roundings of f32. */
const F32_ERRORS: f64 = 33554432;
/** But no step is flush that is higher than this fraction of the mover's size, unless f64 itself is that coarse. */
const MAX_STEP: f64 = 1e-4;
/** A surface is followed over at most this many faces each way. Its contacts are then those of that part. */
const MAX_FACES = 32;
/** In place of the mover's slot, when it is not in the World. */
const NO_SLOT: u32 = 0xffffffff;

/** Whether a piece can push with this normal. A one-way edge cannot with one of zero. @noinline */
function stops(piece: Piece, normal: v128): bool {
  return isZero(piece.body.shape.oneWay) || dot(piece.blockingNormal, normal) > 0;
}

/** Iterates over the faces near a point, of the bodies that count for `seams`. */
@unmanaged
class FaceCursor {
  /** What `next` has found: its unit normal, and its ends. */
  normal: v128;
  from: v128;
  to: v128;
  seams: Seams;
  bodies: BodyCursor;
  pieces: PieceCursor;
  /** The corners of the current piece that are left. */
  left: i32;

  /** @noinline */
  next(): bool {
    const bodies = this.bodies;
    const piece = this.pieces.piece;
    while (true) {
      while (this.left > 0) {
        const index = --this.left;
        const corner = piece.corner(index);
        this.normal = noMinusZero(over(corner.outward, corner.length));
        this.from = add(corner.point, times(this.normal, piece.radius));
        this.to = add(piece.next(index).point, times(this.normal, piece.radius));
        if (!(length(sub(this.to, this.from)) > 0)) continue;
        if (stops(piece, this.seams.withOneWay ? this.normal : splat(0))) return true;
      }
      while (!this.pieces.next()) {
        do if (!bodies.next()) return false;
        while (!this.seams.counts(bodies.slot));
        this.pieces.start(bodies.body, bodies.low, bodies.high, 0);
      }
      this.left = piece.body.shape.isSolidOutline ? 1 : piece.count;
    }
  }
}

/** @noinline */
function takeFaceCursor(seams: Seams, point: v128, radius: f64): FaceCursor {
  const faces = take<FaceCursor>();
  const bodies = takeWorldCursor(seams.world);
  const pieces = takePieceCursor();
  bodies.low = sub(point, splat(radius));
  bodies.high = add(point, splat(radius));
  bodies.isFiltered = seams.mover === NO_SLOT;
  bodies.start();
  pieces.top = pieces.stack;
  pieces.sides = faces.left = 0;
  faces.seams = seams;
  faces.bodies = bodies;
  faces.pieces = pieces;
  return faces;
}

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

/** How far a piece and its body's centre reach from a point, with some to spare. @noinline */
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

@unmanaged
export class Seams {
  /** What `find` has found: the normal that pushes A out of B. */
  normal: v128;
  /** The error of a height that comes from the normal's rounding, and how far from the surface is still flush. */
  error: f64;
  tolerance: f64;
  /** The surface, as a segment that stands in for the piece, and has its ids. */
  surface: Piece;
  world: World;
  /** The mover's slot in `detect` and `predict`. For NO_SLOT, the query's filter tells which bodies count. */
  mover: u32;
  /** Whether the mover is B of its pairs. */
  isSwapped: bool;
  /** A sweep may be part of the way through a one-way polyline, which then hides nothing from it. */
  withOneWay: bool;

  counts(slot: u32): bool {
    return this.mover === NO_SLOT || (isStill(this.world, slot) && this.world.shouldTest(this.mover, slot, true));
  }

  /** How far the surface with this normal runs from a point on it, in a unit direction, up to `limit`. @noinline */
  run(point: v128, normal: v128, direction: v128, tolerance: f64, limit: f64): f64 {
    const mark = scratchMark();
    let end = point;
    let reach: f64 = 0;
    for (let i = 0, last: f64 = -1; i < MAX_FACES && last < reach && reach < limit; i++, rewind(mark)) {
      const start = end;
      last = reach;
      for (const faces = takeFaceCursor(this, start, tolerance); faces.next(); ) {
        const far = dot(sub(faces.to, faces.from), direction) > 0 ? faces.to : faces.from;
        const ahead = dot(sub(far, point), direction);
        // The face must pass through `start`, and stay on the line as far as the limit.
        const isThrough = abs(dot(sub(start, far), faces.normal)) <= tolerance;
        const isJoined = ahead - length(sub(faces.to, faces.from)) <= last + tolerance;
        const isLevel = abs(dot(sub(far, point), normal)) * lesser(1, limit / ahead) <= tolerance;
        if (!(isThrough && isJoined && isLevel && ahead > reach && dot(faces.normal, normal) > 0)) continue;
        reach = ahead;
        end = far;
      }
    }
    return lesser(reach, limit);
  }

  /** Whether the contact of two pieces is on a seam. `centre` is the mover's `innerPoint`. @noinline */
  find(a: Piece, b: Piece, contactNormal: v128, centre: v128): bool {
    // An outline deals with its own corners. But one of its faces may bury the face of another body that was found.
    if (!this.search(a, b, contactNormal, centre, false)) return false;
    return !(this.isSwapped ? a : b).isEdge || this.search(a, b, contactNormal, centre, true);
  }

  /** `find`, by the faces of other bodies, and with `withOwnBody` by those of the piece's body too. @noinline */
  search(a: Piece, b: Piece, contactNormal: v128, centre: v128, withOwnBody: bool): bool {
    const mark = scratchMark();
    const mover = this.isSwapped ? b : a;
    const piece = this.isSwapped ? a : b;
    const tilted = this.isSwapped ? neg(contactNormal) : contactNormal;
    const contact = take<QueryResult>();
    const top = take<SupportEdge>();
    reportNearest(mover, piece, tilted, contact);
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
      if (!stops(piece, normal) || !stops(mover, neg(normal))) continue;

      // Test 2. The seam is at the point, or where the piece leaves the surface if that is farther on.
      const tangent = times(rightOf(normal), copysign(1, cross(tilted, normal)));
      const sine = dot(tilted, tangent);
      top.set(piece, normal, tangent, point);
      const isLevel = dot(sub(top.first.point, top.last.point), normal) <= tolerance;
      const seam = greater(0, isLevel ? top.to : top.from);
      const from = dot(sub(faces.from, point), tangent);
      const to = dot(sub(faces.to, point), tangent);
      if (sine <= SAME_ANGLE || lesser(from, to) > seam + slack || greater(from, to) <= seam + slack) continue;

      const depth = height - minProjection(mover, normal, point);
      const crossing = times(toCentre, height / dot(toCentre, normal));
      if (leastDepth < Infinity) {
        const best = this.surface.corner(0);
        const lead = dot(sub(add(point, crossing), best.point), best.outward);
        const losesTie = dot(best.along, normal) >= 0 && (dot(tangent, best.outward) < 0 || depth >= leastDepth);
        if (abs(lead) > tolerance + this.tolerance ? lead < 0 : losesTie) continue;
      }

      // Test 3.
      const start = add(add(point, times(normal, height)), times(tangent, seam));
      const back = this.run(start, normal, neg(tangent), tolerance, extent(mover, centre, start, neg(tangent)));
      const ahead = this.run(start, normal, tangent, tolerance, extent(mover, centre, start, tangent));
      const place = dot(crossing, tangent) - seam;
      if (place < -back - tolerance || place > ahead + tolerance) continue;

      // Test 4.
      const rise = (height + 4 * tolerance) / sine;
      const upward = times(rightOf(tilted), -copysign(1, cross(tilted, normal)));
      if (this.run(point, tilted, upward, tolerance, rise) === rise) continue;

      leastDepth = depth;
      this.normal = noMinusZero(this.isSwapped ? neg(normal) : normal);
      this.error = lineError - error;
      this.tolerance = tolerance;
      const surface = this.surface.start(piece.body);
      surface.radius = 0;
      surface.count = 2;
      surface.before = surface.after = neg(normal);
      for (let i = 0; i < 2; i++) {
        const corner = surface.corner(i);
        corner.point = add(start, times(tangent, i ? ahead : -back));
        corner.along = tangent;
        corner.outward = normal;
        corner.length = 1;
        corner.part = top.part;
        corner.vertexId = (i ? top.last : top.first).vertexId;
      }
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
  seams.world = world;
  seams.mover = mover;
  seams.isSwapped = seams.withOneWay = false;
  return seams;
}

/** The seams of a query's target, among the bodies that its filter passes. @noinline */
export function takeTargetSeams(target: Body): Seams {
  return target.shape.kind === KIND_WORLD ? takeSeams(changetype<World>(target.shape), NO_SLOT) : NO_SEAMS;
}

/** @noinline */
function isStill(world: World, slot: u32): bool {
  return world.state(slot).isFixed && world.state(slot).movingIndex === 0;
}

/** The seams for a pair of `detect` or `predict`, among the fixed bodies that stay, and may collide with the mover. */
export function takePairSeams(world: World, first: u32, second: u32): Seams {
  const isSwapped = isStill(world, first);
  if (!world.hasSeams || !(isSwapped || isStill(world, second))) return NO_SEAMS;
  const seams = takeSeams(world, isSwapped ? second : first);
  seams.isSwapped = isSwapped;
  return seams;
}

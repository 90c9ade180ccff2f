// The flat surfaces that the bodies of a 2D World form together, which seams.ts tests contacts against. A piece is a
// convex shape or one edge, a face is a straight side of a piece, and a surface is a chain of collinear faces with one
// normal. The mover is the body that touches them. Nothing is stored: faces are looked up in the World's tree and in
// each shape's BVH, and a surface is followed by one such query at the end of each face.
import { lesser } from "../math/scalar";
import { rewind, scratchMark, take } from "../memory/scratch";
import { World } from "../scene/world";
import { add, dot, isZero, length, noMinusZero, over, splat, sub, times } from "../shape-2d/vector";
import { BodyCursor, takeWorldCursor } from "./body-cursor";
import { Piece } from "./piece";
import { PieceCursor, takePieceCursor } from "./piece-cursor";

/** A surface is followed over at most this many faces each way. Its contacts are then those of that part. */
const MAX_FACES = 32;
/** In place of the mover's slot, when it is not in the World. */
export const NO_SLOT: u32 = 0xffffffff;

/** Whether a piece can push along this normal. A one-way edge does so on one side, and never for zero. @noinline */
export function canPush(piece: Piece, normal: v128): bool {
  return isZero(piece.body.shape.oneWay) || dot(piece.blockingNormal, normal) > 0;
}

/** Whether a body is fixed, and is not given a new pose by the current `predict`. @noinline */
export function isStatic(world: World, slot: u32): bool {
  return world.state(slot).isFixed && world.state(slot).movingIndex === 0;
}

/** The surfaces that one mover meets. */
@unmanaged
export class Surfaces {
  /** A translation of all the faces. */
  offset: v128;
  world: World;
  /** The mover's slot in `detect` and `predict`, where static bodies count. For NO_SLOT, the query's filter decides. */
  mover: u32;
  /** Whether one-way polylines count. They do not in a sweep, which may be part of the way through one. */
  withOneWay: bool;

  includes(slot: u32): bool {
    return this.mover === NO_SLOT || (isStatic(this.world, slot) && this.world.shouldTest(this.mover, slot, true));
  }

  /** How far the surface with this normal runs from a point on it, in a unit direction, up to `limit`. @noinline */
  reach(point: v128, normal: v128, direction: v128, tolerance: f64, limit: f64): f64 {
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
}

/** Iterates over the faces near a point, of the bodies that `surfaces` includes. */
@unmanaged
export class FaceCursor {
  /** What `next` has found: its unit normal, and its ends. */
  normal: v128;
  from: v128;
  to: v128;
  surfaces: Surfaces;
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
        const offset = add(this.surfaces.offset, times(this.normal, piece.radius));
        this.from = add(corner.point, offset);
        this.to = add(piece.next(index).point, offset);
        if (!(length(sub(this.to, this.from)) > 0)) continue;
        if (canPush(piece, this.surfaces.withOneWay ? this.normal : splat(0))) return true;
      }
      while (!this.pieces.next()) {
        do if (!bodies.next()) return false;
        while (!this.surfaces.includes(bodies.slot));
        this.pieces.start(bodies.body, bodies.low, bodies.high, 0);
      }
      // A solid's edge has one face. Its other sides are inside the solid.
      this.left = piece.body.shape.isSolidOutline ? 1 : piece.count;
    }
  }
}

/** For the faces of the pieces that may be within `radius` of a point. @noinline */
export function takeFaceCursor(surfaces: Surfaces, point: v128, radius: f64): FaceCursor {
  const faces = take<FaceCursor>();
  const bodies = takeWorldCursor(surfaces.world);
  const pieces = takePieceCursor();
  const centre = sub(point, surfaces.offset);
  bodies.low = sub(centre, splat(radius));
  bodies.high = add(centre, splat(radius));
  bodies.isFiltered = surfaces.mover === NO_SLOT;
  bodies.start();
  // The piece cursor starts empty, so `next` begins with the first body.
  pieces.top = pieces.stack;
  pieces.sides = faces.left = 0;
  faces.surfaces = surfaces;
  faces.bodies = bodies;
  faces.pieces = pieces;
  return faces;
}

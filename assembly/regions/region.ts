// A region against a convex piece: an element, a convex shape or a tree's box. Every region is a polyhedron, which a
// lasso or a convex solid may narrow. For a solid, the polyhedron is its OBB.
//
// A "state" has a bit for each of those tests that is still undecided. What a box has decided holds for all in it.

import { takeConvexDistance } from "../convex/distance";
import { CORNERS, heightAbove, isCylinderOrCone, Piece, signOf, takePiece, takePointPiece } from "../convex/piece";
import { nextMod3 } from "../math/scalar";
import { cross, plus, times, unitAxis, Vec3, vector } from "../math/vector";
import { KIND_BOX, KIND_CONE, KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Vec4 } from "../primitives/sphere-aabb-plane";
import { Body } from "../shape/shape";
import { Lasso } from "./lasso";
import { planeAt, setPlane } from "./polyhedron";

export const INSIDE: u32 = 0;
export const TEST_PLANES: u32 = 1;
export const TEST_LASSO: u32 = 2;
export const TEST_SOLID: u32 = 4;
/** Beside TEST_LASSO: it is known to have points both in the region and outside it. */
export const CROSSING: u32 = 8;
export const OUTSIDE: u32 = 16;

/** A rim's quarters are halved at most this often, which leaves chords within 7e-8 of its radius. */
const MAX_ARC_SPLITS = 11;

/** @noinline */
export function takeSolidPiece(body: Body): Piece {
  return takePiece().setSolid(body, vector(0, 0, 0));
}

/** @noinline */
function takeHalfSpacePlane(body: Body): Vec4 {
  const plane = take<Vec4>();
  const zero = vector(0, 0, 0);
  plane.w = -heightAbove(body, zero, zero, plane);
  return plane;
}

@unmanaged
export class Region extends Lasso {
  /** The state of what has not been tested. */
  untested: u32;
  solid: Piece;

  addPlane(normal: Vec3, w: f64): Vec4 {
    return setPlane(planeAt(this.planes, this.planeCount++), normal, w);
  }

  /** For a region without planes. It needs room for six. */
  setSolid(body: Body): void {
    if (body.shape.kind === KIND_HALF_SPACE) {
      const plane = takeHalfSpacePlane(body);
      this.addPlane(plane, plane.w);
      return;
    }
    this.solid = takeSolidPiece(body);
    this.load(this.solid);
    if (body.shape.kind !== KIND_BOX) this.untested |= TEST_SOLID;
    for (let side: u32 = 0; side < 6; side++) {
      const across = cross(body.pose.column(side % 3), body.pose.column(nextMod3(side % 3)));
      const plane = this.addPlane(times(across, signOf(side < 3)), 0);
      this.measure(plane, 1);
      plane.w = this.high + this.tolerance;
    }
  }

  /** A convex shape or a half-space. */
  takeBodyPiece(body: Body): Piece {
    if (body.shape.kind !== KIND_HALF_SPACE) return takeSolidPiece(body);
    const plane = takeHalfSpacePlane(body);
    const piece = takePointPiece(times(plane, plane.w));
    piece.isHalfSpace = true;
    this.outward = plane;
    return piece;
  }

  /** Whether the solid has the ball of the piece's radius about a point of its core, given unposed. @noinline */
  solidHoldsBall(point: Vec3): bool {
    const mark = scratchMark();
    const radius = this.piece.radius;
    const probe = takePointPiece(point);
    const gap = takeConvexDistance();
    this.piece.pose.transformPoint(probe.pose.translation);
    // The depth of a core is slow to find, and only a ball that is larger than the solid's rounding needs it.
    const distance = radius > this.solid.radius ? gap.measureSigned(probe, this.solid) : gap.measure(probe, this.solid);
    const holds = distance + radius <= 2 * gap.roundingError;
    rewind(mark);
    return holds;
  }

  /**
   * For the arc between two unit directions, on the rim of a cylinder or a cone at a height. If the solid has its ends,
   * it has the arc if it has the point where their tangents cross.
   */
  solidHoldsArc(from: Vec3, to: Vec3, height: Vec3, splits: i32): bool {
    const mark = scratchMark();
    const middle = plus(from, to).toUnit();
    const holds =
      this.solidHoldsBall(plus(from, height)) &&
      (splits === MAX_ARC_SPLITS ||
        this.solidHoldsBall(plus(times(middle, 1 / middle.dot(from)), height)) ||
        (this.solidHoldsArc(middle, to, height, splits + 1) && this.solidHoldsArc(from, middle, height, splits + 1)));
    rewind(mark);
    return holds;
  }

  /** The solid is convex, so it has the piece if it has the core's extreme points, each with the piece's radius. */
  solidHolds(): bool {
    const mark = scratchMark();
    const piece = this.piece;
    const kind = piece.kind;
    const count = kind === KIND_HULL ? piece.polytope.vertexCount : kind === CORNERS ? piece.cornerCount : 8;
    for (let i: u32 = 0; i < count; i++, rewind(mark)) {
      const x = signOf((i & 1) !== 0);
      const y = signOf((i & 2) !== 0);
      const z = signOf((i & 4) !== 0);
      let point = kind === KIND_HULL ? piece.polytope.vertex(i) : kind === CORNERS ? unitAxis(i) : vector(x, y, z);
      if (isCylinderOrCone(kind)) {
        const height = vector(0, y, 0);
        const isApex = kind === KIND_CONE && y > 0;
        if (!isApex && !this.solidHoldsArc(vector(0, 0, z), vector(x, 0, 0), height, 0)) return false;
        point = isApex ? height : vector(x, y, 0);
      }
      if (!this.solidHoldsBall(point)) return false;
    }
    return true;
  }

  /** Decides what can be decided quickly, and returns the new state. It may lower `edgesEnd`. @noinline */
  narrow(piece: Piece, state: u32): u32 {
    this.load(piece);
    if (state & TEST_PLANES) {
      if (!this.countCuts()) return OUTSIDE;
      if (this.cutCount === 0) state ^= TEST_PLANES;
    }
    if (state & TEST_LASSO && !this.testPieceOnScreen()) return this.outsideLanes ? OUTSIDE : state ^ TEST_LASSO;
    if (!(state & TEST_SOLID)) return state;
    if (piece.isHalfSpace) {
      this.load(this.solid);
      this.measure(this.outward, 1);
      return this.low > this.tolerance ? OUTSIDE : state;
    }
    const gap = takeConvexDistance();
    if (gap.measure(piece, this.solid, 0) > gap.roundingError) return OUTSIDE;
    return state === TEST_SOLID && piece.kind === KIND_BOX && this.solidHolds() ? INSIDE : state;
  }

  /** After `narrow` has left a state that is undecided. */
  touches(state: u32): bool {
    if (state & TEST_SOLID) return true;
    if (!(state & TEST_LASSO)) return this.cutCount < 2 || this.findCommonPoint();
    return this.findCommonPoint() && (this.enclosesPoint(this.point) || this.meetsWalls(false));
  }

  /** Likewise: whether the piece has no point outside. */
  holds(state: u32): bool {
    if (state !== TEST_LASSO) return state === TEST_SOLID && this.solidHolds();
    const piece = this.piece;
    const cornerCount = piece.kind === CORNERS ? piece.cornerCount : 0;
    // A flat piece can lie along a wall and reach beyond its end, which its corners show. The centre tells
    // the side of a piece that has all of them on the outline.
    for (let k: u32 = 0; k <= cornerCount; k++) {
      const point = k < cornerCount ? piece.corner(k) : piece.centre();
      if (this.enclosesPoint(point)) continue;
      this.piece = takePointPiece(point);
      if (!this.meetsWalls(false)) return false;
    }
    this.piece = piece;
    return !this.meetsWalls(true);
  }

  /** Whether a piece touches the region, or if it `mustBeInside`, has no point outside. @noinline */
  passes(piece: Piece, state: u32, mustBeInside: bool): bool {
    const mark = scratchMark();
    const edgesEnd = this.edgesEnd;
    state = this.narrow(piece, state);
    const passes = state === INSIDE || (state !== OUTSIDE && (mustBeInside ? this.holds(state) : this.touches(state)));
    this.edgesEnd = edgesEnd;
    rewind(mark);
    return passes;
  }
}

/** All of space, until it is given planes. They go to `planes`. @noinline */
export function takeRegion(planes: usize): Region {
  const region = take<Region>();
  region.planes = planes;
  region.planeCount = 0;
  region.isFlat = false;
  region.untested = TEST_PLANES;
  return region;
}

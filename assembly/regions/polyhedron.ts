// A convex polyhedron that is known only by its planes, and may be unbounded, against one convex piece.
//
// The piece's lowest and highest points over each plane mostly decide. If several planes cut it, it may still miss the
// polyhedron, and the cutting-plane method looks for a common point:
// 1. Start at the piece's centre, with no cuts.
// 2. Add a cut: the plane that the point is highest above, or if there is none, the plane by which GJK separates the
//    point from the piece. If there is none either, it is a common point.
// 3. Move to the point nearest the centre that is below all the cuts, as Seidel's incremental linear programming would.
//    If there is none, the two are apart. Otherwise repeat from 2.
// A height is n·p - w, for a plane with a unit normal. One within `tolerance` of 0 counts as 0, so touching counts.

import { takeConvexDistance } from "../convex/distance";
import { CORNERS, Piece, takePointPiece } from "../convex/piece";
import { clampSymmetric, greater, lesser, ROUNDOFF, unitScale } from "../math/scalar";
import { cross, orthogonalize, plusScaled, times, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { KIND_BOX, UNBOUNDED } from "../memory/records";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { Vec4 } from "../primitives/sphere-aabb-plane";

/** Relative to a coordinate bound: 4 roundings in a unit plane, 4 in a posed point and 4 in its height, times √3. */
export const HEIGHT_ERROR: f64 = 32 * ROUNDOFF;
export const PLANE_BYTES: u32 = 32;
/** Where a ball grazes an edge, each cut quarters the gap, so 26 reach rounding. At the cap it counts as touching. */
const MAX_CUTS: u32 = 64;

export function planeAt(planes: usize, index: u32): Vec4 {
  return changetype<Vec4>(planes + index * PLANE_BYTES);
}

/** @noinline */
export function heightOver(plane: Vec4, point: Vec3): f64 {
  return plane.dot(point) - plane.w;
}

/** Writes the plane n·p = w with a unit normal. Without a normal, all or nothing is below it. @noinline */
export function setPlane(out: Vec4, normal: Vec3, w: f64): Vec4 {
  const scale = unitScale(normal.maxAbs());
  out.w = clampSymmetric((scale * w) / out.setScaled(normal, scale).length(), UNBOUNDED);
  out.normalize();
  return out;
}

@unmanaged
export class Polyhedron {
  planes: usize;
  planeCount: u32;
  /** Whether it is just the points on its one plane. Only `countCuts` allows for that. */
  isFlat: bool;
  /** The piece under test. A half-space is a point of its plane, which is `outward`. */
  piece: Piece;
  outward: Vec4;
  tolerance: f64;
  // What `measure`, `countCuts` and `findCommonPoint` found.
  low: f64;
  high: f64;
  cutCount: u32;
  point: Vec3;
  // The cuts so far, and an orthogonal basis for the normals of those that the point is held to.
  cuts: usize;
  basis: usize;

  /** @noinline */
  load(piece: Piece): void {
    this.piece = piece;
    this.tolerance = HEIGHT_ERROR * piece.coordinateBound();
  }

  /** The least and the greatest height of the piece over a plane, whose normal has the given length. @noinline */
  measure(plane: Vec4, length: f64): void {
    const piece = this.piece;
    const middle = heightOver(plane, piece.pose.translation);
    const a = plane.dot(piece.pose.column(0));
    const b = plane.dot(piece.pose.column(1));
    const c = plane.dot(piece.pose.column(2));
    let low = middle + lesser(lesser(a, b), c);
    let high = middle + greater(greater(a, b), c);
    if (piece.kind === KIND_BOX) {
      high = middle + (abs(a) + abs(b) + abs(c));
      low = middle - (abs(a) + abs(b) + abs(c));
    } else if (piece.kind !== CORNERS) {
      low = this.supportHeight(plane, -1);
      high = this.supportHeight(plane, 1);
    } else if (piece.isHalfSpace) {
      const isParallel = cross(plane, this.outward).length() <= HEIGHT_ERROR * length;
      if (!isParallel || plane.dot(this.outward) > 0) low = -Infinity;
      if (!isParallel || low > -Infinity) high = Infinity;
    }
    this.low = low - length * piece.radius;
    this.high = high + length * piece.radius;
  }

  /** @noinline */
  supportHeight(plane: Vec4, sign: f64): f64 {
    const point = times(plane, sign);
    this.piece.support(point.x, point.y, point.z, point);
    rewind(changetype<usize>(point));
    return heightOver(plane, point);
  }

  /** Counts the planes that the piece reaches above. Returns false if it is wholly above one. */
  countCuts(): bool {
    const mark = scratchMark();
    this.cutCount = 0;
    for (let i: u32 = 0; i < this.planeCount; i++) {
      this.measure(planeAt(this.planes, i), 1);
      rewind(mark);
      if (this.low > this.tolerance || (this.isFlat && this.high < -this.tolerance)) return false;
      this.cutCount += u32(this.isFlat || this.high > this.tolerance);
    }
    return true;
  }

  /** Under a half-space, `point` can be much further out than the piece's own. @noinline */
  toleranceAtPoint(): f64 {
    return this.tolerance + HEIGHT_ERROR * this.point.maxAbs();
  }

  /**
   * Step 3, within the flat through `start` that the first `depth` vectors of the basis are normal to. `point` is
   * already the answer for the cuts before `first`. If it is above the next one, the new answer is on that one.
   */
  project(start: Vec3, first: u32, end: u32, depth: u32): bool {
    const mark = scratchMark();
    for (let i = first; i < end; i++, rewind(mark)) {
      const cut = planeAt(this.cuts, i);
      const tolerance = this.toleranceAtPoint();
      if (heightOver(cut, this.point) <= tolerance) continue;
      const direction = vectorAt(this.basis, depth).copy(cut);
      // A second pass of Gram-Schmidt restores what cancellation cost the first.
      for (let k: u32 = 0; k < 2 * depth; k++) orthogonalize(direction, vectorAt(this.basis, k % depth));
      if (depth === 3 || direction.length() <= HEIGHT_ERROR) return false;
      // Stopping short gives a lone common point some room, so that rounding cannot lose it.
      const moved = plusScaled(start, direction, (tolerance / 2 - heightOver(cut, start)) / direction.dot(cut));
      this.point.copy(moved);
      if (!this.project(moved, 0, i, depth + 1)) return false;
    }
    return true;
  }

  /** Leaves a point of both the piece and the polyhedron in `point`, if there is one. The caller rewinds. */
  findCommonPoint(): bool {
    const start = this.piece.centre();
    const probe = takePointPiece(start);
    const gap = takeConvexDistance();
    const cuts = takeBytes(MAX_CUTS * PLANE_BYTES);
    const point = probe.pose.translation;
    this.point = point;
    this.cuts = cuts;
    this.basis = takeBytes(4 * VEC3_BYTES);
    for (let count: u32 = 0; count < MAX_CUTS; count++) {
      const cut = planeAt(cuts, count);
      const tolerance = this.toleranceAtPoint();
      let highest = tolerance;
      for (let i: u32 = 0; i < this.planeCount; i++) {
        const plane = planeAt(this.planes, i);
        const height = heightOver(plane, point);
        if (height <= highest) continue;
        highest = height;
        setPlane(cut, plane, plane.w);
      }
      if (highest === tolerance) {
        gap.measure(probe, this.piece);
        this.measure(setPlane(cut, this.piece.isHalfSpace ? this.outward : gap.normal, 0), 1);
        cut.w = this.high;
        if (heightOver(cut, point) <= tolerance) break;
      }
      if (!this.project(start, count, count + 1, 0)) return false;
    }
    return true;
  }
}

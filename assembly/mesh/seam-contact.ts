// One contact, as the steps of the seam filter (seams.ts) see it. It is between a convex `piece` and `other`, which is a
// triangle or a solid of a surface. The contact plane passes through its point on `other`. It also holds a cursor over
// the surface's faces, and the best replacement for the contact's normal that has been found so far.
import { ConvexDistance } from "../convex/distance";
import { gapAlong, Piece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { maxAbsDiff, maxOffset, minus, plus, reversed, Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { crackWidth } from "./crack-width";
import { FaceCursor, flatFaceCount, noMesh, SAME_ANGLE } from "./face-cursor";

/** A curved edge that rests on a face gives the face's normal only to about this angle, in radians. */
export const ROUGH_ANGLE: f64 = 1e-5;
/** Faces within this angle, in radians, are in one plane. That covers slivers whose vertices are rounded to f32. */
export const FLAT_ANGLE: f64 = 1e-3;

@unmanaged
export class SeamContact {
  faces: FaceCursor;
  /** The replacement for the normal, and the gap along it, which is -Infinity if there is none. */
  normal: Vec3;
  gap: f64;
  /** If a buried contact got the replacement: whether the surface goes on in one plane there. */
  isFlat: bool;
  /** The piece's velocity relative to the surface. A replacement normal must oppose any that is not zero. */
  relativeVelocity: Vec3;
  // The contact: its two pieces, its point on `other`, its signed distance and the rounding error of that.
  piece: Piece;
  other: Piece;
  point: Vec3;
  distance: f64;
  error: f64;

  opposesMotion(normal: Vec3): bool {
    return normal.dot(this.relativeVelocity) <= -SAME_ANGLE * this.relativeVelocity.maxAbs();
  }

  /** Keeps a face normal as the replacement, if its gap is the widest so far by more than `error`. */
  offerReplacement(normal: Vec3, error: f64): void {
    if (!this.opposesMotion(normal)) return;
    const gap = gapAlong(this.piece, this.other, normal);
    if (gap <= this.gap + error) return;
    this.gap = gap;
    this.normal.copy(normal);
  }

  /** Takes the contact from `gap`, whose piece A is `other` if `isReversed`. Returns the normal that pushes `piece`. */
  load(gap: ConvexDistance, time: f64, isReversed: bool): Vec3 {
    const faces = this.faces;
    this.piece = isReversed ? gap.b : gap.a;
    this.other = isReversed ? gap.a : gap.b;
    this.distance = gap.distance;
    this.error = gap.roundingError;
    this.gap = -Infinity;
    faces.time = time;
    faces.centre = changetype<usize>(faces.meshCentre) ? faces.meshCentre : this.piece.centre();
    faces.side = isReversed ? reversed(gap.normal) : gap.normal;
    return faces.side;
  }

  /** Finds the contact point, and how wide a crack may be there. */
  locate(gap: ConvexDistance, isReversed: bool): void {
    const faces = this.faces;
    const mesh = faces.ownMesh;
    gap.findPoints();
    if (mesh === noMesh()) {
      const motion = faces.motion;
      const bound = coordinateBoundOf(faces.ownBody);
      const pieceSize = this.piece.coordinateBoundUnder(this.piece.pose) + this.piece.radius;
      const size = lesser(sizeOfBody(faces.ownBody), pieceSize);
      this.point.copy(isReversed ? gap.pointA : gap.pointB);
      const offset = plus(this.point, minus(faces.origin, motion.pivot)).addScaled(motion.velocity, -faces.time);
      faces.startAnchor = plus(
        motion.pivot,
        motion.angle > 0 ? motion.rotationAt(faces.time).transposeTimes(offset) : offset,
      );
      // A solid's sizes and pose may well have come from f32.
      faces.ownCrack = crackWidth(bound, size, false);
    } else {
      const bound = mesh.start.coordinateBound;
      const corners = take<Triangle>();
      const nearest = take<NearestPoint>();
      for (let k: u32 = 0; k < 3; k++) corners.corner(k).copy(this.other.corner(k));
      nearestOnTriangle(gap.pointB, corners, nearest);
      this.point.copy(nearest.pointOn(corners));
      faces.startAnchor = mesh.corners.pointAt(nearest.u, nearest.v);
      faces.ownCrack = crackWidth(bound, maxOffset(this.point, corners), mesh.start.shape.isF64);
    }
    faces.ownCrack = greater(faces.ownCrack, 4 * this.error);
  }

  /** Loads and locates a contact at time 0. */
  loadAtRest(gap: ConvexDistance, isReversed: bool): void {
    this.load(gap, 0, isReversed);
    this.locate(gap, isReversed);
  }

  /** Whether the surface has flat faces, and the piece a centre. */
  get applies(): bool {
    const mesh = this.faces.ownMesh;
    if (this.piece.isHalfSpace) return false;
    return mesh === noMesh() ? !this.other.isHalfSpace && flatFaceCount(this.other) > 0 : mesh.start.shape.hasTriangles;
  }

  /** Whether the surface has a face through a point, with about this normal. */
  hasFaceAt(point: Vec3, normal: Vec3): bool {
    const mark = scratchMark();
    const faces = this.faces.start(point, point);
    let isFound: bool = false;
    while (!isFound && faces.next()) {
      isFound = faces.distanceTo(point) <= faces.crack && faces.findNormal();
      isFound = isFound && maxAbsDiff(faces.normal, normal) < FLAT_ANGLE;
    }
    rewind(mark);
    return isFound;
  }
}

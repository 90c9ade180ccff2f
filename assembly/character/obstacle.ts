// One convex piece of the level, such as a triangle, paired with one convex part of a character that only translates.
// Their gap is a convex function of the character's offset, so each measurement gives a plane that bounds it from below
// at every offset. Most queries end at that plane, or at a triangle's own, after a dot product or two.
// Points are relative to the character's position at the start of the move, and an offset is its displacement since.
import { ConvexDistance } from "../convex/distance";
import { HEIGHT_ERROR } from "../convex/minkowski";
import { CORNERS, Piece } from "../convex/piece";
import { MATRIX_BYTES, Matrix } from "../math/matrix";
import { dot, greater, lesser, nextMod3 } from "../math/scalar";
import { faceNormal, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { CharacterSettings } from "./settings";
import { Surface } from "./surface";

/** Newton's method needs a few steps, and at a tangent halves the distance in each. After these it reports a hit. */
const MAX_STEPS = 64;

/** A piece with its pose and its bounds in one record. */
@unmanaged
export class StoredPiece extends Piece {
  /** For a part of the character: its translation at the offset 0, and its number in a compound. */
  baseX: f64;
  baseY: f64;
  baseZ: f64;
  part: i32;

  get base(): Vec3 {
    return vectorAt(changetype<usize>(this) + offsetof<StoredPiece>("baseX"));
  }

  /** A coordinate of the core's highest point along an axis, or with a `sign` of -1 its lowest. `point` is scratch. */
  extentAlong(axis: u32, sign: f64, point: Vec3): f64 {
    const pose = this.pose;
    this.localSupport(sign * pose.at(axis, 0), sign * pose.at(axis, 1), sign * pose.at(axis, 2), point);
    return pose.pointCoordinate(axis, point.x, point.y, point.z);
  }

  moveTo(offset: Vec3): Piece {
    this.pose.translation.copy(this.base).addScaled(offset, 1);
    return this;
  }
}
const POSE_OFFSET: u32 = (u32(offsetof<StoredPiece>()) + 15) & ~15;
export const STORED_PIECE_BYTES: u32 = POSE_OFFSET + MATRIX_BYTES + 32;

export function startStoredPiece(address: usize): StoredPiece {
  const piece = changetype<StoredPiece>(address);
  piece.pose = changetype<Matrix>(address + POSE_OFFSET);
  piece.localBounds = vectorAt(address + POSE_OFFSET + MATRIX_BYTES);
  piece.isHalfSpace = false;
  return piece;
}

/** As a Surface it is the last measurement, whose `point` is valid only if it `isExact`. */
@unmanaged
export class Obstacle extends Surface {
  /** The gap that the last measurement's plane gives at the offset 0, and the same for the face's plane. */
  planeGap: f64;
  faceGap: f64;
  piece: Piece;
  own: StoredPiece;
  /** Whether `gap` is the true gap at `measuredAt`, and not just a lower bound. */
  isExact: bool;

  vectorAfter(index: u32): Vec3 {
    return vectorAt(changetype<usize>(this) + VECTORS_OFFSET, index);
  }

  get measuredAt(): Vec3 {
    return this.vectorAfter(0);
  }

  /** A triangle's unit normal on the character's side. For any other piece it is zero, and `faceGap` is -Infinity. */
  get face(): Vec3 {
    return this.vectorAfter(1);
  }

  /** The point of the character's core that is lowest over the face, at the offset 0. */
  get lowest(): Vec3 {
    return this.vectorAfter(2);
  }

  /** Call once the piece is loaded. `centre` is a point in the character's part, as it is now. */
  start(own: StoredPiece, offset: Vec3, centre: Vec3): void {
    const piece = this.piece;
    const corners = piece.pose;
    const face = this.face;
    this.own = own;
    this.ownPart = own.part;
    this.isExact = false;
    this.planeGap = this.faceGap = -Infinity;
    const isTriangle = piece.kind === CORNERS && piece.cornerCount === 3;
    if (
      !isTriangle ||
      !faceNormal(corners.column(0), corners.column(1), corners.column(2), face).normalize() ||
      !(face.maxAbs() > 0)
    ) {
      this.copy(centre).addScaled(piece.centre(), -1);
      if (!this.normalize()) this.set(0, 1, 0);
      face.set(0, 0, 0);
      return;
    }
    const sign: f64 = face.dot(centre) < face.dot(corners.column(0)) ? -1 : 1;
    // Adding 0 turns -0 into 0.
    face.set(sign * face.x + 0, sign * face.y + 0, sign * face.z + 0);
    own.moveTo(offset).support(-face.x, -face.y, -face.z, this.lowest);
    // The highest corner makes the plane a bound even if a sliver's normal is inexact.
    const top = greater(greater(face.dot(corners.column(0)), face.dot(corners.column(1))), face.dot(corners.column(2)));
    this.faceGap = face.dot(this.lowest.addScaled(offset, -1)) - top - own.radius - piece.radius;
    this.copy(face);
  }

  /** A lower bound on the gap at an offset. @inline */
  boundAt(offset: Vec3): f64 {
    return greater(this.planeGap + this.dot(offset), this.faceGap + this.face.dot(offset));
  }

  /** Whether one of the two planes keeps the gap at `minGap` or more, all the way between two offsets. @inline */
  staysClear(from: Vec3, to: Vec3, minGap: f64): bool {
    if (this.faceGap + lesser(this.face.dot(from), this.face.dot(to)) >= minGap) return true;
    return this.planeGap + lesser(this.dot(from), this.dot(to)) >= minGap;
  }

  /** How far the piece reaches above the plane through a point. */
  heightOver(normal: Vec3, point: Vec3): f64 {
    const mark = scratchMark();
    const top = take<Vec3>();
    this.piece.support(normal.x, normal.y, normal.z, top);
    rewind(mark);
    return normal.dot(top.addScaled(point, -1)) + this.piece.radius;
  }

  isMeasuredAt(offset: Vec3): bool {
    return this.isExact && this.measuredAt.equals(offset);
  }

  keep(normal: Vec3, gap: f64, offset: Vec3, isExact: bool): void {
    this.copy(normal);
    this.gap = gap;
    this.planeGap = gap - normal.dot(offset);
    this.isExact = isExact;
    this.measuredAt.copy(offset);
  }

  /** Measures without GJK if the character's lowest point lies over the triangle. Returns whether it does. */
  measureOnFace(offset: Vec3): bool {
    const face = this.face;
    const gap = this.faceGap + face.dot(offset);
    if (!(gap >= 0)) return false;
    const x = this.lowest.x + offset.x;
    const y = this.lowest.y + offset.y;
    const z = this.lowest.z + offset.z;
    let sides = 0;
    for (let k: u32 = 0; k < 3; k++) {
      const tail = this.piece.pose.column(k);
      const head = this.piece.pose.column(nextMod3(k));
      const ex = head.x - tail.x;
      const ey = head.y - tail.y;
      const ez = head.z - tail.z;
      const side = dot(
        ey * face.z - ez * face.y,
        ez * face.x - ex * face.z,
        ex * face.y - ey * face.x,
        x - tail.x,
        y - tail.y,
        z - tail.z,
      );
      sides |= i32(side > 0) | (i32(side < 0) << 1);
    }
    if (sides === 3 || sides === 0) return false;
    this.keep(face, gap, offset, true);
    this.point.set(x, y, z).addScaled(face, -gap - this.own.radius);
    return true;
  }

  /** Returns the gap at an offset, or some lower bound above `limit`, or -Infinity if the cores overlap. */
  measure(offset: Vec3, limit: f64, pair: ConvexDistance): f64 {
    if (this.isMeasuredAt(offset) || this.measureOnFace(offset)) return this.gap;
    const mark = scratchMark();
    const own = this.own.moveTo(offset);
    if (own.kind === CORNERS && this.piece.kind === CORNERS) pair.measure(own, this.piece, limit);
    else pair.measureFrom(own, this.piece, this, limit);
    if (pair.coresApart) {
      const normal = pair.normal;
      this.keep(normal.set(normal.x + 0, normal.y + 0, normal.z + 0), pair.distance, offset, pair.distance <= limit);
      if (this.isExact) pair.findPoints();
      this.point.copy(pair.pointB);
    }
    rewind(mark);
    return pair.coresApart ? pair.distance : -Infinity;
  }

  /** The time at which a plane's gap closes to `gap`, on the way from an offset by `travel`. */
  planeTime(normal: Vec3, planeGap: f64, from: Vec3, travel: Vec3, gap: f64): f64 {
    return greater(0, (planeGap + normal.dot(from) - gap) / greater(0, -normal.dot(travel)));
  }

  /**
   * The time from 0 to 1 at which the gap closes to the skin, on the way from one offset to another, and then `hit` gets
   * the surface. It is Infinity unless the gap would go on to close by the tolerance more, so that what the character
   * slides along is no hit. Each step goes to where the last plane would be reached, which is Newton's method on a
   * convex function, and never overshoots. It is NaN if the cores touch, so that there is no normal.
   */
  timeOfImpact(from: Vec3, to: Vec3, settings: CharacterSettings, pair: ConvexDistance, hit: Surface): f64 {
    const skin = settings.skin;
    const tolerance = settings.tolerance;
    const travel = take<Vec3>().setDifference(to, from);
    const offset = take<Vec3>();
    let minGap = skin - tolerance;
    let time = greater(
      this.planeTime(this, this.planeGap, from, travel, skin),
      this.planeTime(this.face, this.faceGap, from, travel, skin),
    );
    let hitTime = Infinity;
    // The end decides most cases: its plane clears a flush neighbour, at which Newton's method would be slow.
    const rests = this.isMeasuredAt(from) && this.gap <= skin + tolerance;
    if (rests) hit.assign(this);
    const sinks = this.measure(to, settings.margin, pair) < minGap;
    if (this.staysClear(from, to, minGap)) return Infinity;
    if (rests && sinks && hit.gap + hit.dot(travel) < lesser(minGap, hit.gap - HEIGHT_ERROR * settings.width)) return 0;
    for (let step = 0; step < MAX_STEPS && time <= 1; step++) {
      const gap = this.measure(offset.copy(from).addScaled(travel, time), settings.margin, pair);
      const closing = -this.dot(travel);
      if (gap === -Infinity) return NaN;
      if (time === 0) minGap = lesser(minGap, gap - HEIGHT_ERROR * settings.width);
      if (gap - (1 - time) * closing >= minGap) break;
      const touches = gap <= skin + tolerance || step === MAX_STEPS - 1;
      if (touches && hitTime > 1) {
        hitTime = time;
        hit.assign(this);
      }
      if (touches && (sinks || gap <= minGap + 0.5 * tolerance || step === MAX_STEPS - 1)) return hitTime;
      time += (gap - (touches ? minGap + 0.25 * tolerance : skin)) / closing;
    }
    return Infinity;
  }
}
const VECTORS_OFFSET: u32 = (u32(offsetof<Obstacle>()) + 7) & ~7;
const PIECE_OFFSET: u32 = (VECTORS_OFFSET + 3 * VEC3_BYTES + 15) & ~15;
export const OBSTACLE_BYTES: u32 = PIECE_OFFSET + STORED_PIECE_BYTES;

/** An obstacle whose piece is ready to be loaded. */
export function placeObstacle(address: usize): Obstacle {
  const obstacle = changetype<Obstacle>(address);
  obstacle.piece = startStoredPiece(address + PIECE_OFFSET);
  return obstacle;
}

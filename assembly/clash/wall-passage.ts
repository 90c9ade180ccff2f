// Finds where one child passes through a thin wall of the other face to face, as a sheet does that falls through a
// sheet. They overlap by little or nothing at any one time, so `findClash` never sees it. Lengths are in tolerances.
// For a pair of near pieces (moving-child.ts), it follows two points of each child, in the frame of the other, the
// "wall": the pair's closest point, and the middle of the piece, which is away from rims and hinges.
// 1. From the point's speed along the wall's normal, find when it is level with the wall's piece.
// 2. Sample its path round that time against the whole wall. It must go from more than 1 outside on one side to more
//    than 1 outside on the other. So a part that starts in touch, comes to rest, or follows a curved wall does not
//    count.
// 3. It must not pass beside a rim, or through a slot. So the wall must be unbroken round it, however small the
//    triangles are. Or else no short move sideways may part the two pieces, as for wires that cross.
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { greater } from "../math/scalar";
import { cross, minus, perpendicularTo, plus, Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { takeDeepestPoint } from "./deepest-point";
import { MovingChild } from "./moving-child";
import { isUnbrokenAround } from "./wall-scan";

/** Step 2 samples at each 1, from this far before the point is level. */
const FIRST_SAMPLE: f64 = 1.5;
/** That takes a point 1 beyond a wall that is 3.5 thick. `findClash` sees the overlap with a thicker one. */
const LAST_SAMPLE: f64 = 4.5;
/** A sample that is further from the wall has left it sideways. */
const MAX_DISTANCE: f64 = 2.5;
/** Times the radius of `isUnbrokenAround`, 0.5 to 0.72. So a point counts if it is between 1 and 2 from any rim. */
const DISC_SCALE: f64 = 2.25;
/** What that scan puts down to a rough wall. It may overlook a slot that is twice as wide. */
const ROUGHNESS: f64 = 1.0 / 16;
/**
 * One of four moves by SIDEWAYS goes 6 / √2 along any direction, so pieces that stay within MAX_GAP share 2 or more.
 */
const SIDEWAYS: f64 = 6;
const MAX_GAP: f64 = 2.25;

@unmanaged
export class WallPassage {
  a: MovingChild;
  b: MovingChild;
  /** Of the two pieces, whose points are relative to `origin`. */
  pair: ConvexDistance;
  origin: Vec3;
  tolerance: f64;
  /** The earliest time so far at which a point that passes is level, or Infinity, where that is, and A's way back. */
  time: f64;
  point: Vec3;
  normal: Vec3;

  /** Step 3 for the pieces. It leaves A's piece at another time. */
  piecesInterlock(time: f64, normal: Vec3): bool {
    const gap = takeConvexDistance();
    for (let k = 0, sideways = perpendicularTo(normal); k < 4; k++, sideways = cross(normal, sideways)) {
      const piece = this.a.moving.setTime(time);
      piece.pose.translation.addScaled(sideways, SIDEWAYS * this.tolerance);
      if (gap.measure(piece, this.b.moving.piece) > MAX_GAP * this.tolerance) return false;
    }
    return true;
  }

  /** Follows the point of `child` that is at `near` at `time`. `onWall` is a point of the wall's piece. */
  follow(child: MovingChild, near: Vec3, wall: MovingChild, onWall: Vec3, time: f64, shortTime: f64, end: f64): void {
    const tolerance = this.tolerance;
    const normal = take<Vec3>();
    if (!wall.isMesh || !wall.moving.piece.faceNormal(normal)) normal.copy(this.pair.normal);
    const point = child.carryBack(plus(near, this.origin), time);
    // Step 1. `wallNormal` is the normal in the wall's frame.
    const wallNormal = wall.moving.motion.offsetAt(normal, -time);
    const move = wallNormal.dot(
      minus(inFrameOf(wall, child, point, time + shortTime), inFrameOf(wall, child, point, time)),
    );
    const level = time + (shortTime * normal.dot(minus(onWall, near))) / move;
    const unitTime = (shortTime * tolerance) / abs(move);
    if (!(level >= greater(unitTime, time - MAX_DISTANCE * unitTime) && level <= end)) return;
    // A face that lands flat has many points, which the scan of step 3 is too slow to repeat for.
    if (level > this.time - ROUGHNESS * unitTime) return;
    // Step 2. Heights count the way that the point goes.
    const perTolerance = (move > 0 ? 1 : -1) / tolerance;
    for (let depth = -FIRST_SAMPLE; ; depth++) {
      const sampleTime = greater(0, level + depth * unitTime);
      if (depth > LAST_SAMPLE || sampleTime > 1) return;
      const sample = inFrameOf(wall, child, point, sampleTime);
      const distance = wall.surface.measure(sample) / tolerance;
      const beyond = distance > 0 ? wallNormal.dot(minus(sample, wall.surface.nearest)) * perTolerance : 0;
      if (abs(distance) > MAX_DISTANCE || (depth === -FIRST_SAMPLE && beyond > -1)) return;
      if (beyond > 1) break;
    }
    // Step 3. Beyond a rim the scan would stay on the rim, and so find no break.
    const across = perpendicularTo(wallNormal);
    const scan = takeDeepestPoint(DISC_SCALE * tolerance, ROUGHNESS * tolerance, across, across);
    const centre = inFrameOf(wall, child, point, level);
    const passes =
      this.piecesInterlock(level, normal) ||
      (wall.surface.measure(centre) < tolerance / 2 &&
        isUnbrokenAround(wall.surface, centre, across, cross(wallNormal, across), scan));
    this.a.moving.setTime(time);
    if (!passes) return;
    this.time = level;
    this.point.copy(child.carry(point, level));
    this.normal.setScaled(normal, move > 0 === (child === this.a) ? -1 : 1);
  }

  /** Looks up to `end`, once `pair` has been measured at `time`. In `shortTime`, A moves by less than the tolerance. */
  test(time: f64, shortTime: f64, end: f64): void {
    const pair = this.pair;
    pair.findPoints();
    for (let k = 0; k < 4; k++) {
      const child = k & 1 ? this.b : this.a;
      const near = k > 1 ? child.moving.piece.centre() : k & 1 ? pair.pointB : pair.pointA;
      this.follow(child, near, k & 1 ? this.a : this.b, k & 1 ? pair.pointA : pair.pointB, time, shortTime, end);
    }
  }
}

/**
 * Where a point of `child` is at a time, with both that point and the result taken at their child's pose at time 0.
 * @noinline
 */
function inFrameOf(wall: MovingChild, child: MovingChild, point: Vec3, time: f64): Vec3 {
  return wall.carryBack(child.carry(point, time), time);
}

export function takeWallPassage(
  a: MovingChild,
  b: MovingChild,
  pair: ConvexDistance,
  origin: Vec3,
  tolerance: f64,
): WallPassage {
  const passage = take<WallPassage>();
  passage.a = a;
  passage.b = b;
  passage.pair = pair;
  passage.origin = origin;
  passage.tolerance = tolerance;
  passage.time = Infinity;
  passage.point = take<Vec3>();
  passage.normal = take<Vec3>();
  return passage;
}

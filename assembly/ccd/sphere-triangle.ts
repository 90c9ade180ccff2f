// The time of impact of a moving sphere and a fixed triangle, under the contract of solver.ts: the sphere is a point,
// and its radius is the separation. Time runs from 0 to 1, and a hit after `search.deadline` is a miss. A plane's gap
// is how far the nearest corner lies from the point along its normal.
// 1. Guess in closed form that the sphere lands on a corner. Accept that if the plane at that corner proves it.
// 2. Do the same for the edges.
// 3. Otherwise advance conservatively. The distance is convex in time, so stepping to each separating plane in turn is
//    Newton's method, and never passes a contact. The guess is trusted only as far as the first plane proves it.
import { clampToUnit, dot, greater, lengthSquared, lesser, maxAbs, nextMod3, unitScale } from "../math/scalar";
import { faceNormal, maxOffset, Triangle, takeCentred, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { MIN_LENGTH_SQUARED } from "./feature-difference";
import { ImpactSearch, MAX_ROUNDS, PLANE_ERROR } from "./solver";

@unmanaged
class PlaneSearch {
  /** Relative to the point, at the current time. */
  corners: Triangle;
  velocity: Vec3;
  // The best plane so far: its gap, and how fast the gap closes.
  gap: f64;
  speed: f64;

  /** @inline */
  tryDirection(x: f64, y: f64, z: f64): void {
    const corners = this.corners;
    const firstTwo = lesser(
      dot(x, y, z, corners.ax, corners.ay, corners.az),
      dot(x, y, z, corners.bx, corners.by, corners.bz),
    );
    const lowest = lesser(firstTwo, dot(x, y, z, corners.cx, corners.cy, corners.cz));
    const squared = lengthSquared(x, y, z);
    if (!(lowest > 0 && squared > MIN_LENGTH_SQUARED)) return;
    const inverse = 1 / sqrt(squared);
    if (lowest * inverse <= this.gap) return;
    this.gap = lowest * inverse;
    this.speed = inverse * dot(x, y, z, this.velocity.x, this.velocity.y, this.velocity.z);
  }

  /** Tries the direction to the inside of an edge, or to its tail if that is the nearest point of both its edges. */
  tryEdge(previous: Vec3, tail: Vec3, head: Vec3): void {
    const ex = head.x - tail.x;
    const ey = head.y - tail.y;
    const ez = head.z - tail.z;
    if (dot(tail.x, tail.y, tail.z, ex, ey, ez) >= 0) {
      const back = dot(tail.x, tail.y, tail.z, tail.x - previous.x, tail.y - previous.y, tail.z - previous.z);
      if (back <= 0) this.tryDirection(tail.x, tail.y, tail.z);
    } else if (dot(head.x, head.y, head.z, ex, ey, ez) > 0) {
      // e × (tail × e) stays perpendicular to the edge near contact, where a subtraction would cancel.
      const momentX = tail.y * ez - tail.z * ey;
      const momentY = tail.z * ex - tail.x * ez;
      const momentZ = tail.x * ey - tail.y * ex;
      this.tryDirection(ey * momentZ - ez * momentY, ez * momentX - ex * momentZ, ex * momentY - ey * momentX);
    }
  }
}

/** When a point that leaves the origin with velocity v is within `radius` of (x, y, z). NaN if never. @inline */
function timeToReach(x: f64, y: f64, z: f64, vx: f64, vy: f64, vz: f64, radius: f64): f64 {
  const inverse = 1 / lengthSquared(vx, vy, vz);
  const closestTime = inverse * dot(x, y, z, vx, vy, vz);
  const halfChordSquared =
    radius * radius - lengthSquared(x - closestTime * vx, y - closestTime * vy, z - closestTime * vz);
  return closestTime - sqrt(halfChordSquared * inverse);
}

// A guess is the bits of a time, which has no error bound. As integers, they put NaN and negative times last.

/** @inline */
function guessAtCorner(corner: Vec3, v: Vec3, radius: f64): u64 {
  return reinterpret<u64>(timeToReach(corner.x, corner.y, corner.z, v.x, v.y, v.z, radius));
}

/** For the inside of the edge only. @inline */
function guessAtEdge(tail: Vec3, head: Vec3, v: Vec3, radius: f64): u64 {
  const ex = head.x - tail.x;
  const ey = head.y - tail.y;
  const ez = head.z - tail.z;
  const inverse = 1 / lengthSquared(ex, ey, ez);
  const offset = inverse * dot(tail.x, tail.y, tail.z, ex, ey, ez);
  const axialSpeed = inverse * dot(v.x, v.y, v.z, ex, ey, ez);
  const x = tail.x - offset * ex;
  const y = tail.y - offset * ey;
  const z = tail.z - offset * ez;
  const time = timeToReach(x, y, z, v.x - axialSpeed * ex, v.y - axialSpeed * ey, v.z - axialSpeed * ez, radius);
  // Beyond the ends, all bits are set.
  return reinterpret<u64>(time) | (u64(abs(time * axialSpeed - offset - 0.5) < 0.5) - 1);
}

/**
 * Whether the point first comes within `gap` of the face at `time`, at the face's point (footX, footY, footZ). It must
 * be that near the foot, and be approaching a plane which has the whole face at least `gap` away.
 */
function provesImpact(face: Triangle, v: Vec3, time: f64, gap: f64, footX: f64, footY: f64, footZ: f64): bool {
  const px = time * v.x;
  const py = time * v.y;
  const pz = time * v.z;
  const x = footX - px;
  const y = footY - py;
  const z = footZ - pz;
  const length = sqrt(lengthSquared(x, y, z));
  const toA = dot(x, y, z, face.ax - px, face.ay - py, face.az - pz);
  const toB = dot(x, y, z, face.bx - px, face.by - py, face.bz - pz);
  const toC = dot(x, y, z, face.cx - px, face.cy - py, face.cz - pz);
  const isClear = lesser(lesser(toA, toB), toC) >= gap * length && v.dotXyz(x, y, z) > 0;
  return isClear && length >= gap && length <= gap + PLANE_ERROR;
}

/** Steps 1 and 2. Returns the time of impact if it is proved, and otherwise minus the guess, or 0. @inline */
function guessImpact(face: Triangle, v: Vec3, gap: f64): f64 {
  const radius = gap + PLANE_ERROR / 2;
  const atA = guessAtCorner(face.a, v, radius);
  const atB = guessAtCorner(face.b, v, radius);
  const atC = guessAtCorner(face.c, v, radius);
  let earliest = min(min(atA, atB), atC);
  let time = reinterpret<f64>(earliest);
  const corner = face.corner(select<u32>(2, u32(atB < atA), earliest === atC));
  if (time > 0 && provesImpact(face, v, time, gap, corner.x, corner.y, corner.z)) return time;
  let edge: u32 = 0;
  for (let k: u32 = 0; k < 3; k++) {
    const guess = guessAtEdge(face.corner(k), face.corner(nextMod3(k)), v, radius);
    edge = select(k, edge, guess < earliest);
    earliest = min(earliest, guess);
  }
  time = reinterpret<f64>(earliest);
  if (!(time > 0)) return 0;
  const tail = face.corner(edge);
  const head = face.corner(nextMod3(edge));
  const ex = head.x - tail.x;
  const ey = head.y - tail.y;
  const ez = head.z - tail.z;
  const along = clampToUnit((time * v.dotXyz(ex, ey, ez) - tail.dotXyz(ex, ey, ez)) / lengthSquared(ex, ey, ez));
  const isProved = provesImpact(face, v, time, gap, tail.x + along * ex, tail.y + along * ey, tail.z + along * ez);
  return isProved ? time : -time;
}

/** Step 3, from a `guess` that is used if it is in (0, 1]. The face is relative to the point at time 0. */
function advance(start: Triangle, velocity: Vec3, targetGap: f64, guess: f64, search: ImpactSearch): f64 {
  const normal = faceNormal(start.a, start.b, start.c, take<Vec3>());
  const best = take<PlaneSearch>();
  best.velocity = velocity;
  const roundMark = scratchMark();
  let isGuess = guess > 0 && guess <= 1;
  let time = isGuess ? guess : 0;
  for (let round = 1; isGuess || time <= search.deadline; round++) {
    rewind(roundMark);
    const corners = takeCentred(vector(time * velocity.x, time * velocity.y, time * velocity.z), start, 1);
    const side = copysign<f64>(1, normal.dot(corners.a));
    best.corners = corners;
    best.gap = 0;
    best.tryDirection(side * normal.x, side * normal.y, side * normal.z);
    // The face's own plane is the first to be reached from afar, and often proves a miss.
    if (round > 1 || isGuess || best.gap <= targetGap + PLANE_ERROR) {
      best.tryEdge(corners.c, corners.a, corners.b);
      best.tryEdge(corners.a, corners.b, corners.c);
      best.tryEdge(corners.b, corners.c, corners.a);
    }
    if (isGuess) {
      // A plane that is being approached was further away before, so it proves the guess safe, or else an earlier time.
      isGuess = false;
      const isApproached = best.gap > 0 && best.speed > 0;
      if (!isApproached || best.gap < targetGap) {
        time = isApproached ? greater(0, time + (best.gap - targetGap) / best.speed) : 0;
        continue;
      }
    }
    search.undecided = best.gap > targetGap + PLANE_ERROR;
    if (!search.undecided || round === MAX_ROUNDS) break;
    time = best.speed > 0 ? time + (best.gap - targetGap) / best.speed : Infinity;
  }
  return time;
}

/** When the point is within the separation, to rounding, or Infinity. It is never later than the true contact. */
export function sphereTriangleImpact(from: Vec3, to: Vec3, face: Triangle, search: ImpactSearch): f64 {
  const mark = scratchMark();
  const travel = maxAbs(to.x - from.x, to.y - from.y, to.z - from.z);
  const scale = unitScale(greater(maxOffset(from, face), travel));
  const start = takeCentred(from, face, scale);
  const velocity = vector(scale * (to.x - from.x), scale * (to.y - from.y), scale * (to.z - from.z));
  const targetGap = scale * search.separation + PLANE_ERROR;
  search.undecided = false;
  let time = guessImpact(start, velocity, targetGap);
  if (time <= 0) time = advance(start, velocity, targetGap, -time, search);
  rewind(mark);
  return time <= search.deadline ? time : Infinity;
}

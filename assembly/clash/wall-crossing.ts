// How far a wall of one child passes on both sides of a wall of another, from a point where their surfaces meet. This
// finds the clashes of sheets and thin walls, in which no point is deep in both.
// The two tangent planes meet in a line. An "arm" is a walk in one child, from that point, square to the line. Its
// height is above the other child's tangent plane, and its rise is the lesser of that and its distance from that child.
// 1. Walk the four arms in long steps. That dismisses most points, such as those of a wall that stands on another.
// 2. Walk both children along the line, to find the move along it that would part them. Rims that nick fail here.
// 3. Go to the middle of what they share of the line, away from the corners, where a pin that is tight in its hole has
//    the other child on every side. Stop if a wall is thick there. What passes through it has a point deep in it, which
//    an earlier search has found, whereas an arm that runs flush along it may come out anywhere.
// 4. Walk the arms again, in steps too short to pass over a hole or a slot that the other child fits in.
// 5. Scan a disc round the point in each child. One of the two must be unbroken, or else a short move may take each
//    child into a hole or past a corner of the other that lies between its arms, as where three walls meet.
// An arm that ends before it has risen goes on along its rim, or round a crease, if the other child covers that place.
// The depth is the least of the move and the four rises. An arm may instead run on in the other child, as a web does in
// its shifted copy. So for one of the two children half of an arm's height will do: the tolerance for the wall that it
// passes through, and the tolerance beyond.
import { greater, lesser } from "../math/scalar";
import { cross, minus, plusScaled, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { DeepestPoint } from "./deepest-point";
import { SignedDistance } from "./signed-distance";
import { isUnbrokenAround, isUnbrokenBetween } from "./wall-scan";

/** The first short step, as a fraction of the tolerance. A narrower slot is passed over. */
const FIRST_STEP: f64 = 1.0 / 256;
/** A short step, as a fraction of the way so far: within the tolerance, where a slot decides, and beyond it. */
const NEAR_GROWTH: f64 = 1.0 / 16;
const FAR_GROWTH: f64 = 0.5;
/** A point is over a child, and not beyond its rim, if its distance is at most this many times its height there. */
const MAX_OVERHANG: f64 = 1.5;
/** A walk that strays sideways by more than this fraction of its length is following a rim. */
const MAX_DRIFT: f64 = 0.25;
/** Likewise of the stretch of the line that the children share. The sides of a slot are half of that away. */
const MAX_SHARED_DRIFT: f64 = 1.0 / 8;
/** A walk ends with a step that gains less than this fraction of its length: where the child turns by about 55°. */
const MIN_ADVANCE: f64 = 1.0 / 3;
/** An arm may turn at this many creases: one into a stretch where it is flush with the other child, and one out. */
const MAX_TURNS = 2;
/** The steepest that an arm may head back after a turn. A step is put back on the child, so it may still be flush. */
const MAX_RETURN_SINE: f64 = 0.6;
/**
 * Enough to find a rim from a million limits away. Without a cap, a walk whose every step is halved would advance by only
 * a limit at a time. After it, a step may cross a gap, which errs towards a crossing.
 */
const MAX_HALVINGS = 128;
/** A wall is thick if a probe this many limits to one side is this many deep in it, as in a slab of 3.5 limits. */
const PROBE_HEIGHT: f64 = 2;
const THICK_DEPTH: f64 = 1.5;

/** One child at the point where the two meet. */
@unmanaged
class Wall {
  own: SignedDistance;
  other: SignedDistance;
  /** The other child's normal, and the unit tangent that is square to the line and rises along that normal. */
  up: Vec3;
  across: Vec3;
  /** The least rise of its arms so far, and the same where half of an arm's height will do. */
  rise: f64;
  reach: f64;
  /** How far its arms may stray along the line. With Infinity they may follow any rim, as on a slanted wire. */
  maxDrift: f64;
}

/** A walk in a straight line, in which each step is put back on the child. */
@unmanaged
class Walk {
  own: SignedDistance;
  start: Vec3;
  direction: Vec3;
  sideways: Vec3;
  point: Vec3;
  /** How far `point` is from the start, along the direction. */
  length: f64;
  firstStep: f64;
  /** Up to this length its steps are shortest. */
  nearLength: f64;
  /** How far it may stray sideways: in all, and for each unit of its length. */
  maxDrift: f64;
  driftRate: f64;
  limit: f64;
  rounding: f64;
  halvingsLeft: i32;
  isCareful: bool;
  hasEnded: bool;

  /** Returns whether it moved on. It ends at a rim, or where the child turns away. */
  next(): bool {
    if (this.hasEnded) return false;
    const mark = scratchMark();
    const growth = !this.isCareful ? 1 : this.length < this.nearLength ? NEAR_GROWTH : FAR_GROWTH;
    let step = 2 * greater(this.firstStep, growth * this.length);
    let next: Vec3;
    // A long step that is put back further away than it went may have landed across a gap to its side, so it is halved.
    do {
      rewind(mark);
      step /= 2;
      next = this.own.project(plusScaled(this.point, this.direction, step), this.rounding);
    } while (step > this.limit && minus(next, this.point).length() > step + this.rounding && this.halvingsLeft-- > 0);
    const offset = minus(next, this.start);
    const length = offset.dot(this.direction);
    const advance = length - this.length;
    // Only the far side of a gap can be nearest to the probe and yet beyond it.
    const hasJumped = advance > step + this.rounding;
    const hasStrayed = abs(offset.dot(this.sideways)) > lesser(this.driftRate * length, this.maxDrift) + this.rounding;
    const isSound = advance > 0 && !(this.isCareful && (hasJumped || hasStrayed));
    if (isSound) {
      this.point.copy(next);
      this.length = length;
    }
    this.hasEnded = !(isSound && advance > MIN_ADVANCE * step);
    rewind(mark);
    return isSound;
  }
}

@unmanaged
class Crossing {
  deepest: DeepestPoint;
  point: Vec3;
  along: Vec3;
  first: Wall;
  second: Wall;

  get depth(): f64 {
    return greater(lesser(this.first.rise, this.second.reach), lesser(this.first.reach, this.second.rise));
  }

  takeWalk(wall: Wall, direction: Vec3, sideways: Vec3, isCareful: bool): Walk {
    const deepest = this.deepest;
    const walk = take<Walk>();
    walk.own = wall.own;
    walk.start = this.point;
    walk.direction = direction;
    walk.sideways = sideways;
    walk.point = take<Vec3>().copy(this.point);
    walk.length = 0;
    walk.firstStep = isCareful ? greater(FIRST_STEP * deepest.tolerance, 2 * deepest.rounding) : 2 * deepest.limit;
    walk.nearLength = deepest.depth > 0 ? 0 : deepest.tolerance;
    walk.maxDrift = Infinity;
    walk.driftRate = MAX_DRIFT;
    walk.limit = deepest.limit;
    walk.rounding = deepest.rounding;
    walk.halvingsLeft = isCareful ? MAX_HALVINGS : 0;
    walk.isCareful = isCareful;
    walk.hasEnded = false;
    return walk;
  }

  /**
   * The rise along the rim at which an arm has ended, as on a bar that passes through a plate at a slant. It counts
   * only over the other child, since a rim that passes by that child's rim rises too.
   */
  followRim(wall: Wall, side: f64, arm: Walk): f64 {
    const limit = this.deepest.limit;
    if (!(wall.own.measure(plusScaled(arm.point, arm.direction, limit)) > 0)) return 0;
    const direction = minus(wall.own.nearest, arm.point);
    if (!(side * wall.up.dot(direction) > arm.rounding)) return 0;
    const walk = this.takeWalk(wall, direction.toUnit(), vector(0, 0, 0), arm.isCareful);
    walk.start = arm.point;
    walk.point.copy(arm.point);
    let rise: f64 = 0;
    for (const mark = scratchMark(); walk.next(); rewind(mark)) {
      const height = side * wall.up.dot(minus(walk.point, this.point));
      if (height <= limit) continue;
      const distance = wall.other.measure(walk.point);
      if (distance <= limit) continue;
      const above = side * wall.up.dot(minus(walk.point, wall.other.nearest));
      if (distance > MAX_OVERHANG * above) break;
      // Its steps have grown, and may have passed over a gap in which the other child lies.
      if (rise === 0 && arm.isCareful && !isUnbrokenBetween(wall.own, arm.point, walk.point, this.deepest)) break;
      rise = greater(rise, lesser(height, above));
    }
    return rise;
  }

  /** Whether the other child runs on unbroken to a crease, so that an arm cannot get past it by turning there. */
  coversCrease(wall: Wall, crease: Vec3): bool {
    const other = wall === this.first ? this.second : this.first;
    const distance = other.own.measure(crease);
    const foot = take<Vec3>().copy(distance > 0 ? other.own.nearest : crease);
    if (distance > this.deepest.limit) return false;
    return isUnbrokenBetween(other.own, this.point, foot, this.deepest) && this.isUnbrokenAt(other, foot);
  }

  /** The rise beyond the crease where an arm has ended, or 0. A right-angled turn finds a fold of 35° to 145°. */
  followCrease(wall: Wall, side: f64, arm: Walk, heading: Vec3, turnsLeft: i32): f64 {
    const limit = this.deepest.limit;
    for (let turn: f64 = -1; turn <= 1; turn += 2) {
      const direction = times(cross(heading, this.along).toUnit(), turn);
      if (side * wall.up.dot(direction) < -MAX_RETURN_SINE) continue;
      const walk = this.takeWalk(wall, direction, this.along, arm.isCareful);
      walk.start = arm.point;
      walk.point.copy(arm.point);
      let rise: f64 = 0;
      let height: f64 = 0;
      for (
        const mark = scratchMark();
        height >= -limit && (arm.isCareful || rise <= limit) && walk.next();
        rewind(mark)
      ) {
        height = side * wall.up.dot(minus(walk.point, this.point));
        if (height <= limit) continue;
        // As along a rim, it counts only over the other child: a wall that lies on that may go on round its edge.
        const distance = wall.other.measure(walk.point);
        if (distance <= MAX_OVERHANG * side * wall.up.dot(minus(walk.point, wall.other.nearest)))
          rise = greater(rise, lesser(height, distance));
      }
      const isFlush = abs(height) <= limit && walk.length > walk.rounding;
      if (rise <= limit && isFlush && turnsLeft > 1)
        rise = this.followCrease(wall, side, walk, minus(walk.point, arm.point), turnsLeft - 1);
      if (rise > limit && (!arm.isCareful || this.coversCrease(wall, arm.point))) return rise;
    }
    return 0;
  }

  /** Whether a point is just under the surface of a thick solid. An arm that runs on there is only a tight fit. */
  isThickAt(child: SignedDistance, point: Vec3): bool {
    const limit = this.deepest.limit;
    const depth = -child.measure(point);
    if (depth <= this.deepest.rounding) return false;
    return child.measure(plusScaled(point, minus(point, child.nearest), (2 * limit) / depth)) < -limit;
  }

  /** Lowers the wall's rise and reach to those of one arm. It stops where the arm bends back, or has risen enough. */
  walkArm(wall: Wall, side: f64, isCareful: bool): void {
    const start = scratchMark();
    const walk = this.takeWalk(wall, times(wall.across, side), this.along, isCareful);
    const enough = isCareful ? wall.reach : this.deepest.limit;
    walk.maxDrift = wall.maxDrift;
    if (wall.maxDrift === Infinity) walk.driftRate = Infinity;
    let top: f64 = 0;
    let rise: f64 = 0;
    for (const mark = scratchMark(); rise <= enough && walk.next(); rewind(mark)) {
      const height = side * wall.up.dot(minus(walk.point, this.point));
      if (height < top - walk.rounding) break;
      top = greater(top, height);
      if (height > this.deepest.limit) rise = greater(rise, lesser(height, wall.other.measure(walk.point)));
    }
    if (isCareful && this.deepest.depth === 0 && this.isThickAt(wall.other, walk.point)) top = 0;
    wall.reach = lesser(wall.reach, greater(rise, top / 2));
    if (walk.hasEnded && rise <= this.deepest.limit && wall.maxDrift === Infinity) {
      rise = this.followRim(wall, side, walk);
      if (rise <= this.deepest.limit && this.deepest.depth === 0)
        rise = this.followCrease(wall, side, walk, walk.direction, MAX_TURNS);
    }
    wall.rise = lesser(wall.rise, rise);
    rewind(start);
  }

  /** Steps 1 and 4. Returns whether the depth is beyond the limit. */
  walkArms(isCareful: bool): bool {
    this.first.rise = this.first.reach = this.second.rise = this.second.reach = Infinity;
    for (let arm = 0; arm < 4; arm++) {
      this.walkArm(arm & 1 ? this.second : this.first, arm & 2 ? -1 : 1, isCareful);
      if (!(this.depth > this.deepest.limit)) return false;
    }
    return true;
  }

  /** How far a child goes on along the line, to one side. */
  extentOf(wall: Wall, side: f64): f64 {
    const mark = scratchMark();
    const walk = this.takeWalk(wall, times(this.along, side), wall.across, true);
    while (walk.next()) {}
    const length = walk.length;
    rewind(mark);
    return length;
  }

  /** Whether either wall is thick at the point, or as far from an end of their shared line as a probe needs. */
  hasThickWall(ahead: f64, behind: f64): bool {
    const height = PROBE_HEIGHT * this.deepest.limit;
    const foot = plusScaled(this.point, this.along, (lesser(ahead, 2 * height) - lesser(behind, 2 * height)) / 2);
    for (let probe = 0; probe < 4; probe++) {
      const wall = probe & 1 ? this.second : this.first;
      const depth = -wall.other.measure(plusScaled(foot, wall.up, probe & 2 ? -height : height));
      if (depth > THICK_DEPTH * this.deepest.limit) return true;
    }
    return false;
  }

  /** Step 5. */
  isUnbrokenAt(wall: Wall, point: Vec3): bool {
    return isUnbrokenAround(wall.own, point, this.along, wall.across, this.deepest);
  }

  /** Returns the depth, or 0 if it is within the limit. */
  measure(): f64 {
    const limit = this.deepest.limit;
    if (!this.walkArms(false)) return 0;
    const firstAhead = this.extentOf(this.first, 1);
    const secondBehind = this.extentOf(this.second, -1);
    if (firstAhead + secondBehind <= limit) return 0;
    const firstBehind = this.extentOf(this.first, -1);
    const secondAhead = this.extentOf(this.second, 1);
    if (firstBehind + secondAhead <= limit) return 0;
    if (this.hasThickWall(lesser(firstAhead, secondAhead), lesser(firstBehind, secondBehind))) return 0;
    // The line may leave a curved wall, so the point moves by half of the limit at most.
    const ahead = lesser(limit, lesser(firstAhead, secondAhead));
    const behind = lesser(limit, lesser(firstBehind, secondBehind));
    this.point.addScaled(this.along, (ahead - behind) / 2);
    // An arm cannot go round a child that is wide on both sides of it.
    const drift = MAX_SHARED_DRIFT * (ahead + behind);
    this.first.maxDrift = lesser(secondAhead, secondBehind) > limit ? Infinity : drift;
    this.second.maxDrift = lesser(firstAhead, firstBehind) > limit ? Infinity : drift;
    if (!this.walkArms(true)) return 0;
    // Step 5 is slow, and matters only until there is an overlap.
    const isFirst = this.deepest.depth === 0;
    if (isFirst && !this.isUnbrokenAt(this.first, this.point) && !this.isUnbrokenAt(this.second, this.point)) return 0;
    return lesser(this.depth, lesser(firstAhead + secondBehind, firstBehind + secondAhead));
  }
}

function takeWall(own: SignedDistance, other: SignedDistance, normal: Vec3, up: Vec3, along: Vec3): Wall {
  const wall = take<Wall>();
  const across = cross(normal, along);
  wall.own = own;
  wall.other = other;
  wall.up = up;
  wall.maxDrift = Infinity;
  wall.across = times(across, across.dot(up) < 0 ? -1 : 1);
  return wall;
}

/**
 * The depth of the crossing at a point on both children, or 0 if it is within the limit. The unit normals must not be
 * parallel. It is quickest if each points to the side where the other child is likelier to end. It may move the point.
 */
export function crossingDepthAt(
  point: Vec3,
  first: SignedDistance,
  firstNormal: Vec3,
  second: SignedDistance,
  secondNormal: Vec3,
  deepest: DeepestPoint,
): f64 {
  const mark = scratchMark();
  const crossing = take<Crossing>();
  crossing.deepest = deepest;
  crossing.point = point;
  crossing.along = cross(firstNormal, secondNormal);
  crossing.along.normalize();
  crossing.first = takeWall(first, second, firstNormal, secondNormal, crossing.along);
  crossing.second = takeWall(second, first, secondNormal, firstNormal, crossing.along);
  const depth = crossing.measure();
  rewind(mark);
  return depth;
}

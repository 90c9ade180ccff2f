// The shortest move that clears a body.
//
// The moves at which two pieces touch lie on segments, where a corner slides along an edge, and on circles, where one
// rolls round another. The shortest clear move is the nearest point of such a track, or a crossing of two. So those are
// tried, on tracks that are set off by a skin, within a range that doubles until one is clear.
import { greater, lesser } from "../math/scalar";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { intersects, isNear, takeBodiesNear, takePiecePairs } from "./pairs";
import { Piece } from "./piece";
import { Body, SLACK } from "./shape";
import { add, both, cross, dot, isSame, length, neg, over, rightOf, sub, times, unit, vec } from "./vector";

/** Directions this near, in radians, count as one. Rounding turns an edge by about 1e-16. */
export const SAME_ANGLE: f64 = 1e-12;
/** For points at the origin, which have no scale. Its square does not underflow. */
const LEAST_SKIN: f64 = 1e-150;
/** With more tracks than this, crossings are tried only until a move within twice the shortest is known. */
const FEW_TRACKS = 128;
/** Crossings are tried among this many of the nearest. */
const MAX_TRACKS = 3072;

/** A segment from `point`, or if `along` is zero a circle round it. */
@unmanaged
class Track {
  point: v128;
  along: v128;
  /** The length, or the radius. */
  size: f64;
  /** Of its nearest point. */
  distance: f64;
}

@unmanaged
class Push {
  best: v128;
  /** The length of `best`, or until there is one, the range. */
  range: f64;
  skin: f64;
  /** The gap that counts as clear. It is less than the skin, and more than rounding. */
  clearance: f64;
  a: Body;
  moved: Body;
  target: Body;
  tracks: usize;
  count: i32;
  isFound: bool;

  /** @inline */
  track(index: i32): Track {
    return changetype<Track>(this.tracks + usize(index) * offsetof<Track>());
  }

  /** The position is rounded just as the caller's sum will be. @noinline */
  attempt(move: v128): void {
    const distance = length(move);
    if (!(distance < this.range)) return;
    this.moved.position = add(this.a.position, move);
    if (isNear(this.moved, this.target, this.clearance)) return;
    this.best = move;
    this.range = distance;
    this.isFound = true;
  }

  /** @noinline */
  addTrack(point: v128, along: v128, size: f64, nearest: v128): void {
    const distance = length(nearest);
    this.attempt(nearest);
    if (distance >= this.range) return;
    // When they are full, it takes the place of a farther one.
    const track = this.track(this.count % MAX_TRACKS);
    if (this.count++ >= MAX_TRACKS && track.distance < distance) return;
    track.point = point;
    track.along = along;
    track.size = size;
    track.distance = distance;
  }

  /** The tracks of the corners of `other` on `piece`. `sign` is 1 if `piece` is B's, and otherwise -1. @noinline */
  addTracks(piece: Piece, other: Piece, sign: f64): void {
    const radii = piece.radius + other.radius;
    for (let i = 0; i < piece.count; i++) {
      const edge = piece.corner(i);
      const along = times(unit(edge.along), sign);
      const normal = over(edge.outward, edge.length);
      const size = length(sub(piece.next(i).point, edge.point));
      if (isEndCap(piece, i)) continue;
      const isBare = size > 0 && (i === 0 || !piece.body.shape.isOutlined);
      for (let j = 0; j < other.count; j++) {
        const corner = other.corner(j);
        if (isEndCap(other, j)) continue;
        const offset = times(sub(edge.point, corner.point), sign);
        const radius = radii + this.skin;
        if (radii > 0 && sign > 0) this.addTrack(offset, both(0), radius, sub(offset, times(unit(offset), radius)));
        if (!isBare || !leadsAgainst(other, j, normal)) continue;
        const start = add(offset, times(normal, sign * radius));
        const nearest = add(start, times(along, lesser(greater(0, -dot(start, along)), size)));
        this.addTrack(start, along, size, nearest);
      }
    }
  }

  /** Tries the crossings of two tracks, of which the first is a circle only if both are. */
  tryCrossings(first: Track, second: Track): void {
    let point = first.point;
    let along = first.along;
    let from = -this.skin;
    const to = first.size + this.skin;
    const offset = sub(second.point, point);
    if (!isCircle(second)) {
      const turn = cross(along, second.along);
      const ahead = cross(offset, second.along) / turn;
      const aside = cross(offset, along) / turn;
      const isOnBoth = ahead >= from && ahead <= to && aside >= from && aside <= second.size - from;
      if (isOnBoth) this.attempt(add(point, times(along, ahead)));
      return;
    }
    if (isCircle(first)) {
      // Two circles cross on a line that is square to their centres.
      const apart = length(offset);
      const ahead = (apart + ((first.size - second.size) * (first.size + second.size)) / apart) / 2;
      point = add(point, times(offset, ahead / apart));
      along = over(rightOf(offset), apart);
      from = -to;
    }
    const centre = sub(second.point, point);
    const aside = cross(centre, along);
    const half = sqrt((second.size - aside) * (second.size + aside));
    for (let sign: f64 = -1; sign < 2; sign += 2) {
      const ahead = dot(centre, along) + sign * half;
      if (ahead >= from && ahead <= to) this.attempt(add(point, times(along, ahead)));
    }
  }

  search(): void {
    this.count = 0;
    const mark = scratchMark();
    for (const bodies = takeBodiesNear(this.a, this.target, this.range); bodies.next(); ) {
      const bodyMark = scratchMark();
      this.skin = greater(this.skin, SLACK * (bodies.body.reach() + this.range));
      for (const pairs = takePiecePairs(this.a, bodies.body, this.range); pairs.next(); pairs.bound = this.range) {
        this.addTracks(pairs.b, pairs.a, 1);
        this.addTracks(pairs.a, pairs.b, -1);
      }
      rewind(bodyMark);
    }
    rewind(mark);
    const count = min(this.count, MAX_TRACKS);
    for (let i = 0; i < count && !(this.isFound && count > FEW_TRACKS); i++) {
      const first = this.track(i);
      for (let j = 0; j < i && first.distance < this.range; j++) {
        const second = this.track(j);
        if (second.distance >= this.range) continue;
        this.tryCrossings(isCircle(first) ? second : first, isCircle(first) ? first : second);
      }
    }
    // This ends the search once the range is beyond the target, also for shapes that are mere points.
    if (!this.isFound) this.attempt(vec(0, 0.999 * this.range));
  }
}

/** @inline */
function isCircle(track: Track): bool {
  return isSame(track.along, both(0));
}

/** The end of a segment, whose corner is the next one again. */
function isEndCap(piece: Piece, index: i32): bool {
  return piece.count > 1 && piece.corner(index).place === piece.next(index).place;
}

/** Whether a corner can be the first of its shape to meet a face with this normal. */
function leadsAgainst(piece: Piece, index: i32, normal: v128): bool {
  const corner = piece.corner(index);
  let back = neg(piece.previous(index).along);
  if (piece.isEdge) back = index ? piece.after : piece.before;
  else if (piece.previous(index).place === corner.place) back = both(0);
  return lesser(dot(normal, corner.along), dot(normal, back)) >= -SAME_ANGLE;
}

/** Stores the move at `out`, unless the two do not intersect. @noinline */
export function pushOut(a: Body, target: Body, out: usize): bool {
  if (!intersects(a, target)) return false;
  const mark = scratchMark();
  const push = take<Push>();
  push.tracks = takeBytes(usize(MAX_TRACKS) * offsetof<Track>());
  push.a = a;
  push.moved = take<Body>().copy(a);
  push.target = target;
  push.isFound = false;
  push.skin = SLACK * a.reach() + LEAST_SKIN;
  // No clear move is shorter than the way out of any one piece. Most often the longest of those is clear already.
  let depth: f64 = 0;
  let normal = both(0);
  for (const bodies = takeBodiesNear(a, target, 0); bodies.next(); ) {
    const bodyMark = scratchMark();
    push.skin = greater(push.skin, SLACK * bodies.body.reach());
    for (const pairs = takePiecePairs(a, bodies.body, 0); pairs.next(); ) {
      if (-pairs.distance < depth) continue;
      depth = -pairs.distance;
      normal = pairs.normal;
    }
    rewind(bodyMark);
  }
  depth += push.skin;
  push.clearance = push.skin / 8;
  push.range = Infinity;
  push.attempt(times(normal, depth));
  while (!push.isFound) {
    depth *= 2;
    push.range = depth;
    push.search();
  }
  v128.store(out, add(push.best, both(0)));
  rewind(mark);
  return true;
}

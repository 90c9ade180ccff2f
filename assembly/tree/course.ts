// A ball on a straight course through a tree's frame. It may have a segment or a box for its core, to stand in for any
// convex shape. Everything here is f32, and only rules things out.
//
// The course is first cut, in f64, to the window in which the ball is near the frame at all, so f32 has to resolve only
// that, however long the course is. Keys are shares of the window. Each comes from a plane that has a box or a triangle
// behind it: the ball cannot touch that before it has reached the plane.
import { add4, max4, min4, mul4, sub4 } from "../math/lanes";
import { Lanes3, lanesAt, takeLanes } from "../math/lanes3";
import { clampToUnit, greater, lesser, ROUNDOFF } from "../math/scalar";
import { between, minus, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { Gauge, HEIGHT_ERROR, lowestHeights, MAX_FRAME_COORDINATE, takeGauge, triangleHeights } from "./gauge";
import { CORNER_A, CORNER_B, CORNER_C, PACKET_BYTES } from "./mesh";
import { AXIS_BYTES, filledSlots, LANE_BYTES, liveLanes, MAX_X, MIN_X } from "./node";
import { MAPPING_ERROR, Placement } from "./placement";
import { WINDOW_TIME_ERROR } from "./sweep";

/** Covers the few roundings in a time at which the course enters the frame. */
const TIME_ERROR: f64 = 8 * ROUNDOFF;
/** Giving the course at least this on every axis avoids 0 × ∞, and bends it by far less than the margin. */
const MIN_TRAVEL: f64 = 1e-18;
/** A reach beyond this is as good as Infinity, which would give NaN. */
const MAX_REACH: f64 = 1e18;

@unmanaged
export class Course {
  /** The radius and the margin, in the gauge. */
  reach: v128;
  /** Nothing with a larger key matters. */
  bound: v128;
  /** Those of the last test. */
  keys: v128;
  /** 1 for a ball that stands and grows, so that its keys are distances in the gauge. Otherwise 0. */
  growth: v128;
  gauge: Gauge;
  /** The half axes of the core, in the gauge, and how far they reach together on each axis of the frame. */
  axes: usize;
  axisCount: u32;
  coreReach: Vec3;
  /** Towards a triangle. The second rules out most near misses. A third does not pay. */
  steps: i32;
  /** The most that a unit of the world's length moves each coordinate of the frame. */
  spans: Vec3;
  opening: f64;
  closing: f64;
  // In the frame: the start of the window, the way to its end, the inverse of that, and the reach on each axis.
  start: Lanes3;
  travel: Lanes3;
  inverse: Lanes3;
  padding: Lanes3;
  /** The travel in the gauge, and its direction. */
  velocity: Lanes3;
  heading: Lanes3;
  point: Lanes3;
  direction: Lanes3;
  packet: usize;

  axis(index: u32): Lanes3 {
    return lanesAt(this.axes + index * offsetof<Lanes3>());
  }

  /** Gives the core one more half axis, in the world. */
  addAxis(half: Vec3): void {
    const framed = this.gauge.placement.toFrame.turned(half);
    if (this.axisCount === 0) this.coreReach.set(0, 0, 0);
    this.coreReach.addScaled(vector(abs(framed.x), abs(framed.y), abs(framed.z)), 1);
    const measured = this.gauge.isEven ? framed : times(half, 1 / this.gauge.unit);
    // A core that is too large for f32 has a margin that admits everything.
    this.axis(this.axisCount++).spread(measured.magnitude() < MAX_FRAME_COORDINATE ? measured : vector(0, 0, 0));
    if (!(measured.magnitude() < MAX_FRAME_COORDINATE)) this.coreReach.set(Infinity, Infinity, Infinity);
  }

  /** How far the core reaches along directions. @inline */
  coreHeights(direction: Lanes3): v128 {
    let heights = f32x4.splat(0);
    for (let i: u32 = 0; i < this.axisCount; i++) heights = add4(heights, f32x4.abs(direction.dot(this.axis(i))));
    return heights;
  }

  /** Turns the way from the core's middle to some points, at `heights`, into the way from its nearest points. */
  aimFromCore(heights: v128): Lanes3 {
    const direction = this.direction.scale(max4(f32x4.splat(0), heights));
    for (let i: u32 = 0; i < this.axisCount; i++) {
      const axis = this.axis(i);
      const along = min4(f32x4.splat(1), max4(f32x4.splat(-1), f32x4.div(direction.dot(axis), axis.dot(axis))));
      direction.setAlong(direction, axis, f32x4.neg(along));
    }
    return direction.normalize();
  }

  /** Cuts the window to where one coordinate, linear from `from` to `to`, is within ±`limit`. */
  cutWindow(from: f64, to: f64, limit: f64): void {
    if (lesser(from, to) > limit || greater(from, to) < -limit) this.closing = -1;
    if (abs(from) > limit) this.opening = greater(this.opening, (abs(from) - limit) / abs(to - from) - TIME_ERROR);
    if (abs(to) > limit) this.closing = lesser(this.closing, 1 - (abs(to) - limit) / abs(to - from) + TIME_ERROR);
  }

  /** Returns false if the ball stays clear of the whole frame. Points within `radius` of the course count as touching. */
  aim(from: Vec3, to: Vec3, radius: f64, grows: bool): bool {
    const mark = scratchMark();
    const placement = this.gauge.placement;
    const first = placement.mapPoint(from, take<Vec3>());
    const last = placement.mapPoint(to, take<Vec3>());
    const rounding = MAPPING_ERROR * (greater(from.magnitude(), to.magnitude()) + 2 * placement.reach + radius);
    const drift = placement.drift + placement.gain * rounding;
    this.opening = 0;
    this.closing = 1;
    this.growth = f32x4.splat(grows ? 1 : 0);
    this.steps = from.equals(to) ? 1 : 2;
    const core = this.axisCount > 0 ? this.coreReach : this.coreReach.set(0, 0, 0);
    for (let axis: u32 = 0; axis < 3 && !grows; axis++) {
      this.cutWindow(first.at(axis), last.at(axis), 1 + drift + this.spans.at(axis) * radius + core.at(axis));
    }
    const isNear = this.opening <= this.closing;
    if (isNear) {
      const startMargin = this.gauge.place(between(from, to, this.opening), first);
      const margin =
        startMargin + this.gauge.place(between(from, to, this.closing), last) + HEIGHT_ERROR * core.magnitude();
      const reach = ((radius + rounding) / this.gauge.unit) * (1 + HEIGHT_ERROR) + margin;
      this.reach = f32x4.splat(f32(lesser(MAX_REACH, reach)));
      this.start.spread(first);
      this.heading.copy(this.gauge.measure(this.velocity.spread(minus(last, first)))).normalize();
      for (let axis: u32 = 0; axis < 3; axis++) {
        const travel = last.at(axis) - first.at(axis);
        const padding = this.spans.at(axis) * radius * (1 + HEIGHT_ERROR) + core.at(axis) + 2 * drift + margin;
        this.travel.setRow(axis, f32x4.splat(f32(travel)));
        this.inverse.setRow(axis, f32x4.splat(f32(1 / copysign<f64>(greater(abs(travel), MIN_TRAVEL), travel))));
        this.padding.setRow(axis, f32x4.splat(f32(grows ? MAX_REACH : lesser(MAX_REACH, padding))));
      }
      this.setDeadline(1);
    }
    rewind(mark);
    return isNear;
  }

  /** Leaves out, from now on, what can only be touched after `time`. */
  setDeadline(time: f64): void {
    const share = this.closing > this.opening ? clampToUnit((time - this.opening) / (this.closing - this.opening)) : 1;
    this.bound = f32x4.splat(f32(share) + 5 * WINDOW_TIME_ERROR);
  }

  /** The same for a ball that grows, and a distance in the world. On the stack, a key of 0 is a little more. */
  setDistance(distance: f64): void {
    this.bound = f32x4.splat(f32(lesser(MAX_REACH, (distance / this.gauge.unit) * (1 + HEIGHT_ERROR) + MIN_TRAVEL)));
  }

  key(lane: u32): f32 {
    return load<f32>(changetype<usize>(this) + lane * LANE_BYTES, offsetof<Course>("keys"));
  }

  /** A time before which nothing with this key is touched. */
  timeBefore(key: f32): f64 {
    return greater(0, this.opening + (this.closing - this.opening) * f64(key - 5 * WINDOW_TIME_ERROR));
  }

  /** Moves each key on to when the ball reaches a plane at `heights` along `direction`. That may be never. @inline */
  advance(keys: v128, heights: v128): v128 {
    const zero = f32x4.splat(0);
    const reach = add4(add4(this.reach, mul4(this.growth, keys)), this.coreHeights(this.direction));
    const wait = f32x4.div(
      max4(zero, sub4(heights, reach)),
      max4(zero, add4(this.direction.dot(this.velocity), this.growth)),
    );
    // 0 / 0, for a ball that is already there and moves away, is NaN, which the maximum ignores.
    return add4(keys, max4(zero, wait));
  }

  /** A mask of the children of a node that the ball may touch. It leaves their keys in `keys`. @inline */
  children(node: usize): v128 {
    let entry = f32x4.splat(0);
    let exit = this.bound;
    for (let axis: u32 = 0; axis < 3; axis++) {
      const start = this.start.row(axis);
      const padding = this.padding.row(axis);
      const low = mul4(sub4(sub4(v128.load(node + axis * AXIS_BYTES, MIN_X), start), padding), this.inverse.row(axis));
      const high = mul4(add4(sub4(v128.load(node + axis * AXIS_BYTES, MAX_X), start), padding), this.inverse.row(axis));
      entry = max4(entry, min4(low, high));
      exit = min4(exit, max4(low, high));
    }
    const wanted = v128.and(filledSlots(node), f32x4.le(entry, exit));
    if (!v128.any_true(wanted)) return wanted;
    // A box that is grown on each axis has corners that the ball does not. One step rounds them off.
    const point = this.point.setAlong(this.start, this.travel, min4(entry, this.bound));
    const heights = this.gauge.boxHeights(node, point, this.direction);
    this.keys = this.advance(entry, heights);
    if (this.axisCount > 0) {
      this.keys = max4(
        this.keys,
        this.advance(entry, this.gauge.boxHeightsAlong(node, point, this.aimFromCore(heights))),
      );
    }
    return v128.and(wanted, f32x4.le(this.keys, exit));
  }

  /** A mask of the packet's triangles that lie to one side of the whole line of the course, and out of reach. @inline */
  passesBy(packet: usize): v128 {
    const heading = this.heading;
    const aside = this.direction.setAlong(lanesAt(packet + CORNER_A), lanesAt(packet + CORNER_B), f32x4.splat(1));
    aside.setAlong(aside, lanesAt(packet + CORNER_C), f32x4.splat(1));
    aside.setAlong(aside, heading, f32x4.neg(aside.dot(heading)));
    // Rounding leaves the direction not quite square to the course, which the ball's approach along it pays for.
    const lowest = sub4(lowestHeights(packet, aside), f32x4.abs(aside.dot(this.velocity)));
    const reach = add4(this.reach, mul4(this.growth, this.bound));
    return f32x4.gt(sub4(lowest, this.coreHeights(aside)), mul4(reach, aside.lengths()));
  }

  /** A bit for each triangle of a leaf that the ball may touch, given the leaf's key. It leaves their keys in `keys`. */
  triangles(link: u32, key: f32): u32 {
    const packet = this.packet;
    let keys = f32x4.splat(key);
    let last = keys;
    this.gauge.gatherAround(
      this.gauge.placement.mesh.leaf(link),
      this.point.setAlong(this.start, this.travel, keys),
      packet,
    );
    let lanes = liveLanes(link) & ~i32x4.bitmask(this.passesBy(packet));
    for (let step = 0; step < this.steps && lanes; step++) {
      const back = sub4(last, min4(keys, this.bound));
      for (let corner = packet; step > 0 && corner < packet + PACKET_BYTES; corner += CORNER_B) {
        lanesAt(corner).setAlong(lanesAt(corner), this.velocity, back);
      }
      last = min4(keys, this.bound);
      const heights = triangleHeights(packet, this.direction);
      const next = this.advance(keys, heights);
      keys =
        this.axisCount > 0 ? max4(next, this.advance(keys, lowestHeights(packet, this.aimFromCore(heights)))) : next;
      lanes &= i32x4.bitmask(f32x4.le(keys, this.bound));
    }
    this.keys = keys;
    return lanes;
  }
}

export function takeCourse(placement: Placement): Course {
  const course = take<Course>();
  const toFrame = placement.toFrame;
  course.gauge = takeGauge(placement);
  course.spans = take<Vec3>();
  for (let axis: u32 = 0; axis < 3; axis++) {
    course.spans.setAt(axis, vector(toFrame.at(axis, 0), toFrame.at(axis, 1), toFrame.at(axis, 2)).length());
  }
  course.axes = takeBytes(3 * offsetof<Lanes3>());
  course.axisCount = 0;
  course.coreReach = take<Vec3>();
  course.start = takeLanes();
  course.travel = takeLanes();
  course.inverse = takeLanes();
  course.padding = takeLanes();
  course.velocity = takeLanes();
  course.heading = takeLanes();
  course.point = takeLanes();
  course.direction = takeLanes();
  course.packet = takeBytes(PACKET_BYTES);
  return course;
}

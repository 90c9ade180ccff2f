// Culls a BVH's nodes and triangles for a shape cast, in f32. The shape is a sphere on a straight path, around an
// optional core of up to three half axes (a segment, parallelogram or box), to enclose any convex shape. A key is a
// lower bound on the time of impact, as a fraction of the interval of step 1. For a distance query the sphere stands
// still and grows instead, and keys are distances.
// The "frame" is the BVH's own coordinates. The "metric" applies the pose's stretch and shear to them, so that lengths
// are the world's over `bounds.unit`. A "height" is the least projection of an AABB or triangle onto a direction, from
// a point (distance-bounds.ts). A "packet" is a leaf's corners, with a lane for each triangle.
// 1. In f64, clip the path to the interval [tMin, tMax] in which the shape is near the frame, so that f32 has to
//    resolve only that, however long the path is.
// 2. At a node, do the slab test (Jolt, Geometry/RayAABox.h) against the AABBs grown by the shape's AABB. Then take a
//    step of conservative advancement: the shape cannot touch what lies behind a plane before it reaches that plane.
// 3. At a leaf, take one such step towards each triangle's centroid, and then one or two towards its nearest point.

import { add4, dot4, max4, min4, mul4, sub4 } from "../math/lanes";
import { clampToUnit, greater, lesser } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { lerpPoint, minus, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { DistanceBounds, HEIGHT_ERROR, lowestHeights, takeDistanceBounds, triangleHeights } from "./distance-bounds";
import { CORNER_A, CORNER_B, CORNER_C, MAX_FRAME_COORDINATE, PACKET_BYTES } from "./element-set";
import { usedLanes } from "./link";
import { MAPPING_ERROR, MeshInstance } from "./mesh-instance";
import { AXIS_BYTES, LANE_BYTES, MAX_X, MIN_X, MIN_Y, MIN_Z, offsetsOnAxis, ROW_BYTES } from "./node";
import { TIME_ERROR, TIME_KEY_ERROR } from "./swept-aabb";

/** Giving the path at least this on every axis avoids 0 × ∞, and bends it by far less than the margin. */
const MIN_TRAVEL: f64 = 1e-18;
/** A radius beyond this is as good as Infinity, which would give NaN. */
const MAX_RADIUS: f64 = 1e18;

/** How long gaps take to close, which may be Infinity. @inline */
export function timeToClose(gaps: v128, speeds: v128): v128 {
  const zero = f32x4.splat(0);
  // 0 / 0, for a sphere that is already there and moves away, is NaN, which the maximum ignores.
  return max4(zero, f32x4.div(gaps, max4(zero, speeds)));
}

/** The mean of three corners, for one row of a packet. @inline */
function centroids(row: usize): v128 {
  const sums = add4(add4(v128.load(row, CORNER_A), v128.load(row, CORNER_B)), v128.load(row, CORNER_C));
  return mul4(sums, f32x4.splat(1.0 / 3));
}

@unmanaged
export class ShapeCastCuller {
  /** The radius plus the margin, in the metric. */
  radius: v128;
  /** Nothing with a larger key matters. */
  bound: v128;
  /** The keys of the last test. */
  keys: v128;
  /** 1 for a sphere that stands and grows, so that its keys are distances in the metric. Otherwise 0. */
  growth: v128;
  bounds: DistanceBounds;
  /** The half axes of the core, in the metric, and the half sizes of its AABB in the frame. */
  axes: usize;
  axisCount: u32;
  coreExtents: Vec3;
  /** The steps that suit `cullLeafFine`: 1 at rest, 2 in motion. The second culls most near misses. */
  steps: i32;
  /** The most that a unit of the world's length moves each coordinate of the frame. */
  rowLengths: Vec3;
  tMin: f64;
  tMax: f64;
  /** Whether the sphere has no core and does not grow, and the scale is uniform. */
  isPlainSphere: bool;
  // In the frame: the position at tMin, the displacement until tMax, and the inverse of that.
  start: Vec3x4;
  travel: Vec3x4;
  inverse: Vec3x4;
  // The leading and the trailing corner of the shape's AABB at tMin, and the sides, MIN_X or MAX_X, that it enters by.
  front: Vec3x4;
  rear: Vec3x4;
  sideX: u32;
  sideY: u32;
  sideZ: u32;
  /** The travel in the metric, and its direction. */
  velocity: Vec3x4;
  heading: Vec3x4;
  point: Vec3x4;
  direction: Vec3x4;
  packet: usize;

  axis(index: u32): Vec3x4 {
    return vec3x4At(this.axes + index * offsetof<Vec3x4>());
  }

  /** Gives the core one more half axis, in the world. */
  addAxis(half: Vec3): void {
    const framed = this.bounds.instance.toFrame.transformVector(half);
    if (this.axisCount === 0) this.coreExtents.set(0, 0, 0);
    this.coreExtents.addScaled(vector(abs(framed.x), abs(framed.y), abs(framed.z)), 1);
    const measured = this.bounds.isUniform ? framed : times(half, 1 / this.bounds.unit);
    // A core that is too large for f32 has a margin that admits everything.
    const fitsF32 = measured.maxAbs() < MAX_FRAME_COORDINATE;
    this.axis(this.axisCount++).splat(fitsF32 ? measured : vector(0, 0, 0));
    if (!fitsF32) this.coreExtents.set(Infinity, Infinity, Infinity);
  }

  /** How far the core extends from its centre along directions. @inline */
  coreHeights(direction: Vec3x4): v128 {
    let heights = f32x4.splat(0);
    for (let i: u32 = 0; i < this.axisCount; i++) heights = add4(heights, f32x4.abs(direction.dot(this.axis(i))));
    return heights;
  }

  /** `direction` leads from the core's centre to points at `heights`. Re-aims it from about the nearest core point. */
  aimFromCore(heights: v128): Vec3x4 {
    const direction = this.direction.scale(max4(f32x4.splat(0), heights));
    for (let i: u32 = 0; i < this.axisCount; i++) {
      const axis = this.axis(i);
      const along = min4(f32x4.splat(1), max4(f32x4.splat(-1), f32x4.div(direction.dot(axis), axis.dot(axis))));
      direction.setAlong(direction, axis, f32x4.neg(along));
    }
    return direction.normalize();
  }

  /** Clips the interval to where one coordinate, linear from `from` to `to`, is within ±`limit`. */
  clip(from: f64, to: f64, limit: f64): void {
    if (lesser(from, to) > limit || greater(from, to) < -limit) this.tMax = -1;
    if (abs(from) > limit) this.tMin = greater(this.tMin, (abs(from) - limit) / abs(to - from) - TIME_ERROR);
    if (abs(to) > limit) this.tMax = lesser(this.tMax, 1 - (abs(to) - limit) / abs(to - from) + TIME_ERROR);
  }

  /** Step 1, for a sphere of `ownRadius`. Returns false if the shape stays clear of the whole frame. */
  setPath(from: Vec3, to: Vec3, ownRadius: f64, grows: bool): bool {
    const mark = scratchMark();
    const instance = this.bounds.instance;
    // The BVH and the packets hold only the elements' corners, so their radius goes to the moving sphere.
    const radius = ownRadius + instance.radius;
    const first = instance.mapPoint(from, take<Vec3>());
    const last = instance.mapPoint(to, take<Vec3>());
    const rounding = MAPPING_ERROR * (greater(from.maxAbs(), to.maxAbs()) + 2 * instance.coordinateBound + radius);
    const frameError = instance.frameError + instance.gain * rounding;
    this.tMin = 0;
    this.tMax = 1;
    this.growth = f32x4.splat(grows ? 1 : 0);
    this.isPlainSphere = this.bounds.isUniform && this.axisCount === 0 && !grows;
    this.steps = from.equals(to) ? 1 : 2;
    const core = this.axisCount > 0 ? this.coreExtents : this.coreExtents.set(0, 0, 0);
    for (let axis: u32 = 0; axis < 3 && !grows; axis++) {
      this.clip(first.at(axis), last.at(axis), 1 + frameError + this.rowLengths.at(axis) * radius + core.at(axis));
    }
    const isNear = this.tMin <= this.tMax;
    if (isNear) {
      const startMargin = this.bounds.mapPoint(lerpPoint(from, to, this.tMin), first);
      const margin =
        startMargin + this.bounds.mapPoint(lerpPoint(from, to, this.tMax), last) + HEIGHT_ERROR * core.maxAbs();
      const padded = ((radius + rounding) / this.bounds.unit) * (1 + HEIGHT_ERROR) + margin;
      this.radius = f32x4.splat(f32(lesser(MAX_RADIUS, padded)));
      this.start.splat(first);
      this.heading.copy(this.bounds.toMetric(this.velocity.splat(minus(last, first)))).normalize();
      for (let axis: u32 = 0; axis < 3; axis++) {
        const travel = last.at(axis) - first.at(axis);
        const padding =
          this.rowLengths.at(axis) * radius * (1 + HEIGHT_ERROR) + core.at(axis) + 2 * frameError + margin;
        this.travel.setRow(axis, f32x4.splat(f32(travel)));
        this.inverse.setRow(axis, f32x4.splat(f32(1 / copysign<f64>(greater(abs(travel), MIN_TRAVEL), travel))));
        const lead = copysign<f64>(grows ? MAX_RADIUS : lesser(MAX_RADIUS, padding), travel);
        this.front.setRow(axis, f32x4.splat(f32(first.at(axis) + lead)));
        this.rear.setRow(axis, f32x4.splat(f32(first.at(axis) - lead)));
        const side = changetype<usize>(this) + axis * sizeof<u32>();
        store<u32>(side, lead < 0 ? MAX_X : MIN_X, offsetof<ShapeCastCuller>("sideX"));
      }
      this.setDeadline(1);
    }
    rewind(mark);
    return isNear;
  }

  /** Leaves out, from now on, what can only be touched after `time`, which is 0 to 1 over the whole path. */
  setDeadline(time: f64): void {
    const fraction = this.tMax > this.tMin ? clampToUnit((time - this.tMin) / (this.tMax - this.tMin)) : 1;
    this.bound = f32x4.splat(f32(fraction) + 5 * TIME_KEY_ERROR);
  }

  /**
   * For a sphere that grows: leaves out what is beyond a world distance. MIN_TRAVEL admits a stacked key of 0, which
   * the stack raises a little.
   */
  setDistance(distance: f64): void {
    this.bound = f32x4.splat(f32(lesser(MAX_RADIUS, (distance / this.bounds.unit) * (1 + HEIGHT_ERROR) + MIN_TRAVEL)));
  }

  key(lane: u32): f32 {
    return load<f32>(changetype<usize>(this) + lane * LANE_BYTES, offsetof<ShapeCastCuller>("keys"));
  }

  /** A time before which nothing with this key is touched. */
  timeBefore(key: f32): f64 {
    return greater(0, this.tMin + (this.tMax - this.tMin) * f64(key - 5 * TIME_KEY_ERROR));
  }

  /**
   * A step of conservative advancement: moves each key on to when the shape reaches a plane normal to `direction`.
   * The directions have the given `lengths`, and the planes' `heights` are scaled by those lengths.
   * @inline
   */
  advance(keys: v128, heights: v128, lengths: v128): v128 {
    const extent = add4(mul4(add4(this.radius, mul4(this.growth, keys)), lengths), this.coreHeights(this.direction));
    const speed = add4(this.direction.dot(this.velocity), mul4(this.growth, lengths));
    return add4(keys, timeToClose(sub4(heights, extent), speed));
  }

  /** When a corner of the shape's AABB passes one side of a node's AABBs, along one axis. @inline */
  slabKeys(node: usize, axis: u32, side: u32, ends: Vec3x4): v128 {
    return mul4(sub4(v128.load(node + axis * AXIS_BYTES + side), ends.row(axis)), this.inverse.row(axis));
  }

  /** A mask of the children of a node that the shape may touch. It leaves their keys in `keys`. @inline */
  children(node: usize): v128 {
    const entryX = this.slabKeys(node, 0, this.sideX, this.front);
    const entryY = this.slabKeys(node, 1, this.sideY, this.front);
    const entryZ = this.slabKeys(node, 2, this.sideZ, this.front);
    const exitX = this.slabKeys(node, 0, this.sideX ^ MAX_X, this.rear);
    const exitY = this.slabKeys(node, 1, this.sideY ^ MAX_X, this.rear);
    const exitZ = this.slabKeys(node, 2, this.sideZ ^ MAX_X, this.rear);
    const entry = max4(max4(f32x4.splat(0), entryX), max4(entryY, entryZ));
    const exit = min4(min4(this.bound, exitX), min4(exitY, exitZ));
    // A grown AABB has sharp corners, where the true Minkowski sum is rounded. One step of advancement trims them.
    const time = min4(entry, this.bound);
    if (this.isPlainSphere) {
      const x = offsetsOnAxis(node, add4(this.start.x, mul4(time, this.travel.x)));
      const y = offsetsOnAxis(node + MIN_Y, add4(this.start.y, mul4(time, this.travel.y)));
      const z = offsetsOnAxis(node + MIN_Z, add4(this.start.z, mul4(time, this.travel.z)));
      const squared = dot4(x, y, z, x, y, z);
      const speed = dot4(x, y, z, this.travel.x, this.travel.y, this.travel.z);
      const keys = add4(entry, timeToClose(sub4(squared, mul4(this.radius, f32x4.sqrt(squared))), speed));
      this.keys = keys;
      return f32x4.le(keys, exit);
    }
    const wanted = f32x4.le(entry, exit);
    return v128.any_true(wanted) ? v128.and(wanted, f32x4.le(this.advanceToAabbs(node, entry, time), exit)) : wanted;
  }

  /** The step of advancement in `children`, for any shape and pose. It returns the keys. */
  advanceToAabbs(node: usize, entry: v128, time: v128): v128 {
    const point = this.point.setAlong(this.start, this.travel, time);
    const heights = this.bounds.aabbHeights(node, point, this.direction);
    this.keys = this.advance(entry, heights, f32x4.splat(1));
    if (this.axisCount > 0) {
      const fromCore = this.bounds.aabbHeightsAlong(node, point, this.aimFromCore(heights));
      this.keys = max4(this.keys, this.advance(entry, fromCore, f32x4.splat(1)));
    }
    return this.keys;
  }

  /** Gathers a leaf's packet, relative to the point of the path at its key. @inline */
  gatherLeaf(link: u32, key: f32): void {
    this.bounds.gatherAround(link, this.point.setAlong(this.start, this.travel, f32x4.splat(key)), this.packet);
  }

  /**
   * Culls a gathered leaf. Leaves its triangles' keys in `keys`, and returns a bit for each that the shape may touch.
   * Each plane faces the point of the path at which the sphere first touches the centroid, or else passes it.
   * @inline
   */
  cullLeafCoarse(link: u32, key: f32): u32 {
    const packet = this.packet;
    const keys = f32x4.splat(key);
    const heading = this.heading;
    const centreX = centroids(packet);
    const centreY = centroids(packet + ROW_BYTES);
    const centreZ = centroids(packet + 2 * ROW_BYTES);
    const ahead = dot4(centreX, centreY, centreZ, heading.x, heading.y, heading.z);
    const asideSquared = sub4(dot4(centreX, centreY, centreZ, centreX, centreY, centreZ), mul4(ahead, ahead));
    const early = f32x4.sqrt(max4(f32x4.splat(0), sub4(mul4(this.radius, this.radius), asideSquared)));
    const back = min4(f32x4.splat(0), sub4(early, ahead));
    const direction = this.direction.setAlong(this.direction.set(centreX, centreY, centreZ), heading, back);
    const lengths = direction.lengths();
    this.keys = this.advance(keys, lowestHeights(packet, direction), lengths);
    return usedLanes(link) & i32x4.bitmask(f32x4.le(this.keys, this.bound));
  }

  /** Culls the `lanes` that `cullLeafCoarse` has left for the same key, by planes at the triangles' nearest points. */
  cullLeafFine(lanes: u32, key: f32, steps: i32): u32 {
    const packet = this.packet;
    const one = f32x4.splat(1);
    let keys = this.keys;
    let last = f32x4.splat(key);
    for (let step = 0; step < steps && lanes; step++) {
      const time = min4(keys, this.bound);
      for (let corner = packet; corner < packet + PACKET_BYTES; corner += CORNER_B) {
        vec3x4At(corner).setAlong(vec3x4At(corner), this.velocity, sub4(last, time));
      }
      last = time;
      const heights = triangleHeights(packet, this.direction);
      const next = this.advance(keys, heights, one);
      if (this.axisCount === 0) keys = next;
      else keys = max4(next, this.advance(keys, lowestHeights(packet, this.aimFromCore(heights)), one));
      lanes &= i32x4.bitmask(f32x4.le(keys, this.bound));
    }
    this.keys = keys;
    return lanes;
  }
}

export function takeShapeCastCuller(instance: MeshInstance): ShapeCastCuller {
  const culler = take<ShapeCastCuller>();
  const toFrame = instance.toFrame;
  culler.bounds = takeDistanceBounds(instance);
  culler.rowLengths = take<Vec3>();
  for (let axis: u32 = 0; axis < 3; axis++) {
    culler.rowLengths.setAt(axis, vector(toFrame.at(axis, 0), toFrame.at(axis, 1), toFrame.at(axis, 2)).length());
  }
  culler.axes = takeBytes(3 * offsetof<Vec3x4>());
  culler.axisCount = 0;
  culler.coreExtents = take<Vec3>();
  culler.start = takeVec3x4();
  culler.travel = takeVec3x4();
  culler.inverse = takeVec3x4();
  culler.front = takeVec3x4();
  culler.rear = takeVec3x4();
  culler.velocity = takeVec3x4();
  culler.heading = takeVec3x4();
  culler.point = takeVec3x4();
  culler.direction = takeVec3x4();
  culler.packet = takeBytes(PACKET_BYTES);
  return culler;
}

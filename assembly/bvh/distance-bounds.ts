// Lower bounds on the distance in the world from a point to four AABBs or four triangles of a BVH, in f32.
//
// A bound is a "height": the least projection, from the point, of the AABB or triangle onto a unit direction. Any
// direction gives a valid bound, so a poor one only costs tightness. A pose may stretch and shear, so heights are
// measured after the "metric": the pose's linear part, scaled so that no column is longer than 1.
//
// The "frame" is the BVH's own coordinates, in which the shape lies within ±1. A "packet" is a leaf's corners in the
// frame, with a lane for each triangle. A "slot" is one child's place in a node. U is f32's unit roundoff, 2^-24.

import { add4, dot4, max4, min4, mul4, sub4 } from "../math/lanes";
import { Matrix, takeMatrix } from "../math/matrix";
import { greater, lesser, maxAbs, ROUNDOFF_F32 } from "../math/scalar";
import { MIN_SQUARE, Vec3x4, vec3x4At } from "../math/vec3x4";
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { CORNER_A, CORNER_B, CORNER_C, MAX_FRAME_COORDINATE, PACKET_BYTES } from "./element-set";
import { gather } from "./elements";
import { MAPPING_ERROR, MeshInstance } from "./mesh-instance";
import { MAX_X, MAX_Y, MAX_Z, MIN_X, MIN_Y, MIN_Z, offsetsOnAxis } from "./node";
import { RelativeTransformF32 } from "./relative-transform";

/**
 * A height is a sum over three axes of a direction's coordinate, up to √3 and off by 7U, times an offset that is off
 * by 3U of the points' coordinates. With the products, sums and the direction's length, that is under 64U of those
 * coordinates. HEIGHT_ERROR is twice 64U, which also covers a step along a path.
 */
export const HEIGHT_ERROR: f64 = 128 * f64(ROUNDOFF_F32);
/** A pose that stretches and shears by less than this counts as uniform, and its bounds are loose by as much. */
export const UNIFORM_TOLERANCE: f64 = 1e-5;

/** The length in the world of a unit of the frame, along the axis that the pose stretches most. */
export function longestUnit(instance: MeshInstance): f64 {
  const pose = instance.pose;
  const longest = greater(greater(pose.column(0).length(), pose.column(1).length()), pose.column(2).length());
  return longest / instance.shape.scale;
}

/** From the frame to the world's axes, in multiples of `unit`. */
export function takeMetricMatrix(instance: MeshInstance, unit: f64): Matrix {
  const matrix = takeMatrix();
  const factor = 1 / (unit * instance.shape.scale);
  for (let axis: u32 = 0; axis < 3; axis++) {
    const column = instance.pose.column(axis);
    matrix.column(axis).set(factor * column.x, factor * column.y, factor * column.z);
  }
  return matrix;
}

/** One axis's term in the heights of four AABBs. @inline */
function lowestSide(normal: v128, low: v128, high: v128, point: v128): v128 {
  return min4(mul4(normal, sub4(low, point)), mul4(normal, sub4(high, point)));
}

/** From a point to a node's four AABBs, in the frame. An empty slot gives Infinity. @inline */
export function squaredDistancesToAabbs(node: usize, point: Vec3x4): v128 {
  const x = offsetsOnAxis(node, point.x);
  const y = offsetsOnAxis(node + MIN_Y, point.y);
  const z = offsetsOnAxis(node + MIN_Z, point.z);
  return dot4(x, y, z, x, y, z);
}

@unmanaged
export class DistanceBounds {
  instance: MeshInstance;
  /** A length in the world is at least this times the same length in the metric. */
  unit: f64;
  /** Whether the pose's scale is uniform. If so, the metric is skipped, and `forward` and `transposed` are not set. */
  isUniform: bool;
  /** The most that the metric stretches any direction by. */
  stretch: f32;
  forward: RelativeTransformF32;
  transposed: RelativeTransformF32;

  /** Applies the metric to vectors of the frame, in place. @inline */
  toMetric(vectors: Vec3x4): Vec3x4 {
    return this.isUniform ? vectors : this.forward.transformVectors(vectors, vectors);
  }

  /**
   * Maps a point into the frame, and returns the margin that heights from it need. The inverse pose need not be
   * accurate, since the round trip's error is measured. A point too far for f32 gets the origin and an infinite margin.
   */
  mapPoint(point: Vec3, out: Vec3): f64 {
    const instance = this.instance;
    const set = instance.shape;
    const pose = instance.pose;
    instance.mapPoint(point, out);
    if (!(out.maxAbs() < MAX_FRAME_COORDINATE)) {
      out.set(0, 0, 0);
      return Infinity;
    }
    const size = 1 / set.scale;
    const x = out.x * size + set.originX;
    const y = out.y * size + set.originY;
    const z = out.z * size + set.originZ;
    const miss = maxAbs(
      pose.pointCoordinate(0, x, y, z) - point.x,
      pose.pointCoordinate(1, x, y, z) - point.y,
      pose.pointCoordinate(2, x, y, z) - point.z,
    );
    const rounding = MAPPING_ERROR * (instance.coordinateBound + pose.coordinateBound(abs(x), abs(y), abs(z)));
    return (2 * miss + rounding) / this.unit + HEIGHT_ERROR * (1 + out.maxAbs());
  }

  /** The heights of a node's AABBs from a point. Writes the `direction` to each. An empty slot gives anything. */
  aabbHeights(node: usize, point: Vec3x4, direction: Vec3x4): v128 {
    const x = offsetsOnAxis(node, point.x);
    direction.set(x, offsetsOnAxis(node + MIN_Y, point.y), offsetsOnAxis(node + MIN_Z, point.z));
    const lengths = this.toMetric(direction).lengths();
    direction.scale(f32x4.div(f32x4.splat(1), lengths));
    return this.isUniform ? lengths : this.aabbHeightsAlong(node, point, direction);
  }

  /** The heights of a node's AABBs from a point, along given unit directions. */
  aabbHeightsAlong(node: usize, point: Vec3x4, direction: Vec3x4): v128 {
    const x = this.isUniform ? direction.x : this.transposed.rowDot(0, direction.x, direction.y, direction.z);
    const y = this.isUniform ? direction.y : this.transposed.rowDot(1, direction.x, direction.y, direction.z);
    const z = this.isUniform ? direction.z : this.transposed.rowDot(2, direction.x, direction.y, direction.z);
    const onX = lowestSide(x, v128.load(node, MIN_X), v128.load(node, MAX_X), point.x);
    const onY = lowestSide(y, v128.load(node, MIN_Y), v128.load(node, MAX_Y), point.y);
    return add4(add4(onX, onY), lowestSide(z, v128.load(node, MIN_Z), v128.load(node, MAX_Z), point.z));
  }

  /** Gathers a leaf's packet, relative to a point and with the metric applied. @inline */
  gatherAround(link: u32, point: Vec3x4, packet: usize): void {
    const x = point.x;
    const y = point.y;
    const z = point.z;
    gather(this.instance.shape, link, packet);
    vec3x4At(packet + CORNER_A).subtract(x, y, z);
    vec3x4At(packet + CORNER_B).subtract(x, y, z);
    vec3x4At(packet + CORNER_C).subtract(x, y, z);
    if (!this.isUniform) this.forward.transformPacket(packet);
  }
}

export function takeDistanceBounds(instance: MeshInstance): DistanceBounds {
  const bounds = take<DistanceBounds>();
  bounds.instance = instance;
  bounds.unit = longestUnit(instance);
  const matrix = takeMetricMatrix(instance, bounds.unit);
  // By Gershgorin's theorem, each squared stretch, an eigenvalue of MᵀM, is within some row's `skew` of its diagonal.
  let least: f64 = 1;
  let most: f64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const column = matrix.column(axis);
    const skew = abs(column.dot(matrix.column((axis + 1) % 3))) + abs(column.dot(matrix.column((axis + 2) % 3)));
    least = lesser(least, column.dot(column) - skew);
    most = greater(most, column.dot(column) + skew);
  }
  bounds.isUniform = least > 1 - UNIFORM_TOLERANCE;
  bounds.stretch = f32(sqrt(most));
  if (bounds.isUniform) {
    bounds.unit *= sqrt(least);
  } else {
    bounds.forward = take<RelativeTransformF32>().setLinear(matrix);
    bounds.transposed = take<RelativeTransformF32>().setLinear(matrix.transpose());
  }
  return bounds;
}

/** The heights along a direction of the lowest corners of a packet's triangles. @inline */
export function lowestHeights(packet: usize, direction: Vec3x4): v128 {
  const lowest = min4(direction.dot(vec3x4At(packet + CORNER_A)), direction.dot(vec3x4At(packet + CORNER_B)));
  return min4(lowest, direction.dot(vec3x4At(packet + CORNER_C)));
}

/** Minus the fraction along each edge of its point nearest the origin. Zero length gives NaN, and so 0. @inline */
function negatedFractions(x: v128, y: v128, z: v128, edgeX: v128, edgeY: v128, edgeZ: v128): v128 {
  const back = f32x4.div(dot4(x, y, z, edgeX, edgeY, edgeZ), dot4(edgeX, edgeY, edgeZ, edgeX, edgeY, edgeZ));
  return max4(min4(f32x4.splat(0), back), f32x4.splat(-1));
}

/**
 * The heights of a packet's triangles from the origin. Writes the `direction` to each. The greater of two heights,
 * along the face normal and towards the boundary's nearest point, is the distance, with no test of Voronoi regions.
 */
export function triangleHeights(packet: usize, direction: Vec3x4): v128 {
  const a = vec3x4At(packet + CORNER_A);
  const b = vec3x4At(packet + CORNER_B);
  const c = vec3x4At(packet + CORNER_C);
  // The face comes first, so that its root and its division overlap the work on the edges.
  const ux = sub4(b.x, a.x);
  const uy = sub4(b.y, a.y);
  const uz = sub4(b.z, a.z);
  const vx = sub4(c.x, a.x);
  const vy = sub4(c.y, a.y);
  const vz = sub4(c.z, a.z);
  direction.set(sub4(mul4(uy, vz), mul4(uz, vy)), sub4(mul4(uz, vx), mul4(ux, vz)), sub4(mul4(ux, vy), mul4(uy, vx)));
  direction.flipTowards(a).normalize();
  let x = a.x;
  let y = a.y;
  let z = a.z;
  let least = f32x4.splat(Infinity);
  let tail = c;
  for (let corner = packet; corner < packet + PACKET_BYTES; corner += CORNER_B) {
    const head = vec3x4At(corner);
    const edgeX = sub4(head.x, tail.x);
    const edgeY = sub4(head.y, tail.y);
    const edgeZ = sub4(head.z, tail.z);
    const back = negatedFractions(tail.x, tail.y, tail.z, edgeX, edgeY, edgeZ);
    const footX = sub4(tail.x, mul4(back, edgeX));
    const footY = sub4(tail.y, mul4(back, edgeY));
    const footZ = sub4(tail.z, mul4(back, edgeZ));
    const squared = dot4(footX, footY, footZ, footX, footY, footZ);
    const isNearer = f32x4.lt(squared, least);
    x = v128.bitselect(footX, x, isNearer);
    y = v128.bitselect(footY, y, isNearer);
    z = v128.bitselect(footZ, z, isNearer);
    least = min4(least, squared);
    tail = head;
  }
  const byFace = lowestHeights(packet, direction);
  const perLength = f32x4.div(f32x4.splat(1), f32x4.sqrt(max4(f32x4.splat(MIN_SQUARE), least)));
  const lowest = min4(min4(dot4(x, y, z, a.x, a.y, a.z), dot4(x, y, z, b.x, b.y, b.z)), dot4(x, y, z, c.x, c.y, c.z));
  const byBoundary = mul4(lowest, perLength);
  const isFace = f32x4.lt(byBoundary, byFace);
  direction.x = v128.bitselect(direction.x, mul4(x, perLength), isFace);
  direction.y = v128.bitselect(direction.y, mul4(y, perLength), isFace);
  direction.z = v128.bitselect(direction.z, mul4(z, perLength), isFace);
  return max4(byBoundary, byFace);
}

// A ray in a BVH's frame, in f32, and the two tests that cull with it: the slab test on four AABBs, and the test of Woop,
// Benthin and Wald (2013) on four triangles. The latter shears them so that the ray becomes a point, and compares the
// signs of their three edge functions. Reference: pbrt-v3, src/shapes/triangle.cpp.
//
// In the frame, the mesh lies within the cube ±1. The direction is scaled so that its largest coordinate, on the axis
// called w, is ±1 to rounding, and the origin is advanced to the cube's face. So f32 has to resolve only the cube,
// however far away the ray starts. That mapping is in f64, for two rays at once, and the "margin" bounds its error.
// U is one f32 rounding, 2^-24. A "packet" is a leaf's corners as f32x4 rows.

import { CORNER_A, CORNER_B, CORNER_C, ElementSet } from "../bvh/element-set";
import { gather } from "../bvh/elements";
import { usedLanes } from "../bvh/link";
import { MAPPING_ERROR, MeshInstance } from "../bvh/mesh-instance";
import { LANE_BYTES, MAX_X, MIN_X, MIN_Y, MIN_Z, ROW_BYTES } from "../bvh/node";
import { FRAME_SPAN } from "../bvh/relative-transform";
import { pushChildren, Traversal } from "../bvh/traversal-stack";
import {
  abs4,
  add2,
  add4,
  dot2,
  high2,
  highHalves,
  loadSplat,
  low2,
  lowHalves,
  max2,
  max4,
  min4,
  mul2,
  mul4,
  splatX,
  splatZ,
  sub2,
  sub4,
  zipLow4,
} from "../math/lanes";
import { Matrix } from "../math/matrix";
import { lesser, nextMod3, ROUNDOFF_F32 } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { ExactRay } from "../primitives/ray-triangle";

/** XOR with this turns an axis's row of minima into its row of maxima, and back. */
const OTHER_SIDE: u32 = MIN_X ^ MAX_X;
/** 2^-60. Giving a direction at least this on every axis avoids 0 × ∞, and bends it by less than MIN_FRAME_ERROR. */
const MIN_SLOPE: f32 = 8.673617379884035e-19;
/** A reported distance is good to 2^-40; this is four times that. */
const DISTANCE_ERROR: f64 = 3.637978807091713e-12;

/** V8 would build this mask anew for each `abs`. */
const MAGNITUDE_BITS = memory.data<i32>([0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff], 16);

/** @inline */
function absSum(a: v128, b: v128, magnitudeBits: v128): v128 {
  return add4(v128.and(a, magnitudeBits), v128.and(b, magnitudeBits));
}

@unmanaged
export class FrameRay extends Traversal {
  // As xyz vectors. The origin is moved forward and back by the margin, for where the ray enters and leaves a slab.
  entry: v128;
  exit: v128;
  inverse: v128;
  /** The limit, as a distance along the ray in the frame. */
  bound: f32;
  // The rows through which the ray enters an AABB. Choosing them once saves a minimum and a maximum on each axis.
  entryRowX: u32;
  entryRowY: u32;
  entryRowZ: u32;
  // Shearing u and v by w maps the ray to a point. These are a packet's rows, the shears, and that point.
  rowU: u32;
  rowV: u32;
  rowW: u32;
  shearU: f32;
  shearV: f32;
  pointU: f32;
  pointV: f32;
  shearError: f32;
  /** A distance in the world, times `scale`, plus `offset`, is at least the same distance in the frame. */
  scale: f64;
  offset: f64;
  /** The length of the ExactRay's direction. */
  length: f64;
  /** The limit in the world, which falls to each better hit. */
  distance: f64;

  /** @inline */
  setLimit(distance: f64): void {
    this.distance = distance;
    // With a scale of 0, Infinity gives NaN, and so no bound. The entry distances' own error is in the margin.
    // Adding 0 turns -0 into 0.
    this.bound = f32(lesser(f64(f32.MAX_VALUE), distance * this.scale + this.offset)) + 0;
  }

  /** The distances to the planes in one row of a node. `origin` is the offset of `entry` or of `exit`. @inline */
  slabDistances(row: usize, origin: usize, axis: u32): v128 {
    const lane = changetype<usize>(this) + axis * LANE_BYTES;
    return mul4(sub4(v128.load(row), loadSplat(lane + origin)), loadSplat(lane + offsetof<FrameRay>("inverse")));
  }

  /**
   * Where the ray enters each of a node's AABBs. Distances are compared as integers, which is quicker. That keeps the
   * order of those that are not negative, and puts the rest below 0. An exit of -0 is then a miss, and rightly: the
   * origin, moved back by more than its error, is already on the far plane.
   * @inline
   */
  entries(node: usize): v128 {
    const x = this.slabDistances(node + this.entryRowX, offsetof<FrameRay>("entry"), 0);
    const y = this.slabDistances(node + this.entryRowY, offsetof<FrameRay>("entry"), 1);
    const z = this.slabDistances(node + this.entryRowZ, offsetof<FrameRay>("entry"), 2);
    return i32x4.max_s(i32x4.max_s(f32x4.splat(0), x), i32x4.max_s(y, z));
  }

  /** Where the ray leaves each of a node's AABBs, or reaches its bound. @inline */
  exits(node: usize): v128 {
    const x = this.slabDistances((node + this.entryRowX) ^ OTHER_SIDE, offsetof<FrameRay>("exit"), 0);
    const y = this.slabDistances((node + this.entryRowY) ^ OTHER_SIDE, offsetof<FrameRay>("exit"), 1);
    const z = this.slabDistances((node + this.entryRowZ) ^ OTHER_SIDE, offsetof<FrameRay>("exit"), 2);
    return i32x4.min_s(i32x4.min_s(f32x4.splat(this.bound), x), i32x4.min_s(y, z));
  }

  /** @inline */
  stepNode(nodes: usize): void {
    const node = nodes + this.link;
    const entries = this.entries(node);
    this.top = pushChildren(node, i32x4.le_s(entries, this.exits(node)), entries, this.top);
  }

  /** @inline */
  shearedU(corner: usize): v128 {
    const shift = mul4(f32x4.splat(this.shearU), v128.load(corner + this.rowW));
    return sub4(sub4(v128.load(corner + this.rowU), shift), f32x4.splat(this.pointU));
  }

  /** @inline */
  shearedV(corner: usize): v128 {
    const shift = mul4(f32x4.splat(this.shearV), v128.load(corner + this.rowW));
    return sub4(sub4(v128.load(corner + this.rowV), shift), f32x4.splat(this.pointV));
  }

  /**
   * A bit for each triangle of a packet that the ray surely misses: it is outside one edge and inside another.
   * With each coordinate off by at most E, an edge function is off by E × size + 2E², and by less than E × size more
   * from its own rounding. `shearError` is 2E.
   * @inline
   */
  missedLanes(packet: usize): u32 {
    const au = this.shearedU(packet + CORNER_A);
    const av = this.shearedV(packet + CORNER_A);
    const bu = this.shearedU(packet + CORNER_B);
    const bv = this.shearedV(packet + CORNER_B);
    const cu = this.shearedU(packet + CORNER_C);
    const cv = this.shearedV(packet + CORNER_C);
    const edgeA = sub4(mul4(cu, bv), mul4(cv, bu));
    const edgeB = sub4(mul4(au, cv), mul4(av, cu));
    const edgeC = sub4(mul4(bu, av), mul4(bv, au));
    const bits = v128.load(MAGNITUDE_BITS);
    const size = add4(add4(absSum(au, av, bits), absSum(bu, bv, bits)), absSum(cu, cv, bits));
    const shearError = f32x4.splat(this.shearError);
    const error = mul4(add4(size, shearError), shearError);
    const someNegative = f32x4.lt(min4(min4(edgeA, edgeB), edgeC), f32x4.neg(error));
    const somePositive = f32x4.gt(max4(max4(edgeA, edgeB), edgeC), error);
    return i32x4.bitmask(v128.and(someNegative, somePositive));
  }

  /** @inline */
  gatherLeaf(set: ElementSet, packet: usize): void {
    gather(set, this.link, packet);
  }

  /** @inline */
  filterPacket(packet: usize): void {
    this.candidates = usedLanes(this.link) & ~this.missedLanes(packet);
  }

  /**
   * A slab distance has three roundings, which move the slab by 3U of its coordinate and 3U of the origin's. The AABB's
   * padding covers the former. The latter, with the rounding of the origin and of the direction, stays below 8U.
   * @inline
   */
  prepareSlabTest(start: v128, heading: v128, twoMargins: v128): void {
    const signs = v128.xor(heading, abs4(heading));
    const padding = add4(mul4(abs4(start), f32x4.splat(8 * ROUNDOFF_F32)), twoMargins);
    this.entry = add4(start, v128.or(padding, signs));
    this.exit = sub4(start, v128.or(padding, signs));
    this.inverse = f32x4.div(f32x4.splat(1), v128.or(max4(abs4(heading), f32x4.splat(MIN_SLOPE)), signs));
    const backward = i32x4.bitmask(heading);
    this.entryRowX = MIN_X + OTHER_SIDE * (backward & 1);
    this.entryRowY = MIN_Y + OTHER_SIDE * ((backward >> 1) & 1);
    this.entryRowZ = MIN_Z + OTHER_SIDE * ((backward >> 2) & 1);
  }

  /** `shear` has `shearU`, `shearV`, `pointU` and `pointV`. @inline */
  prepareShearTest(w: u32, shear: v128, error: f32): void {
    this.rowU = nextMod3(w) * ROW_BYTES;
    this.rowV = nextMod3(nextMod3(w)) * ROW_BYTES;
    this.rowW = w * ROW_BYTES;
    v128.store(changetype<usize>(this) + offsetof<FrameRay>("shearU"), shear);
    this.shearError = error;
  }

  /** @inline */
  prepareLimit(length: f64, scale: f64, offset: f64): void {
    this.length = length;
    this.scale = scale;
    this.offset = offset;
    this.setLimit(this.distance);
  }
}

/** One coordinate of two vectors. @inline */
function pairOf(a: Vec3, b: Vec3, axis: u32): v128 {
  return f64x2(a.at(axis), b.at(axis));
}

/** `Matrix.rowDot` for two vectors. @inline */
function rowDot2(matrix: Matrix, row: u32, x: v128, y: v128, z: v128): v128 {
  return dot2(f64x2.splat(matrix.at(row, 0)), f64x2.splat(matrix.at(row, 1)), f64x2.splat(matrix.at(row, 2)), x, y, z);
}

/** @inline */
function maxAbs2(x: v128, y: v128, z: v128): v128 {
  return max2(max2(f64x2.abs(x), f64x2.abs(y)), f64x2.abs(z));
}

/** In each lane, the first, second or third value, as the axis w is x, y or z. @inline */
function byAxis(isX: v128, isY: v128, first: v128, second: v128, third: v128): v128 {
  return v128.bitselect(first, v128.bitselect(second, third, isY), isX);
}

/** Two f64x2 as f32: the low lanes of both, and then their high lanes. @inline */
function interleave(first: v128, second: v128): v128 {
  return zipLow4(f32x4.demote_f64x2_zero(first), f32x4.demote_f64x2_zero(second));
}

/**
 * Maps two rays into the frame, `a` in the low lanes and `b` in the high ones. They may be the same. Each has its
 * `distance` already. Returns a bit for each that may hit the cube.
 * @inline
 */
export function mapRays(
  instance: MeshInstance,
  minDistance: f64,
  a: FrameRay,
  lineA: ExactRay,
  b: FrameRay,
  lineB: ExactRay,
): u32 {
  const toFrame = instance.toFrame;
  const translation = instance.pose.translation;
  const zero = f64x2.splat(0);
  const one = f64x2.splat(1);
  let x = sub2(pairOf(lineA.origin, lineB.origin, 0), f64x2.splat(translation.x));
  let y = sub2(pairOf(lineA.origin, lineB.origin, 1), f64x2.splat(translation.y));
  let z = sub2(pairOf(lineA.origin, lineB.origin, 2), f64x2.splat(translation.z));
  let startX = add2(rowDot2(toFrame, 0, x, y, z), f64x2.splat(toFrame.translation.x));
  let startY = add2(rowDot2(toFrame, 1, x, y, z), f64x2.splat(toFrame.translation.y));
  let startZ = add2(rowDot2(toFrame, 2, x, y, z), f64x2.splat(toFrame.translation.z));
  // The direction's error grows over the distance to a hit, which is at most |(x, y, z)| + coordinate bound.
  const reach = add2(maxAbs2(x, y, z), f64x2.splat(instance.coordinateBound));
  let margin = add2(f64x2.splat(instance.frameError), mul2(f64x2.splat(MAPPING_ERROR * instance.gain), reach));

  x = pairOf(lineA, lineB, 0);
  y = pairOf(lineA, lineB, 1);
  z = pairOf(lineA, lineB, 2);
  const length = f64x2.sqrt(dot2(x, y, z, x, y, z));
  let headingX = rowDot2(toFrame, 0, x, y, z);
  let headingY = rowDot2(toFrame, 1, x, y, z);
  let headingZ = rowDot2(toFrame, 2, x, y, z);
  const speed = maxAbs2(headingX, headingY, headingZ);
  const isX = f64x2.eq(f64x2.abs(headingX), speed);
  const isY = v128.andnot(f64x2.eq(f64x2.abs(headingY), speed), isX);
  const inverse = f64x2.div(one, speed);
  headingX = mul2(inverse, headingX);
  headingY = mul2(inverse, headingY);
  headingZ = mul2(inverse, headingZ);
  let headingW = byAxis(isX, isY, headingX, headingY, headingZ);

  let scale = f64x2.div(speed, length);
  const toFace = sub2(sub2(mul2(f64x2.neg(byAxis(isX, isY, startX, startY, startZ)), headingW), one), margin);
  let skipped = max2(zero, toFace);
  if (minDistance > 0) skipped = max2(skipped, mul2(f64x2.splat((1 - DISTANCE_ERROR) * minDistance), scale));
  startX = add2(startX, mul2(headingX, skipped));
  startY = add2(startY, mul2(headingY, skipped));
  startZ = add2(startZ, mul2(headingZ, skipped));
  scale = mul2(f64x2.splat(1 + DISTANCE_ERROR), scale);
  let offset = f64x2.neg(skipped);

  const isPlaced = v128.and(f64x2.lt(margin, one), f64x2.gt(speed, zero));
  if (i64x2.bitmask(isPlaced) !== 3) {
    // f64 cannot place a ray in the frame, so every triangle has to be tried.
    margin = v128.bitselect(margin, f64x2.splat(FRAME_SPAN), isPlaced);
    startX = v128.and(startX, isPlaced);
    startY = v128.and(startY, isPlaced);
    startZ = v128.and(startZ, isPlaced);
    headingX = v128.bitselect(headingX, one, isPlaced);
    headingY = v128.bitselect(headingY, one, isPlaced);
    headingZ = v128.bitselect(headingZ, one, isPlaced);
    headingW = v128.bitselect(headingW, one, isPlaced);
    scale = v128.and(scale, isPlaced);
    // Every AABB is entered at 0, which the bound must lie beyond.
    offset = v128.bitselect(offset, margin, isPlaced);
  }

  const startW = byAxis(isX, isY, startX, startY, startZ);
  const shearU = mul2(byAxis(isX, isY, headingY, headingZ, headingX), headingW);
  const shearV = mul2(byAxis(isX, isY, headingZ, headingX, headingY), headingW);
  const pointU = sub2(byAxis(isX, isY, startY, startZ, startX), mul2(shearU, startW));
  const pointV = sub2(byAxis(isX, isY, startZ, startX, startY), mul2(shearV, startW));
  // A sheared coordinate u - shear × w - point has terms of at most 1, 1 and |point|, and an error below
  // (10 + 2|point|)U. The margin can move both u and w. `shearError` is twice their sum.
  const twoMargins = add2(margin, margin);
  const rounding = mul2(
    f64x2.splat(2 * f64(ROUNDOFF_F32)),
    add2(f64x2.splat(5), add2(f64x2.abs(pointU), f64x2.abs(pointV))),
  );
  const shearError = add2(rounding, twoMargins);
  // From the face, a ray crosses the frame in 2 + 2 margin, and moves no further than that on any axis.
  const canHit = f64x2.le(maxAbs2(startX, startY, startZ), mul2(f64x2.splat(3), add2(one, twoMargins)));

  const startXY = interleave(startX, startY);
  const startZZ = interleave(startZ, startZ);
  const headingXY = interleave(headingX, headingY);
  const headingZZ = interleave(headingZ, headingZ);
  const shears = interleave(shearU, shearV);
  const points = interleave(pointU, pointV);
  const errors = interleave(twoMargins, add2(shearError, shearError));
  const lanesX = i64x2.bitmask(isX);
  const lanesY = i64x2.bitmask(isY);
  a.prepareSlabTest(lowHalves(startXY, startZZ), lowHalves(headingXY, headingZZ), splatX(errors));
  a.prepareShearTest(2 - 2 * (lanesX & 1) - (lanesY & 1), lowHalves(shears, points), f32x4.extract_lane(errors, 1));
  a.prepareLimit(low2(length), low2(scale), low2(offset));
  if (b !== a) {
    b.prepareSlabTest(highHalves(startXY, startZZ), highHalves(headingXY, headingZZ), splatZ(errors));
    b.prepareShearTest(2 - (lanesX & 2) - (lanesY >> 1), highHalves(shears, points), f32x4.extract_lane(errors, 3));
    b.prepareLimit(high2(length), high2(scale), high2(offset));
  }
  return i64x2.bitmask(canHit);
}

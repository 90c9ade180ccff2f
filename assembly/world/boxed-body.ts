// A body inside two boxes, which bound its distance from another from below: its shape's local AABB as the pose leaves
// it, an OBB that may be sheared, and the AABB of that in the world. Both tests are in f64x2, and hold at any scale.

import { Bounds } from "../math/bounds";
import { add2, dot2, high2, highHalves, low2, lowHalves, max2, mul2, sub2 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { Vec3 } from "../math/vector";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";

/** Relative to a body's size. It covers a radius under a nearly uniform scale (see aabb.ts), and what GJK leaves. */
const SIZE_SLACK: f64 = 5e-5;
/** 2^-46, or 128 roundoffs, relative to a body's coordinates. Posing its centre and projecting that take under 16. */
const POSITION_SLACK: f64 = 1.4210854715202004e-14;

/** The squared distance of two AABBs. Rounding is monotonic, so underflow cannot put it above a square that it is under. @inline */
export function squaredAabbGap(a: Bounds, b: Bounds): f64 {
  const first = changetype<usize>(a);
  const second = changetype<usize>(b);
  const zero = f64x2.splat(0);
  const xy = max2(sub2(v128.load(first), v128.load(second, 24)), sub2(v128.load(second), v128.load(first, 24)));
  const yz = max2(sub2(v128.load(first, 8), v128.load(second, 32)), sub2(v128.load(second, 8), v128.load(first, 32)));
  const squares = mul2(max2(xy, zero), max2(xy, zero));
  return low2(squares) + high2(add2(squares, mul2(max2(yz, zero), max2(yz, zero))));
}

/** Two numbers of each of a pose's first three columns, from byte `at`, weighted by x, y and z. @inline */
function combineColumns(pose: usize, at: usize, x: v128, y: v128, z: v128): v128 {
  return dot2(v128.load(pose + at), v128.load(pose + at, 32), v128.load(pose + at, 64), x, y, z);
}

/** As `combineColumns`, for the numbers' magnitudes. @inline */
function combineMagnitudes(pose: usize, at: usize, x: v128, y: v128, z: v128): v128 {
  const first = f64x2.abs(v128.load(pose + at));
  return dot2(first, f64x2.abs(v128.load(pose + at, 32)), f64x2.abs(v128.load(pose + at, 64)), x, y, z);
}

/** The dot products of a vector with two directions, which have a lane each. @inline */
function project(vector: Vec3, x: v128, y: v128, z: v128): v128 {
  return dot2(f64x2.splat(vector.x), f64x2.splat(vector.y), f64x2.splat(vector.z), x, y, z);
}

@unmanaged
export class BoxedBody extends Aabb {
  // The centre in the world.
  x: f64;
  y: f64;
  z: f64;
  /** How far the body may reach beyond its OBB, rounding included. The AABB has been grown by it. */
  slack: f64;
  // The centre and the half sizes of the shape's local AABB.
  localX: f64;
  localY: f64;
  localZ: f64;
  halfX: f64;
  halfY: f64;
  halfZ: f64;
  body: Body;
  /** A half-space has no OBB. */
  hasObb: bool;

  get centre(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<BoxedBody>("x"));
  }

  /** `fit` must follow. */
  start(body: Body): BoxedBody {
    const shape = body.shape;
    this.body = body;
    this.hasObb = !changetype<Aabb>(shape).isUnbounded;
    this.localX = 0.5 * (shape.maxX + shape.minX);
    this.localY = 0.5 * (shape.maxY + shape.minY);
    this.localZ = 0.5 * (shape.maxZ + shape.minZ);
    this.halfX = 0.5 * (shape.maxX - shape.minX);
    this.halfY = 0.5 * (shape.maxY - shape.minY);
    this.halfZ = 0.5 * (shape.maxZ - shape.minZ);
    return this;
  }

  /** Fits the boxes to the body's present pose. Lanes are x and y, or else z and the matrix's last row. */
  fit(): BoxedBody {
    if (!this.hasObb) return changetype<BoxedBody>(this.setAround(this.body));
    const pose = changetype<usize>(this.body.pose);
    const x = f64x2.splat(this.localX);
    const y = f64x2.splat(this.localY);
    const z = f64x2.splat(this.localZ);
    const centreXy = add2(combineColumns(pose, 0, x, y, z), v128.load(pose, 96));
    const centreZ = low2(add2(combineColumns(pose, 16, x, y, z), v128.load(pose, 112)));
    const halfXy = combineMagnitudes(
      pose,
      0,
      f64x2.splat(this.halfX),
      f64x2.splat(this.halfY),
      f64x2.splat(this.halfZ),
    );
    const halfZ = combineMagnitudes(
      pose,
      16,
      f64x2.splat(this.halfX),
      f64x2.splat(this.halfY),
      f64x2.splat(this.halfZ),
    );
    // The terms of the centre's sum, which may cancel.
    const terms = add2(
      add2(combineMagnitudes(pose, 0, f64x2.abs(x), f64x2.abs(y), f64x2.abs(z)), f64x2.abs(centreXy)),
      combineMagnitudes(pose, 16, f64x2.abs(x), f64x2.abs(y), f64x2.abs(z)),
    );
    const size = low2(add2(halfXy, halfZ)) + high2(halfXy);
    const slack = SIZE_SLACK * size + POSITION_SLACK * (low2(terms) + high2(terms) + abs(centreZ));
    const reachXy = add2(halfXy, f64x2.splat(slack));
    v128.store(changetype<usize>(this.min), sub2(centreXy, reachXy));
    v128.store(changetype<usize>(this.max), add2(centreXy, reachXy));
    v128.store(changetype<usize>(this.centre), centreXy);
    this.minZ = centreZ - (low2(halfZ) + slack);
    this.maxZ = centreZ + (low2(halfZ) + slack);
    this.z = centreZ;
    this.slack = slack;
    return this;
  }

  /** Half the OBB's width along two directions, times their lengths. @inline */
  reach(x: v128, y: v128, z: v128): v128 {
    const pose: Matrix = this.body.pose;
    return dot2(
      f64x2.abs(project(pose.column(0), x, y, z)),
      f64x2.abs(project(pose.column(1), x, y, z)),
      f64x2.abs(project(pose.column(2), x, y, z)),
      f64x2.splat(this.halfX),
      f64x2.splat(this.halfY),
      f64x2.splat(this.halfZ),
    );
  }
}

/**
 * SAT on the six columns of the two poses, one of each at a time. Returns the widest gap of the OBBs, less their slack,
 * and writes its unit direction, from B to A. The gap along any direction is a lower bound, so shear does no harm.
 */
export function obbGap(a: BoxedBody, b: BoxedBody, axis: Vec3): f64 {
  const offsetX = f64x2.splat(a.x - b.x);
  const offsetY = f64x2.splat(a.y - b.y);
  const offsetZ = f64x2.splat(a.z - b.z);
  let widest = f64x2.splat(-Infinity);
  let columns = i32x4.splat(0);
  let factors = f64x2.splat(0);
  for (let column: u32 = 0; column < 3; column++) {
    const ofA = changetype<usize>(a.body.pose.column(column));
    const ofB = changetype<usize>(b.body.pose.column(column));
    const x = lowHalves(v128.load(ofA), v128.load(ofB));
    const y = highHalves(v128.load(ofA), v128.load(ofB));
    const z = lowHalves(v128.load(ofA, 16), v128.load(ofB, 16));
    const height = dot2(offsetX, offsetY, offsetZ, x, y, z);
    const factor = f64x2.div(f64x2.splat(1), f64x2.sqrt(dot2(x, y, z, x, y, z)));
    const gap = mul2(sub2(f64x2.abs(height), add2(a.reach(x, y, z), b.reach(x, y, z))), factor);
    const isWider = f64x2.gt(gap, widest);
    widest = max2(widest, gap);
    columns = v128.bitselect(i32x4.splat(column), columns, isWider);
    // The factor takes the height's sign.
    factors = v128.bitselect(v128.bitselect(height, factor, f64x2.splat(-0.0)), factors, isWider);
  }
  const isB = high2(widest) > low2(widest);
  const column = select(i32x4.extract_lane(columns, 2), i32x4.extract_lane(columns, 0), isB);
  axis.setScaled(select(b, a, isB).body.pose.column(column), select(high2(factors), low2(factors), isB));
  return select(high2(widest), low2(widest), isB) - (a.slack + b.slack);
}

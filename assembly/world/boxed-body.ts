// A body inside two boxes, which bound its distance from another from below: its shape's local AABB as the pose leaves
// it, an OBB that may be sheared, and the AABB of that in the world. Both tests are in f64x2, and hold at any scale.

import { Bounds } from "../math/bounds";
import { add2, dot2, greatest2, high2, highHalves, low2, lowHalves, max2, mul2, sub2, swapHalves } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { maxAbs } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";

/** Relative to a body's size. It covers a radius under a nearly uniform scale (see aabb.ts), and what GJK leaves. */
const SIZE_SLACK: f64 = 5e-5;
/** 2^-46, or 128 roundoffs, relative to a body's coordinates. Posing its centre and projecting that take under 16. */
const POSITION_SLACK: f64 = 1.4210854715202004e-14;
/** The terms of a posed centre may cancel. With this much of them in the half sizes, SIZE_SLACK covers their rounding. */
const CENTRE_SHARE: f64 = POSITION_SLACK / SIZE_SLACK;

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

/** The magnitudes of the dot products of each lane of one vector with the other lane of another. @inline */
function crossDots(x: v128, y: v128, z: v128, otherX: v128, otherY: v128, otherZ: v128): v128 {
  return f64x2.abs(dot2(x, y, z, swapHalves(otherX), swapHalves(otherY), swapHalves(otherZ)));
}

/** The gaps along two columns, from the centres' offset and each OBB's reach, all times the column's length. @inline */
function gapsAlong(height: v128, own: v128, other: v128, squaredLength: v128): v128 {
  return f64x2.div(sub2(f64x2.abs(height), add2(own, other)), f64x2.sqrt(squaredLength));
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

  /** The AABB's longest side. */
  get size(): f64 {
    return maxAbs(this.maxX - this.minX, this.maxY - this.minY, this.maxZ - this.minZ);
  }

  /** `fit` must follow. */
  start(body: Body): BoxedBody {
    const shape = body.shape;
    this.body = body;
    this.hasObb = !changetype<Aabb>(shape).isUnbounded;
    this.localX = 0.5 * (shape.maxX + shape.minX);
    this.localY = 0.5 * (shape.maxY + shape.minY);
    this.localZ = 0.5 * (shape.maxZ + shape.minZ);
    this.halfX = 0.5 * (shape.maxX - shape.minX) + CENTRE_SHARE * abs(this.localX);
    this.halfY = 0.5 * (shape.maxY - shape.minY) + CENTRE_SHARE * abs(this.localY);
    this.halfZ = 0.5 * (shape.maxZ - shape.minZ) + CENTRE_SHARE * abs(this.localZ);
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
    const size = low2(add2(halfXy, halfZ)) + high2(halfXy);
    const slack = SIZE_SLACK * size + POSITION_SLACK * (abs(low2(centreXy)) + abs(high2(centreXy)) + abs(centreZ));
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
}

/** Two bodies, and what SAT on their OBBs has found. */
@unmanaged
export class BoxedPair {
  /** A lower bound on their distance. If it is negative, the lower it is, the more likely they intersect. */
  gap: f64;
  a: BoxedBody;
  b: BoxedBody;
  /** The column of either pose along which the gap is widest. */
  column: Vec3;

  /** That column as a unit direction, from B to A unless `isSwapped`. */
  takeAxis(isSwapped: bool): Vec3 {
    const column = this.column;
    const height = column.dotXyz(this.a.x - this.b.x, this.a.y - this.b.y, this.a.z - this.b.z);
    return take<Vec3>().setScaled(column, copysign<f64>(1 / sqrt(column.dot(column)), isSwapped ? -height : height));
  }
}

/**
 * SAT on the six columns of the two poses. Sets the column, and returns the widest gap of the OBBs, less their slack.
 * The gap along any direction is a lower bound, so shear does no harm.
 */
export function obbGap(pair: BoxedPair): f64 {
  const a = pair.a;
  const b = pair.b;
  const ofA = changetype<usize>(a.body.pose);
  const ofB = changetype<usize>(b.body.pose);
  // Columns 0, 1 and 2, with A's in the low lane and B's in the high one.
  const x0 = lowHalves(v128.load(ofA), v128.load(ofB));
  const y0 = highHalves(v128.load(ofA), v128.load(ofB));
  const z0 = lowHalves(v128.load(ofA, 16), v128.load(ofB, 16));
  const x1 = lowHalves(v128.load(ofA, 32), v128.load(ofB, 32));
  const y1 = highHalves(v128.load(ofA, 32), v128.load(ofB, 32));
  const z1 = lowHalves(v128.load(ofA, 48), v128.load(ofB, 48));
  const x2 = lowHalves(v128.load(ofA, 64), v128.load(ofB, 64));
  const y2 = highHalves(v128.load(ofA, 64), v128.load(ofB, 64));
  const z2 = lowHalves(v128.load(ofA, 80), v128.load(ofB, 80));
  // ownIJ has A's column I dotted with its column J, and then B's. crossIJ has A's I with B's J, and then B's I with A's J.
  const own00 = dot2(x0, y0, z0, x0, y0, z0);
  const own01 = f64x2.abs(dot2(x0, y0, z0, x1, y1, z1));
  const own02 = f64x2.abs(dot2(x0, y0, z0, x2, y2, z2));
  const own11 = dot2(x1, y1, z1, x1, y1, z1);
  const own12 = f64x2.abs(dot2(x1, y1, z1, x2, y2, z2));
  const own22 = dot2(x2, y2, z2, x2, y2, z2);
  const cross00 = crossDots(x0, y0, z0, x0, y0, z0);
  const cross01 = crossDots(x0, y0, z0, x1, y1, z1);
  const cross02 = crossDots(x0, y0, z0, x2, y2, z2);
  const cross11 = crossDots(x1, y1, z1, x1, y1, z1);
  const cross12 = crossDots(x1, y1, z1, x2, y2, z2);
  const cross22 = crossDots(x2, y2, z2, x2, y2, z2);
  const half0 = f64x2(a.halfX, b.halfX);
  const half1 = f64x2(a.halfY, b.halfY);
  const half2 = f64x2(a.halfZ, b.halfZ);
  const other0 = swapHalves(half0);
  const other1 = swapHalves(half1);
  const other2 = swapHalves(half2);
  const x = f64x2.splat(a.x - b.x);
  const y = f64x2.splat(a.y - b.y);
  const z = f64x2.splat(a.z - b.z);
  const gaps0 = gapsAlong(
    dot2(x, y, z, x0, y0, z0),
    dot2(own00, own01, own02, half0, half1, half2),
    dot2(cross00, cross01, cross02, other0, other1, other2),
    own00,
  );
  const gaps1 = gapsAlong(
    dot2(x, y, z, x1, y1, z1),
    dot2(own01, own11, own12, half0, half1, half2),
    dot2(swapHalves(cross01), cross11, cross12, other0, other1, other2),
    own11,
  );
  const gaps2 = gapsAlong(
    dot2(x, y, z, x2, y2, z2),
    dot2(own02, own12, own22, half0, half1, half2),
    dot2(swapHalves(cross02), swapHalves(cross12), cross22, other0, other1, other2),
    own22,
  );
  const widest = greatest2(max2(max2(gaps0, gaps1), gaps2));
  // Two bits for each column.
  const all = f64x2.splat(widest);
  const bits = i64x2.bitmask(f64x2.eq(gaps0, all)) | (i64x2.bitmask(f64x2.eq(gaps1, all)) << 2);
  const index = ctz(bits | (i64x2.bitmask(f64x2.eq(gaps2, all)) << 4));
  pair.column = changetype<Matrix>(select(ofB, ofA, (index & 1) !== 0)).column(index >> 1);
  return widest - (a.slack + b.slack);
}

// The contact manifold of two boxes: a SIMD form of `clipFacets` in manifold.ts, with the same points and
// feature codes (hashes of the corner or the two edges that a point comes from). Seen along the normal, each box's face
// is the square [-1, 1]² in its own (u, v), held in one vector.
// 1. Pick the face of each box that points most nearly at the other.
// 2. Clip each edge of A's face to B's square, in u and v at once, and add the corners of B that are inside A's face.
// 3. The depth is linear in (u, v). Keep the points whose depth is in range.
import { add2, dot2, high2, low2, max2, min2, mul2, sub2 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { greater, lesser, nextMod3 } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { ConvexDistance } from "./distance";
import { faceCornerCodes, hashCodes, MIN_COSINE } from "./facet";
import { ManifoldPoints } from "./manifold-points";
import { Piece, xyOf } from "./piece";

/** The coordinates of a face's corners, in their order round it, with the first again at the end. */
const SQUARE = memory.data<f64>([-1, -1, 1, -1, 1, 1, -1, 1, -1, -1], 16);

/** @inline */
function squareCorner(index: u32): v128 {
  return v128.load(SQUARE + index * sizeof<v128>());
}

/** Maps a face's point to the other's (u, v), given its face's `middle`, `first` and `second` there. @inline */
function mapUv(middle: v128, first: v128, second: v128, uv: v128): v128 {
  return add2(middle, add2(mul2(first, f64x2.splat(low2(uv))), mul2(second, f64x2.splat(high2(uv)))));
}

/** @inline */
function isWithin(uv: v128, limit: v128): bool {
  return i64x2.all_true(f64x2.le(f64x2.abs(uv), limit));
}

@unmanaged
class BoxFace {
  // What a unit step along each world axis adds to (u, v).
  x: v128;
  y: v128;
  z: v128;
  // The feature codes of the four corners, and of the edge that starts at each.
  cornerCodes: v128;
  edgeCodes: v128;
  middle: Vec3;
  /** The vectors from the middle to (u, v) = (1, 0) and to (0, 1). */
  first: Vec3;
  second: Vec3;
  /** Its dot product with an offset from the middle is the height above the face, along the pair's normal. */
  slope: Vec3;

  /** @inline */
  uvOf(offset: Vec3): v128 {
    return dot2(this.x, this.y, this.z, f64x2.splat(offset.x), f64x2.splat(offset.y), f64x2.splat(offset.z));
  }

  /** A bound on the change of u and v over a unit of length. @inline */
  get uvPerLength(): v128 {
    return add2(add2(f64x2.abs(this.x), f64x2.abs(this.y)), f64x2.abs(this.z));
  }

  /** @inline */
  cornerCode(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + index * sizeof<u32>(), offsetof<BoxFace>("cornerCodes"));
  }

  /** @inline */
  edgeCode(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + index * sizeof<u32>(), offsetof<BoxFace>("edgeCodes"));
  }

  /** Takes the face across `axis` towards the other box. `side` is 0 for A, 1 for B. Returns false if it is unfit. */
  set(piece: Piece, side: u32, axis: u32, normal: Vec3, scale: f64): bool {
    const pose = piece.pose;
    const e = pose.column(nextMod3(axis));
    const f = pose.column(nextMod3(nextMod3(axis)));
    const x = mul2(f64x2.splat(scale), f64x2(f.x, -e.x));
    const y = mul2(f64x2.splat(scale), f64x2(f.y, -e.y));
    const z = mul2(f64x2.splat(scale), f64x2(f.z, -e.z));
    const nx = low2(y) * high2(z) - low2(z) * high2(y);
    const ny = low2(z) * high2(x) - low2(x) * high2(z);
    const nz = low2(x) * high2(y) - low2(y) * high2(x);
    const area = normal.dotXyz(nx, ny, nz);
    // By Cramer's rule, an offset p = u e + v f + h n has (u, v) = (p·(f × n), p·(n × e)) / ((e × f)·n).
    const slopeXy = f64x2.div(f64x2(nx, ny), f64x2.splat(area));
    const quotients = f64x2.div(f64x2(nz, scale), f64x2.splat(area));
    const factor = f64x2.splat(high2(quotients));
    this.x = mul2(factor, sub2(mul2(y, f64x2.splat(normal.z)), mul2(z, f64x2.splat(normal.y))));
    this.y = mul2(factor, sub2(mul2(z, f64x2.splat(normal.x)), mul2(x, f64x2.splat(normal.z))));
    this.z = mul2(factor, sub2(mul2(x, f64x2.splat(normal.y)), mul2(y, f64x2.splat(normal.x))));
    this.slope = take<Vec3>().set(low2(slopeXy), high2(slopeXy), low2(quotients));
    const isTop = f64(2 * i32(side) - 1) * pose.column(axis).dot(normal) > 0;
    const sign = f64(2 * i32(isTop) - 1);
    this.middle = take<Vec3>().copy(pose.translation).addScaled(pose.column(axis), sign);
    this.first = e;
    this.second = f;
    const codes = faceCornerCodes(u32(isTop) << axis, axis, side);
    this.cornerCodes = codes;
    this.edgeCodes = hashCodes(i32x4.add(codes, v128.shuffle<u32>(codes, codes, 1, 2, 3, 0)));
    const squares = dot2(x, y, z, x, y, z);
    return area * area > MIN_COSINE * MIN_COSINE * low2(squares) * high2(squares) + f64.MIN_NORMAL_VALUE;
  }
}

/** The squared cosine between a unit `normal` and the normal of a face, of A in the low lane and B in the high. @inline */
function cosinesSquared(a: Matrix, b: Matrix, axis: u32, normal: Vec3, scale: v128): v128 {
  const e = nextMod3(axis);
  const f = nextMod3(e);
  const ex = mul2(scale, f64x2(a.at(0, e), b.at(0, e)));
  const ey = mul2(scale, f64x2(a.at(1, e), b.at(1, e)));
  const ez = mul2(scale, f64x2(a.at(2, e), b.at(2, e)));
  const fx = mul2(scale, f64x2(a.at(0, f), b.at(0, f)));
  const fy = mul2(scale, f64x2(a.at(1, f), b.at(1, f)));
  const fz = mul2(scale, f64x2(a.at(2, f), b.at(2, f)));
  const x = sub2(mul2(ey, fz), mul2(ez, fy));
  const y = sub2(mul2(ez, fx), mul2(ex, fz));
  const z = sub2(mul2(ex, fy), mul2(ey, fx));
  const along = dot2(f64x2.splat(normal.x), f64x2.splat(normal.y), f64x2.splat(normal.z), x, y, z);
  return f64x2.div(mul2(along, along), dot2(x, y, z, x, y, z));
}

/** Step 1. Returns false if either face is too steep or sheared. */
function pickFaces(pair: ConvexDistance, a: BoxFace, b: BoxFace): bool {
  const scale = f64x2.splat(pair.scale);
  const first = cosinesSquared(pair.a.pose, pair.b.pose, 0, pair.normal, scale);
  const second = cosinesSquared(pair.a.pose, pair.b.pose, 1, pair.normal, scale);
  const third = cosinesSquared(pair.a.pose, pair.b.pose, 2, pair.normal, scale);
  const isSecond = i64x2.bitmask(f64x2.gt(second, first));
  const isThird = i64x2.bitmask(f64x2.gt(third, f64x2.pmax(first, second)));
  return (
    a.set(pair.a, 0, select<u32>(2, isSecond & 1, isThird & 1), pair.normal, pair.scale) &&
    b.set(pair.b, 1, select<u32>(2, isSecond >> 1, isThird >> 1), pair.normal, pair.scale)
  );
}

/** A corner of the faces' intersection, in B's (u, v), with its feature code. */
@unmanaged
class ClipPoint {
  uv: v128;
  code: u32;
}
const POINT_BYTES: u32 = 32;
/** Two on each of A's edges, and B's corners. */
const MAX_POINTS: u32 = 12;

/** @inline */
function addPoint(end: usize, uv: v128, code: u32): usize {
  changetype<ClipPoint>(end).uv = uv;
  changetype<ClipPoint>(end).code = code;
  return end + POINT_BYTES;
}

/** The square's edge that a boundary point is on: 0 to 3 for v = -1, u = 1, v = 1 and u = -1. @inline */
function edgeAt(uv: v128, limit: v128): u32 {
  const excess = sub2(f64x2.abs(uv), limit);
  const signs = i64x2.bitmask(uv);
  return select<u32>(1 + 2 * (signs & 1), 2 - (signs & 2), low2(excess) > high2(excess));
}

/**
 * Step 2. Writes ClipPoints, and returns the address after the last. A corner of B must be inside A's face by the
 * length `slack`. B's square is grown by twice that, so an edge of A crosses it near any corner that the slack omits.
 */
function clipFaces(a: BoxFace, b: BoxFace, offset: Vec3, slack: f64, points: usize): usize {
  const limit = add2(f64x2.splat(1), mul2(f64x2.splat(2 * slack), b.uvPerLength));
  const inner = sub2(f64x2.splat(1), mul2(f64x2.splat(slack), a.uvPerLength));
  const middleA = b.uvOf(offset);
  const firstA = b.uvOf(a.first);
  const secondA = b.uvOf(a.second);
  const middleB = f64x2.neg(a.uvOf(offset));
  const firstB = a.uvOf(b.first);
  const secondB = a.uvOf(b.second);
  let end = points;
  for (let k: u32 = 0; k < 4; k++) {
    if (isWithin(mapUv(middleB, firstB, secondB, squareCorner(k)), inner))
      end = addPoint(end, squareCorner(k), b.cornerCode(k));
    const tail = mapUv(middleA, firstA, secondA, squareCorner(k));
    const head = mapUv(middleA, firstA, secondA, squareCorner(k + 1));
    // Both ends are beyond one side of the square.
    if (v128.any_true(f64x2.gt(max2(min2(tail, head), f64x2.neg(max2(tail, head))), limit))) continue;
    const delta = sub2(head, tail);
    // `limit` with the sign of `delta` (d xor |d| is the sign bit of d): the sides by which the edge leaves.
    const far = v128.or(limit, v128.xor(delta, f64x2.abs(delta)));
    const entries = f64x2.div(sub2(f64x2.neg(far), tail), delta);
    const exits = f64x2.div(sub2(far, tail), delta);
    // An edge along the square's boundary gives 0 / 0, and `greater` and `lesser` ignore that NaN.
    const entry = greater(greater(0, low2(entries)), high2(entries));
    const exit = lesser(lesser(1, low2(exits)), high2(exits));
    if (entry > exit) continue;
    const start = add2(tail, mul2(f64x2.splat(entry), delta));
    const stop = add2(tail, mul2(f64x2.splat(exit), delta));
    const edge = a.edgeCode(k);
    end = addPoint(end, start, isWithin(tail, limit) ? a.cornerCode(k) : edge + b.edgeCode(edgeAt(start, limit)));
    if (!isWithin(head, limit)) end = addPoint(end, stop, edge + b.edgeCode(edgeAt(stop, limit)));
  }
  return end;
}

/** Adds the points whose depth is from `minDepth` to `maxDepth`. Returns false if a face is too steep or sheared. */
export function clipBoxes(pair: ConvexDistance, minDepth: f64, maxDepth: f64, out: ManifoldPoints): bool {
  const mark = scratchMark();
  const normal = pair.normal;
  const a = take<BoxFace>();
  const b = take<BoxFace>();
  const hasFaces = pickFaces(pair, a, b);
  if (hasFaces) {
    const error = pair.roundingError;
    const offset = take<Vec3>().setDifference(a.middle, b.middle);
    const middleDepth = -a.slope.dot(offset);
    const points = takeBytes(MAX_POINTS * POINT_BYTES);
    const end = clipFaces(a, b, offset, error / 2, points);
    const slopes = f64x2(a.slope.dot(b.first), a.slope.dot(b.second));
    const middleXy = xyOf(b.middle);
    for (let at = points; at < end; at += POINT_BYTES) {
      const uv = min2(f64x2.splat(1), max2(f64x2.splat(-1), changetype<ClipPoint>(at).uv));
      const depth = middleDepth + low2(mul2(uv, slopes)) + high2(mul2(uv, slopes));
      if (depth < minDepth - error || depth > maxDepth) continue;
      const point = out.add(depth, changetype<ClipPoint>(at).code);
      const alongU = add2(middleXy, mul2(xyOf(b.first), f64x2.splat(low2(uv))));
      const onB = add2(alongU, mul2(xyOf(b.second), f64x2.splat(high2(uv))));
      v128.store(changetype<usize>(point), sub2(onB, mul2(xyOf(normal), f64x2.splat(depth))));
      point.z = b.middle.z + b.first.z * low2(uv) + b.second.z * high2(uv) - normal.z * depth;
    }
  }
  rewind(mark);
  return hasFaces;
}

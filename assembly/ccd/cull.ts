// Culls moving vertex-face and edge-edge pairs for solver.ts, four at a time in f32. The offsets between the points of
// two features are j + u e + v f: a triangle (u + v ≤ 1) or a parallelogram, whose vectors are linear in time, 0 to 1.
// A pair is culled only if that polygon surely stays further than a margin from the origin.
// 1. Scale each pair, so that its largest coordinate is 1.
// 2. Contact needs the cubic V = j·n, with n = e × f, to be within a band around 0 (cubic.ts). V stays near its chord,
//    so clip the step to the times at which the chord is near the band (Bézier clipping, by Sederberg and Nishita).
// 3. In the middle of that time, look along the polygon's motion, and find the side that the origin is furthest beyond.
// 4. Cull the pair if no time is left, or if the fixed plane along that side and the motion separates it at both ends
//    of that time.
// U is f32's unit roundoff, 2^-24.
import { abs4, add4, dot4, max4, min4, mul4, sub4 } from "../math/lanes";

/**
 * 256U, added to the margin. The caller's vectors may move a point by 9U on each axis, scaling by 3U, and a height
 * errs by 47U for each axis of its direction. That is 103U in all, and the margin's own roundings are under 40U.
 */
const GAP_SLACK: f32 = 1.52587890625e-5;
/** 768U, added to the band. The chord and its bounds err by 400U, the band by 200U, and solving for a time by 100U. */
const BAND_SLACK: f32 = 4.57763671875e-5;
/** The view is along the normal plus this much of the motion across the plane, so it is the normal if there is none. */
const MOTION_WEIGHT: f32 = 1e6;
/** Pairs beyond this size, or its inverse, are kept. It also covers the underflow of a squared length. */
const TINY: f32 = 1e-30;

/** How many pairs one call takes: as many as its result has bits. */
export const CULL_PAIRS: u32 = 32;
/** A vector of each of four pairs, as rows of x, y and z. */
export const ROWS_BYTES: u32 = 48;
export const FOUR_PAIRS_BYTES: u32 = 368;

/** A lane for each pair. The caller writes the vectors and `edgeEdge`. */
@unmanaged
export class FourPairs {
  // At time 0.
  jx: v128;
  jy: v128;
  jz: v128;
  ex: v128;
  ey: v128;
  ez: v128;
  fx: v128;
  fy: v128;
  fz: v128;
  // At time 1. `clip` replaces them by the rates of change.
  jx1: v128;
  jy1: v128;
  jz1: v128;
  ex1: v128;
  ey1: v128;
  ez1: v128;
  fx1: v128;
  fy1: v128;
  fz1: v128;
  /** A mask of the parallelograms. */
  edgeEdge: v128;
  scale: v128;
  /** The margin, scaled and with slack. */
  gap: v128;
  /** There is no contact outside these times. */
  early: v128;
  late: v128;
}

/** @inline */
function determinant(a: v128, b: v128, c: v128, d: v128): v128 {
  return sub4(mul4(a, b), mul4(c, d));
}

/** @inline */
function valueAt(start: v128, rate: v128, time: v128): v128 {
  return add4(start, mul4(rate, time));
}

/** The largest coordinate of one vector. As integers, absolute values keep their order, and NaN is largest. @inline */
function sizeOf(rows: usize): v128 {
  return i32x4.max_s(i32x4.max_s(abs4(v128.load(rows)), abs4(v128.load(rows, 16))), abs4(v128.load(rows, 32)));
}

/** @inline */
function sizeOfThree(rows: usize): v128 {
  return i32x4.max_s(i32x4.max_s(sizeOf(rows), sizeOf(rows + ROWS_BYTES)), sizeOf(rows + 2 * ROWS_BYTES));
}

/** The least height of the polygon's corners, from those of j, e and f. @inline */
function lowest(j: v128, e: v128, f: v128, edgeEdge: v128): v128 {
  return add4(j, min4(min4(e, f), min4(f32x4.splat(0), v128.and(edgeEdge, add4(e, f)))));
}

/** Step 1. @inline */
function findScale(pairs: FourPairs, margin: f32): void {
  const rows = changetype<usize>(pairs);
  const size = i32x4.max_s(sizeOfThree(rows), sizeOfThree(rows + 3 * ROWS_BYTES));
  const scale = f32x4.div(f32x4.splat(1), size);
  // A scale of 0 leaves only zeros and NaN, and so culls nothing.
  pairs.scale = v128.and(scale, v128.and(f32x4.gt(size, f32x4.splat(TINY)), f32x4.gt(scale, f32x4.splat(TINY))));
  pairs.gap = valueAt(f32x4.splat(GAP_SLACK), f32x4.splat(margin), scale);
}

/** Step 2. With ' for a rate of change, n(t) is its chord less t(1 - t) q, where q = e' × f'. @inline */
function clip(pairs: FourPairs): void {
  const zero = f32x4.splat(0);
  const scale = pairs.scale;
  const ex = mul4(scale, pairs.ex);
  const ey = mul4(scale, pairs.ey);
  const ez = mul4(scale, pairs.ez);
  const fx = mul4(scale, pairs.fx);
  const fy = mul4(scale, pairs.fy);
  const fz = mul4(scale, pairs.fz);
  const ex1 = mul4(scale, pairs.ex1);
  const ey1 = mul4(scale, pairs.ey1);
  const ez1 = mul4(scale, pairs.ez1);
  const fx1 = mul4(scale, pairs.fx1);
  const fy1 = mul4(scale, pairs.fy1);
  const fz1 = mul4(scale, pairs.fz1);
  const nx1 = determinant(ey1, fz1, ez1, fy1);
  const ny1 = determinant(ez1, fx1, ex1, fz1);
  const nz1 = determinant(ex1, fy1, ey1, fx1);
  const exRate = sub4(ex1, ex);
  const eyRate = sub4(ey1, ey);
  const ezRate = sub4(ez1, ez);
  const fxRate = sub4(fx1, fx);
  const fyRate = sub4(fy1, fy);
  const fzRate = sub4(fz1, fz);
  const nx = determinant(ey, fz, ez, fy);
  const ny = determinant(ez, fx, ex, fz);
  const nz = determinant(ex, fy, ey, fx);
  const longerSquared = max4(dot4(nx, ny, nz, nx, ny, nz), dot4(nx1, ny1, nz1, nx1, ny1, nz1));
  const jx = mul4(scale, pairs.jx);
  const jy = mul4(scale, pairs.jy);
  const jz = mul4(scale, pairs.jz);
  const jxRate = sub4(mul4(scale, pairs.jx1), jx);
  const jyRate = sub4(mul4(scale, pairs.jy1), jy);
  const jzRate = sub4(mul4(scale, pairs.jz1), jz);
  const start = dot4(jx, jy, jz, nx, ny, nz);
  const lateRate = dot4(jxRate, jyRate, jzRate, nx1, ny1, nz1);
  const slope = sub4(add4(dot4(jx, jy, jz, nx1, ny1, nz1), lateRate), start);
  // V is its chord less t(1 - t) g, where g = j'·(n1 - n0) + j·q is linear in time, and t(1 - t) is at most 1/4.
  const shared = sub4(lateRate, dot4(jxRate, jyRate, jzRate, nx, ny, nz));
  const qx = determinant(eyRate, fzRate, ezRate, fyRate);
  const qy = determinant(ezRate, fxRate, exRate, fzRate);
  const qz = determinant(exRate, fyRate, eyRate, fxRate);
  const g0 = add4(shared, dot4(jx, jy, jz, qx, qy, qz));
  const g1 = add4(g0, dot4(jxRate, jyRate, jzRate, qx, qy, qz));
  const quarter = f32x4.splat(0.25);
  const longestNormal = valueAt(f32x4.sqrt(longerSquared), f32x4.sqrt(dot4(qx, qy, qz, qx, qy, qz)), quarter);
  const band = valueAt(f32x4.splat(BAND_SLACK), pairs.gap, longestNormal);
  const one = f32x4.div(sub4(sub4(mul4(quarter, min4(zero, min4(g0, g1))), start), band), slope);
  const other = f32x4.div(add4(sub4(mul4(quarter, max4(zero, max4(g0, g1))), start), band), slope);
  // An infinite margin can give NaN, which leaves the whole step.
  pairs.early = max4(zero, min4(one, other));
  pairs.late = min4(f32x4.splat(1), max4(one, other));
  pairs.jx1 = jxRate;
  pairs.jy1 = jyRate;
  pairs.jz1 = jzRate;
  pairs.ex1 = exRate;
  pairs.ey1 = eyRate;
  pairs.ez1 = ezRate;
  pairs.fx1 = fxRate;
  pairs.fy1 = fyRate;
  pairs.fz1 = fzRate;
  pairs.jx = jx;
  pairs.jy = jy;
  pairs.jz = jz;
  pairs.ex = ex;
  pairs.ey = ey;
  pairs.ez = ez;
  pairs.fx = fx;
  pairs.fy = fy;
  pairs.fz = fz;
}

/** Steps 3 and 4. Returns a bit for each pair that is kept. @inline */
function testSide(pairs: FourPairs): u32 {
  const early = pairs.early;
  const late = pairs.late;
  const edgeEdge = pairs.edgeEdge;
  // Rounding does no harm here, since any direction gives a valid proof.
  const half = f32x4.splat(0.5);
  const middle = mul4(half, add4(early, late));
  const px = valueAt(pairs.jx, pairs.jx1, middle);
  const py = valueAt(pairs.jy, pairs.jy1, middle);
  const pz = valueAt(pairs.jz, pairs.jz1, middle);
  const ax = valueAt(pairs.ex, pairs.ex1, middle);
  const ay = valueAt(pairs.ey, pairs.ey1, middle);
  const az = valueAt(pairs.ez, pairs.ez1, middle);
  const bx = valueAt(pairs.fx, pairs.fx1, middle);
  const by = valueAt(pairs.fy, pairs.fy1, middle);
  const bz = valueAt(pairs.fz, pairs.fz1, middle);
  const normalX = determinant(ay, bz, az, by);
  const normalY = determinant(az, bx, ax, bz);
  const normalZ = determinant(ax, by, ay, bx);
  const mx = valueAt(pairs.jx1, add4(pairs.ex1, pairs.fx1), half);
  const my = valueAt(pairs.jy1, add4(pairs.ey1, pairs.fy1), half);
  const mz = valueAt(pairs.jz1, add4(pairs.ez1, pairs.fz1), half);
  const rise = mul4(f32x4.splat(MOTION_WEIGHT), dot4(normalX, normalY, normalZ, mx, my, mz));
  const viewX = valueAt(normalX, mx, rise);
  const viewY = valueAt(normalY, my, rise);
  const viewZ = valueAt(normalZ, mz, rise);
  // In that view: the gradients of u and v, and how far the origin's u and v are out of range, all times `area`.
  const ux = determinant(by, viewZ, bz, viewY);
  const uy = determinant(bz, viewX, bx, viewZ);
  const uz = determinant(bx, viewY, by, viewX);
  const vx = determinant(viewY, az, viewZ, ay);
  const vy = determinant(viewZ, ax, viewX, az);
  const vz = determinant(viewX, ay, viewY, ax);
  const area = dot4(ux, uy, uz, ax, ay, az);
  const belowU = dot4(ux, uy, uz, px, py, pz);
  const belowV = dot4(vx, vy, vz, px, py, pz);
  const aboveU = f32x4.neg(add4(belowU, area));
  const aboveV = f32x4.neg(add4(belowV, area));
  const beyondU = max4(belowU, v128.bitselect(aboveU, sub4(aboveU, belowV), edgeEdge));
  const beyondV = max4(belowV, v128.bitselect(aboveV, sub4(aboveU, belowV), edgeEdge));
  // Beyond a triangle's third side the two are equal, and both gradients count.
  const usesU = f32x4.ge(beyondU, beyondV);
  const usesV = f32x4.ge(beyondV, beyondU);
  const flip = v128.and(f32x4.splat(-0.0), f32x4.gt(max4(beyondU, beyondV), max4(belowU, belowV)));
  const x = v128.xor(flip, add4(v128.and(usesU, ux), v128.and(usesV, vx)));
  const y = v128.xor(flip, add4(v128.and(usesU, uy), v128.and(usesV, vy)));
  const z = v128.xor(flip, add4(v128.and(usesU, uz), v128.and(usesV, vz)));

  // Step 4.
  const j = dot4(x, y, z, pairs.jx, pairs.jy, pairs.jz);
  const e = dot4(x, y, z, pairs.ex, pairs.ey, pairs.ez);
  const f = dot4(x, y, z, pairs.fx, pairs.fy, pairs.fz);
  const jRate = dot4(x, y, z, pairs.jx1, pairs.jy1, pairs.jz1);
  const eRate = dot4(x, y, z, pairs.ex1, pairs.ey1, pairs.ez1);
  const fRate = dot4(x, y, z, pairs.fx1, pairs.fy1, pairs.fz1);
  const first = lowest(valueAt(j, jRate, early), valueAt(e, eRate, early), valueAt(f, fRate, early), edgeEdge);
  const last = lowest(valueAt(j, jRate, late), valueAt(e, eRate, late), valueAt(f, fRate, late), edgeEdge);
  const limit = mul4(pairs.gap, f32x4.sqrt(add4(dot4(x, y, z, x, y, z), f32x4.splat(TINY))));
  const misses = v128.or(f32x4.gt(early, late), f32x4.gt(min4(first, last), limit));
  return i32x4.bitmask(misses) ^ 15;
}

/**
 * A bit for each pair that may come within `margin`, of the FourPairs from `first` to `end`. Each step ends in a long
 * chain of dependent instructions, which the next four pairs can overlap only if the step has a loop of its own.
 */
export function cullPairs(first: usize, end: usize, margin: f32): u32 {
  let kept: u32 = 0;
  for (let at = first; at < end; at += FOUR_PAIRS_BYTES) findScale(changetype<FourPairs>(at), margin);
  for (let at = first; at < end; at += FOUR_PAIRS_BYTES) clip(changetype<FourPairs>(at));
  for (let at = end; at > first; at -= FOUR_PAIRS_BYTES)
    kept = (kept << 4) | testSide(changetype<FourPairs>(at - FOUR_PAIRS_BYTES));
  return kept;
}

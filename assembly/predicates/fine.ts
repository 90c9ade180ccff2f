// Signs for points that lie in a plane but for their rounding, as those of a turned face do. The f64 filter fails on all
// of them, so a second one carries each result's rounding error along (Dekker, 1971). Only what is left goes to big integers.
import { nextAxis, ROUNDOFF } from "../math/scalar";
import { Vec3, vector } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { exactOffset, exactPoint, orient3d, Plane, UNDERFLOW_ERROR } from "./orientation";

/** 2^27 + 1, which cuts an f64 into halves whose products are exact. */
const SPLITTER: f64 = 134217729;
/** Of the permanent. The tails come to under 10u of it, and a term of theirs passes through fewer than 20 roundings. */
const FINE_ERROR: f64 = 256 * ROUNDOFF * ROUNDOFF;

/** What the last `sum` or `product` left out of its result. */
let tail: f64 = 0;

function sum(a: f64, b: f64): f64 {
  const rounded = a + b;
  const roundedB = rounded - a;
  tail = a - (rounded - roundedB) + (b - roundedB);
  return rounded;
}

function upperHalf(value: f64): f64 {
  const spread = SPLITTER * value;
  return spread - (spread - value);
}

/** (a + aTail) (to - from). */
function product(a: f64, aTail: f64, to: f64, from: f64): f64 {
  const b = sum(to, -from);
  const rounded = a * b;
  const aUpper = upperHalf(a);
  const bUpper = upperHalf(b);
  const lost = aUpper * bUpper - rounded + aUpper * (b - bUpper) + (a - aUpper) * bUpper + (a - aUpper) * (b - bUpper);
  tail = lost + (a * tail + aTail * b);
  return rounded;
}

/** (b - a) on axis u, times (c - a) on axis v. */
function areaTerm(a: Vec3, b: Vec3, c: Vec3, u: u32, v: u32): f64 {
  const side = sum(b.at(u), -a.at(u));
  return product(side, tail, c.at(v), a.at(v));
}

function fineVolume(a: Vec3, b: Vec3, c: Vec3, d: Vec3): f64 {
  let volume: f64 = 0;
  let tails: f64 = 0;
  let permanent: f64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const u = nextAxis(axis);
    const forward = areaTerm(a, b, c, u, nextAxis(u));
    let areaTail = tail;
    const backward = areaTerm(a, b, c, nextAxis(u), u);
    areaTail -= tail;
    const area = sum(forward, -backward);
    const term = product(area, areaTail + tail, d.at(axis), a.at(axis));
    tails += tail;
    volume = sum(volume, term);
    tails += tail;
    permanent += (abs(forward) + abs(backward)) * abs(d.at(axis) - a.at(axis));
  }
  volume += tails;
  return abs(volume) > FINE_ERROR * permanent + UNDERFLOW_ERROR ? volume : UNDERFLOW_ERROR * orient3d(a, b, c, d);
}

/** About six times the volume of abcd, with the exact sign of `orient3d`. `plane` is that through a, b and c. @inline */
export function signedVolume(plane: Plane, a: Vec3, b: Vec3, c: Vec3, d: Vec3): f64 {
  const x = d.x - a.x;
  const y = d.y - a.y;
  const z = d.z - a.z;
  const volume = plane.volume(x, y, z);
  return abs(volume) > plane.volumeError(x, y, z) ? volume : fineVolume(a, b, c, d);
}

/** Whether `to` is strictly further along a direction than `from`. It is exact. */
export function isFurther(to: Vec3, from: Vec3, x: f64, y: f64, z: f64): bool {
  let rise: f64 = 0;
  let tails: f64 = 0;
  let permanent: f64 = 0;
  let isLevel = true;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const along = axis === 0 ? x : axis === 1 ? y : z;
    if (along === 0 || to.at(axis) === from.at(axis)) continue;
    const term = product(along, 0, to.at(axis), from.at(axis));
    tails += tail;
    rise = sum(rise, term);
    tails += tail;
    permanent += abs(term);
    isLevel = false;
  }
  rise += tails;
  if (isLevel || !(abs(rise) <= FINE_ERROR * permanent + UNDERFLOW_ERROR)) return rise > 0;
  const mark = scratchMark();
  const sign = exactOffset(from, to).dot(exactPoint(vector(x, y, z))).sign;
  rewind(mark);
  return sign > 0;
}

// The solid angle of a triangle, by Van Oosterom and Strackee (1983): with offsets a, b and c from the point to the
// corners, tan(Ω / 2) = a·(b × c) / (|a||b||c| + (a·b)|c| + (b·c)|a| + (c·a)|b|).
import { unitScale } from "../math/scalar";
import { cross, minus, nextCorner, reachFrom, Triangle, takeCentred, Vec3, vector } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { Exact, ExactVector, exact, ratio } from "../predicates/exact";
import { exactNormal, exactOffset, orient3d } from "../predicates/orientation";
import { liesOnTriangle } from "./point-triangle";

/** For a triangle scaled to about 1, both terms err by under 100u. Below this, that could turn the angle by 1e-5. */
const CANCELLATION: f64 = 1e-9;

function rounded(value: ExactVector, unit: Exact): Vec3 {
  return vector(ratio(value.x, unit), ratio(value.y, unit), ratio(value.z, unit));
}

/**
 * For a point next to the triangle's plane, and maybe to its rim. The triangle is three, each with one of its edges and
 * a corner at the point's foot. With the unit normal n as that corner's direction, and p and q as the edge's ends,
 * the terms are n·(p × q) and |p||q| + p·q + (n·p)(|p| + |q|). Given p × q exactly, neither cancels.
 */
function angleByEdges(point: Vec3, triangle: Triangle, seen: Triangle, scale: f64): f64 {
  const side = orient3d(triangle.a, triangle.b, triangle.c, point);
  if (side === 0) return liesOnTriangle(point, triangle) ? NaN : 0;
  const length = exact(1 / scale);
  const area = length.times(length);
  const exactFace = exactNormal(triangle.a, triangle.b, triangle.c);
  const normal = rounded(exactFace, area);
  const height = abs(ratio(exactFace.dot(exactOffset(point, triangle.a)), area.times(length))) / normal.length();
  normal.normalize();
  let angle: f64 = 0;
  for (let tail: u32 = 0; tail < 3; tail++) {
    const p = seen.corner(tail);
    const q = seen.corner(nextCorner(tail));
    const moment = rounded(exactNormal(point, triangle.corner(tail), triangle.corner(nextCorner(tail))), area);
    const product = p.length() * q.length();
    const closeness = p.dot(q) < 0 ? moment.dot(moment) / (product - p.dot(q)) : product + p.dot(q);
    angle += Math.atan2(normal.dot(moment), closeness + height * (p.length() + q.length()));
  }
  return -2 * f64(side) * angle;
}

/** It is positive behind the triangle, and NaN on it. */
export function solidAngle(point: Vec3, triangle: Triangle): f64 {
  const mark = scratchMark();
  const scale = unitScale(reachFrom(point, triangle));
  const seen = takeCentred(point, triangle, scale);
  const a = seen.a;
  const b = seen.b;
  const c = seen.c;
  const volume = a.dot(cross(minus(b, a), minus(c, a)));
  const lengthA = sqrt(a.dot(a));
  const lengthB = sqrt(b.dot(b));
  const lengthC = sqrt(c.dot(c));
  const base = lengthA * (lengthB * lengthC + b.dot(c)) + lengthB * a.dot(c) + lengthC * a.dot(b);
  const isClear = abs(volume) > CANCELLATION || base > CANCELLATION;
  const angle = isClear ? 2 * Math.atan2(volume, base) : angleByEdges(point, triangle, seen, scale);
  rewind(mark);
  return angle;
}

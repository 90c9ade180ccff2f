// Two triangles of one mesh, which may share a vertex or an edge without crossing. Every answer is exact.
import { ROUNDOFF } from "../math/scalar";
import { minus, nextCorner, plus, Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { orient2d, orient3d, UNDERFLOW_ERROR } from "../predicates/orientation";
import { NO_AXIS, shadowAxis } from "./flat";
import { APART, Meeting, meetTriangle } from "./segment-triangle";
import { hasCorner, trianglesMeet } from "./triangle-triangle";

/** A difference, a product, two additions, and one for the bound. */
const HEIGHT_ERROR: f64 = 5 * ROUNDOFF;

/** A bit for each corner of `triangle` that `other` has too. */
function sharedCorners(triangle: Triangle, other: Triangle): u32 {
  const first = u32(hasCorner(other, triangle.a));
  return first | (u32(hasCorner(other, triangle.b)) << 1) | (u32(hasCorner(other, triangle.c)) << 2);
}

function isSurelyAhead(offset: Vec3, direction: Vec3): bool {
  const permanent = abs(offset.x * direction.x) + abs(offset.y * direction.y) + abs(offset.z * direction.z);
  return offset.dot(direction) > HEIGHT_ERROR * permanent + UNDERFLOW_ERROR;
}

/** A quick proof for triangles that point away from each other: a plane through their common corner parts them. */
function pointApart(corner: Vec3, p: Vec3, q: Vec3, r: Vec3, s: Vec3): bool {
  const toP = minus(p, corner);
  const toQ = minus(q, corner);
  const fromR = minus(corner, r);
  const fromS = minus(corner, s);
  const across = plus(plus(toP, toQ), plus(fromR, fromS));
  return (
    isSurelyAhead(toP, across) &&
    isSurelyAhead(toQ, across) &&
    isSurelyAhead(fromR, across) &&
    isSurelyAhead(fromS, across)
  );
}

/** What they have in common beyond the corner reaches the far edge of one of them. */
function meetBeyondCorner(a: Triangle, cornerA: u32, b: Triangle, cornerB: u32): bool {
  const mark = scratchMark();
  const p = a.corner(nextCorner(cornerA));
  const q = a.corner(nextCorner(nextCorner(cornerA)));
  const r = b.corner(nextCorner(cornerB));
  const s = b.corner(nextCorner(nextCorner(cornerB)));
  const meeting = take<Meeting>();
  const meet =
    !pointApart(a.corner(cornerA), p, q, r, s) &&
    (meetTriangle(p, q, b, meeting) !== APART || meetTriangle(r, s, a, meeting) !== APART);
  rewind(mark);
  return meet;
}

/** Triangles with a common edge have more in common only if they lie in one plane, on the same side of that edge. */
function foldOver(a: Triangle, apexA: u32, apexB: Vec3, axis: u32): bool {
  const p = a.corner(nextCorner(apexA));
  const q = a.corner(nextCorner(nextCorner(apexA)));
  return orient2d(p, q, apexB, axis) === orient2d(p, q, a.corner(apexA), axis) && orient3d(a.a, a.b, a.c, apexB) === 0;
}

/** Whether two triangles have a common point beyond the vertex or edge that they share. One without area has none. */
export function neighboursCross(a: Triangle, b: Triangle): bool {
  const axis = shadowAxis(a);
  if (axis === NO_AXIS || shadowAxis(b) === NO_AXIS) return false;
  const sharedA = sharedCorners(a, b);
  if (sharedA === 0) return trianglesMeet(a, b);
  const sharedB = sharedCorners(b, a);
  if (popcnt(sharedA) === 1) return meetBeyondCorner(a, ctz(sharedA), b, ctz(sharedB));
  return popcnt(sharedA) === 3 || foldOver(a, ctz(~sharedA), b.corner(ctz(~sharedB)), axis);
}

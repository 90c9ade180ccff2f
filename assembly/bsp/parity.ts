// Exact parity, carried from one point to another. Every point counts as moved by (ε, ε², ε³), so none lies on a
// triangle and no path meets an edge. That changes nothing for a point off the surface.
import { greater, lesser } from "../math/scalar";
import { Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { exactOffset, orient2d, orient3d, Plane } from "../predicates/orientation";

/** Whether the boxes round a segment and a triangle are apart on one axis. @inline */
function apartOn(from: Vec3, to: Vec3, triangle: Triangle, axis: u32): bool {
  const a = triangle.a.at(axis);
  const b = triangle.b.at(axis);
  const c = triangle.c.at(axis);
  const start = from.at(axis);
  const end = to.at(axis);
  return greater(start, end) < lesser(lesser(a, b), c) || lesser(start, end) > greater(greater(a, b), c);
}

/** @inline */
export function boxesApart(from: Vec3, to: Vec3, triangle: Triangle): bool {
  return apartOn(from, to, triangle, 0) || apartOn(from, to, triangle, 1) || apartOn(from, to, triangle, 2);
}

/** The side to which the move takes a point in the triangle's plane. It is 0 only if the triangle has no area. */
function sideOfMove(triangle: Triangle): i32 {
  let side = 0;
  for (let axis: u32 = 0; axis < 3 && side === 0; axis++) side = orient2d(triangle.a, triangle.b, triangle.c, axis);
  return side;
}

function crossesPlane(from: Vec3, to: Vec3, triangle: Triangle): bool {
  const mark = scratchMark();
  const plane = take<Plane>().through(triangle.a, triangle.b, triangle.c);
  const start = plane.sideOf(triangle.a, triangle.b, triangle.c, from);
  const end = plane.sideOf(triangle.a, triangle.b, triangle.c, to);
  rewind(mark);
  if (start === end) return false;
  return start * end < 0 || start + end !== sideOfMove(triangle);
}

/** The side of an edge on which a path passes. A move by m adds m · (path × edge) to the volume. */
function sideOfEdge(from: Vec3, to: Vec3, tail: Vec3, head: Vec3): i32 {
  const side = orient3d(from, to, tail, head);
  if (side !== 0) return side;
  const mark = scratchMark();
  const gain = exactOffset(from, to).cross(exactOffset(tail, head));
  const sign = gain.x.sign !== 0 ? gain.x.sign : gain.y.sign !== 0 ? gain.y.sign : gain.z.sign;
  rewind(mark);
  return sign;
}

/** 1 if the path between two points crosses the triangle, and otherwise 0. */
export function crossings(from: Vec3, to: Vec3, triangle: Triangle): u32 {
  if (boxesApart(from, to, triangle) || !crossesPlane(from, to, triangle)) return 0;
  const side = sideOfEdge(from, to, triangle.a, triangle.b);
  if (side !== sideOfEdge(from, to, triangle.b, triangle.c)) return 0;
  return u32(side === sideOfEdge(from, to, triangle.c, triangle.a));
}

// The rule "side": a point is inside if it is behind the nearest face, edge or vertex of a mesh. An edge or a vertex
// faces along its angle-weighted pseudonormal: the sum of its triangles' unit normals, each times the angle that the
// triangle has there. Those triangles are found by their distance from the nearest point, and not by adjacency, so
// cracks and T-junctions do no harm and no data has to be derived.

import { MAPPING_ERROR, MeshInstance } from "../bvh/mesh-instance";
import { asMesh } from "../bvh/sources/mesh";
import { lesser, nextMod3 } from "../math/scalar";
import { cross, distanceToSegment, minus, Triangle, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { orient3d, unitNormal } from "../predicates/orientation";
import { NearestPoint, nearestOnTriangle, ON_FACE } from "../primitives/point-triangle";
import { takeElementCursor } from "./element-cursor";
import { NearestSearch } from "./nearest";
import { roundingOf } from "./solidity";

/** The angle that a triangle fills round a point, which is on it to within `reach`. */
function angleAt(point: Vec3, triangle: Triangle, reach: f64): f64 {
  let angle = 2 * Math.PI;
  for (let k: u32 = 0; k < 3; k++) {
    const corner = triangle.corner(k);
    if (minus(corner, point).length() <= reach) {
      const toNext = minus(triangle.corner(nextMod3(k)), corner).toUnit();
      const toLast = minus(triangle.corner(nextMod3(nextMod3(k))), corner).toUnit();
      return Math.atan2(cross(toNext, toLast).length(), toNext.dot(toLast));
    }
    if (distanceToSegment(point, corner, triangle.corner(nextMod3(k))) <= reach) angle = Math.PI;
  }
  return angle;
}

/** The sum over the triangles within `reach` of a point. One that is no wider than that has no reliable normal. */
function pseudonormal(instance: MeshInstance, point: Vec3, reach: f64): Vec3 {
  const sum = vector(0, 0, 0);
  const normal = take<Vec3>();
  const triangle = take<Triangle>();
  const nearest = take<NearestPoint>();
  const cursor = takeElementCursor(instance).aroundPoint(point, reach);
  for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
    instance.loadTriangle(cursor.element, triangle);
    nearestOnTriangle(point, triangle, nearest);
    if (nearest.distance > reach || isSliver(triangle, reach) || !unitNormal(triangle, normal)) continue;
    sum.addScaled(normal, angleAt(point, triangle, reach));
  }
  return sum;
}

function isSliver(triangle: Triangle, width: f64): bool {
  for (let k: u32 = 0; k < 3; k++) {
    const next = nextMod3(k);
    if (distanceToSegment(triangle.corner(k), triangle.corner(next), triangle.corner(nextMod3(next))) <= width)
      return true;
  }
  return false;
}

/** A point on the surface is inside. */
export function isBehind(search: NearestSearch, point: Vec3): bool {
  if (!search.run(point, Infinity)) return false;
  if (search.distance === 0) return true;
  const mark = scratchMark();
  const instance = search.bounds.instance;
  const face = search.corners;
  // What agrees to rounding is one feature, unless the point is so near that it tells the two apart.
  const crack = roundingOf(asMesh(instance.shape)) * instance.pose.coordinateBound(1, 1, 1);
  const reach = lesser(crack, search.distance / 1024) + MAPPING_ERROR * instance.coordinateBound;
  let height = f64(orient3d(face.a, face.b, face.c, point));
  if (search.nearest.edge !== ON_FACE || isSliver(face, reach)) {
    const nearest = search.nearest.pointOn(face);
    const normal = pseudonormal(instance, nearest, reach);
    if (normal.normalize()) height = normal.dot(minus(point, nearest));
  }
  rewind(mark);
  return instance.isMirrored ? height > 0 : height < 0;
}

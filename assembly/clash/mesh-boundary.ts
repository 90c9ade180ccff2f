// The boundary of a mesh's solid, which is what a clash measures to. It lacks the faces that are buried in a union of
// shells (mesh/exposed.ts), and it has the caps that span holes (mesh/holes.ts). For most meshes it is their triangles.
import { MeshInstance, takeMeshInstanceOn } from "../bvh/mesh-instance";
import { asMesh, Mesh } from "../bvh/sources/mesh";
import { maxAbsDiff, plusScaled, Triangle, Vec3 } from "../math/vector";
import { SOLID_BY_WINDING } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeNearestSearch } from "../mesh/nearest";
import { encloses } from "../mesh/parity";
import { SKEW_DIRECTIONS, takeSkewRay } from "../mesh/skew-ray";
import { roundingOf, solidityOf } from "../mesh/solidity";
import { unitNormal } from "../predicates/orientation";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { INTERIOR, intersectRayTriangle, TriangleHit } from "../primitives/ray-triangle";
import { trianglesIntersect } from "../primitives/triangle-triangle";
import { posedSize } from "../shape/shape";

/** Whether the rule "auto" found a solid and had nothing to mend. Such a mesh is closed. */
export function isSolidAsGiven(mesh: Mesh): bool {
  return mesh.isSolid && solidityOf(mesh).kind !== SOLID_BY_WINDING && solidityOf(mesh).gap === 0;
}

/** The triangles that are not buried, at the same pose. */
export function takeExposed(instance: MeshInstance): MeshInstance {
  const exposed = asMesh(instance.shape).exposed;
  return exposed ? takeMeshInstanceOn(changetype<Mesh>(exposed), instance.pose, instance.pose) : instance;
}

/** How far apart two shells may be and still be flush, in the world. */
function flushGapOf(instance: MeshInstance): f64 {
  const mesh = asMesh(instance.shape);
  return (roundingOf(mesh) / maxAbsDiff(mesh.max, mesh.min)) * posedSize(mesh, instance.pose);
}

/**
 * As `encloses`, but a solid with holes ends exactly at its caps. Its winding number is only near a half there, so the
 * crossings of a ray are counted instead, with the triangles and with the caps.
 */
export function isWithinBoundary(instance: MeshInstance, point: Vec3): bool {
  if (capCountOf(instance) === 0) return encloses(instance, point);
  const mark = scratchMark();
  const ray = takeSkewRay(instance);
  const cap = take<Triangle>();
  const hit = take<TriangleHit>();
  let winding = 0;
  for (let attempt: u32 = 0; attempt === 0 || (ray.isDoubtful && attempt < SKEW_DIRECTIONS); attempt++) {
    winding = 0;
    for (ray.start(point, attempt); ray.next(); ) winding += ray.crossing;
    for (let index: u32 = 0; index < capCountOf(instance); index++) {
      if (!intersectRayTriangle(ray.ray.line, loadCap(instance, index, cap), hit)) continue;
      winding += hit.isFrontFace === instance.isMirrored ? 1 : -1;
      if (hit.cornerMask !== INTERIOR) ray.isDoubtful = true;
    }
  }
  rewind(mark);
  return winding !== 0 || ray.startsOnSurface;
}

/** Whether a point, `distance` from the boundary, is in the solid. That includes the crack between flush shells. */
export function isInSolid(instance: MeshInstance, point: Vec3, distance: f64): bool {
  if (isWithinBoundary(instance, point)) return true;
  if (!asMesh(instance.shape).exposed) return false;
  const gap = flushGapOf(instance);
  return distance > 2 * gap && takeNearestSearch(instance).run(point, gap);
}

export function capCountOf(instance: MeshInstance): u32 {
  return solidityOf(instance.shape).capCount;
}

/** In the world. */
export function loadCap(instance: MeshInstance, index: u32, out: Triangle): Triangle {
  const mesh = asMesh(instance.shape);
  mesh.loadTriangle(changetype<usize>(solidityOf(mesh).caps) + 3 * index * sizeof<u32>(), out);
  for (let k: u32 = 0; k < 3; k++) instance.pose.transformPoint(out.corner(k));
  return out;
}

/** Whether a cap has the solid on both sides of its centre, as at the foot of a column that is set in another shell. */
export function isBuriedCap(instance: MeshInstance, cap: Triangle): bool {
  const mark = scratchMark();
  const normal = take<Vec3>();
  const centre = cap.pointAt(1.0 / 3, 1.0 / 3);
  const gap = flushGapOf(instance);
  const isBuried =
    solidityOf(instance.shape).shellCount > 1 &&
    unitNormal(cap, normal) &&
    isWithinBoundary(instance, plusScaled(centre, normal, gap)) &&
    isWithinBoundary(instance, plusScaled(centre, normal, -gap));
  rewind(mark);
  return isBuried;
}

/** If a cap is nearer than `distance`, writes it and its nearest point. Returns the lesser distance. */
export function findNearerCap(instance: MeshInstance, point: Vec3, distance: f64, out: Triangle, nearest: Vec3): f64 {
  const cap = take<Triangle>();
  const found = take<NearestPoint>();
  let least = distance;
  for (let index: u32 = 0, mark = scratchMark(); index < capCountOf(instance); index++, rewind(mark)) {
    nearestOnTriangle(point, loadCap(instance, index, cap), found);
    if (!(found.distance < least) || isBuriedCap(instance, cap)) continue;
    least = found.distance;
    nearest.copy(found.pointOn(cap));
    out.copy(cap);
  }
  return least;
}

/** Whether some cap intersects a triangle. If so, writes it. */
export function findIntersectingCap(instance: MeshInstance, triangle: Triangle, out: Triangle): bool {
  const cap = take<Triangle>();
  for (let index: u32 = 0; index < capCountOf(instance); index++) {
    if (!trianglesIntersect(triangle, loadCap(instance, index, cap)) || isBuriedCap(instance, cap)) continue;
    out.copy(cap);
    return true;
  }
  return false;
}

// Whether a solid mesh has a point inside, by the rule "auto" (classify.ts). Where the mesh has no cracks or holes, that
// is an exact count of the crossings of a ray along +x, of which queries/points.ts has the batched form.

import { MeshInstance } from "../bvh/mesh-instance";
import { unitAxis, Vec3 } from "../math/vector";
import { SIDE_BOTH, SOLID_BY_PARITY, SOLID_BY_WINDING } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { traceByOrientedBoxes } from "./oriented-parity";
import { takeRay } from "./ray";
import { FIND_PARITY, FIND_WINDING, RayQuery, takeRayQuery } from "./ray-query";
import { SKEW_DIRECTIONS, takeSkewRay } from "./skew-ray";
import { solidityOf, weightOf } from "./solidity";
import { takeWindingNumber } from "./winding";

/** For rays along +x in a solid without cracks or holes. */
export function takeCrossingQuery(instance: MeshInstance): RayQuery {
  const solidity = solidityOf(instance.shape);
  const query = takeRayQuery(instance, solidity.kind === SOLID_BY_PARITY ? FIND_PARITY : FIND_WINDING, SIDE_BOTH, 0);
  query.isWeighted = solidity.hasNestedShells;
  return query;
}

export function countsAsInside(query: RayQuery, point: Vec3): bool {
  const ray = takeRay(query);
  ray.start(point, unitAxis(0), Infinity);
  if (!query.instance.shape.orientedBoxes || !traceByOrientedBoxes(ray, point)) ray.trace();
  return ray.isInside;
}

/** The first ray that stays clear of the cracks decides. If none does, the majority does. */
function isInsideCracked(instance: MeshInstance, point: Vec3): bool {
  const solidity = solidityOf(instance.shape);
  const ray = takeSkewRay(instance);
  let votes: u32 = 0;
  for (let attempt: u32 = 0; attempt < SKEW_DIRECTIONS; attempt++) {
    let winding = 0;
    let carved = 0;
    for (ray.start(point, attempt); ray.next(); ) {
      const weight = solidity.hasNestedShells ? weightOf(solidity, ray.id) : 0;
      if (weight === 0) winding += ray.crossing;
      else carved += ray.crossing * weight;
    }
    if (ray.startsOnSurface) return true;
    const isInside = solidity.kind === SOLID_BY_PARITY ? (winding & 1) !== 0 : abs(winding) > carved;
    if (!ray.isDoubtful) return isInside;
    votes += u32(isInside);
  }
  return votes * 2 > SKEW_DIRECTIONS;
}

/** A point on the surface is inside. False for a mesh that is not known to be a solid. */
export function encloses(instance: MeshInstance, point: Vec3): bool {
  if (!instance.shape.isSolid) return false;
  const mark = scratchMark();
  const solidity = solidityOf(instance.shape);
  let isInside: bool;
  if (solidity.kind === SOLID_BY_WINDING) isInside = takeWindingNumber(instance).contains(point);
  else if (solidity.gap > 0) isInside = isInsideCracked(instance, point);
  else isInside = countsAsInside(takeCrossingQuery(instance), point);
  rewind(mark);
  return isInside;
}

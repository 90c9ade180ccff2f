// The point queries. A single point is a batch of one.
import { sortPoints } from "../math/morton";
import { unitAxis, Vec3, vectorAt } from "../math/vector";
import { RULE_PARITY, SIDE_BOTH } from "../memory/layout";
import { entryAt } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { fly } from "../mesh/flight";
import { takeNearestSearch } from "../mesh/nearest";
import { Ray } from "../mesh/ray";
import { FIND_PARITY, takeRay, takeRayQuery } from "../mesh/raycast";
import { takeWinding } from "../mesh/winding";
import { Body } from "../shape/shape";
import { Placement, takePlacement } from "../tree/placement";

/** `order` has room for two list entries for each point. `nearest` and `triangles` may be 0. */
export function closestPointBatch(
  body: Body,
  points: usize,
  count: u32,
  maxDistance: f64,
  order: usize,
  distances: usize,
  nearest: usize,
  triangles: usize,
): void {
  const mark = scratchMark();
  const search = takeNearestSearch(takePlacement(body));
  const searchMark = scratchMark();
  if (count > 1) sortPoints(points, count, order);
  for (let i: u32 = 0; i < count; i++) {
    const index = count > 1 ? entryAt(order, i).first : 0;
    const found = search.run(vectorAt(points, index), maxDistance);
    store<f64>(distances + index * sizeof<f64>(), found ? search.distance : Infinity);
    if (!nearest) continue;
    store<u32>(triangles + index * sizeof<u32>(), search.id);
    if (found) search.writePoint(vectorAt(nearest, index));
    else vectorAt(nearest, index).set(NaN, NaN, NaN);
    rewind(searchMark);
  }
  rewind(mark);
}

@unmanaged
class ParityBatch {
  placement: Placement;
  direction: Vec3;
  points: usize;
  inside: usize;

  start(ray: Ray): void {
    ray.start(this.placement, vectorAt(this.points, ray.index), this.direction, 0, Infinity);
    ray.isInside = false;
  }

  finish(ray: Ray): void {
    store<u8>(this.inside + ray.index, u8(ray.isInside));
  }
}

function containsByParity(placement: Placement, points: usize, count: u32, inside: usize): void {
  const query = takeRayQuery(placement, FIND_PARITY, SIDE_BOTH, 0);
  const batch = take<ParityBatch>();
  batch.placement = placement;
  batch.direction = unitAxis(0);
  batch.points = points;
  batch.inside = inside;
  if (count !== 1) {
    fly<ParityBatch>(query, batch, count);
    return;
  }
  const ray = takeRay();
  ray.index = 0;
  batch.start(ray);
  query.trace(ray);
  batch.finish(ray);
}

/** Writes a byte for each point. The parity RULE needs a closed mesh, and the other its dipoles. */
export function containsBatch(body: Body, points: usize, count: u32, rule: i32, inside: usize): void {
  const mark = scratchMark();
  const placement = takePlacement(body);
  if (rule === RULE_PARITY) {
    containsByParity(placement, points, count, inside);
  } else {
    const winding = takeWinding(placement);
    for (let i: u32 = 0; i < count; i++) store<u8>(inside + i, u8(winding.contains(vectorAt(points, i))));
  }
  rewind(mark);
}

/** `order` is as for `closestPointBatch`. */
export function signedDistanceBatch(
  body: Body,
  points: usize,
  count: u32,
  maxDistance: f64,
  rule: i32,
  order: usize,
  distances: usize,
): void {
  closestPointBatch(body, points, count, maxDistance, order, distances, 0, 0);
  containsBatch(body, points, count, rule, order);
  for (let i: u32 = 0, at = distances; i < count; i++, at += sizeof<f64>()) {
    const distance = min(load<f64>(at), maxDistance);
    store<f64>(at, load<u8>(order + i) ? 0 - distance : distance);
  }
}

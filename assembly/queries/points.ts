// The entry points of the point queries: closest point, containment and signed distance. A single point is a batch of
// one. A target that is one element set (such as a mesh) has batched paths, and any other is searched child by child.

import { traverseInterleaved } from "../bvh/interleaved-traversal";
import { NO_ELEMENT } from "../bvh/link";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { isHeightField } from "../bvh/sources/height-field";
import { isMesh, meshOf } from "../bvh/sources/mesh";
import { isVoxels } from "../bvh/sources/voxels";
import { selectEntry } from "../compound/entry-view";
import { isUnderAnyField } from "../compound/height-fields";
import { takeSurfacePoint } from "../convex/surface-point";
import { mortonSort } from "../math/morton";
import { unitAxis, Vec3, vectorAt } from "../math/vector";
import { entryAt } from "../memory/list";
import { RULE_AUTO, RULE_PARITY, RULE_SIDE, RULE_WINDING, SIDE_BOTH, SOLID_BY_WINDING } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { fillWithNaN } from "../memory/slots";
import { ElementCursor, takeElementCursor } from "../mesh/element-cursor";
import { takeElementSolid } from "../mesh/element-solid";
import { exposedDistance } from "../mesh/exposed";
import { isUnderField } from "../mesh/field-side";
import { NearestSearch, takeNearestSearch } from "../mesh/nearest";
import { descendByDiscs, searchAt } from "../mesh/nearest-by-discs";
import { countsAsInside, encloses, takeCrossingQuery } from "../mesh/parity";
import { INTERLEAVED_RAYS, Ray, startRays, takeRay } from "../mesh/ray";
import { FIND_PARITY, RayQuery, takeRayQuery } from "../mesh/ray-query";
import { isBehind } from "../mesh/side";
import { solidityOf } from "../mesh/solidity";
import { solidVoxelAt } from "../mesh/voxel-interior";
import { takeWindingNumber } from "../mesh/winding";
import { Body } from "../shape/shape";
import { writeNoChildren } from "./closest-hit";
import { describeElement, PointSearch, takePointSearch } from "./point-search";

/** An entry of an array with `width` f64 for each, or 0 if there is no array. */
function entryOf(array: usize, index: u32, width: u32): usize {
  return array ? array + index * width * sizeof<f64>() : 0;
}

/** With discs, this many searches descend together. */
const SEARCHES_AT_ONCE: u32 = 8;

/** `order` has room for two list entries a point. Arrays after `distances` may be 0; `nearest` needs `triangles`. */
export function closestPointBatch(
  body: Body,
  points: usize,
  count: u32,
  maxDistance: f64,
  order: usize,
  distances: usize,
  nearest: usize,
  triangles: usize,
  parts: usize,
  bodies: usize,
  normals: usize,
  weights: usize,
): void {
  // What a miss leaves.
  fillWithNaN(normals, 3 * count);
  fillWithNaN(weights, 2 * count);
  const mark = scratchMark();
  if (body.shape.isElementSet) {
    const instance = takeMeshInstance(body);
    const first = takeNearestSearch(instance);
    const width = instance.shape.discs && first.bounds.isUniform ? min(count, SEARCHES_AT_ONCE) : 1;
    const searches = takeBytes(width * sizeof<usize>());
    for (let k: u32 = 0; k < width; k++)
      store<NearestSearch>(searches + k * sizeof<usize>(), k ? takeNearestSearch(instance) : first);
    const searchMark = scratchMark();
    // In Morton order, successive points visit much the same nodes.
    if (count > 1) mortonSort(points, count, order);
    for (let done: u32 = 0; done < count; done += width, rewind(searchMark)) {
      const size = min(width, count - done);
      // Reading the points in a loop of its own lets their cache misses overlap.
      for (let k: u32 = 0; k < size; k++) {
        const search = searchAt(searches, k);
        search.point = vectorAt(points, count > 1 ? entryAt(order, done + k).first : 0);
        search.inFrame.copy(search.point);
      }
      for (let k: u32 = 0; k < size; k++) searchAt(searches, k).start(searchAt(searches, k).point, maxDistance);
      if (width > 1) descendByDiscs(searches, size);
      else first.descend();
      for (let k: u32 = 0; k < size; k++) {
        const search = searchAt(searches, k);
        const index = count > 1 ? entryAt(order, done + k).first : 0;
        const found = search.finish();
        store<f64>(distances + index * sizeof<f64>(), found ? search.distance : Infinity);
        if (!nearest) continue;
        store<u32>(triangles + index * sizeof<u32>(), search.id);
        if (found) search.writePoint(vectorAt(nearest, index));
        else vectorAt(nearest, index).set(NaN, NaN, NaN);
        if (found && normals | weights) describeElement(search, entryOf(normals, index, 3), entryOf(weights, index, 2));
      }
    }
    writeNoChildren(count, parts, bodies);
  } else {
    const search = takePointSearch(body);
    for (let i: u32 = 0; i < count; i++) {
      selectEntry(body, i);
      search.normal = entryOf(normals, i, 3);
      search.weights = entryOf(weights, i, 2);
      search.findNearest(vectorAt(points, i), maxDistance, false, false);
      search.best.write(i, distances, triangles, parts, bodies);
      if (nearest) vectorAt(nearest, i).copy(search.nearest);
    }
  }
  rewind(mark);
}

/** The batch for `traverseInterleaved`: a ray along x from each point, whose crossings are counted. */
@unmanaged
class CrossingBatch {
  query: RayQuery;
  direction: Vec3;
  points: usize;
  inside: usize;

  takeTraversal(): Ray {
    return takeRay(this.query);
  }

  start(first: Ray, second: Ray): void {
    first.aim(vectorAt(this.points, first.index), this.direction, Infinity);
    second.aim(vectorAt(this.points, second.index), this.direction, Infinity);
    startRays(first, second);
  }

  finish(ray: Ray): void {
    store<u8>(this.inside + ray.index, u8(ray.isInside));
  }
}

function countCrossings(query: RayQuery, points: usize, count: u32, inside: usize): void {
  if (count === 1) {
    store<u8>(inside, u8(countsAsInside(query, vectorAt(points, 0))));
    return;
  }
  const batch = take<CrossingBatch>();
  batch.query = query;
  batch.direction = unitAxis(0);
  batch.points = points;
  batch.inside = inside;
  traverseInterleaved<Ray, CrossingBatch>(query.instance.shape, batch, count, INTERLEAVED_RAYS);
}

/** For elements that are solids. */
function isInAnyElement(cursor: ElementCursor, point: Vec3): bool {
  const mark = scratchMark();
  let isInside: bool = false;
  for (cursor.aroundPoint(point, 0); !isInside && cursor.next(); rewind(mark))
    isInside = takeSurfacePoint().measure(takeElementSolid(cursor.instance, cursor.element), point, true) <= 0;
  return isInside;
}

function meshContains(body: Body, points: usize, count: u32, rule: i32, inside: usize): void {
  const instance = takeMeshInstance(body);
  const mesh = instance.shape;
  if (isHeightField(mesh)) {
    for (let i: u32 = 0; i < count; i++) store<u8>(inside + i, u8(isUnderField(body, vectorAt(points, i))));
  } else if (!mesh.hasTriangles) {
    const cursor = takeElementCursor(instance);
    for (let i: u32 = 0; i < count; i++) store<u8>(inside + i, u8(isInAnyElement(cursor, vectorAt(points, i))));
  } else if (isVoxels(mesh)) {
    for (let i: u32 = 0; i < count; i++)
      store<u8>(inside + i, u8(solidVoxelAt(instance, vectorAt(points, i)) !== NO_ELEMENT));
  } else if (rule === RULE_PARITY ? !mesh.isClosed : rule === RULE_AUTO && !mesh.isSolid) {
    memory.fill(inside, 0, count);
  } else if (rule === RULE_PARITY) {
    countCrossings(takeRayQuery(instance, FIND_PARITY, SIDE_BOTH, 0), points, count, inside);
  } else if (rule === RULE_SIDE) {
    const search = takeNearestSearch(instance);
    for (let i: u32 = 0; i < count; i++) store<u8>(inside + i, u8(isBehind(search, vectorAt(points, i))));
  } else if (rule === RULE_WINDING || solidityOf(mesh).kind === SOLID_BY_WINDING) {
    const winding = takeWindingNumber(instance);
    for (let i: u32 = 0; i < count; i++) store<u8>(inside + i, u8(winding.contains(vectorAt(points, i))));
  } else if (solidityOf(mesh).gap > 0) {
    for (let i: u32 = 0; i < count; i++) store<u8>(inside + i, u8(encloses(instance, vectorAt(points, i))));
  } else {
    countCrossings(takeCrossingQuery(instance), points, count, inside);
  }
}

/** Writes a byte: whether any child contains the point. */
function findInside(search: PointSearch, point: Vec3, rule: i32, inside: usize): void {
  const mark = scratchMark();
  store<u8>(inside, u8(isUnderAnyField(search.cursor.target, point)));
  // What is behind a sheet is not within its AABB.
  const reach = rule === RULE_SIDE ? Infinity : 0;
  for (const cursor = search.cursor.startAround(point, reach); !load<u8>(inside) && cursor.next(); rewind(mark)) {
    const child = cursor.body;
    if (child.shape.isElementSet) meshContains(child, changetype<usize>(point), 1, rule, inside);
    else store<u8>(inside, u8(search.surface.measure(search.solid.set(child), point, true) <= 0));
  }
}

/** Writes a byte for each point. Meshes need the rule's derived data (bindings/queries/solid.ts). */
export function containsBatch(body: Body, points: usize, count: u32, rule: i32, inside: usize): void {
  const mark = scratchMark();
  if (body.shape.isElementSet) {
    meshContains(body, points, count, rule, inside);
  } else {
    const search = takePointSearch(body);
    for (let i: u32 = 0; i < count; i++) {
      selectEntry(body, i);
      findInside(search, vectorAt(points, i), rule, inside + i);
    }
  }
  rewind(mark);
}

/** Negative inside, and clamped to ±`maxDistance`. `order` is as for `closestPointBatch`, and is reused for signs. */
export function signedDistanceBatch(
  body: Body,
  points: usize,
  count: u32,
  maxDistance: f64,
  rule: i32,
  order: usize,
  distances: usize,
): void {
  const mark = scratchMark();
  const isSet = body.shape.isElementSet;
  if (isSet) closestPointBatch(body, points, count, maxDistance, order, distances, 0, 0, 0, 0, 0, 0);
  containsBatch(body, points, count, rule, order);
  const search = isSet ? changetype<PointSearch>(0) : takePointSearch(body);
  const hasBuried = isMesh(body.shape) && rule === RULE_AUTO && meshOf(body).exposed !== 0;
  const instance = hasBuried ? takeMeshInstance(body) : changetype<MeshInstance>(0);
  const loopMark = scratchMark();
  for (let i: u32 = 0, at = distances; i < count; i++, at += sizeof<f64>(), rewind(loopMark)) {
    const point = vectorAt(points, i);
    const isInside = load<u8>(order + i) !== 0;
    selectEntry(body, i);
    if (!isSet) search.findNearest(point, maxDistance, rule === RULE_AUTO, isInside);
    let distance = isSet ? load<f64>(at) : search.best.distance;
    if (hasBuried) distance = exposedDistance(instance, point, isInside, distance, maxDistance);
    distance = min(distance, maxDistance);
    store<f64>(at, isInside ? 0 - distance : distance);
  }
  rewind(mark);
}

// The entry points of the ray queries. A ray is six f64: its origin and its direction. Hits count between the distances
// `near` and `far`, on the faces that the SIDE code selects. A hit is a record of f64 fields, its "HIT slots".

import { isTriangleSet } from "../bvh/element-set";
import { traverseInterleaved } from "../bvh/interleaved-traversal";
import { NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { selectEntry } from "../compound/entry-view";
import { VEC3_BYTES, vectorAt } from "../math/vector";
import { MAX_COORDINATE } from "../memory/limits";
import { BODY_BYTES, KEPT_RAY_BYTES } from "../memory/records";
import {
  HIT_BARYCENTRIC,
  HIT_DISTANCE,
  HIT_NORMAL,
  HIT_POINT,
  HIT_SLOTS,
  HIT_WHERE,
  NOT_FOUND,
} from "../memory/results";
import { rewind, scratchMark, take, takeBytes, useScratch } from "../memory/scratch";
import { fillWithNaN, setSlot, slotAddress } from "../memory/slots";
import { INTERLEAVED_RAYS, Ray, startRays, takeRay } from "../mesh/ray";
import { describeHit, writeTriangleHit } from "../mesh/ray-hits";
import { FIND_ALL, FIND_ANY, FIND_NEAREST, RayQuery, takeRayQuery } from "../mesh/ray-query";
import { writeWhere } from "../shape/report";
import { Body } from "../shape/shape";
import { writeNoChildren } from "./closest-hit";
import { TargetRaycast, takeTargetRaycast } from "./raycast-target";

const INPUT_BYTES: u32 = 2 * VEC3_BYTES;

/** The index of the first ray whose origin is out of range, or whose direction is 0 or not finite, or NOT_FOUND. */
export function findBadRay(rays: usize, count: i32): i32 {
  for (let index = 0, at = rays; index < count; index++, at += INPUT_BYTES) {
    const origin = vectorAt(at, 0);
    const direction = vectorAt(at, 1);
    // A finite number times 0 is 0, and any other gives NaN.
    const poison = 0 * origin.x + 0 * origin.y + 0 * origin.z + 0 * direction.x + 0 * direction.y + 0 * direction.z;
    if (!(origin.maxAbs() + poison <= MAX_COORDINATE && direction.maxAbs() > 0)) return index;
  }
  return NOT_FOUND;
}

/** Writes the nearest hit's HIT slots. If `hit` is 0, any hit will do. */
export function raycast(body: Body, input: usize, near: f64, far: f64, side: i32, hit: usize): bool {
  const mark = scratchMark();
  const found = takeTargetRaycast(body, hit ? FIND_NEAREST : FIND_ANY, side, near, hit).run(input, far);
  rewind(mark);
  return found;
}

/**
 * As `raycast`, for a body that outlasts the call. KEPT_RAY_BYTES follow it, where a mesh's instance and ray are set up
 * only once. They start with the ray's address, which whoever writes the body sets to 0.
 */
export function raycastKept(body: Body, input: usize, near: f64, far: f64, side: i32, hit: usize): bool {
  if (!isTriangleSet(body.shape)) return raycast(body, input, near, far, side, hit);
  const kept = changetype<usize>(body) + BODY_BYTES;
  if (!load<usize>(kept)) {
    // The scratch stack is empty between calls, so this is its start.
    const scratch = scratchMark();
    useScratch(kept + sizeof<v128>());
    store<Ray>(kept, takeRay(takeRayQuery(takeMeshInstance(body), FIND_ANY, side, near)));
    assert(scratchMark() <= kept + KEPT_RAY_BYTES, "the kept ray overflowed");
    useScratch(scratch);
  }
  const ray = load<Ray>(kept);
  const query = ray.query;
  query.goal = hit ? FIND_NEAREST : FIND_ANY;
  query.side = side;
  query.minDistance = near;
  ray.start(vectorAt(input, 0), vectorAt(input, 1), far);
  ray.trace();
  if (ray.id === NO_ELEMENT) return false;
  if (hit) {
    setSlot(hit, HIT_DISTANCE, ray.distance);
    writeWhere(hit, HIT_WHERE, body, i32(ray.id));
    writeTriangleHit(query, ray, ray.element, hit);
  }
  return true;
}

/**
 * Writes the HIT slots of every hit, in no order, and returns their count. A result above `capacity` is not the count,
 * but a capacity to retry with. `hits` has room for `capacity` records, and after them as many list entries.
 */
export function raycastAll(body: Body, input: usize, near: f64, far: f64, side: i32, hits: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const cast = takeTargetRaycast(body, FIND_ALL, side, near, hits);
  cast.capacity = capacity;
  cast.entries = slotAddress(hits, i32(capacity) * HIT_SLOTS);
  cast.run(input, far);
  rewind(mark);
  return cast.count;
}

/** Copies `width` slots of a hit to one index of an array, unless `array` is 0. A `hit` of 0 gives NaN. */
function copySlots(array: usize, index: u32, width: u32, hit: usize, slot: i32): void {
  if (!array) return;
  const address = array + index * width * sizeof<f64>();
  if (hit) memory.copy(address, slotAddress(hit, slot), width * sizeof<f64>());
  else fillWithNaN(address, width);
}

/** The batch for `traverseInterleaved`. An array that is not wanted has the address 0. */
@unmanaged
class RayBatch {
  query: RayQuery;
  rays: usize;
  far: f64;
  farOfEach: usize;
  occluded: usize;
  distances: usize;
  triangles: usize;
  points: usize;
  normals: usize;
  weights: usize;
  parts: usize;
  bodies: usize;

  /** @inline */
  farOf(index: u32): f64 {
    return this.farOfEach ? load<f64>(this.farOfEach + index * sizeof<f64>()) : this.far;
  }

  takeTraversal(): Ray {
    return takeRay(this.query);
  }

  /** @inline */
  aim(ray: Ray): void {
    const input = this.rays + ray.index * INPUT_BYTES;
    ray.aim(vectorAt(input, 0), vectorAt(input, 1), this.farOf(ray.index));
  }

  /** @inline */
  start(first: Ray, second: Ray): void {
    this.aim(first);
    this.aim(second);
    startRays(first, second);
  }

  /** @inline */
  finish(ray: Ray): void {
    const found = ray.id !== NO_ELEMENT;
    if (this.occluded) {
      store<u8>(this.occluded + ray.index, u8(found));
      return;
    }
    store<f64>(this.distances + ray.index * sizeof<f64>(), select<f64>(ray.distance, Infinity, found));
    store<u32>(this.triangles + ray.index * sizeof<u32>(), ray.id);
    if (this.points | this.normals | this.weights) this.describe(ray);
  }

  describe(ray: Ray): void {
    const point = this.points ? this.points + ray.index * VEC3_BYTES : 0;
    const normal = this.normals ? this.normals + ray.index * VEC3_BYTES : 0;
    const weights = this.weights ? this.weights + ray.index * 2 * sizeof<f64>() : 0;
    if (ray.id !== NO_ELEMENT) {
      this.query.intersects(ray.line, ray.element);
      describeHit(this.query, ray, point, normal, weights);
    } else {
      fillWithNaN(point, 3);
      fillWithNaN(normal, 3);
      fillWithNaN(weights, 2);
    }
  }

  /** For a target that is not one set of triangles, the rays go one by one. */
  castOne(cast: TargetRaycast, index: u32): void {
    const found = cast.run(this.rays + index * INPUT_BYTES, this.farOf(index));
    if (this.occluded) {
      store<u8>(this.occluded + index, u8(found));
      return;
    }
    const hit = found ? cast.hits : 0;
    cast.best.write(index, this.distances, this.triangles, this.parts, this.bodies);
    copySlots(this.points, index, 3, hit, HIT_POINT);
    copySlots(this.normals, index, 3, hit, HIT_NORMAL);
    copySlots(this.weights, index, 2, hit, HIT_BARYCENTRIC);
  }
}

/** Fills either `occluded`, or `distances`, `triangles` and each later array whose address is not 0. */
export function raycastBatch(
  body: Body,
  rays: usize,
  count: u32,
  near: f64,
  far: f64,
  farOfEach: usize,
  side: i32,
  occluded: usize,
  distances: usize,
  triangles: usize,
  points: usize,
  normals: usize,
  weights: usize,
  parts: usize,
  bodies: usize,
): void {
  const mark = scratchMark();
  const batch = take<RayBatch>();
  batch.rays = rays;
  batch.far = far;
  batch.farOfEach = farOfEach;
  batch.occluded = occluded;
  batch.distances = distances;
  batch.triangles = triangles;
  batch.points = points;
  batch.normals = normals;
  batch.weights = weights;
  batch.parts = parts;
  batch.bodies = bodies;
  const goal = occluded ? FIND_ANY : FIND_NEAREST;
  if (isTriangleSet(body.shape)) {
    batch.query = takeRayQuery(takeMeshInstance(body), goal, side, near);
    traverseInterleaved<Ray, RayBatch>(batch.query.instance.shape, batch, count, INTERLEAVED_RAYS);
    writeNoChildren(count, parts, bodies);
  } else {
    const cast = takeTargetRaycast(body, goal, side, near, occluded ? 0 : takeBytes(HIT_SLOTS * sizeof<f64>()));
    for (let index: u32 = 0; index < count; index++) {
      selectEntry(body, index);
      batch.castOne(cast, index);
    }
  }
  rewind(mark);
}

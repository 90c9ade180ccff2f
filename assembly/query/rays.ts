// The ray queries. A ray is six f64: its origin and its direction.
import { VEC3_BYTES, vectorAt } from "../math/vector";
import {
  HIT_BARYCENTRIC,
  HIT_DISTANCE,
  HIT_NORMAL,
  HIT_POINT,
  HIT_SLOTS,
  HIT_TRIANGLE,
  MAX_COORDINATE,
  NOT_FOUND,
  SIDE_BOTH,
} from "../memory/layout";
import { entryAt, takeList } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { fly } from "../mesh/flight";
import { Ray } from "../mesh/ray";
import { describeHit, mergeHits } from "../mesh/ray-hits";
import { FIND_ALL, FIND_ANY, FIND_NEAREST, RayQuery, takeRay, takeRayQuery } from "../mesh/raycast";
import { Body } from "../shape/shape";
import { NO_TRIANGLE } from "../tree/node";
import { takePlacement } from "../tree/placement";

const INPUT_BYTES: u32 = 2 * VEC3_BYTES;

/** The first ray whose origin is no coordinate, or whose direction is not finite or is 0. */
export function findBadRay(rays: usize, count: i32): i32 {
  for (let index = 0, at = rays; index < count; index++, at += INPUT_BYTES) {
    const origin = vectorAt(at, 0);
    const direction = vectorAt(at, 1);
    // A finite number times 0 is 0, and any other gives NaN.
    const poison = 0 * origin.x + 0 * origin.y + 0 * origin.z + 0 * direction.x + 0 * direction.y + 0 * direction.z;
    if (!(origin.magnitude() + poison <= MAX_COORDINATE && direction.magnitude() > 0)) return index;
  }
  return NOT_FOUND;
}

function traceOne(query: RayQuery, input: usize, maxDistance: f64): Ray {
  const ray = takeRay();
  ray.start(query.placement, vectorAt(input, 0), vectorAt(input, 1), query.minDistance, maxDistance);
  query.trace(ray);
  return ray;
}

function writeHit(query: RayQuery, ray: Ray, distance: f64, id: u32, triangle: usize, hit: usize): void {
  setSlot(hit, HIT_DISTANCE, distance);
  setSlot(hit, HIT_TRIANGLE, f64(id));
  describeHit(
    query,
    ray,
    triangle,
    slotAddress(hit, HIT_POINT),
    slotAddress(hit, HIT_NORMAL),
    slotAddress(hit, HIT_BARYCENTRIC),
  );
}

/** Writes the nearest hit's HIT slots. If `hit` is 0, any hit will do. */
export function raycast(body: Body, input: usize, minDistance: f64, maxDistance: f64, side: i32, hit: usize): bool {
  const mark = scratchMark();
  const query = takeRayQuery(takePlacement(body), hit ? FIND_NEAREST : FIND_ANY, side, minDistance);
  const ray = traceOne(query, input, maxDistance);
  const found = ray.id !== NO_TRIANGLE;
  if (found && hit) writeHit(query, ray, ray.distance, ray.id, ray.triangle, hit);
  rewind(mark);
  return found;
}

/** Lists every triangle that the ray crosses, and returns how many there are. */
export function findCrossings(
  body: Body,
  input: usize,
  minDistance: f64,
  maxDistance: f64,
  side: i32,
  entries: usize,
  capacity: u32,
): u32 {
  const mark = scratchMark();
  const query = takeRayQuery(takePlacement(body), FIND_ALL, side, minDistance);
  query.hits = takeList(entries, capacity);
  traceOne(query, input, maxDistance);
  rewind(mark);
  return query.hits.count;
}

/** Turns that list into hits, in order, and returns how many. `hits` has room for one for each entry. */
export function describeCrossings(body: Body, input: usize, entries: usize, count: u32, hits: usize): u32 {
  const mark = scratchMark();
  const query = takeRayQuery(takePlacement(body), FIND_ALL, SIDE_BOTH, 0);
  const ray = takeRay();
  ray.start(query.placement, vectorAt(input, 0), vectorAt(input, 1), 0, Infinity);
  const merged = mergeHits(query, ray, entries, count, hits);
  for (let i: u32 = 0; i < merged; i++) {
    const entry = entryAt(entries, i);
    writeHit(query, ray, reinterpret<f64>(entry.key), entry.first, entry.second, slotAddress(hits, i32(i) * HIT_SLOTS));
  }
  rewind(mark);
  return merged;
}

function fillWithNaN(address: usize, count: u32): void {
  for (let i: u32 = 0; address && i < count; i++) store<f64>(address + i * sizeof<f64>(), NaN);
}

/** The arrays of a batch. An address of 0 stands for one that is not there. */
@unmanaged
class RayBatch {
  query: RayQuery;
  rays: usize;
  maxDistance: f64;
  maxDistances: usize;
  occluded: usize;
  distances: usize;
  triangles: usize;
  points: usize;
  normals: usize;
  weights: usize;

  /** @inline */
  start(ray: Ray): void {
    const input = this.rays + ray.index * INPUT_BYTES;
    const limit = this.maxDistances ? load<f64>(this.maxDistances + ray.index * sizeof<f64>()) : this.maxDistance;
    ray.start(this.query.placement, vectorAt(input, 0), vectorAt(input, 1), this.query.minDistance, limit);
  }

  /** @inline */
  finish(ray: Ray): void {
    const found = ray.id !== NO_TRIANGLE;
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
    if (ray.id !== NO_TRIANGLE) {
      describeHit(this.query, ray, ray.triangle, point, normal, weights);
    } else {
      fillWithNaN(point, 3);
      fillWithNaN(normal, 3);
      fillWithNaN(weights, 2);
    }
  }
}

/** Fills either `occluded`, or `distances`, `triangles` and those of the other three that are not 0. */
export function raycastBatch(
  body: Body,
  rays: usize,
  count: u32,
  minDistance: f64,
  maxDistance: f64,
  maxDistances: usize,
  side: i32,
  occluded: usize,
  distances: usize,
  triangles: usize,
  points: usize,
  normals: usize,
  weights: usize,
): void {
  const mark = scratchMark();
  const batch = take<RayBatch>();
  batch.query = takeRayQuery(takePlacement(body), occluded ? FIND_ANY : FIND_NEAREST, side, minDistance);
  batch.rays = rays;
  batch.maxDistance = maxDistance;
  batch.maxDistances = maxDistances;
  batch.occluded = occluded;
  batch.distances = distances;
  batch.triangles = triangles;
  batch.points = points;
  batch.normals = normals;
  batch.weights = weights;
  fly<RayBatch>(batch.query, batch, count);
  rewind(mark);
}

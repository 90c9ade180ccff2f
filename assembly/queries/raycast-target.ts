// One ray against any target, child by child. A set of triangles is traced through its BVH. A convex shape cuts an
// interval from the ray, whose entry is a front-face hit and whose exit a back-face one. So does any other element.

import { isTriangleSet } from "../bvh/element-set";
import { NO_ELEMENT } from "../bvh/link";
import { centreOf, sizeOf, takeMeshInstance } from "../bvh/mesh-instance";
import { GAP_ERROR } from "../ccd/solver";
import { BodyCursor, takeAabbQuery, takeBodyCursor } from "../compound/body-cursor";
import { PosedSolid, takePosedSolid } from "../convex/posed-solid";
import { IntervalEnd, RayInterval, takeRayInterval } from "../convex/ray-interval";
import { findEntry, findExit } from "../convex/raycast";
import { minus, plus, plusScaled, times, vectorAt } from "../math/vector";
import { MAX_LIST_LENGTH } from "../memory/limits";
import { entryAt, takeList } from "../memory/list";
import { SIDE_BACK, SIDE_FRONT } from "../memory/records";
import { HIT_BARYCENTRIC, HIT_DISTANCE, HIT_NORMAL, HIT_POINT, HIT_SLOTS, HIT_WHERE } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { takeElementCursor } from "../mesh/element-cursor";
import { takeElementSolid } from "../mesh/element-solid";
import { Ray, takeRay } from "../mesh/ray";
import { mergeHits, writeTriangleHit } from "../mesh/ray-hits";
import { FIND_ALL, FIND_ANY, RayQuery, takeRayQuery } from "../mesh/ray-query";
import { writeWhere } from "../shape/report";
import { Body } from "../shape/shape";
import { ClosestHit } from "./closest-hit";

const HIT_BYTES: u32 = HIT_SLOTS * sizeof<f64>();

@unmanaged
export class TargetRaycast {
  target: Body;
  /** FIND_NEAREST, FIND_ANY or FIND_ALL. */
  goal: i32;
  side: i32;
  minDistance: f64;
  /** The ray: its origin and its direction. */
  input: usize;
  best: ClosestHit;
  /** Records of f64 HIT fields: one for FIND_NEAREST, `capacity` for FIND_ALL, and none for FIND_ANY. */
  hits: usize;
  capacity: u32;
  /** For FIND_ALL, room for `capacity` list entries. */
  entries: usize;
  /** The number of hits, which may exceed the capacity. */
  count: u32;
  // These are not set for a target that is one set of triangles, nor the cursor for a convex one.
  cursor: BodyCursor;
  solid: PosedSolid;
  interval: RayInterval;

  /** Counts a hit, and returns its record with the distance, triangle, part and body, or 0 if it gets none. */
  addHit(child: Body, distance: f64, triangle: u32): usize {
    const index = this.goal === FIND_ALL ? this.count : 0;
    if (this.goal !== FIND_ALL && !this.best.offer(distance, child, triangle)) return 0;
    this.count++;
    if (index >= this.capacity) return 0;
    const hit = this.hits + index * HIT_BYTES;
    setSlot(hit, HIT_DISTANCE, distance);
    writeWhere(hit, HIT_WHERE, child, i32(triangle));
    return hit;
  }

  addTriangleHit(child: Body, query: RayQuery, ray: Ray, distance: f64, id: u32, element: u32): void {
    const hit = this.addHit(child, distance, id);
    if (hit) writeTriangleHit(query, ray, element, hit);
  }

  castAtMesh(child: Body): void {
    const query = takeRayQuery(takeMeshInstance(child), this.goal, this.side, this.minDistance);
    const ray = takeRay(query);
    if (this.goal === FIND_ALL) query.hits = takeList(this.entries, this.capacity);
    ray.start(vectorAt(this.input, 0), vectorAt(this.input, 1), this.best.distance);
    ray.trace();
    if (this.goal !== FIND_ALL) {
      if (ray.id !== NO_ELEMENT) this.addTriangleHit(child, query, ray, ray.distance, ray.id, ray.element);
      return;
    }
    const crossings = query.hits.count;
    if (this.count + crossings > this.capacity) {
      this.count += crossings;
      return;
    }
    // The records that these hits will fill serve as the sort's workspace first.
    const count = mergeHits(query, ray, this.entries, crossings, this.hits + this.count * HIT_BYTES);
    for (let i: u32 = 0; i < count; i++) {
      const entry = entryAt(this.entries, i);
      this.addTriangleHit(child, query, ray, reinterpret<f64>(entry.key), entry.first, entry.second);
    }
  }

  /** Offers the entry or the exit of a solid. Returns whether it is within the ray's range. */
  addSolidHit(child: Body, solid: PosedSolid, id: u32, end: IntervalEnd): bool {
    const distance = this.interval.distanceTo(end);
    if (!(distance >= this.minDistance && distance <= this.best.distance && distance < Infinity)) return false;
    const hit = this.addHit(child, distance, id);
    if (!hit) return true;
    const point = plus(solid.origin, this.interval.pointAt(end.sign * end.time));
    const normal = end.normal;
    normal.normalize();
    vectorAt(slotAddress(hit, HIT_POINT)).copy(distance === 0 ? this.interval.origin : point);
    // Adding 0 turns -0 into 0.
    vectorAt(slotAddress(hit, HIT_NORMAL)).set(normal.x + 0, normal.y + 0, normal.z + 0);
    v128.store(slotAddress(hit, HIT_BARYCENTRIC), f64x2.splat(0));
    return true;
  }

  /** The solid is a convex child, or else the element of the child that has this id. */
  castAtSolid(child: Body, solid: PosedSolid, id: u32): void {
    const interval = this.interval;
    if (!findEntry(interval, solid) || interval.distanceTo(interval.entry) > this.best.distance) return;
    const hasEntry = this.side !== SIDE_BACK && this.addSolidHit(child, solid, id, interval.entry);
    if (this.side === SIDE_FRONT || (hasEntry && this.goal !== FIND_ALL)) return;
    findExit(interval, solid);
    if (!hasEntry || !interval.isGraze()) this.addSolidHit(child, solid, id, interval.exit);
  }

  /** Whether any further hit is of no use. */
  get isDone(): bool {
    return this.count > u32(this.goal === FIND_ANY ? 0 : MAX_LIST_LENGTH);
  }

  /** For elements that are no triangles. The BVH is searched along the ray, cut off beyond the set. */
  castAtPieces(child: Body): void {
    const instance = takeMeshInstance(child);
    const interval = this.interval;
    const origin = interval.origin;
    // No point is further from the centre than three half sides.
    const length = minus(centreOf(instance), origin).length() + 2 * sizeOf(instance);
    const end = plusScaled(origin, interval.direction, length / interval.length);
    const cursor = takeElementCursor(instance).aroundSegment(origin, end, GAP_ERROR * length);
    for (const mark = scratchMark(); !this.isDone; rewind(mark)) {
      cursor.culler.setDeadline(this.best.distance / length);
      if (!cursor.next()) break;
      this.castAtSolid(child, takeElementSolid(instance, cursor.element), cursor.id);
    }
  }

  /** @notForMeshes */
  castAtChildren(): void {
    const mark = scratchMark();
    const cursor = this.cursor;
    const query = cursor.query;
    const interval = this.interval;
    query.set(interval.origin, interval.origin);
    query.velocity.copy(times(interval.direction, 1 / interval.length));
    query.bound = this.best.distance;
    for (cursor.start(); !this.isDone && cursor.next(); rewind(mark)) {
      const child = cursor.body;
      if (child.shape.isConvex) this.castAtSolid(child, this.solid.set(child), NO_ELEMENT);
      else if (isTriangleSet(child.shape)) this.castAtMesh(child);
      else this.castAtPieces(child);
      query.bound = this.best.distance;
    }
  }

  /** Returns whether anything is hit. FIND_ALL lists in no order, except that a solid's entry precedes its exit. */
  run(input: usize, maxDistance: f64): bool {
    const mark = scratchMark();
    this.input = input;
    this.count = 0;
    this.best.start(maxDistance);
    if (isTriangleSet(this.target.shape)) this.castAtMesh(this.target);
    else {
      this.interval.setRay(vectorAt(input, 0), vectorAt(input, 1));
      if (this.target.shape.isConvex) this.castAtSolid(this.target, this.solid.set(this.target), NO_ELEMENT);
      else this.castAtChildren();
    }
    rewind(mark);
    return this.count > 0;
  }
}

export function takeTargetRaycast(target: Body, goal: i32, side: i32, minDistance: f64, hits: usize): TargetRaycast {
  const cast = take<TargetRaycast>();
  cast.target = target;
  cast.goal = goal;
  cast.side = side;
  cast.minDistance = minDistance;
  cast.best = take<ClosestHit>();
  cast.hits = hits;
  cast.capacity = u32(hits !== 0);
  if (isTriangleSet(target.shape)) return cast;
  if (!target.shape.isConvex) cast.cursor = takeBodyCursor(target, takeAabbQuery());
  cast.solid = takePosedSolid();
  cast.interval = takeRayInterval();
  return cast;
}

// The closest point on a mesh, by branch and bound (as in three-mesh-bvh, src/core/cast/closestPointToPoint.js), with
// the costly f64 tests put off for as long as possible. Lower bounds are f32 "heights": the least projection of
// an AABB or a triangle, from the point, onto a unit direction. They are measured in the "metric", which is world
// distance divided by `bounds.unit` (bvh/distance-bounds.ts).
// 1. Measure the previous query's triangle, which is often nearly right. That gives the first search radius.
// 2. Open nodes nearest first, and drop the AABBs beyond the radius. Queue the leaves, and visit them in groups.
// 3. Bound a leaf's distance from below by planes, and from above by its nearest corner. If the two are close, shrink
//    the radius to the upper bound and defer the leaf. Otherwise measure its triangles at once.
// 4. Measure the deferred leaves that are still within the radius. Ties go to the lowest id.

import {
  DistanceBounds,
  lowestHeights,
  squaredDistancesToAabbs,
  takeDistanceBounds,
  triangleHeights,
  UNIFORM_TOLERANCE,
} from "../bvh/distance-bounds";
import { CORNER_A, CORNER_B, CORNER_C, PACKET_BYTES } from "../bvh/element-set";
import { elementId } from "../bvh/elements";
import { elementAt, NO_ELEMENT, usedLanes, WIDTH } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { filledSlots, leafSlots, NODE_BYTES, ROOT_SLOT } from "../bvh/node";
import { ORIENTED_BYTES, squaredDistancesToBoxes } from "../bvh/oriented-boxes";
import {
  KEY_ERROR,
  leastLane,
  nextLeaf,
  pushChildren,
  STACK_BYTES,
  STACK_ENTRY_BYTES,
  stackEntryAt,
  startStack,
} from "../bvh/traversal-stack";
import { least4, max4, min4, mul4 } from "../math/lanes";
import { lesser } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { Triangle, Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";

/** A leaf is deferred if its lower bound is above this fraction of its upper one. Less would leave the radius loose. */
const TIGHT_FRACTION: f32 = 0.95;
/** The queue is emptied once it has this many leaves. They shrink the radius only then. */
const QUEUED_LEAVES: u32 = 12;

@unmanaged
export class NearestSearch {
  bounds: DistanceBounds;
  /** The OBBs of the nodes, if the mesh has them and its scale is uniform, or else 0. */
  boxes: usize;
  nodes: usize;
  // The point in the world, in the BVH's coordinates, and those in every f32 lane. `margin` bounds a height's error.
  point: Vec3;
  inFrame: Vec3;
  pointLanes: Vec3x4;
  margin: f64;
  direction: Vec3x4;
  /** The corners of the leaf that was gathered last, relative to the point, with a lane for each triangle. */
  packet: usize;
  stack: usize;
  top: usize;
  // The leaves of step 2. They are visited when `queueTop` reaches `queueLimit`.
  queue: usize;
  queueTop: usize;
  queueLimit: usize;
  // The stack of deferred leaves, with their lower bounds as keys.
  deferred: usize;
  deferredTop: usize;
  corners: Triangle;
  nearest: NearestPoint;
  // The best so far. Until there is one, the distance is the limit.
  distance: f64;
  id: u32;
  element: u32;
  /** The search radius, in the metric. Its square is finite, so that a node's empty children fail. */
  radius: f32;
  radiusSquared: f32;

  /** `length` is an upper bound on the distance, in the metric. @inline */
  shrinkRadius(length: f64): void {
    // The factor covers the error of a stack entry's key (its lower bound), and more than the rounding of the radius.
    const radius = lesser(f64(this.radius), (length + this.margin) * (1 + f64(KEY_ERROR)));
    this.radius = f32(radius);
    this.radiusSquared = f32(radius * radius);
  }

  /** @inline */
  setLimit(distance: f64): void {
    this.distance = distance;
    this.shrinkRadius(distance / this.bounds.unit);
  }

  /** Leaves the details in `corners` and `nearest`. @inline */
  measure(element: u32): f64 {
    this.bounds.instance.loadTriangle(element, this.corners);
    nearestOnTriangle(this.point, this.corners, this.nearest);
    return this.nearest.distance;
  }

  consider(element: u32): void {
    const id = elementId(this.bounds.instance.shape, element);
    if (id === this.id || (this.distance === 0 && id > this.id)) return;
    const distance = this.measure(element);
    if (distance > this.distance || (distance === this.distance && id > this.id)) return;
    this.id = id;
    this.element = element;
    this.setLimit(distance);
  }

  /** Measures the triangles of a gathered leaf that are within the radius, lowest bound first. */
  searchPacket(link: u32): void {
    const heights = triangleHeights(this.packet, this.direction);
    for (let lanes = usedLanes(link); ; ) {
      lanes &= i32x4.bitmask(f32x4.le(heights, f32x4.splat(this.radius)));
      if (!lanes) return;
      const lane = leastLane(max4(f32x4.splat(0), heights), lanes);
      lanes &= ~(1 << lane);
      this.consider(elementAt(link, lane));
    }
  }

  /** Culls by heights along the direction to one corner, which is cheap and far tighter than an AABB. @inline */
  visitLeaf(link: u32): void {
    const packet = this.packet;
    this.bounds.gatherAround(link, this.pointLanes, packet);
    const corner = vec3x4At(packet + CORNER_A);
    const heights = max4(f32x4.splat(0), lowestHeights(packet, corner));
    const isBeyond = f32x4.gt(mul4(heights, heights), mul4(corner.dot(corner), f32x4.splat(this.radiusSquared)));
    if (!i32x4.all_true(isBeyond)) this.deferOrSearch(link, least4(f32x4.div(heights, corner.lengths())));
  }

  /** Step 3, for a gathered leaf whose lower bound is `height`. */
  deferOrSearch(link: u32, height: f32): void {
    const a = vec3x4At(this.packet + CORNER_A);
    const b = vec3x4At(this.packet + CORNER_B);
    const c = vec3x4At(this.packet + CORNER_C);
    const toCorner = sqrt(least4(min4(min4(a.dot(a), b.dot(b)), c.dot(c))));
    const top = this.deferredTop;
    if (height > TIGHT_FRACTION * toCorner && top < this.deferred + STACK_BYTES) {
      // The margin bounds a length's error both ways. A uniform metric may be short by its tolerance.
      this.shrinkRadius((f64(toCorner) + this.margin) * (1 + 2 * UNIFORM_TOLERANCE));
      stackEntryAt(top).link = link;
      stackEntryAt(top).key = height;
      this.deferredTop = top + STACK_ENTRY_BYTES;
    } else {
      this.searchPacket(link);
    }
  }

  /** Step 4. The last leaf that was deferred is likely the nearest. */
  searchDeferred(): void {
    for (let at = this.deferredTop - STACK_ENTRY_BYTES; at >= this.deferred; at -= STACK_ENTRY_BYTES) {
      if (stackEntryAt(at).key > this.radius) continue;
      this.bounds.gatherAround(stackEntryAt(at).link, this.pointLanes, this.packet);
      this.searchPacket(stackEntryAt(at).link);
    }
  }

  /** The squared heights of a node's AABBs under a non-uniform scale, and Infinity for an empty slot. */
  nonUniformKeys(node: usize): v128 {
    const heights = max4(f32x4.splat(0), this.bounds.aabbHeights(node, this.pointLanes, this.direction));
    return v128.bitselect(mul4(heights, heights), f32x4.splat(Infinity), filledSlots(node));
  }

  /**
   * Step 2. Visiting the leaves a few nodes later lets their cache misses overlap, and spares a branch on their number.
   * It pushes the inner nodes that are within the radius, and returns the new top.
   * @inline
   */
  open(node: usize, top: usize): usize {
    let keys = this.bounds.isUniform ? squaredDistancesToAabbs(node, this.pointLanes) : this.nonUniformKeys(node);
    if (this.boxes)
      keys = max4(
        keys,
        squaredDistancesToBoxes(this.boxes + (node - this.nodes) * (ORIENTED_BYTES / NODE_BYTES), this.pointLanes),
      );
    const isNear = f32x4.le(keys, f32x4.splat(this.radiusSquared));
    const leaves = leafSlots(node);
    this.queueTop = pushChildren(node, v128.and(isNear, leaves), keys, this.queueTop);
    const wanted = v128.andnot(isNear, leaves);
    const newTop = v128.any_true(wanted) ? pushChildren(node, wanted, keys, top) : top;
    if (this.queueTop >= this.queueLimit) this.visitQueue();
    return newTop;
  }

  /** @inline */
  isCulled(key: f32): bool {
    return key > this.radiusSquared;
  }

  visitQueue(): void {
    for (let at = this.queue, end = this.queueTop; at < end; at += STACK_ENTRY_BYTES)
      this.visitLeaf(stackEntryAt(at).link);
    this.queueTop = this.queue;
    this.queueLimit = this.queue + QUEUED_LEAVES * STACK_ENTRY_BYTES;
  }

  /** Returns whether any triangle is within the limit. */
  run(point: Vec3, maxDistance: f64): bool {
    const lastId = this.id;
    this.point = point;
    this.margin = this.bounds.mapPoint(point, this.inFrame);
    this.pointLanes.splat(this.inFrame);
    this.id = NO_ELEMENT;
    // Huge, yet its square fits an f32.
    this.radius = 1e18;
    this.deferredTop = this.deferred;
    this.setLimit(maxDistance);
    if (lastId !== NO_ELEMENT) this.consider(this.element);
    const nodes = this.bounds.instance.shape.nodes;
    this.queueTop = this.queue;
    // The first leaves are visited at once, since the radius may be far too large until then.
    this.queueLimit = this.queue + STACK_ENTRY_BYTES;
    this.top = this.open(nodes + ROOT_SLOT, startStack(this.stack));
    // `open` pushes no leaves, so this runs to the end.
    nextLeaf<NearestSearch>(this, nodes);
    this.visitQueue();
    this.searchDeferred();
    return this.id !== NO_ELEMENT;
  }

  /** The point that `run` found. */
  writePoint(out: Vec3): void {
    out.copy(this.measure(this.element) === 0 ? this.point : this.nearest.pointOn(this.corners));
  }
}

export function takeNearestSearch(instance: MeshInstance): NearestSearch {
  const search = take<NearestSearch>();
  search.bounds = takeDistanceBounds(instance);
  search.boxes = search.bounds.isUniform ? instance.shape.orientedBoxes : 0;
  search.nodes = instance.shape.nodes;
  search.inFrame = take<Vec3>();
  search.pointLanes = takeVec3x4();
  search.direction = takeVec3x4();
  search.packet = takeBytes(PACKET_BYTES);
  search.stack = takeBytes(STACK_BYTES);
  search.deferred = takeBytes(STACK_BYTES);
  search.queue = takeBytes((QUEUED_LEAVES + WIDTH) * STACK_ENTRY_BYTES);
  search.corners = take<Triangle>();
  search.nearest = take<NearestPoint>();
  search.id = NO_ELEMENT;
  return search;
}

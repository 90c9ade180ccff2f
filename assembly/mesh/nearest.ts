// The closest point on a mesh, by branch and bound (as in three-mesh-bvh, src/core/cast/closestPointToPoint.js), with
// the costly f64 tests put off for as long as possible. Bounds are in f32, and in the "metric", which is world distance
// divided by `bounds.unit` (bvh/distance-bounds.ts). U is f32's unit roundoff, 2^-24.
// 1. The previous query's answer is a point of the surface, and often a near one. It gives the first search radius.
// 2. Open nodes nearest first, and drop the AABBs beyond the radius. Queue the leaves, and visit them in groups.
// 3. Bound a leaf's triangles from below, shrink the radius to its nearest corner, and defer it.
// 4. Measure the deferred triangles that are within the radius: at the end, or sooner if that may shrink it much.
//    Ties go to the lowest id.
// Points and segments with a radius take the same steps. The bounds are then on the distances to their cores.
// nearest-by-discs.ts has a quicker step 2 for batches.

import {
  DistanceBounds,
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
import { SURFACE_ERROR } from "../convex/posed-solid";
import { takeSurfacePoint } from "../convex/surface-point";
import { least4, max4, min4, mul4 } from "../math/lanes";
import { greater, lesser } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { minus, plus, Triangle, times, Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { takeElementSolid } from "./element-solid";

/** Bounds are "tight" if their squares are above this fraction of the radius's. Measuring would gain little. */
const TIGHT_FRACTION: f32 = 0.9;
/** Where more of a leaf's triangles than this pass a tight bound, they may be slivers, and get a better one. */
const MAX_UNREFINED: u32 = 2;
/** Each has a bit in a u32. */
const MAX_DEFERRED: u32 = 32;
/** The queue is emptied once it has this many leaves. They shrink the radius only then. */
const QUEUED_LEAVES: u32 = 12;

/** Followed in memory by the leaf's corners, relative to the point and with a lane for each triangle. */
@unmanaged
class DeferredLeaf {
  /** Lower bounds on the triangles' squared distances. They may be negative. */
  squares: v128;
  link: u32;

  get packet(): usize {
    return changetype<usize>(this) + DEFERRED_BYTES - PACKET_BYTES;
  }
}
const DEFERRED_BYTES: u32 = 32 + PACKET_BYTES;

@unmanaged
export class NearestSearch {
  /** The squared distances of some points of the surface. */
  toSurface: v128;
  bounds: DistanceBounds;
  /** The OBBs of the nodes, if the mesh has them and its scale is uniform, or else 0. */
  boxes: usize;
  /** The elements' radius, in the metric. */
  elementRadius: f64;
  nodes: usize;
  // The point in the world, in the BVH's coordinates, and those in every f32 lane. `margin` bounds a height's error.
  point: Vec3;
  inFrame: Vec3;
  pointLanes: Vec3x4;
  margin: f64;
  direction: Vec3x4;
  stack: usize;
  top: usize;
  // The leaves of step 2. They are visited when `queueTop` reaches `queueLimit`.
  queue: usize;
  queueTop: usize;
  queueLimit: usize;
  deferred: usize;
  deferredCount: u32;
  // The best so far. Until there is one, the distance is the limit.
  distance: f64;
  id: u32;
  element: u32;
  corners: Triangle;
  nearest: NearestPoint;
  // Room to measure another triangle.
  otherCorners: Triangle;
  other: NearestPoint;
  /** The search radius, in the metric. Its square is finite, so that a node's empty children fail. */
  radius: f32;
  radiusSquared: f32;

  /** `length` is an upper bound on the distance to the answer's core, in the metric. @inline */
  shrinkRadius(length: f64): void {
    // The factor covers the error of a stack entry's key (its lower bound), and more than the rounding of the radius.
    const radius = lesser(f64(this.radius), (length + this.margin) * (1 + f64(KEY_ERROR)));
    this.radius = f32(radius);
    this.radiusSquared = f32(radius * radius);
  }

  /** @inline */
  setLimit(distance: f64): void {
    this.distance = distance;
    this.shrinkRadius(distance / this.bounds.unit + this.elementRadius);
  }

  /** For the length of an offset to the surface. The margin bounds its error both ways. @inline */
  shrinkToLength(length: f64): void {
    // A uniform metric may be short by its tolerance.
    this.shrinkRadius((length + this.margin) * (1 + 2 * UNIFORM_TOLERANCE));
  }

  /** A point within a radius r of a core is within r of that surface, so the answer's core is within 2r. @inline */
  shrinkToSurface(): void {
    this.shrinkToLength(greater(f64(sqrt(least4(this.toSurface))), 2 * this.elementRadius));
  }

  /** @inline */
  lanesWithin(squares: v128): u32 {
    return i32x4.bitmask(f32x4.le(squares, f32x4.splat(this.radiusSquared)));
  }

  /** For an element that is no triangle. Its nearest point stands for it, as a triangle's first corner. @notForMeshes */
  measurePiece(element: u32, corners: Triangle, nearest: NearestPoint): void {
    const mark = scratchMark();
    const solid = takeElementSolid(this.bounds.instance, element);
    const surface = takeSurfacePoint();
    nearest.distance = abs(surface.measure(solid, this.point, false));
    nearest.edge = 0;
    nearest.along = nearest.u = nearest.v = 0;
    corners.b.copy(corners.a.copy(plus(solid.origin, surface.nearest)));
    rewind(mark);
  }

  /** What `measurePiece` gives for a ball, in closed form. The k nearest of a cloud measure many. @notForMeshes */
  measureBall(element: u32, corners: Triangle, nearest: NearestPoint): void {
    const instance = this.bounds.instance;
    const radius = instance.radius;
    instance.loadCorners(element, corners);
    const away = corners.c.set(this.point.x - corners.ax, this.point.y - corners.ay, this.point.z - corners.az);
    const length = away.length();
    const rounding = SURFACE_ERROR * (away.maxAbs() + radius);
    nearest.distance = abs(length - radius) <= rounding ? 0 : abs(length - radius);
    nearest.edge = 0;
    nearest.along = nearest.u = nearest.v = 0;
    if (length <= rounding) away.set(0, 0, -1);
    if (radius > 0) corners.a.addScaled(away.toUnit(), radius);
  }

  /** Fills `otherCorners` and `other`. @inline */
  measure(element: u32): void {
    const set = this.bounds.instance.shape;
    if (set.hasTriangles) {
      this.bounds.instance.loadTriangle(element, this.otherCorners);
      nearestOnTriangle(this.point, this.otherCorners, this.other);
    } else if (set.cornerCount === 1) this.measureBall(element, this.otherCorners, this.other);
    else this.measurePiece(element, this.otherCorners, this.other);
  }

  consider(element: u32): void {
    const id = elementId(this.bounds.instance.shape, element);
    if (this.distance === 0 && id > this.id) return;
    const corners = this.otherCorners;
    const nearest = this.other;
    this.measure(element);
    if (nearest.distance > this.distance || (nearest.distance === this.distance && id > this.id)) return;
    this.otherCorners = this.corners;
    this.other = this.nearest;
    this.corners = corners;
    this.nearest = nearest;
    this.id = id;
    this.element = element;
    this.setLimit(nearest.distance);
  }

  /** @inline */
  deferredLeaf(index: u32): DeferredLeaf {
    return changetype<DeferredLeaf>(this.deferred + index * DEFERRED_BYTES);
  }

  /**
   * Step 3. A point of a triangle is a mean of its corners, so its squared length is a mean of their dot products, and
   * at least the least of them. That is exact at a corner, and short by under half an edge's square elsewhere. If it is
   * positive, no two corners make an obtuse angle, so rounding adds under 16U of the squared distance.
   */
  boundLeaf(link: u32): void {
    const leaf = this.deferredLeaf(this.deferredCount++);
    this.bounds.gatherAround(link, this.pointLanes, leaf.packet);
    const a = vec3x4At(leaf.packet + CORNER_A);
    const b = vec3x4At(leaf.packet + CORNER_B);
    const c = vec3x4At(leaf.packet + CORNER_C);
    const toCorners = min4(min4(a.dot(a), b.dot(b)), c.dot(c));
    leaf.squares = min4(min4(toCorners, a.dot(b)), min4(b.dot(c), c.dot(a)));
    leaf.link = link;
    this.toSurface = min4(this.toSurface, toCorners);
    if (this.deferredCount === MAX_DEFERRED) this.searchDeferred(true);
  }

  /** Measures a leaf's triangles that are within the radius, lowest bound first. */
  searchLeaf(leaf: DeferredLeaf): void {
    const zero = f32x4.splat(0);
    let squares = max4(zero, leaf.squares);
    let lanes = usedLanes(leaf.link) & this.lanesWithin(squares);
    if (popcnt(lanes) > MAX_UNREFINED || least4(squares) < TIGHT_FRACTION * this.radiusSquared) {
      const heights = max4(zero, triangleHeights(leaf.packet, this.direction));
      squares = mul4(heights, heights);
    }
    for (lanes &= this.lanesWithin(squares); lanes; lanes &= this.lanesWithin(squares)) {
      const lane = leastLane(squares, lanes);
      lanes &= ~(1 << lane);
      this.consider(elementAt(leaf.link, lane));
    }
  }

  /** Step 4, from the leaf of the lowest bound. Unless it is `due`, it waits if all bounds are tight. */
  searchDeferred(isDue: bool): void {
    this.shrinkToSurface();
    let near: u32 = 0;
    // A bound's bits order as an integer, well enough if they are negative. The leaf's index replaces the lowest.
    let best = i32.MAX_VALUE;
    for (let i: u32 = 0; i < this.deferredCount; i++) {
      const least = least4(this.deferredLeaf(i).squares);
      near |= u32(least <= this.radiusSquared) << i;
      best = min<i32>(best, (reinterpret<i32>(least) & ~(MAX_DEFERRED - 1)) | i);
    }
    if (!isDue && near && reinterpret<f32>(best) > TIGHT_FRACTION * this.radiusSquared) return;
    this.deferredCount = 0;
    for (let i = best & (MAX_DEFERRED - 1); near; i = ctz(near)) {
      near &= ~(1 << i);
      this.searchLeaf(this.deferredLeaf(i));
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
      this.boundLeaf(stackEntryAt(at).link);
    this.searchDeferred(false);
    this.queueTop = this.queue;
    this.queueLimit = this.queue + QUEUED_LEAVES * STACK_ENTRY_BYTES;
  }

  /** Step 1. */
  start(point: Vec3, maxDistance: f64): void {
    const mark = scratchMark();
    this.point = point;
    this.margin = this.bounds.mapPoint(point, this.inFrame);
    this.pointLanes.splat(this.inFrame);
    this.toSurface = f32x4.splat(Infinity);
    // Huge, yet its square fits an f32.
    this.radius = 1e18;
    this.deferredCount = 0;
    this.setLimit(maxDistance);
    if (this.id !== NO_ELEMENT) {
      const offset = times(minus(this.nearest.pointOn(this.corners), point), 1 / this.bounds.unit);
      this.shrinkToLength(offset.length() + this.elementRadius);
    }
    this.id = NO_ELEMENT;
    rewind(mark);
  }

  /** Step 2. */
  descend(): void {
    const nodes = this.bounds.instance.shape.nodes;
    this.queueTop = this.queue;
    // The first leaves are visited at once, since the radius may be far too large until then.
    this.queueLimit = this.queue + STACK_ENTRY_BYTES;
    this.top = this.open(nodes + ROOT_SLOT, startStack(this.stack));
    // `open` pushes no leaves, so this runs to the end.
    nextLeaf<NearestSearch>(this, nodes);
    this.visitQueue();
  }

  /** Returns whether any triangle is within the limit. If so, `corners` and `nearest` describe the nearest. */
  finish(): bool {
    this.searchDeferred(true);
    return this.id !== NO_ELEMENT;
  }

  run(point: Vec3, maxDistance: f64): bool {
    this.start(point, maxDistance);
    this.descend();
    return this.finish();
  }

  /** The point that was found. */
  writePoint(out: Vec3): void {
    out.copy(this.distance === 0 ? this.point : this.nearest.pointOn(this.corners));
  }
}

export function takeNearestSearch(instance: MeshInstance): NearestSearch {
  const search = take<NearestSearch>();
  search.bounds = takeDistanceBounds(instance);
  search.boxes = search.bounds.isUniform ? instance.shape.orientedBoxes : 0;
  search.elementRadius = instance.radius / search.bounds.unit;
  search.nodes = instance.shape.nodes;
  search.inFrame = take<Vec3>();
  search.pointLanes = takeVec3x4();
  search.direction = takeVec3x4();
  search.stack = takeBytes(STACK_BYTES);
  search.deferred = takeBytes(MAX_DEFERRED * DEFERRED_BYTES);
  search.queue = takeBytes((QUEUED_LEAVES + WIDTH) * STACK_ENTRY_BYTES);
  search.corners = take<Triangle>();
  search.nearest = take<NearestPoint>();
  search.otherCorners = take<Triangle>();
  search.other = take<NearestPoint>();
  search.id = NO_ELEMENT;
  return search;
}
